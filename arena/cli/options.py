"""Options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

workers_option = click.option(
    "--workers", type=click.IntRange(1, 1024), metavar="N", help="Cores to use.  [all]"
)
cluster_option = click.option(
    "--cluster", metavar="ADDRESS", help="Play on a dask.distributed scheduler's workers."
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
module_option = click.option(
    "--module", metavar="FILE", help="The Python file of a net's own architecture, to be run."
)
folder_argument = click.argument("folder", type=click.Path(path_type=Path))
run_argument = click.argument("run", type=click.Path(path_type=Path))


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
