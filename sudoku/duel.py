"""The rules of the duel: TU Eindhoven's Competitive Sudoku.

Sets of cells are kept as one word a row, in which bit 0 is the first column.
"""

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
    popcount,
    scratch,
)
from gamekit.rules import Actions, Scores
from gamekit.seats import OVER
from sudoku.grid import digit_set
from sudoku.rules import Filling


def home_cells(mode: str, size: int) -> np.ndarray:
    """[seat, row, col]: where each seat may always play. `random` draws its own for each game."""
    home = np.full((2, size, size), mode in ("classic", "border"))
    if mode == "rows":
        home[0, 0] = home[1, -1] = True
    elif mode == "border":
        home[:, 1:-1, 1:-1] = False
    return home


def as_rows(cells: np.ndarray) -> np.ndarray:
    """[seat * size + row], from [seat, row, col]."""
    return (cells @ (1 << np.arange(cells.shape[-1]))).astype(np.uint16).ravel()


class DuelRules(Filling):
    def __init__(self, box_rows: int, box_cols: int, diagonal: bool, clues: int, mode: str) -> None:
        super().__init__(box_rows, box_cols, diagonal)
        self.seats, self.clues = 2, clues
        self.has_territories, self.draws_homes = mode != "classic", mode == "random"
        self.fixed_home = as_rows(home_cells(mode, self.size))
        fields = [
            *self.grid_fields(),
            ("solution", "u1", (self.cells,)),  # one of them; all 0 in a view
            ("doomed", "u2", (self.cells,)),  # [cell] digits known to be in none; likewise
            ("owner", "u1", (self.cells,)),  # [cell] 1 + the seat that filled it, or 0
            ("gaps", "u1", (3 * self.size,)),  # [region] its empty cells
            ("vacant", "u2", (self.size,)),  # [row] the empty cells
            ("home", "u2", (2 * self.size,)),  # [seat * size + row] the starting cells
            ("reach", "u2", (2 * self.size,)),  # likewise: the empty cells that the seat may fill
            ("playable", "u2"),  # how many cells are in the reach of either seat
            ("points", "u2", (2,)),
            ("mover", "u1"),
        ]
        self.state_layout = np.dtype(fields, align=True)

    def start(self, state: Position, rng: Rng) -> None:
        """Deal clues and homes, again if the clues cover every starting cell."""
        while state.playable == 0:
            clear(state)
            self.generate(state.grid, state.solution, self.clues, False, rng)
            state.home = self.fixed_home
            if self.draws_homes:
                self.draw_homes(state, rng)
            self.begin(state)

    def draw_homes(self, state: Position, rng: Rng) -> None:
        drawn = 0
        while drawn < 2 * self.size:
            row, cell = below(rng, self.size), 1 << below(rng, self.size)
            if not (state.home[row] | state.home[self.size + row]) & cell:
                state.home[(drawn & 1) * self.size + row] |= cell
                drawn += 1

    def begin(self, state: Position) -> None:
        """Derive the rest of a new state from its grid, owners, homes and first mover."""
        self.take_clues(state)
        for cell in range(self.cells):
            state.vacant[cell // self.size] |= (state.grid[cell] == 0) << cell % self.size
            for i in range(3):
                state.gaps[self.regions[cell][i]] += state.grid[cell] == 0
        for i in range(2 * self.size):
            state.reach[i] = state.home[i] & state.vacant[i % self.size]
        for cell in range(self.cells):
            if state.owner[cell]:
                state.given[cell] = False
                self.claim(state, cell, state.owner[cell] - 1)
        self.offer_turn(state, state.mover)

    def seat(self, state: Position) -> int:
        return OVER if state.playable == 0 else state.mover

    def legal(self, state: Position, out: Actions) -> int:
        count = 0
        for row in range(self.size):
            for col in members(state.reach[state.mover * self.size + row]):
                cell = row * self.size + col
                for digit in members(state.options[cell]):
                    out[count] = cell * self.size + digit
                    count += 1
        return count

    def is_legal(self, state: Position, action: int) -> bool:
        cell = action // self.size
        fits = state.options[cell] >> action % self.size & 1 != 0
        return fits and self.reaches(state, state.mover, cell)

    def reaches(self, state: Position, seat: int, cell: int) -> bool:
        return state.reach[seat * self.size + cell // self.size] >> cell % self.size & 1 != 0

    def apply(self, state: Position, action: int) -> None:
        cell, digit = action // self.size, action % self.size + 1
        may_solve = not state.doomed[cell] & digit_set(digit)
        if state.solution[cell] == digit or (
            may_solve and self.find_solution_with(state, cell, digit)
        ):
            self.score_cell(state, cell)
            self.write(state, cell, digit)
            self.claim(state, cell, state.mover)
        else:
            state.options[cell] &= ~digit_set(digit)  # a taboo move
        self.offer_turn(state, 1 - state.mover)

    def claim(self, state: Position, cell: int, seat: int) -> None:
        """A filled cell is out of play, and brings its eight neighbours into the seat's reach."""
        row, filled = cell // self.size, 1 << cell % self.size
        state.owner[cell] = 1 + seat
        state.vacant[row] &= ~filled
        state.reach[row] &= ~filled
        state.reach[self.size + row] &= ~filled
        around = filled << 1 | filled | filled >> 1
        for near in range(max(row - 1, 0), min(row + 2, self.size)):
            state.reach[seat * self.size + near] |= around & state.vacant[near]

    def offer_turn(self, state: Position, seat: int) -> None:
        """A seat with no cell in reach is skipped."""
        playable = own = 0
        for row in range(self.size):
            playable += popcount(state.reach[row] | state.reach[self.size + row])
            own |= state.reach[seat * self.size + row]
        state.playable = playable
        state.mover = seat if own else 1 - seat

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
        return state.playable == 1

    def scores(self, state: Position, out: Scores) -> None:
        out[0] = 0.5 + np.sign(state.points[0] - state.points[1]) / 2
        out[1] = 1 - out[0]

    def observe(self, state: Position, seat: int) -> None:
        clear(state.solution)
        clear(state.doomed)

    def sees(self, state: Position, action: int, seat: int) -> bool:
        return True

    def sample(self, state: Position, rng: Rng) -> None:
        self.count_solutions(state.grid, 1, state.solution, rng)

    def key(self, state: Position) -> int:
        key = self.territory_key(state)
        for cell in range(self.cells):
            key ^= mix(cell << 24 | state.grid[cell] << 16 | state.options[cell])
        return key

    def territory_key(self, state: Position) -> int:
        """A hash of all that matters besides the digits."""
        key = mix(state.points[0] - state.points[1] << 1 | state.mover)
        for row in range(self.size):
            reaches = state.reach[row] << 16 | state.reach[self.size + row]
            key ^= mix(row + 1 << 48 | state.vacant[row] << 32 | reaches)
        return key

    def heuristic(self, state: Position, seat: int, kind: int) -> float:
        return self.as_score(state.points[seat] - state.points[1 - seat])

    def as_score(self, lead: float) -> float:
        return 0.5 + lead / (abs(lead) + self.size) / 2

    def priority(self, state: Position, action: int) -> int:
        cell = action // self.size
        writes = state.solution[cell] == action % self.size + 1
        return 1 + self.reward(state, cell) if writes else 0

    def playout(self, state: Position, rng: Rng, out: Scores) -> None:
        """Fill in the known solution in random order."""
        cells = scratch(np.uint8, self.cells)
        if self.has_territories:
            while state.playable:
                cell = cells[below(rng, self.list_reach(state, cells))]
                self.score_cell(state, cell)
                self.claim(state, cell, state.mover)
                self.offer_turn(state, 1 - state.mover)
        else:
            for left in range(self.list_reach(state, cells), 0, -1):
                slot = below(rng, left)
                self.score_cell(state, cells[slot])
                cells[slot] = cells[left - 1]
                state.mover ^= 1
        self.scores(state, out)

    def list_reach(self, state: Position, cells: Any) -> int:
        count = 0
        for row in range(self.size):
            for col in members(state.reach[state.mover * self.size + row]):
                cells[count] = row * self.size + col
                count += 1
        return count
