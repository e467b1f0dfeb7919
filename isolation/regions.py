"""Where pieces can get to: floods over the open cells, and longest paths."""

from typing import Any

import numpy as np

from gamekit.jit import Position, clear, duplicate, lowest, scratch, shifted_right
from isolation.rules import IsolationRules

# A longest path is sought for this many steps, after which only its bounds are known.
_PATH_STEPS = 256


class Regions(IsolationRules):
    def __init__(self, rows: int, cols: int, players: int, queen: bool, slip: float) -> None:
        super().__init__(rows, cols, players, queen, slip)
        columns = np.arange(self.nowhere) % cols
        inside = np.packbits([columns >= gap for gap in range(3)], axis=1, bitorder="little")
        self.right_of = inside.view("<i8")  # [gap]: the cells with that many to their left

    def step_on(self, cells: Any) -> None:
        """Replace a set by all that is a jump or a step from it, and some cells off the board."""
        one, two = duplicate(cells), duplicate(cells)
        clear(two)
        if self.queen:
            self.add_shifted(one, cells, 1, 1)
            for word in range(self.words):
                cells[word] = one[word]
            self.add_shifted(cells, one, self.cols, 0)
            return
        clear(one)
        self.add_shifted(one, cells, 1, 1)
        self.add_shifted(two, cells, 2, 2)
        clear(cells)
        self.add_shifted(cells, one, 2 * self.cols, 0)
        self.add_shifted(cells, two, self.cols, 0)

    def add_shifted(self, out: Any, cells: Any, by: int, sideways: int) -> None:
        """Add the cells `by` before and after these, unless that wraps round a row's end."""
        mask = self.right_of[sideways]
        for word in range(self.words):
            after = cells[word] << by
            before = shifted_right(cells[word] & mask[word], by)
            if word > 0:
                after |= shifted_right(cells[word - 1], 64 - by)
            if word + 1 < self.words:
                before |= (cells[word + 1] & mask[word + 1]) << 64 - by
            out[word] |= after & mask[word] | before

    def divide(self, state: Position, until_they_meet: bool) -> tuple[int, int, bool]:
        """How many cells the mover and its rival each reach first, and whether they can meet."""
        ours = duplicate(self.reach[state.cells[state.mover]])
        theirs = duplicate(self.reach[state.cells[state.mover ^ 1]])
        our_land, their_land = duplicate(ours), duplicate(ours)
        clear(our_land)
        clear(their_land)
        met = 0
        while True:
            growing = 0
            for word in range(self.words):
                free = state.open[word] & ~(our_land[word] | their_land[word])
                met |= ours[word] & (their_land[word] | theirs[word] & free)
                met |= theirs[word] & our_land[word]
                ours[word] &= free
                theirs[word] &= free
                our_land[word] |= ours[word]
                their_land[word] |= theirs[word]
                growing |= ours[word] | theirs[word]
            if not growing or (until_they_meet and met):
                return self.count(our_land), self.count(their_land), met != 0
            self.step_on(ours)
            self.step_on(theirs)

    def longest_path(self, state: Position, origin: int, room: int, enough: int) -> tuple[int, int]:
        """The least and the most moves that a lone piece has, among `room` cells."""
        board = duplicate(state)
        path = scratch(np.int16, self.nowhere)
        path[0], length, longest, tried = origin, 0, 0, -1
        for _ in range(_PATH_STEPS):
            if longest >= min(room, enough):
                break
            cell = self.next_move(board, path[length], tried)
            if cell != self.nowhere:
                length, tried = length + 1, -1
                path[length], longest = cell, max(longest, length)
            elif length == 0:
                return longest, longest
            else:
                cell = tried = path[length]
                length -= 1
            board.open[self.word_of(cell)] ^= 1 << (cell & 63)
        return longest, room

    def next_move(self, state: Position, origin: int, after: int) -> int:
        """The lowest cell beyond `after` to which a piece can move from `origin`."""
        for word in range(self.words):
            skipped = max(after + 1 - 64 * word, 0)
            cells = self.moves(state, origin, word) & -1 << skipped if skipped < 64 else 0
            if cells:
                return 64 * word + lowest(cells)
        return self.nowhere
