"""What a process sets for itself on Linux: its resource limits, its memory and how it ends."""

import contextlib
import ctypes
import os
import resource
import signal
from pathlib import Path

libc = ctypes.CDLL(None, use_errno=True)

_PR_SET_PDEATHSIG, _PR_SET_NO_NEW_PRIVS = 1, 38
_MADV_COLLAPSE = 25


def checked(result: int, what: str) -> int:
    """The result of a call into libc, or else an `OSError` that names `what` failed."""
    if result < 0:
        raise OSError(ctypes.get_errno(), f"{what}: {os.strerror(ctypes.get_errno())}")
    return result


def prctl(option: int, *arguments: object) -> None:
    padded = [*arguments, 0, 0, 0, 0][:4]
    words = [ctypes.c_ulong(a) if isinstance(a, int) else a for a in padded]
    checked(libc.prctl(option, *words), "prctl")


def forbid_new_privileges() -> None:
    """Without this, an unprivileged process may use neither Landlock nor seccomp."""
    prctl(_PR_SET_NO_NEW_PRIVS, 1)


def die_with_parent() -> None:
    prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


def die_first_when_memory_runs_out() -> None:
    """Turn the kernel's out-of-memory killer away from the referee."""
    with contextlib.suppress(OSError), open("/proc/self/oom_score_adj", "wb", 0) as score:
        score.write(b"1000")


def use_huge_pages() -> None:
    """Put this process's heap in 2 MB pages, which are quicker to fork and to give back.

    A child still copies only the 4 KB that it writes to. Linux before 6.1 ignores this.
    """
    for line in Path("/proc/self/maps").read_bytes().splitlines():
        span, rights, _, _, _, *name = line.split()
        if rights == b"rw-p" and name in ([], [b"[heap]"]):
            start, end = (int(address, 16) for address in span.split(b"-"))
            libc.madvise(ctypes.c_void_p(start), ctypes.c_size_t(end - start), _MADV_COLLAPSE)


def limit_resources(*, file_bytes: int) -> None:
    limits = {"CORE": 0, "NOFILE": 256, "FSIZE": file_bytes}
    for name, value in limits.items():
        try:
            resource.setrlimit(getattr(resource, f"RLIMIT_{name}"), (value, value))
        except ValueError:
            raise OSError(f"ulimit sets RLIMIT_{name} below the {value:,} that bots get") from None


def check_address_space(megabytes: int) -> None:
    """Make sure that no `ulimit` keeps this process from using that much more memory."""
    for kind, flag, field in ((resource.RLIMIT_AS, "-v", 0), (resource.RLIMIT_DATA, "-d", 5)):
        soft, hard = resource.getrlimit(kind)
        if soft == resource.RLIM_INFINITY:
            continue
        resource.setrlimit(kind, (hard, hard))
        mapped = int(Path("/proc/self/statm").read_bytes().split()[field]) * resource.getpagesize()
        if hard != resource.RLIM_INFINITY and (room := (hard - mapped) >> 20) < megabytes:
            raise OSError(
                f"`ulimit {flag} {hard >> 10}` leaves a bot {room:,} MB of its {megabytes:,} MB of "
                "memory. Raise that limit, or lower --memory"
            )
