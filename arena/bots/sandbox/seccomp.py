"""Limiting the system calls that a process can make, with seccomp. It needs no privileges."""

import ctypes
import errno
import fcntl
import functools
import os
import resource
import signal
import socket
import struct
import termios
from collections.abc import Iterator

from arena.bots.sandbox.landlock import LANDLOCK_CALLS
from arena.bots.sandbox.linux import checked, forbid_new_privileges, libc, prctl

_PR_SET_NAME, _PR_GET_NAME, _PR_SET_SECCOMP = 15, 16, 22
_CAPABILITY_VERSION_3, _SECCOMP_MODE_FILTER = 0x20080522, 2
_ALLOW, _FAIL_WITH, _ASK_TRACER = 0x7FFF0000, 0x00050000, 0x7FF00000
_OPTIMIZE, _BINARY_TREE = 8, 2
_NOT_EQUAL, _EQUAL, _MASKED_EQUAL = 1, 4, 7
_CLONE_PARENT, _CLONE_THREAD, _CLONE_UNTRACED = 0x8000, 0x10000, 0x800000
_CLONE_NEW_ANYTHING = 0x7E020080
_INT = 0xFFFFFFFF
_OWN_PID = 0x7A5C3E1F  # stands for a process's id in the filter, until that is known

_ALLOWED_CALLS = """
    access alarm arch_prctl brk chdir clock_getres clock_gettime clock_nanosleep close close_range
    dup dup2 dup3 epoll_create epoll_create1 epoll_ctl epoll_pwait epoll_pwait2 epoll_wait eventfd
    eventfd2 execve exit exit_group faccessat faccessat2 fadvise64 fchdir fstat fstatfs ftruncate
    futex get_mempolicy getcpu getcwd getdents getdents64 getegid geteuid getgid getgroups getitimer
    getpgid getpgrp getpid getppid getpriority getrandom getresgid getresuid getrlimit getrusage
    getsid getsockname getsockopt gettid gettimeofday getuid lseek lstat madvise membarrier mincore
    mkdir mkdirat mmap mprotect mremap msync munmap nanosleep newfstatat pause pipe pipe2 poll ppoll
    pread64 preadv pselect6 pwrite64 pwritev read readlink readlinkat readv recvfrom recvmsg rename
    renameat renameat2 restart_syscall rmdir rseq rt_sigaction rt_sigpending rt_sigprocmask
    rt_sigreturn rt_sigsuspend rt_sigtimedwait sched_get_priority_max sched_get_priority_min
    sched_getaffinity sched_getparam sched_getscheduler sched_yield select sendfile sendto
    set_robust_list set_tid_address setitimer shutdown sigaltstack stat statfs statx symlink
    symlinkat sysinfo time timerfd_create timerfd_gettime timerfd_settime times umask uname unlink
    unlinkat wait4 waitid write writev
""".split()
# Landlock does not govern these, and locks could carry messages between bots. Ordinary library
# code calls them, so they report success and do nothing.
_IGNORED_CALLS = """
    chmod fchmod fchmodat utime utimes utimensat futimesat flock fsync fdatasync
""".split()
_REFUSED_CALLS = ["socket", "connect", "bind", "ptrace", "setsid", "setpgid", "link", "linkat"]
# Copying a file with its metadata carries on if the file system seems to have no attributes.
_UNSUPPORTED_CALLS = [
    f"{kind}{verb}xattr" for kind in ("", "l", "f") for verb in ("list", "get", "set")
]
# Going over a limit on CPU time brings a SIGKILL, which would pass for the host's.
_ADJUSTABLE_LIMITS = ("AS", "CORE", "DATA", "FSIZE", "NOFILE", "STACK")


class _Comparison(ctypes.Structure):
    _fields_ = (
        ("argument", ctypes.c_uint),
        ("operator", ctypes.c_int),
        ("operand", ctypes.c_uint64),
        ("masked_value", ctypes.c_uint64),
    )


def restrict_calls() -> None:
    """Give up all privileges, and all system calls that a bot has no need of."""
    forbid_new_privileges()
    checked(libc.capset(struct.pack("Ii", _CAPABILITY_VERSION_3, 0), bytes(24)), "capset")
    program = call_filter().replace(struct.pack("I", _OWN_PID), struct.pack("I", os.getpid()))
    code = ctypes.create_string_buffer(program, len(program))
    header = struct.pack("HP", len(program) // 8, ctypes.addressof(code))
    prctl(_PR_SET_SECCOMP, _SECCOMP_MODE_FILTER, header)


@functools.cache
def call_filter() -> bytes:
    """The filter as a BPF program, built with libseccomp."""
    library = ctypes.CDLL("libseccomp.so.2")
    library.seccomp_init.restype = ctypes.c_void_p
    # "Not implemented" makes libraries fall back on older calls, as from clone3 on clone.
    context = ctypes.c_void_p(library.seccomp_init(_FAIL_WITH | errno.ENOSYS))
    library.seccomp_attr_set(context, _OPTIMIZE, _BINARY_TREE)  # quicker to install, and to run
    for action, name, tests in (*_plain_rules(), *_file_rules(), *_process_rules()):
        number = LANDLOCK_CALLS.get(name) or library.seccomp_syscall_resolve_name(name.encode())
        array = (_Comparison * len(tests))(*tests)
        if number >= 0 and library.seccomp_rule_add_array(
            context, action, number, len(tests), array
        ):
            raise OSError(errno.EINVAL, f"libseccomp refused the rule for {name}")
    with open(os.memfd_create("filter"), "rb") as file:
        library.seccomp_export_bpf(context, file.fileno())
        library.seccomp_release(context)
        file.seek(0)
        return file.read()


_Rules = Iterator[tuple[int, str, list[_Comparison]]]
"""An action, a call, and the conditions on its arguments."""


def _has(argument: int, value: int, mask: int = _INT) -> _Comparison:
    """The condition that a call's nth argument, masked, equals `value`."""
    return _Comparison(argument, _MASKED_EQUAL, mask, value)


def _plain_rules() -> _Rules:
    yield from ((_ALLOW, name, []) for name in (*_ALLOWED_CALLS, *LANDLOCK_CALLS))
    yield from ((_FAIL_WITH, name, []) for name in _IGNORED_CALLS)
    yield from ((_FAIL_WITH | errno.EPERM, name, []) for name in _REFUSED_CALLS)
    yield from ((_FAIL_WITH | errno.ENOTSUP, name, []) for name in _UNSUPPORTED_CALLS)


def _file_rules() -> _Rules:
    # Old Landlock lets a read-only open truncate, and a nameless file would escape the quota.
    mask = os.O_ACCMODE | os.O_TRUNC | (os.O_TMPFILE & ~os.O_DIRECTORY)
    for flags in (os.O_RDONLY, *(a | b for a in (os.O_WRONLY, os.O_RDWR) for b in (0, os.O_TRUNC))):
        for name, place in (("open", 1), ("openat", 2)):
            yield _ALLOW, name, [_has(place, flags, mask)]
    for command in ("DUPFD", "DUPFD_CLOEXEC", "GETFD", "SETFD", "GETFL", "SETFL"):
        yield _ALLOW, "fcntl", [_has(1, getattr(fcntl, f"F_{command}"))]
    for lock in (fcntl.F_SETLK, fcntl.F_SETLKW):
        yield _FAIL_WITH, "fcntl", [_has(1, lock)]
    for request in ("TCGETS", "TIOCGWINSZ", "FIONREAD", "FIONBIO", "FIOCLEX", "FIONCLEX"):
        yield _ALLOW, "ioctl", [_has(1, getattr(termios, request))]
    yield _ALLOW, "socketpair", [_has(0, socket.AF_UNIX), _has(1, socket.SOCK_STREAM, 0xF)]


def _process_rules() -> _Rules:
    """Forks and signals go to the tracer, so they fail in a process that is not traced."""
    yield from ((_ALLOW, "prctl", [_has(0, option)]) for option in (_PR_SET_NAME, _PR_GET_NAME))
    for limit in _ADJUSTABLE_LIMITS:
        yield _ALLOW, "prlimit64", [_has(0, 0), _has(1, getattr(resource, f"RLIMIT_{limit}"))]
    yield _ALLOW, "prlimit64", [_has(0, 0), _Comparison(2, _EQUAL, 0)]  # which only reads
    kind = _CLONE_THREAD | _CLONE_PARENT | _CLONE_UNTRACED | _CLONE_NEW_ANYTHING
    yield _ALLOW, "clone", [_has(0, _CLONE_THREAD, kind)]
    # The low byte is the signal that a child's end sends its parent, which could be SIGKILL.
    yield _ASK_TRACER, "clone", [_has(0, signal.SIGCHLD, kind | 0xFF)]
    yield from ((_ASK_TRACER, name, []) for name in ("fork", "vfork"))
    # The tracer is told which argument is the signal. `abort` has to work without one.
    to_itself = _Comparison(0, _EQUAL, _OWN_PID)
    yield _ASK_TRACER | 1, "kill", []
    yield _ASK_TRACER | 2, "tgkill", [_Comparison(0, _NOT_EQUAL, _OWN_PID)]
    yield _ASK_TRACER | 2, "tgkill", [to_itself, _Comparison(2, _NOT_EQUAL, signal.SIGABRT)]
    yield _ALLOW, "tgkill", [to_itself, _Comparison(2, _EQUAL, signal.SIGABRT)]
