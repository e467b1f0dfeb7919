"""Solving endings without any of the game's knowledge, to hold that knowledge to the truth."""

import contextlib
import math
from array import array
from typing import NamedTuple

import numpy as np

from gamekit.conformance.faults import Place
from gamekit.conformance.probes import ACTION_FACTS, ROOM, SEAT_FACTS, Probes
from gamekit.game import Game
from gamekit.rules import Rules
from gamekit.seats import CHANCE, OVER

_TOLERANCE = 1e-6
_MAX_DEPTH = 200
_SHALLOW = 2


class Solved(NamedTuple):
    least: tuple[float, ...]
    """[seat] its score against all the others. With two teams, that is the exact value."""
    most: tuple[float, ...]
    """[seat] with more teams, its score if the others help."""
    banked: tuple[float, ...]
    shape: int
    """A hash of the tree below, which does not depend on what the actions are called."""


class _TooLargeError(Exception):
    pass


class Endings:
    """Checks `bounds`, `key`, `banked` and a `heuristic` that claims to be certain."""

    def __init__(self, game: Game, rules: Rules, *, trusts_keys: bool) -> None:
        self._game, self._probes, self._trusts_keys = game, Probes(rules), trusts_keys
        self._room, self._facts = np.zeros(ROOM, np.int16), np.zeros(game.seats, SEAT_FACTS)
        self._solved: dict[tuple[bytes, int], Solved] = {}
        self._by_key: dict[tuple[int, int], tuple[Place, int]] = {}
        self._allowance = 0
        self.count = 0
        """The positions that have been solved to the end."""

    def check(self, places: list[Place], nodes: int) -> None:
        """Solve a game's positions from its end back, then look a little way ahead from each.

        Each of the two passes stops after `nodes` positions.
        """
        for depth, order in ((_MAX_DEPTH, places[::-1]), (_SHALLOW, places)):
            self._allowance = nodes
            with contextlib.suppress(_TooLargeError):
                for place in order:
                    self._solve(place, self._probes.seat(place.data), depth, 0)

    def _solve(self, place: Place, seat: int, depth: int, ply: int) -> Solved:
        """Search `depth` plies, with `bounds` at the horizon; or with `_MAX_DEPTH`, to the end."""
        if seat == OVER:
            self._probes.scores(place.data, scores := array("d", [0]) * self._game.seats)
            return Solved(tuple(scores), tuple(scores), tuple(scores), 0)
        if known := self._solved.get((bytes(place.data), depth)):
            return known
        self._allowance -= 1
        if self._allowance < 0 or ply == _MAX_DEPTH:
            raise _TooLargeError
        with place.blamed():
            key = self._probes.about_seats(place.data, self._facts)
            low, high, banked = zip(*self._facts.tolist(), strict=True)
            if depth == 0:
                return Solved(low, high, banked, hash((seat, len(self._legal(place)))))
            solved = self._expand(place, seat, banked, depth, ply)
            self._check_claims(place, solved, low, high, is_exact=depth == _MAX_DEPTH)
        if key and self._trusts_keys:
            other, shape = self._by_key.setdefault((key, depth), (place, solved.shape))
            if shape != solved.shape:
                place.fail(
                    "`key` is equal for two positions with different futures, so a search would "
                    f"take one for the other.\nOne is {other}",
                )
        self._solved[bytes(place.data), depth] = solved
        self.count += depth == _MAX_DEPTH
        return solved

    def _legal(self, place: Place) -> list[int]:
        return self._probes.listed(place.data, False, self._room)

    def _expand(
        self, place: Place, seat: int, banked: tuple[float, ...], depth: int, ply: int
    ) -> Solved:
        legal, children = self._legal(place), []
        place.require(legal, "`legal` lists no action, but the game is not over.")
        for action in legal:
            data = place.data[:]
            next_seat = self._probes.apply(data, action)
            child = Place(place.game, place.seed, (*place.actions, action), data)
            children.append(self._solve(child, next_seat, depth - (depth < _MAX_DEPTH), ply + 1))
        shares = self._shares(place, legal) if seat == CHANCE else [1.0] * len(legal)
        edges = (
            (
                round(share, 9),
                *(round(b - a, 9) for a, b in zip(banked, c.banked, strict=True)),
                c.shape,
            )
            for share, c in zip(shares, children, strict=True)
        )
        least, most, teams = [], [], self._game.teams
        for own, team in enumerate(teams):
            lows, highs = [c.least[own] for c in children], [c.most[own] for c in children]
            if seat == CHANCE:
                least.append(float(np.dot(shares, lows)))
                most.append(float(np.dot(shares, highs)))
            else:
                is_ours = teams[seat] == team
                least.append(max(lows) if is_ours else min(lows))
                most.append(max(highs) if is_ours or self._game.sides > 2 else min(highs))
        return Solved(tuple(least), tuple(most), banked, hash((seat, frozenset(edges))))

    def _shares(self, place: Place, legal: list[int]) -> list[float]:
        facts = np.zeros(len(legal), ACTION_FACTS)
        self._probes.about_actions(place.data, array("h", legal), len(legal), facts)
        return (facts["weight"] / facts["weight"].sum()).tolist()

    def _check_claims(
        self,
        place: Place,
        solved: Solved,
        low: tuple[float, ...],
        high: tuple[float, ...],
        *,
        is_exact: bool,
    ) -> None:
        for seat, (least, most) in enumerate(zip(solved.least, solved.most, strict=True)):
            claims = [("`bounds` gives", low[seat], high[seat])]
            if is_exact and self._probes.seat(place.data) != CHANCE:
                for kind in range(len(self._game.heuristics)):
                    if (value := self._probes.heuristic(place.data, seat, kind)) in (0, 1):
                        claims.append(("`heuristic` claims for certain", value, value))
            for claim, floor, ceiling in claims:
                if not (floor <= min(most, ceiling) + _TOLERANCE and ceiling >= least - _TOLERANCE):
                    source = "best play" if is_exact else "play and the later `bounds`"
                    place.fail(
                        f"{claim} {_span(floor, ceiling)} for seat {seat}, but by {source} it "
                        f"scores {_span(least, most)}.",
                    )


def _span(low: float, high: float) -> str:
    return f"{low:g}" if math.isclose(low, high) else f"{low:g} to {high:g}"
