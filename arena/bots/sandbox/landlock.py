"""Limiting the files that a process can reach, with Landlock. It needs no privileges."""

import contextlib
import ctypes
import functools
import os
import stat
import struct
from collections.abc import Iterable
from pathlib import Path

from arena.bots.sandbox.linux import checked, forbid_new_privileges, libc

# Landlock's calls have the same numbers on every architecture.
_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
LANDLOCK_CALLS = {"create": _CREATE_RULESET, "add": _ADD_RULE, "restrict": _RESTRICT_SELF}
_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_DIR, _REMOVE_DIR, _REMOVE_FILE = (1 << i for i in range(6))
_MAKE_DIR = 1 << 7
_MAKE_REG = 1 << 8
_MAKE_SYM = 1 << 12
_REFER = 1 << 13
_TRUNCATE = 1 << 14
_READ = _EXECUTE | _READ_FILE | _READ_DIR
_WRITE = _READ | _WRITE_FILE | _REMOVE_DIR | _REMOVE_FILE | _MAKE_DIR | _MAKE_REG | _MAKE_SYM
_WRITE |= _REFER | _TRUNCATE
_FOR_FILES = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE
_SCOPE_SIGNAL, _ABI_WITH_SCOPES = 2, 6

SYSTEM_PATHS = [
    *(f"/{name}" for name in ("bin", "sbin", "lib", "lib64")),
    *(f"/usr/{name}" for name in ("bin", "sbin", "lib", "lib64", "libexec", "games", "share")),
    *(f"/usr/local/{name}" for name in ("bin", "lib", "lib64", "games")),
    *(f"/etc/{name}" for name in ("ld.so.cache", "localtime", "alternatives", "ssl/openssl.cnf")),
    *map(str, Path("/etc").glob("java*")),
    *(f"/proc/{name}" for name in ("cpuinfo", "meminfo", "self")),
    *(f"/dev/{name}" for name in ("zero", "random", "urandom")),
    "/sys/devices/system/cpu",
]
"""What every bot may read: the system's programs and libraries."""


@functools.cache
def landlock_abi() -> int:
    return checked(libc.syscall(_CREATE_RULESET, None, ctypes.c_size_t(0), 1), "Landlock")


class FileRules:
    """A Landlock ruleset. Once it is enforced, the process reaches only what was allowed."""

    def __init__(self, rights: int = -1) -> None:
        """`rights` is a mask of the kinds of access to restrict. By default it is all of them."""
        abi = landlock_abi()
        self._handled = (1 << min(12 + abi, 15)) - 1 & rights
        scopes = _SCOPE_SIGNAL * (abi >= _ABI_WITH_SCOPES and rights == -1)
        rules = struct.pack("QQQ", self._handled, 0, scopes)
        ruleset = libc.syscall(_CREATE_RULESET, rules, ctypes.c_size_t(len(rules)), 0)
        self._ruleset = checked(ruleset, "Landlock")

    def allow(self, paths: Iterable[str | Path], *, write: bool = False) -> None:
        for path in paths:
            try:
                target = os.open(path, os.O_PATH)
            except OSError:
                continue  # not on this system
            rights = (_WRITE if write else _READ) & self._handled
            is_folder = stat.S_ISDIR(os.fstat(target).st_mode)
            rule = struct.pack("=Qi", rights if is_folder else rights & _FOR_FILES, target)
            checked(libc.syscall(_ADD_RULE, self._ruleset, 1, rule, 0), f"Landlock, for {path}")
            os.close(target)

    def enforce(self) -> None:
        checked(libc.syscall(_RESTRICT_SELF, self._ruleset, 0), "Landlock")
        os.close(self._ruleset)


def hide(paths: Iterable[Path], *, but: Iterable[Path]) -> None:
    """Make the files at or below `paths` unreadable, for good, to this process and its descendants.

    Landlock can only allow, so this allows every other entry of each folder above them.
    """
    hidden = {path.resolve() for path in paths}
    above = {parent for path in hidden for parent in path.parents}
    rules = FileRules(_READ_FILE | _REFER)
    for parent in above:
        with contextlib.suppress(PermissionError):
            beside = set(parent.iterdir()) - above - hidden
            rules.allow((path for path in beside if not os.path.islink(path)), write=True)
    rules.allow(but)
    forbid_new_privileges()
    rules.enforce()
