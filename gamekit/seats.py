"""The values that stand in for a seat when no seat is to move."""

OVER = -1
CHANCE = -2
MAX_SEATS = 8
