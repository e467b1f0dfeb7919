"""The Jass expert: determinized search with learned playouts, in deals that explain the play."""

import functools
from collections.abc import Mapping
from typing import Annotated

from msgspec import Meta

from agents.agent import Agent, RunOptions
from agents.determinized import Determinized, DeterminizedOptions
from agents.experts.jass_guided import Guided
from agents.experts.options import Switches, default_of
from agents.patterns import Patterns
from gamekit.turn import Turn
from jass.cards import CARDS
from jass.knowledge import JassKnowledge
from jass.schieber import Jass

_SOLVED_PLIES = 16
_default = functools.partial(default_of, JassKnowledge)


class JassSwitches(Switches, frozen=True):
    net: Annotated[bool, Meta(description="the network's belief and policy")] = True
    playouts: Annotated[bool, Meta(description="the network also plays the playouts")] = False
    solver: Annotated[bool, Meta(description="solve the last four tricks exactly")] = False
    trumps: Annotated[bool, Meta(description="search for the mode to name")] = True
    patterns: Annotated[bool, Meta(description="learned playouts")] = _default("patterns")
    bidding: Annotated[bool, Meta(description="infer from the bidding")] = _default("bidding")
    play: Annotated[bool, Meta(description="infer from the cards played")] = _default("play")


class JassExpert(Agent):
    Options = JassSwitches

    def __init__(self, game: Jass, options: JassSwitches) -> None:
        super().__init__(game, options)
        rules = game.informed(**options.named("patterns", "bidding", "play"))
        solves = options.solver and not game.options.target  # a match has no end in sight
        search = DeterminizedOptions(worlds=options.nodes, solved=solves * _SOLVED_PLIES)
        self._search = (
            Guided(game, search, rules, options.playouts)
            if options.net
            else Determinized(game, search, rules)
        )
        self._bidder = self._search if options.trumps else Patterns(game, RunOptions())
        self.needs_clock = self._search.needs_clock

    def action_values(self) -> Mapping[int, float]:
        return self._search.action_values()

    def think(self, turn: Turn) -> int:
        return (self._bidder if turn.legal[0] >= CARDS else self._search).think(turn)


player = JassExpert
