"""A bot's process on Linux: forked warm, stopped between its moves, and charged its CPU time."""

import contextlib
import ctypes
import os
import select
import signal
import socket
import time
from pathlib import Path

import msgspec

from arena.bots import borrowing
from arena.bots.folder import MAX_ADDED_BYTES, MAX_ADDED_FILES
from arena.bots.launch import Hosting
from arena.bots.messages import HANDED_OVER, TRACE_ME
from arena.bots.process import BotProcess
from arena.bots.sandbox import procfs
from arena.bots.sandbox.family import MAX_PROCESSES, Family
from arena.bots.sandbox.fork_client import fork_server_for, last_line
from arena.bots.submissions.specs import Bot
from arena.play.seat import Forfeit, HostError

MAX_THREADS = 256
_CHUNK = 1 << 16
_SECONDS_TO_STOP = 0.05
_CPU_BETWEEN_CHECKS = 0.005
_SHARE_FOR_SLOW_CHECKS = 0.2  # of the referee's time, for a large folder or much shared memory
_signal_thread = ctypes.CDLL(None).tgkill


class ForkedProcess(BotProcess):
    def __init__(self, bot: Bot, home: Path, seed: int, hosting: Hosting, spec: str) -> None:
        self._server = fork_server_for(bot, hosting, spec)
        super().__init__(bot, home, seed, hosting, self._server.folder)
        self._pid, self._pipes = self._server.take()
        self._to_bot, self._from_bot, self._from_log, self._notices = self._pipes
        os.set_blocking(self._to_bot, False)
        os.set_blocking(self._from_log, False)
        self._sources = [self._from_bot, self._notices]
        self._is_log_busy = False
        self._unsent = b""
        self._status: int | None = None
        self._family: Family | None = None
        self._is_handed_over = self._was_killed = False
        self._charged = self._checked = self._next_slow_check = 0.0
        self._events = 0
        if bot.kind != "python":
            self._family = Family(self._pid, is_limited=self.launch.hosting.sandbox)
        self.send(msgspec.json.encode(self.launch) + b"\n")
        if self._family:  # the greeting must wait until the program is there to read it
            self._read_notices()

    def send(self, data: bytes) -> None:
        self._unsent += data
        try:
            self._unsent = self._unsent[os.write(self._to_bot, self._unsent) :]
        except BlockingIOError:
            pass
        except BrokenPipeError:
            self._unsent = b""

    def receive(self, timeout: float) -> bytes | None:
        # Waking us costs the bot more than its print does, so the log is watched only in a flood.
        sources = self._sources + [self._from_log] * self._is_log_busy
        # Unlike poll, select can wait for less than a millisecond.
        readable, writable, _ = select.select(
            sources, [self._to_bot] * bool(self._unsent), [], timeout
        )
        if writable:
            self.send(b"")
        if self._is_log_busy or not readable:
            self._read_log()
        if self._notices in readable:
            self._read_notices()
        return os.read(self._from_bot, _CHUNK) if self._from_bot in readable else None

    def pause(self) -> float:
        """Stop the bot, and wait until it is off its core: only then is its CPU clock exact."""
        if self._status is not None:
            return self._charged
        with contextlib.suppress(ProcessLookupError):  # it has gone with its server
            if self._family:
                self._family.pause()
            else:
                is_running = procfs.status(self._pid).is_running
                os.killpg(self._pid, signal.SIGSTOP)
                deadline = time.perf_counter() + _SECONDS_TO_STOP
                # One that takes longer is waiting for a core, and so its clock is up to date.
                while is_running and time.perf_counter() < deadline:
                    os.sched_yield()
                    is_running = procfs.status(self._pid).is_running
        return self._charge()

    def resume(self) -> None:
        with contextlib.suppress(ProcessLookupError):
            if self._family:
                self._family.resume()
            else:
                os.killpg(self._pid, signal.SIGCONT)

    def interrupt(self) -> None:
        _signal_thread(self._pid, self._pid, signal.SIGUSR1)

    def audit(self) -> float:
        if self._family and self._family.is_too_large:
            raise Forfeit("memory", f"it started more than {MAX_PROCESSES} processes.")
        # A bot that has hardly run cannot have taken much more of anything.
        if self._charge() > self._checked + _CPU_BETWEEN_CHECKS and self.launch.hosting.sandbox:
            self._check_limits()
        return self._charged

    def is_asleep(self) -> bool:
        if self._family and self._family.events != self._events:
            self._events = self._family.events
            return False
        return not any(map(procfs.is_runnable, self._pids))

    def end(self) -> int:
        if self._status is None:
            self._status = -signal.SIGKILL
            if self._family:
                self._family.kill()
            else:  # in the sandbox, a bot that is not traced has no way to send a signal
                self._was_killed = procfs.died_of_sigkill(self._pid)
            self._status = self._server.end(self._pid, report=True)
            self._drain()
        return self._status

    def check_host(self) -> None:
        self._drain()
        if not self._is_handed_over:
            raise HostError(f"a bot's process could not be set up: {last_line(self.log)}")
        if not self._server.is_working:
            raise HostError("the process that starts bots was ended from outside")
        was_killed = self._family.was_killed if self._family else self._was_killed
        if was_killed and self.launch.hosting.sandbox:
            raise HostError(
                "a bot was killed from outside, as happens when the machine runs out of memory"
            )
        if os.statvfs(self._server.folder).f_flag & os.ST_NOEXEC and self._family:
            raise HostError(f"programs cannot run in {self._server.folder.parent}. Set TMPDIR")
        if not self._is_over_quota():
            super().check_host()

    def close(self) -> None:
        if self._family:
            self._family.close()
            self.uses_agents |= os.path.lexists(os.path.join(self.folder.path, borrowing.MARK))
        if self._status is None:
            self._status = -signal.SIGKILL
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self._pid, signal.SIGKILL)
            self._drain()
            self._server.end(self._pid, report=False)
        for pipe in self._pipes:
            os.close(pipe)
        self.folder.remove()

    @property
    def _pids(self) -> frozenset[int]:
        return self._family.pids if self._family else frozenset([self._pid])

    def _charge(self) -> float:
        with contextlib.suppress(OSError):  # it has ended
            family = self._family
            self._charged = family.cpu_seconds() if family else procfs.cpu_seconds(self._pid)
        return self._charged

    def _check_limits(self) -> None:
        statuses = list(map(procfs.status, self._pids))
        if sum(status.threads for status in statuses) > MAX_THREADS:
            raise Forfeit("memory", f"it started more than {MAX_THREADS} threads.")
        started = time.perf_counter()
        if started < self._next_slow_check:
            return
        self._checked, spent = self._charged, time.thread_time()
        if self._is_over_memory(sum(status.resident_bytes for status in statuses)):
            megabytes = self.launch.hosting.memory
            raise Forfeit("memory", f"it used more than {megabytes} MB of memory.")
        if self._is_over_quota():
            limits = f"{MAX_ADDED_BYTES >> 20} MB or {MAX_ADDED_FILES:,} files"
            raise Forfeit("memory", f"it added more than {limits} to its folder.")
        self._next_slow_check = started + (time.thread_time() - spent) / _SHARE_FOR_SLOW_CHECKS

    def _is_over_memory(self, resident_bytes: int) -> bool:
        """Forked processes share pages, so the quick sum of what is resident can be too high."""
        limit = self.launch.hosting.memory << 20
        if resident_bytes > limit and self.launch.bot.kind == "python":
            limit += procfs.proportional_bytes(self._server.process.pid)
        return resident_bytes > limit and sum(map(procfs.proportional_bytes, self._pids)) > limit

    def _is_over_quota(self) -> bool:
        held: dict[int, int | None] = {}
        if self.folder.is_over_quota():
            return True
        for pid in self._pids if self.folder.has_changed else ():
            held |= procfs.deleted_files(pid, self.folder.path)
        sizes = (MAX_ADDED_BYTES // 4 if size is None else size for size in held.values())
        return bool(held) and self.folder.is_over_quota(sum(sizes))

    def _read_notices(self) -> None:
        notices = os.read(self._notices, _CHUNK)
        self._is_handed_over |= notices.startswith(HANDED_OVER)
        if TRACE_ME in notices or not notices:
            self._sources.remove(self._notices)
        if TRACE_ME in notices and self._status is None and not self._family:
            self._family = Family(self._pid, is_limited=self.launch.hosting.sandbox)
            with contextlib.suppress(OSError), socket.socket(fileno=os.dup(self._notices)) as bot:
                socket.send_fds(bot, [TRACE_ME], [self._family.ledger])

    def _read_log(self) -> None:
        data = b""
        with contextlib.suppress(BlockingIOError):
            data = os.read(self._from_log, _CHUNK)
        self.keep_log(data)
        self._is_log_busy = len(data) >= select.PIPE_BUF

    def _drain(self) -> None:
        """Read the log, and any notice that is still waiting."""
        self._read_log()
        if not self._is_handed_over and self._notices in select.select(self._sources, [], [], 0)[0]:
            self._read_notices()
