"""A solver for every size and variant, and the generator that rests on it.

It places naked and hidden singles, then guesses where there are fewest choices for the number of
dead ends met there before: conflict-weighted ordering, as in dom/wdeg. With restarts, that finds
the contradiction in an unsolvable grid, which a plain search can miss for minutes.
"""

from typing import Any

import numpy as np

from gamekit.jit import (
    Constant,
    Rng,
    below,
    clear,
    duplicate,
    lowest,
    nth_member,
    popcount,
    scratch,
)
from sudoku.grid import Grid, digit_set

GAVE_UP = -1
_FIRST_RESTART = 256
# A clue stays if proving that it can go takes more guesses than this.
_GENERATOR_GUESSES = 30
_SETTLED = 1 << 16  # marks a cell whose one digit has been taken from its peers


class Solver(Grid):
    stack_size: Constant[int]

    def __init__(self, box_rows: int, box_cols: int, diagonal: bool) -> None:
        super().__init__(box_rows, box_cols, diagonal)
        self.stack_size = self.cells * self.cells
        self.state_layout = np.dtype([])

    def count_solutions(self, grid: Any, limit: int, solution: Any, rng: Rng) -> int:
        """Count up to `limit` solutions, and write the first."""
        options = scratch(np.int32, self.cells)
        conflicts = scratch(np.int32, self.cells)
        clear(conflicts)
        guesses, count = _FIRST_RESTART, GAVE_UP
        while count == GAVE_UP:
            self.read_clues(grid, options)
            count = self.search(options, limit, solution, conflicts, guesses, rng)
            guesses += guesses // 2
        return count

    def generate(self, grid: Any, solution: Any, clues: int, unique: bool, rng: Rng) -> None:
        """Empty the cells of a random solution, in random order, until `clues` are left.

        With `unique`, a clue that the solution depends on stays, so more may be left.
        """
        clear(grid)
        self.count_solutions(grid, 1, solution, rng)
        order = scratch(np.uint8, self.cells)
        options = scratch(np.int32, self.cells)
        other = duplicate(solution)
        conflicts = scratch(np.int32, self.cells)
        clear(conflicts)
        for cell in range(self.cells):
            slot = below(rng, cell + 1)
            order[cell] = order[slot]
            order[slot], grid[cell] = cell, solution[cell]
        left = self.cells
        for i in range(self.cells):
            if left == clues:
                break
            cell = order[i]
            grid[cell] = 0
            self.read_clues(grid, options)
            options[cell] ^= digit_set(solution[cell])
            if unique and self.search(options, 1, other, conflicts, _GENERATOR_GUESSES, rng) != 0:
                grid[cell] = solution[cell]
            else:
                left -= 1

    def read_clues(self, grid: Any, options: Any) -> None:
        for cell in range(self.cells):
            options[cell] = digit_set(grid[cell]) if grid[cell] else self.all_digits

    def search(
        self, options: Any, limit: int, solution: Any, conflicts: Any, guesses: int, rng: Rng
    ) -> int:
        """Count solutions. Give up if `guesses` guesses find none."""
        stack = scratch(np.int32, self.stack_size)  # [depth * cells + cell]: options to return to
        depth = count = 0
        while True:
            if self.propagate(options, conflicts):
                cell = self.choose_cell(options, conflicts)
                if cell >= 0:
                    guesses -= 1
                    if guesses < 0 and count == 0:
                        return GAVE_UP
                    digit = 1 << nth_member(options[cell], below(rng, popcount(options[cell])))
                    for i in range(self.cells):
                        stack[depth * self.cells + i] = options[i]
                    stack[depth * self.cells + cell] ^= digit
                    options[cell] = digit
                    depth += 1
                    continue
                for i in range(self.cells if count == 0 else 0):
                    solution[i] = lowest(options[i]) + 1
                count += 1
            if depth == 0 or count == limit:
                return count
            depth -= 1
            for i in range(self.cells):
                options[i] = stack[depth * self.cells + i]

    def propagate(self, options: Any, conflicts: Any) -> bool:
        """Place singles until there are no more. False at a dead end."""
        queue, count = scratch(np.uint8, self.max_legal), 0  # a cell enters at most three times
        for cell in range(self.cells):
            queue[count] = cell
            count += options[cell] & (options[cell] - 1) == 0
        while self.eliminate(options, queue, count, conflicts):
            count = self.find_hidden_singles(options, queue, conflicts)
            if count <= 0:
                return count == 0
        return False

    def eliminate(self, options: Any, queue: Any, count: int, conflicts: Any) -> bool:
        """Take the digit of each queued cell from its peers, and go on with new singles."""
        while count:
            count -= 1
            cell = queue[count]
            digit = options[cell]
            if digit & self.all_digits == 0:
                conflicts[cell] += 1
                return False
            options[cell] = digit | _SETTLED
            for i in range(self.peer_count[cell]):
                peer = self.peers[cell][i]
                before = options[peer]
                after = options[peer] = before & ~digit
                queue[count] = peer
                count += (after != before) & (after & (after - 1) == 0)
        return True

    def find_hidden_singles(self, options: Any, queue: Any, conflicts: Any) -> int:
        """Queue the cells that alone can take some digit in a unit. -1 if none can take one."""
        count = 0
        for unit in range(self.unit_count):
            cells = self.units[unit]
            once = twice = unsettled = 0
            for i in range(self.size):
                digits = options[cells[i]]
                twice |= once & digits
                once |= digits
                unsettled |= digits if digits < _SETTLED else 0
            if ~once & self.all_digits:
                for i in range(self.size):
                    conflicts[cells[i]] += 1
                return -1
            lone = unsettled & ~twice
            for i in range(self.size if lone else 0):
                digits = options[cells[i]]
                if digits & lone and digits & (digits - 1):
                    # Two digits that both need this cell leave it with none.
                    options[cells[i]] = digits & lone if popcount(digits & lone) == 1 else 0
                    queue[count] = cells[i]
                    count += 1
        return count

    def choose_cell(self, options: Any, conflicts: Any) -> int:
        """The open cell with the most conflicts for each option, or -1 if the grid is full."""
        best, best_urgency = -1, 0.0
        for cell in range(self.cells):
            if options[cell] < _SETTLED:
                urgency = (conflicts[cell] + 4) / popcount(options[cell]) ** 2
                if urgency > best_urgency:
                    best, best_urgency = cell, urgency
        return best
