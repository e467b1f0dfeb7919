"""Reading the files that users bring, and guarding the folders that we write."""

import contextlib
import os
import sqlite3
from collections.abc import Iterator
from pathlib import Path

from gamekit.errors import InputError, failing_to


def read_text(path: str | Path, limit: int) -> str:
    """Read a UTF-8 file of at most `limit` bytes, with or without a byte-order mark."""
    try:
        with failing_to(f"read {path}"), open(path, encoding="utf-8-sig") as file:
            text = file.read(limit + 1)
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from None
    if len(text) > limit:
        raise InputError(f"{path} is larger than the limit of {limit >> 20} MB.")
    return text


@contextlib.contextmanager
def exclusive(folder: Path, wait: float = 0) -> Iterator[None]:
    """Create a folder and keep other writers out of it, until this process lets go or dies."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        # SQLite's lock is the one that the standard library has on every system.
        lock = sqlite3.connect(folder / ".lock", timeout=wait)
    except (OSError, sqlite3.Error) as error:
        raise InputError(
            f"cannot write to {folder}: {getattr(error, 'strerror', error)}."
        ) from None
    with contextlib.closing(lock):
        try:
            lock.execute("PRAGMA journal_mode = OFF")
            lock.execute("BEGIN EXCLUSIVE")
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                raise
            raise InputError(f"another Arena process is working in {folder}.") from None
        yield


def write_atomically(path: Path, data: bytes) -> None:
    """Whenever this process or the machine stops, `path` holds all of the old or all of the new."""
    aside = path.with_name(f".{path.name}.part")
    with aside.open("wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    aside.replace(path)
