"""A match's search over a network that only torch can run: one of a user's own architecture."""

from pathlib import Path

import numpy as np
import torch

from agents.neural import puct
from agents.neural.architecture import load_network
from agents.neural.inference import TorchEvaluator
from agents.neural.match_search import MatchSearch, best_child, gather
from agents.neural.puct import Search
from agents.search.recycling import ROOT, Places
from gamekit.game import Game
from gamekit.jit import kernel
from gamekit.rules import Rules


def own_evaluator(path: Path, game: Game, module: str | None, batch: int) -> TorchEvaluator:
    evaluator = TorchEvaluator(load_network(path, game, module), batch, torch.device("cpu"))
    evaluator.run()  # the first call is slow, and must not be on the clock
    return evaluator


@kernel
def gather_leaves(rules: Rules, search: Search, places: Places, walks: int) -> int:
    return gather(rules, search, places, walks)


@kernel
def absorb_leaves(rules: Rules, search: Search, count: int) -> int:
    """Return the root's best child."""
    for slot in range(count):
        puct.absorb(rules, search, slot)
    return best_child(search)


class TorchSearch(MatchSearch):
    """Returns to Python for each batch of leaves, where `MatchSearch` stays in compiled code."""

    def _bind(self, rules: Rules) -> None:
        self._gather, self._absorb = gather_leaves.bind(rules), absorb_leaves.bind(rules)

    def _grow_to(self, least: int, most: int) -> np.void:
        search, visits = self._search, self._search.nodes["visits"]
        best = self._absorb(search, 0)
        while visits[ROOT] < least:
            if count := self._gather(search, self._places, most - int(visits[ROOT])):
                self._evaluator.run()
            best = self._absorb(search, count)
        return search.nodes[best]
