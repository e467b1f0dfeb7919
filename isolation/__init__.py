"""Isolation: move your piece, close the cell that it lands on, and be the last who can move."""
