"""Python objects whose attributes and methods compiled code can use."""

import collections
import functools
import hashlib
import importlib
import inspect
from collections.abc import Callable, Mapping
from typing import Annotated, Any, ClassVar, TypeVar, get_type_hints

import numpy as np
from numba import types
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate
from numba.extending import infer_getattr, lower_builtin, lower_getattr_generic, register_model

from gamekit.jit import inlining, sources
from gamekit.jit.memory import PointerModel, RecordType, get_field

T = TypeVar("T")
Function = TypeVar("Function", bound=Callable[..., Any])

Constant = Annotated[T, "constant"]
"""Marks an int or bool attribute that is compiled in: free to read, one compilation a value."""

_NUMBER = int | float | np.number | np.bool_
_definitions = collections.Counter[str]()


def frontend() -> Any:
    """The front end, imported late so that Arena's own kernels do not depend on its source."""
    return importlib.import_module("gamekit.jit.frontend.functions")


def inline(function: Function, *, allocates: bool = False) -> Function:
    """Make a function callable from compiled code, at no cost for the call.

    A user's function may be ordinary Python, and its indexes are checked: see `frontend`. If it
    `allocates`, it may make lists, sets and arrays, and its caller must have Numba's runtime on.
    """
    sources.remember(function.__module__)
    if sources.is_outside(function.__module__):
        frontend().register(function, allocates)
    else:
        inlining.register(function)
    return function


class Compiled:
    """An immutable object whose methods compile when a kernel calls them.

    `__init__` runs in Python. The numbers and arrays that it leaves on `self` are packed into one
    record, so objects with equal array shapes and equal `Constant`s share their machine code.
    A user's class may also have class attributes, and lists or tuples, which are compiled in.
    """

    state_layout: np.dtype
    """The record that a `Position` argument of a kernel points to."""

    output_lengths: ClassVar[Mapping[str, str]] = {}
    """By method, the `Constant` that gives the length of its last argument, a row to fill."""
    _label: ClassVar[str]

    def __init_subclass__(cls) -> None:
        sources.remember(cls.__module__)
        # Numba tells types apart by name, and a notebook may define one name again and again.
        name = f"{cls.__module__}.{cls.__qualname__}"
        cls._label = f"{name}_{_definitions[name]}"
        _definitions[name] += 1

    @functools.cached_property
    def packed(self) -> tuple["ObjectType", bytearray]:
        """The object's type and its bytes, as a kernel receives them."""
        hints = get_type_hints(type(self), include_extras=True)
        constants = {
            name: getattr(self, name)
            for name, hint in hints.items()
            if "constant" in getattr(hint, "__metadata__", ())
        }
        outside = [cls for cls in type(self).__mro__[:-1] if sources.is_outside(cls.__module__)]
        names = dict.fromkeys(name for holder in (self, *outside) for name in vars(holder))
        values = {
            name: inspect.getattr_static(self, name)
            for name in names
            if name not in constants and not name.startswith("__")
        }
        fields = {
            name: np.asarray(value)
            for name, value in values.items()
            if isinstance(value, _NUMBER | np.ndarray) and np.asarray(value).dtype.kind in "biufV"
        }
        tables = {
            name: value
            for name, value in values.items()
            if outside and name not in fields and _spelled(value)
        }
        layout = np.dtype([(name, a.dtype, a.shape) for name, a in fields.items()], align=True)
        record = np.array(tuple(fields.values()), layout)
        return ObjectType(type(self), constants, tables, layout), bytearray(record.tobytes())


def _spelled(value: object) -> str | None:
    """All of a number, or of nested lists of numbers, as text. None for anything else."""
    if isinstance(value, np.ndarray):
        return _spelled(value.tolist())
    if isinstance(value, list | tuple | set | frozenset | range):
        items = [_spelled(item) for item in value]
        return None if None in items else f"{type(value).__name__}({','.join(map(str, items))})"
    return repr(value) if isinstance(value, _NUMBER) else None


class ObjectType(RecordType):
    """The type of a `Compiled` object: its class, its constants, and a record of the rest."""

    def __init__(
        self,
        owner: type[Compiled],
        constants: dict[str, int],
        tables: dict[str, Any],
        layout: np.dtype,
    ) -> None:
        self.owner, self.constants, self.tables = owner, constants, tables
        parts = [owner._label, *(str(int(value)) for value in constants.values())]
        if tables:
            text = repr({name: _spelled(table) for name, table in tables.items()})
            parts.append(hashlib.sha256(text.encode()).hexdigest()[:12])
        super().__init__(layout, "_".join(parts))


register_model(ObjectType)(PointerModel)


@infer_getattr
class _Members(AttributeTemplate):
    key = ObjectType

    def generic_resolve(self, kind: ObjectType, name: str) -> Any:
        if name in kind.constants:
            return types.literal(kind.constants[name])
        if name in kind.tables:
            return frontend().table_type(kind.tables[name])
        if not inspect.isfunction(method := getattr(kind.owner, name, None)):
            return None
        is_static = isinstance(inspect.getattr_static(kind.owner, name), staticmethod)
        return types.BoundFunction(_template(method, is_static), kind)


@lower_getattr_generic(ObjectType)
def _get_member(context: Any, builder: Any, kind: ObjectType, address: Any, name: str) -> Any:
    if name in kind.constants:
        value = kind.constants[name]
        return context.get_constant(types.unliteral(types.literal(value)), value)
    if name in kind.tables:
        return frontend().table_constant(context, builder, kind.tables[name])
    return get_field(context, builder, kind, address, name)


@functools.cache
def _template(method: Callable[..., Any], is_static: bool) -> type:
    """Teach Numba that `receiver.method(...)` is the call `method(receiver, ...)`."""
    inline(method)

    class MethodCall(AbstractTemplate):
        key = (ObjectType, method)

        def generic(self, args: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
            self.context.refresh()
            function = self.context.resolve_value_type(method)
            if is_static:
                return function.get_call_type(self.context, args, keywords)
            return function.get_call_type(self.context, (self.this, *args), keywords).as_method()

    @lower_builtin(MethodCall.key, types.VarArg(types.Any))
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        function = context.typing_context.resolve_value_type(method)
        call = context.get_function(function, signature)
        return call(builder, args)

    return MethodCall
