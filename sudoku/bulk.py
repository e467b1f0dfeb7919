"""Solving many puzzles: in one call, or as a stream on all cores."""

import collections
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple, TextIO

import numpy as np

from gamekit.jit import Bytes, Rng, clear, kernel, new_rng, scratch
from sudoku import lanes
from sudoku.files import Block, Malformed, PuzzleReader
from sudoku.solver import GAVE_UP, Solver

_BATCH_IN_LANES, _BATCH_ONE_BY_ONE = 4096, 32


@kernel
def solve_one_by_one(
    solver: Solver,
    digits: Bytes,
    total: int,
    limit: int,
    counts: lanes.Counts,
    rng: Rng,
) -> None:
    grid = scratch(np.uint8, solver.cells)
    for puzzle in range(total):
        for cell in range(solver.cells):
            grid[cell] = digits[puzzle * solver.cells + cell]
        clear(rng)  # so that a puzzle's answer does not depend on those before it
        counts[puzzle] = solver.count_solutions(grid, limit, grid, rng)
        for cell in range(solver.cells):
            digits[puzzle * solver.cells + cell] = grid[cell]


class Batch(NamedTuple):
    """Consecutive items of a stream."""

    puzzles: np.ndarray  # [item, cell]
    counts: np.ndarray  # [item]
    solutions: np.ndarray  # [item, cell]
    malformed: dict[int, Malformed]  # by item


class BulkSolver:
    """Solves 9x9 grids in vector lanes, and the rest one by one. Threads may share a solver."""

    def __init__(self, box_rows: int, box_cols: int, diagonal: bool) -> None:
        self.grid = Solver(box_rows, box_cols, diagonal)
        self._has_lanes = (box_rows, box_cols) == (3, 3)
        self._one_by_one = solve_one_by_one.bind(self.grid)
        if self._has_lanes:
            self._in_lanes = lanes.solve_in_lanes.bind(lanes.Tables(diagonal))

    def solve(self, puzzles: np.ndarray, limit: int = 1) -> tuple[np.ndarray, np.ndarray]:
        """For `puzzles[i, cell]`: the number of solutions up to `limit`, and one where there is."""
        puzzles = np.asarray(puzzles, np.uint8).reshape(-1, self.grid.cells)
        grids = puzzles.copy()
        counts = np.zeros(len(puzzles), np.int64)
        if self._has_lanes:
            self._in_lanes(_aligned(lanes.WORK.itemsize), grids, len(grids), limit, counts)
        left = counts == GAVE_UP if self._has_lanes else np.full(len(grids), True)
        rest, rest_counts = puzzles[left], counts[left]
        self._one_by_one(rest, len(rest), limit, rest_counts, new_rng(0))
        grids[left], counts[left] = rest, rest_counts
        return counts, grids

    def stream(self, file: TextIO, limit: int, threads: int) -> Iterator[Batch]:
        """Solve a file's puzzles in order, holding only a few batches at a time."""
        size = _BATCH_IN_LANES if self._has_lanes else _BATCH_ONE_BY_ONE
        waiting: collections.deque[Future[Batch]] = collections.deque()
        pool = ThreadPoolExecutor(threads)
        try:
            for block in PuzzleReader(self.grid.size).blocks(file, size):
                waiting.append(pool.submit(self._solve_block, block, limit))
                if len(waiting) > 2 * threads:
                    yield waiting.popleft().result()
            while waiting:
                yield waiting.popleft().result()
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def _solve_block(self, block: Block, limit: int) -> Batch:
        return Batch(block.puzzles, *self.solve(block.puzzles, limit), block.malformed)


def _aligned(size: int) -> np.ndarray:
    """Zeroed bytes that start on a cache line, where vectors load fastest."""
    space = np.zeros(size + 64, np.uint8)
    return space[-space.ctypes.data % 64 :]
