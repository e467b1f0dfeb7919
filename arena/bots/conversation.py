"""Asking a bot's process a question and waiting for its answer, within its time limit."""

import os
import signal
import sys
import time
from collections.abc import Callable
from typing import NamedTuple

from arena.bots.messages import MAX_LINE_BYTES, MAX_LINES_A_MOVE
from arena.bots.process import BotProcess
from arena.play.seat import Forfeit, HostError, overrun

START_SECONDS = 60
# For a bot that sleeps: it may do so for this many times its limit, and at least this long.
_WALL_FACTOR, _LEAST_WALL_SECONDS = 10, 2
_SECONDS_BETWEEN_AUDITS = 0.01
_SHORTEST_WAIT = 0.0004
_STALL_SECONDS = 0.2
_SECONDS_BETWEEN_LOOKS = 0.05  # at whether the bot sleeps, and at how long we have queued

Listener = Callable[[bytes], bool]
"""Takes one line from the bot, and says whether that completes the answer."""


class Timing(NamedTuple):
    """How one question went: the seconds charged, the seconds that passed, and the outcome."""

    cpu: float
    wall: float
    is_answered: bool
    late: Forfeit | HostError | None
    """None if the answer came in time. Otherwise the error to raise, unless a proposal stands."""


class Conversation:
    """Questions to one process. It runs only while it is asked, and pays for all that it runs."""

    def __init__(self, process: BotProcess) -> None:
        self.process = process
        self._charged, self._unaudited, self._unread, self._lines = 0.0, 0.0, b"", 0

    def start(self, question: bytes, hear: Listener) -> None:
        """Ask the first question. The bot has `START_SECONDS` to load and answer, off its clock."""
        late = self.ask(question, START_SECONDS, hear, patience=START_SECONDS).late
        if isinstance(late, Forfeit):
            self.process.check_host()
            raise Forfeit("timeout", f"it did not start within {START_SECONDS} s.")
        if late:
            raise late

    def ask(self, question: bytes, seconds: float, hear: Listener, patience: float = 0) -> Timing:
        """Pass each line to `hear` until the answer is complete, or `seconds` have been used.

        `patience` is how long the bot may sleep or wait, which costs it no CPU time.
        """
        patience = patience or max(_WALL_FACTOR * seconds, _LEAST_WALL_SECONDS)
        watch = _Watch(self.process, self._charged + seconds, seconds, patience)
        self._lines = 0
        self.process.send(question)
        self.process.resume()
        try:
            while not (is_answered := self._hear_lines(hear)) and not watch.is_up():
                self._take(watch.receive())
            cpu, wall = self._stop(), time.perf_counter() - watch.started
            self._unaudited += wall
            if self._unaudited > _SECONDS_BETWEEN_AUDITS:  # however short each move is
                self._unaudited = 0
                self.process.audit()
        except Forfeit as forfeit:
            forfeit.cpu = self._stop()
            self.process.check_host()
            raise
        if is_answered and cpu <= seconds:
            return Timing(cpu, wall, is_answered, late=None)
        if watch.stall:
            stall = HostError(f"the machine stood still for {watch.stall:.1f} s")
            return Timing(cpu, wall, is_answered, stall)
        reason = overrun(cpu, seconds)
        if cpu <= seconds:
            reason = f"gave no answer in {wall:.1f} s, most of it asleep or waiting"
        return Timing(cpu, wall, is_answered, Forfeit("timeout", reason, cpu=cpu))

    def _stop(self) -> float:
        """Pause the bot, and return what it has been charged since the last question."""
        before, self._charged = self._charged, self.process.pause()
        return self._charged - before

    def _take(self, data: bytes | None) -> None:
        """Buffer what `receive` returned. The end of the output is a crash."""
        if data == b"":
            self.process.audit()  # it may have been ended for going over a limit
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


class ProcessSeat:
    """What all seats with a process share, whichever protocol they speak."""

    def __init__(self, process: BotProcess) -> None:
        self._process = process
        self._conversation = Conversation(process)

    @property
    def uses_agents(self) -> bool:
        return self._process.uses_agents

    def close(self) -> str:
        self._process.close()
        return self._process.log


class _Watch:
    """Decides when to stop waiting for one answer, and audits the bot meanwhile."""

    def __init__(self, process: BotProcess, limit: float, seconds: float, patience: float) -> None:
        """`limit` is the process's total charge at which its time is up."""
        self._process, self._limit = process, limit
        self.started = now = time.perf_counter()
        self._due, self._patience = now + seconds, patience
        self._last_audit = self._last_look = now
        self.stall = 0.0
        """The longest time for which the whole machine has stood still, if it has."""

    def receive(self) -> bytes | None:
        """Wait for output until the next check is due, and note if we woke up far too late."""
        before = time.perf_counter()
        wait = max(min(self._due, self._last_audit + _SECONDS_BETWEEN_AUDITS) - before, 0)
        queued = _RUN_QUEUE.recent_seconds(before)
        data = self._process.receive(wait)
        if (overslept := time.perf_counter() - before - wait) > _STALL_SECONDS:
            # A bot can keep the cores busy, so our waiting for one proves nothing.
            overslept -= _RUN_QUEUE.seconds() - queued
            self.stall = max(self.stall, overslept * (overslept > _STALL_SECONDS))
        return data

    def is_up(self) -> bool:
        """Whether the bot has used up its CPU time, or slept for too long."""
        process, now = self._process, time.perf_counter()
        if now >= self._due:  # one thread cannot have used its time any sooner
            if (left := self._limit - process.pause()) < 0:
                return True
            process.resume()
            self._due = time.perf_counter() + max(left, _SHORTEST_WAIT)
        if now < self._last_audit + _SECONDS_BETWEEN_AUDITS:
            return False
        self._last_audit = now
        if (elapsed := now - self._last_look) > _SECONDS_BETWEEN_LOOKS:
            self._last_look = now
            if process.is_asleep():  # which it is not while it waits for a core
                self._patience -= min(elapsed, _STALL_SECONDS)
        return process.audit() > self._limit or self._patience < 0


class _RunQueue:
    """How long the referee's process has had to wait for a core, in all."""

    _read_at = _seconds = 0.0

    def seconds(self) -> float:
        if sys.platform != "linux":
            return 0.0
        from arena.bots.sandbox.procfs import queued_seconds  # noqa: PLC0415

        return queued_seconds(os.getpid())

    def recent_seconds(self, now: float) -> float:
        """Like `seconds`, but read from /proc only now and then."""
        if now > self._read_at + _SECONDS_BETWEEN_LOOKS:
            self._read_at, self._seconds = now, self.seconds()
        return self._seconds


_RUN_QUEUE = _RunQueue()
