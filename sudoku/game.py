"""Sudoku's options, notation and view, for the solo game and the duel."""

import functools
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from msgspec import Meta

from gamekit.errors import InputError
from gamekit.game import Drawing, Features, Game
from gamekit.jit import Position, kernel, new_rng
from gamekit.options import Options
from gamekit.rules import Rules
from gamekit.state import State
from sudoku.bulk import BulkSolver
from sudoku.features import DuelFeatures, SoloFeatures, plane_count
from sudoku.files import DIGITS, Malformed, PuzzleReader, as_digits, as_text, open_puzzles
from sudoku.knowledge import DuelKnowledge
from sudoku.rules import DuelRules, SoloRules

MAX_TOURNAMENT_PUZZLES = 100_000
Box = Literal["2x2", "2x3", "3x2", "2x4", "4x2", "3x3", "3x4", "4x3", "4x4"]


class SudokuOptions(Options, frozen=True):
    box: Annotated[Box, Meta(description="rows and columns of a box")] = "3x3"
    diagonal: Annotated[bool, Meta(description="no digit twice on a long diagonal either")] = False

    @property
    def shape(self) -> tuple[int, int, bool]:
        return int(self.box[0]), int(self.box[2]), self.diagonal


class DuelOptions(SudokuOptions, frozen=True):
    clues: (
        Annotated[int, Meta(ge=0, le=255, description="digits given (default: 30 in 81 cells)")]
        | None
    ) = None


@dataclass(frozen=True, eq=False)
class SudokuView:
    seat: int
    board: np.ndarray
    """[row, col]: the digit, or 0 if the cell is empty."""
    given: np.ndarray
    """[row, col]: whether the digit was a clue."""
    candidates: np.ndarray
    """[row, col, digit - 1]: whether that action is legal."""
    points: tuple[int, ...] = ()
    """[seat], in a duel."""


@kernel
def begin(rules: SoloRules, state: Position) -> None:
    rules.begin(state)


class GridGame(Game):
    rules: SoloRules | DuelRules

    def __init__(self, options: SudokuOptions, rules: SoloRules | DuelRules) -> None:
        self.size = size = rules.size
        lines = range(1, size + 1)
        names = [
            f"r{row}c{col}={digit}" for row in lines for col in lines for digit in DIGITS[:size]
        ]
        longest = rules.cells * (1 if rules.seats == 1 else size)
        self.features = Features(size, size, plane_count(size), 0, longest, actions_per_cell=size)
        fields = "grid", "given", *["points"] * (rules.seats > 1)
        facts = {
            "size": size,
            "box": options.shape[:2],
            "diagonal": options.diagonal,
            "digits": DIGITS,
        }
        self.drawing = Drawing(Path(__file__).with_name("drawing.js"), fields, facts)
        super().__init__(options, rules, names, typical_plies=size * size * 3 // 4)

    @functools.cached_property
    def solver(self) -> BulkSolver:
        return BulkSolver(*self.options.shape)

    def load_all(self) -> None:
        super().load_all()
        self.start(**self.setup_of(self.start(0)))

    def lay_out(self, data: bytearray, puzzle: str = "") -> None:
        """`puzzle` may have any form that a file of one puzzle can."""
        found = list(PuzzleReader(self.size).read(puzzle.splitlines()))
        if len(found) != 1 or isinstance(found[0], Malformed):
            reasons = [item.reason for item in found if isinstance(item, Malformed)]
            raise InputError(f"not a puzzle: {reasons[0] if reasons else 'there must be one'}.")
        self._set_grid(data, as_digits([found[0]])[0])
        begin.bind(self.rules)(data)

    def _set_grid(self, data: bytearray, grid: np.ndarray) -> None:
        self.record(data).grid = grid
        for unit in grid[self.rules.units[: self.rules.unit_count]].tolist():
            if len(set(unit) - {0}) < self.size - unit.count(0):
                raise InputError("the puzzle repeats a digit in a row, column, box or diagonal.")

    def setup_of(self, state: State) -> dict[str, Any]:
        return {"puzzle": as_text(self.record(state.data).grid)}

    def read_setups(self, path: Path) -> list[dict[str, Any]]:
        puzzles, reader = [], PuzzleReader(self.size)
        with open_puzzles(path) as lines:
            for puzzle in reader.read(lines):
                if isinstance(puzzle, Malformed):
                    raise InputError(f"{path}, line {puzzle.line}: {puzzle.reason}.")
                puzzles.append(puzzle)
                if len(puzzles) > MAX_TOURNAMENT_PUZZLES:
                    raise InputError(f"{path} has more than {MAX_TOURNAMENT_PUZZLES:,} puzzles.")
        if not puzzles:
            raise InputError(f"{path} holds no {self.size}x{self.size} puzzles.")
        grids = as_digits(puzzles)
        for [index] in np.argwhere(self.solver.solve(grids)[0] == 0):
            raise InputError(f"puzzle {index + 1} of {path} is unsolvable as {self.spec}.")
        return [{"puzzle": as_text(grid)} for grid in grids]

    def view(self, record: Any, seat: int) -> SudokuView:
        shape = self.size, self.size
        candidates = record.options.reshape(shape)[..., None] >> np.arange(self.size) & 1 == 1
        points = tuple(record.points.tolist()) if self.seats > 1 else ()
        board = record.grid.reshape(shape).astype(int)
        return SudokuView(seat, board, record.given.reshape(shape), candidates, points)

    def draw(self, view: SudokuView) -> str:
        box_rows, box_cols, _ = self.options.shape
        rule = "+".join(["", *["-" * (2 * box_cols + 1)] * box_rows, ""])
        lines = []
        for number, row in enumerate(view.board):
            boxes = (" ".join(as_text(box)) for box in row.reshape(box_rows, box_cols))
            lines += [rule] * (number % box_rows == 0) + [f"| {' | '.join(boxes)} | {number + 1}"]
        points = [f"Points: {view.points[0]} to {view.points[1]}"] if view.points else []
        return "\n".join([*lines, rule, *points])


class Sudoku(GridGame):
    """Fill the grid alone. Entrants meet on the same puzzles; the clock is for a whole puzzle."""

    name = "sudoku"
    Options = SudokuOptions
    results_by = "race"
    rules: SoloRules

    def __init__(self, options: SudokuOptions) -> None:
        super().__init__(options, SoloFeatures(*options.shape))

    def look_up(self, state: State) -> tuple[float, int] | None:
        grid = self.record(state.data).grid
        [count], [solution] = self.solver.solve(grid[None].copy())
        cell = int(grid.argmin())
        return (1.0, cell * self.size + int(solution[cell]) - 1) if count else None


class SudokuDuel(GridGame):
    """Two players fill one grid in turn, and score for completing rows, columns and boxes."""

    name = "sudoku-duel"
    Options = DuelOptions

    def __init__(self, options: DuelOptions) -> None:
        cells = (options.shape[0] * options.shape[1]) ** 2
        clues = cells * 30 // 81 if options.clues is None else options.clues
        if clues >= cells:
            raise InputError(f"{clues} clues leave nothing to fill in {cells} cells.")
        self._grid = *options.shape, clues
        super().__init__(options, DuelFeatures(*self._grid))

    def informed(self, **switches: Any) -> DuelKnowledge:
        return DuelKnowledge(*self._grid, **switches)

    def proof_rules(self, **switches: Any) -> Rules:
        return self.rules

    def _set_grid(self, data: bytearray, grid: np.ndarray) -> None:
        super()._set_grid(data, grid)
        self.calls.sample(data, new_rng(0))
        if not self.record(data).solution.all():
            raise InputError("a duel needs a puzzle that can be solved.")
