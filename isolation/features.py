"""Isolation as a network sees it. Seats count from the viewer."""

import numpy as np

from gamekit.jit import Position, clear, duplicate, members, scratch
from gamekit.rules import ON, Planes
from isolation.rules import IsolationRules

BOARD, OPEN, EXITS, SAME_COLOUR = range(4)
SHARED_PLANES = 4
PIECE, ONE_MOVE, TWO_MOVES, NEARNESS, TERRITORY, IN_REACH = range(6)
PLANES_PER_SEAT = 6
FAR = 255


class IsolationFeatures(IsolationRules):
    def __init__(self, rows: int, cols: int, players: int, queen: bool, slip: float) -> None:
        super().__init__(rows, cols, players, queen, slip)
        self.colour = np.array([sum(divmod(cell, cols)) & 1 for cell in range(self.nowhere + 1)])

    def planes(self, state: Position, seat: int, out: Planes) -> None:
        depth = SHARED_PLANES + PLANES_PER_SEAT * self.seats
        soonest = scratch(np.int16, self.nowhere)
        owner = scratch(np.uint8, self.nowhere)
        for cell in range(self.cells):
            is_open = self.holds(state.open, cell)
            out[cell * depth + BOARD] = ON
            out[cell * depth + OPEN] = ON * is_open
            out[cell * depth + EXITS] = ON // 4 * is_open * self.mobility(state, cell)
            is_alike = self.colour[cell] == self.colour[state.cells[seat]]
            out[cell * depth + SAME_COLOUR] = ON * is_alike
            soonest[cell] = FAR
        moves = scratch(np.uint8, self.nowhere)
        for later in range(self.seats):
            other = (seat + later) % self.seats
            if not state.playing >> other & 1 or state.cells[other] == self.nowhere:
                continue
            first = SHARED_PLANES + PLANES_PER_SEAT * later
            out[state.cells[other] * depth + first + PIECE] = ON
            self.count_moves(state, state.cells[other], moves)
            for cell in range(self.cells):
                if moves[cell] != FAR:
                    here = cell * depth + first
                    out[here + ONE_MOVE] = ON * (moves[cell] == 1)
                    out[here + TWO_MOVES] = ON * (moves[cell] == 2)
                    out[here + NEARNESS] = max(ON - 2 * moves[cell], 0)
                    out[here + IN_REACH] = ON
                    if moves[cell] < soonest[cell]:
                        soonest[cell], owner[cell] = moves[cell], first
        for cell in range(self.cells):
            if soonest[cell] != FAR:
                out[cell * depth + owner[cell] + TERRITORY] = ON

    def count_moves(self, state: Position, origin: int, moves: Planes) -> None:
        """[cell]: how many moves from `origin` it takes to get there, or `FAR`."""
        for cell in range(self.cells):
            moves[cell] = FAR
        reached = duplicate(state.open)
        queue = scratch(np.uint16, self.nowhere)
        clear(reached)
        queue[0], moves[origin] = origin, 0
        taken, count = 0, 1
        while taken < count:
            cell = queue[taken]
            taken += 1
            for word in range(self.words):
                fresh = self.moves(state, cell, word) & ~reached[word]
                reached[word] |= fresh
                for bit in members(fresh):
                    queue[count] = 64 * word + bit
                    moves[64 * word + bit] = moves[cell] + 1
                    count += 1
        moves[origin] = FAR

    def outcome_planes(self, end: Position, seat: int, out: Planes) -> None:
        for cell in range(self.cells):
            out[cell] = ON * self.holds(end.open, cell)
