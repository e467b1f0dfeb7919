"""Every class or module in a submission that could play."""

import re
from collections.abc import Iterator, Mapping
from pathlib import PurePosixPath
from typing import NamedTuple

from arena.bots.submissions.kinds import KINDS, NATIVE, Kind
from arena.bots.submissions.outline import (
    UNKNOWN,
    Class,
    Outline,
    Signature,
    outline,
)

Sources = Mapping[str, bytes]
"""Python files by their paths."""

# A pattern that starts with plain text is searched for many times faster than one with \b first.
_DEFINED = re.compile(rb"def(?<!\wdef) +(\w+)")
_PLAIN_BASES = {"object", "ABC", "Protocol", *(base for kind in KINDS for base in kind.bases)}
# Players that a course's library brings, and that students extend.
LIBRARY_PLAYERS = {
    "AgentRandomSchieber": Class((), dict.fromkeys(("action_trump", "action_play_card"), UNKNOWN)),
    "RandomPlayerSchieber": Class((), dict.fromkeys(("select_trump", "play_card"), UNKNOWN)),
}


class Player(NamedTuple):
    file: str
    name: str
    """A class in that file. It is empty if the module's own functions play."""
    kind: Kind
    ancestors: tuple[str, ...] = ()
    constructor: Signature = Signature()
    """The constructor's parameters, without those that its course passes."""
    method: Signature = UNKNOWN
    """The parameters of the method that identifies its kind, without the first."""
    is_complete: bool = True
    """False if it lacks one of its kind's methods."""

    @property
    def path(self) -> PurePosixPath:
        return PurePosixPath(self.file)


def players_in(sources: Sources) -> list[Player]:
    outlines = {file: outline(source) for file, source in sources.items()}
    homes: dict[str, list[str]] = {}
    for file, found in outlines.items():
        for name in found.classes:
            homes.setdefault(name, []).append(file)
    players: list[Player] = []
    for file, found in outlines.items():
        players += _modules(file, found, sources[file])
        imported = [name for kind in KINDS for name in kind.classes if name in found.functions]
        if file.rpartition("/")[2] not in (name for kind in KINDS for name in kind.files):
            imported = []
        for name in dict.fromkeys([*found.classes, *imported]):
            players += _classes(file, name, dict(_lineage(file, name, outlines, homes)))
    return players


def _modules(file: str, found: Outline, source: bytes) -> Iterator[Player]:
    """The file itself as a player, if it defines a kind's function.

    A file with a syntax error counts too if its text has such a `def`, so that the error is
    reported when it loads.
    """
    unparsed = () if found.is_valid else _DEFINED.findall(source)
    for kind in KINDS:
        method = kind.methods[0]
        # Many a script imports the player, to try it out.
        is_own = not any(path.endswith(f".{method}") for path in found.imports)
        is_own |= PurePosixPath(file).name in kind.files
        if kind.may_be_module and method in found.functions and is_own:
            yield Player(file, "", kind, method=found.functions[method].after(1))
        elif method.encode() in unparsed:
            yield Player(file, "", kind, constructor=UNKNOWN)


def _classes(file: str, name: str, lineage: dict[str, Class | None]) -> Iterator[Player]:
    """The class as a player, if it has or inherits a kind's method."""
    methods: dict[str, Signature | None] = {}
    for each in lineage.values():
        methods = (each.methods if each else {}) | methods
    has_unknown_base = any(each is None and n not in _PLAIN_BASES for n, each in lineage.items())
    kinds = [kind for kind in KINDS if kind.may_be_class and methods.get(kind.methods[0])]
    if not kinds and has_unknown_base and name in NATIVE.classes:
        kinds = [NATIVE]
    for kind in kinds[:1]:
        constructor = methods.get("__init__") or (UNKNOWN if has_unknown_base else Signature())
        yield Player(
            file,
            name,
            kind,
            tuple(lineage)[1:],
            constructor.after(kind.arguments),
            (methods.get(kind.methods[0]) or UNKNOWN).after(1),
            is_complete=all(map(methods.get, kind.methods)),
        )


def _lineage(
    file: str, name: str, outlines: dict[str, Outline], homes: dict[str, list[str]]
) -> Iterator[tuple[str, Class | None]]:
    """A class and its ancestors, nearest first. One that the submission lacks is None."""
    pending, seen = [(file, name)], set[str]()
    while pending and len(seen) < 100:
        user, name = pending.pop()
        name = outlines[user].renamed.get(name, name)
        if name in seen:
            continue
        seen.add(name)
        files = homes.get(name, [])
        if not files:
            yield name, LIBRARY_PLAYERS.get(name)
            continue
        imported = outlines[user].imported_names
        home = max(files, key=lambda f: (f == user, PurePosixPath(f).stem in imported))
        yield name, outlines[home].classes[name]
        pending += [(home, base) for base in reversed(outlines[home].classes[name].bases)]
