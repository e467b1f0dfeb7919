"""Arrays with a JSON header: networks, tables, checkpoints and replay data. Nothing is pickled."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import numpy as np
import safetensors
import safetensors.numpy

from gamekit.errors import InputError
from gamekit.files import write_atomically

Header = TypeVar("Header")
Arrays = dict[str, np.ndarray]

FORMAT_VERSION = 2
PLAYER_FILE = "net.safetensors"
"""In a training run's folder: what it has learned so far."""


def save_arrays(path: Path, arrays: Mapping[str, np.ndarray], header: Any) -> None:
    metadata = {"arena_format": str(FORMAT_VERSION), "header": msgspec.json.encode(header).decode()}
    packed = {name: np.require(array, requirements="C") for name, array in arrays.items()}
    write_atomically(path, _in_order(safetensors.numpy.save(packed, metadata)))


def _in_order(file: bytes) -> bytes:
    """Sort the header's keys, which safetensors shuffles, so that equal arrays give equal files."""
    end = 8 + int.from_bytes(file[:8], "little")
    index = msgspec.json.encode(msgspec.json.decode(file[8:end]), order="sorted")
    index += b" " * (-len(index) % 8)
    return b"".join([len(index).to_bytes(8, "little"), index, memoryview(file)[end:]])


def load_arrays(path: Path, kind: type[Header]) -> tuple[Arrays, Header]:
    if not path.is_file():
        raise InputError(f"there is no file {path}.")
    try:
        with safetensors.safe_open(os.fspath(path), "np") as file:
            metadata = file.metadata() or {}
            if int(metadata["arena_format"]) > FORMAT_VERSION:
                raise InputError(f"{path} was written by a newer Arena. Upgrade to open it.")
            header = msgspec.json.decode(metadata["header"], type=kind)
            return {name: file.get_tensor(name) for name in file.keys()}, header  # noqa: SIM118
    except safetensors.SafetensorError:
        raise InputError(f"{path} is cut off, or is not a safetensors file.") from None
    except (KeyError, TypeError, msgspec.DecodeError):
        raise InputError(f"{path} is not a file of this kind from `arena train`.") from None


def player_file(name: str | Path) -> Path:
    """The named file, or the latest player in the named training run."""
    path = Path(name, PLAYER_FILE) if Path(name).is_dir() else Path(name)
    if not path.is_file():
        raise InputError(f"there is no file {path}.")
    return path
