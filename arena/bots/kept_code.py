"""Keeping a heuristic's compiled code from one game to the next.

Each game starts a new process, and compiling takes seconds. So the host keeps what the first one
made and hands it to the later ones, but never loads it. Every bot may read the cache, so the code
lies there encrypted, with the bot's own source as the key.
"""

import contextlib
import hashlib
import os
import stat
from pathlib import Path

import numpy as np

from arena.bots.submissions.heuristics import CODE_FILE
from gamekit.errors import InputError

# ruff: noqa: PLC0415 (the cache imports Numba)

_MAX_CODE_BYTES = 16 << 20


def hand_over(files: Path, home: Path) -> None:
    """Before a bot starts, write the code that is cached for its `files` into its folder."""
    (home / CODE_FILE).unlink(missing_ok=True)
    (home / CODE_FILE).write_bytes(_kept(_key(files)))


def take_back(files: Path, home: Path) -> None:
    """Cache the code in a bot's folder, once it is ready and before its first turn.

    It has seen nothing of its game yet, so it cannot carry anything into another.
    """
    from gamekit.jit import cache

    key = _key(files)
    with contextlib.suppress(OSError, InputError):  # the next game then compiles it again
        if (code := _read_from_a_stranger(home / CODE_FILE)) not in (b"", _kept(key)):
            cache.write(_place(key), _sealed(code, key))


def _key(files: Path) -> bytes:
    return b"\0".join(path.read_bytes() for path in sorted(files.rglob("*.py")) if path.is_file())


def _place(key: bytes) -> Path:
    from gamekit.jit import cache

    return cache.path_for("bot", hashlib.sha256(key).digest()).with_suffix(".sealed")


def _kept(key: bytes) -> bytes:
    try:
        return _unsealed(_place(key).read_bytes(), key)
    except OSError:
        return b""


def _read_from_a_stranger(path: Path) -> bytes:
    """Read a file that a bot controls, and may have replaced by a link or a pipe."""
    flags = getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0)
    with open(path, "rb", opener=lambda name, own: os.open(name, own | flags)) as file:
        status = os.fstat(file.fileno())
        is_fit = stat.S_ISREG(status.st_mode) and status.st_size <= _MAX_CODE_BYTES
        return file.read(_MAX_CODE_BYTES) if is_fit else b""


def _sealed(data: bytes, key: bytes) -> bytes:
    """Encrypt and authenticate. The keyed digest is both the nonce and the tag, as in SIV."""
    tag = hashlib.sha3_256(key + data).digest()
    return tag + _with_key_stream(data, key + tag)


def _unsealed(sealed: bytes, key: bytes) -> bytes:
    data = _with_key_stream(sealed[32:], key + sealed[:32])
    return data if hashlib.sha3_256(key + data).digest() == sealed[:32] else b""


def _with_key_stream(data: bytes, key: bytes) -> bytes:
    stream = hashlib.shake_256(key).digest(len(data))
    return (np.frombuffer(data, np.uint8) ^ np.frombuffer(stream, np.uint8)).tobytes()
