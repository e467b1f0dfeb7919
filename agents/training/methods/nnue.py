"""Training an NNUE on the values that its own alpha-beta searches and proofs find."""

import math
import random
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Annotated, Any

import numpy as np

from agents.neural.nnue.network import (
    CEILING,
    HIDDEN,
    INPUT_SCALE,
    WEIGHTS,
    NnueEvaluation,
    load_weights,
    save_weights,
)
from agents.neural.nnue.territory import COUNTS, MOVER, RIVAL, Territory, require_fit
from agents.training.adamw import AdamW
from agents.training.config import TrainingConfig
from agents.training.episodes import Episodes
from agents.training.methods.method import Iteration, Losses, Method, Task
from agents.training.sealing import unsealed
from agents.training.searched_games import SearchedGame, Searcher, as_episodes
from gamekit.game import Game
from gamekit.jit import (
    Floats,
    Integers,
    Position,
    Positions,
    RecordType,
    duplicate,
    inline,
    kernel,
    members,
    scratch,
)
from gamekit.jit.floats import load, maximum, store, total
from gamekit.rules import Rules
from gamekit.tensors import Arrays, player_file

Weights = Annotated[Any, RecordType(WEIGHTS)]
_LEAST_GRADIENT = 1e-6
_FIRST_SPREADS = {"counts": 0.1, "second": HIDDEN**-0.5, "output": 0.1}
_FIRST_BIAS = 1.0  # well inside the range that is not clipped


@kernel
def replay_samples(rules: Rules, games: Episodes, count: int, out: Positions) -> None:
    sample = 0
    for game in range(count):
        state = duplicate(games.starts[games.start_of[game]])
        for ply in range(games.first_ply[game], games.first_ply[game + 1]):
            if games.is_sample[ply]:
                out[sample] = state
                sample += 1
            rules.apply(state, games.actions[ply])


@kernel
def add_gradients(
    board: Territory,
    weights: Weights,
    states: Positions,
    targets: Floats,
    symmetries: Integers,
    count: int,
    gradient: Weights,
) -> float:
    """Add the gradient of the cross-entropy of each sample, and return the sum of those losses."""
    loss = 0.0
    for i in range(count):
        slots = board.slots[symmetries[i]]
        loss += learn_from(board, weights, states[i], slots, targets[i], gradient)
    return loss


@inline
def learn_from(
    board: Territory, weights: Weights, state: Position, slots: Any, target: float, gradient: Any
) -> float:
    here, there = slots[state.cells[state.mover]], slots[state.cells[state.mover ^ 1]]
    colour, apart = here & 1, (here ^ there) & 1
    open_cells, counts = scratch(np.int64, 2), scratch(np.int64, COUNTS)
    board.split(state, slots, open_cells)
    sums = row(weights.knights[here][MOVER]) + row(weights.knights[there][RIVAL])
    for word in range(board.words):
        for bit in members(state.open[word]):
            sums += row(weights.open[slots[64 * word + bit]][colour])
    board.count(open_cells, here, there, counts)
    for i in range(COUNTS):
        sums += row(weights.counts[apart][i]) * counts[i]
    first = scratch(np.float32, HIDDEN)
    store(first, 0, sums * INPUT_SCALE + row(weights.first_bias[apart]))

    loss, slopes = learn_upper_layers(weights, first, target, gradient)

    add(gradient.first_bias[apart], slopes)
    slopes *= INPUT_SCALE
    add(gradient.knights[here][MOVER], slopes)
    add(gradient.knights[there][RIVAL], slopes)
    for parity in range(2):
        for bit in members(open_cells[parity]):
            add(gradient.open[2 * bit + parity][colour], slopes)
    for i in range(COUNTS):
        add(gradient.counts[apart][i], slopes * counts[i])
    return loss


@inline
def learn_upper_layers(weights: Weights, first: Floats, target: float, gradient: Any) -> Any:
    """From the first layer's outputs before clipping: the loss, and its slope in each of them."""
    sums, second = row(weights.second_bias), scratch(np.float32, HIDDEN)
    for i in range(HIDDEN):
        sums += row(weights.second[i]) * min(max(first[i], 0.0), CEILING)
    store(second, 0, maximum(sums, 0))
    logit = total(row(second) * row(weights.output))
    error = 1 / (1 + np.exp(-logit)) - target

    add(gradient.output, row(second) * error)
    slopes = scratch(np.float32, HIDDEN)
    for i in range(HIDDEN):
        slopes[i] = error * weights.output[i] * (second[i] > 0)
    second_slopes = row(slopes)
    add(gradient.second_bias, second_slopes)
    for i in range(HIDDEN):
        add(gradient.second[i], second_slopes * min(max(first[i], 0.0), CEILING))
        is_free = (first[i] > 0) & (first[i] < CEILING)
        slopes[i] = total(second_slopes * row(weights.second[i])) * is_free
    return np.logaddexp(0.0, logit) - target * logit, row(slopes)


@inline
def row(numbers: Floats) -> Any:
    return load(numbers, 0, HIDDEN)


@inline
def add(numbers: Floats, amounts: Any) -> None:
    store(numbers, 0, row(numbers) + amounts)


def first_weights(seed: int) -> np.ndarray:
    rng, weights = np.random.default_rng(seed % (1 << 128)), np.zeros(1, WEIGHTS)
    for name, deviation in _FIRST_SPREADS.items():
        weights[name] = rng.normal(0, deviation, WEIGHTS[name].shape)
    weights["first_bias"] = _FIRST_BIAS
    return weights


class NnueMethod(Method):
    """Plays games with the latest net, then learns from the newest of all its games by AdamW.

    `used` counts the run's earlier iterations.
    """

    def __init__(self, game: Game, config: TrainingConfig, seed: int, used: int) -> None:
        self._game, self._config = require_fit(game), config
        self._weights = first_weights(seed)
        if config.start and not used:
            self._weights = load_weights(player_file(config.start), game)
        self._optimiser = AdamW(self._weights, config.learning.weight_decay, _LEAST_GRADIENT)
        self._window: dict[int, tuple[np.ndarray, np.ndarray]] = {}  # by iteration: states, targets
        self._replay = replay_samples.bind(game.rules)
        self._add_gradients = add_gradients.bind(Territory(self._game))
        self._searcher()

    def _searcher(self) -> Searcher:
        return Searcher(self._game, NnueEvaluation(self._game, self._weights), self._config.search)

    def iterate(self, task: Task) -> Iteration:
        began, workers = time.monotonic(), self._config.workers or 1
        with ThreadPoolExecutor(workers) as pool:
            shares = pool.map(lambda worker: self._play(task, worker, workers), range(workers))
            games = as_episodes(self._game, [game for share in shares for game in share])
        seconds = time.monotonic() - began
        self._keep(task.iteration, games)
        loss, rate = self._learn(task, len(games.values))
        return Iteration(
            len(games.start_of),
            len(games.values),
            Losses(value=math.nan if self._optimiser.has_diverged else loss),
            rate,
            seconds,
            played=(self._game, games),
            keeps_from=min(self._window),
        )

    def _play(self, task: Task, worker: int, workers: int) -> list[SearchedGame]:
        searcher, rng = self._searcher(), random.Random(f"{task.seed()} {worker}")
        games, due = list[SearchedGame](), self._config.learning.positions / workers
        while due > 0 and (not games or task.schedule.time_left() > 0):
            games.append(searcher.play(rng))
            due -= max(len(games[-1].targets), 1)
        return games

    def _keep(self, iteration: int, games: Episodes) -> None:
        states = np.zeros(len(games.values), self._game.rules.state_layout)
        self._replay(games, len(games.start_of), states)
        self._window[iteration] = states, games.values
        sizes = {number: len(targets) for number, (_, targets) in self._window.items()}
        while sum(sizes.values()) - sizes[min(sizes)] >= self._config.learning.window:
            del self._window[min(sizes)], sizes[min(sizes)]

    def _learn(self, task: Task, fresh: int) -> tuple[float, float]:
        """Return the mean loss, and the last step's learning rate."""
        config, rng = self._config.learning, np.random.default_rng(task.seed())
        states, targets = map(np.concatenate, zip(*self._window.values(), strict=True))
        losses, rate = [], 0.0
        for _ in range(math.ceil(fresh * config.reuse / config.batch)):
            batch = rng.integers(len(targets), size=config.batch)
            symmetries = rng.integers(len(self._game.symmetries), size=config.batch)
            gradient = self._optimiser.zero_gradient()
            loss = self._add_gradients(
                self._weights, states.take(batch), targets[batch], symmetries, len(batch), gradient
            )
            losses.append(loss / config.batch)
            rate = task.schedule.pace() * config.learning_rate
            self._optimiser.step(gradient / config.batch, rate)
            if task.schedule.time_left() <= 0:
                break
        return sum(losses) / max(len(losses), 1), rate

    def save(self, path: Path, positions: int) -> None:
        save_weights(path, self._weights, self._game, positions)

    def arrays(self) -> Arrays:
        return self._optimiser.arrays()

    def restore(self, arrays: Arrays) -> None:
        self._optimiser.restore(arrays)

    def recall(self, iteration: int, games: Arrays) -> bool:
        if arrays := unsealed(self._game, games):
            self._keep(iteration, Episodes(**arrays))
        return bool(arrays)
