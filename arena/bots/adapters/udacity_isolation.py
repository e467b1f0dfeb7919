"""Bots from the Isolation projects of Udacity's AI course. They get their own course's board."""

import copy
import importlib
import inspect
import traceback
from collections.abc import Callable
from typing import Any

from arena.play.seat import Forfeit
from gamekit.turn import Turn

_ROWS, _COLS, _STRIDE = 9, 11, 13


class _Opponent:
    """Stands for the other player, since the course's board knows players by their objects."""


def _course_class(name: str, stand_ins: str) -> Any:
    """A class of the course's `isolation` package.

    Outside a bot's own process that name may be Arena's game, and then the stand-in is used.
    """
    if hasattr(course := importlib.import_module("isolation"), name):
        return getattr(course, name)
    return getattr(importlib.import_module(f"{__package__}.standins.{stand_ins}.isolation"), name)


def adapt_7x7(build: Callable[..., Any], game: Any) -> Callable[[Turn], Any]:
    """`get_move(game, time_left)`, or the older `get_move(game, legal_moves, time_left)`."""
    player = build()
    board_class = _course_class("Board", "isolation7")
    parameters = inspect.signature(player.get_move).parameters.values()
    is_old = "legal_moves" in [p.name for p in parameters]
    is_old |= sum(p.default is p.empty for p in parameters) == 3

    def choose(turn: Turn) -> Any:
        players = [player, _Opponent()][:: -1 if turn.seat else 1]
        board = board_class(*players, width=game.cols, height=game.rows)
        for action in turn.history:
            board.apply_move(divmod(action, game.cols))
        legal_moves = [board.get_legal_moves()] if is_old else []
        move = player.get_move(board, *legal_moves, lambda: 1000 * turn.time_left())
        cell = tuple(move) if isinstance(move, tuple | list) else None
        if cell == (-1, -1):
            raise Forfeit("resign", "it returned (-1, -1).")
        cells = {divmod(action, game.cols): action for action in turn.legal}
        if cell not in list(cells):
            raise Forfeit("illegal", f"it returned {move!a:.60}. Legal: {list(cells)}.")
        return cells[cell]

    return choose


class _Queue:
    """Takes the place of the course's queue, where the last action before the deadline counts."""

    def __init__(self, turn: Turn, actions: dict[int, int], player: Any, original: Any) -> None:
        self._turn, self._actions, self._player, self._original = turn, actions, player, original

    def put(self, action: Any, *_: object, **__: object) -> None:
        self._original.context = self._player.context
        self._turn.propose(self._actions.get(action, repr(action)))

    put_nowait = put


def adapt_11x9(build: Callable[..., Any], game: Any) -> Callable[[Turn], Any]:
    """`get_action(state)`, which calls `self.queue.put(action)` and need not return."""
    state_class = _course_class("Isolation", "isolation11")
    players = [build(seat) for seat in (0, 1)]

    def choose(turn: Turn) -> None:
        state = state_class()
        for action in turn.history:
            state = state.result(_step(state, action))
        if state.terminal_test():  # the course ends a game here, a move earlier, and never asks
            turn.propose(turn.legal[0])
            return
        # The course gives each move a fresh copy of the player, and keeps only `context`.
        player = copy.copy(players[turn.seat])
        actions = {_step(state, action): action for action in turn.legal}
        player.queue = _Queue(turn, actions, player, players[turn.seat])
        try:
            player.get_action(state)
        except Exception as error:
            if turn.proposal is None:
                raise
            traceback.print_exception(error)  # the course plays what was put, whatever follows

    return choose


def _step(state: Any, action: int) -> int:
    """The course's name for an action: a bit's index for a placement, and later an offset."""
    row, col = divmod(action, _COLS)
    index = (_ROWS - 1 - row) * _STRIDE + _COLS - 1 - col
    return index - (state.locs[state.player()] or 0)
