"""Sudoku, alone or as a duel, and a solver for files of puzzles."""
