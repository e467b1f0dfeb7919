"""Refusing the uses of stack memory in which it would not behave as Python's lists do."""

import ast
from collections.abc import Callable, Iterator

from gamekit.jit.frontend.advice import Site


def check_lifetimes(
    function: ast.FunctionDef,
    is_on_stack: Callable[[ast.AST], bool],
    site: Callable[[ast.AST], Site],
) -> None:
    """What a line puts on the stack is gone on return, and is reused when the line runs again."""
    local: set[str] = set()

    def is_made_here(value: ast.expr) -> bool:
        is_slice = isinstance(value, ast.Subscript) and isinstance(value.slice, ast.Slice)
        sliced = getattr(getattr(value, "value", None), "args", [None])[0] if is_slice else None
        return is_on_stack(value) or getattr(sliced, "id", None) in local

    def holders(scope: ast.AST) -> set[str]:
        return {
            target.id
            for node in ast.walk(scope)
            for target, value in _bindings(node)
            if isinstance(target, ast.Name) and is_made_here(value)
        }

    local |= holders(function)
    local |= holders(function)  # and slices of those
    for node in ast.walk(function):
        if isinstance(node, ast.Return) and node.value:
            for value in _parts(node.value):
                if is_made_here(value) or getattr(value, "id", None) in local:
                    raise site(node).error(
                        "a list, array or copy lasts only until its function returns. Let the "
                        "caller make it and pass it in, or return a tuple."
                    )
        if isinstance(node, ast.For | ast.While):
            renewed = holders(node)
            for inner in ast.walk(node):
                for _, value in _bindings(inner):
                    if isinstance(value, ast.Name) and value.id in renewed:
                        raise site(inner).error(
                            f"`{value.id}` is made anew in this loop, always in the same memory, "
                            f"so it cannot be kept. Copy its items: `kept[:] = {value.id}`."
                        )


def _parts(value: ast.expr) -> Iterator[ast.expr]:
    """Each expression that the value may be, or hold."""
    if isinstance(value, ast.Tuple | ast.IfExp):
        for part in value.elts if isinstance(value, ast.Tuple) else (value.body, value.orelse):
            yield from _parts(part)
    elif isinstance(value, ast.NamedExpr):
        yield from _parts(value.value)
    else:
        yield value


def _bindings(node: ast.AST) -> Iterator[tuple[ast.expr, ast.expr]]:
    """The names that an assignment binds, each with what it may get."""
    if not isinstance(node, ast.Assign | ast.AnnAssign | ast.NamedExpr) or node.value is None:
        return
    for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
        names, values = list(_parts(target)), list(_parts(node.value))
        if isinstance(target, ast.Name):
            yield from ((target, value) for value in values)
        elif isinstance(target, ast.Tuple) and isinstance(node.value, ast.Tuple):
            pairs = zip(names, values, strict=False)
            yield from (pair for pair in pairs if isinstance(pair[0], ast.Name))
