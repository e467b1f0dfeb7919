"""Options that several commands share."""

from collections.abc import Callable
from typing import Any

import click


def hosting_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """The terms on which bots run. They arrive as `sandbox`, `python` and `memory`."""
    for option in (
        click.option("--memory", metavar="MB", help="Memory for each bot.  [2048]"),
        click.option("--python", metavar="DIR", help="An environment with the bots' libraries."),
        click.option(
            "--no-sandbox",
            "sandbox",
            is_flag=True,
            callback=lambda context, parameter, given: False if given else None,
            help="Do not confine bots. Only for bots that you trust.",
        ),
    ):
        command = option(command)
    return command
