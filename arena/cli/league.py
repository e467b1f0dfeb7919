"""`arena league` and `arena standings`."""

import shlex
from pathlib import Path
from typing import Any

import click

from arena.cli.options import (
    cluster_option,
    folder_argument,
    hosting_options,
    json_option,
    workers_option,
)
from arena.cli.terminal import compile_notices, console, say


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
@folder_argument
@click.argument("config", metavar="CONFIG.toml|GAME")
@hosting_options
def create(folder: Path, config: str, **options: Any) -> None:
    """Make a league in FOLDER."""
    from arena.config.config import config_from_arguments
    from arena.league.league import create_league

    with compile_notices():
        create_league(folder, config_from_arguments(config, [], options))
    say(f"Created {folder}. Enter a bot with: arena submit BOT --league {folder}")


@league.command()
@folder_argument
@workers_option
@cluster_option
@json_option
def play(folder: Path, workers: int | None, cluster: str | None, as_json: bool) -> None:
    """Play the games that new or changed bots need, and show the standings."""
    from arena.cli.progress import showing_progress
    from arena.cli.standings import show_standings
    from arena.league.playing import play_league

    with showing_progress(resumes_with_out=False) as progress:
        standings = play_league(folder, progress, workers=workers, cluster=cluster)
    show_standings(standings, as_json=as_json)


@click.command()
@folder_argument
@json_option
def standings(folder: Path, as_json: bool) -> None:
    """Show the standings of a run or league, from the games so far."""
    from arena.cli.standings import show_standings
    from arena.store import open_run
    from arena.tournament.standings import compute_standings

    with open_run(folder) as store:
        show_standings(compute_standings(store), as_json=as_json)


league.add_command(standings)


@league.command("list")
@folder_argument
def list_(folder: Path) -> None:
    """Show every submission."""
    from rich.table import Table

    from arena.league.league import terms_of
    from arena.league.teams import read_teams
    from arena.store import open_run

    table = Table("Name", "Number", "Submitted", "In play", "Copy", box=None)
    with open_run(folder) as store:
        deadline, teams = terms_of(store).deadline, read_teams(store)
        for each in store.submissions():
            playing = "yes" if each.entrant.active else "no"
            home = str(folder / each.entrant.home)
            table.add_row(each.entrant.name, str(each.number), each.submitted, playing, home)
    console().print(table, f"Deadline: {deadline or 'none'}")
    for name, team in teams.items():
        if deadline and team.deadline and team.deadline > deadline:
            say(f"Deadline for {name}: {team.deadline}")


@league.command()
@folder_argument
@click.argument("name")
def withdraw(folder: Path, name: str) -> None:
    """Take a bot and its games out of the standings."""
    from arena.league.names import find_name
    from arena.league.submitting import withdraw
    from arena.league.tokens import token_holders

    name = withdraw(folder, name)
    say(f"Withdrew {name}.")
    if find_name(name, token_holders(folder)):
        revoke = shlex.join(["arena", "league", "token", str(folder), name, "--revoke"])
        say(f"Its token still works, so it can upload again. To end that: {revoke}")


@league.command()
@folder_argument
@click.argument("when")
@click.option("--team", metavar="NAME", help="Give only this team a later deadline.")
def deadline(folder: Path, when: str, team: str | None) -> None:
    """Close submissions at WHEN, such as "2030-01-31 18:00", or never, with "none"."""
    from arena.league.league import set_deadline

    whose = f" for {team}" if team else ""
    say(f"Deadline{whose}: {set_deadline(folder, when, team) or 'none'}")


@league.command()
@folder_argument
@click.argument("names", nargs=-1, required=True, metavar="TEAM...")
@click.option("--revoke", is_flag=True, help="End these teams' tokens instead.")
def token(folder: Path, names: tuple[str, ...], revoke: bool) -> None:
    """Give each team a token for the site, in place of any it had. It is shown only now."""
    from arena.league.names import find_name
    from arena.league.tokens import issue_tokens, revoke_tokens, token_holders

    if revoke:
        revoke_tokens(folder, names)
        return
    holders = token_holders(folder)
    for name, secret in issue_tokens(folder, names).items():
        click.echo(f"{name}\t{secret}")
        if find_name(name, holders):
            say(f"The earlier token of {name} no longer works.", err=True)
