"""Steepest-descent hill climbing, with sideways moves and random restarts. A step is one move."""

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


class Climb(NamedTuple):
    sideways: Integers  # [0]: such moves in a row so far
    most_sideways: int
    restarts: bool


@kernel
def climb(rules: SoloRules, walk: Walk, search: Climb, done: int, more: int) -> bool:
    if done == 0:
        restart(rules, walk)
    for _ in range(more):
        if is_solved(rules, walk):
            return True
        best, best_cost, best_rank = 0, 0, NO_RANK_YET
        for move in range(walk.status.swaps):
            cost = cost_after(rules, walk, move)
            rank = ranked(walk, cost)
            if rank < best_rank:
                best, best_cost, best_rank = move, cost, rank
        search.sideways[0] = search.sideways[0] + 1 if best_cost == walk.status.clashes else 0
        if best_cost <= walk.status.clashes and search.sideways[0] <= search.most_sideways:
            make_move(rules, walk, best)
        elif search.restarts:
            restart(rules, walk)
            search.sideways[0] = 0
        else:
            return True  # a local minimum
    return is_solved(rules, walk)
