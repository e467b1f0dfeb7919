"""Go as a network sees it, and the moves that it need not consider."""

from typing import Any

import numpy as np

from gamekit.jit import Position, clear, members, scratch, words_of
from gamekit.rules import ON, Actions, Planes
from golite.board import BLACK, EMPTY, LANES, NOWHERE, WHITE, holds
from golite.rules import GoRules

BOARD, OWN, ENEMY, ILLEGAL, LAST_MOVE, PASSED, IS_WHITE, OWN_AREA, ENEMY_AREA, EYE = range(10)
LIBERTIES = 10  # own chains with 1, 2 and 3 liberties, then enemy chains
PLANES = 16


class GoFeatures(GoRules):
    def __init__(self, size: int, komi: float) -> None:
        super().__init__(size, komi)
        self.kinds = np.zeros((2, EMPTY + 1), np.uint8)  # [seat, colour]: empty, own or enemy
        self.kinds[:, [BLACK, WHITE]] = [[OWN, ENEMY], [ENEMY, OWN]]
        planes = np.zeros((3, 5, PLANES), np.uint8)  # [kind, its liberties or whose area, plane]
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
        """A point's planes are two words, which tables give for all but a few points."""
        ours = scratch(np.int64, self.words)
        theirs = scratch(np.int64, self.words)
        self.find_areas(state, theirs if seat else ours, ours if seat else theirs)
        liberties = scratch(np.uint16, self.points)
        words = words_of(out)
        self.count_liberties(state, liberties)
        shared = ON << 8 * BOARD | ON * seat << 8 * IS_WHITE | ON * state.passes << 8 * PASSED
        for action in range(self.area):
            point = self.point_of[action]
            kind = self.kinds[seat][state.colour[point]]
            if_empty = holds(ours, point) + 2 * holds(theirs, point)
            detail = min(liberties[state.chain[point]], 4) if kind else if_empty
            words[2 * action] = self.point_planes[kind][detail][0] | shared
            words[2 * action + 1] = self.point_planes[kind][detail][1]
        if state.last != NOWHERE:
            out[self.action_of[state.last] * PLANES + LAST_MOVE] = ON
        self.mark_closed_points(state, out)

    def mark_closed_points(self, state: Position, out: Planes) -> None:
        empty = scratch(np.int64, self.words)
        self.find_points(state, EMPTY, empty)
        for word in range(self.words):
            for offset in members(self.forbidden(state, empty, word)):
                out[self.action_of[LANES * word + offset] * PLANES + ILLEGAL] = ON
            for offset in members(empty[word] & ~self.beside(empty, word)):
                point = LANES * word + offset
                is_eye = self.is_eye(state, point, BLACK) | self.is_eye(state, point, WHITE)
                out[self.action_of[point] * PLANES + EYE] = ON * is_eye

    def count_liberties(self, state: Position, liberties: Any) -> None:
        """[chain]: its true number of liberties."""
        clear(liberties)
        empties = scratch(np.uint16, self.points)
        for i in range(self.list_empties(state, empties)):
            a, b, c, d = self.neighbours(empties[i])
            a = state.chain[a]
            b = state.chain[b]
            c = state.chain[c]
            d = state.chain[d]
            liberties[a] += 1
            liberties[b] += b != a
            liberties[c] += (c != a) & (c != b)
            liberties[d] += (d != a) & (d != b) & (d != c)

    def outcome_planes(self, end: Position, seat: int, out: Planes) -> None:
        """Who owns each point in the end."""
        black = scratch(np.int64, self.words)
        white = scratch(np.int64, self.words)
        self.find_areas(end, black, white)
        for action in range(self.area):
            point = self.point_of[action]
            for_black = holds(black, point) - holds(white, point)
            out[action] = ON // 2 * (1 + (1 - 2 * seat) * for_black)
