"""Deciding whether a plain folder, not a platform's download, is a class or one project."""

import re
import sys
from pathlib import PurePath
from typing import Any, Literal

from arena.bots.submissions.contents import sources_in
from arena.bots.submissions.files import Files, Node
from arena.bots.submissions.kinds import ENTRY_FILES, KINDS, SCRIPT
from arena.bots.submissions.naming import PROJECT_PARTS
from arena.bots.submissions.outline import outline
from arena.bots.submissions.recognition import entries_in, misspelt_choose, one_teams_assignments
from arena.bots.submissions.services import served

_COURSE_FILES = {*ENTRY_FILES} - {"bot.py"}
_PROJECT_FILES = {
    *("__init__.py", "setup.py", "pyproject.toml", ".gitignore", "agent.py", "main.py", SCRIPT),
    *ENTRY_FILES,
}
_LIBRARIES = {kind.library for kind in KINDS}
_PATH_START = re.compile(rb"""["'](?:\.\.?/)*([\w-]+)["'/]""")


class Part:
    """An entry of the folder: a student's hand-in, or a part of the project."""

    def __init__(self, name: str, node: Node, code: Files | None, game: Any) -> None:
        """`code` is None if it cannot be read."""
        self.name, self.entry = name, node.name
        self.is_container = node.is_container
        self.has_code = code != {}
        sources = sources_in(code or {})
        # An example is known as one by its folder's name.
        named = {f"{name}/{path}": text for path, text in sources.items()}
        players = entries_in(named if node.is_folder else sources)
        fits = any(player.kind.fits(game) for player in players)
        self.is_bot = node.is_zip if code is None else fits or bool({SCRIPT, "bot.py"} & {*code})
        self.is_for_another_game = bool(players) and not fits
        self.is_misspelt_bot = not players and bool(misspelt_choose(sources.values()))
        self.is_service = any(b"add_player" in text and served(text) for text in sources.values())
        own = {PurePath(each).stem for path in sources for each in path.split("/")}
        imports = {p.lstrip(".") for text in sources.values() for p in outline(text).imports}
        self.imports = {path.partition(".")[0] for path in imports} - own - sys.stdlib_module_names
        """The modules that it needs from outside itself."""
        if not node.is_folder:  # a file may name its neighbours through their package
            self.imports |= {each for path in imports for each in path.split(".")[1:2]} - own
        self.paths = {s.decode() for text in sources.values() for s in _PATH_START.findall(text)}
        """The first folders of the relative paths that its code may use."""


def looks_like_a_project(listing: set[str]) -> bool:
    """Whether a folder holds any name that is usual in one project, such as `src`."""
    return any(name in _PROJECT_FILES or name.lower() in PROJECT_PARTS for name in listing)


def reading_of(parts: list[Part], listing: set[str]) -> Literal["one", "many", "either"]:
    """Whether a folder is one bot, many, or could be either.

    `listing` has every name in the folder, those of hidden files too.
    """
    bots = [part for part in parts if part.is_bot]
    names = {part.name for part in parts}
    has_signs_of_a_project = bool(
        looks_like_a_project(listing)
        or names & _LIBRARIES
        or any(part.imports & names - {part.name} for part in parts)
    )
    if len(bots) > 1 and not _is_surely_one(bots, parts):
        return "either" if has_signs_of_a_project else "many"
    # Even where only one student has a bot, the others are to be heard of.
    is_class = (
        len(parts) > len(bots) == 1
        and not has_signs_of_a_project
        and (all(part.is_container for part in parts) or any(p.is_misspelt_bot for p in parts))
        and not any(part.is_for_another_game for part in parts)
        and not bots[0].paths & names - {bots[0].name}
    )
    return "many" if is_class else "one"


def _is_surely_one(bots: list[Part], parts: list[Part]) -> bool:
    """Whether several players are one project's: its helpers, its drafts or what it serves."""
    imported = set[str]().union(*(bot.imports for bot in bots))
    rivals = [b for b in bots if b.name not in imported and b.entry.lower() not in PROJECT_PARTS]
    unexpected = [rival for rival in rivals if rival.entry not in _COURSE_FILES]
    if len(rivals) < 2 or not unexpected:
        return True
    if any(part.name in _LIBRARIES for part in parts):  # a course's starter kit, worked in
        are_drafts = unexpected != rivals and sum(rival.is_container for rival in unexpected) < 2
        if are_drafts or one_teams_assignments(rival.name for rival in rivals):
            return True
    services = [part for part in parts if part.is_service]
    return len(services) == 1 and bool(services[0].imports & {bot.name for bot in bots})
