"""`arena league` and `arena submit`."""

import sys
from pathlib import Path
from typing import Any

import click

from arena.cli.options import hosting_options
from arena.cli.terminal import compile_notices, console, printable
from gamekit.errors import InputError

_folder = click.argument("folder", type=click.Path(path_type=Path))
_as_json = click.option("--json", "as_json", is_flag=True, help="Print the standings as JSON.")


@click.group()
def league() -> None:
    """Create and run a standing league.

    \b
    arena league create class configs/league.toml
    arena submit team1.zip --league class
    arena league play class
    arena league token class team2 team3 && arena serve class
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


@league.command()
@_folder
@click.argument("names", nargs=-1, required=True, metavar="TEAM...")
@click.option("--revoke", is_flag=True, help="End these teams' tokens instead.")
def token(folder: Path, names: tuple[str, ...], revoke: bool) -> None:
    """Give each team a token for the site, in place of any it had. It is shown only now."""
    from arena.teams import issue_tokens, revoke_tokens

    if revoke:
        revoke_tokens(folder, names)
        return
    for name, secret in issue_tokens(folder, names).items():
        click.echo(f"{name}\t{secret}")


@click.command()
@_folder
@click.option("--host", default="127.0.0.1", help="0.0.0.0 opens it to the network.  [127.0.0.1]")
@click.option("--port", type=click.IntRange(0, 65535), default=8000, metavar="N", help="[8000]")
@click.option("--workers", type=click.IntRange(1, 1024), metavar="N", help="[one a core]")
def serve(folder: Path, host: str, port: int, workers: int | None) -> None:
    """Run a league's site: live standings, replays, uploads, and games by clicking."""
    from arena.site.server import serve

    with compile_notices():
        serve(folder, host, port, workers, lambda url: click.echo(f"Serving at {url}"))


@click.command()
@click.argument("bots", nargs=-1, required=True, metavar="BOT...")
@click.option("--league", "place", required=True, metavar="DIR|URL")
@click.option("--name", help="Enter it under this name.  [its file's or folder's]")
@click.option("--token", envvar="ARENA_TOKEN", default="", help="For a site.  [$ARENA_TOKEN]")
def submit(bots: tuple[str, ...], place: str, name: str | None, token: str) -> None:
    """Check a bot and enter a numbered copy in a league. It replaces one of the same name."""
    if not place.startswith(("http://", "https://")):
        sys.exit(_submit_here(bots, Path(place), name))
    if name or len(bots) > 1:
        raise InputError("a site takes one bot, under the name that belongs to your token.")
    from arena.site.client import submit_to

    upload = submit_to(place, bots[0], token)
    click.echo(printable(upload.report), err=upload.status != "entered")
    sys.exit(upload.status != "entered")


def _submit_here(bots: tuple[str, ...], folder: Path, name: str | None) -> bool:
    """True if any is refused."""
    from arena.bots.specs import bots_in
    from arena.checking import describe_check
    from arena.league import RejectedError, describe_entry, submit
    from arena.play.venue import open_venue

    specs = [spec for bot in bots for spec in [*map(str, bots_in(Path(bot)))] or [bot]]
    if name and len(specs) > 1:
        raise InputError("--name fits one bot, but there are several.")
    has_failed = False
    with open_venue(None, None) as venue, compile_notices():
        for spec in specs:
            try:
                click.echo(printable(describe_entry(*submit(folder, spec, name, venue=venue))))
            except InputError as error:
                if isinstance(error, RejectedError):
                    click.echo(printable(describe_check(error.check)))
                elif len(specs) == 1:
                    raise
                click.echo(printable(f"Error: {error}"), err=True)
                has_failed = True
    return has_failed
