"""Machine code on disk, one file for each compilation.

Numba's own cache first imports all that it could compile, and SciPy with it, which would be a third
of every start. Its index is also not safe against two processes that add to it at once.
"""

import hashlib
import importlib
import os
import pickle
import re
import sys
from pathlib import Path

import numba
import numpy as np
import platformdirs
from numba.core import serialize
from numba.core.compiler import CompileResult
from numba.core.registry import cpu_target

from gamekit.errors import InputError, failing_to

READ_ONLY = "ARENA_CACHE_READ_ONLY"
"""With this variable set, as in the sandbox, what is not in the cache is compiled and not kept."""
_CHECKSUM_BYTES = 32
_LINEAR_ALGEBRA = re.compile(rb"numba_(?:xx|xgesv|ez_)")  # Numba's wrappers of BLAS and LAPACK


def cache_folder() -> Path:
    return Path(os.environ.get("ARENA_CACHE") or platformdirs.user_cache_dir("arena", False))


def path_for(name: str, *inputs: object) -> Path:
    """The file of what is compiled from `inputs`, on this kind of machine and by these versions."""
    machine = cpu_target.target_context.codegen().magic_tuple()
    versions = sys.version, numba.__version__, np.__version__, numba.config.BOUNDSCHECK
    digest = hashlib.sha256(repr((name, inputs, machine, versions)).encode()).hexdigest()
    return cache_folder() / f"{name}-{digest[:24]}.code"


def load(path: Path) -> CompileResult | None:
    """The code in a file; None if it is missing, or damaged and so might crash the process."""
    try:
        stored = path.read_bytes()
    except OSError:
        return None
    checksum, data = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
    if checksum != _checksum(path, data):
        return None
    return loads(data)


def loads(data: bytes) -> CompileResult:
    if _LINEAR_ALGEBRA.search(data):
        _import_scipy()
    return CompileResult._rebuild(cpu_target.target_context, *pickle.loads(data))


def _import_scipy() -> None:
    """The first call would otherwise import it on the clock, and abort if it is interrupted."""
    try:
        importlib.import_module("scipy.linalg")
    except ModuleNotFoundError:
        raise InputError("this code uses linear algebra, which needs: pip install scipy") from None


def dumps(compiled: CompileResult) -> bytes | None:
    """The code as bytes; None if it holds this process's addresses, as of large global arrays."""
    if compiled.library.has_dynamic_globals:
        return None
    return serialize.dumps(compiled._replace(type_annotation=None)._reduce())


def _checksum(path: Path, data: bytes) -> bytes:
    """A digest of the data and the name, so that one kernel's file cannot pass for another's."""
    return hashlib.sha256(path.name.encode() + data).digest()


def keep(path: Path, compiled: CompileResult) -> None:
    if READ_ONLY not in os.environ and (data := dumps(compiled)):
        write(path, _checksum(path, data) + data)


def write(path: Path, data: bytes) -> None:
    """Add a file to the cache. Other processes may be adding the same one."""
    advice = "Set ARENA_CACHE to a folder that you can write to."
    with failing_to(f"keep compiled code in {path.parent}", advice):
        path.parent.mkdir(parents=True, exist_ok=True)
        aside = path.with_suffix(f".{os.urandom(8).hex()}")
        aside.write_bytes(data)
        try:
            aside.replace(path)
        except PermissionError:  # on Windows, while a process reads the one that another has added
            aside.unlink()
            if not path.exists():
                raise
