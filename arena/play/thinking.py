"""Asking a Python player for its move, and stopping it when its time is up."""

import _thread
import contextlib
import math
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any

from gamekit.turn import Turn

_SECONDS_BETWEEN_INTERRUPTS = 0.1
_SECONDS_BETWEEN_LOOKS = 0.005
_ALARM = signal.Signals["SIGBREAK" if sys.platform == "win32" else "SIGPROF"]


class TimeUp(BaseException):
    """Raised inside a player that is still thinking after its deadline."""


def answer(choose: Callable[[Turn], Any], turn: Turn) -> Any:
    """What a player returns; or its proposal, if it returns nothing or is interrupted."""
    action = None
    with contextlib.suppress(TimeUp):
        action = choose(turn)
    return turn.proposal if action is None else action


def interruptible(
    choose: Callable[[Turn], Any], *, needs_proposal: bool = False
) -> Callable[[Turn], Any]:
    """Wrap a player of this process so that it is interrupted when its time is up.

    With `needs_proposal`, it is left to think until it has proposed a move, which suits a debugger.
    """

    def think(turn: Turn) -> Any:
        def is_due() -> bool:
            return turn.time_left() < 0 and (turn.proposal is not None or not needs_proposal)

        with time_up_when(is_due, cpu_seconds=turn.time_left()):
            return choose(turn)

    return lambda turn: answer(think, turn)


@contextlib.contextmanager
def time_up_when(is_due: Callable[[], bool], cpu_seconds: float = 0) -> Iterator[None]:
    """Raise `TimeUp` in the block once it is due, and has used `cpu_seconds`.

    Only the main thread can be interrupted.
    """
    if math.isinf(cpu_seconds) or threading.current_thread() is not threading.main_thread():
        yield
        return

    not_before = 0.0

    def interrupt(*_: object) -> None:
        nonlocal not_before
        if time.process_time() >= not_before and is_due():
            not_before = time.process_time() + _SECONDS_BETWEEN_INTERRUPTS  # to let it unwind
            raise TimeUp

    alarms = _alarms_from_a_timer if hasattr(signal, "setitimer") else _alarms_from_a_thread
    before = signal.signal(_ALARM, interrupt)
    try:
        with alarms(max(cpu_seconds, 0)):
            yield
    finally:
        signal.signal(_ALARM, before)


@contextlib.contextmanager
def _alarms_from_a_timer(cpu_seconds: float) -> Iterator[None]:
    try:
        signal.setitimer(signal.ITIMER_PROF, cpu_seconds + 0.001, _SECONDS_BETWEEN_LOOKS)
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


@contextlib.contextmanager
def _alarms_from_a_thread(cpu_seconds: float) -> Iterator[None]:
    """The same alarms on Windows, which has no timer that sends signals."""
    first, has_ended = time.process_time() + cpu_seconds, threading.Event()

    def ring() -> None:
        while not has_ended.wait(_SECONDS_BETWEEN_LOOKS):
            if time.process_time() >= first:
                _thread.interrupt_main(_ALARM)

    thread = threading.Thread(target=ring, daemon=True)
    thread.start()
    try:
        yield
    finally:
        has_ended.set()
        thread.join()
