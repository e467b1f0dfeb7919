"""Go-lite's view, for Python and for a compiled heuristic."""

import msgspec
import numpy as np

from gamekit.facts import Facts, array_field, field
from gamekit.jit import Integers, Position, brief_kernel, inline, scratch
from golite.board import BLACK, WHITE, holds
from golite.rules import GoRules


class GoView(msgspec.Struct, frozen=True, eq=False):
    seat: int
    board: np.ndarray
    """[row, col], row 0 at the bottom: 0 for a black stone, 1 for a white one, -1 if empty."""
    area: np.ndarray
    """[row, col]: the seat for which each point would count now, or -1."""
    margin: float
    """Black's lead after komi, if the board were scored now."""
    passes: int
    """Passes in a row so far; the second ends the game."""


class GoFields(Facts):
    def __init__(self, rules: GoRules) -> None:
        super().__init__(rules)
        self._shape = rules.size, rules.size
        self._passes = self.unpacker("passes")
        self.arrays = dict.fromkeys(("board", "area"), np.dtype((np.int64, self._shape)))

    def read(self, observed: bytearray, seat: int) -> GoView:
        board, area = np.empty(self._shape, np.int64), np.empty(self._shape, np.int64)
        margin = self.write_view(observed, board, area)
        return GoView(seat, board, area, margin, self._passes(observed)[0])

    @brief_kernel
    @staticmethod
    def write_view(rules: GoRules, state: Position, board: Integers, area: Integers) -> float:
        write_board(rules, state, board)
        return write_area(rules, state, area) - rules.komi

    @array_field
    @staticmethod
    def board(rules: GoRules, state: Position, out: Integers) -> None:
        write_board(rules, state, out)

    @array_field
    @staticmethod
    def area(rules: GoRules, state: Position, out: Integers) -> None:
        write_area(rules, state, out)

    @field
    @staticmethod
    def margin(rules: GoRules, state: Position) -> float:
        return rules.margin(state)

    @field
    @staticmethod
    def passes(rules: GoRules, state: Position) -> int:
        return state.passes


@inline
def write_board(rules: GoRules, state: Position, out: Integers) -> None:
    for action in range(rules.area):
        colour = state.colour[rules.point_of[action]]
        out[action] = (colour == BLACK) + 2 * (colour == WHITE) - 1


@inline
def write_area(rules: GoRules, state: Position, out: Integers) -> int:
    """Write each point's owner, and return Black's lead before komi."""
    black, white = scratch(np.int64, rules.words), scratch(np.int64, rules.words)
    lead = rules.find_areas(state, black, white)
    for action in range(rules.area):
        point = rules.point_of[action]
        out[action] = holds(black, point) + 2 * holds(white, point) - 1
    return lead
