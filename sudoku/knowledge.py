"""What decides a duel: who makes the last move, and so who has the last pass."""

from typing import Any

from gamekit.jit import Position, Rng, clear, duplicate, members, popcount
from gamekit.rules import Actions
from sudoku.features import DuelFeatures
from sudoku.grid import digit_set

_LAST_MOVE_POINTS = 9  # its own seven, and the double ones that tend to come before
_PASSES_TO_TRY = 6
# With more empty cells, solutions are so many that hardly a digit is doomed.
_MOST_CELLS_TO_STUDY = 56


class DuelKnowledge(DuelFeatures):
    def __init__(self, *grid: Any, passing: bool = True, parity: bool = True) -> None:
        super().__init__(*grid)
        self.passing, self.parity = passing, parity

    def sample(self, state: Position, rng: Rng) -> None:
        self.find_passes(state, rng)

    def find_passes(self, state: Position, rng: Rng) -> None:
        """Draw a solution, and note each digit that is in none: to play one is to pass."""
        self.count_solutions(state.grid, 1, state.solution, rng)
        if state.empty > _MOST_CELLS_TO_STUDY:
            return
        world, viable = duplicate(state), duplicate(state.doomed)
        clear(viable)
        for cell in range(self.cells):
            for bit in members(state.options[cell]):
                if not viable[cell] >> bit & 1 and self.find_solution_with(world, cell, bit + 1):
                    for other in range(self.cells):
                        viable[other] |= digit_set(world.solution[other])
            state.doomed[cell] = self.all_digits & ~viable[cell]

    def legal(self, state: Position, out: Actions) -> int:
        """The actions worth searching. Passes are much alike, so a few stand for all."""
        count, passes = 0, _PASSES_TO_TRY * self.passing
        for cell in range(self.cells):
            tried = state.options[cell] & ~state.doomed[cell]
            if state.empty > _MOST_CELLS_TO_STUDY:
                tried &= digit_set(state.solution[cell])
            if passes > 0:
                passes -= popcount(state.options[cell] & ~tried)
                tried = state.options[cell]
            for bit in members(tried):
                out[count] = cell * self.size + bit
                count += 1
        return count

    def priority(self, state: Position, action: int) -> int:
        """Points first. Then passes, and last whatever leaves a region for the rival to finish."""
        cell = action // self.size
        if state.doomed[cell] >> action % self.size & 1:
            return 4
        gifts = 0
        for i in range(3):
            gifts += state.gaps[self.regions[cell][i]] == 2
        return 4 + 4 * self.reward(state, cell) - gifts

    def heuristic(self, state: Position, seat: int, kind: int) -> float:
        """The lead, with the mover's best harvest and what the last move is worth."""
        passes = harvest = 0
        for cell in range(self.cells):
            passes += popcount(state.options[cell] & state.doomed[cell])
        for cell in range(self.cells):
            if state.grid[cell] == 0:
                harvest = max(harvest, self.reward(state, cell))
        lead = state.points[state.mover] - state.points[1 - state.mover] + harvest
        if self.parity:
            moves_last = 2 * ((state.empty + passes) & 1) - 1
            lead += moves_last * _LAST_MOVE_POINTS / (1 + passes)
        return self.as_score(lead if seat == state.mover else -lead)
