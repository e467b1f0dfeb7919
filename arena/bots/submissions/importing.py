"""Importing a bot's file so that its imports and relative paths work as they did at home."""

import contextlib
import functools
import importlib
import importlib.util
import os
import re
import sys
from collections.abc import Iterator, Sequence
from importlib.machinery import FrozenImporter, ModuleSpec
from pathlib import Path
from types import ModuleType

from arena.bots.submissions.kinds import Kind
from arena.bots.submissions.outline import outline
from arena.catalog import PACKAGES

CAN_SYMLINK = sys.platform != "win32"  # where it takes a privilege that students lack
_STAND_INS = Path(__file__).parent.parent / "adapters" / "standins"
_RELATIVE_IMPORT = re.compile(rb"from\s*\.")
_TOP = "submission"
"""The package that the top folder becomes, where a relative import needs it to be one."""


def import_entry(home: Path, file: str, kind: Kind) -> ModuleType:
    """Import the player's file, with `sys.path` set up as its author most likely had it.

    Our stand-ins for the course's modules come last, for a submission that lacks them.
    """
    path = home / file
    stand_ins = [_STAND_INS / kind.stand_ins] if kind.stand_ins else []
    if stand_ins and not any(stand_ins[0].glob(f"{kind.library}*")):
        importlib.import_module(kind.library).__path__.append(str(stand_ins.pop()))
    folders = path.parents[: len(path.parts) - len(home.parts)]
    source = path.read_bytes()
    is_plain = path.parent == home and not _RELATIVE_IMPORT.search(source)  # spares the parsing
    imports = frozenset[str]() if is_plain else outline(source).imports
    roots = [folder for folder in folders if folder == home or _is_root(folder, path, imports)]
    roots += [home / "src"] * ((home / "src").is_dir() and home / "src" not in roots)
    _yield_names([*roots, *stand_ins])
    # A file that was run as a script found its neighbours by their bare names.
    sys.path[:0] = map(str, dict.fromkeys([*roots, path.parent, *stand_ins]))
    sys.meta_path.append(_FormerNames(home))
    name = _module_name(path, folders, roots, imports)
    if name.startswith(f"{_TOP}."):
        _add_package(_TOP, home)
    if "." in name:
        return importlib.import_module(name)
    name = name if name not in sys.modules else f"{name}_bot"
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec and spec.loader
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _is_package(folder: Path) -> bool:
    return (folder / "__init__.py").is_file()


def _is_root(folder: Path, entry: Path, imports: frozenset[str]) -> bool:
    """Whether the folder belongs on `sys.path`.

    A package does not, unless the entry file's imports start inside it, as they may in a `src` that
    has an `__init__.py`.
    """
    inner = entry.relative_to(folder).parts[0]
    return not _is_package(folder) or any(name.startswith(f"{inner}.") for name in imports)


def _module_name(
    path: Path, folders: Sequence[Path], roots: list[Path], imports: frozenset[str]
) -> str:
    """A file in a package is imported under the package's name, from the folder above it.

    `folders` lead from the file's own up to the submission's top.
    """
    depth = max((len(name) - len(name.lstrip(".")) for name in imports), default=0)
    while depth < len(folders) and folders[depth] not in roots:
        depth += 1
    names = [*(folder.name for folder in folders[:-1]), _TOP][:depth]
    parts = [*reversed(names), path.stem]
    if any("." in part for part in parts):
        return path.stem.replace(".", "_")
    return ".".join(parts)


def _yield_names(folders: list[Path]) -> None:
    """Unload each module, ours or Python's, whose name one of the bot's own modules has."""
    regular, bare = set(), {}
    for path in (path for folder in reversed(folders) for path in folder.iterdir()):
        if path.suffix == ".py" or _is_package(path):
            regular.add(path.stem)
        elif path.name in PACKAGES and any(path.rglob("*.py")):
            bare[path.name] = path
    taken = {
        name
        for name in (*regular, *bare)
        if name in sys.modules
        and name not in sys.builtin_module_names
        and not FrozenImporter.find_spec(name)
    } - {"__main__"}
    if taken:  # going through all modules copies a forked process's pages
        for name in [name for name in sys.modules if name.partition(".")[0] in taken]:
            del sys.modules[name]
    for name in bare.keys() - regular:  # with no __init__.py, it would lose to our package
        _add_package(name, bare[name])


def _add_package(name: str, folder: Path) -> None:
    spec = _package_spec(name, folder)
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    if spec.loader:
        spec.loader.exec_module(module)


def _package_spec(name: str, folder: Path | None) -> ModuleSpec:
    if folder and _is_package(folder):
        spec = importlib.util.spec_from_file_location(name, folder / "__init__.py")
        assert spec
        return spec
    spec = ModuleSpec(name, None, is_package=True)
    spec.submodule_search_locations = [str(folder)] if folder else []
    return spec


class _FormerNames:
    """A last-resort import hook for the name that the top folder had before it was handed in.

    `from team07.helper import f` reveals that name, if `helper.py` is there and `team07` is not.
    """

    def __init__(self, home: Path) -> None:
        self._home = home

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        if name.partition(".")[0] in sys.stdlib_module_names:
            return None
        rests = [path.removeprefix(name)[1:] for path in self._imports(name)]
        if rests and all(self._holds(rest) for rest in rests):
            return _package_spec(name, self._home)
        if rests and all(self._holds(rest.partition(".")[2]) for rest in rests):
            return _package_spec(name, None)  # the folder above that one
        return None

    def _holds(self, dotted: str) -> bool:
        """Whether it names a module below the top, or something in such a module."""
        parts = dotted.split(".")
        paths = (self._home.joinpath(*parts[:count]) for count in (len(parts), len(parts) - 1))
        return any(
            path != self._home and (os.path.isfile(f"{path}.py") or _is_package(path))
            for path in paths
        )

    def _imports(self, name: str) -> Iterator[str]:
        for source in self._sources:
            if name.encode() in source:
                yield from (p for p in outline(source).imports if f"{p}.".startswith(f"{name}."))

    @functools.cached_property
    def _sources(self) -> list[bytes]:
        return [path.read_bytes() for path in self._home.rglob("*.py") if path.is_file()]


def enter_folder(home: Path, file: str) -> None:
    """Change to the entry file's folder, and link the data of the folders above into it.

    So both `../data/book.txt` and `data/book.txt` work. `home` is one game's own copy.
    """
    folder = (home / file).parent
    os.chdir(folder)
    shown: dict[Path, Path] = {}
    for above in folder.parents[: len(folder.parts) - len(home.parts)]:
        for path in above.iterdir():
            link = folder / path.name  # its own entry of that name comes first
            if path.suffix != ".py" and not _is_package(path) and not os.path.lexists(link):
                shown.setdefault(link, path)
    links = list(shown.items())
    if not CAN_SYMLINK:  # hard links are for files alone, so each folder is made anew
        links += [
            (link / each.relative_to(path), each)
            for link, path in links
            for each in path.rglob("*")
        ]
    for link, path in links:
        with contextlib.suppress(OSError):  # some file systems have no links
            if CAN_SYMLINK:
                link.symlink_to(path)
            elif path.is_dir():
                link.mkdir()
            else:
                link.hardlink_to(path)
