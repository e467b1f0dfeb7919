"""Numpy records and arrays as compiled code sees them: bare pointers with a known layout.

Numba's own arrays pass seven words, test each index for a negative sign, and keep narrow and
unsigned types, which multiply compilations and turn into floats when mixed. Here a field or an
element is one load, widened to int64 or float64. Any writable buffer can be passed from Python.
Indexes are not checked unless `NUMBA_BOUNDSCHECK=1` is set.
"""

import hashlib
import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
import numpy.typing as npt
from llvmlite import ir
from numba import config, from_dtype, types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    NativeValue,
    infer_getattr,
    intrinsic,
    lower_builtin,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
    type_callable,
    unbox,
)

BYTE = ir.IntType(8)
ADDRESS = BYTE.as_pointer()


def primitive(typer: Callable[..., Any]) -> Any:
    """Define a machine operation. `typer` maps argument types to a signature and an IR emitter."""
    return intrinsic(prefer_literal=True)(typer)


class Pointer(types.Type):
    """The address of something laid out as `layout`."""

    mutable = True

    def __init__(self, layout: np.dtype, label: str) -> None:
        self.layout = layout
        # Symbols are named after argument types. Numba's record names differ between processes,
        # so that two kernels loaded from the cache could collide; these names cannot.
        digest = hashlib.sha256(repr(layout).encode()).hexdigest()[:12]
        super().__init__(f"{label}_{digest}")


class RecordType(Pointer):
    """A structured record, whose fields are attributes."""

    def __init__(self, layout: np.dtype, label: str = "Record") -> None:
        super().__init__(layout, label)


class RowType(Pointer):
    """An array of `element`. Its length is known when it is a field of a record."""

    def __init__(self, element: npt.DTypeLike, length: int | None = None) -> None:
        self.element = np.dtype(element)
        self.length = length
        super().__init__(np.dtype((self.element, (length or 0,))), "Row")


@register_model(RecordType)
@register_model(RowType)
class PointerModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Pointer) -> None:
        super().__init__(manager, kind, ADDRESS)


@unbox(Pointer)
def _address_of_buffer(kind: Pointer, obj: Any, c: Any) -> Any:
    # Flag 1 asks for writable, contiguous bytes, and spares numpy from describing their format.
    buffer = c.pyapi.alloca_buffer()
    int32 = ir.IntType(32)
    signature = ir.FunctionType(int32, [obj.type, buffer.type, int32])
    get_buffer = cgutils.get_or_insert_function(c.builder.module, signature, "PyObject_GetBuffer")
    status = c.builder.call(get_buffer, [obj, buffer, int32(1)])
    return NativeValue(
        c.builder.load(c.builder.bitcast(buffer, ADDRESS.as_pointer())),
        is_error=cgutils.is_not_null(c.builder, status),
        cleanup=lambda: c.pyapi.release_buffer(buffer),
    )


def type_of(layout: np.dtype) -> Any:
    """The type that compiled code gets when it reads something stored as `layout`."""
    if layout.shape:
        return RowType(np.dtype((layout.base, layout.shape[1:])), layout.shape[0])
    if layout.names:
        return RecordType(layout)
    return {"b": types.boolean, "f": types.float64}.get(layout.kind, types.int64)


def _read(context: Any, builder: Any, address: Any, layout: np.dtype) -> Any:
    if isinstance(type_of(layout), Pointer):
        return address
    stored = from_dtype(layout)
    pointer = builder.bitcast(address, context.get_data_type(stored).as_pointer())
    value = context.unpack_value(builder, stored, pointer, align=1)
    return context.cast(builder, value, stored, type_of(layout))


def _write(context: Any, builder: Any, address: Any, layout: np.dtype, value: Any) -> None:
    if isinstance(type_of(layout), Pointer):
        cgutils.raw_memcpy(builder, address, value, cgutils.intp_t(layout.itemsize), 1)
        return
    stored = from_dtype(layout)
    pointer = builder.bitcast(address, context.get_data_type(stored).as_pointer())
    context.pack_value(
        builder, stored, context.cast(builder, value, type_of(layout), stored), pointer
    )


def _field(builder: Any, record: Any, address: Any, name: str) -> tuple[Any, np.dtype]:
    layout, offset = record.layout.fields[name]
    return builder.gep(address, [cgutils.intp_t(offset)], inbounds=True), layout


@infer_getattr
class _Fields(AttributeTemplate):
    key = RecordType

    def generic_resolve(self, record: RecordType, name: str) -> Any:
        return type_of(record.layout[name]) if name in (record.layout.names or ()) else None


@lower_getattr_generic(RecordType)
def get_field(context: Any, builder: Any, record: RecordType, address: Any, name: str) -> Any:
    return _read(context, builder, *_field(builder, record, address, name))


@lower_setattr_generic(RecordType)
def _set_field(context: Any, builder: Any, signature: Any, args: Any, name: str) -> None:
    address, layout = _field(builder, signature.args[0], args[0], name)
    value = context.cast(builder, args[1], signature.args[1], type_of(layout))
    _write(context, builder, address, layout, value)


def _element(context: Any, builder: Any, signature: Any, args: Any) -> tuple[Any, np.dtype]:
    row = signature.args[0]
    index = context.cast(builder, args[1], signature.args[1], types.int64)
    if config.BOUNDSCHECK and row.length is not None:
        with cgutils.if_unlikely(
            builder, builder.icmp_unsigned(">=", index, index.type(row.length))
        ):
            context.call_conv.return_user_exc(builder, IndexError, ("index is out of bounds",))
    element = ir.ArrayType(BYTE, row.element.itemsize).as_pointer()
    address = builder.gep(builder.bitcast(args[0], element), [index], inbounds=True)
    return builder.bitcast(address, ADDRESS), row.element


@type_callable(operator.getitem)
def _type_get_item(context: Any) -> Any:
    return lambda row, index: type_of(row.element) if isinstance(row, RowType) else None


@lower_builtin(operator.getitem, RowType, types.Integer)
@lower_builtin(operator.getitem, RowType, types.Boolean)
def _get_item(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return _read(context, builder, *_element(context, builder, signature, args))


@type_callable(operator.setitem)
def _type_set_item(context: Any) -> Any:
    return lambda row, index, value: (
        types.none(row, types.int64, type_of(row.element)) if isinstance(row, RowType) else None
    )


@lower_builtin(operator.setitem, RowType, types.Integer, types.Any)
def _set_item(context: Any, builder: Any, signature: Any, args: Any) -> None:
    _write(context, builder, *_element(context, builder, signature, args), args[2])


@type_callable(len)
def _type_len(context: Any) -> Any:
    return lambda row: types.int64 if isinstance(row, RowType) and row.length else None


@lower_builtin(len, RowType)
def _len(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return cgutils.intp_t(signature.args[0].length)


def _on_stack(builder: Any, layout: np.dtype) -> Any:
    space = cgutils.alloca_once(builder, BYTE, size=layout.itemsize)
    space.align = 64
    return space


@primitive
def scratch(typing: Any, element: Any, length: Any) -> Any:
    """An uninitialised row on the stack, valid until the caller returns. `length` is constant."""
    stored = element.dtype
    layout = stored.dtype if isinstance(stored, types.Record) else np.dtype(stored.name)
    row = RowType(layout, length.literal_value)
    return row(element, length), lambda context, builder, *_: _on_stack(builder, row.layout)


@primitive
def duplicate(typing: Any, original: Pointer) -> Any:
    """A copy of a record or row on the stack, valid until the caller returns."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        copy = _on_stack(builder, original.layout)
        _write(context, builder, copy, original.layout, args[0])
        return copy

    return original(original), emit


@primitive
def clear(typing: Any, target: Pointer) -> Any:
    """Set all of a record or row to zero."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        cgutils.memset(builder, args[0], cgutils.intp_t(target.layout.itemsize), 0)

    return types.none(target), emit


@primitive
def offset(typing: Any, row: RowType, start: Any) -> Any:
    """The part of a row from index `start` on, without copying it."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _element(context, builder, signature, args)[0]

    return RowType(row.element)(row, types.int64), emit


@primitive
def words_of(typing: Any, record: Pointer) -> Any:
    """The bytes of a record or row, as a row of the widest integers that tile it."""
    width = math.gcd(record.layout.itemsize, 8)
    row = RowType(f"i{width}", record.layout.itemsize // width or None)
    return row(record), lambda context, builder, signature, args: args[0]
