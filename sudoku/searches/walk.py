"""The search space: each box holds every digit once, and a move swaps two free cells of one box.

The cost of a grid is its clashes: the copies of a digit beyond the first in a row, a column or a
diagonal. A grid with none is the solution.
"""

from typing import Annotated, Any, NamedTuple

import numpy as np

from gamekit.jit import Bytes, RecordType, Rng, below, inline, mix, nth_member, popcount
from sudoku.grid import digit_set
from sudoku.rules import SoloRules

NO_COST_YET = 1 << 20
_TIE_BITS = 16
NO_RANK_YET = NO_COST_YET << _TIE_BITS
"""Worse than all that `ranked` gives."""
STATUS = np.dtype(
    [
        ("clashes", "i8"),  # of the current grid
        ("fewest_clashes", "i8"),
        ("nodes", "i8"),  # grids whose cost was worked out
        ("starts", "i8"),
        ("swaps", "i8"),  # how many moves there are
    ]
)


class Walk(NamedTuple):
    """A current grid, kept with the counts that make its cost quick to update."""

    status: Annotated[Any, RecordType(STATUS)]
    clues: Bytes  # [cell]
    grid: Bytes  # [cell]
    best: Bytes  # [cell]: the grid with the fewest clashes so far
    counts: Bytes  # [unit * (size + 1) + digit]
    lines: Bytes  # [cell * 4 + i]: its row, column and diagonals; `unit_count` in place of none
    swaps: Bytes  # [2 * move + i]: its two cells
    rng: Rng


def most_swaps(rules: SoloRules) -> int:
    return rules.cells * (rules.size - 1) // 2


def new_walk(rules: SoloRules, clues: np.ndarray, rng: bytearray) -> Walk:
    lines = np.full((rules.cells, 4), rules.unit_count, np.uint8)
    lines[:, :2] = rules.regions[:, :2]
    for slot, unit in enumerate(range(3 * rules.size, rules.unit_count), 2):
        lines[rules.units[unit], slot] = unit
    boxes = rules.units[2 * rules.size : 3 * rules.size]
    pairs = boxes[:, np.transpose(np.triu_indices(rules.size, 1))].reshape(-1, 2)
    swaps = pairs[(clues[pairs] == 0).all(axis=1)]
    status = np.array([(0, NO_COST_YET, 0, 0, len(swaps))], STATUS)
    grid, best = np.zeros((2, rules.cells), np.uint8)
    counts = np.zeros((rules.unit_count + 1) * (rules.size + 1), np.uint8)
    return Walk(status, clues.copy(), grid, best, counts, lines, swaps, rng)


@inline
def restart(rules: SoloRules, walk: Walk) -> None:
    walk.status.starts += 1
    fill_at_random(rules, walk)


@inline
def fill_at_random(rules: SoloRules, walk: Walk) -> None:
    """Give each box its missing digits in random order."""
    for unit in range(2 * rules.size, 3 * rules.size):
        box, missing = rules.units[unit], rules.all_digits
        for i in range(rules.size):
            missing &= ~digit_set(walk.clues[box[i]])
        for i in range(rules.size):
            digit = walk.clues[box[i]]
            if digit == 0:
                digit = nth_member(missing, below(walk.rng, popcount(missing))) + 1
                missing ^= digit_set(digit)
            walk.grid[box[i]] = digit
    recount(rules, walk)


@inline
def recount(rules: SoloRules, walk: Walk) -> None:
    """Work out the cost of a grid that has been written whole."""
    walk.status.clashes = 0
    walk.status.nodes += 1
    for i in range((rules.unit_count + 1) * (rules.size + 1)):
        walk.counts[i] = 0
    for cell in range(rules.cells):
        _count(rules, walk, cell, 1)


@inline
def make_move(rules: SoloRules, walk: Walk, move: int) -> None:
    """Swap two digits. The same move undoes it."""
    a, b = walk.swaps[2 * move], walk.swaps[2 * move + 1]
    _count(rules, walk, a, -1)
    _count(rules, walk, b, -1)
    walk.grid[a], walk.grid[b] = walk.grid[b], walk.grid[a]
    _count(rules, walk, a, 1)
    _count(rules, walk, b, 1)


@inline
def cost_after(rules: SoloRules, walk: Walk, move: int) -> int:
    """The clashes of a neighbour. The current grid stays as it is."""
    a, b = walk.swaps[2 * move], walk.swaps[2 * move + 1]
    walk.status.nodes += 1
    clashes = walk.status.clashes
    for i in range(4):
        ours, theirs = walk.lines[4 * a + i], walk.lines[4 * b + i]
        if ours != theirs:
            clashes += _change(rules, walk, ours, walk.grid[a], walk.grid[b])
            clashes += _change(rules, walk, theirs, walk.grid[b], walk.grid[a])
    return clashes


@inline
def _change(rules: SoloRules, walk: Walk, line: int, leaving: int, coming: int) -> int:
    """The change in a line's clashes. It is 0 for a diagonal that the cell is not on."""
    first = line * (rules.size + 1)
    return (walk.counts[first + coming] > 0) - (walk.counts[first + leaving] > 1)


@inline
def ranked(walk: Walk, cost: int) -> int:
    """A cost with random low bits, so that the least of several breaks ties at random."""
    return cost << _TIE_BITS | below(walk.rng, 1 << _TIE_BITS)


@inline
def is_solved(rules: SoloRules, walk: Walk) -> bool:
    """Keep the current grid if it is the best so far. True also if it has no neighbours."""
    if walk.status.clashes < walk.status.fewest_clashes:
        walk.status.fewest_clashes = walk.status.clashes
        copy_grid(rules, walk.grid, walk.best)
    return walk.status.clashes == 0 or walk.status.swaps == 0


@inline
def copy_grid(rules: SoloRules, source: Any, target: Any) -> None:
    for cell in range(rules.cells):
        target[cell] = source[cell]


@inline
def hash_of(rules: SoloRules, walk: Walk) -> int:
    """A Zobrist hash of the current grid."""
    key = 0
    for cell in range(rules.cells):
        key ^= mix(cell << 8 | walk.grid[cell])
    return key


@inline
def hash_after(walk: Walk, key: int, move: int) -> int:
    a, b = walk.swaps[2 * move], walk.swaps[2 * move + 1]
    ours, theirs = walk.grid[a], walk.grid[b]
    return (
        key ^ mix(a << 8 | ours) ^ mix(a << 8 | theirs) ^ mix(b << 8 | ours) ^ mix(b << 8 | theirs)
    )


@inline
def _count(rules: SoloRules, walk: Walk, cell: int, change: int) -> None:
    """Add a cell's digit to its lines, or take it out."""
    for i in range(4):
        line = walk.lines[4 * cell + i]
        if line < rules.unit_count:
            slot = line * (rules.size + 1) + walk.grid[cell]
            walk.status.clashes += change * (walk.counts[slot] + min(change, 0) > 0)
            walk.counts[slot] += change
