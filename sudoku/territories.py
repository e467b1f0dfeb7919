"""What decides a duel with territories: who walls off more of the grid, and so moves last.

A region's points go to whoever fills its last cell. The seat with more cells to itself can wait
in each region that the two share, until the other has run out of moves.
"""

from typing import Any

import numpy as np

from gamekit.jit import Position, Rng, clear, lowest, members, popcount, scratch
from gamekit.rules import Actions
from sudoku.knowledge import DuelKnowledge

_REGION_POINTS = 1.5  # more than 1, since the last ones are completed two or three at a time
_CELL_POINTS = 0.1
_SURE_LEAD = 4.0  # with so many cells more, half of the shared regions count as won


class TerritoryKnowledge(DuelKnowledge):
    def __init__(self, box_rows: int, box_cols: int, *rest: Any, **switches: bool) -> None:
        super().__init__(box_rows, box_cols, *rest, **switches)
        self.box_rows, self.box_cols = box_rows, box_cols

    def sample(self, state: Position, rng: Rng) -> None:
        """Also note the passes that singles show, since `find_passes` skips a sparse grid."""
        self.find_passes(state, rng)
        options, conflicts = scratch(np.int32, self.cells), scratch(np.int32, self.cells)
        clear(conflicts)
        self.read_clues(state.grid, options)
        self.propagate(options, conflicts)
        for cell in range(self.cells):
            state.doomed[cell] |= self.all_digits & ~options[cell]

    def legal(self, state: Position, out: Actions) -> int:
        """Cells matter far more than digits: one solution's digit for each, and a single pass."""
        count = rivals = 0
        for row in range(self.size):
            rivals |= state.reach[(1 - state.mover) * self.size + row]
        wants_pass = self.passing and rivals != 0
        for row in range(self.size):
            for col in members(state.reach[state.mover * self.size + row]):
                cell = row * self.size + col
                tried = 1 << state.solution[cell] - 1
                passes = state.options[cell] & state.doomed[cell]
                if wants_pass and passes:
                    tried, wants_pass = tried | 1 << lowest(passes), False
                for bit in members(tried):
                    out[count] = cell * self.size + bit
                    count += 1
        return count

    def priority(self, state: Position, action: int) -> int:
        """Points first; then cells that the rival reaches too, and that open up the most."""
        cell = action // self.size
        if state.doomed[cell] >> action % self.size & 1:
            return 1
        row, around, gained = cell // self.size, 7 << cell % self.size >> 1, 0
        for near in range(max(row - 1, 0), min(row + 2, self.size)):
            fresh = state.vacant[near] & ~state.reach[state.mover * self.size + near]
            gained += popcount(around & fresh)
        return (
            8 * self.reward(state, cell) + 4 * self.reaches(state, 1 - state.mover, cell) + gained
        )

    def heuristic(self, state: Position, seat: int, kind: int) -> float:
        """The lead, and the regions that each seat stands to complete."""
        ours, theirs = scratch(np.int64, self.size), scratch(np.int64, self.size)  # [row]
        self.divide(state, ours, theirs)
        spare = 0.0
        for row in range(self.size):
            spare += popcount(ours[row]) - popcount(theirs[row])
        sole, shared = self.count_regions(ours, theirs)
        regions = sole + self.parity * shared * spare / (abs(spare) + _SURE_LEAD)
        lead = state.points[state.mover] - state.points[1 - state.mover]
        outlook = lead + _REGION_POINTS * regions + _CELL_POINTS * spare
        return self.as_score(outlook if seat == state.mover else -outlook)

    def divide(self, state: Position, ours: Any, theirs: Any) -> None:
        """The Voronoi partition of the empty cells, for the mover and its rival.

        A cell that both reach in as few king's steps goes into both sets.
        """
        for row in range(self.size):
            ours[row] = state.reach[state.mover * self.size + row]
            theirs[row] = state.reach[(1 - state.mover) * self.size + row]
        grown = 1
        while grown:
            grown = ours_above = theirs_above = 0
            for row in range(self.size):
                free = state.vacant[row] & ~(ours[row] | theirs[row])
                below = min(row + 1, self.size - 1)
                near_ours = ours_above | ours[row] | ours[below]
                near_theirs = theirs_above | theirs[row] | theirs[below]
                ours_above, theirs_above = ours[row], theirs[row]
                ours[row] |= free & (near_ours << 1 | near_ours | near_ours >> 1)
                theirs[row] |= free & (near_theirs << 1 | near_theirs | near_theirs >> 1)
                grown |= free & (ours[row] | theirs[row])

    def count_regions(self, ours: Any, theirs: Any) -> tuple[int, int]:
        """How many more open regions hold our cells alone than theirs alone; how many hold both."""
        sole = shared = our_cols = their_cols = 0
        for top in range(0, self.size, self.box_rows):
            our_band = their_band = 0
            for row in range(top, top + self.box_rows):
                sole += (ours[row] != 0) - (theirs[row] != 0)
                shared += (ours[row] != 0) & (theirs[row] != 0)
                our_band, their_band = our_band | ours[row], their_band | theirs[row]
            for left in range(0, self.size, self.box_cols):
                box = (1 << self.box_cols) - 1 << left
                sole += (our_band & box != 0) - (their_band & box != 0)
                shared += (our_band & box != 0) & (their_band & box != 0)
            our_cols, their_cols = our_cols | our_band, their_cols | their_band
        sole += popcount(our_cols) - popcount(their_cols)
        return sole, shared + popcount(our_cols & their_cols)
