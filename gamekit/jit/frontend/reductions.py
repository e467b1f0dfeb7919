"""`sum`, `any`, `max` and their like over a generator, written out as a function with loops."""

import ast
import textwrap
from collections.abc import Sequence

_EXTREME = """
_is_found, _result = False, 0
LOOPS
if not _is_found:
    return DEFAULT
return _result
"""
_BETTER = """
if not _is_found or _item {} _result:
    _is_found, _result = True, _item
"""
TEMPLATES = {  # the function's body, and what its innermost loop does with `_item`
    "sum": ("_result = DEFAULT\nLOOPS\nreturn _result", "_result += _item"),
    "len": ("_result = 0\nLOOPS\nreturn _result", "_result += 1"),
    "count_nonzero": ("_result = 0\nLOOPS\nreturn _result", "_result += _item != 0"),
    "any": ("LOOPS\nreturn False", "if _item:\n    return True"),
    "all": ("LOOPS\nreturn True", "if not _item:\n    return False"),
    "next": ("LOOPS\nreturn DEFAULT", "return _item"),
    "min": (_EXTREME, _BETTER.format("<")),
    "max": (_EXTREME, _BETTER.format(">")),
}
NEED_AN_ITEM = {"next", "min", "max"}


def as_function(
    reduction: str,
    generator: ast.GeneratorExp | ast.ListComp,
    parameters: Sequence[str],
    default: ast.expr | None,
    if_empty: str,
) -> ast.FunctionDef:
    """Write the reduction as a function. `if_empty` raises if there is no item and no default."""
    body, step = TEMPLATES[reduction]
    lines = []
    for clause in generator.generators:
        lines.append(f"for {ast.unparse(clause.target)} in ({ast.unparse(clause.iter)}):")
        lines += [f"if ({ast.unparse(test)}):" for test in clause.ifs]
    loops = [textwrap.indent(line, "    " * depth) for depth, line in enumerate(lines)]
    innermost = f"_item = ({ast.unparse(generator.elt)})\n{step.strip()}"
    loops.append(textwrap.indent(innermost, "    " * len(lines)))
    if default is None and reduction in NEED_AN_ITEM:
        body = body.replace("return DEFAULT", f"{if_empty}; raise StopIteration")
    before, after = body.replace("DEFAULT", "_default" if default else "0").split("LOOPS")
    text = textwrap.indent(before + "\n".join(loops) + after, "    ")
    names = ", ".join([*parameters, "_default"] if default else parameters)
    [function] = ast.parse(f"def {reduction}_of({names}):\n{text}").body
    assert isinstance(function, ast.FunctionDef)
    for node in ast.walk(function):
        ast.copy_location(node, generator)
    return function


def free_names(generator: ast.GeneratorExp | ast.ListComp) -> set[str]:
    """The names that a generator reads from around it."""
    names = [node for node in ast.walk(generator) if isinstance(node, ast.Name)]
    bound = {node.id for node in names if isinstance(node.ctx, ast.Store)}
    first = ast.walk(generator.generators[0].iter)
    return {node.id for node in names} - bound | {n.id for n in first if isinstance(n, ast.Name)}
