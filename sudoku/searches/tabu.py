"""Tabu search: always take the best move, even uphill, except those made lately."""

from typing import NamedTuple

from gamekit.jit import Integers, kernel
from sudoku.rules import SoloRules
from sudoku.searches.walk import (
    NO_RANK_YET,
    Walk,
    cost_after,
    is_solved,
    make_move,
    ranked,
    restart,
)


class Tabu(NamedTuple):
    allowed_from: Integers  # [move]: the step at which it is no longer tabu
    tenure: int
    steps: int  # between restarts
    aspiration: bool  # allows a tabu move that gives the best grid so far


@kernel
def search_with_tabu(rules: SoloRules, walk: Walk, search: Tabu, done: int, more: int) -> bool:
    for step in range(done, done + more):
        if step % search.steps == 0:
            restart(rules, walk)
        if is_solved(rules, walk):
            return True
        best, best_rank = -1, NO_RANK_YET
        for move in range(walk.status.swaps):
            cost = cost_after(rules, walk, move)
            aspires = search.aspiration and cost < walk.status.fewest_clashes
            rank = ranked(walk, cost)
            if rank < best_rank and (step >= search.allowed_from[move] or aspires):
                best, best_rank = move, rank
        if best >= 0:
            make_move(rules, walk, best)
            search.allowed_from[best] = step + 1 + search.tenure
        if is_solved(rules, walk):
            return True
    return False
