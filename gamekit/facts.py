"""What a user's heuristic may read of a position: the fields of the view, and a few helpers.

A game declares each fact once, as a compiled function of its rules and a state record. Here the
facts become attributes of the game's `State`; `agents/heuristics` gives them to compiled code.
"""

import functools
import inspect
import struct
from array import array
from collections.abc import Callable, Mapping
from typing import Annotated, Any, TypeVar

import numpy as np
from numba import types

from gamekit.jit import Kernel, RowType, brief_kernel, inline
from gamekit.jit.memory import primitive
from gamekit.rules import Rules

Flags = Annotated[Any, RowType(np.bool_)]
Kind = TypeVar("Kind", bound="Fact")


class Fact:
    """Wraps a static method that takes the rules and a state record first."""

    def __init__(self, method: Any) -> None:
        self.function = inline(inspect.unwrap(method))
        self.name = self.function.__name__


class Field(Fact):
    """A field of the view, as compiled code gets it. It may build lists."""

    def __init__(self, method: Any) -> None:
        self.function = inspect.unwrap(method)  # not `inline`, whose code cannot allocate
        self.name = self.function.__name__


class ArrayField(Fact):
    """An array of the view. It is written flat into `out`; `Facts.arrays` gives its shape."""


class Helper(Fact):
    """A method of the state. If its last parameter is `out`, it lists actions as `legal` does."""

    def __init__(self, method: Any) -> None:
        super().__init__(method)
        self.kernel = brief_kernel(self.function)
        _, _, *names = inspect.signature(self.function).parameters
        self.is_list = names[-1:] == ["out"]
        self.parameters = names[: len(names) - self.is_list]

    def method(self, arguments: str, call: Callable[..., Any]) -> Callable[..., Any]:
        """A function of `self` and this helper's own parameters, which returns `call(arguments)`.

        It is written out as `dataclasses` would, since `*args` doubles the cost of a short call.
        """
        own = "".join(f", {name}" for name in self.parameters)
        scope = {"call": call, "__name__": __name__}
        exec(f"def {self.name}(self{own}): return call({arguments}{own})", scope)
        method: Any = scope[self.name]
        method.__doc__ = self.function.__doc__
        return method


field, array_field, helper = Field, ArrayField, Helper


class Facts:
    """The facts of one variant of a game. Unless a subclass declares fields, the record's serve."""

    def __init__(self, rules: Any) -> None:
        self.rules = rules
        self.arrays: Mapping[str, np.dtype] = {}
        """By name, the element type and the shape of each `array_field`."""

    def read(self, observed: bytearray, seat: int) -> Any:
        """The view, in a subclass that declares its fields."""
        raise NotImplementedError

    def declared(self, kind: type[Kind]) -> dict[str, Kind]:
        members = inspect.getmembers_static(type(self))
        return {name: member for name, member in members if isinstance(member, kind)}

    def field_names(self) -> list[str]:
        return [*self.declared(ArrayField), *self.declared(Field)]

    def record_fields(self) -> list[str]:
        """Those of the record that a heuristic reads as they are."""
        layout = self.rules.state_layout
        return [] if self.field_names() else [n for n in layout.names if not layout[n].base.names]

    def unpacker(self, *names: str) -> Callable[[bytearray], tuple[Any, ...]]:
        """A quick reader of these fields, named in the record's order. A row of bytes stays one."""
        codes, end = "@", 0
        for name in names:
            layout, start = self.rules.state_layout.fields[name]
            code = "s" if layout.shape and layout.base == np.uint8 else layout.base.char
            codes += f"{start - end}x{layout.itemsize // layout.base.itemsize}{code}"
            end = start + layout.itemsize
        return struct.Struct(codes).unpack_from

    def load_all(self) -> None:
        """Load every kernel now, so that none compiles on a clock."""
        for each in self.declared(Helper).values():
            each.kernel.bind(self.rules)
        for name, member in inspect.getmembers_static(type(self)):
            if isinstance(member, Kernel):
                getattr(self, name)

    def state_type(self, base: type) -> type:
        """A subclass of `State` that has the fields and the helpers too."""
        members: dict[str, Any] = {name: _view_field(name) for name in self.field_names()}
        members |= {name: _record_field(name) for name in self.record_fields()}
        members |= {name: _Method(each, self.rules) for name, each in self.declared(Helper).items()}
        new = {name: member for name, member in members.items() if not hasattr(base, name)}
        return type(base.__name__, (base,), {"__slots__": (), "__module__": base.__module__, **new})


def _view_field(name: str) -> property:
    return property(lambda state: getattr(state.view(max(state.seat, 0)), name))


def _record_field(name: str) -> property:
    def read(state: Any) -> Any:
        value = state.game.record(state.data[:])[name]
        return value if value.shape else value.item()

    return property(read)


class _Method:
    """Stands for a helper until it is first used, so that its kernel is loaded only then."""

    def __init__(self, fact: Helper, rules: Rules) -> None:
        self._fact, self._rules = fact, rules

    def __get__(self, state: Any, owner: type) -> Any:
        call = self._fact.kernel.bind(self._rules)
        if self._fact.is_list:
            call = functools.partial(_listed, call, array("h", [0]) * self._rules.max_legal)
        method = self._fact.method("self.data", call)
        setattr(owner, self._fact.name, method)
        return method.__get__(state, owner)


def _listed(call: Callable[..., int], empty: array, *arguments: Any) -> list[int]:
    out = empty[:]
    return out[: call(*arguments, out)].tolist()


@inline
def checked(index: int, length: int) -> int:
    """A seat, a row or a card that a user passed. As in a list, -1 is the last."""
    if not -length <= index < length:
        raise IndexError("the game has no such seat, row, column or action")
    return index + length if index < 0 else index


@primitive
def leading(typing: Any, items: Any, count: Any) -> Any:
    """A tuple's first `count` items. `count` is constant."""
    kind = types.UniTuple(types.unliteral(items[0]), count.literal_value)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kept = [builder.extract_value(args[0], i) for i in range(kind.count)]
        return context.make_tuple(builder, kind, kept)

    return kind(items, count), emit
