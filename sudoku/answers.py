"""Answering a file of puzzles: one line for each, in order."""

from collections.abc import Iterator

import numpy as np

from sudoku.bulk import Batch
from sudoku.explain import explain
from sudoku.files import as_text
from sudoku.grid import Grid

UNSOLVABLE, MALFORMED = "unsolvable", "malformed"


def solution_lines(batch: Batch) -> list[str]:
    text = as_text(batch.solutions)
    cells = batch.solutions.shape[1]
    lines = [text[start : start + cells] for start in range(0, len(text), cells)]
    for index in np.flatnonzero(batch.counts == 0):
        lines[index] = MALFORMED if index in batch.malformed else UNSOLVABLE
    return lines


def count_lines(batch: Batch) -> list[str]:
    counts = enumerate(batch.counts.tolist())
    return [MALFORMED if index in batch.malformed else str(count) for index, count in counts]


def explained_lines(grid: Grid, batch: Batch) -> Iterator[str]:
    """Each puzzle's steps as comments above its answer, so that the output reads back in."""
    for index, answer in enumerate(solution_lines(batch)):
        if batch.counts[index]:
            yield f"# {as_text(batch.puzzles[index])}"
            steps = explain(grid, batch.puzzles[index], batch.solutions[index])
            yield from (f"# {number}. {step}" for number, step in enumerate(steps, 1))
        yield answer
