"""Determinized search under two networks: one says where the cards lie, and one how to play them.

The belief knows each card's chances, but not how the cards go together. So it only proposes deals,
and the likelihood of the play so far decides among them (Metropolis-Hastings).

The policy (`agents.neural.mlp`) gives each action a prior worth, and can play every seat in the
playouts. Even then the first worlds are left to the patterns, which are several times as fast.
"""

import sys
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

QUICK_WORLDS = 200  # with time for no more, more worlds are worth more than better playouts
_DOUBT = 0.02  # added to every chance, so that no possible deal goes unproposed
_LASTING_SCORE = 0.0005
_WIDEST_GAP = 10.0  # in logits
_PROPOSALS = 2  # for each step of the chain
_STEPS_FOR_A_SLOW_WORLD = 3  # so that costly playouts are seldom spent on one world twice
# Two actions' scores in one world differ by about 0.1, so this lead is 2.5 standard errors.
_CLEAR_LEAD, _FEWEST_WORLDS = 0.25, 24
_RARITY = 6  # an action that is so far behind is played out in one world of this many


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
    quick_worlds: int,
    actions: Actions,
    count: int,
    totals: Scores,
    done: int,
    more: int,
) -> None:
    """In `more` worlds after the `done` ones, add the score of a playout after each action.

    An action that is clearly behind is played out in only some of the worlds. Its difference from
    the leader counts for that much more there, so its total stays unbiased.
    """
    worlds = believed.worlds
    for seen in range(done, done + more):
        leader, is_quick = 0, seen < quick_worlds
        for _ in range(1 if is_quick else _STEPS_FOR_A_SLOW_WORLD):
            move_on(rules, worlds, believed.belief)
        for i in range(count):
            leader = i if totals[i] > totals[leader] else leader
        least = totals[leader] - _CLEAR_LEAD * np.sqrt(seen)
        leaders_score = 0.0
        for later in range(count):
            i, score = (leader + later) % count, leaders_score
            rarity = _RARITY if totals[i] < least and seen >= _FEWEST_WORLDS else 1
            if seen % rarity == 0:
                rng = duplicate(worlds.rng)  # common random numbers
                score = score_after(rules, policy, worlds.world[0], actions[i], is_quick, rng)
            leaders_score = leaders_score if later else score
            totals[i] += leaders_score + rarity * (score - leaders_score)


class Guided(Determinized):
    """With `net_playouts`, the network plays out all but the first worlds of each move."""

    def __init__(
        self, game: Jass, options: DeterminizedOptions, rules: JassKnowledge, net_playouts: bool
    ) -> None:
        super().__init__(game, options, rules)
        weights, header = load_weights(network_file(None, game), game)
        self._believer = Int8Evaluator(game, header.shape, lambda: weights, 1)
        self._believer.run(0)  # compiled now, and not on the clock
        self._policy = mlp.load_weights(mlp.SHIPPED)
        self._quick_worlds = QUICK_WORLDS if net_playouts else sys.maxsize
        self._belief, scoring = empty_belief(), game.options
        self._is_plain = not any((scoring.target, scoring.weis, scoring.multipliers, scoring.match))
        self._show, self._take_belief = show.bind(rules), take_belief.bind(rules)
        self._logits_of = logits_of.bind(rules)

    def _bind(self, rules: Rules) -> None:
        self._play_out, self._next_world = play_out.bind(rules), next_world.bind(rules)

    def _add_playouts(
        self, worlds: BelievedWorlds, actions: array, totals: np.ndarray, done: int, more: int
    ) -> None:
        policy = self._policy, self._quick_worlds
        self._play_out(worlds, *policy, actions, len(actions), totals, done, more)

    def _prior(self, turn: Turn, actions: array) -> Prior:
        logits = np.zeros(len(actions))
        self._logits_of(self._policy, turn.observed, actions, len(actions), logits)
        if self._is_plain:
            return Prior(logits, _LASTING_SCORE)
        # The policy learned from plain deals. Under other scoring, a few worlds can overrule it.
        return Prior(logits.clip(min=logits.max() - _WIDEST_GAP))

    def _worlds(self, turn: Turn) -> BelievedWorlds:
        self._believer.planes.fill(0)
        self._show(turn.observed, self._believer.planes)
        self._believer.run()
        self._take_belief(turn.observed, self._believer.last_outcome() + _DOUBT, self._belief)
        return BelievedWorlds(super()._worlds(turn), self._belief)
