"""Which source files go into a piece of compiled code, and what they said when imported.

Numba watches only the file that defines a kernel, so it would go on playing by a rule that was
edited in another file. Here a kernel depends on every module that it imports, however indirectly.
"""

import ast
import hashlib
import importlib.util
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple


class Source(NamedTuple):
    digest: bytes | None  # None where there is no file to watch, as in a notebook
    imports: frozenset[str]


_LIBRARY_FOLDERS = {"site-packages", "dist-packages"}
_sources: dict[str, Source] = {}


def remember(name: str) -> None:
    """Read a module and what it imports now, so that a later edit is not taken for loaded code."""
    if name in _sources:
        return
    module = sys.modules[name]
    path = Path(getattr(module, "__file__", None) or "")
    if name == "__main__" or path.suffix != ".py" or not path.is_file():
        _sources[name] = Source(None, frozenset())
        return
    text = path.read_bytes()
    imports = frozenset(_imports(ast.parse(text).body, module.__package__ or name))
    _sources[name] = Source(hashlib.sha256(text).digest(), imports)
    for imported in imports:
        if imported in sys.modules and _may_be_compiled_in(imported, name):
            remember(imported)


def stamp(names: Iterable[str]) -> str | None:
    """A digest of these modules and all that they import, or None if one cannot be watched."""
    seen, waiting = set(), set(names)
    while waiting:
        name = waiting.pop()
        seen.add(name)
        remember(name)
        waiting |= {
            imported
            for imported in _sources[name].imports - seen
            if imported in sys.modules and _may_be_compiled_in(imported, name)
        }
    digests = [_sources[name].digest for name in sorted(seen)]
    return hashlib.sha256(b"".join(filter(None, digests))).hexdigest() if all(digests) else None


def _imports(statements: Iterable[ast.AST], package: str) -> Iterator[str]:
    """Name what these statements import. Imports inside functions cannot reach compiled code."""
    for node in statements:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            yield base
            yield from (f"{base}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.If | ast.Try | ast.ExceptHandler | ast.With):
            yield from _imports(ast.iter_child_nodes(node), package)


def _may_be_compiled_in(imported: str, importer: str) -> bool:
    """Leave out Python's own library, and installed packages that hold no compiled code of ours."""
    package = imported.partition(".")[0]
    path = getattr(sys.modules[imported], "__file__", None)
    if path is None or package in sys.stdlib_module_names:
        return False
    if any(package == name.partition(".")[0] for name in (importer, *_sources)):
        return True
    return _LIBRARY_FOLDERS.isdisjoint(Path(path).parts)
