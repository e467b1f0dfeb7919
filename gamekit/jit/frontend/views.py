"""Slices, local lists and constant tables: each an address with a shape and strides.

Local lists live on the stack and tables in the compiled code, so nothing is allocated.
"""

import functools
import math
import operator
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import lower_constant
from numba.extending import (
    lower_builtin,
    models,
    register_model,
    type_callable,
    typeof_impl,
)

from gamekit.jit.memory import ADDRESS, BYTE, Indexable, RowType, read_value, type_of, write_value

WORD = ir.IntType(64)
_LONGEST_TUPLE = 8  # a longer one is a table, since tuples are copied whole


class View(Indexable):
    """The type of a slice or a list. `cell` is a dtype in a row's slice, else a Numba type."""

    mutable = True

    def __init__(self, cell: Any, ndim: int, *, is_flat: bool = False) -> None:
        self.cell, self.ndim, self.is_flat = cell, ndim, is_flat
        super().__init__(f"View({cell!r}, {ndim}, {is_flat})")

    @property
    def item(self) -> Any:
        is_last = self.ndim == 1 or self.is_flat
        return value_type(self.cell) if is_last else View(self.cell, self.ndim - 1)


@register_model(View)
class _ViewModel(models.StructModel):
    def __init__(self, manager: Any, kind: View) -> None:
        words = types.UniTuple(types.int64, kind.ndim)
        members = [("address", types.voidptr), ("shape", words), ("strides", words)]
        super().__init__(manager, kind, members)


def value_type(cell: Any) -> Any:
    return type_of(cell) if isinstance(cell, np.dtype) else cell


def view_type(kind: Any) -> View:
    """The view of all of a row, a view or a tuple of one type."""
    if isinstance(kind, RowType):
        return View(kind.element.base, len(kind.shape))
    return kind if isinstance(kind, View) else View(types.unliteral(kind.dtype), 1)


class Cells(NamedTuple):
    """Emits the code that reads and writes a view."""

    context: Any
    builder: Any
    cell: Any
    address: Any
    shape: Sequence[Any]
    strides: Sequence[Any]  # in bytes

    @classmethod
    def of(cls, context: Any, builder: Any, kind: Any, value: Any) -> "Cells":
        cell = view_type(kind).cell
        if isinstance(kind, RowType):
            shape = [WORD(size) for size in kind.shape]
            return cls.packed(context, builder, cell, value, shape)
        if isinstance(kind, View):
            view = context.make_helper(builder, kind, value)
            shape, strides = (cgutils.unpack_tuple(builder, x) for x in (view.shape, view.strides))
            return cls(context, builder, cell, view.address, shape, strides)
        address = builder.bitcast(cgutils.alloca_once_value(builder, value), ADDRESS)
        return cls.packed(context, builder, cell, address, [WORD(len(kind))])

    @classmethod
    def packed(cls, context: Any, builder: Any, cell: Any, address: Any, shape: Any) -> "Cells":
        strides = [WORD(_size_of(context, cell))]
        for size in shape[:0:-1]:
            strides.insert(0, builder.mul(strides[0], size))
        return cls(context, builder, cell, address, shape, strides)

    @classmethod
    def on_stack(cls, context: Any, builder: Any, cell: Any, shape: Any, room: int) -> "Cells":
        address = cgutils.alloca_once(builder, BYTE, size=room * _size_of(context, cell))
        address.align = 16
        return cls.packed(context, builder, cell, address, shape)

    def total(self) -> Any:
        return functools.reduce(self.builder.mul, self.shape)

    def moved(self, axis: int, steps: Any) -> "Cells":
        distance = self.builder.mul(steps, self.strides[axis])
        return self._replace(address=self.builder.gep(self.address, [distance]))

    def at(self, axis: int, index: Any) -> "Cells":
        """The cells with this index along an axis, which they then lack."""
        shape, strides = ([*x[:axis], *x[axis + 1 :]] for x in (self.shape, self.strides))
        return self.moved(axis, index)._replace(shape=shape, strides=strides)

    def nth(self, index: Any) -> "Cells":
        """One cell, counted row by row."""
        cells = self
        for axis in range(len(self.shape) - 1, 0, -1):
            cells = cells.at(axis, self.builder.urem(index, self.shape[axis]))
            index = self.builder.udiv(index, self.shape[axis])
        return cells.at(0, index)

    def value(self, kind: Any) -> Any:
        """These cells as a value of `kind`: a row, a view or, without axes, the one cell."""
        context, builder = self.context, self.builder
        if not self.shape and isinstance(self.cell, np.dtype):
            return read_value(context, builder, self.address, self.cell)
        if not self.shape:
            return builder.load(self._pointer())
        if isinstance(kind, RowType):
            return self.address
        view = context.make_helper(builder, kind)
        view.address = self.address
        view.shape = cgutils.pack_array(builder, self.shape)
        view.strides = cgutils.pack_array(builder, self.strides)
        return view._getvalue()

    def store(self, value: Any, kind: Any) -> None:
        value = self.context.cast(self.builder, value, kind, value_type(self.cell))
        if isinstance(self.cell, np.dtype):
            write_value(self.context, self.builder, self.address, self.cell, value)
        else:
            self.builder.store(value, self._pointer())

    def fill(self, value: Any, kind: Any) -> None:
        with cgutils.for_range(self.builder, self.total()) as loop:
            self.nth(loop.index).store(value, kind)

    def copy_from(self, source: "Cells") -> None:
        """Fill these cells from `source`, which is repeated if it is shorter."""
        kind = value_type(source.cell)
        with cgutils.for_range(self.builder, self.total()) as loop:
            value = source.nth(self.builder.urem(loop.index, source.total())).value(kind)
            self.nth(loop.index).store(value, kind)

    def _pointer(self) -> Any:
        pointer = self.context.get_value_type(self.cell).as_pointer()
        return self.builder.bitcast(self.address, pointer)


def _size_of(context: Any, cell: Any) -> int:
    if isinstance(cell, np.dtype):
        return cell.itemsize
    return context.get_abi_sizeof(context.get_value_type(cell))


@type_callable(len)
def _type_len(context: Any) -> Any:
    return lambda view: types.int64 if isinstance(view, View) else None


@lower_builtin(len, View)
def _len(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    cells = Cells.of(context, builder, *signature.args, *args)
    return cells.total() if signature.args[0].is_flat else cells.shape[0]


@lower_builtin(operator.getitem, View, types.Integer)
def _item_for_a_loop(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    cells = Cells.of(context, builder, signature.args[0], args[0])
    item = cells.nth(args[1]) if signature.args[0].is_flat else cells.at(0, args[1])
    return item.value(signature.return_type)


class Table:
    """A constant array, or nested lists and tuples of numbers. Others raise a `TypeError`."""

    def __init__(self, value: Any) -> None:
        self.value = _nested(value)
        if isinstance(value, np.ndarray) and value.ndim and value.size:
            self.value = np.ascontiguousarray(value)
        elif _is_rectangular(self.value):
            self.value = np.array(_wrapped(self.value))
        if isinstance(self.value, np.ndarray):
            self.kind = type_of(np.dtype((self.value.dtype, self.value.shape)))
        else:
            self.kind = _common_type([self.value])

    def emit(self, context: Any, builder: Any) -> Any:
        if isinstance(self.value, np.ndarray):
            return _address_of(builder.module, cgutils.make_bytearray(self.value.tobytes()))
        return _constant(context, builder.module, self.kind, self.value)


@typeof_impl.register(Table)
def _type_table(table: Table, context: Any) -> Any:
    return table.kind


@lower_constant(View)
@lower_constant(RowType)
def _lower_table(context: Any, builder: Any, kind: Any, table: Table) -> Any:
    return table.emit(context, builder)


def _nested(value: Any) -> Any:
    """As lists, short tuples and Python's own numbers."""
    if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "biuf":
        return value.tolist()
    if isinstance(value, int | float):
        return value
    if isinstance(value, tuple) and 0 < len(value) <= _LONGEST_TUPLE:
        return tuple(map(_nested, value))
    if isinstance(value, list | tuple | set | frozenset | range):
        return list(map(_nested, value))
    raise TypeError(f"a value of type {type(value).__name__}")


def _shape(value: Any) -> tuple[float, ...]:
    """The shape as an array. A ragged axis or a tuple gives NaN, which equals no other size."""
    if not isinstance(value, list):
        return (float("nan"),) if isinstance(value, tuple) else ()
    shapes = set(map(_shape, value))
    return (len(value), *shapes.pop()) if len(shapes) == 1 else (math.nan,)


def _is_rectangular(value: Any) -> bool:
    return isinstance(value, list) and not any(map(math.isnan, _shape(value)))


def _wrapped(value: Any) -> Any:
    """Ints as 64 signed bits, so that a mask with the top bit set stays an int."""
    if isinstance(value, list):
        return list(map(_wrapped, value))
    if type(value) is int and not -(1 << 63) <= value < 1 << 64:
        raise TypeError("an int of more than 64 bits")
    return value - (1 << 64) if type(value) is int and value >> 63 > 0 else value


def _common_type(values: list[Any], *, are_items: bool = False) -> Any:
    """One type for all these values."""
    if all(isinstance(value, int | float) for value in values):
        if values and all(isinstance(value, bool) for value in values):
            return types.boolean
        return types.int64 if all(isinstance(value, int) for value in values) else types.float64
    if any(isinstance(value, int | float) for value in values):
        raise TypeError("numbers beside lists")
    items = [item for value in values for item in value]
    if not all(isinstance(value, tuple) and len(value) == len(values[0]) for value in values):
        return View(_common_type(items, are_items=True), 1)
    if are_items and any(isinstance(item, int | float) for item in items):  # as in (cell, weight)
        return types.Tuple([_common_type(list(column)) for column in zip(*values, strict=True)])
    return types.UniTuple(_common_type(items, are_items=True), len(values[0]))


def _constant(context: Any, module: Any, kind: Any, value: Any) -> Any:
    machine = context.get_value_type(kind)
    if isinstance(kind, types.BaseTuple):
        return machine([_constant(context, module, *p) for p in zip(kind, value, strict=True)])
    if not isinstance(kind, View):
        return machine(float(value) if kind == types.float64 else int(_wrapped(value)))
    items = [_constant(context, module, kind.cell, item) for item in value]
    array = ir.ArrayType(context.get_value_type(kind.cell), len(items))(items or None)
    words = (ir.ArrayType(WORD, 1)([size]) for size in (len(items), _size_of(context, kind.cell)))
    return machine([_address_of(module, array), *words])


def _address_of(module: Any, constant: Any) -> Any:
    """Add data to the module. It stays writable, so that a write through an alias cannot crash."""
    variable = cgutils.add_global_variable(module, constant.type, "table")
    variable.initializer, variable.linkage, variable.align = constant, "internal", 16
    return variable.bitcast(ADDRESS)
