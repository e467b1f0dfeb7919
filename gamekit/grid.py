"""What games on a rectangular board have in common."""

from collections.abc import Sequence

import numpy as np


def board_symmetries(rows: int, cols: int) -> np.ndarray:
    """[symmetry, cell]: where each cell goes under each mirror and turn, the identity first."""
    cells = np.arange(rows * cols).reshape(rows, cols)
    images = [cells, cells[::-1], cells[:, ::-1], cells[::-1, ::-1]]
    if rows == cols:
        images += [image.T for image in images]
    return np.stack([image.ravel() for image in images])


def draw_board(marks: Sequence[Sequence[str]], rows: Sequence[object], cols: Sequence[str]) -> str:
    """Lay out one mark a cell, with the names of the rows on the left and of the columns below."""
    lines = [f"{name!s:>2}  {' '.join(row)}" for name, row in zip(rows, marks, strict=True)]
    return "\n".join([*lines, f"    {' '.join(cols)}"])
