"""Python objects whose attributes and methods compiled code can use."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any, TypeVar, get_type_hints

import numpy as np
from numba import types
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate
from numba.extending import (
    infer_getattr,
    lower_builtin,
    lower_getattr_generic,
    register_jitable,
    register_model,
)

from gamekit.jit import sources
from gamekit.jit.inlining import HelperCompiler
from gamekit.jit.memory import PointerModel, RecordType, get_field

T = TypeVar("T")
Function = TypeVar("Function", bound=Callable[..., Any])

Constant = Annotated[T, "constant"]
"""Marks an int or bool attribute that is compiled in: free to read, one compilation a value."""

# Compiled code allocates nothing, so reference counting would be pure cost.
JIT_OPTIONS = {"_nrt": False, "error_model": "numpy"}


def inline(function: Function) -> Function:
    """Make a function callable from compiled code, at no cost for the call."""
    sources.remember(function.__module__)
    register_jitable(forceinline=True, pipeline_class=HelperCompiler, **JIT_OPTIONS)(function)
    return function


class Compiled:
    """An immutable object whose methods compile when a kernel calls them.

    `__init__` runs in Python. The numbers and arrays that it leaves on `self` are packed into one
    record, so objects with equal array shapes and equal `Constant`s share their machine code.
    """

    state_layout: np.dtype
    """The record that a `Position` argument of a kernel points to."""

    def __init_subclass__(cls) -> None:
        sources.remember(cls.__module__)

    @functools.cached_property
    def packed(self) -> tuple["ObjectType", bytearray]:
        """The object's type and its bytes, as a kernel receives them."""
        hints = get_type_hints(type(self), include_extras=True)
        constants = {
            name: getattr(self, name)
            for name, hint in hints.items()
            if "constant" in getattr(hint, "__metadata__", ())
        }
        fields = {
            name: np.asarray(value)
            for name, value in vars(self).items()
            if name not in constants and isinstance(value, int | float | np.ndarray)
        }
        layout = np.dtype([(name, a.dtype, a.shape) for name, a in fields.items()], align=True)
        record = np.array(tuple(fields.values()), layout)
        return ObjectType(type(self), constants, layout), bytearray(record.tobytes())


class ObjectType(RecordType):
    """The type of a `Compiled` object: its class, its constants, and a record of the rest."""

    def __init__(self, owner: type, constants: dict[str, int], layout: np.dtype) -> None:
        self.owner = owner
        self.constants = constants
        values = "_".join(str(int(value)) for value in constants.values())
        super().__init__(layout, f"{owner.__module__}.{owner.__qualname__}_{values}")


register_model(ObjectType)(PointerModel)


@infer_getattr
class _Members(AttributeTemplate):
    key = ObjectType

    def generic_resolve(self, kind: ObjectType, name: str) -> Any:
        if name in kind.constants:
            return types.literal(kind.constants[name])
        method = getattr(kind.owner, name, None)
        return types.BoundFunction(_template(method), kind) if inspect.isfunction(method) else None


@lower_getattr_generic(ObjectType)
def _get_member(context: Any, builder: Any, kind: ObjectType, address: Any, name: str) -> Any:
    if name in kind.constants:
        value = kind.constants[name]
        return context.get_constant(types.unliteral(types.literal(value)), value)
    return get_field(context, builder, kind, address, name)


@functools.cache
def _template(method: Callable[..., Any]) -> type:
    """Teach Numba that `receiver.method(...)` is the call `method(receiver, ...)`."""
    inline(method)

    class MethodCall(AbstractTemplate):
        key = (ObjectType, method)

        def generic(self, args: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
            self.context.refresh()
            function = self.context.resolve_value_type(method)
            return function.get_call_type(self.context, (self.this, *args), keywords).as_method()

    @lower_builtin(MethodCall.key, types.VarArg(types.Any))
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        function = context.typing_context.resolve_value_type(method)
        call = context.get_function(function, signature)
        return call(builder, args)

    return MethodCall
