"""The fight for a duel's last move, as a game of its own that is small enough to solve.

Each doomed digit is a pass. The *holder* is the seat that would move last if nobody passed again.
A pass uses itself up and changes the holder. A digit that is written may remove some passes, and
leaves the holder as it is: a *sweep*. The holder can always wait, with a digit that removes none.
"""

from typing import Any

import numpy as np

from gamekit.jit import Bytes, Position, inline, kernel, members, scratch, select
from gamekit.rules import Actions
from sudoku.duel import DuelRules

MAX_PASSES = 18
HOLDER_WINS, OTHER_WINS = 1, 2  # when it is that one's turn


@kernel
def winning_actions(rules: DuelRules, state: Position, most: int, wins: Bytes, out: Actions) -> int:
    """List the actions that keep or win the last move; none if there are over `most` passes.

    `wins` has room for each set of passes.
    """
    actions = scratch(np.int16, rules.max_legal)
    passes = scratch(np.int16, rules.max_legal)
    count = total = 0
    for cell in range(rules.cells):
        for bit in members(state.options[cell]):
            actions[count] = passes[total] = cell * rules.size + bit
            count += 1
            total += state.doomed[cell] >> bit & 1
    if total > most:
        return 0
    removed = scratch(np.int32, rules.max_legal)
    sweeps = scratch(np.int32, rules.max_legal)
    sweep_count = 0
    for i in range(count):
        removed[i] = removed_by(rules, state, actions[i], passes, total)
        sweeps[sweep_count] = removed[i]
        sweep_count += removed[i] != 0 and not is_pass(rules, state, actions[i])
    solve_all(wins, total, sweeps, sweep_count)
    is_holder, found = state.empty & 1, 0
    for i in range(count):
        rival_holds = is_holder == is_pass(rules, state, actions[i])
        out[found] = actions[i]
        rival_wins = HOLDER_WINS if rival_holds else OTHER_WINS
        found += not wins[(1 << total) - 1 & ~removed[i]] & rival_wins
    return found


@inline
def is_pass(rules: DuelRules, state: Position, action: int) -> int:
    return state.doomed[action // rules.size] >> action % rules.size & 1


@inline
def removed_by(rules: DuelRules, state: Position, action: int, passes: Actions, total: int) -> int:
    cell, removed = action // rules.size, 0
    for i in range(total):
        other, clashes = passes[i] // rules.size, False
        for peer in range(rules.peer_count[cell] * (passes[i] % rules.size == action % rules.size)):
            clashes |= rules.peers[cell][peer] == other
        is_gone = passes[i] == action if is_pass(rules, state, action) else clashes or other == cell
        removed |= is_gone << i
    return removed


@inline
def solve_all(wins: Bytes, total: int, sweeps: Any, count: int) -> None:
    """[set of passes]: who wins on its own turn. A set comes after all of its subsets."""
    for left in range(1 << total):
        after_passes = after_sweeps = HOLDER_WINS | OTHER_WINS  # what the rival wins after them all
        for one in members(left):
            after_passes &= wins[left ^ 1 << one]
        for i in range(count):
            after_sweeps &= select(left & sweeps[i] != 0, wins[left & ~sweeps[i]], after_sweeps)
        other = not (after_passes & OTHER_WINS and after_sweeps & HOLDER_WINS)
        holder = not (other and after_passes & HOLDER_WINS and after_sweeps & OTHER_WINS)
        wins[left] = HOLDER_WINS * holder | OTHER_WINS * other
