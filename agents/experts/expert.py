"""The `expert` agent."""

import importlib
from collections.abc import Mapping

from agents.agent import Agent
from agents.experts.options import ExpertOptions
from gamekit.game import Game
from gamekit.turn import Turn

# A game that is not named here gets a general search.
_MODULES = {
    "isolation": "isolation",
    "golite": "golite",
    "jass": "jass",
    "sudoku": "sudoku",
    "sudoku-duel": "duel",
}


class Expert(Agent):
    """The strongest player that Arena has for the game. Each technique can be switched off."""

    Options = ExpertOptions

    def __init__(self, game: Game, options: ExpertOptions) -> None:
        super().__init__(game, options)
        module = importlib.import_module(f"{__package__}.{_MODULES.get(game.name, 'general')}")
        self._player: Agent = module.player(game, options)
        self.needs_clock = self._player.needs_clock

    def action_values(self) -> Mapping[int, float]:
        return self._player.action_values()

    def think(self, turn: Turn) -> int:
        return self._player.think(turn)
