"""Local beam search: keep the best `width` different neighbours of all the grids that are kept.

A step looks at the neighbours of one grid.
"""

from typing import Annotated, Any, NamedTuple

import numpy as np

from gamekit.jit import Bytes, RowType, inline, kernel, offset
from sudoku.rules import SoloRules
from sudoku.searches.walk import (
    NO_RANK_YET,
    Walk,
    copy_grid,
    cost_after,
    fill_at_random,
    hash_after,
    hash_of,
    is_solved,
    make_move,
    ranked,
    recount,
)

SUCCESSOR = np.dtype([("rank", "i8"), ("hash", "i8"), ("parent", "i4"), ("move", "i4")])


class Beam(NamedTuple):
    grids: Bytes  # [(generation % 2 * width + member) * cells + cell]
    successors: Annotated[Any, RowType(SUCCESSOR)]  # [generation % 2 * width + member], best first
    width: int
    generations: int  # between restarts


@kernel
def search_beam(rules: SoloRules, walk: Walk, beam: Beam, done: int, more: int) -> bool:
    for step in range(done, done + more):
        generation, member = step // beam.width, step % beam.width
        chosen = beam.successors[generation % 2 * beam.width + member]
        if generation % beam.generations == 0 or chosen.rank == NO_RANK_YET:
            walk.status.starts += generation % beam.generations == 0 and member == 0
            fill_at_random(rules, walk)
        else:
            copy_grid(rules, grid_of(rules, beam, generation - 1, chosen.parent), walk.grid)
            recount(rules, walk)
            make_move(rules, walk, chosen.move)
        if is_solved(rules, walk):
            return True
        copy_grid(rules, walk.grid, grid_of(rules, beam, generation, member))
        best = offset(beam.successors, (generation + 1) % 2 * beam.width)
        for place in range(beam.width if member == 0 else 0):
            best[place].rank, best[place].hash = NO_RANK_YET, 0
        key = hash_of(rules, walk)
        for move in range(walk.status.swaps):
            rank = ranked(walk, cost_after(rules, walk, move))
            if rank < best[beam.width - 1].rank:
                admit(best, beam.width, rank, hash_after(walk, key, move), member, move)
    return False


@inline
def grid_of(rules: SoloRules, beam: Beam, generation: int, member: int) -> Any:
    return offset(beam.grids, (generation % 2 * beam.width + member) * rules.cells)


@inline
def admit(best: Any, width: int, rank: int, key: int, parent: int, move: int) -> None:
    """Insert a successor in order, in place of the worst, unless its grid is there already."""
    for place in range(width):
        if best[place].hash == key:
            return
    place = width - 1
    while place and best[place - 1].rank > rank:
        best[place] = best[place - 1]
        place -= 1
    best[place].rank, best[place].hash = rank, key
    best[place].parent, best[place].move = parent, move
