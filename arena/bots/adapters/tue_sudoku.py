"""Bots for Competitive Sudoku at TU Eindhoven: `compute_best_move`, which calls `propose_move`.

As in the course, each move runs in a process forked from the untouched player and is cut off when
its time is up. So nothing lasts from one move to the next but what the bot saves.
"""

import contextlib
import copy
import importlib
import inspect
import os
import random
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

import numpy as np

from arena.play.seat import Forfeit
from arena.play.thinking import TimeUp, time_up_when
from gamekit.turn import Turn

_SECONDS_TO_END = 0.02  # ending a process takes CPU time too
_PROPOSAL, _FAILURE = "P", "F"


def adapt(build: Callable[[], Any], game: Any) -> Callable[[Turn], Any]:
    player = build()
    course = importlib.import_module("competitive_sudoku.sudoku")
    is_old = "current_player" not in inspect.signature(course.GameState).parameters
    if is_old and game.options.mode != "classic":
        raise Forfeit(
            "crash", "its copy of competitive_sudoku is one that knows only mode=classic."
        )
    player.player_number = 0

    def choose(turn: Turn) -> None:
        if not player.player_number:  # as the course does before each game
            player.player_number = turn.seat + 1
            Path(f"{player.player_number}.pkl").unlink(missing_ok=True)
        state = _game_state(course, turn, is_old=is_old)
        think = _think_in_a_child if hasattr(os, "fork") else _think_in_a_copy
        failure = think(player, state, turn)
        if turn.proposal is None and failure:
            raise Forfeit("crash", failure.rstrip())
        if turn.proposal is None:
            raise Forfeit(
                "timeout", "it did not call propose_move in time. Propose a move at once."
            )

    return choose


def _game_state(course: Any, turn: Turn, *, is_old: bool) -> Any:
    view, size = turn.view, turn.game.size

    def board(digits: np.ndarray) -> Any:
        made = course.SudokuBoard(*turn.game.options.shape[:2])
        made.squares = digits.ravel().tolist()
        return made

    def move(row: int, col: int, digit: int) -> Any:
        kind = course.Move if view.board[row, col] == digit else course.TabooMove
        return kind(row, col, digit) if is_old else kind((row, col), digit)

    def squares(mask: np.ndarray) -> list[tuple[int, ...]]:
        return [tuple(square) for square in np.argwhere(mask).tolist()]

    played = [(*divmod(action // size, size), action % size + 1) for action in turn.history]
    refused = [each for each in played if view.board[each[:2]] != each[2]]
    taboo = [move(*each) for each in dict.fromkeys([*refused, *view.taboo])]
    moves = [move(*each) for each in played]
    known = board(view.board * view.given), board(view.board), taboo, moves, list(view.points)
    if is_old:
        return course.GameState(*known)
    if turn.game.options.mode == "classic":
        return course.GameState(*known, turn.seat + 1)
    order = {each[:2]: ply for ply, each in enumerate(played)}
    owned = (squares(view.owners == seat) for seat in (0, 1))
    occupied = [sorted(own, key=lambda square: order.get(square, -1)) for own in owned]
    return course.GameState(*known, turn.seat + 1, *map(squares, view.home), *occupied)


def _think_in_a_copy(player: Any, state: Any, turn: Turn) -> str:
    """Play a move on a copy of the player, where there is no fork. Return any traceback."""
    player = copy.deepcopy(player)
    player.lock = lock = threading.Lock()
    kept = turn.time_left() - _seconds_for(turn)
    try:
        with time_up_when(lambda: turn.time_left() < kept and not lock.locked()):
            _think(player, state, turn, turn.propose)
    except TimeUp:
        pass
    except (Exception, SystemExit) as error:
        return _logged(error)
    return ""


def _think_in_a_child(player: Any, state: Any, turn: Turn) -> str:
    """Play a move in a forked process, relaying its proposals. Return any traceback."""
    seed, (reading, writing) = turn.rng.getrandbits(32), os.pipe()
    sys.stdout.flush()
    if (child := os.fork()) == 0:
        random.seed(seed)
        np.random.seed(seed)
        _be_the_child(player, state, turn, writing)
    os.close(writing)
    failure = ""
    try:
        with open(reading, encoding="utf-8") as lines:
            for line in lines:
                if line.startswith(_PROPOSAL):
                    turn.proposal = line[1:-1]
                    turn.propose(turn.proposal)
                else:
                    failure += line[1:]
    finally:
        os.kill(child, signal.SIGPROF)
        os.waitpid(child, 0)
    return failure


def _be_the_child(player: Any, state: Any, turn: Turn, pipe: int) -> NoReturn:
    def send(mark: str, text: str) -> None:
        lines = "".join(f"{mark}{line}\n" for line in text.splitlines())
        os.write(pipe, lines.encode(errors="replace"))

    try:
        with contextlib.suppress(AttributeError):
            sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]
        player.lock = _Lock()
        signal.signal(signal.SIGPROF, signal.SIG_DFL)
        signal.setitimer(signal.ITIMER_PROF, _seconds_for(turn))
        _think(player, state, turn, lambda move: send(_PROPOSAL, move))
    except BaseException as error:
        send(_FAILURE, _logged(error))
    finally:
        os._exit(0)


def _logged(error: BaseException) -> str:
    """Print the bot's traceback, and return its end. The last proposal is still played."""
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [frame for frame in report.stack if frame.filename != __file__]
    text = "".join(report.format()).replace(f"{Path.cwd()}{os.sep}", "")
    print(text, file=sys.stderr, flush=True)
    return text[-3000:]


def _seconds_for(turn: Turn) -> float:
    """The time for this move. These bots think until stopped, so a game's clock is shared out."""
    left = min(turn.time_left(), 3600)
    share = left if turn.increment is None else min(left, turn.increment + left / 20)
    return max(share - min(_SECONDS_TO_END, share / 10), 0.001)


def _think(player: Any, state: Any, turn: Turn, propose: Callable[[str], None]) -> None:
    """Run `compute_best_move`. Sleeping uses up the move, since the course's template ends so."""
    player.best_move = _BestMove(propose)
    unslept, really_sleep = _seconds_for(turn), time.sleep

    def sleep(seconds: float) -> None:
        nonlocal unslept
        really_sleep(min(seconds, unslept))
        unslept = max(unslept - seconds, 0)
        if not unslept:
            raise TimeUp

    modules = [vars(time), getattr(player.compute_best_move, "__globals__", {})]
    sleepers = [names for names in modules if names.get("sleep") is really_sleep]
    try:
        for names in sleepers:
            names["sleep"] = sleep
        with contextlib.suppress(TimeUp):
            player.compute_best_move(state)
    finally:
        for names in sleepers:
            names["sleep"] = really_sleep


class _BestMove(list):
    """The course's shared `[i, j, value]`, of which the value is written last."""

    def __init__(self, propose: Callable[[str], None]) -> None:
        super().__init__([0, 0, 0])
        self._propose, self._last = propose, self[:]

    def __setitem__(self, index: Any, value: Any) -> None:
        super().__setitem__(index, value)
        if index not in (0, 1) and self != self._last:
            self._last = self[:]
            row, col, digit = map(int, self)
            self._propose(f"r{row + 1}c{col + 1}={np.base_repr(digit, 36)}")


class _Lock:
    """While a bot holds the course's lock, as `save` does, it is not cut off."""

    def acquire(self, *_: object) -> bool:
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGPROF])
        return True

    def release(self, *_: object) -> None:
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGPROF])

    __enter__, __exit__ = acquire, release
