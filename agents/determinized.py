"""Perfect-information Monte Carlo: try every action in many worlds that agree with the view."""

from array import array
from collections.abc import Callable, Mapping
from typing import Annotated, Any, NamedTuple

import numpy as np
from msgspec import Meta

from agents.agent import Agent
from agents.search.alphabeta import MAX_DEPTH, DepthSearch
from agents.search.budget import Budget
from gamekit.errors import InputError
from gamekit.game import Game
from gamekit.jit import (
    Position,
    Positions,
    RecordType,
    Rng,
    duplicate,
    inline,
    kernel,
    rng_from,
    scratch,
    uniform,
)
from gamekit.options import Options
from gamekit.rules import Actions, Rules, Scores
from gamekit.seats import MAX_SEATS
from gamekit.turn import Turn

# Before any world is seen, the policy's opinion counts as this much score for each factor of e.
_PRIOR_SCORE = 0.3
_PROPOSALS = 3  # Metropolis steps between two worlds that are searched
CHAIN = np.dtype([("plausibility", "f8")])


class Worlds(NamedTuple):
    """Metropolis sampling: a Markov chain that visits worlds in proportion to plausibility."""

    chain: Annotated[Any, RecordType(CHAIN)]
    observed: Position
    world: Positions  # just one
    rng: Rng


@inline
def move_on(rules: Rules, worlds: Worlds) -> None:
    """Propose uniform worlds, and accept each with the ratio of its plausibility to the last."""
    for _ in range(_PROPOSALS):
        proposal = duplicate(worlds.observed)
        rules.sample(proposal, worlds.rng)
        floor = uniform(worlds.rng) * worlds.chain.plausibility
        plausibility = rules.plausibility(proposal, rules.seat(proposal), floor)
        if plausibility >= floor:
            worlds.world[0], worlds.chain.plausibility = proposal, plausibility


@kernel
def next_world(rules: Rules, worlds: Worlds) -> None:
    move_on(rules, worlds)


@kernel
def opinions(rules: Rules, view: Position, actions: Actions, count: int, out: Scores) -> None:
    for i in range(count):
        out[i] = np.log(rules.appeal(view, actions[i]))


@inline
def try_actions(
    rules: Rules, world: Position, actions: Actions, count: int, totals: Scores, rng: Rng
) -> None:
    """Add the score of a playout after each action. They share common random numbers."""
    scores = scratch(np.float64, MAX_SEATS)
    for i in range(count):
        after = duplicate(world)
        rules.apply(after, actions[i])
        rules.playout(after, rng if i == count - 1 else duplicate(rng), scores)
        totals[i] += scores[rules.seat(world)]


@kernel
def play_out(
    rules: Rules, worlds: Worlds, actions: Actions, count: int, totals: Scores, more: int
) -> None:
    for _ in range(more):
        move_on(rules, worlds)
        try_actions(rules, worlds.world[0], actions, count, totals, worlds.rng)


class Prior(NamedTuple):
    """What a policy thinks of the legal actions."""

    logits: np.ndarray
    lasting_score: float = 0.0
    """What a factor of e is worth in every world, so that its say does not fade with the search."""


class _UntilAGuess(Budget):
    """A solver's clock, which also stops once a line has gone on past the horizon."""

    def __init__(self, clock: Budget, solver: DepthSearch) -> None:
        self._clock, self._status = clock, solver.status
        self._guesses = solver.status["guesses"]

    @property
    def has_guessed(self) -> bool:
        return self._status["guesses"] != self._guesses

    def next_slice(self, done: int) -> int:
        return 0 if self.has_guessed else self._clock.next_slice(done)


class DeterminizedOptions(Options, frozen=True):
    worlds: Annotated[int, Meta(ge=1, le=10**9, description="worlds a move")] | None = None
    solved: Annotated[
        int, Meta(ge=0, le=MAX_DEPTH, description="solve each world in the last so many plies")
    ] = 0


class Determinized(Agent):
    """Tries each action in sampled worlds: by informed playouts, or near the end by the solver."""

    Options = DeterminizedOptions
    _play_out: Callable[..., None]
    _next_world: Callable[..., None]

    @classmethod
    def check_game(cls, game: Game) -> None:
        if not game.rules.hidden:
            raise InputError(f"{game.name} hides nothing, so there are no worlds to sample.")

    def __init__(
        self, game: Game, options: DeterminizedOptions, rules: Rules | None = None
    ) -> None:
        super().__init__(game, options)
        self.needs_clock = options.worlds is None
        rules = rules or game.informed()
        self._opinions = opinions.bind(rules)
        self._bind(rules)
        self._values: dict[int, float] = {}
        self._solver: DepthSearch | None = None
        if options.solved:
            self._solver = DepthSearch.for_proofs(game, game.proof_rules(), megabytes=1)

    def _bind(self, rules: Rules) -> None:
        self._play_out, self._next_world = play_out.bind(rules), next_world.bind(rules)

    def action_values(self) -> Mapping[int, float]:
        return self._values

    def think(self, turn: Turn) -> int:
        self._values = {}
        if len(turn.legal) == 1:
            return turn.legal[0]
        actions = array("h", turn.legal)
        logits, lasting_score = self._prior(turn, actions)
        turn.propose(actions[logits.argmax()])
        worlds, totals = self._worlds(turn), np.zeros(len(actions))
        budget = Budget.for_move(turn, bounded=not self.needs_clock, limit=self.options.worlds)
        done = self._solve_worlds(turn, worlds, actions, totals, budget)
        if done is None:
            done, totals[:] = 0, 0
            while more := budget.next_slice(done):
                self._add_playouts(worlds, actions, totals, done, more)
                done += more
        best = int((totals + (_PRIOR_SCORE + lasting_score * done) * logits).argmax())
        if done:
            self._values = dict(zip(actions, (totals / done).round(6).tolist(), strict=True))
            turn.note(worlds=done, value=self._values[actions[best]])
        return actions[best]

    def _add_playouts(
        self, worlds: Any, actions: array, totals: np.ndarray, done: int, more: int
    ) -> None:
        """Add each action's score in `more` worlds to its total over the `done` ones."""
        self._play_out(worlds, actions, len(actions), totals, more)

    def _prior(self, turn: Turn, actions: array) -> Prior:
        logits = np.zeros(len(actions))
        self._opinions(turn.observed, actions, len(actions), logits)
        return Prior(logits)

    def _worlds(self, turn: Turn) -> Any:
        """What `_play_out` and `_next_world` draw from."""
        return Worlds(np.zeros(1, CHAIN), turn.observed, turn.observed[:], rng_from(turn.rng))

    def _solve_worlds(
        self, turn: Turn, worlds: Any, actions: array, totals: np.ndarray, budget: Budget
    ) -> int | None:
        """Add each action's exact score in as many worlds as there is time for, and count them.

        None if the game can go on for more than `solved` plies.
        """
        if not (solver := self._solver):
            return None
        solver.restart(turn.seat)
        clock = _UntilAGuess(Budget.for_move(turn, bounded=not self.needs_clock), solver)
        done, depth = 0, self.options.solved
        while budget.next_slice(done):
            self._next_world(worlds)
            values = [solver.value(worlds.world, a, depth, (0, 1), clock) for a in actions]
            if clock.has_guessed:
                return None
            if None in values:
                break
            totals += [self.game.proven(value or 0, turn.seat)[0][turn.seat] for value in values]
            done += 1
        return done
