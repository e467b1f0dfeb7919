"""Entry points from Python into compiled code, cached on disk."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any, Concatenate, Generic, ParamSpec, TypeVar, get_type_hints

import numba
import numpy as np
from numba.core.compiler import CompileResult
from numba.core.compiler_lock import global_compiler_lock

from gamekit.garbage import collector_paused
from gamekit.jit import cache, sources
from gamekit.jit.inlining import KERNEL_OPTIONS
from gamekit.jit.lists import LIST
from gamekit.jit.memory import RecordType, RowType
from gamekit.jit.objects import Compiled, ObjectType, frontend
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

_PLAIN_TYPES = {
    int: numba.int64,
    float: numba.float64,
    bool: numba.boolean,
    list[int]: LIST,
    type(None): numba.void,
}


class Kernel(Generic[Parameters, Result]):
    """A function that is compiled once for each kind of rules. Its annotations give its types."""

    releases_gil = True

    def __init__(self, function: Callable[Concatenate[Any, Parameters], Result]) -> None:
        sources.remember(function.__module__)
        self._function = inspect.unwrap(function)
        self._compiled: dict[tuple[ObjectType, np.dtype], CompileResult] = {}

    def __get__(self, holder: Any, owner: type) -> Callable[Parameters, Result]:
        """As a class attribute, a kernel binds itself to the instance's `rules`, once."""
        bound = vars(holder)[self._function.__name__] = self.bind(holder.rules)
        return bound

    def bind(self, rules: Compiled) -> Callable[Parameters, Result]:
        """Compile or load the kernel, and return it with `rules` as its first argument."""
        kind, data = rules.packed
        key = kind, rules.state_layout
        if key not in self._compiled:
            self._compiled[key] = self._load(*key)
        # The code is called directly: a dispatcher's type checks take seven times as long.
        return functools.partial(self._compiled[key].entry_point, data)

    @global_compiler_lock
    def _load(self, kind: ObjectType, state: np.dtype) -> CompileResult:
        _, *hints = get_type_hints(self._function, include_extras=True).values()
        *arguments, result = (_numba_type(hint, state) for hint in hints)
        signature = result(kind, *arguments)
        modules = [self._function.__module__, *(cls.__module__ for cls in kind.owner.__mro__[:-1])]
        if not any(map(sources.is_outside, modules[1:])):
            return self._cached(signature, modules)
        with frontend().explained(kind.owner.__name__):
            return self._cached(signature, [*modules, frontend().__name__])

    def _cached(self, signature: Any, modules: list[str]) -> CompileResult:
        # A class that is made inside a function may hold values that its source does not show.
        if "<locals>" in signature.args[0].name or (stamp := sources.stamp(modules)) is None:
            return self._compile(signature)
        name, place = self._function.__name__, (modules[0], self._function.__qualname__)
        path = cache.path_for(name, place, stamp, signature)
        if (compiled := cache.load(path)) is None:
            cache.keep(path, compiled := self._compile(signature))
        return compiled

    def _compile(self, signature: Any) -> CompileResult:
        compiling.get()(self._function.__name__)
        jit = numba.njit(signature, nogil=self.releases_gil, **KERNEL_OPTIONS)
        with collector_paused():  # it would take a fifth of the time
            [compiled] = jit(self._function).overloads.values()
        return compiled


class BriefKernel(Kernel[Parameters, Result]):
    """A kernel that keeps the GIL, which saves a third of a short call. It may return `as_list`."""

    releases_gil = False


kernel, brief_kernel = Kernel, BriefKernel


def _numba_type(hint: Any, state: np.dtype) -> Any:
    if hint in _PLAIN_TYPES:
        return _PLAIN_TYPES[hint]
    if hasattr(hint, "_fields"):  # a NamedTuple bundles several arguments
        fields = get_type_hints(hint, include_extras=True).values()
        return numba.types.NamedTuple([_numba_type(field, state) for field in fields], hint)
    [kind] = hint.__metadata__
    return kind(state) if isinstance(kind, type) else kind
