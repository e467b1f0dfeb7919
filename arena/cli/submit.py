"""`arena submit`."""

import sys
from pathlib import Path

import click

from arena.cli.terminal import compile_notices, say
from gamekit.errors import InputError


@click.command()
@click.argument("bots", nargs=-1, required=True, metavar="BOT...")
@click.option("--league", "place", required=True, metavar="DIR|URL")
@click.option("--name", help="Enter it under this name.  [its file's or folder's]")
@click.option("--replace", is_flag=True, help="Replace same-named bots that came from elsewhere.")
@click.option("--token", envvar="ARENA_TOKEN", default="", help="For a site.  [$ARENA_TOKEN]")
def submit(bots: tuple[str, ...], place: str, name: str | None, replace: bool, token: str) -> None:
    """Check a bot and enter a numbered copy in a league, in place of its team's last one."""
    if not place.startswith(("http://", "https://")):
        sys.exit(_submit_here(bots, Path(place), name, replace))
    if name or len(bots) > 1:
        raise InputError("a site takes one bot, under the name that belongs to your token.")
    from arena.site.client import submit_to

    upload = submit_to(place, bots[0], token, lambda news: say(news, err=True))
    say(upload.report, err=upload.status != "entered")
    sys.exit(upload.status != "entered")


def _submit_here(bots: tuple[str, ...], folder: Path, name: str | None, replace: bool) -> bool:
    """Enter bots in a league on this machine, and return whether any was refused."""
    from arena.league.entries import Entry, plan_entries
    from arena.league.league import terms_of
    from arena.league.submitting import RejectedError, describe_entry, submit
    from arena.store import open_run
    from arena.tournament.check import describe_check
    from arena.tournament.executors import open_executor

    with open_run(folder) as store:
        terms_of(store)
        entries = plan_entries(store, bots, replace=replace or bool(name))
    if name and len(entries) > 1:
        raise InputError("--name fits one bot, but there are several.")
    if name:  # which also settles that a folder in doubt is one bot
        entries = [Entry(entries[0].spec, name, entries[0].origin)]
    has_failed = False
    with open_executor(None, None) as executor, compile_notices():
        for entry in entries:
            try:
                if entry.problem:
                    raise InputError(entry.problem)
                done = submit(folder, entry.spec, entry.name, None, executor, origin=entry.origin)
                say(describe_entry(*done))
            except InputError as error:
                if isinstance(error, RejectedError):
                    say(describe_check(error.check))
                elif len(entries) == 1:
                    raise
                say(f"Error: {error}", err=True)
                has_failed = True
    return has_failed
