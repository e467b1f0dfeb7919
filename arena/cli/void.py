"""`arena void`."""

from pathlib import Path
from typing import Any

import click

from arena.cli.options import (
    cluster_option,
    hosting_options,
    json_option,
    run_argument,
    workers_option,
)
from arena.cli.terminal import say
from gamekit.errors import InputError


@click.command()
@run_argument
@click.argument("ids", nargs=-1, type=int, metavar="[GAME_ID]...")
@click.option("--forfeits", is_flag=True, help="Every game that was forfeited.")
@click.option("--entrant", metavar="NAME", help="Its games; with --forfeits, only its forfeits.")
@workers_option
@cluster_option
@hosting_options
@json_option
def void(
    run: Path,
    ids: tuple[int, ...],
    forfeits: bool,
    entrant: str | None,
    workers: int | None,
    cluster: str | None,
    as_json: bool,
    **hosting: Any,
) -> None:
    """Void games of a run or league that were stored wrongly, and play them again.

    \b
    arena void runs/cup 17 18
    arena void class --forfeits --entrant team3
    """
    from arena.cli.progress import showing_progress
    from arena.cli.standings import show_standings
    from arena.config.config import config_from_arguments
    from arena.league.names import known_name
    from arena.league.playing import play_league
    from arena.site import uploads
    from arena.store import is_locked, open_run
    from arena.tournament.run import refuse_a_grading, resume_run
    from arena.tournament.standings import compute_standings
    from arena.tournament.void import void_games

    if not (ids or forfeits or entrant):
        raise InputError("say which games to void: their ids, --forfeits or --entrant NAME.")
    with open_run(run) as store:
        refuse_a_grading(store)
        is_league = store.is_league()
        if entrant and is_league:
            entrant = known_name("entrant", entrant, store.settings().names)
        terms = {} if is_league else store.get("hosting", dict) or {}
    given = {key: value for key, value in hosting.items() if value is not None}
    if is_league and given:
        raise InputError("a league's bots run on the terms that it was created with.")
    options = {**terms, **given, "workers": workers, "cluster": cluster}
    config = config_from_arguments("", [], options)
    count = len(void_games(run, ids, entrant=entrant, forfeits=forfeits))
    say(f"Voided {count:,} game{'s' * (count != 1)}.", err=True)
    if is_locked(run / uploads.FOLDER):
        say("The league's site will play what is missing.", err=True)
        with open_run(run) as store:
            show_standings(compute_standings(store), as_json=as_json)
        return
    with showing_progress(resumes_with_out=False) as progress:
        if is_league:
            standings = play_league(run, progress, workers=workers, cluster=cluster)
        else:
            standings = resume_run(run, config, progress)
    show_standings(standings, as_json=as_json)
