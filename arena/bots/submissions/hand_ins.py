"""Grouping the files of a class's download by the student or team that handed them in.

A path may lead into a download, as in `moodle.zip/Student B`, and then stands for that hand-in.
"""

import functools
import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from arena.bots.submissions.files import (
    Files,
    Node,
    OnDisk,
    collect,
    contents,
    files_of,
    unwrapped,
    walk,
)
from arena.bots.submissions.naming import is_code, own_name
from arena.bots.submissions.platforms import Stamp, may_be_stamped, stamps_in

_NOBODYS = re.compile(r"\..*|(readme|licen[sc]e|requirements|index|desktop)(\.(?!py$)\w+)?", re.I)
_RESUBMITTED = re.compile(r"-\d+(?=(\.\w+)?$)")
_MAX_PATH_PARTS = 100


class HandIn(NamedTuple):
    """What one student or team handed in, whether or not there is a bot in it."""

    team: str
    """Its name as an entrant, which is unique in the download."""
    student: str
    """The student's name on the course platform. Like `id`, it is empty without a platform."""
    id: str
    late: bool
    folder: Path
    nodes: list[Node]
    """Its files and folders in the download, oldest first."""

    @property
    def spec(self) -> str:
        return str(self.folder / self.team)

    @property
    def entries(self) -> list[str]:
        """The names of its files and folders in the download."""
        return [node.name for node in self.nodes]

    def files(self, *, only_code: bool = False) -> Files:
        """Its files under the names that the student gave them."""
        wanted = is_code if only_code else bool
        return unwrapped(collect(Path(self.spec), self._files(), wanted))

    def _files(self) -> Iterator[tuple[str, Node]]:
        stamps = stamps_in(self.entries)
        nodes = _last_attempt(self.nodes, stamps)
        for node in nodes:
            if node.is_folder or (node.is_zip and len(nodes) == 1):
                if "_assignsubmission_onlinetext" not in node.name:
                    yield from contents(node)
                continue
            stamp = stamps.get(node.name)
            name = (stamp and stamp.original) or node.name
            # Canvas numbers a file that is handed in again. A data file is kept under both names,
            # since the number may be the student's own.
            original = _RESUBMITTED.sub("", name) if stamp and stamp.platform == "canvas" else name
            yield from walk(node, original or name)
            if original != name and not is_code(name):
                yield from walk(node, name)


def _last_attempt(nodes: list[Node], stamps: dict[str, Stamp]) -> list[Node]:
    """Of Blackboard's attempts, the files of the last one with code. Other platforms have one."""
    if not any(stamp.attempt for stamp in stamps.values()):
        return nodes
    files = {node: stamp for node in nodes if (stamp := stamps.get(node.name)) and stamp.original}
    with_code = [stamp for node, stamp in files.items() if node.is_folder or is_code(node.name)]
    last = max((stamp.attempt for stamp in with_code or files.values()), default="")
    return [node for node, stamp in files.items() if stamp.attempt == last]


def everyone_in(folder: Node) -> list[HandIn]:
    """Group the entries of a folder or zip by their owners, going by their names alone."""
    return _grouped(folder.path, folder.children())


def _grouped(folder: Path, children: Sequence[Node]) -> list[HandIn]:
    nodes = [node for node in children if not (_NOBODYS.fullmatch(node.name) or node.is_foreign())]
    # The organiser may gather a class by links, so links are followed at this level alone.
    nodes = [OnDisk(node.path) if isinstance(node, OnDisk) else node for node in nodes]
    stamps = stamps_in([node.name for node in nodes])
    stamped = (node for node in nodes if node.name in stamps)
    if not any(_may_be_a_bot(node) or "_assignsub" in node.name for node in stamped):
        stamps = {}  # a bot's own data, numbered as Canvas numbers files
    groups: dict[tuple[str, str], list[Node]] = {}  # by name and id
    for node in sorted(nodes, key=lambda node: (not _may_be_a_bot(node), len(node.name))):
        if stamp := stamps.get(node.name):
            key = stamp.student, stamp.id
        elif not _may_be_a_bot(node):  # the report or the data that goes with a file of that name
            key = node.path.stem, ""
        elif (key := (own_name(node.path), "")) in groups:  # as with red.zip after red.py
            key = node.name, ""
        groups.setdefault(key, []).append(node)
    counts = Counter(name.casefold() for name, _ in groups)
    everyone = []
    for (name, number), own in sorted(groups.items()):
        team = f"{name} ({number})" if number and counts[name.casefold()] > 1 else name
        late = any(stamps[node.name].late for node in own if node.name in stamps)
        own.sort(key=lambda n: [int(digits) for digits in re.findall(r"_(\d+)(?=_)", n.name)])
        everyone.append(HandIn(team, name if number else "", number, late, folder, own))
    return everyone


def _may_be_a_bot(node: Node) -> bool:
    return node.is_folder or is_code(node.name)


class _Index(NamedTuple):
    by_team: dict[str, HandIn]
    by_entry: dict[str, HandIn]


@functools.lru_cache(maxsize=4)
def _index(folder: Path, children: tuple[Node, ...]) -> _Index:
    """Cached, since each student of a class is looked up in turn."""
    everyone = _grouped(folder, children)
    return _Index(
        {each.team: each for each in everyone},
        {name: each for each in everyone for name in each.entries},
    )


def locate(path: Path) -> Node | HandIn | None:
    """What a path stands for: a file or folder on disk or in a zip, or a hand-in."""
    if os.path.exists(path):
        return OnDisk(path)
    parent = locate(path.parent) if path.name and len(path.parts) < _MAX_PATH_PARTS else None
    if isinstance(parent, HandIn):
        parent = parent.nodes[0]
    if parent is None or not parent.is_container:
        return None
    children = tuple(parent.children())
    hand_in = _index(parent.path, children).by_team.get(path.name)
    return hand_in or next((node for node in children if node.name == path.name), None)


def hand_in_with(path: Path) -> HandIn | None:
    """The student's whole hand-in, given one file or folder of a course platform's download."""
    parent = locate(path.parent) if may_be_stamped(path.name) else None
    if not isinstance(parent, Node):
        return None
    hand_in = _index(parent.path, tuple(parent.children())).by_entry.get(path.name)
    return hand_in if hand_in and hand_in.id else None


def stamp_at(path: Path) -> Stamp | None:
    """Who handed in what is at `path`, if it lies in a course platform's download."""
    found = locate(path)
    hand_in = hand_in_with(path) if isinstance(found, Node) else found
    return Stamp(hand_in.student, hand_in.id, hand_in.late) if hand_in and hand_in.id else None


def submission_at(path: Path) -> Files | None:
    """The files of one submission, or None if there is nothing at `path`."""
    found = locate(path)
    if found is None:
        return None
    return found.files() if isinstance(found, HandIn) else files_of(found)
