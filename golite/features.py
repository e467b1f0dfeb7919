"""Go as a network sees it, and the moves that it need not consider."""

import math
from typing import Any

import numpy as np

from gamekit.jit import Constant, Position, clear, inline, members, popcount, scratch, words_of
from gamekit.jit.vectors import load, true_lanes
from gamekit.rules import ON, Actions, Planes
from golite.board import BLACK, EMPTY, LANES, NOWHERE, STONE, WHITE, holds
from golite.rules import GoRules

BOARD, OWN, ENEMY, ILLEGAL, LAST_MOVE, PASSED, IS_WHITE, OWN_AREA, ENEMY_AREA, EYE = range(10)
LIBERTIES = 10  # own chains with 1, 2 and 3 liberties, then enemy chains
KOMI = 16  # in the viewer's favour, then against it
LIBERTY_COUNT, CHAIN_SIZE, CHAIN_EYES, CHAIN_ROOM = range(18, 22)  # room: liberties in its own area
OWN_DANGER, ENEMY_DANGER = 22, 23  # 1 if a stone here would be in atari; halved by each liberty
PLANES = 24
_STEP = ON // 8  # for each liberty or stone that a plane counts
PEAKS = {KOMI: 255, KOMI + 1: 255, LIBERTY_COUNT: 24, CHAIN_SIZE: 32, CHAIN_ROOM: 24, PASSED: 32}


@inline
def in_plane(plane: int, value: int) -> int:
    """A plane's byte, in the word that holds it."""
    return value << 8 * (plane % 8)


def drawing_lead(komi: float, area: int) -> float:
    """The lead above which Black wins. With no neutral points a lead has the area's parity, so
    5.5 and 6.5 are the same komi on a 9x9 board, and both count as 6."""
    steps = (komi - area) / 2
    return komi if steps.is_integer() else area + 2 * math.floor(steps) + 1


class GoFeatures(GoRules):
    liberty_words: Constant[int]

    def __init__(self, size: int, komi: float) -> None:
        super().__init__(size, komi)
        self.liberty_words = self.points * self.words
        # As a share of the board, since the value head sees means.
        level = min(round(abs(lead := drawing_lead(komi, self.area)) * 324 / self.area), 255)
        self.komi_planes = np.array(  # [seat]
            [in_plane(KOMI + ((lead > 0) != seat), level) for seat in range(2)]
        )
        self.kinds = np.zeros((2, EMPTY + 1), np.uint8)  # [seat, colour]: empty, own or enemy
        self.kinds[:, [BLACK, WHITE]] = [[OWN, ENEMY], [ENEMY, OWN]]
        planes = np.zeros((3, 5, KOMI), np.uint8)  # [kind, its liberties or whose area, plane]
        planes[0, [1, 2], [OWN_AREA, ENEMY_AREA]] = ON
        planes[OWN, :, OWN] = planes[ENEMY, :, ENEMY] = ON
        for count in range(3):
            planes[OWN, 1 + count, LIBERTIES + count] = ON
            planes[ENEMY, 1 + count, LIBERTIES + 3 + count] = ON
        self.point_planes = planes.view("<i8")

    def sensible(self, state: Position, out: Actions) -> int:
        """Fill no own eye, and offer no pass that the opponent could answer with a win."""
        count = 0
        for i in range(self.legal(state, out) - 1):
            out[count] = out[i]
            count += not self.is_eye(state, self.point_of[out[i]], BLACK + state.mover)
        out[count] = self.area
        return count + (count == 0 or self.margin(state) * (1 - 2 * state.mover) >= 0)

    def planes(self, state: Position, seat: int, out: Planes) -> None:
        """A point's planes are three words: two that tables give, and one of small numbers."""
        ours = scratch(np.int64, self.words)
        theirs = scratch(np.int64, self.words)
        self.find_areas(state, theirs if seat else ours, ours if seat else theirs)
        empty = scratch(np.int64, self.words)
        eyes = scratch(np.int64, self.words)
        self.find_points(state, EMPTY, empty)
        self.find_eyes(state, empty, eyes)
        liberties = scratch(np.int64, self.liberty_words)
        self.find_liberties(state, empty, liberties)
        chains = scratch(np.int64, self.points)
        self.describe_chains(state, liberties, eyes, ours, theirs, chains)
        shared = in_plane(BOARD, ON) | in_plane(IS_WHITE, ON * seat)
        shared |= in_plane(PASSED, ON * state.passes)
        words = words_of(out)
        for action in range(self.area):
            point = self.point_of[action]
            kind, numbers = self.kinds[seat][state.colour[point]], chains[state.chain[point]]
            detail = min((numbers >> 8 * (LIBERTY_COUNT % 8) & 255) // _STEP, 4)
            if not kind:
                detail = holds(ours, point) + 2 * holds(theirs, point)
                own, enemy = self.liberties_after(state, liberties, point, BLACK + seat)
                numbers = in_plane(OWN_DANGER, 2 * ON >> min(max(own, 1), 8))
                numbers |= in_plane(ENEMY_DANGER, 2 * ON >> min(max(enemy, 1), 8))
            words[3 * action] = self.point_planes[kind][detail][0] | shared
            words[3 * action + 1] = self.point_planes[kind][detail][1]
            words[3 * action + 2] = numbers | self.komi_planes[seat]
        if state.last != NOWHERE:
            out[self.action_of[state.last] * PLANES + LAST_MOVE] = ON
        for word in range(self.words):
            for offset in members(self.forbidden(state, empty, word)):
                out[self.action_of[LANES * word + offset] * PLANES + ILLEGAL] = ON
            for offset in members(eyes[word]):
                out[self.action_of[LANES * word + offset] * PLANES + EYE] = ON

    def find_eyes(self, state: Position, empty: Any, eyes: Any) -> None:
        for word in range(self.words):
            eyes[word] = 0
            for offset in members(empty[word] & ~self.beside(empty, word)):
                point = LANES * word + offset
                is_eye = self.is_eye(state, point, BLACK) | self.is_eye(state, point, WHITE)
                eyes[word] |= is_eye << offset

    def find_liberties(self, state: Position, empty: Any, liberties: Any) -> None:
        """[chain * words + word]: the set of empty points beside each chain."""
        clear(liberties)
        for word in range(self.words):
            for offset in members(empty[word]):
                for neighbour in self.neighbours(LANES * word + offset):
                    liberties[state.chain[neighbour] * self.words + word] |= 1 << offset

    def describe_chains(
        self, state: Position, liberties: Any, eyes: Any, ours: Any, theirs: Any, chains: Any
    ) -> None:
        """[chain]: the word of its stones' planes from `KOMI` on."""
        clear(chains)
        for action in range(self.area):
            chains[state.chain[self.point_of[action]]] += 1
        for first in range(0, self.points, LANES):
            stones = self.points_of(state, BLACK, first) | self.points_of(state, WHITE, first)
            names_chain = load(state.chain, first, LANES) == load(self.own_label, first, LANES)
            for offset in members(stones & true_lanes(names_chain)):
                chain, count, eye_count, room = first + offset, 0, 0, 0
                for word in range(self.words):
                    free = liberties[chain * self.words + word]
                    count += popcount(free)
                    eye_count += popcount(free & eyes[word])
                    room += popcount(free & (ours[word] | theirs[word]))
                chains[chain] = (
                    in_plane(LIBERTY_COUNT, _STEP * min(count, 12))
                    | in_plane(CHAIN_SIZE, _STEP * min(chains[chain], 16))
                    | in_plane(CHAIN_EYES, ON // 2 * min(eye_count, 2))
                    | in_plane(CHAIN_ROOM, 2 * _STEP * min(room, 6))
                )

    def liberties_after(
        self, state: Position, liberties: Any, point: int, colour: int
    ) -> tuple[int, int]:
        """The liberties that a stone of `colour`, and one of the other, would have on `point`.

        Captures are left out.
        """
        own_count = enemy_count = 0
        for word in range(self.words):
            own = enemy = liberties[point * self.words + word]
            for neighbour in self.neighbours(point):
                theirs = liberties[state.chain[neighbour] * self.words + word]
                own |= theirs * (state.colour[neighbour] == colour)
                enemy |= theirs * (state.colour[neighbour] == colour ^ STONE)
            others = ~((point >> 6 == word) << (point & 63))
            own_count += popcount(own & others)
            enemy_count += popcount(enemy & others)
        return own_count, enemy_count

    def outcome_planes(self, end: Position, seat: int, out: Planes) -> None:
        """Who owns each point in the end."""
        black = scratch(np.int64, self.words)
        white = scratch(np.int64, self.words)
        self.find_areas(end, black, white)
        for action in range(self.area):
            point = self.point_of[action]
            for_black = holds(black, point) - holds(white, point)
            out[action] = ON // 2 * (1 + (1 - 2 * seat) * for_black)
