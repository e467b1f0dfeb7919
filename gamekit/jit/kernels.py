"""Entry points from Python into compiled code, cached on disk."""

import contextlib
import functools
import hashlib
import inspect
import os
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated, Any, Concatenate, Generic, ParamSpec, TypeVar, get_type_hints

import numba
import numpy as np
import platformdirs
from numba.core import event
from numba.core.caching import UserProvidedCacheLocator
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target

from gamekit.errors import failing_to
from gamekit.garbage import collector_paused
from gamekit.jit import sources
from gamekit.jit.memory import RecordType, RowType
from gamekit.jit.objects import JIT_OPTIONS, Compiled, ObjectType
from gamekit.notices import compiling

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")

Position = Annotated[Any, RecordType]
"""One state record of the game that a kernel is bound to."""
Positions = Annotated[Any, RowType]
"""A row of such records."""
Bytes = Annotated[Any, RowType(np.uint8)]
Floats = Annotated[Any, RowType(np.float32)]
Integers = Annotated[Any, RowType(np.int64)]

READ_ONLY = "ARENA_CACHE_READ_ONLY"
"""With this variable set, as in the sandbox, what is not in the cache is compiled and not kept."""

_IF_UNWRITABLE = "Set ARENA_CACHE to a folder that you can write to."
_SCALARS = {int: numba.int64, float: numba.float64, bool: numba.boolean, type(None): numba.void}


def cache_folder() -> Path:
    return Path(os.environ.get("ARENA_CACHE") or platformdirs.user_cache_dir("arena", False))


class Kernel(Generic[Parameters, Result]):
    """A function that is compiled once for each kind of rules. Its annotations give its types."""

    def __init__(self, function: Callable[Concatenate[Any, Parameters], Result]) -> None:
        sources.remember(function.__module__)
        self._function = inspect.unwrap(function)
        self._entries: dict[tuple[ObjectType, np.dtype], Any] = {}

    def __get__(self, holder: Any, owner: type) -> Callable[Parameters, Result]:
        """As a class attribute, a kernel binds itself to the instance's `rules`, once."""
        bound = vars(holder)[self._function.__name__] = self.bind(holder.rules)
        return bound

    def bind(self, rules: Compiled) -> Callable[Parameters, Result]:
        """Compile or load the kernel, and return it with `rules` as its first argument."""
        kind, data = rules.packed
        key = kind, rules.state_layout
        if key not in self._entries:
            self._entries[key] = self._load(*key)
        # The overload is called directly: the dispatcher's type checks take seven times as long.
        dispatcher = self._entries[key]
        return functools.partial(dispatcher.get_overload(dispatcher.signatures[0]), data)

    @global_compiler_lock
    def _load(self, kind: ObjectType, state: np.dtype) -> Any:
        _, *hints = get_type_hints(self._function, include_extras=True).values()
        *arguments, result = (_numba_type(hint, state) for hint in hints)
        signature = result(kind, *arguments)
        modules = [self._function.__module__, *(cls.__module__ for cls in kind.owner.__mro__[:-1])]
        stamp = sources.stamp(modules)
        folder = cache_folder() / self._folder_name(stamp, signature)
        is_kept = stamp is not None and (folder.exists() or READ_ONLY not in os.environ)
        options = {"nogil": True, "no_cfunc_wrapper": True, **JIT_OPTIONS}
        with (
            failing_to(f"keep compiled code in {cache_folder()}", _IF_UNWRITABLE),
            _cached_in(folder),
            collector_paused(),  # it would take a fifth of the time
            event.install_listener("numba:compile", _Announcer(self._function)),
        ):
            return numba.njit(signature, cache=is_kept, **options)(self._function)

    def _folder_name(self, stamp: str | None, signature: Any) -> str:
        # One compilation to a folder: Numba's index is not safe against two processes that add
        # different compilations at once.
        machine = cpu_target.target_context.codegen().magic_tuple()
        versions = sys.version, numba.__version__, np.__version__, numba.config.BOUNDSCHECK
        digest = hashlib.sha256(repr((stamp, signature, machine, versions)).encode()).hexdigest()
        return f"{self._function.__name__}-{digest[:24]}"


kernel = Kernel


def _numba_type(hint: Any, state: np.dtype) -> Any:
    if hint in _SCALARS:
        return _SCALARS[hint]
    if hasattr(hint, "_fields"):  # a NamedTuple bundles several arguments
        fields = get_type_hints(hint, include_extras=True).values()
        return numba.types.NamedTuple([_numba_type(field, state) for field in fields], hint)
    [kind] = hint.__metadata__
    return kind(state) if isinstance(kind, type) else kind


class StampedLocator(UserProvidedCacheLocator):
    """Use exactly the stamped folder, even if it is read-only, and never fall back on another."""

    def __init__(self, function: Callable[..., Any], path: str) -> None:
        super().__init__(function, path)
        self._folder = numba.config.CACHE_DIR

    def get_cache_path(self) -> str:
        return str(self._folder)

    def get_source_stamp(self) -> int:
        """The folder's name says what the source is; when it was saved does not matter."""
        return 0

    @classmethod
    def from_function(cls, function: Callable[..., Any], path: str) -> "StampedLocator":
        return cls(function, path)


@contextlib.contextmanager
def _cached_in(folder: Path) -> Iterator[None]:
    config = numba.config
    users = config.CACHE_DIR, config.CACHE_LOCATOR_CLASSES
    config.CACHE_DIR = str(folder)
    config.CACHE_LOCATOR_CLASSES = f"{__name__}.StampedLocator"
    try:
        yield
    finally:
        config.CACHE_DIR, config.CACHE_LOCATOR_CLASSES = users


class _Announcer(event.Listener):
    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    def on_start(self, compilation: Any) -> None:
        if compilation.data["dispatcher"].py_func is self._function:
            compiling.get()(self._function.__name__)

    def on_end(self, compilation: Any) -> None:
        pass
