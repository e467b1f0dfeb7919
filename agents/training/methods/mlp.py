"""Training Jass's policy network by playing its likely actions out in the deals of its own games.

The network sees only the mover's view, and the patterns play out the true hands. So it learns each
action's worth over the deals that lead to that view, and needs no sampling of hidden cards.
"""

import math
from concurrent.futures import ThreadPoolExecutor
from functools import reduce
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import numpy as np

from agents.neural.mlp.inputs import MOST_INPUTS, deal_inputs, evidence_of
from agents.neural.mlp.network import (
    FIRST,
    OUTPUT_SCALE,
    SECOND,
    WEIGHTS,
    Weights,
    action_inputs,
    load_weights,
    save_weights,
    score_after,
    upper_layers,
    with_rows,
    write_logits,
)
from agents.training.adamw import AdamW
from agents.training.config import TrainingConfig
from agents.training.methods.method import Iteration, Losses, Method, Task
from gamekit.game import Game
from gamekit.jit import (
    Floats,
    Position,
    RecordType,
    Rng,
    below,
    clear,
    duplicate,
    inline,
    kernel,
    new_rng,
    scratch,
    uniform,
)
from gamekit.jit.floats import load, spread, store, total
from gamekit.seats import OVER
from gamekit.tensors import Arrays, player_file
from jass.cards import CARDS, HAND
from jass.knowledge import JassKnowledge

COUNTS = np.dtype([("games", "i8"), ("positions", "i8"), ("loss", "f8")])
# An action is played out e times less often for each so many logits that it is behind the best.
_PATIENCE = 6.0
_LEAST_GRADIENT = 1e-2


class Practice(NamedTuple):
    """What one thread plays with, and adds its gradient and its counts to."""

    weights: Weights
    gradient: Weights
    counts: Annotated[Any, RecordType(COUNTS)]
    state: Position
    rng: Rng
    temperature: float
    epsilon: float


@kernel
def practise(rules: JassKnowledge, practice: Practice, positions: int) -> None:
    """Play whole deals, and add the gradient at about so many positions with a choice."""
    actions, logits = scratch(np.int16, HAND), scratch(np.float64, HAND)
    state, rng, counts = practice.state, practice.rng, practice.counts
    stop = counts.positions + positions
    while counts.positions < stop:
        clear(state)
        rules.start(state, rng)
        counts.games += 1
        while rules.seat(state) != OVER:
            count = rules.legal(state, actions)
            action = actions[below(rng, count)]
            if count > 1:
                best = write_logits(rules, practice.weights, state, actions, count, logits)
                action = action if uniform(rng) < practice.epsilon else actions[best]
                count = keep_likely(actions, logits, count, logits[best], rng)
                counts.positions += 1
            if count > 1:
                compare(rules, practice, actions, logits, count)
            rules.apply(state, action)


@inline
def keep_likely(actions: Any, logits: Any, count: int, best: float, rng: Rng) -> int:
    """Draw the actions to play out, move them to the front, and return how many they are."""
    kept, least = 0, best + _PATIENCE * np.log(uniform(rng))
    for i in range(count):
        actions[kept], logits[kept] = actions[i], logits[i]
        kept += logits[i] >= least
    return kept


@inline
def compare(
    rules: JassKnowledge, practice: Practice, actions: Any, logits: Any, count: int
) -> None:
    """Least squares: the logits should differ as the playouts' scores do, over the temperature."""
    errors, mean = scratch(np.float64, HAND), 0.0
    weights, state = practice.weights, practice.state
    for i in range(count):
        rng = practice.rng if i == count - 1 else duplicate(practice.rng)  # common random numbers
        score = score_after(rules, weights, state, actions[i], True, rng)
        errors[i] = logits[i] - score / practice.temperature
        mean += errors[i] / count
    # Noisy playouts count for less: those with many cards to come, and most of all those of a bid.
    weight = CARDS / 2 / (CARDS - state.count + CARDS * (actions[0] >= CARDS))
    for i in range(count):
        practice.counts.loss += ((errors[i] - mean) * practice.temperature) ** 2
        errors[i] = weight * (errors[i] - mean)
    add_gradient(rules, weights, state, actions, errors, count, practice.gradient)


@inline
def add_gradient(
    rules: JassKnowledge,
    weights: Weights,
    state: Position,
    actions: Any,
    slopes: Any,
    count: int,
    gradient: Weights,
) -> None:
    """Backpropagation, given the loss's slope in each action's logit."""
    shared_inputs, inputs = scratch(np.int64, MOST_INPUTS), scratch(np.int64, MOST_INPUTS)
    first, second = scratch(np.float32, FIRST), scratch(np.float32, SECOND)
    evidence, shared_slopes = evidence_of(state), spread(0, FIRST)
    shared_count = deal_inputs(state, evidence, shared_inputs)
    shared = with_rows(weights, spread(0, FIRST), shared_inputs, shared_count)
    for i in range(count):
        own, _ = action_inputs(rules, state, evidence, actions[i], inputs)
        upper_layers(weights, with_rows(weights, shared, inputs, own), first, second)
        own_slopes = back_through_upper_layers(weights, first, second, slopes[i], gradient)
        add_to_rows(gradient, inputs, own, own_slopes)
        shared_slopes += own_slopes
    add_to_rows(gradient, shared_inputs, shared_count, shared_slopes)


@inline
def back_through_upper_layers(
    weights: Weights, first: Floats, second: Floats, slope: float, gradient: Weights
) -> Any:
    """Return the slope in each of the first layer's sums. It overwrites the layers' outputs."""
    add(gradient.output, load(second, 0, SECOND) * (OUTPUT_SCALE * slope))
    for i in range(SECOND):
        second[i] = np.float32(OUTPUT_SCALE * slope) * weights.output[i] * (second[i] > 0)
    slopes = load(second, 0, SECOND)
    add(gradient.second_bias, slopes)
    for i in range(FIRST):
        add(gradient.second[i], slopes * first[i])
        first[i] = total(slopes * load(weights.second[i], 0, SECOND)) * np.float32(first[i] > 0)
    return load(first, 0, FIRST)


@inline
def add_to_rows(gradient: Weights, inputs: Any, count: int, slopes: Any) -> None:
    for i in range(count):
        row = gradient.first[inputs[i]]
        store(row, 0, load(row, 0, FIRST) + slopes)


@inline
def add(numbers: Floats, amounts: Any) -> None:
    """To as many numbers as the second layer has units."""
    store(numbers, 0, load(numbers, 0, SECOND) + amounts)


def first_weights(seed: int) -> np.ndarray:
    """With no output yet, the network starts out as the patterns."""
    rng, weights = np.random.default_rng(seed % (1 << 128)), np.zeros(1, WEIGHTS)
    for name, deviation in ("first", 0.1), ("second", math.sqrt(2 / FIRST)):
        weights[name] = rng.normal(0, deviation, WEIGHTS[name].shape)
    return weights


class MlpMethod(Method):
    """AdamW on fresh games, each used once. The run has had `used` iterations before."""

    def __init__(self, game: Game, config: TrainingConfig, seed: int, used: int) -> None:
        self._game, self._config = game, config
        self._weights = first_weights(seed)
        if config.start and not used:
            self._weights = load_weights(player_file(config.start))
        self._optimiser = AdamW(self._weights, config.learning.weight_decay, _LEAST_GRADIENT)
        self._practise = practise.bind(game.informed())

    def iterate(self, task: Task) -> Iteration:
        config, workers = self._config.learning, self._config.workers or 1
        counts, rate = np.zeros((workers, 1), COUNTS), 0.0
        rngs = [new_rng(task.seed() + worker) for worker in range(workers)]
        with ThreadPoolExecutor(workers) as pool:
            for _ in range(math.ceil(config.positions / config.batch)):
                gradient = reduce(np.add, pool.map(self._gradient, counts, rngs)) / config.batch
                self._optimiser.step(gradient, rate := task.schedule.pace() * config.learning_rate)
                if task.schedule.time_left() <= 0:
                    break
        games, positions, loss = (counts[name].sum().item() for name in COUNTS.names or ())
        losses = Losses(value=math.nan if self._optimiser.has_diverged else loss / positions)
        return Iteration(games, positions, losses, rate)

    def _gradient(self, counts: np.ndarray, rng: bytearray) -> np.ndarray:
        """One worker's share of a batch."""
        config, gradient = self._config, self._optimiser.zero_gradient()
        settings = config.learning.temperature, config.search.epsilon
        state = self._game.start(0).data
        practice = Practice(self._weights, gradient, counts, state, rng, *settings)
        self._practise(practice, math.ceil(config.learning.batch / (config.workers or 1)))
        return gradient

    def save(self, path: Path, positions: int) -> None:
        save_weights(path, self._weights, positions)

    def arrays(self) -> Arrays:
        return self._optimiser.arrays()

    def restore(self, arrays: Arrays) -> None:
        self._optimiser.restore(arrays)
