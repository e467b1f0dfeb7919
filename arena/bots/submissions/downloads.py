"""Finding the class in a folder or zip, which may wrap it, sort it into groups, or be one bot."""

import os
from pathlib import Path
from typing import Any

from arena.bots.submissions.contents import with_code_ready
from arena.bots.submissions.files import MAX_DEPTH, Files, Node, OnDisk
from arena.bots.submissions.hand_ins import HandIn, everyone_in, hand_in_with, locate
from arena.bots.submissions.naming import PROJECT_PARTS, is_code, team_names
from arena.bots.submissions.one_or_many import Part, looks_like_a_project, reading_of
from gamekit.errors import InputError


class OneOrManyError(InputError):
    """A folder could be one bot or a class."""


def hand_ins(path: Path, game: Any) -> list[HandIn]:
    """Everyone in a folder or zip that is known to hold a class."""
    found = locate(path)
    node = found.nodes[0] if isinstance(found, HandIn) else found
    if node is None or not node.is_container:
        raise InputError(f"{path} is not a folder or a zip of submissions.")
    for _ in range(MAX_DEPTH):
        everyone = everyone_in(node)
        if len(everyone) != 1 or not _is_wrapper(everyone[0]):
            break
        node = everyone[0].nodes[0]
    groups = _groups_in(everyone, game)
    return _ungrouped(everyone, groups) if _are_distinct(groups) else everyone


def _groups_in(everyone: list[HandIn], game: Any) -> dict[str, list[HandIn]]:
    """Where a class is sorted into folders, such as tutorial groups, the members of each.

    That is so if most of its folders and zips hold a class of their own.
    """
    folders = [each for each in everyone if _can_open(each)]
    groups = {each.team: members for each in folders if (members := _class_in(each, game))}
    return groups if len(groups) * 2 > len(folders) else {}


def _class_in(folder: HandIn, game: Any) -> list[HandIn]:
    try:
        members, listing = everyone_in(folder.nodes[0]), folder.nodes[0].children()
        names = {node.name for node in listing}
        if _is_download(members):
            return members
        if len(members) < 2 or looks_like_a_project(names):  # which spares reading its code
            return []
        parts = _parts(members, game)
        is_class = sum(part.is_bot for part in parts) > 1 and reading_of(parts, names) == "many"
    except InputError:  # which is reported when it is entered
        return []
    return members if is_class else []


def _are_distinct(groups: dict[str, list[HandIn]]) -> bool:
    """Whether no name recurs. `part1` and `part2` in every folder are not a group's members."""
    names = [each.team.casefold() for members in groups.values() for each in members]
    return len(set(names)) == len(names)


def _ungrouped(everyone: list[HandIn], groups: dict[str, list[HandIn]]) -> list[HandIn]:
    return [member for each in everyone for member in groups.get(each.team, [each])]


def _is_download(everyone: list[HandIn]) -> bool:
    """Whether a course platform has named at least half of them."""
    return sum(bool(each.id) for each in everyone) * 2 >= max(len(everyone), 1)


def _parts(everyone: list[HandIn], game: Any) -> list[Part]:
    return [Part(each.team, each.nodes[0], _code_of(each), game) for each in everyone]


def _is_wrapper(only: HandIn) -> bool:
    """Whether a download's only entry holds the class. If not, it is a class of one."""
    if not (_can_open(only) and (inner := everyone_in(only.nodes[0]))):
        return False
    if any(each.id for each in inner) or only.team.endswith("submissions"):
        return True
    with_code = [each for each in inner if any(map(is_code, each.entries)) or _can_open(each)]
    is_team = any(each.team.lower() in PROJECT_PARTS for each in with_code)
    return not is_team and (len(with_code) > 1 or any(map(_can_open, inner)))


def _can_open(hand_in: HandIn) -> bool:
    """Whether it is a single folder or zip that could hold other hand-ins."""
    node = hand_in.nodes[0]
    return not hand_in.id and len(hand_in.nodes) == 1 and node.is_container


def expand(text: str, folder: Path, game: Any) -> list[HandIn] | None:
    """The hand-ins that a typed path stands for; None if it is one bot, or not a path."""
    path = folder / os.path.expanduser(text)
    if path.name == "*" and locate(path.parent):
        return hand_ins(path.parent.absolute(), game)
    if not os.path.exists(path):
        return None
    node: Node = OnDisk(Path(os.path.abspath(path)))
    if hand_in := hand_in_with(node.path):  # one of a student's files brings the others
        return [hand_in]
    for _ in range(MAX_DEPTH):
        if not node.is_container:
            break
        everyone = everyone_in(node)
        if _is_download(everyone):
            return everyone
        if len(everyone) == 1 and _can_open(everyone[0]):
            node = everyone[0].nodes[0]
            continue
        parts = _parts(everyone, game)
        reading = reading_of(parts, {child.name for child in node.children()})
        if reading == "either":
            bots = ", ".join([part.entry for part in parts if part.is_bot][:8])
            raise OneOrManyError(
                f"{text} could be one bot or a class: each of {bots} can play.\n"
                f'  To enter each of them:  "{_as_typed(node.path, path, text)}/*"\n'
                f'  To enter it as one bot: "{team_names([path])[0]}={text}"'
            )
        if reading == "many":
            return _members(everyone, game, text, _as_typed(node.path, path, text))
        with_code = [each for each, part in zip(everyone, parts, strict=True) if part.has_code]
        if len(with_code) != 1 or not _can_open(with_code[0]):
            break
        node = with_code[0].nodes[0]
    return None


def _members(everyone: list[HandIn], game: Any, text: str, typed: str) -> list[HandIn]:
    """A class without its groups. `typed` spells the folder that holds `everyone`."""
    groups = _groups_in(everyone, game)
    if _are_distinct(groups):
        return _ungrouped(everyone, groups)
    folders = [each.entries[0] for each in everyone if each.team in groups]
    each_group = " ".join(f'"{typed}/{name}/*"' for name in folders)
    raise OneOrManyError(
        f"{text} could hold teams or groups of teams: {folders[0]} has several bots.\n"
        f"  To enter all the bots in each:  {each_group}\n"
        f'  To enter each as one bot:       "{typed}/*"'
    )


def _as_typed(inner: Path, path: Path, text: str) -> str:
    return Path(text, inner.relative_to(os.path.abspath(path))).as_posix()


def _code_of(hand_in: HandIn) -> Files | None:
    try:
        return with_code_ready(Path(hand_in.spec), hand_in.files(only_code=True))
    except InputError:  # which is reported when it is entered
        return None
