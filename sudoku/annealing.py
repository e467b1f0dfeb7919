"""Simulated annealing: each box holds every digit once, and swaps within it mend the lines."""

from typing import Annotated, Any, NamedTuple

import numpy as np

from gamekit.jit import (
    Bytes,
    Position,
    RecordType,
    Rng,
    below,
    inline,
    kernel,
    nth_member,
    popcount,
    uniform,
)
from sudoku.grid import digit_set
from sudoku.rules import SoloRules

STATUS = np.dtype(
    [("clashes", "i8"), ("fewest_clashes", "i8"), ("temperature", "f8"), ("nodes", "i8")]
)


class Annealer(NamedTuple):
    status: Annotated[Any, RecordType(STATUS)]
    grid: Bytes  # [cell]
    best: Bytes  # [cell]: the grid with the fewest clashes so far
    counts: Bytes  # [unit * (size + 1) + digit]
    lines: Bytes  # [cell * 4 + i]: its row, column and diagonals; `unit_count` in place of none
    rng: Rng
    hottest: float
    cooling: float  # the factor on the temperature at each step
    steps: int  # between restarts


def new_annealer(
    rules: SoloRules, rng: bytearray, hottest: float, coldest: float, steps: int
) -> Annealer:
    lines = np.full((rules.cells, 4), rules.unit_count, np.uint8)
    lines[:, :2] = rules.regions[:, :2]
    for slot, unit in enumerate(range(3 * rules.size, rules.unit_count), 2):
        lines[rules.units[unit], slot] = unit
    grid, best = np.zeros((2, rules.cells), np.uint8)
    counts = np.zeros((rules.unit_count + 1) * (rules.size + 1), np.uint8)
    cooling = (coldest / hottest) ** (1 / steps)
    return Annealer(np.zeros(1, STATUS), grid, best, counts, lines, rng, hottest, cooling, steps)


@kernel
def anneal(rules: SoloRules, search: Annealer, puzzle: Position, done: int, more: int) -> bool:
    """Having made `done` steps, make at most `more`. True once nothing clashes."""
    status, grid = search.status, search.grid
    if done == 0:
        status.fewest_clashes = rules.max_legal
    for step in range(done, done + more):
        status.nodes = step + 1
        if step % search.steps == 0:
            restart(rules, search, puzzle)
        if status.clashes < status.fewest_clashes:
            status.fewest_clashes = status.clashes
            for cell in range(rules.cells):
                search.best[cell] = grid[cell]
            if status.clashes == 0:
                return True
        status.temperature *= search.cooling
        box = rules.units[2 * rules.size + below(search.rng, rules.size)]
        a = box[below(search.rng, rules.size)]
        b = box[below(search.rng, rules.size)]
        if puzzle.grid[a] == 0 and puzzle.grid[b] == 0:
            rise = swap(rules, search, a, b)
            if rise > 0 and uniform(search.rng) > np.exp(-rise / status.temperature):
                swap(rules, search, a, b)
    return False


@inline
def restart(rules: SoloRules, search: Annealer, puzzle: Position) -> None:
    """Give each box its missing digits in random order."""
    search.status.clashes, search.status.temperature = 0, search.hottest
    for i in range((rules.unit_count + 1) * (rules.size + 1)):
        search.counts[i] = 0
    for unit in range(2 * rules.size, 3 * rules.size):
        box, missing = rules.units[unit], rules.all_digits
        for i in range(rules.size):
            missing &= ~digit_set(puzzle.grid[box[i]])
        for i in range(rules.size):
            digit = puzzle.grid[box[i]]
            if digit == 0:
                digit = nth_member(missing, below(search.rng, popcount(missing))) + 1
                missing ^= digit_set(digit)
            search.grid[box[i]] = digit
            count(rules, search, box[i], 1)


@inline
def swap(rules: SoloRules, search: Annealer, a: int, b: int) -> int:
    """Swap two cells' digits, and return by how much the clashes rose."""
    before = search.status.clashes
    if a != b:
        count(rules, search, a, -1)
        count(rules, search, b, -1)
        search.grid[a], search.grid[b] = search.grid[b], search.grid[a]
        count(rules, search, a, 1)
        count(rules, search, b, 1)
    return search.status.clashes - before


@inline
def count(rules: SoloRules, search: Annealer, cell: int, change: int) -> None:
    """Add a cell's digit to its lines, or take it out. Each copy beyond the first is a clash."""
    for i in range(4):
        line = search.lines[4 * cell + i]
        if line < rules.unit_count:
            slot = line * (rules.size + 1) + search.grid[cell]
            search.status.clashes += change * (search.counts[slot] + min(change, 0) > 0)
            search.counts[slot] += change
