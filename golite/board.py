"""Stones, chains and liberties on a board with a border.

A chain keeps its pseudo-liberties: each empty point counted once for every stone that it touches.
Their count, sum and sum of squares share one word, which tells exactly whether a chain has no
liberty, one, or more. Chains merge by one vector pass over their labels, which has no branch to
mispredict.
"""

from typing import Any

import numpy as np

from gamekit.jit import (
    Constant,
    Position,
    inline,
    members,
    popcount,
    scratch,
    select,
    shifted_right,
)
from gamekit.jit.vectors import load, store, true_lanes, where
from gamekit.rules import Rules

BLACK, WHITE, EMPTY, BORDER = 1, 2, 4, 8
STONE = BLACK | WHITE
NOWHERE = 0  # a point of the border
LANES = 64
CAPACITIES = (5, 9, 13, 19)
"""Boards share machine code, and a state's size, with the next of these sizes."""

_COUNT_BITS, _SUM_BITS = 11, 20


@inline
def holds(points: Any, point: int) -> int:
    return points[point >> 6] >> (point & 63) & 1


@inline
def as_liberty(point: Any) -> Any:
    return 1 | point << _COUNT_BITS | point * point << _COUNT_BITS + _SUM_BITS


@inline
def liberty_count(liberties: int) -> int:
    return liberties & (1 << _COUNT_BITS) - 1


@inline
def liberty_sum(liberties: int) -> int:
    return liberties >> _COUNT_BITS & (1 << _SUM_BITS) - 1


@inline
def is_in_atari(liberties: int) -> bool:
    """Whether the pseudo-liberties are all one point.

    Only then is the mean of their squares the square of their mean.
    """
    squares = liberties >> _COUNT_BITS + _SUM_BITS
    return liberty_count(liberties) * squares == liberty_sum(liberties) ** 2


class Board(Rules):
    """A *point* indexes the board with its border; an *action* indexes the playable part alone."""

    stride: Constant[int]
    points: Constant[int]
    """How many points there are, rounded up to whole vectors."""
    words: Constant[int]
    """How many words a set of points takes."""

    def __init__(self, size: int) -> None:
        capacity = min(c for c in CAPACITIES if c >= size)
        self.size = size
        self.area = size * size
        self.stride = capacity + 1
        self.points = -(-((capacity + 2) * self.stride + 1) // LANES) * LANES
        self.words = self.points // LANES
        self.max_legal = capacity * capacity + 1
        rows, cols = np.divmod(np.arange(self.area), size)
        self.point_of = np.full(self.max_legal, NOWHERE, np.uint16)  # [action]
        self.point_of[: self.area] = (rows + 1) * self.stride + cols + 1
        self.action_of = np.full(self.points, self.area, np.uint16)  # [point]
        self.action_of[self.point_of[: self.area]] = np.arange(self.area)
        self.own_label = np.arange(self.points, dtype=np.min_scalar_type(self.points - 1))
        self.liberty = as_liberty(np.arange(self.points))
        self.zobrist = np.random.default_rng(0).integers(1, 1 << 63, (WHITE + 1, self.points))
        self.board_fields = [
            ("chain", self.own_label.dtype, (self.points,)),  # an empty point is its own chain
            ("colour", "u1", (self.points,)),
            ("lost", "u1", (self.points,)),  # the colours that have been captured here
            ("liberties", "i8", (self.points,)),  # [chain]
            ("hash", "i8"),
            ("ko", "u2"),  # where a stone would retake at once
        ]

    def clear_board(self, state: Position) -> None:
        state.chain = self.own_label
        for point in range(self.points):
            state.colour[point] = EMPTY if self.action_of[point] < self.area else BORDER

    def neighbours(self, point: int) -> tuple[int, int, int, int]:
        return point - self.stride, point - 1, point + 1, point + self.stride

    def diagonals(self, point: int) -> tuple[int, int, int, int]:
        below, above = point - self.stride, point + self.stride
        return below - 1, below + 1, above - 1, above + 1

    def around(self, colours: Any, point: int) -> int:
        """The set of colours next to a point."""
        a, b, c, d = self.neighbours(point)
        return colours[a] | colours[b] | colours[c] | colours[d]

    def is_last_liberty(self, state: Position, stone: int, point: int) -> bool:
        liberties = state.liberties[state.chain[stone]]
        return np.uint64(liberties) == np.uint64(liberty_count(liberties) * self.liberty[point])

    def would_breathe(self, state: Position, point: int, colour: int) -> bool:
        """Whether a stone on this empty point would have a liberty, after its captures."""
        a, b, c, d = self.neighbours(point)
        return (
            self.gives_liberty(state, a, point, colour)
            | self.gives_liberty(state, b, point, colour)
            | self.gives_liberty(state, c, point, colour)
            | self.gives_liberty(state, d, point, colour)
        )

    def gives_liberty(self, state: Position, neighbour: int, point: int, colour: int) -> bool:
        """Whether a neighbour is empty, an enemy that is captured, or a friend with a liberty."""
        helpful = select(self.is_last_liberty(state, neighbour, point), colour ^ STONE, colour)
        return state.colour[neighbour] & (helpful | EMPTY) != 0

    def is_eye(self, state: Position, point: int, colour: int) -> bool:
        """Own stones all round, and too few enemy diagonals to make it false."""
        a, b, c, d = self.diagonals(point)
        colours, enemy = state.colour, colour ^ STONE
        around = self.around(colours, point)
        flaws = (colours[a] & enemy) + (colours[b] & enemy) + (colours[c] & enemy)
        flaws += (colours[d] & enemy) + (around >= BORDER) * enemy
        return (around & (enemy | EMPTY) == 0) & (flaws <= enemy)

    def place(self, state: Position, point: int, colour: int, empties: Any, count: int) -> int:
        """Play a stone. Append the points that it clears to `empties`, and return their count."""
        a, b, c, d = self.neighbours(point)
        liberties = state.liberties
        liberties[point] = 0
        surrounded = self.around(state.colour, point) & (colour | EMPTY) == 0
        friend_a, gained_a = self.touch(state, a, point, colour)
        friend_b, gained_b = self.touch(state, b, point, colour)
        friend_c, gained_c = self.touch(state, c, point, colour)
        friend_d, gained_d = self.touch(state, d, point, colour)
        liberties[point] = gained_a + gained_b + gained_c + gained_d
        for first in range(0, self.points, LANES):
            labels = load(state.chain, first, LANES)
            joins = (labels == friend_a) | (labels == friend_b)
            joins |= (labels == friend_c) | (labels == friend_d)
            store(state.chain, first, where(joins, point, labels))
        state.colour[point] = colour
        state.hash ^= self.zobrist[colour][point]
        state.ko = NOWHERE
        enemy, before = colour ^ STONE, count
        dead = self.is_dead(state, a, enemy) | self.is_dead(state, b, enemy) << 1
        dead |= self.is_dead(state, c, enemy) << 2 | self.is_dead(state, d, enemy) << 3
        for side in members(dead):
            stone = self.neighbours(point)[side]
            if state.colour[stone] == enemy:
                count = self.remove_chain(state, stone, empties, count)
                state.ko = stone if surrounded & (count == before + 1) else NOWHERE
        return count

    def touch(self, state: Position, neighbour: int, point: int, colour: int) -> tuple[int, int]:
        """Take `point` from a neighbour's liberties.

        Return the chain that joins the new stone (or else `point`), and the liberties gained.
        A joining chain hands over its own, so that a second touch adds only the loss.
        """
        chain, found = state.chain[neighbour], state.colour[neighbour]
        left = state.liberties[chain] - self.liberty[point]
        state.liberties[chain] = select(found == colour ^ STONE, left, 0)
        gained = select(found == colour, left, select(found == EMPTY, self.liberty[neighbour], 0))
        return select(found == colour, chain, point), gained

    def is_dead(self, state: Position, point: int, colour: int) -> bool:
        return (state.colour[point] == colour) & (state.liberties[state.chain[point]] == 0)

    def stones_of(self, state: Position, chain: int, first: int) -> int:
        """The set of a chain's stones among the 64 points from `first` on."""
        return true_lanes(load(state.chain, first, LANES) == chain)

    def remove_chain(self, state: Position, stone: int, empties: Any, count: int) -> int:
        chain = state.chain[stone]
        colour = state.colour[stone]
        before = count
        for first in range(0, self.points, LANES):
            for offset in members(self.stones_of(state, chain, first)):
                empties[count] = first + offset
                count += 1
        for i in range(before, count):
            point = empties[i]
            state.colour[point] = EMPTY
            state.lost[point] |= colour
            state.hash ^= self.zobrist[colour][point]
            for neighbour in self.neighbours(point):
                state.liberties[state.chain[neighbour]] += self.liberty[point]
        for first in range(0, self.points, LANES):
            labels = load(state.chain, first, LANES)
            own = load(self.own_label, first, LANES)
            store(state.chain, first, where(labels == chain, own, labels))
        return count

    def hash_after(self, state: Position, point: int, colour: int) -> int:
        result = state.hash ^ self.zobrist[colour][point]
        enemy = colour ^ STONE
        for first in range(0, self.points, LANES):
            captured = 0
            for stone in self.neighbours(point):
                if state.colour[stone] == enemy and self.is_last_liberty(state, stone, point):
                    captured |= self.stones_of(state, state.chain[stone], first)
            for offset in members(captured):
                result ^= self.zobrist[enemy][first + offset]
        return result

    def points_of(self, state: Position, colour: int, first: int) -> int:
        """The set of points with this colour among the 64 from `first` on."""
        return true_lanes(load(state.colour, first, LANES) == colour)

    def list_empties(self, state: Position, empties: Any) -> int:
        count = 0
        for first in range(0, self.points, LANES):
            for offset in members(self.points_of(state, EMPTY, first)):
                empties[count] = first + offset
                count += 1
        return count

    def find_points(self, state: Position, colour: int, out: Any) -> None:
        """The set of points with this colour, as a row of `words` words."""
        for word in range(self.words):
            out[word] = self.points_of(state, colour, LANES * word)

    def beside(self, points: Any, word: int) -> int:
        """One word of the set of points next to any of these."""
        here, up = points[word], self.stride
        found = here << 1 | here << up | shifted_right(here, 1) | shifted_right(here, up)
        if word > 0:
            below = points[word - 1]
            found |= shifted_right(below, LANES - 1) | shifted_right(below, LANES - up)
        if word + 1 < self.words:
            found |= points[word + 1] << LANES - 1 | points[word + 1] << LANES - up
        return found

    def find_areas(self, state: Position, black: Any, white: Any) -> int:
        """The sets of points that each colour alone reaches. Return Black's lead in area."""
        empty = scratch(np.int64, self.words)
        self.find_points(state, EMPTY, empty)
        self.find_points(state, BLACK, black)
        self.find_points(state, WHITE, white)
        grown = 1
        while grown:
            grown = 0
            for word in range(self.words):
                for reached in (black, white):
                    fresh = self.beside(reached, word) & empty[word] & ~reached[word]
                    reached[word] |= fresh
                    grown |= fresh
        lead = 0
        for word in range(self.words):
            black[word], white[word] = black[word] & ~white[word], white[word] & ~black[word]
            lead += popcount(black[word]) - popcount(white[word])
        return lead

    def lead(self, state: Position) -> int:
        return self.find_areas(state, scratch(np.int64, self.words), scratch(np.int64, self.words))
