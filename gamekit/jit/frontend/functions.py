"""Compiling a user's function: its rewriting, and its errors in place of Numba's."""

import ast
import contextlib
import functools
import inspect
import typing
from collections.abc import Callable, Iterator
from types import FunctionType
from typing import Any

from numba import types
from numba.core.errors import ForceLiteralArg, NumbaError, TypingError
from numba.extending import overload

from gamekit.errors import CodeError
from gamekit.jit import sources
from gamekit.jit.frontend import advice, checks
from gamekit.jit.frontend.names import Scope
from gamekit.jit.frontend.rewriting import Rewriter
from gamekit.jit.frontend.views import Table
from gamekit.jit.inlining import HELPER_OPTIONS, HelperCompiler
from gamekit.jit.memory import Indexable, RecordType, type_of

_ALLOCATING = {"_nrt": True, "boundscheck": True}
_RESULTS: dict[Any, tuple[str, Any]] = {
    int: ("an int", types.Integer | types.Boolean),
    bool: ("a bool", types.Integer | types.Boolean),
    float: ("a number", types.Number | types.Boolean),
    tuple: ("a pair of numbers", types.BaseTuple),
}


@functools.cache
def register(function: FunctionType, allocates: bool = False) -> None:
    """Let compiled code call the function. If it `allocates`, lists and arrays are Numba's own."""
    _define(function, function, allocates)


def table_type(value: Any) -> Any:
    try:
        return Table(value).kind
    except TypeError:
        return None


def table_constant(context: Any, builder: Any, value: Any) -> Any:
    return Table(value).emit(context, builder)


@contextlib.contextmanager
def explained(subject: str) -> Iterator[None]:
    """Turn Numba's errors outside any one function of the user's into a one-line `CodeError`."""
    try:
        yield
    except NumbaError as error:
        raise CodeError(f"{subject}: {advice.explain(error, ())}") from None


def _define(
    handle: Callable[..., Any], source: FunctionType, allocates: bool, *, is_rewritten: bool = False
) -> Any:
    """Compile calls of `handle` from `source`, which is rewritten when the first one is met."""
    options = HELPER_OPTIONS | {"pipeline_class": _Compiler} | (_ALLOCATING if allocates else {})

    def implementation(*args: Any, **keywords: Any) -> Any:
        owner = getattr(args[0], "owner", None) if args else None
        return handle if is_rewritten else _rewritten(source, owner, allocates)

    overload(handle, jit_options=options, strict=False)(implementation)
    return handle


@functools.cache
def _helper(function: FunctionType, allocates: bool) -> Any:
    """A stand-in to call: one for code that allocates and one for code that cannot."""
    handle = FunctionType(function.__code__, {}, closure=function.__closure__)
    return _define(handle, function, allocates)


@functools.cache
def _rewritten(function: FunctionType, owner: Any, allocates: bool) -> FunctionType:
    """The function with its checks. `owner` is its first argument's class, if a `Compiled`."""
    scope = Scope(function)
    if (tree := scope.tree()) is None:
        return function

    def lifted(loops: Any) -> Any:
        loops.scope = scope
        return _define(loops, function, allocates, is_rewritten=True)

    rewriter = Rewriter(scope, lambda f: _helper(f, allocates), lifted, allocates=allocates)
    parameters = [argument.arg for argument in (*tree.args.posonlyargs, *tree.args.args)]
    is_method = any(function in vars(cls).values() for cls in getattr(owner, "__mro__", ()))
    if owner and parameters:
        rewriter.receiver = parameters[0]
    if is_method and (length := owner.output_lengths.get(function.__name__)):
        out = parameters[-1]
        rewriter.hints[out] = _LENGTH_HINTS.get(length, "")
        [sizing] = ast.parse(f"{out} = {out}, {parameters[0]}.{length}").body
        for node in ast.walk(sizing):
            ast.copy_location(node, tree)
        sizing.value = rewriter.call(checks.sized, tree, *sizing.value.elts)  # type: ignore[attr-defined]
        tree.body.insert(0, sizing)
    result: Any = rewriter.function(tree)
    result.__defaults__, result.__kwdefaults__ = function.__defaults__, function.__kwdefaults__
    result.__qualname__, result.scope = function.__qualname__, scope
    result.declared = _declared_result(owner, function.__name__) if is_method else None
    return result


_LENGTH_HINTS = {
    "max_legal": "If there can be that many actions, max_legal is too low.",
    "seats": "There is one score for each of the `seats`.",
    "planes_length": "That is rows * cols * planes, as the game's Features count them.",
    "outcome_planes_length": "That is rows * cols * outcome_planes, as its Features count them.",
}


def _declared_result(owner: type, name: str) -> Any:
    """What Arena's own class says that the method returns."""
    for cls in owner.__mro__:
        if not sources.is_outside(cls.__module__) and inspect.isfunction(vars(cls).get(name)):
            hint = vars(cls)[name].__annotations__.get("return")
            return typing.get_origin(hint) or hint
    return None


_compiling: list[Any] = []


class _Compiler(HelperCompiler):
    """Turns a failure into a `CodeError` at the user's line.

    Numba lets that through its callers, so the innermost function that fails is the one named.
    """

    def compile_extra(self, function: Any) -> Any:
        scope = getattr(function, "scope", None) or Scope(function)
        top = function.__code__.co_firstlineno
        if function in _compiling:
            raise TypingError("recursion")  # for the caller to report, with the line of its call
        _compiling.append(function)
        try:
            compiled = super().compile_extra(function)
        except (CodeError, ForceLiteralArg):
            raise
        except Exception as error:
            site = scope.site(advice.line_of(error, function.__code__.co_filename) or top)
            raise site.error(advice.explain(error, _types_within(self.state.args))) from None
        finally:
            _compiling.pop()
        words, allowed = _RESULTS.get(getattr(function, "declared", None), ("", object))
        if not isinstance(result := compiled.signature.return_type, allowed):
            raise scope.site(top).error(
                f"`{function.__name__}` must return {words}, and returns {advice.describe(result)}."
            )
        return compiled


def _types_within(kinds: Any) -> Iterator[Any]:
    """These types, and those of their fields."""
    for kind in kinds:
        yield kind
        if isinstance(kind, RecordType):
            yield from _types_within(type_of(kind.layout[name]) for name in kind.layout.names or ())
        elif isinstance(kind, Indexable):
            yield from _types_within([kind.item])
