"""A game in one file: finding its class, and refusing what another process could not load."""

import ast
import re
import sys
from pathlib import Path
from typing import Any

from gamekit.errors import CodeError, InputError
from gamekit.game import Game
from gamekit.jit import sources
from gamekit.modules import SourceFile


def read_game(path: Path) -> type[Game]:
    """The game class in a file, which from now on `installed_game` finds too."""
    file = SourceFile.read(path)
    _refuse_neighbours(file, path.parent)
    cls = _game_in(file)
    file.install()
    return cls


def installed_game(edition: str) -> type[Game]:
    """The game class that `name@digest` stands for."""
    name, _, digest = edition.partition("@")
    if not re.fullmatch("[0-9a-f]{12}", digest) or not (file := SourceFile.installed(digest)):
        raise InputError(
            f"{edition} is a game from a file that this machine has not seen. Open the run that "
            f"keeps it, or first try: arena check {name}.py"
        )
    return _game_in(file)


def make_game(cls: Any, options: Any) -> Game:
    with cls.file.blamed():
        if cls.__init__ is Game.__init__ or not hasattr(game := cls(options), "spec"):
            raise CodeError(
                f"{cls.file.name}: {cls.__name__} needs an `__init__(self, options)` that calls "
                "`super().__init__(options, rules, action_names, typical_plies)`."
            )
    script = game.drawing and game.drawing.script
    if isinstance(script, Path) and not script.is_file():
        raise CodeError(
            f"{cls.file.name}: a game file travels alone, without {script.name}. Give the "
            "script's text to Drawing."
        )
    return game


def _game_in(file: SourceFile) -> type[Game]:
    module = file.load()
    classes = {
        cls
        for cls in vars(module).values()
        if isinstance(cls, type) and issubclass(cls, Game) and cls.__module__ == module.__name__
    }
    games = classes - {base for cls in classes for base in cls.__mro__[1:]}
    if not games:
        raise InputError(
            f"{file.name} defines no game: it needs a subclass of gamekit.game.Game. If it is a "
            "bot, name the game first."
        )
    if len(games) > 1:
        names = " and ".join(sorted(cls.__name__ for cls in games))
        raise InputError(f"{file.name} defines the games {names}. Give each a file of its own.")
    if not re.fullmatch(r"[\w-]+", (game := games.pop()).name):
        raise CodeError(f'{file.name}: a name takes letters, digits and -, unlike "{game.name}".')
    return game


def _refuse_neighbours(file: SourceFile, folder: Path) -> None:
    """Refuse imports from beside the file: they might work here, and would fail in a worker."""
    with file.blamed():
        tree = ast.parse(file.text)
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            names = [node.module or ""]
        else:
            continue
        for top in (name.partition(".")[0] for name in names):
            is_foreign = sources.is_outside(top) and top not in sys.stdlib_module_names
            paths = folder / f"{top}.py", folder / top / "__init__.py"
            if is_foreign and any(path.is_file() for path in paths):
                complaint = f"a game file travels alone, so it cannot import {top} from beside it."
                raise CodeError.at(
                    file.name, node.lineno, f"{complaint} Move that code in.", ast.unparse(node)
                )
