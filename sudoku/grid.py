"""The shape of a grid: its cells, the units that they share, and the digits that they allow.

A set of digits is a word in which bit 0 stands for the digit 1.
"""

from typing import Any

import numpy as np

from gamekit.jit import Constant, inline
from gamekit.rules import Rules


@inline
def digit_set(digit: int) -> int:
    """The set of this digit alone. For 0, an empty cell, it is empty."""
    return 1 << digit >> 1


def make_units(box_rows: int, box_cols: int, diagonal: bool) -> np.ndarray:
    """[unit, i]: the cells of each row, then each column, each box, and each long diagonal."""
    size = box_rows * box_cols
    cells = np.arange(size * size).reshape(size, size)
    boxes = cells.reshape(box_cols, box_rows, box_rows, box_cols).swapaxes(1, 2).reshape(size, size)
    diagonals = [cells.diagonal(), np.fliplr(cells).diagonal()] if diagonal else []
    return np.vstack([cells, cells.T, boxes, *diagonals])


class Grid(Rules):
    size: Constant[int]
    cells: Constant[int]

    def __init__(self, box_rows: int, box_cols: int, diagonal: bool) -> None:
        self.size = size = box_rows * box_cols
        self.cells, self.all_digits = size * size, (1 << size) - 1
        self.seats, self.max_legal = 1, self.cells * size
        units = make_units(box_rows, box_cols, diagonal)
        # The tables have room for the diagonals either way, so that both kinds share their code.
        self.unit_count = len(units)
        self.units = np.zeros((3 * size + 2, size), np.uint8)
        self.units[: len(units)] = units
        self.peer_count = np.zeros(self.cells, np.uint8)
        self.peers = np.zeros((self.cells, 5 * size), np.uint8)
        self.regions = np.zeros((self.cells, 3), np.uint8)  # [cell]: its row, column and box
        for cell in range(self.cells):
            [own] = np.nonzero((units == cell).any(axis=1))
            peers = sorted(set(units[own].ravel().tolist()) - {cell})
            self.peer_count[cell] = len(peers)
            self.regions[cell] = own[:3]
            self.peers[cell, : len(peers)] = peers

    def digits_seen(self, grid: Any, cell: int) -> int:
        """The digits that stand in a cell's row, column, box or diagonal, its own aside."""
        seen = 0
        for i in range(self.peer_count[cell]):
            seen |= digit_set(grid[self.peers[cell][i]])
        return seen
