"""Following all the processes that a bot starts, with ptrace, so that each one is charged.

A parent can tell the kernel to discard its children's accounts, and a child can come and go
between two looks at /proc. But a traced process that has ended stays until its tracer has seen it.
The seccomp filter lets only a traced process start another or send a signal.
"""

import contextlib
import ctypes
import functools
import os
import platform
import signal
import struct
import subprocess
import threading

from arena.bots.sandbox import procfs

MAX_PROCESSES = 64
_SECONDS_TO_STOP = 0.05
_LEDGER = struct.Struct(f"d{MAX_PROCESSES}i")  # the seconds of those that ended, and who is alive

_libc = ctypes.CDLL(None, use_errno=True)
_libc.ptrace.argtypes = (ctypes.c_long, ctypes.c_long, ctypes.c_void_p, ctypes.c_void_p)
_libc.ptrace.restype = ctypes.c_long

_CONT, _GETREGSET, _SETREGSET, _SEIZE, _LISTEN = 7, 0x4204, 0x4205, 0x4206, 0x4208
_GET_SYSCALL_INFO = 0x420E
_TRACE_FORK, _TRACE_VFORK, _TRACE_CLONE, _TRACE_SECCOMP, _EXIT_KILL = 2, 4, 8, 0x80, 0x100000
_OPTIONS = _TRACE_FORK | _TRACE_VFORK | _TRACE_CLONE | _TRACE_SECCOMP | _EXIT_KILL
_EVENT_SECCOMP, _EVENT_STOP = 7, 128
_OUR_TRACEES = 0x40000000 | 0x20000000  # __WALL | __WNOTHREAD
_SYSCALL_INFO = struct.Struct("32x6QI")  # the six arguments, and the seccomp rule's number
_GENERAL_REGISTERS, _NO_PROCESS = 1, 0x7FFFFFFF
_FIRST_ARGUMENT = {"x86_64": 14, "aarch64": 0}.get(platform.machine())  # among those registers


class Family:
    """A process and its descendants. A thread of ours traces them, until they have all ended."""

    def __init__(self, root: int, *, is_limited: bool) -> None:
        self._root, self._is_limited = root, is_limited
        self.pids = frozenset([root])
        """The processes that are alive."""
        self.is_too_large = False
        self.was_killed = False
        """Whether a process died of a SIGKILL that neither we nor the family sent."""
        self.events = 0
        """How often a member has had to wait for us."""
        self.ledger = os.memfd_create("ledger")
        """A file from which members can work out their CPU time, with `read_ledger`."""
        self._ended_seconds = 0.0
        self._unreaped: set[int] = set()
        self._stopped: set[int] = set()
        self._is_paused = self._is_ending = self._has_sent_kill = False
        self._changed = threading.Condition()
        self._write_ledger()
        self._thread = threading.Thread(target=self._follow, daemon=True)
        with self._changed:
            self._thread.start()
            self._changed.wait()

    def cpu_seconds(self) -> float:
        with self._changed:
            return self._ended_seconds + sum(map(procfs.cpu_seconds, self.pids))

    def pause(self) -> None:
        with self._changed:
            self._is_paused = True
            os.killpg(self._root, signal.SIGSTOP)
            # One that takes longer is waiting for a core, and so its clock is up to date.
            self._changed.wait_for(lambda: self.pids <= self._stopped, _SECONDS_TO_STOP)

    def resume(self) -> None:
        with self._changed:
            self._is_paused = False
            self._stopped.clear()
            os.killpg(self._root, signal.SIGCONT)

    def kill(self) -> None:
        with self._changed:
            if not (self._is_ending or self._has_sent_kill):
                self.was_killed |= any(map(procfs.died_of_sigkill, self.pids))
            self._is_ending = True
            for pid in self.pids:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)

    def close(self) -> None:
        self.kill()
        self._thread.join()
        os.close(self.ledger)

    def _follow(self) -> None:
        with self._changed:
            self._seize()
            self._changed.notify()
        with contextlib.suppress(ChildProcessError):
            while event := os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOWAIT | _OUR_TRACEES):
                # A thread that runs another program can change its id under our hands.
                with self._changed, contextlib.suppress(OSError):
                    self._attend(event.si_pid)

    def _seize(self) -> None:
        """Threads that start from now on are traced with their parents."""
        tried: set[str] = set()
        while threads := set(os.listdir(f"/proc/{self._root}/task")) - tried:
            tried |= threads
            seized = [_libc.ptrace(_SEIZE, int(thread), 0, _OPTIONS) == 0 for thread in threads]
            if not any(seized):
                break

    def _attend(self, tid: int) -> None:
        """Deal with a thread that has stopped or ended. A process goes by its first thread's id."""
        self.events += 1
        try:
            seconds = procfs.cpu_seconds(tid)
        except OSError:
            seconds = None  # any other thread
        if seconds is not None and tid not in self.pids:
            self._count_birth(tid)
        found, status = os.waitpid(tid, os.WNOHANG | _OUR_TRACEES)
        if found and os.WIFSTOPPED(status):
            self._let_go(tid, status >> 16, os.WSTOPSIG(status))
        elif found and seconds is not None:
            self._count_death(tid, seconds, status)

    def _count_birth(self, pid: int) -> None:
        self.pids |= {pid}
        self._write_ledger()
        self._unreaped = set(filter(self._is_member, self._unreaped)) - self.pids
        count = len(self.pids) + len(self._unreaped)
        self.is_too_large |= self._is_limited and count > MAX_PROCESSES
        if self.is_too_large or self._is_ending:
            self.kill()

    def _count_death(self, pid: int, seconds: float, status: int) -> None:
        self.pids -= {pid}
        self._ended_seconds += seconds
        self._write_ledger()
        self._unreaped.add(pid)
        if os.waitstatus_to_exitcode(status) == -signal.SIGKILL:
            self.was_killed |= not (self._is_ending or self._has_sent_kill)
        if pid == self._root:  # or else its children would keep its pipes open
            self.kill()
        self._changed.notify()

    def _let_go(self, tid: int, event: int, number: int) -> None:
        """Continue a thread from a ptrace stop, unless it is being paused."""
        if event == _EVENT_STOP and number != signal.SIGTRAP:  # it is to stay stopped
            _libc.ptrace(_LISTEN, tid, 0, 0)
            self._stopped.add(tid)
            self._changed.notify()
            return
        if event == _EVENT_STOP and self._is_paused:  # another member may have woken it
            self._stopped.discard(tid)
            os.kill(tid, signal.SIGSTOP)
        elif event == _EVENT_SECCOMP:
            self._vet_signal(tid)
        _libc.ptrace(_CONT, tid, 0, 0 if event else number)

    def _vet_signal(self, tid: int) -> None:
        """Let a signal through only if its target is in the family.

        The seccomp rule's number says which argument of the call is the signal.
        """
        info = ctypes.create_string_buffer(_SYSCALL_INFO.size)
        _libc.ptrace(_GET_SYSCALL_INFO, tid, len(info), info)
        *arguments, place = _SYSCALL_INFO.unpack(info)
        if not place:
            return  # a fork
        target, number = (ctypes.c_int(arguments[i]).value for i in (0, place))
        if target in (0, -self._root) or (target > 0 and self._is_member(target)):
            self._has_sent_kill |= number == signal.SIGKILL
        elif not _set_first_argument(tid, _NO_PROCESS):
            self.kill()

    def _is_member(self, pid: int) -> bool:
        with contextlib.suppress(ProcessLookupError):
            return os.getpgid(pid) == self._root
        return False

    def _write_ledger(self) -> None:
        pids = [*self.pids, *[0] * MAX_PROCESSES][:MAX_PROCESSES]
        os.pwrite(self.ledger, _LEDGER.pack(self._ended_seconds, *pids), 0)


def read_ledger(ledger: int) -> float:
    """The CPU time of a whole family, as one of its members can know it."""
    seconds, *pids = _LEDGER.unpack(os.pread(ledger, _LEDGER.size, 0))
    for pid in filter(None, pids):
        with contextlib.suppress(OSError):  # it has only just ended
            seconds += procfs.cpu_seconds(pid)
    return seconds


def _set_first_argument(tid: int, value: int) -> bool:
    registers = (ctypes.c_uint64 * 64)()
    span = (ctypes.c_size_t * 2)(ctypes.addressof(registers), ctypes.sizeof(registers))
    if _FIRST_ARGUMENT is None or _libc.ptrace(_GETREGSET, tid, _GENERAL_REGISTERS, span):
        return False
    registers[_FIRST_ARGUMENT] = value
    return _libc.ptrace(_SETREGSET, tid, _GENERAL_REGISTERS, span) == 0


@functools.cache
def can_trace() -> bool:
    """Whether ptrace works here. Emulators, debuggers and some hardened systems forbid it."""
    with subprocess.Popen("/bin/sh", stdin=subprocess.PIPE) as child:
        is_seized = _libc.ptrace(_SEIZE, child.pid, 0, 0) == 0
        child.kill()
    return is_seized
