"""Naming the bots that an organiser submits, so that two teams never become one."""

import contextlib
import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import msgspec

from arena.bots.submissions.downloads import expand
from arena.bots.submissions.hand_ins import HandIn, stamp_at
from arena.bots.submissions.naming import own_name, team_names
from arena.bots.submissions.platforms import Stamp
from arena.bots.submissions.specs import split_path
from arena.catalog import load_game
from arena.config.entrants import Entrant, resolve
from arena.league.names import find_name, name_key, safe_name
from arena.league.teams import read_teams
from arena.store import Store
from arena.temporary import temporary_folder
from gamekit.errors import InputError
from gamekit.game import Game


class Entry(msgspec.Struct):
    """A bot to be submitted, with the name that it will have in the league."""

    spec: str
    name: str = ""
    origin: str = ""
    """The path, or the student and platform id, that gave the name. Empty if it was stated."""
    problem: str = ""
    """Why it cannot be entered."""


def plan_entries(store: Store, specs: Sequence[str], *, replace: bool = False) -> list[Entry]:
    """An entry for each bot that `specs` name.

    An inferred name replaces only a bot from the same origin, unless `replace` is set.
    """
    game = load_game(store.settings().game)
    entries = list({each.spec: each for spec in specs for each in _entries_in(spec, game)}.values())
    unnamed = [entry for entry in entries if entry.origin and not entry.name]
    for entry, name in zip(unnamed, team_names([each.origin for each in unnamed]), strict=True):
        entry.name = safe_name(name)
    origins = _origins(store)
    earlier = {origin: name for name, origin in origins.items()}
    for entry in (each for each in entries if each.origin in earlier):
        # It may have been told from a namesake then, by a folder's name or by its id.
        path, name = Path(entry.origin), earlier[entry.origin]
        if find_name(name, [safe_name(own_name(part)) for part in (path, *path.parents)]):
            entry.name = name
    counts = Counter(name_key(entry.name) for entry in entries if not entry.problem)
    for entry in (each for each in entries if not each.problem):
        holder = find_name(entry.name, origins) if entry.origin and not replace else None
        if counts[name_key(entry.name)] > 1:
            entry.problem = (
                f"{entry.spec} is one of several bots that would be called {entry.name}. "
                "Submit each with its own --name."
            )
        elif holder and not _are_one_place(origins[holder], entry.origin):
            entry.problem = (
                f"{entry.spec} would replace {holder}, which came from {origins[holder]}. Add "
                "--replace if it is that team's new version, or else give it another --name."
            )
    return entries


def check_is_files(entrant: Entrant) -> None:
    if entrant.bot is None or entrant.is_service:
        raise InputError(
            f"{entrant.spec} is not a bot's files. Only the league's config can enter it."
        )


def origin_of(spec: str) -> str:
    """The absolute path in a spec."""
    return os.path.abspath(os.path.expanduser(split_path(spec)[0]))


def platforms_stamp(spec: str, origin: str | None) -> Stamp | None:
    """The course platform's record of whose bot this is, if the organiser entered a download.

    An upload never gets one, since its file's name could claim any id.
    """
    with contextlib.suppress(InputError):  # which is reported when it is entered
        stamp = stamp_at(Path(origin_of(spec)))
        if stamp and origin == _origin_of_student(stamp.student, stamp.id):
            return stamp
    return None


def _entries_in(spec: str, game: Game) -> list[Entry]:
    try:
        if everyone := expand(spec, Path(), game):
            return [
                Entry(each.spec, safe_name(each.team), _origin_of_hand_in(each))
                for each in everyone
            ]
        if stamp := stamp_at(Path(origin_of(spec))):  # one student of a download
            name = safe_name(own_name(Path(origin_of(spec))))
            return [Entry(spec, name, _origin_of_student(stamp.student, stamp.id))]
        if os.path.exists(origin_of(spec)):
            return [Entry(spec, origin=origin_of(spec))]
        with temporary_folder() as copies:  # a label, a command, or a mistake
            entrant, path = resolve(spec, game, Path(), copies)
        check_is_files(entrant)
    except InputError as error:
        return [Entry(spec, problem=str(error))]
    is_labelled = entrant.spec != spec.strip()
    return [Entry(entrant.spec, entrant.name) if is_labelled else Entry(spec, origin=path)]


def _origin_of_hand_in(hand_in: HandIn) -> str:
    if hand_in.id:
        return _origin_of_student(hand_in.student, hand_in.id)
    return os.path.abspath(hand_in.spec)


def _origin_of_student(student: str, platform_id: str) -> str:
    """An origin that stays the same from one download to the next."""
    return f"{student} ({platform_id})"


def _origins(store: Store) -> dict[str, str]:
    """Each team's origin. Leagues from before origins were stored have only the typed path."""
    specs = {each.entrant.name: each.entrant.spec for each in store.submissions()}
    teams = read_teams(store)
    kept = {name_key(name): team.origin for name, team in teams.items()}
    return {name: kept.get(name_key(name)) or origin_of(spec) for name, spec in specs.items()}


def _are_one_place(first: str, second: str) -> bool:
    """Whether two origins are one team's, as red.py and red.zip are, or red and red/bot.py."""
    old, new = Path(first), Path(second)
    is_renamed = (old.parent, name_key(own_name(old))) == (new.parent, name_key(own_name(new)))
    return is_renamed or old.is_relative_to(new) or new.is_relative_to(old)
