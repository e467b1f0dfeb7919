"""A solution as the steps that a person would take."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sudoku.files import DIGITS
from sudoku.grid import Grid


class Step(NamedTuple):
    technique: str
    text: str

    def __str__(self) -> str:
        return f"{self.technique}: {self.text}"


def explain(grid: Grid, puzzle: np.ndarray, solution: np.ndarray) -> Iterator[Step]:
    """Always take the simplest step. A guess goes straight to `solution`, with no dead ends."""
    work = _Worksheet(grid, puzzle)
    while work.options:
        yield work.elimination() or work.only_choice() or work.naked_twins() or work.guess(solution)


class _Worksheet:
    def __init__(self, grid: Grid, puzzle: np.ndarray) -> None:
        self.size = size = grid.size
        kinds = ("row", "column", "box")
        names = [f"{kind} {number}" for kind in kinds for number in range(1, size + 1)]
        names += ["the falling diagonal", "the rising diagonal"]
        self.units = dict(zip(names, grid.units[: grid.unit_count].tolist(), strict=False))
        self.peers = [
            row[:count].tolist() for row, count in zip(grid.peers, grid.peer_count, strict=True)
        ]
        self.options = {cell: set(range(1, size + 1)) for cell in range(grid.cells)}
        for cell in np.flatnonzero(puzzle):
            self._write(int(cell), int(puzzle[cell]))

    def elimination(self) -> Step | None:
        for cell, digits in self.options.items():
            if len(digits) == 1:
                move = self._write(cell, min(digits))
                return Step("elimination", f"{move}, since every other digit is ruled out there")
        return None

    def only_choice(self) -> Step | None:
        for name, cells in self.units.items():
            for digit in range(1, self.size + 1):
                places = [cell for cell in cells if digit in self.options.get(cell, ())]
                if len(places) == 1:
                    move = self._write(places[0], digit)
                    return Step("only choice", f"{move}, its only place in {name}")
        return None

    def naked_twins(self) -> Step | None:
        for name, cells in self.units.items():
            empty = [cell for cell in cells if cell in self.options]
            for twins in itertools.combinations(empty, 2):
                pair = self.options[twins[0]]
                if len(pair) != 2 or pair != self.options[twins[1]]:
                    continue
                if others := [c for c in empty if c not in twins and self.options[c] & pair]:
                    for cell in others:
                        self.options[cell] -= pair
                    both = " and ".join(map(self._name, twins))
                    rest = map(self._name, others)
                    text = f"{both} take {_spell(pair)} in {name}, so these leave {', '.join(rest)}"
                    return Step("naked twins", text)
        return None

    def guess(self, solution: np.ndarray) -> Step:
        cell = min(self.options, key=lambda cell: len(self.options[cell]))
        choices = _spell(self.options[cell])
        return Step("guess", f"{self._write(cell, int(solution[cell]))}, out of {choices}")

    def _write(self, cell: int, digit: int) -> str:
        del self.options[cell]
        for peer in self.peers[cell]:
            self.options.get(peer, set()).discard(digit)
        return f"{self._name(cell)}={DIGITS[digit - 1]}"

    def _name(self, cell: int) -> str:
        return f"r{cell // self.size + 1}c{cell % self.size + 1}"


def _spell(digits: set[int]) -> str:
    return "/".join(DIGITS[digit - 1] for digit in sorted(digits))
