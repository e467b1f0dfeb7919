"""Asking a bot's process something, on its clock."""

import signal
import time
from collections.abc import Callable
from typing import NamedTuple

from arena.bots.messages import MAX_LINE_BYTES, MAX_LINES_A_MOVE
from arena.bots.process import BotProcess
from arena.play.seat import Forfeit, overrun

START_SECONDS = 60
# For a bot that sleeps: this many times its limit by the wall clock, and at least this long.
_WALL_FACTOR, _LEAST_WALL_SECONDS = 10, 2
_SECONDS_BETWEEN_AUDITS = 0.01
_SHORTEST_WAIT = 0.0004
_STALL_SECONDS = 0.25

Listener = Callable[[bytes], bool]
"""Takes one line from the bot, and says whether that completes the answer."""


class Timing(NamedTuple):
    cpu: float
    wall: float
    is_answered: bool
    late: Forfeit | None


class Conversation:
    """A bot runs only while it is being asked, and is charged from one stop to the next."""

    def __init__(self, process: BotProcess) -> None:
        self.process = process
        self._charged, self._unaudited, self._unread, self._lines = 0.0, 0.0, b"", 0

    def start(self, question: bytes, hear: Listener) -> None:
        """The first question, which has a generous budget of its own."""
        if late := self.ask(question, START_SECONDS, hear, patience=START_SECONDS).late:
            reason = f"it did not start within {START_SECONDS} s."
            raise Forfeit("timeout", reason, stalled=late.stalled)

    def ask(self, question: bytes, seconds: float, hear: Listener, patience: float = 0) -> Timing:
        """Pass each line to `hear` until the answer is complete, or `seconds` have been used."""
        patience = patience or max(_WALL_FACTOR * seconds, _LEAST_WALL_SECONDS)
        watch = _Watch(self.process, self._charged + seconds, seconds, patience)
        self._lines = 0
        self.process.send(question)
        self.process.resume()
        while not (is_answered := self._hear_lines(hear)) and not watch.is_up():
            self._take(watch.receive())
        charged = self.process.pause()
        wall = time.perf_counter() - watch.started
        cpu, self._charged = charged - self._charged, charged
        self._unaudited += wall
        if self._unaudited > _SECONDS_BETWEEN_AUDITS:  # however short each move is
            self._unaudited = 0
            self.process.audit()
        if is_answered and cpu <= seconds:
            return Timing(cpu, wall, is_answered, late=None)
        reason = overrun(cpu, seconds)
        if cpu <= seconds:
            reason = f"gave no answer in {wall:.1f} s, most of it asleep or waiting"
        return Timing(cpu, wall, is_answered, Forfeit("timeout", reason, stalled=watch.stalled))

    def _take(self, data: bytes | None) -> None:
        if data == b"":
            status = self.process.end()
            how = f"exit status {status}" if status >= 0 else signal.strsignal(-status)
            raise Forfeit(
                "crash", f"{self.process.log.rstrip()}\nIts process ended ({how}).".lstrip()
            )
        self._unread += data or b""

    def _hear_lines(self, hear: Listener) -> bool:
        start, is_answered = 0, False
        while not is_answered and (end := self._unread.find(b"\n", start)) >= 0:
            self._lines += 1
            is_answered = hear(self._unread[start:end].rstrip(b"\r"))
            start = end + 1
        self._unread = self._unread[start:]
        if self._lines > MAX_LINES_A_MOVE or len(self._unread) > MAX_LINE_BYTES:
            limits = f"{MAX_LINES_A_MOVE:,} lines a move, of {MAX_LINE_BYTES:,} bytes each"
            raise Forfeit("illegal", f"it flooded the protocol, which allows {limits}.")
        return is_answered


class _Watch:
    """The clocks of one question."""

    def __init__(self, process: BotProcess, limit: float, seconds: float, patience: float) -> None:
        """`limit` is the process's total charge at which its time is up."""
        self._process, self._limit = process, limit
        self.started = now = time.perf_counter()
        self._due, self._give_up = now + seconds, now + patience
        self._next_audit = now + _SECONDS_BETWEEN_AUDITS
        self._queued: float | None = None
        self.stalled = False

    def receive(self) -> bytes | None:
        before = time.perf_counter()
        wait = max(min(self._due, self._next_audit) - before, 0)
        data = self._process.receive(wait)
        self.stalled |= time.perf_counter() - before > wait + _STALL_SECONDS
        return data

    def is_up(self) -> bool:
        process, now = self._process, time.perf_counter()
        if now >= self._due:  # one thread cannot have used its time any sooner
            if (left := self._limit - process.pause()) < 0:
                return True
            process.resume()
            self._due = time.perf_counter() + max(left, _SHORTEST_WAIT)
        if now < self._next_audit:
            return False
        self._next_audit = now + _SECONDS_BETWEEN_AUDITS
        if self._queued is None:
            self._queued = process.queued()
        if process.audit() > self._limit:
            return True
        return now > self._give_up and now > self._give_up + process.queued() - self._queued
