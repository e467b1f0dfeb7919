"""Sudoku's view, for Python and for a compiled heuristic."""

from typing import Any

import msgspec
import numpy as np

from gamekit.facts import Facts, Flags, array_field, field
from gamekit.jit import Integers, Position, as_list, brief_kernel, inline, members, scratch
from sudoku.duel import DuelRules
from sudoku.grid import digit_set
from sudoku.rules import Filling


class SudokuView(msgspec.Struct, frozen=True, eq=False):
    seat: int
    board: np.ndarray
    """[row, col]: the digit, or 0 if the cell is empty."""
    given: np.ndarray
    """[row, col]: whether the digit was a clue."""
    candidates: np.ndarray
    """[row, col, digit - 1]: whether that action is legal."""
    points: tuple[int, ...] = ()
    """[seat], in a duel; as are the rest."""
    owners: np.ndarray | None = None
    """[row, col]: the seat that filled the cell, or -1."""
    home: np.ndarray | None = None
    """[seat, row, col]: the starting cells."""
    reach: np.ndarray | None = None
    """[seat, row, col]: the empty cells that the seat may fill now."""
    taboo: tuple[tuple[int, int, int], ...] = ()
    """The row, column and digit of each move that failed, unless it repeats a digit by now."""


class SoloFields(Facts):
    def __init__(self, rules: Filling) -> None:
        super().__init__(rules)
        self._grid, self._cube = (rules.size,) * 2, (rules.size,) * 3
        self.arrays = {
            "board": np.dtype((np.int64, self._grid)),
            "given": np.dtype((np.bool_, self._grid)),
            "candidates": np.dtype((np.bool_, self._cube)),
        }

    def read(self, observed: bytearray, seat: int) -> SudokuView:
        board, given = np.empty(self._grid, np.int64), np.empty(self._grid, bool)
        candidates = np.empty(self._cube, bool)
        self.write_view(observed, board, given, candidates)
        return SudokuView(seat, board, given, candidates)

    @brief_kernel
    @staticmethod
    def write_view(
        rules: Filling, state: Position, board: Integers, given: Flags, candidates: Flags
    ) -> None:
        copy_cells(rules, state.grid, board)
        copy_cells(rules, state.given, given)
        write_candidates(rules, state, candidates)

    @array_field
    @staticmethod
    def board(rules: Filling, state: Position, out: Integers) -> None:
        copy_cells(rules, state.grid, out)

    @array_field
    @staticmethod
    def given(rules: Filling, state: Position, out: Flags) -> None:
        copy_cells(rules, state.given, out)

    @array_field
    @staticmethod
    def candidates(rules: Filling, state: Position, out: Flags) -> None:
        write_candidates(rules, state, out)


class DuelFields(SoloFields):
    def __init__(self, rules: DuelRules) -> None:
        super().__init__(rules)
        self._seats = 2, *self._grid
        self._points = self.unpacker("points")
        self._moves = [(r, c, digit + 1) for r, c, digit in np.ndindex(self._cube)]
        self.arrays = {
            **self.arrays,
            "owners": np.dtype((np.int64, self._grid)),
            **dict.fromkeys(("home", "reach"), np.dtype((np.bool_, self._seats))),
        }

    def read(self, observed: bytearray, seat: int) -> SudokuView:
        board, owners = np.empty(self._grid, np.int64), np.empty(self._grid, np.int64)
        given, candidates = np.empty(self._grid, bool), np.empty(self._cube, bool)
        home, reach = np.empty(self._seats, bool), np.empty(self._seats, bool)
        failed = self.write_view(observed, board, given, candidates, owners, home, reach)
        taboo = tuple(map(self._moves.__getitem__, failed)) if failed else ()
        points = self._points(observed)
        return SudokuView(seat, board, given, candidates, points, owners, home, reach, taboo)

    @brief_kernel
    @staticmethod
    def write_view(  # type: ignore[override]
        rules: DuelRules,
        state: Position,
        board: Integers,
        given: Flags,
        candidates: Flags,
        owners: Integers,
        home: Flags,
        reach: Flags,
    ) -> list[int]:
        """Fill the view's arrays, and return the taboo actions."""
        copy_cells(rules, state.grid, board)
        copy_cells(rules, state.given, given)
        write_candidates(rules, state, candidates)
        write_owners(rules, state, owners)
        unpack_rows(rules, state.home, home)
        unpack_rows(rules, state.reach, reach)
        taboo = scratch(np.int16, rules.max_legal)
        return as_list(taboo, list_taboo(rules, state, taboo))

    @array_field
    @staticmethod
    def owners(rules: DuelRules, state: Position, out: Integers) -> None:
        write_owners(rules, state, out)

    @array_field
    @staticmethod
    def home(rules: DuelRules, state: Position, out: Flags) -> None:
        unpack_rows(rules, state.home, out)

    @array_field
    @staticmethod
    def reach(rules: DuelRules, state: Position, out: Flags) -> None:
        unpack_rows(rules, state.reach, out)

    @field
    @staticmethod
    def points(rules: DuelRules, state: Position) -> tuple[int, int]:
        return state.points[0], state.points[1]

    @field
    @staticmethod
    def taboo(rules: DuelRules, state: Position) -> Any:
        actions, size = scratch(np.int16, rules.max_legal), rules.size
        return [
            (actions[i] // rules.cells, actions[i] // size % size, actions[i] % size + 1)
            for i in range(list_taboo(rules, state, actions))
        ]


@inline
def copy_cells(rules: Filling, cells: Any, out: Any) -> None:
    for cell in range(rules.cells):
        out[cell] = cells[cell]


@inline
def write_candidates(rules: Filling, state: Position, out: Flags) -> None:
    actions = scratch(np.int16, rules.max_legal)
    for action in range(rules.max_legal):
        out[action] = False
    for i in range(rules.legal(state, actions)):
        out[actions[i]] = True


@inline
def write_owners(rules: DuelRules, state: Position, out: Integers) -> None:
    for cell in range(rules.cells):
        out[cell] = state.owner[cell] - 1


@inline
def unpack_rows(rules: DuelRules, rows: Any, out: Flags) -> None:
    """[seat, row, col], from a field that has one word a row."""
    for row in range(2 * rules.size):
        cells = rows[row]
        for col in range(rules.size):
            out[row * rules.size + col] = cells >> col & 1 != 0


@inline
def list_taboo(rules: DuelRules, state: Position, out: Any) -> int:
    """The actions that repeat no digit, and yet are no longer among their cells' options."""
    seen = scratch(np.int64, rules.cells)
    for cell in range(rules.cells):
        seen[cell] = state.options[cell]
    for unit in range(rules.unit_count):
        digits = 0
        for i in range(rules.size):
            digits |= digit_set(state.grid[rules.units[unit][i]])
        for i in range(rules.size):
            seen[rules.units[unit][i]] |= digits
    count = 0
    for cell in range(rules.cells):
        for digit in members((rules.all_digits & ~seen[cell]) * (state.grid[cell] == 0)):
            out[count] = cell * rules.size + digit
            count += 1
    return count
