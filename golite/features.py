"""Go as a network sees it, and the moves that it need not consider."""

from typing import Any

import numpy as np

from gamekit.jit import Position, clear, scratch
from gamekit.rules import ON, Actions, Planes
from golite.board import BLACK, EMPTY, STONE, WHITE
from golite.rules import GoRules

BOARD, OWN, ENEMY, ILLEGAL, LAST_MOVE, PASSED, IS_WHITE, OWN_AREA, ENEMY_AREA, EYE = range(10)
LIBERTIES = 10  # own chains with 1, 2 and 3 liberties, then enemy chains
PLANES = 16


class GoFeatures(GoRules):
    def sensible(self, state: Position, out: Actions) -> int:
        """Fill no own eye, and offer no pass that the opponent could answer with a win."""
        count = 0
        for i in range(self.legal(state, out) - 1):
            out[count] = out[i]
            count += not self.is_eye(state, self.point_of[out[i]], BLACK + state.mover)
        out[count] = self.area
        return count + (count == 0 or self.margin(state) * (1 - 2 * state.mover) >= 0)

    def planes(self, state: Position, seat: int, out: Planes) -> None:
        own = BLACK + seat
        owners, liberties = scratch(np.uint8, self.points), scratch(np.uint16, self.points)
        self.find_owners(state, owners)
        self.count_liberties(state, liberties)
        for action in range(self.area):
            point, here = self.point_of[action], action * PLANES
            colour = state.colour[point]
            out[here + BOARD], out[here + IS_WHITE] = ON, ON * (own == WHITE)
            out[here + PASSED], out[here + LAST_MOVE] = (
                ON * state.passes,
                ON * (point == state.last),
            )
            if colour == EMPTY:
                out[here + ILLEGAL] = ON * (not self.allows(state, point))
                out[here + OWN_AREA] = ON * (owners[point] == own)
                out[here + ENEMY_AREA] = ON * (owners[point] == own ^ STONE)
                out[here + EYE] = ON * (
                    self.is_eye(state, point, BLACK) | self.is_eye(state, point, WHITE)
                )
            else:
                out[here + OWN + (colour != own)] = ON
                count = liberties[state.chain[point]]
                if count <= 3:
                    out[here + LIBERTIES + 3 * (colour != own) + count - 1] = ON

    def count_liberties(self, state: Position, liberties: Any) -> None:
        """[chain]: its true number of liberties."""
        clear(liberties)
        empties = scratch(np.uint16, self.points)
        for i in range(self.list_empties(state, empties)):
            a, b, c, d = self.neighbours(empties[i])
            a, b, c, d = state.chain[a], state.chain[b], state.chain[c], state.chain[d]
            liberties[a] += 1
            liberties[b] += b != a
            liberties[c] += (c != a) & (c != b)
            liberties[d] += (d != a) & (d != b) & (d != c)

    def outcome_planes(self, end: Position, seat: int, out: Planes) -> None:
        """Who owns each point in the end."""
        owners, own = scratch(np.uint8, self.points), BLACK + seat
        self.find_owners(end, owners)
        for action in range(self.area):
            owner = owners[self.point_of[action]]
            out[action] = ON // 2 * (1 + (owner == own) - (owner == own ^ STONE))
