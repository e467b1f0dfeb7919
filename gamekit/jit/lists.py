"""Python lists, made in compiled code: twice as quick as filling an array and converting it."""

import operator
from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import box, models, register_model

from gamekit.jit.memory import RowType, primitive


class _ListType(types.Type):
    """A Python list, which compiled code can return but not read."""


LIST = _ListType("PythonList")
register_model(_ListType)(models.OpaqueModel)
box(_ListType)(lambda kind, items, c: items)


@primitive
def as_list(typing: Any, row: RowType, count: Any) -> Any:
    """A row's first integers as a new Python list, for a `brief_kernel` to return."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        python = context.get_python_api(builder)
        get_item = context.get_function(operator.getitem, types.int64(row, types.int64))
        items = python.list_new(args[1])
        has_room = cgutils.is_not_null(builder, items)
        with builder.if_then(has_room), cgutils.for_range(builder, args[1]) as loop:
            number = get_item(builder, (args[0], loop.index))
            python.list_setitem(items, loop.index, python.long_from_longlong(number))
        return items

    return LIST(row, types.int64), emit
