"""The Sudoku expert is the constraint solver."""

from agents.experts.options import Switches
from agents.puzzles import ConstraintSolver


class SudokuExpert(ConstraintSolver):
    Options = Switches


player = SudokuExpert
