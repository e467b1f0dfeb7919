"""The agent that plays the network's favourite."""

from array import array
from pathlib import Path

import numpy as np

from agents.agent import Agent, RunOptions
from agents.neural.mlp.network import SHIPPED, load_weights, logits_of
from gamekit.game import Game
from gamekit.tensors import player_file
from gamekit.turn import Turn
from jass.schieber import Jass


class Mlp(Agent):
    """Jass: the favourite of a small policy network from `arena train`, with no search."""

    Options = RunOptions
    games = ("jass",)

    def __init__(self, game: Jass, options: RunOptions) -> None:
        super().__init__(game, options)
        self._weights = load_weights(self.files(options, game, Path())["net"])
        self._logits_of = logits_of.bind(game.informed())

    @classmethod
    def files(cls, options: RunOptions, game: Game, folder: Path) -> dict[str, Path]:
        return {"net": player_file(folder / options.net) if options.net else SHIPPED}

    def think(self, turn: Turn) -> int:
        actions, logits = array("h", turn.legal), np.zeros(len(turn.legal))
        return actions[self._logits_of(self._weights, turn.observed, actions, len(actions), logits)]
