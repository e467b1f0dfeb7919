"""A Python bot's side of the conversation with the referee, in the bot's own process."""

import contextlib
import faulthandler
import functools
import io
import operator
import os
import queue
import random
import signal
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import safetensors  # noqa: F401 (so that `borrowing` can watch it)
from numba.core import event

import gamekit.turn
from arena.bots import borrowing
from arena.bots.launch import Launch
from arena.bots.messages import INTERRUPT, Say
from arena.bots.submissions import heuristics
from arena.bots.submissions.loading import describe_failure, load_bot, seed_libraries
from arena.bots.submissions.players import players_in
from arena.catalog import load_game
from arena.play.seat import Forfeit, Request, plain_notes
from arena.play.thinking import TimeUp
from gamekit.game import Game
from gamekit.jit.cache import READ_ONLY
from gamekit.state import State
from gamekit.turn import Turn

# `time_left` keeps this back, so that a bot that returns just before zero is in time.
_SECONDS_TO_REPLY = 0.0005
_TIME_UP = getattr(signal, "SIGUSR1", signal.SIGINT)
_LAUNCH, _REQUEST = msgspec.json.Decoder(Launch), msgspec.json.Decoder(Request)


def warm_up(spec: str, *, with_torch: bool, search: str = "") -> None:
    """Load and run all that a start or a turn can need, so that no bot pays for it."""
    game = load_game(spec)
    game.load_all()
    turn = _practice_position(spec).turn(seed=0)
    turn.sample().playouts(1)
    game.draw(turn.view)
    np.unique(np.random.default_rng().random(1))  # each imports a part of numpy on first use
    if search:
        heuristics.warm_up(search, game)
    players_in({"bot.py": b"def choose(turn): return turn.legal[0]"})
    os.environ[READ_ONLY] = "1"
    if with_torch:
        with contextlib.suppress(ImportError):  # the bot's own import will report it
            import torch  # noqa: F401, PLC0415


@functools.cache
def _practice_position(spec: str) -> State:
    return load_game(spec).first_decision(0)


def game_paths(game: Game) -> list[str]:
    """The folders of the game's package, which may import more of itself in the sandbox."""
    module = sys.modules.get(type(game).__module__.partition(".")[0])
    return list(getattr(module, "__path__", ()))


def main() -> None:
    """The entry point of a bot's process on systems without a fork server."""
    spec = sys.argv.pop()
    warm_up(spec, with_torch=False)
    player = Player(spec)
    launch = player.read_launch()
    player.listen_for_interrupts()
    gamekit.turn.cpu_time = time.perf_counter  # which is what the referee goes by here
    player.play(launch, charged_clock=lambda: 0)
    os._exit(1)  # without waiting for any threads of the bot's


class Player:
    """Loads a Python bot, and answers the referee's requests with its moves."""

    def __init__(self, spec: str) -> None:
        """Move the conversation off the standard streams, where the bot's prints would break it."""
        self.game = load_game(spec)
        self._requests: Iterator[bytes] = os.fdopen(os.dup(0), "rb")
        self._replies = os.fdopen(os.dup(1), "wb", 0)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        # Nothing is buffered, since a bot can die or be killed at any moment.
        log = io.FileIO(2, "w", closefd=False)
        text = io.TextIOWrapper(log, "utf-8", "backslashreplace", "\n", write_through=True)
        sys.stdout = sys.stderr = text
        faulthandler.enable(2)
        self._is_thinking, self._proposed = False, Say()
        signal.signal(_TIME_UP, self._interrupt)
        event.register("numba:compile", _CompileListener(self._on_compile))
        # A forked process copies each page that it first writes to. Do that now, off the clock.
        _practice_position(spec).turn(seed=0).sample().legal_actions()

    def read_launch(self) -> Launch:
        return _LAUNCH.decode(next(self._requests, b"") or os._exit(0))

    def listen_for_interrupts(self) -> None:
        """Without signals from the referee, a thread turns each `INTERRUPT` line into one."""
        lines, requests = self._requests, queue.SimpleQueue[bytes]()

        def listen() -> None:
            for line in lines:
                if line == INTERRUPT:
                    _signal_main_thread()
                else:
                    requests.put(line)
            os._exit(0)

        self._requests = iter(requests.get, None)
        threading.Thread(target=listen, daemon=True).start()

    def play(self, launch: Launch, charged_clock: Callable[[], float] = time.process_time) -> None:
        """Load the bot, and answer requests until the referee hangs up or the bot fails.

        `charged_clock` measures what the process spends between a reply and the next request. The
        referee charges that to the next move, so it is taken off `time_left`.
        """
        os.chdir(launch.home)
        os.environ.update(launch.environment)
        tempfile.tempdir = launch.home
        if launch.bot.search:  # a heuristic's search is not borrowed
            heuristics.warm_up(launch.bot.search, self.game)
        borrowing.watch(functools.partial(self._borrow, launch.hosting.allow_agents))
        seed_libraries(launch.seed)
        rng, home = random.Random(launch.seed), Path(launch.home)
        try:
            choose = load_bot(launch.bot, home, self.game)
            self._say(Say(ready=True))
            replied = charged_clock()
            for line in self._requests:
                observed, history, seconds, increment = _REQUEST.decode(line)
                seconds -= charged_clock() - replied + _SECONDS_TO_REPLY
                turn = Turn(self.game, observed, history, rng, seconds, increment)
                self._say(self._answer(choose, turn, home))
                replied = charged_clock()
        except Forfeit as forfeit:
            self._say(Say(fault=forfeit.kind, reason=forfeit.reason))
        except BaseException as error:
            kind, reason = describe_failure(error, home)
            self._say(Say(fault=kind, reason=reason))

    def _answer(self, choose: Any, turn: Turn, home: Path) -> Say:
        turn.on_proposal = functools.partial(self._propose, turn)
        self._proposed = Say()
        try:
            self._is_thinking = True
            try:
                action = choose(turn)
            finally:
                self._is_thinking = False
        except TimeUp as late:
            if turn.proposal is None:
                where = describe_failure(late, home)[1].rpartition("\n")[0]
                os.write(2, f"Time ran out here. {where}\n".encode())
            return Say(action=None)
        if action is None and turn.proposal is not None:
            action = turn.proposal
        return Say(action=_plain(action), notes=plain_notes(turn.notes))

    def _propose(self, turn: Turn, action: Any) -> None:
        """A proposal carries the notes so far, since the bot may never return to send them."""
        proposal = Say(propose=_plain(action), notes=plain_notes(turn.notes))
        if proposal != self._proposed:
            self._proposed = proposal
            self._say(proposal)

    def _interrupt(self, *_: object) -> None:
        if self._is_thinking:
            self._is_thinking = False
            self._say(Say(event="interrupted"))
            raise TimeUp

    def _on_compile(self) -> None:
        if self._is_thinking:
            self._say(Say(event="compiling"))

    def _borrow(self, is_allowed: bool, what: str) -> None:
        if not is_allowed:
            raise borrowing.RefusedError(what)
        self._say(Say(event="borrowed"))

    def _say(self, message: Say) -> None:
        self._replies.write(msgspec.json.encode(message) + b"\n")


class _CompileListener(event.Listener):
    def __init__(self, on_start: Callable[[], None]) -> None:
        self._on_start = on_start

    def on_start(self, _: object) -> None:
        self._on_start()

    def on_end(self, _: object) -> None:
        pass


def _signal_main_thread() -> None:
    """Unlike `_thread.interrupt_main`, a real signal also wakes a thread that sleeps."""
    if sys.platform == "win32":
        signal.raise_signal(_TIME_UP)
    else:
        signal.pthread_kill(threading.main_thread().ident or 0, _TIME_UP)


def _plain(action: Any) -> int | str | None:
    """An action as an int or text. Anything else becomes its repr, for the referee to quote."""
    if action is None or (isinstance(action, str) and action.isascii()):
        return action and str(action[:100])
    with contextlib.suppress(TypeError):
        if not isinstance(action, bool) and abs(operator.index(action)) < 1 << 31:
            return operator.index(action)
    return ascii(action)[:100]
