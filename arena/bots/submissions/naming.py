"""Naming a team after the path of its submission."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import PurePath

from arena.bots.submissions.kinds import ENTRY_FILES, SCRIPT
from arena.bots.submissions.platforms import stamp_of, tidy

_CODE = re.compile(r"(.+)\.(py|ipynb|zip|sh)", re.IGNORECASE)

PROJECT_PARTS = frozenset(
    """src source code lib app bot bots agent agents player players model models data weights assets
    doc docs report reports images test tests example examples notebooks scripts service utils logs
    build dist bin""".split()
)
"""The usual names of the folders within one project."""
_GENERIC = PROJECT_PARTS | {
    *"main ai submission mybot my_bot myagent my_agent myplayer my_player".split(),
    *(PurePath(name).stem for name in (*ENTRY_FILES, SCRIPT)),
}


def is_code(name: str) -> bool:
    return bool(_CODE.fullmatch(name))


def own_name(path: PurePath) -> str:
    """A file's or folder's name, without its ending and without what a platform has added."""
    if stamp := stamp_of(path.name):
        return stamp.student
    name = match[1] if (match := _CODE.fullmatch(path.name)) else path.name
    # GitHub Classroom clones ASSIGNMENT-TEAM into ASSIGNMENT-submissions.
    if classroom := re.fullmatch(r"(.+-)submissions(\.zip)?", path.parent.name):
        name = name.removeprefix(classroom[1]) or name
    return tidy(name)


def team_names(paths: Sequence[str | PurePath]) -> list[str]:
    """The team that each path stands for: the last part of it that says whose it is.

    `agent.py` and `src` could be anyone's, and so could a name that several of the paths end in.
    """
    full = [PurePath(os.path.abspath(path)) for path in paths]
    places = {path: _telling_parts(path) for path in full}
    while True:
        counts = Counter(own_name(parts[0]).casefold() for parts in places.values())
        shared = [
            parts
            for parts in places.values()
            if counts[own_name(parts[0]).casefold()] > 1 and len(parts) > 1
        ]
        owners = Counter((own_name(parts[0]).casefold(), parts[1]) for parts in shared)
        apart = [p for p in shared if owners[own_name(p[0]).casefold(), p[1]] == 1]
        if not apart:
            break
        for parts in apart:
            del parts[0]
    names = {path: own_name(parts[0]) for path, parts in places.items()}
    twins = [path for path in names if counts[names[path].casefold()] > 1]
    for path in twins:
        stamp = stamp_of(places[path][0].name)
        names[path] += f" ({stamp.id if stamp else twins.index(path) + 1})"
    return [names[path] for path in full]


def _telling_parts(path: PurePath) -> list[PurePath]:
    """The path and its parents, nearest first, without those whose names could be anyone's."""
    parts = [part for part in (path, *path.parents) if part.name]
    return [part for part in parts if own_name(part).lower() not in _GENERIC] or [path]
