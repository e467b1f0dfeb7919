"""A bot's own folder: a copy of its files that it may change, and that lasts for one game."""

import contextlib
import errno
import functools
import os
import re
import shutil
import stat
import tempfile
from collections.abc import Iterator
from pathlib import Path

from arena.bots.submissions.files import File, digest
from arena.play.seat import HostError
from arena.temporary import remove_tree

MAX_ADDED_BYTES = 64 << 20
MAX_ADDED_FILES = 10_000
_NEARLY_FULL_BYTES = 1 << 20
# What debugging a stored copy, or looking at it, can leave in it.
_CLUTTER = ("__pycache__", ".DS_Store", "Thumbs.db")


class OwnFolder:
    def __init__(self, stored: Path, parent: Path) -> None:
        """Copy the run's `stored` copy of a bot into a new folder in `parent`."""
        self._stored = stored
        self.path = os.path.join(parent, os.urandom(8).hex())
        self.bytes = self._entries = 0
        """The size of the bot's own files."""
        self.has_changed = False
        """Whether `is_over_quota` has seen that the bot made or removed a file."""
        _check_once(stored)
        try:
            self._copy(str(stored), self.path)
        except OSError as error:
            self.remove()
            check_copy(stored)
            raise temporary_folder_error(error) from None

    def _copy(self, source: str, target: str) -> None:
        os.mkdir(target)
        for entry in list(os.scandir(source)):
            copy = os.path.join(target, entry.name)
            self._entries += 1
            if entry.is_dir():
                self._copy(entry.path, copy)
                continue
            facts = entry.stat()
            self.bytes += facts.st_size
            shutil.copyfile(entry.path, copy)
            if facts.st_mode & stat.S_IXUSR:
                os.chmod(copy, stat.S_IRWXU)
        os.utime(target, (0, 0))  # so that any change shows at a glance

    def is_over_quota(self, deleted_bytes: int = 0) -> bool:
        """Whether the bot has added too many bytes or files.

        `deleted_bytes` is the size of the files that it has deleted but still holds open.
        """
        size, count = deleted_bytes - self.bytes, -self._entries
        folders = [self.path]
        for folder in folders:
            try:
                self.has_changed |= os.stat(folder).st_mtime != 0
                for entry in os.scandir(folder):
                    count += 1
                    if entry.is_dir(follow_symlinks=False):
                        folders.append(entry.path)
                    else:
                        size += entry.stat(follow_symlinks=False).st_size
                    if size > MAX_ADDED_BYTES or count > MAX_ADDED_FILES:
                        return True
            except (FileNotFoundError, NotADirectoryError):
                continue  # the bot is still at work
            except OSError:
                return True  # a folder that it has closed to us, or buried too deep
        return size > MAX_ADDED_BYTES

    def check(self) -> None:
        """Raise `HostError` if the bot lacked its files, or room to write."""
        check_copy(self._stored)
        parent = os.path.dirname(self.path)
        if not os.path.isdir(parent):
            raise HostError(f"{parent} was removed while it was in use")
        if shutil.disk_usage(parent).free < _NEARLY_FULL_BYTES or _lacks_inodes(parent):
            raise temporary_folder_error(OSError(errno.ENOSPC, ""))

    def remove(self) -> None:
        remove_tree(self.path)


def temporary_folder_error(error: OSError) -> HostError:
    folder = tempfile.tempdir or os.environ.get("TMPDIR", "/tmp")
    is_full = error.errno in (errno.ENOSPC, errno.EDQUOT)
    problem = "is full" if is_full else f"cannot be used ({error.strerror})"
    return HostError(f"the temporary folder {folder} {problem}. Set TMPDIR to use another")


def check_copy(stored: Path) -> None:
    """Raise `HostError` unless a stored copy's files match the digest that it is named by."""
    try:
        found = digest(dict(_files(stored, "")))
    except OSError as error:
        raise HostError(f"the bot's copy {stored} cannot be read: {error.strerror}") from None
    if re.fullmatch(f"[0-9a-f]{{{len(found)}}}", stored.name) and found != stored.name:
        raise HostError(f"files in the bot's copy {stored} are missing or have changed")


_check_once = functools.cache(check_copy)


def _files(folder: Path, prefix: str) -> Iterator[tuple[str, File]]:
    for path in folder.iterdir():
        if path.name in _CLUTTER:
            continue
        if path.is_dir():
            yield from _files(path, f"{prefix}{path.name}/")
        else:
            yield prefix + path.name, File(path.read_bytes(), executable=False)


def _lacks_inodes(folder: str) -> bool:
    with contextlib.suppress(AttributeError):  # Windows has none
        facts = os.statvfs(folder)
        return facts.f_files > 0 and facts.f_favail == 0
    return False
