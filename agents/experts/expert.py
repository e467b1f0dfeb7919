"""The `expert` agent, which hands each game to that game's own expert.

A game brings its expert as `Game.expert`. Arena's own games cannot import an agent, so theirs is
the `player` of the module here that has the game's name.
"""

import importlib
import importlib.util
import pkgutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self

import msgspec

from agents.experts.delegating import Delegating
from agents.experts.general import GeneralExpert
from agents.experts.options import Switches
from gamekit.game import Game
from gamekit.options import Option, Options, split_options


class AnyExpertOptions(Options, frozen=True):
    """The options as they were typed. Which ones exist is known only once the game is."""

    text: str = ""

    @classmethod
    def parse(cls, text: str) -> Self:
        return cls(text=",".join(f"{key}={value}" for key, value in split_options(text)))

    @classmethod
    def describe(cls) -> Iterator[Option]:
        shared = list(Switches.describe())
        yield from shared
        for module in pkgutil.iter_modules([str(Path(__file__).parent)]):
            if expert := _built_in(module.name):
                for option in expert.Options.describe():
                    if option not in shared:
                        description = f"{module.name.replace('_', '-')}: {option.description}"
                        yield msgspec.structs.replace(option, description=description)

    def __str__(self) -> str:
        return self.text


class Expert(Delegating):
    """The strongest player that Arena has for the game. Each technique can be switched off."""

    Options = AnyExpertOptions

    def __init__(self, game: Game, options: AnyExpertOptions) -> None:
        name = game.name.replace("-", "_")
        expert = getattr(game, "expert", None) or _built_in(name) or GeneralExpert
        if isinstance(expert, str):
            expert = pkgutil.resolve_name(expert)
        super().__init__(expert(game, expert.Options.parse(options.text)), options)


def _built_in(name: str) -> Any:
    module = f"{__package__}.{name}"
    if not name.isidentifier() or importlib.util.find_spec(module) is None:
        return None
    return getattr(importlib.import_module(module), "player", None)
