"""Errors in a user's code, with the user's line and what to write instead."""

import ast
import difflib
import re
import traceback
from collections.abc import Iterable
from typing import Any, NamedTuple

from numba import types

from gamekit.errors import CodeError
from gamekit.jit.memory import Indexable, RecordType


class Site(NamedTuple):
    """A place in a user's file."""

    file: str
    line: int
    code: str
    subject: str = ""
    """The expression that is checked there."""
    hint: str = ""

    def error(self, complaint: str) -> CodeError:
        return CodeError.at(self.file, self.line, complaint, self.code)


GROWING_LIST = (
    "a list cannot grow or shrink in compiled code. Make it at its full size, as in "
    "`cells = [0] * 42`, and count the places in use."
)
_SET = "For a set of cells, use `seen = [False] * 42`, or the bits of an int."
_DICT = "a dict compiles only as a constant at the top of the file. Use a list, indexed by the key."
_TEXT = "text does not compile. Use numbers here, and give them names in the Game's `view`."
_LOOP = "Write a for loop, or pass it straight to sum, any, all, min, max, len or next."
WALRUS_IN_A_LIST = f"`:=` does not compile in this comprehension. {_LOOP}"
LOST_WALRUS = (
    "in compiled code, what `:=` gives to `{name}` here cannot be used outside this expression. "
    "Assign it on a line of its own, or write a for loop."
)
RANDOM = (
    "a game must repeat from its seed, so it cannot use `random`. Draw with `below(rng, n)` or "
    "`uniform(rng)` from gamekit.jit in a method that has `rng`, or make the draw a chance node."
)
NEVER: dict[type[ast.AST], str] = {
    ast.Try: "`try` does not compile. Test for the case with `if`.",
    ast.With: "`with` does not compile. Do that work outside, at the top of the file.",
    ast.Global: "compiled code cannot change a global. Keep what changes in the state.",
    ast.Import: "`import` does not compile. Move it to the top of the file.",
    ast.ImportFrom: "`import` does not compile. Move it to the top of the file.",
    ast.ClassDef: "a class does not compile. Use a tuple, or fields of the state.",
    ast.Yield: "`yield` does not compile. Fill a list that the caller passes, and return a count.",
    ast.YieldFrom: "`yield` does not compile. Fill a list that the caller passes.",
}
WITHOUT_ALLOCATION: dict[type[ast.AST], str] = {
    ast.Dict: _DICT,
    ast.DictComp: _DICT,
    ast.Set: f"a set does not compile. {_SET}",
    ast.SetComp: f"a set does not compile. {_SET}",
    ast.ListComp: f"a list comprehension does not compile here. {_LOOP}",
    ast.GeneratorExp: f"a generator does not compile here. {_LOOP}",
    ast.JoinedStr: _TEXT,
}
BUILTINS_THAT_ALLOCATE = {
    "list": GROWING_LIST,
    "tuple": "a tuple's length must show in the code. Write it out, as in `(row, col)`.",
    "set": f"a set does not compile. {_SET}",
    "dict": _DICT,
    "str": _TEXT,
    "bin": "`bin` does not compile. Count bits with `popcount` from gamekit.jit.",
    "sorted": "`sorted` does not compile. Loop in the order that you need, or use min or max.",
    "map": f"`map` does not compile. {_LOOP}",
    "filter": f"`filter` does not compile. {_LOOP}",
}
LIST_METHODS = {"append", "extend", "insert", "pop", "remove"}
RECURSION = "recursion does not compile. Write a loop, with a list of fixed size as its stack."

_NUMBA_ERRORS = {
    r"re-entrant|[Rr]ecursi": RECURSION,
    r"scipy \S+ is required": (
        "`np.linalg` and products of matrices need SciPy. Write a loop, or: pip install scipy"
    ),
    r"Cannot unify .* for '(?P<name>[A-Za-z_]\w*)": (
        "`{name}` holds values of different types. Give each a variable of its own."
    ),
    r"Cannot unify": "the two sides give different types. Make them alike.",
    r"Can't unify return type": "this function returns different types. Return one on every path.",
    r"NRT required|NRT is not enabled|nrt": (
        "this makes a new array or string, which compiled rules cannot. Work cell by cell, or in "
        "`np.zeros(shape)` or `[0] * n`."
    ),
    r"Invalid use of getiter with parameters \(Tuple": (
        "a loop needs items of one type. Write all as ints or all as floats."
    ),
    r"Invalid use of getiter": "a loop cannot run over this. Loop over a range, a row or a tuple.",
    r"failed to unpack|cannot unpack|wrong tuple length": (
        "this value does not unpack into that many names."
    ),
    r"the length of (?P<rest>[^\n]*)": "the length of {rest}",
    r"(?P<why>missing (?:a required )?argument[^\n]*|too many (?:positional )?arguments)": (
        "this call does not fit its function: {why}."
    ),
    r"Cannot cast .* to Row|No conversion from .* to Row": (
        "a field that is a row is filled through a slice, as in `state.board[:] = 0`."
    ),
    r"(?:getitem|setitem)\(none|(?:Invalid use of|>>>) [^\n]*\bnone\b": (
        "a value here is None. Does a function that it calls lack a `return`?"
    ),
    r"setitem\(Checked\(readonly|setitem\(readonly|Cannot modify readonly": (
        "this array cannot change. Work on a copy, as in `board = state.board.copy()`."
    ),
    r">>> (?:static_)?setitem\(": "this cannot be assigned to. Use a list, or a row of the state.",
    r">>> (?:static_)?getitem\(": "this value cannot be indexed in this way. Indexes are ints.",
    r">>> \w+\([^\n]*(?:Row_|View\()": (
        "this works on a whole row at once, which does not compile. Loop over its cells, or use "
        "sum, any, all, min or max."
    ),
    r"unicode_type|Literal\[str\]": _TEXT,
    r"Untyped global name '_\d+_product'": "`product` does not compile. Write nested for loops.",
    r"Untyped global name '_\d+_constant'": (
        "compiled code reads only numbers, and lists, tuples, dicts and arrays of them."
    ),
    r"Untyped global name '(?:_\d+_)?(?P<name>\w+)'|>>> (?P<other>\w+)\(": (
        "`{name}` does not compile with these arguments. Write it with numbers, tuples and loops."
    ),
}


def explain(error: Exception, known: Iterable[Any]) -> str:
    """One or two sentences in place of Numba's pages. `known` are the types that are in play."""
    text = re.sub(r"\x1b\[[\d;]*m", "", str(error)).partition("\nFile ")[0]
    missing = r"Unknown attribute '(\w+)' of type (\S+)|Cannot resolve setattr: \((\S+)\)\.(\w+)"
    if found := re.search(missing, text):
        kinds = {str(kind): kind for kind in known}
        return _no_such_attribute(found[1] or found[4], kinds.get(found[2] or found[3]))
    for pattern, advice in _NUMBA_ERRORS.items():
        if found := re.search(pattern, text):
            name = next(filter(None, found.groups()), "")
            return advice.format_map(found.groupdict() | {"name": name})
    lines = [line for line in text.splitlines() if line.strip() and "pipeline" not in line]
    cause = lines[0].strip()[:200] if lines else type(error).__name__
    return f"this does not compile ({cause}). Write it with numbers, tuples, rows and loops."


def line_of(error: Exception, filename: str) -> int | None:
    """The line of this file at which Numba failed, if it says."""
    if found := re.search(rf"During: [^\n]* at {re.escape(filename)} \((\d+)\)", str(error)):
        return int(found[1])
    # An error that is not Numba's own has no place, but the step of Numba's that met it has.
    steps = [frame.f_locals.get("self") for frame, _ in traceback.walk_tb(error.__traceback__)]
    places = (getattr(holder, "loc", None) for holder in (error, *reversed(steps)))
    lines = (at.line for at in places if at and getattr(at, "filename", None) == filename)
    return next(lines, None)


def _no_such_attribute(name: str, kind: Any) -> str:
    if members := getattr(kind, "members", None):  # a heuristic's state
        close = did_you_mean(name, [member.partition("(")[0] for member in members])
        return f"`{name}` cannot be used here.{close} A state has: {', '.join(members)}."
    if not isinstance(kind, RecordType):
        return f"`.{name}` does not compile on {describe(kind)}. Write a loop in its place."
    fields = list(kind.layout.names or ())
    if owner := getattr(kind, "owner", None):
        return (
            f"`{name}` is not a method, a number, an array or a list of numbers in "
            f"{owner.__name__}, and compiled code can read only those."
            + did_you_mean(name, [*fields, *dir(owner)])
        )
    if name in fields:
        return f"the field `{name}` cannot take this value. Fill a row as in `.{name}[:] = 0`."
    return f"there is no field `{name}`.{did_you_mean(name, fields)} It has: {', '.join(fields)}."


def did_you_mean(name: str, names: Iterable[str]) -> str:
    close = difflib.get_close_matches(name, list(names), n=1)
    return f" Did you mean `{close[0]}`?" if close and close[0] != name else ""


def describe(kind: Any) -> str:
    """One of Numba's types, in a user's words."""
    for kinds, words in (
        (types.Boolean, "a bool"),
        (types.Integer, "an int"),
        (types.Float, "a float"),
        (types.NoneType, "None"),
        (types.Optional, "None on some path"),
        (types.BaseTuple, "a tuple"),
        (types.SliceType, "a slice"),
        (Indexable, "a row"),
        (RecordType, "a record"),
    ):
        if isinstance(kind, kinds):
            return words
    return "this value"
