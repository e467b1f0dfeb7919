"""Temporary folders that do not outlast a killed run for long.

Each has a lock file beside it, which its process holds. Any later process of Arena removes the
folders whose locks have come free.
"""

import contextlib
import functools
import os
import stat
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

_PREFIX, _LOCK = "arena-", ".lock"


@contextlib.contextmanager
def temporary_folder() -> Iterator[Path]:
    """A new empty folder, which is removed after the `with` block, or after we are killed."""
    _remove_abandoned(tempfile.gettempdir())
    descriptor, lock = tempfile.mkstemp(_LOCK, _PREFIX)
    folder = Path(os.path.realpath(lock.removesuffix(_LOCK)))
    try:
        if sys.platform != "win32":
            import fcntl  # noqa: PLC0415

            fcntl.flock(descriptor, fcntl.LOCK_EX)
        folder.mkdir(stat.S_IRWXU)  # only now, so that it is never there without its lock held
        yield folder
    finally:
        os.close(descriptor)
        remove_temporary(folder)


def remove_temporary(folder: Path) -> None:
    """Remove a temporary folder and its lock, which stays for as long as the folder does."""
    remove_tree(folder)
    if not folder.exists():
        with contextlib.suppress(OSError):
            os.unlink(f"{folder}{_LOCK}")


def remove_tree(folder: str | Path) -> None:
    """Remove a folder without recursion, however deep or closed a bot has made it."""
    with contextlib.suppress(OSError):
        while entries := list(os.scandir(folder)):
            for entry in entries:
                if not entry.is_dir(follow_symlinks=False):
                    if sys.platform == "win32":  # which does not delete a read-only file
                        os.chmod(entry, stat.S_IWRITE)
                    os.unlink(entry)
                    continue
                os.chmod(entry, stat.S_IRWXU)
                for inner in list(os.scandir(entry)):
                    if inner.is_dir(follow_symlinks=False):
                        os.chmod(inner, stat.S_IRWXU)
                    os.rename(inner, os.path.join(folder, os.urandom(8).hex()))
                os.rmdir(entry)
        os.rmdir(folder)


@functools.cache
def _remove_abandoned(parent: str) -> None:
    for lock in Path(parent).glob(f"{_PREFIX}*{_LOCK}"):
        folder = lock.with_suffix("")
        with contextlib.suppress(OSError):  # it is in use, or already gone
            if _is_own_folder(folder):
                _require_free(lock)
                remove_temporary(folder)


def _is_own_folder(path: Path) -> bool:
    """Whether it is this user's folder, and not a link that another has planted to lead to one."""
    facts = path.lstat()
    return stat.S_ISDIR(facts.st_mode) and (sys.platform == "win32" or facts.st_uid == os.getuid())


def _require_free(lock: Path) -> None:
    """Raise `OSError` if a process holds the lock."""
    if sys.platform == "win32":
        lock.unlink()  # which fails on a file that is open
        lock.touch()
    else:
        import fcntl  # noqa: PLC0415

        with open(os.open(lock, os.O_RDONLY | os.O_NONBLOCK)) as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
