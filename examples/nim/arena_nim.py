"""A game and an agent that another package adds to Arena."""

from typing import Annotated

import numpy as np
from msgspec import Meta

from agents.agent import Agent
from gamekit.game import Game
from gamekit.options import Options
from gamekit.rules import Rules
from gamekit.seats import OVER

MOST = 3


class NimRules(Rules):
    """Every method but `__init__` is compiled. Action n takes n + 1 stones."""

    def __init__(self, stones):
        self.seats, self.max_legal, self.stones = 2, MOST, stones
        self.state_layout = np.dtype([("stones", "i4"), ("mover", "i4")])

    def start(self, state, rng):
        state.stones = self.stones

    def seat(self, state):
        return state.mover if state.stones else OVER

    def legal(self, state, out):
        count = min(MOST, state.stones)
        for action in range(count):
            out[action] = action
        return count

    def apply(self, state, action):
        state.stones -= action + 1
        state.mover ^= 1

    def scores(self, state, out):
        out[state.mover], out[1 - state.mover] = 0, 1


class NimOptions(Options, frozen=True):
    stones: Annotated[int, Meta(ge=1, le=1000, description="the size of the pile")] = 21


class Nim(Game):
    """Take one to three stones; whoever takes the last wins."""

    name = "nim"
    Options = NimOptions

    def __init__(self, options):
        names = [f"take{count + 1}" for count in range(MOST)]
        super().__init__(
            options, NimRules(options.stones), names, typical_plies=options.stones // 2
        )


class Perfect(Agent):
    """Plays Nim perfectly, by leaving a multiple of four."""

    def think(self, turn):
        return max(int(turn.view.stones) % (MOST + 1), 1) - 1
