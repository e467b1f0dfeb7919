"""Plain backtracking, with the textbook's three improvements as switches."""

from typing import Annotated, Any, NamedTuple

import numpy as np

from gamekit.jit import (
    Bytes,
    Position,
    Positions,
    RecordType,
    RowType,
    inline,
    kernel,
    lowest,
    members,
    popcount,
)
from sudoku.rules import SoloRules

STATUS = np.dtype([("depth", "i8"), ("fewest_empty", "i8"), ("nodes", "i8")])
CHOICE = np.dtype([("cell", "i4"), ("untried", "i4")])


class Backtracker(NamedTuple):
    status: Annotated[Any, RecordType(STATUS)]
    states: Positions  # [depth]
    choices: Annotated[Any, RowType(CHOICE)]  # [depth]; a cell of -1 is yet to be chosen
    best: Bytes  # [cell]: the fullest grid so far
    forward_checking: bool
    fewest_values: bool
    least_constraining: bool


def new_backtracker(rules: SoloRules, **switches: bool) -> Backtracker:
    depths = rules.cells + 1
    memory = np.zeros(depths, rules.state_layout), np.zeros(depths, CHOICE)
    return Backtracker(np.zeros(1, STATUS), *memory, np.zeros(rules.cells, np.uint8), **switches)


@kernel
def backtrack(
    rules: SoloRules, search: Backtracker, puzzle: Position, done: int, more: int
) -> bool:
    """Having tried `done` digits, try at most `more`. True once the search has ended."""
    status = search.status
    if done == 0:
        search.states[0], search.choices[0].cell = puzzle, -1
        status.depth = 0
        status.nodes = 0
        status.fewest_empty = rules.cells + 1
    while status.nodes < done + more:
        state = search.states[status.depth]
        choice = search.choices[status.depth]
        if state.empty < status.fewest_empty:
            status.fewest_empty = state.empty
            for cell in range(rules.cells):
                search.best[cell] = state.grid[cell]
        if state.empty == 0:
            return True
        if choice.cell < 0:
            choice.cell = next_cell(rules, state, search.fewest_values)
            choice.untried = state.options[choice.cell]
        if choice.untried == 0:
            status.depth -= 1
            if status.depth < 0:
                return True
            continue
        bit = lowest(choice.untried)
        if search.least_constraining:
            bit = least_constraining(rules, state, choice.cell, choice.untried)
        choice.untried ^= 1 << bit
        status.nodes += 1
        search.states[status.depth + 1] = state
        peers_survive = rules.write(search.states[status.depth + 1], choice.cell, bit + 1)
        if peers_survive or not search.forward_checking:
            status.depth += 1
            search.choices[status.depth].cell = -1
    return False


@inline
def next_cell(rules: SoloRules, state: Position, fewest_values: bool) -> int:
    best, fewest = 0, rules.size + 1
    for cell in range(rules.cells):
        if state.grid[cell] == 0 and popcount(state.options[cell]) < fewest:
            best, fewest = cell, popcount(state.options[cell])
            if not fewest_values:
                break
    return best


@inline
def least_constraining(rules: SoloRules, state: Position, cell: int, digits: int) -> int:
    """The digit, counted from 0, that the fewest peers could also take."""
    best, fewest = 0, rules.cells
    for bit in members(digits):
        rivals = 0
        for i in range(rules.peer_count[cell]):
            rivals += state.options[rules.peers[cell][i]] >> bit & 1
        if rivals < fewest:
            best, fewest = bit, rivals
    return best
