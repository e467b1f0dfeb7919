"""`arena league` and `arena submit`."""

import sys
from pathlib import Path
from typing import Any

import click

from arena.cli.bots import show_check
from arena.cli.options import hosting_options
from arena.cli.terminal import compile_notices, console, printable

_folder = click.argument("folder", type=click.Path(path_type=Path))
_as_json = click.option("--json", "as_json", is_flag=True, help="Print the standings as JSON.")


@click.group()
def league() -> None:
    """Create and run a standing league.

    \b
    arena league create class configs/league.toml
    arena submit team1.zip --league class
    arena league play class
    """


@league.command()
@_folder
@click.argument("config", metavar="CONFIG.toml|GAME")
@hosting_options
def create(folder: Path, config: str, **options: Any) -> None:
    """Make a league in FOLDER."""
    from arena.config import config_from_arguments
    from arena.league import create_league

    with compile_notices():
        create_league(folder, config_from_arguments(config, [], options))
    click.echo(printable(f"Created {folder}. Enter a bot with: arena submit BOT --league {folder}"))


@league.command()
@_folder
@click.option("--workers", type=click.IntRange(1, 1024), metavar="N", help="[one a core]")
@click.option(
    "--cluster", metavar="ADDRESS", help="Play on a dask.distributed scheduler's workers."
)
@_as_json
def play(folder: Path, workers: int | None, cluster: str | None, as_json: bool) -> None:
    """Play the games that new or changed bots need, and show the standings."""
    from arena.cli.progress import showing_progress
    from arena.cli.standings import show_standings
    from arena.league import play_league

    with showing_progress(resumes_with_out=False) as progress:
        standings = play_league(folder, progress, workers=workers, cluster=cluster)
    show_standings(standings, as_json=as_json)


@click.command()
@_folder
@_as_json
def standings(folder: Path, as_json: bool) -> None:
    """Show the standings of a run or league, from the games so far."""
    from arena.cli.standings import show_standings
    from arena.stats.standings import compute_standings
    from arena.store import open_run

    with open_run(folder) as store:
        show_standings(compute_standings(store), as_json=as_json)


league.add_command(standings)


@league.command("list")
@_folder
def list_(folder: Path) -> None:
    """Show every submission."""
    from rich.table import Table

    from arena.league import terms_of
    from arena.store import open_run

    table = Table("Name", "Number", "Submitted", "In play", "Copy", box=None)
    with open_run(folder) as store:
        deadline = terms_of(store).deadline
        for each in store.submissions():
            playing, home = "yes" if each.entrant.active else "no", str(folder / each.entrant.home)
            table.add_row(each.entrant.name, str(each.number), each.submitted, playing, home)
    console().print(table, f"Deadline: {deadline or 'none'}")


@league.command()
@_folder
@click.argument("name")
def withdraw(folder: Path, name: str) -> None:
    """Take a bot and its games out of the standings."""
    from arena.league import withdraw

    withdraw(folder, name)
    click.echo(printable(f"Withdrew {name}."))


@league.command()
@_folder
@click.argument("when")
def deadline(folder: Path, when: str) -> None:
    """Close submissions at WHEN, such as "2030-01-31 18:00", or never, with "none"."""
    from arena.league import set_deadline

    click.echo(f"Deadline: {set_deadline(folder, when).deadline or 'none'}")


@click.command()
@click.argument("bots", nargs=-1, required=True, metavar="BOT...")
@click.option("--league", "folder", required=True, type=click.Path(path_type=Path), metavar="DIR")
@click.option("--name", help="Enter it under this name.  [its file's or folder's]")
def submit(bots: tuple[str, ...], folder: Path, name: str | None) -> None:
    """Check a bot and enter a numbered copy in a league. It replaces one of the same name."""
    from arena.bots.specs import bots_in
    from arena.league import RejectedError, submit
    from gamekit.errors import InputError

    specs = [spec for bot in bots for spec in [*map(str, bots_in(Path(bot)))] or [bot]]
    if name and len(specs) > 1:
        raise InputError("--name fits one bot, but there are several.")
    failures = 0
    for spec in specs:
        try:
            with compile_notices():
                submission, check = submit(folder, spec, name)
        except InputError as error:
            if isinstance(error, RejectedError):
                show_check(error.check)
            elif len(specs) == 1:
                raise
            click.echo(printable(f"Error: {error}"), err=True)
            failures += 1
            continue
        if check:
            show_check(check)
        verb = "is entered as" if check else "is unchanged since"
        click.echo(printable(f"{submission.entrant.name} {verb} number {submission.number}."))
    sys.exit(1 if failures else 0)
