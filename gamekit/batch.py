"""Many games stepped in one call, for learners that bring their own loop."""

import math
import threading
from typing import Any, NamedTuple

import numpy as np
import numpy.typing as npt

from gamekit.errors import IllegalActionError, InputError
from gamekit.game import Game
from gamekit.jit import (
    Bytes,
    Integers,
    Position,
    Positions,
    Rng,
    brief_kernel,
    clear,
    duplicate,
    inline,
    kernel,
    new_rng,
    offset,
    scratch,
)
from gamekit.rules import Planes, Rules, Scores
from gamekit.seats import OVER
from gamekit.state import State

MAX_BYTES = 8 << 30


class Step(NamedTuple):
    """The batch after a step. A game that ended is dealt afresh; see `scores` and `ended`."""

    observations: np.ndarray
    """[game, row, col, plane]: bytes, from the view of the seat to move. 16 stands for 1."""
    legal: np.ndarray
    """[game, action]"""
    seats: np.ndarray
    """[game]: the seat to move."""
    scores: np.ndarray
    """[game, seat]: from 0 to 1 where a game ended, and else 0."""
    ended: np.ndarray
    """[game]"""


class StepRows(NamedTuple):
    observations: Planes
    legal: Bytes
    seats: Integers
    scores: Scores
    ended: Bytes


class Sizes(NamedTuple):
    games: int
    observation: int
    actions: int


def sizes_of(game: Game, games: int) -> Sizes:
    return Sizes(games, math.prod(observation_shape(game)), game.action_count)


def observation_shape(game: Game) -> tuple[int, int, int]:
    features = game.required_features()
    return features.rows, features.cols, features.planes


@inline
def describe(
    rules: Rules, state: Position, seat: int, sizes: Sizes, planes: Planes, legal: Bytes
) -> None:
    for i in range(sizes.observation):
        planes[i] = 0
    for action in range(sizes.actions):
        legal[action] = 0
    view = state
    if rules.has_secrets:
        view = duplicate(state)
        rules.observe(view, seat)
    rules.planes(view, seat, planes)
    actions = scratch(np.int16, rules.max_legal)
    for i in range(rules.legal(view, actions) if rules.seat(view) == seat else 0):
        legal[actions[i]] = 1


@brief_kernel
def describe_one(
    rules: Rules, state: Position, seat: int, sizes: Sizes, planes: Planes, legal: Bytes
) -> None:
    describe(rules, state, seat, sizes, planes, legal)


@kernel
def describe_movers(
    rules: Rules, states: Positions, sizes: Sizes, planes: Planes, legal: Bytes, seats: Integers
) -> None:
    """Each state as the seat to move sees it; as seat 0 does, if none is to move."""
    for game in range(sizes.games):
        seats[game] = rules.seat(states[game])
        own = offset(planes, game * sizes.observation), offset(legal, game * sizes.actions)
        describe(rules, states[game], max(seats[game], 0), sizes, own[0], own[1])


@kernel
def first_illegal(rules: Rules, states: Positions, actions: Integers, sizes: Sizes) -> int:
    for game in range(sizes.games):
        if not (0 <= actions[game] < sizes.actions and rules.is_legal(states[game], actions[game])):
            return game
    return -1


@kernel
def step_all(
    rules: Rules, states: Positions, actions: Integers, sizes: Sizes, rng: Rng, out: StepRows
) -> None:
    """Play an action in each game, and describe what follows. A negative one deals a new game."""
    for game in range(sizes.games):
        state, is_due = states[game], actions[game] < 0
        if not is_due:
            rules.apply(state, actions[game])
        while is_due or rules.seat(state) < 0:
            if is_due:
                clear(state)
                rules.start(state, rng)
            elif rules.seat(state) == OVER:
                rules.scores(state, offset(out.scores, game * rules.seats))
                out.ended[game], is_due = True, True
                continue
            else:
                rules.apply(state, rules.roll(state, rng))
            is_due = False
        out.seats[game] = rules.seat(state)
        planes = offset(out.observations, game * sizes.observation)
        legal = offset(out.legal, game * sizes.actions)
        describe(rules, state, out.seats[game], sizes, planes, legal)


class Observer:
    """One position at a time: a seat's planes, and the actions that it may take now."""

    def __init__(self, game: Game) -> None:
        self._game = game
        self._describe = describe_one.bind(game.rules)
        self.shape = observation_shape(game)
        self._sizes = sizes_of(game, 1)

    def __reduce__(self) -> tuple[Any, ...]:
        return Observer, (self._game,)

    def __call__(self, state: State, seat: int) -> tuple[np.ndarray, np.ndarray]:
        self._game.require_own(state)
        if not 0 <= seat < self._game.seats:
            raise InputError(f"{self._game.spec} has no seat {seat}.")
        planes = np.empty(self.shape, np.uint8)
        legal = np.empty(self._sizes.actions, np.int8)
        self._describe(state.data, seat, self._sizes, planes, legal)
        return planes, legal


class BatchedGames:
    """Many games of one variant, stepped together.

    Each call returns new arrays. Chance moves by itself. Threads that share a batch take turns.
    """

    def __init__(self, game: Game, count: int, seed: int | None = None) -> None:
        self.game, self._sizes = game, sizes_of(game, count)
        most = MAX_BYTES // (game.rules.state_layout.itemsize + self._sizes.observation)
        if not 1 <= count <= most:
            raise InputError(f"a batch of {game.spec} holds from 1 to {most:,} games, not {count}.")
        self._states = np.zeros(count, game.rules.state_layout)
        self._first_illegal = first_illegal.bind(game.rules)
        self._step_all = step_all.bind(game.rules)
        self._lock = threading.Lock()
        self._rng = new_rng(seed)
        self.reset()
        self._rng = new_rng(seed)  # so that the caller's first `reset()` deals as `reset(seed)`

    def reset(self, seed: int | None = None) -> Step:
        """Deal every game afresh."""
        with self._lock:
            if seed is not None:
                self._rng = new_rng(seed)
            return self._advance(np.full(self._sizes.games, -1, np.int64))

    def step(self, actions: npt.ArrayLike) -> Step:
        """Play one action in each game; or, if any is illegal, raise and play none."""
        given = np.asarray(actions)
        if given.shape != (self._sizes.games,) or given.dtype.kind not in "iu":
            raise InputError(
                f"a step takes {self._sizes.games} integers, not {given.shape} of {given.dtype}."
            )
        numbers = given.astype(np.int64)
        with self._lock:
            if (game := self._first_illegal(self._states, numbers, self._sizes)) >= 0:
                raise IllegalActionError(
                    f"action {given[game]} is illegal in game {game} of the batch."
                )
            return self._advance(numbers)

    def state(self, game: int) -> State:
        """A copy of one game's true position."""
        with self._lock:
            return State(self.game, bytearray(self._states[game].tobytes()))

    def _advance(self, actions: np.ndarray) -> Step:
        count = self._sizes.games
        step = Step(
            np.empty((count, *observation_shape(self.game)), np.uint8),
            np.empty((count, self._sizes.actions), bool),
            np.empty(count, np.int64),
            np.zeros((count, self.game.seats)),
            np.zeros(count, bool),
        )
        self._step_all(self._states, actions, self._sizes, self._rng, StepRows(*step))
        return step
