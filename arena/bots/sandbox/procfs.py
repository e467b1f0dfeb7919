"""What Linux tells of a process from outside: its CPU time, its state and its memory."""

import contextlib
import ctypes
import os
import re
import resource
import signal
import stat
import time
from collections.abc import Iterator
from typing import NamedTuple

_PAGE = resource.getpagesize()
_current_core = ctypes.CDLL(None).sched_getcpu
_UNRECLAIMABLE = re.compile(rb"^(?:Pss_Anon|Pss_Shmem|SwapPss): +(\d+)", re.MULTILINE)


class Status(NamedTuple):
    is_running: bool
    """Whether it is on a core now, or else waiting for one other than ours."""
    threads: int
    resident_bytes: int


def status(pid: int) -> Status:
    """A process's state, or all zeros if it is gone."""
    try:
        fields = _fields(_read(f"/proc/{pid}/stat"))
    except OSError:
        return Status(False, 0, 0)
    is_running = fields[0] == b"R" and int(fields[36]) != _current_core()
    return Status(is_running, int(fields[17]), int(fields[21]) * _PAGE)


def cpu_seconds(pid: int) -> float:
    """The CPU time of all of a process's threads. It is exact while none of them is running."""
    return time.clock_gettime(~pid << 3 | 2)  # what clock_getcpuclockid computes


def died_of_sigkill(pid: int) -> bool:
    """Whether SIGKILL ended a process. It shows before its pipes close, and until it is reaped."""
    with contextlib.suppress(OSError):
        return int(_read(f"/proc/{pid}/stat").rpartition(b" ")[2]) == signal.SIGKILL
    return False


def is_runnable(pid: int) -> bool:
    """Whether any of a process's threads has a core or is waiting for one."""
    return any(_fields(text)[0] == b"R" for text in _of_threads(pid, "stat"))


def queued_seconds(pid: int) -> float:
    """How long a process's threads have been ready to run, but had to wait for a core."""
    return sum(int(text.split()[1]) for text in _of_threads(pid, "schedstat")) / 1e9


def proportional_bytes(pid: int) -> int:
    """A process's memory without mapped files, and with each shared page split among its users.

    This is slow to count. Where the process hides it, all that is resident counts.
    """
    with contextlib.suppress(OSError):
        if sizes := _UNRECLAIMABLE.findall(_read(f"/proc/{pid}/smaps_rollup")):
            return sum(map(int, sizes)) << 10
    return status(pid).resident_bytes


def deleted_files(pid: int, folder: str) -> dict[int, int | None]:
    """By inode, the size of each deleted file in `folder` that is still held; None if unknown."""
    prefix, found = os.fsencode(folder), dict[int, int | None]()
    with contextlib.suppress(OSError), open(f"/proc/{pid}/maps", "rb") as maps:
        for line in maps.read().splitlines():
            if line.endswith(b"(deleted)") and prefix in line:
                found[int(line.split()[4])] = None
        for descriptor in os.scandir(f"/proc/{pid}/fd"):
            with contextlib.suppress(OSError):
                facts = os.stat(descriptor.path)
                if stat.S_ISREG(facts.st_mode) and facts.st_nlink == 0:
                    found[facts.st_ino] = facts.st_size
    return found


def _fields(stat_line: bytes) -> list[bytes]:
    """The fields of a `stat` line after the process's name, which may hold spaces and brackets."""
    return stat_line.rpartition(b")")[2].split(maxsplit=37)


def _of_threads(pid: int, name: str) -> Iterator[bytes]:
    with contextlib.suppress(OSError):  # it may end at any moment
        for thread in os.listdir(f"/proc/{pid}/task"):
            with contextlib.suppress(OSError):
                yield _read(f"/proc/{pid}/task/{thread}/{name}")


def _read(path: str) -> bytes:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        return os.read(descriptor, 1 << 16)
    finally:
        os.close(descriptor)
