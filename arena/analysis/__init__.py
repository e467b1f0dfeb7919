"""Finding the move that lost each game."""
