"""What a league knows of its teams, besides their bots."""

import contextlib
import datetime
from collections.abc import Iterable, Iterator

import msgspec

from arena.config.config import MAX_ENTRANTS
from arena.league.names import checked_name, find_name, name_key
from arena.store import Store
from gamekit.errors import InputError


class Refusal(msgspec.Struct):
    received: datetime.datetime
    reason: str
    is_marked_late: bool = False


class Team(msgspec.Struct, omit_defaults=True):
    origin: str = ""
    """Where its latest bot came from: a path, or a course platform's id for the student."""
    deadline: datetime.datetime | None = None
    """An extension. It counts only if it is later than the league's deadline."""
    withdrawn: datetime.datetime | None = None
    refusal: Refusal | None = None
    """Why its latest refused bot was not entered."""
    student: str = ""
    platform_id: str = ""
    """These two are from the last hand-in that came in a course platform's download."""
    marked_late: set[int] = set()
    """The numbers of its bots that the platform marked as late."""


def read_teams(store: Store) -> dict[str, Team]:
    return store.get("team_details", dict[str, Team]) or {}


@contextlib.contextmanager
def changing_team(store: Store, name: str) -> Iterator[Team]:
    """A team's details, which are stored when the block ends. Use it inside a transaction."""
    teams = read_teams(store)
    yield teams.setdefault(find_name(name, teams) or name, Team())
    store.put("team_details", teams)


def read_team(store: Store, name: str) -> Team:
    teams = read_teams(store)
    return teams.get(find_name(name, teams) or name, Team())


def token_hashes(store: Store) -> dict[str, str]:
    """The hash of each team's token, by the team's name."""
    return store.get("teams", dict[str, str]) or {}


def known_teams(store: Store) -> list[str]:
    """Every team that has a bot or a token. The first spelling of a name is the league's."""
    submitted = (submission.entrant.name for submission in store.submissions())
    return list(dict.fromkeys([*submitted, *token_hashes(store)]))


def league_spellings(store: Store, typed: Iterable[str]) -> Iterator[str]:
    """For each typed name, the league's spelling of that team; or else the new name, checked."""
    teams = {name_key(name): name for name in reversed(known_teams(store))}
    entrants = {name_key(name): name for name in store.settings().names}
    for name in typed:
        if (key := name_key(name)) not in teams:
            if house := entrants.get(key):
                raise InputError(f"{house} is one of the league's own entrants. Give another name.")
            if len(teams) >= MAX_ENTRANTS:
                raise InputError(f"the league is full, at {MAX_ENTRANTS:,} teams.")
            teams[key] = checked_name(name)
        yield teams[key]
