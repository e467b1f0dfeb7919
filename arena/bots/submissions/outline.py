"""What a Python file defines and imports, read from its syntax tree without running it."""

import ast
import functools
import warnings
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

MAX_PARSED_BYTES = 4 << 20
DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


class Signature(NamedTuple):
    names: tuple[str, ...] = ()
    required: tuple[str, ...] = ()
    takes_any: bool = False

    def after(self, count: int) -> "Signature":
        """What is left once the first `count` arguments are passed."""
        names = self.names[count:]
        return Signature(names, tuple(n for n in self.required if n in names), self.takes_any)


UNKNOWN = Signature(takes_any=True)


class Class(NamedTuple):
    bases: tuple[str, ...]
    methods: dict[str, Signature | None]
    """Without `self`. An abstract method has None."""


class Outline(NamedTuple):
    classes: dict[str, Class]
    """`Alias = Other` is here too, as a class that extends the other."""
    functions: dict[str, Signature]
    """Its functions, and with an unknown signature every other name that it binds."""
    imports: frozenset[str]
    """Dotted, with a relative import's leading dots. `from a import b` gives `a.b`."""
    renamed: dict[str, str]
    """`from a import B as C` gives `{"C": "B"}`."""
    is_valid: bool = True

    @property
    def imported_names(self) -> set[str]:
        return {part for path in self.imports for part in path.split(".")}


def parse(source: bytes | str) -> ast.Module | None:
    """The syntax tree, or None if it is not Python. The bot's own process reports the error."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source) if len(source) < MAX_PARSED_BYTES else None
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def outline(source: bytes) -> Outline:
    is_small = len(source) < 1 << 17
    return (_outline if is_small else _outline.__wrapped__)(source)


@functools.lru_cache(maxsize=256)  # a whole class hands in the same starter files
def _outline(source: bytes) -> Outline:
    if (tree := parse(source)) is None:
        return Outline({}, {}, frozenset(), {}, is_valid=False)
    classes: dict[str, Class] = {}
    functions: dict[str, Signature] = {}
    for node in statements(tree.body):
        match node:
            case ast.ClassDef():
                classes[node.name] = _class(node)
            case ast.FunctionDef():
                functions[node.name] = _signature(node)
            case ast.Assign(targets=[ast.Name(name)], value=ast.Name(other)) if other in classes:
                classes[name] = Class((other,), {}) if name != other else classes[name]
            case _:
                functions |= dict.fromkeys(bound_names(node), UNKNOWN)
    imports = (node for node in statements(tree.body) if isinstance(node, ast.ImportFrom))
    renamed = {each.asname: each.name for node in imports for each in node.names if each.asname}
    return Outline(classes, functions, frozenset(_imports(tree)), renamed)


def statements(body: list[ast.stmt], *, everywhere: bool = False) -> Iterator[ast.stmt]:
    """The statements that run on import, also inside `if` and `try`; with `everywhere`, all."""
    pending: list[ast.AST] = [*reversed(body)]
    while pending:
        node = pending.pop()
        if is_main_guard(node) and not everywhere:
            continue
        if isinstance(node, ast.stmt):
            yield node
        if everywhere or not isinstance(node, DEFINITIONS):
            inner = [n for n in ast.iter_child_nodes(node) if not isinstance(n, ast.expr)]
            pending += reversed(inner)


def is_main_guard(node: ast.AST) -> bool:
    match node:
        case ast.If(test=ast.Compare(left=ast.Name("__name__"), ops=[ast.Eq()])):
            return True
    return False


def bound_names(node: ast.stmt) -> set[str]:
    """The names that a statement gives a value to, apart from the statements inside it."""
    if isinstance(node, DEFINITIONS):
        return {node.name}
    if isinstance(node, ast.Import | ast.ImportFrom):
        return {(alias.asname or alias.name).partition(".")[0] for alias in node.names}
    parts = [n for n in ast.iter_child_nodes(node) if isinstance(n, ast.expr | ast.withitem)]
    return {n.id for n in _names(parts) if isinstance(n.ctx, ast.Store)}


def used_names(node: ast.AST) -> set[str]:
    """The names that it reads from the scope around it."""
    names = [*_names([node])]
    used = {name.id for name in names if isinstance(name.ctx, ast.Load)}
    if isinstance(node, DEFINITIONS):
        own = {name.id for name in names if isinstance(name.ctx, ast.Store)}
        own |= {each.arg for each in ast.walk(node) if isinstance(each, ast.arg)}
        shared = (each.names for each in ast.walk(node) if isinstance(each, ast.Global))
        used -= own.difference(*shared)
    return used


def depended_on(
    names: set[str], body: list[ast.stmt], binds: Callable[[ast.stmt], set[str]] = bound_names
) -> set[str]:
    """`names`, and all the names that the statements which bind them use, and so on."""
    uses: dict[str, set[str]] = {}
    for node in body:
        used = used_names(node)
        for name in {name for inner in statements([node]) for name in binds(inner)}:
            uses.setdefault(name, set()).update(used)
    found, pending = set(names), list(names)
    while pending:
        new = uses.get(pending.pop(), set()) - found
        found |= new
        pending += new
    return found


def last_name(node: ast.expr) -> str:
    """`c`, of `c` or of `a.b.c`."""
    return getattr(node, "attr", None) or getattr(node, "id", "")


def _names(nodes: Iterable[ast.AST]) -> Iterator[ast.Name]:
    return (each for node in nodes for each in ast.walk(node) if isinstance(each, ast.Name))


def _imports(tree: ast.Module) -> Iterator[str]:
    for node in statements(tree.body, everywhere=True):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            start = "." * node.level + (f"{node.module}." if node.module else "")
            yield from (start + alias.name for alias in node.names)


def _class(node: ast.ClassDef) -> Class:
    methods: dict[str, Signature | None] = {}
    if node.decorator_list:  # a dataclass gets its constructor from the decorator
        methods["__init__"] = UNKNOWN
    for inner in statements(node.body):
        if not isinstance(inner, ast.FunctionDef):
            methods |= dict.fromkeys(bound_names(inner), UNKNOWN)
        elif _is_abstract(inner):
            methods[inner.name] = None
        else:
            methods[inner.name] = _signature(inner).after(1)
    return Class(tuple(map(last_name, node.bases)), methods)


def _is_abstract(function: ast.FunctionDef) -> bool:
    body = function.body[ast.get_docstring(function, clean=False) is not None :]
    match body:
        case [ast.Raise(exc=ast.Call(func=ast.Name(error)) | ast.Name(error))]:
            if error == "NotImplementedError":
                return True
    return "abstractmethod" in map(last_name, function.decorator_list)


def _signature(function: ast.FunctionDef) -> Signature:
    if function.decorator_list:
        return UNKNOWN
    given = function.args
    ordered = [each.arg for each in (*given.posonlyargs, *given.args)]
    named = dict(zip((each.arg for each in given.kwonlyargs), given.kw_defaults, strict=True))
    required = ordered[: len(ordered) - len(given.defaults)]
    required += [name for name, default in named.items() if default is None]
    return Signature((*ordered, *named), tuple(required), given.kwarg is not None)
