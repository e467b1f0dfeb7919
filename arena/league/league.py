"""Creating a league, and its terms: the clock, the hosting and the deadlines."""

import datetime
from pathlib import Path

import msgspec

from arena.bots.launch import Hosting
from arena.bots.submissions.heuristics import search_name
from arena.catalog import keep_game, load_agent, load_game
from arena.config.config import Config
from arena.config.entrants import default_clock, parse_times
from arena.config.settings import Settings, resolve_settings
from arena.league.deadlines import describe_time, parse_deadline
from arena.league.names import known_name
from arena.league.teams import (
    changing_team,
    known_teams,
    read_team,
)
from arena.play.clocks import Clock
from arena.play.starts import draw_starts
from arena.store import Store
from arena.temporary import temporary_folder
from arena.tournament.hosting import hosting_for, keep_copies
from gamekit.errors import InputError
from gamekit.game import Game


class Terms(msgspec.Struct, frozen=True):
    """What a league holds its submissions to."""

    clock: Clock
    hosting: Hosting
    deadline: datetime.datetime | None
    search: str | None = None
    """In a league of heuristics, the search that plays each."""


def create_league(folder: Path, config: Config) -> None:
    """Make a league in `folder`. The config's own agents, if any, are the house entrants."""
    for key in ("sprt", "rounds", "puzzles", "out", "cluster"):
        if getattr(config, key) is not None:
            raise InputError(f"a league takes no {key}.")
    if config.format != "round-robin":
        raise InputError("a league is always a round robin.")
    deadline = parse_deadline(config.deadline)
    hosting = msgspec.structs.replace(hosting_for(config), allow_agents=bool(config.allow_agents))
    with temporary_folder() as copies:
        settings = resolve_settings(config, copies)
        if any(entrant.is_human for entrant in settings.entrants):
            raise InputError(
                "a league plays by itself, so human cannot be in it. See `arena serve`."
            )
        game = load_game(settings.game)
        check_search(config.search, game)
        clock = parse_times(config.time).get("") or default_clock(game)
        terms = Terms(clock, hosting, deadline, config.search)
        next(draw_starts(game, 0, settings.opening_plies, settings.starts))
        with Store(folder, write=True) as store:
            if store.get("settings", Settings):
                raise InputError(f"{folder} already holds a run or a league.")
            keep_game(settings.game, folder)
            keep_copies(settings.entrants, copies, folder)
            with store.transaction():
                store.put("settings", settings)
                store.put("league", terms)


def check_search(search: str | None, game: Game) -> None:
    """Refuse a `search` that cannot play heuristics in this game."""
    if search is not None:
        search_name(search.partition(":")[0])
        load_agent(search, game)


def terms_of(store: Store) -> Terms:
    if (terms := store.get("league", Terms)) is None:
        raise InputError(f"{store.folder} is not a league. `arena league create` makes one.")
    return terms


def set_deadline(folder: Path, text: str, team: str | None = None) -> datetime.datetime | None:
    """Move the league's deadline, or give one team a later one. Return the one that now holds."""
    deadline = parse_deadline(text)
    with Store(folder) as store, store.transaction():
        terms = terms_of(store)
        if team is None:
            store.put("league", msgspec.structs.replace(terms, deadline=deadline))
            return deadline
        if deadline and (terms.deadline is None or deadline < terms.deadline):
            own = describe_time(terms.deadline) if terms.deadline else "none"
            raise InputError(f"a team's deadline must be later than the league's, which is {own}.")
        with changing_team(store, known_name("team", team, known_teams(store))) as details:
            details.deadline = deadline
        return deadline_of(store, team)


def deadline_of(store: Store, team: str) -> datetime.datetime | None:
    """The league's deadline, or the team's own if that is later."""
    shared = terms_of(store).deadline
    return shared and max(shared, read_team(store, team).deadline or shared)


def check_open(store: Store, team: str, received: datetime.datetime) -> None:
    """Refuse a submission that was received after the team's deadline."""
    if (deadline := deadline_of(store, team)) and received > deadline:
        raise InputError(f"submissions closed on {describe_time(deadline)}.")
