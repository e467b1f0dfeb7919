"""Which players a student's jass-kit scripts put forward, and how they build them."""

import ast
from collections.abc import Iterator

from arena.bots.submissions.outline import (
    DEFINITIONS,
    bound_names,
    depended_on,
    last_name,
    parse,
    statements,
    used_names,
)
from arena.bots.submissions.players import LIBRARY_PLAYERS


def served(source: bytes) -> list[ast.Call]:
    """The calls that build the real players which a script puts forward, in order.

    A service hands them to `add_player`. A trial hands them to `set_players`, which says which
    player is meant only if it seats one class beside random ones.
    """
    tree = parse(source) if b"add_player" in source or b"set_players" in source else None
    assigned: dict[str, ast.expr] = {}
    found: dict[str, list[ast.Call]] = {"add_player": [], "set_players": []}
    nodes = [*ast.walk(tree)] if tree else []
    functions = {node.name: node for node in nodes if isinstance(node, ast.FunctionDef)}
    steps = (node for node in nodes if isinstance(node, ast.Assign | ast.Call))
    for node in sorted(steps, key=lambda node: node.lineno):
        match node:
            case ast.Assign(targets=[ast.Name(name)]):
                assigned[name] = node.value
            case ast.Call() if last_name(node.func) in found:
                given = (*node.args, *(keyword.value for keyword in node.keywords))
                values = (assigned.get(a.id) if isinstance(a, ast.Name) else a for a in given)
                calls = (_built_by(v, functions) for v in values if isinstance(v, ast.Call))
                real = (call for call in calls if last_name(call.func) not in LIBRARY_PLAYERS)
                found[last_name(node.func)] += real
    is_one_class = len({last_name(call.func) for call in found["set_players"]}) == 1
    return found["add_player"] or found["set_players"] * is_one_class


def _built_by(call: ast.Call, functions: dict[str, ast.FunctionDef]) -> ast.Call:
    """For `make_agent()`, the call that the script's own function returns, if it has only one."""
    function = functions.get(last_name(call.func))
    if function is None or call.args or call.keywords:
        return call
    match [node.value for node in ast.walk(function) if isinstance(node, ast.Return)]:
        case [ast.Call() as inner]:
            return inner
    return call


def steps_for(values: list[ast.expr], call: ast.Call, script: ast.Module) -> list[ast.stmt]:
    """The statements that lead up to `call` and that `values` depend on.

    The others are left out, since they would start a server, and import all of its players.
    """
    steps = _leading_to(call, script.body)
    needed = depended_on(set[str]().union(*map(used_names, values)), steps, _changed_names)
    return [step for step in steps if any(needed & _changed_names(s) for s in statements([step]))]


def _leading_to(call: ast.Call, body: list[ast.stmt]) -> list[ast.stmt]:
    """The statements that run before `call`, in this block and the inner ones that hold it."""
    for place, node in enumerate(body):
        if node.lineno <= call.lineno <= (node.end_lineno or 0):
            # A function runs only after the definitions that follow it.
            later = body[place + 1 :] if isinstance(node, DEFINITIONS) else []
            inner = [step for block in _blocks(node) for step in _leading_to(call, block)]
            return [*body[:place], *filter(bound_names, later), *inner]
    return []


def _blocks(node: ast.AST) -> Iterator[list[ast.stmt]]:
    for part in (node, *getattr(node, "handlers", ())):
        yield from (getattr(part, name, []) for name in ("body", "orelse", "finalbody"))


def _changed_names(node: ast.stmt) -> set[str]:
    """The names that a statement binds or alters, as `config.depth = 3` and `net.load(path)` do."""
    match node:
        case ast.Expr(ast.Call(ast.Attribute(target))) | ast.AugAssign(target):
            altered = [target]
        case ast.Assign(targets):
            altered = targets
        case _:
            altered = []
    return bound_names(node) | set(map(_root_name, altered))


def _root_name(node: ast.expr) -> str:
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    return last_name(node)


class WithoutEnvironment(ast.NodeTransformer):
    """Replaces `os.getenv(name, default)` by the default: a bot has no variables of its own."""

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        is_lookup = ast.unparse(node.func).removeprefix("os.") in ("environ.get", "getenv")
        return node.args[1] if is_lookup and len(node.args) == 2 else node
