"""Which source files go into a piece of compiled code, and what they said when imported.

Numba watches only the file that defines a kernel, so it would go on playing by a rule that was
edited in another file. Here a kernel depends on every module that it imports, however indirectly.
"""

import ast
import contextlib
import functools
import hashlib
import importlib.util
import re
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple


class Source(NamedTuple):
    text: bytes | None  # None where there is no file to watch, as in a notebook
    imports: frozenset[str]
    spec: object  # the module's `__spec__`, which a reload replaces


UNCHECKED_PACKAGES = {"gamekit", "agents", "arena", "isolation", "golite", "jass", "sudoku"}
"""Their code is compiled as it stands. All other code goes through `gamekit.jit.frontend`."""

_LIBRARY_FOLDERS = {"site-packages", "dist-packages"}
_FOR_TYPE_CHECKERS = {"TYPE_CHECKING", "typing.TYPE_CHECKING"}
_DEFINITION = re.compile(rb"^(@|def |class )", re.MULTILINE)
_sources: dict[str, Source] = {}
_packages: set[str] = set()  # those of `_sources`


def is_outside(module: str) -> bool:
    """Whether the module is a user's, and not one of Arena's own."""
    return module.partition(".")[0] not in UNCHECKED_PACKAGES


def is_library(module: str) -> bool:
    """Whether Numba has its own version of the module's functions, if any."""
    return module.partition(".")[0] in {*sys.stdlib_module_names, "numpy", "numba"}


def remember(name: str, text: bytes | None = None) -> None:
    """Read a module and what it imports now, so that a later edit is not taken for loaded code."""
    module = sys.modules.get(name)
    spec = getattr(module, "__spec__", None)
    if name in _sources and _sources[name].spec is spec:
        return
    path = Path(getattr(module, "__file__", None) or "")
    if text is None and name != "__main__" and path.suffix == ".py" and path.is_file():
        text = path.read_bytes()
    package = getattr(module, "__package__", None) or name
    imports = frozenset(_imports(_head(text or b"").body, package))
    _sources[name] = Source(text, imports, spec)
    _packages.add(name.partition(".")[0])
    for imported in filter(_may_be_compiled_in, imports):
        remember(imported)


def text_of(name: str) -> bytes | None:
    """What a module said when it was imported, if it was remembered then."""
    return _sources[name].text if name in _sources else None


def stamp(names: Iterable[str]) -> str | None:
    """A digest of these modules and all that they import, or None if one cannot be watched."""
    seen, waiting = set(), set(names)
    while waiting:
        name = waiting.pop()
        seen.add(name)
        remember(name)
        waiting |= set(filter(_may_be_compiled_in, _sources[name].imports - seen))
    texts = [_sources[name].text for name in sorted(seen)]
    return None if None in texts else hashlib.sha256(b"\0".join(filter(None, texts))).hexdigest()


def _head(text: bytes) -> ast.Module:
    """The module as far as its last import. Parsing all of each would be a tenth of every start."""
    if definition := _DEFINITION.search(text, max(text.rfind(b"import"), 0)):
        with contextlib.suppress(SyntaxError):  # the line was inside a string, or decorated
            return ast.parse(text[: definition.start()])
    return ast.parse(text)


def _imports(statements: Iterable[ast.AST], package: str) -> Iterator[str]:
    """Name what these statements import. Imports inside functions cannot reach compiled code."""
    for node in statements:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            yield base
            yield from (f"{base}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.If) and ast.unparse(node.test) in _FOR_TYPE_CHECKERS:
            # These never run. They would make a stamp depend on what else the process has imported.
            yield from _imports(node.orelse, package)
        elif isinstance(node, ast.If | ast.Try | ast.ExceptHandler | ast.With):
            yield from _imports(ast.iter_child_nodes(node), package)


def _may_be_compiled_in(imported: str) -> bool:
    """Leave out Python's own library, and installed packages that hold no compiled code of ours."""
    package = imported.partition(".")[0]
    path = getattr(sys.modules.get(imported), "__file__", None)
    if path is None or package in sys.stdlib_module_names:
        return False
    return package in _packages or not _is_installed(path)


@functools.cache
def _is_installed(path: str) -> bool:
    return not _LIBRARY_FOLDERS.isdisjoint(Path(path).parts)
