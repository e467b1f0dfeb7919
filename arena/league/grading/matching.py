"""Finding each hand-in's place in the roster, by id or by name. What is in doubt is not matched."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from arena.bots.submissions.hand_ins import HandIn
from arena.league.grading.roster import Student, Team, id_key
from arena.league.names import name_key

_BY_ID, _BY_NAME, _BY_LETTERS = range(3)


class Place(NamedTuple):
    team: Team
    student: Student | None = None


class _Match(NamedTuple):
    place: Place
    basis: int


class _Index:
    def __init__(self, teams: Iterable[Team]) -> None:
        self._places: dict[tuple[int, str], list[Place]] = defaultdict(list)
        for team in teams:
            self._add(Place(team), _BY_NAME, name_key(team.name))
            self._add(Place(team), _BY_LETTERS, "".join(_words(team.name)))
            for student in team.students:
                place, words = Place(team, student), _words(student.name)
                self._add(place, _BY_ID, id_key(student.id))
                self._add(place, _BY_NAME, name_key(student.name), name_key(student.id))
                # Canvas writes Jane Doe as doejane.
                orders = ("".join(words[n:] + words[:n]) for n in range(len(words)))
                self._add(place, _BY_LETTERS, *orders)

    def _add(self, place: Place, basis: int, *keys: str) -> None:
        for key in filter(None, keys):
            self._places[basis, key].append(place)

    def _find(self, basis: int, keys: Iterable[str]) -> set[Place]:
        found = {place for key in keys for place in self._places.get((basis, key), ())}
        with_students = {place.team for place in found if place.student}
        return {place for place in found if place.student or place.team not in with_students}

    def match(self, hand_in: HandIn) -> _Match | str:
        """Its place, or why it has none."""
        names = [hand_in.student or hand_in.team, *(hand_in.entries or [hand_in.team])]
        basis, named = _BY_NAME, self._find(_BY_NAME, map(name_key, names))
        if not named:
            basis, named = _BY_LETTERS, self._find(_BY_LETTERS, map("".join, map(_words, names)))
        teams = {place.team for place in named}
        for place in self._find(_BY_ID, [id_key(hand_in.id)]):
            if teams and place.team not in teams:
                return f"its id is in {place.team.name}, but its name in {_listed(teams)}"
            return _Match(place, _BY_ID)
        if len(teams) != 1:
            return f"its name fits {_listed(teams)}" if teams else "it is not in the roster"
        return _Match(named.pop() if len(named) == 1 else Place(teams.pop()), basis)


def match_roster(hand_ins: Sequence[HandIn], teams: Sequence[Team]) -> list[Place | str]:
    """For each hand-in, its place or why it has none."""
    matches = list(map(_Index(teams).match, hand_ins))
    claims: dict[Student, list[int]] = defaultdict(list)
    for match in matches:
        if isinstance(match, _Match) and match.place.student:
            claims[match.place.student].append(match.basis)

    def settled(match: _Match | str) -> Place | str:
        if isinstance(match, str):
            return match
        bases = claims[match.place.student] if match.place.student else []
        if sum(basis <= match.basis for basis in bases) > 1:
            return f"another hand-in fits the same student of {match.place.team.name}"
        return match.place

    return list(map(settled, matches))


def _words(name: str) -> list[str]:
    """Without case, accents or punctuation."""
    decomposed = unicodedata.normalize("NFKD", name_key(name))
    return re.findall(r"[^\W_]+", re.sub("[\u0300-\u036f]", "", decomposed))


def _listed(teams: Iterable[Team]) -> str:
    return " and ".join(sorted(team.name for team in teams))
