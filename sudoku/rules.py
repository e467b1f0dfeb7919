"""The rules of Sudoku for one seat, and of the duel for two."""

from typing import Any

import numpy as np

from gamekit.jit import (
    RNG,
    Position,
    Rng,
    below,
    clear,
    duplicate,
    members,
    mix,
    nth_member,
    popcount,
    scratch,
)
from gamekit.rules import Actions, Scores
from gamekit.seats import OVER
from sudoku.grid import digit_set
from sudoku.solver import Solver


class Filling(Solver):
    """What both games share: a grid that is filled one digit at a time."""

    def grid_fields(self) -> list[Any]:
        return [
            ("options", "u2", (self.cells,)),  # [cell] the digits that may be played; none if full
            ("grid", "u1", (self.cells,)),  # [cell] 0 if empty
            ("given", "?", (self.cells,)),
            ("empty", "u2"),
        ]

    def take_clues(self, state: Position) -> None:
        """Derive the rest of a new state from its grid."""
        for cell in range(self.cells):
            state.given[cell] = state.grid[cell] != 0
            if state.grid[cell] == 0:
                state.options[cell] = self.all_digits & ~self.digits_seen(state.grid, cell)
                state.empty += 1

    def legal(self, state: Position, out: Actions) -> int:
        count = 0
        for cell in range(self.cells):
            for digit in members(state.options[cell]):
                out[count] = cell * self.size + digit
                count += 1
        return count

    def is_legal(self, state: Position, action: int) -> bool:
        return state.options[action // self.size] >> action % self.size & 1 != 0

    def write(self, state: Position, cell: int, digit: int) -> bool:
        """Fill a cell. False if that leaves an empty peer without options."""
        state.grid[cell], state.options[cell] = digit, 0
        state.empty -= 1
        starved = False
        for i in range(self.peer_count[cell]):
            peer = self.peers[cell][i]
            starved |= state.options[peer] == digit_set(digit)
            state.options[peer] &= ~digit_set(digit)
        return not starved


class SoloRules(Filling):
    def __init__(self, box_rows: int, box_cols: int, diagonal: bool) -> None:
        super().__init__(box_rows, box_cols, diagonal)
        fields = [*self.grid_fields(), ("to_fill", "u2"), ("stuck", "?")]
        self.state_layout = np.dtype(fields, align=True)

    def start(self, state: Position, rng: Rng) -> None:
        self.generate(state.grid, duplicate(state.grid), 0, True, rng)
        self.begin(state)

    def begin(self, state: Position) -> None:
        self.take_clues(state)
        state.to_fill = state.empty
        for cell in range(self.cells):
            state.stuck |= state.grid[cell] == 0 and state.options[cell] == 0

    def seat(self, state: Position) -> int:
        return OVER if state.stuck or state.empty == 0 else 0

    def apply(self, state: Position, action: int) -> None:
        state.stuck = not self.write(state, action // self.size, action % self.size + 1)

    def scores(self, state: Position, out: Scores) -> None:
        out[0] = 1 - state.empty / max(state.to_fill, 1)

    def heuristic(self, state: Position, seat: int, kind: int) -> float:
        """The share filled, and more of the rest the more options are left for it."""
        options = 0
        for cell in range(self.cells):
            options += popcount(state.options[cell])
        return 1 - state.empty * state.empty / (options + state.empty) / state.to_fill

    def priority(self, state: Position, action: int) -> int:
        return self.size - popcount(state.options[action // self.size])

    def playout_action(self, state: Position, rng: Rng) -> int:
        """A random digit in a cell with the fewest options."""
        best = self.size * self.cells
        for cell in range(self.cells):
            count = popcount(state.options[cell])
            best = min(best, (count - 1 if count else self.size) * self.cells + cell)
        cell = best % self.cells
        digits = state.options[cell]
        return cell * self.size + nth_member(digits, below(rng, popcount(digits)))


class DuelRules(Filling):
    def __init__(self, box_rows: int, box_cols: int, diagonal: bool, clues: int) -> None:
        super().__init__(box_rows, box_cols, diagonal)
        self.seats, self.clues = 2, clues
        fields = [
            *self.grid_fields(),
            ("solution", "u1", (self.cells,)),  # one of them; all 0 in a view
            ("doomed", "u2", (self.cells,)),  # [cell] digits known to be in none; likewise
            ("gaps", "u1", (3 * self.size,)),  # [region] its empty cells
            ("points", "u2", (2,)),
            ("mover", "u1"),
        ]
        self.state_layout = np.dtype(fields, align=True)

    def start(self, state: Position, rng: Rng) -> None:
        self.generate(state.grid, state.solution, self.clues, False, rng)
        self.begin(state)

    def begin(self, state: Position) -> None:
        self.take_clues(state)
        for cell in range(self.cells):
            for i in range(3):
                state.gaps[self.regions[cell][i]] += state.grid[cell] == 0

    def seat(self, state: Position) -> int:
        return OVER if state.empty == 0 else state.mover

    def apply(self, state: Position, action: int) -> None:
        cell, digit = action // self.size, action % self.size + 1
        is_open = not state.doomed[cell] & digit_set(digit)
        if state.solution[cell] == digit or (
            is_open and self.find_solution_with(state, cell, digit)
        ):
            self.score_cell(state, cell)
            self.write(state, cell, digit)
        else:
            state.options[cell] &= ~digit_set(digit)
        state.mover ^= 1

    def find_solution_with(self, state: Position, cell: int, digit: int) -> bool:
        grid = duplicate(state.grid)
        grid[cell] = digit
        rng = scratch(RNG, 1)[0]
        clear(rng)
        return self.count_solutions(grid, 1, state.solution, rng) > 0

    def score_cell(self, state: Position, cell: int) -> None:
        state.points[state.mover] += self.reward(state, cell)
        for i in range(3):
            state.gaps[self.regions[cell][i]] -= 1

    def reward(self, state: Position, cell: int) -> int:
        """0, 1, 3 or 7 points, for completing 0, 1, 2 or 3 regions."""
        completed = 0
        for i in range(3):
            completed += state.gaps[self.regions[cell][i]] == 1
        return (1 << completed) - 1

    def may_end(self, state: Position, action: int) -> bool:
        return state.empty == 1

    def scores(self, state: Position, out: Scores) -> None:
        out[0] = 0.5 + np.sign(state.points[0] - state.points[1]) / 2
        out[1] = 1 - out[0]

    def observe(self, state: Position, seat: int) -> None:
        clear(state.solution)
        clear(state.doomed)

    def sample(self, state: Position, rng: Rng) -> None:
        self.count_solutions(state.grid, 1, state.solution, rng)

    def key(self, state: Position) -> int:
        key = mix(state.points[0] - state.points[1] << 1 | state.mover)
        for cell in range(self.cells):
            key ^= mix(cell << 24 | state.grid[cell] << 16 | state.options[cell])
        return key

    def heuristic(self, state: Position, seat: int, kind: int) -> float:
        lead = state.points[seat] - state.points[1 - seat]
        return 0.5 + lead / (abs(lead) + self.size) / 2

    def priority(self, state: Position, action: int) -> int:
        cell = action // self.size
        writes = state.solution[cell] == action % self.size + 1
        return 1 + self.reward(state, cell) if writes else 0

    def playout(self, state: Position, rng: Rng, out: Scores) -> None:
        """Fill in the known solution in random order."""
        cells, count = scratch(np.uint8, self.cells), 0
        for cell in range(self.cells):
            if state.grid[cell] == 0:
                cells[count] = cell
                count += 1
        for left in range(count, 0, -1):
            slot = below(rng, left)
            self.score_cell(state, cells[slot])
            cells[slot] = cells[left - 1]
            state.mover ^= 1
        self.scores(state, out)
