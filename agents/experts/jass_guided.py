"""Determinized search under two networks: one says where the cards lie, and one how to play them.

The belief knows each card's chances, but not how the cards go together. So it only proposes deals,
and the likelihood of the play so far decides among them (Metropolis-Hastings).

The policy (`agents.neural.mlp`) gives each action a prior worth, and plays the first plies of each
playout. The patterns, which are several times as fast, play the rest.
"""

from array import array
from typing import NamedTuple

import numpy as np

from agents.determinized import Determinized, DeterminizedOptions, Prior, Worlds
from agents.neural.evaluator import Int8Evaluator
from agents.neural.files import load_weights, network_file
from agents.neural.mlp import network as mlp
from agents.neural.mlp.network import Weights, logits_of, score_after
from gamekit.jit import Floats, Position, Positions, duplicate, inline, kernel, uniform
from gamekit.rules import Actions, Planes, Rules, Scores
from gamekit.turn import Turn
from jass.belief import Belief, believe, deal_believed, empty_belief
from jass.knowledge import JassKnowledge
from jass.rules import NOBODY, SAMPLING_TRIES, JassRules
from jass.schieber import Jass

_DOUBT = 0.02  # added to every chance, so that no possible deal goes unproposed
_LASTING_SCORE = 0.002
_PROPOSALS = 2  # between two worlds that are searched


class BelievedWorlds(NamedTuple):
    """The chain's `plausibility` is that of its world, over the weight that the belief gives it."""

    worlds: Worlds
    belief: Belief

    @property
    def world(self) -> Positions:
        return self.worlds.world


@kernel
def show(rules: Rules, view: Position, planes: Planes) -> None:
    rules.planes(view, rules.seat(view), planes)


@kernel
def take_belief(rules: Rules, view: Position, chances: Floats, belief: Belief) -> None:
    believe(view, chances, belief)


@inline
def move_on(rules: JassRules, worlds: Worlds, belief: Belief) -> None:
    for _ in range(_PROPOSALS):
        proposal, weight = duplicate(worlds.observed), 1.0
        for _ in range(SAMPLING_TRIES):
            weight = deal_believed(proposal, belief, worlds.rng)
            if rules.fits_declarations(proposal):
                break
        proposal.viewer = NOBODY
        floor = uniform(worlds.rng) * worlds.chain.plausibility * weight
        plausibility = rules.plausibility(proposal, rules.seat(proposal), floor)
        if plausibility >= floor:
            worlds.world[0], worlds.chain.plausibility = proposal, plausibility / weight


@kernel
def next_world(rules: JassRules, believed: BelievedWorlds) -> None:
    move_on(rules, believed.worlds, believed.belief)


@kernel
def play_out(
    rules: JassKnowledge,
    believed: BelievedWorlds,
    policy: Weights,
    plies: int,
    actions: Actions,
    count: int,
    totals: Scores,
    more: int,
) -> None:
    """In `more` worlds, add the score of a playout after each action, on common random numbers."""
    worlds = believed.worlds
    for _ in range(more):
        move_on(rules, worlds, believed.belief)
        for i in range(count):
            rng = worlds.rng if i == count - 1 else duplicate(worlds.rng)
            totals[i] += score_after(rules, policy, worlds.world[0], actions[i], plies, rng)


class Guided(Determinized):
    """The policy network plays the first `plies` of each playout."""

    def __init__(
        self, game: Jass, options: DeterminizedOptions, rules: JassKnowledge, plies: int
    ) -> None:
        super().__init__(game, options, rules)
        weights, header = load_weights(network_file(None, game), game)
        self._believer = Int8Evaluator(game, header.shape, lambda: weights, 1)
        self._believer.run(0)  # compiled now, and not on the clock
        self._policy, self._plies = mlp.load_weights(mlp.SHIPPED), plies
        self._belief, scoring = empty_belief(), game.options
        # The policy learned from plain deals. Under other scoring, the search has the last word.
        is_plain = not (scoring.target or scoring.weis or scoring.multipliers or scoring.match)
        self._lasting_score = _LASTING_SCORE * is_plain
        self._show, self._take_belief = show.bind(rules), take_belief.bind(rules)
        self._logits_of = logits_of.bind(rules)

    def _bind(self, rules: Rules) -> None:
        self._next_world, guided = next_world.bind(rules), play_out.bind(rules)
        self._play_out = lambda worlds, *rest: guided(worlds, self._policy, self._plies, *rest)

    def _prior(self, turn: Turn, actions: array) -> Prior:
        logits = np.zeros(len(actions))
        self._logits_of(self._policy, turn.observed, actions, len(actions), logits)
        return Prior(logits, self._lasting_score)

    def _worlds(self, turn: Turn) -> BelievedWorlds:
        self._believer.planes.fill(0)
        self._show(turn.observed, self._believer.planes)
        self._believer.run()
        self._take_belief(turn.observed, self._believer.last_outcome() + _DOUBT, self._belief)
        return BelievedWorlds(super()._worlds(turn), self._belief)
