"""The net as a search runs it: in 8-bit integers, with an accumulator for the open cells.

The first layer sums rows of weights: one for each open cell, one for each knight's cell, and one
for each of the `territory` counts, times that count. Two clipped layers later comes the logit of
the mover's chance to win.
"""

import math
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from agents.neural.dot import IN_A_WORD, INPUT, WIDTH, add_dot_products
from agents.neural.files import as_arrays, as_record
from agents.neural.nnue.territory import COUNTS, MOVER, RIVAL, Territory
from agents.neural.quantisation import for_dot_products, weight_steps
from agents.search.evaluation import Callback, Evaluation
from gamekit.errors import InputError
from gamekit.game import Game
from gamekit.jit import Position, clear, members, offset, scratch, vectors
from gamekit.jit.floats import load, maximum, minimum, store, total
from gamekit.tensors import load_arrays, save_arrays
from isolation.colours import SLOTS
from isolation.game import Isolation

HIDDEN = 32
INPUT_SCALE = 0.25
"""What one open cell, one knight or a count of one is to the first layer."""
CEILING = 4.0
"""The first layer's outputs are clipped to between 0 and this."""
WEIGHTS = np.dtype(
    [
        ("open", "f4", (SLOTS, 2, HIDDEN)),  # [slot, the mover's colour]
        ("knights", "f4", (SLOTS, 2, HIDDEN)),  # [slot, side]
        # Who can block whom depends on whether the knights' colours differ, so each case has a set.
        ("counts", "f4", (2, COUNTS, HIDDEN)),
        ("first_bias", "f4", (2, HIDDEN)),
        ("second", "f4", (HIDDEN, HIDDEN)),  # [input, output]
        ("second_bias", "f4", (HIDDEN,)),
        ("output", "f4", (HIDDEN,)),
    ]
)
_LEVELS = 255
_BOTH_COLOURS = 2 * HIDDEN


class Header(msgspec.Struct):
    nnue_for: str
    """The game's spec."""
    positions: int
    """How many it was trained on."""


def save_weights(path: Path, weights: np.ndarray, game: Game, positions: int) -> None:
    save_arrays(path, as_arrays(weights, np.float32), Header(game.spec, positions))


def load_weights(path: Path, game: Game) -> np.ndarray:
    """One record of `WEIGHTS`."""
    arrays, header = load_arrays(path, Header)
    if not game.is_variant(header.nnue_for):
        raise InputError(f"{path} was trained for {header.nnue_for}, not {game.spec}.")
    return as_record(arrays, WEIGHTS, path)


def shipped_file(game: Game) -> Path | None:
    """The net that comes with Arena for this game, if one does."""
    paths = sorted(Path(__file__).parent.glob("*.safetensors"))
    return next((p for p in paths if game.is_variant(load_arrays(p, Header)[1].nnue_for)), None)


class Int8Nnue(Territory):
    """Unlike other `Compiled` objects it changes: `catch_up` writes to its own packed record."""

    def __init__(self, game: Isolation, weights: np.ndarray) -> None:
        super().__init__(game)
        [given] = weights
        first = [given[name].reshape(-1, HIDDEN) for name in ("open", "knights", "counts")]
        first_step, second_step = weight_steps(np.vstack(first).T), weight_steps(given["second"].T)
        self.open_rows, self.knight_rows, counts = (np.rint(rows / first_step) for rows in first)
        self.open_rows = self.open_rows.astype(np.int16).reshape(SLOTS, _BOTH_COLOURS)
        self.knight_rows = self.knight_rows.astype(np.int8).reshape(SLOTS, 2, HIDDEN)
        self.count_weights = np.stack([for_dot_products(c.T).ravel() for c in np.split(counts, 2)])
        self.second_weights = for_dot_products(np.rint(given["second"] / second_step).T).ravel()
        level = CEILING / _LEVELS
        self.first_scale = first_step * np.float32(INPUT_SCALE / level)
        self.first_bias = given["first_bias"] / np.float32(level) + np.float32(0.5)  # to round
        self.second_scale = second_step * np.float32(level)
        self.second_bias, self.output = given["second_bias"], given["output"]
        self.accumulator = np.zeros(_BOTH_COLOURS, np.int16)  # [the mover's colour * HIDDEN + i]
        self.accumulated = np.zeros(self.words, np.int64)  # the open cells that it is the sum for
        self.open_by_colour = np.zeros(2, np.int64)  # the same cells
        self.cells = game.action_count

    def catch_up(self, state: Position) -> None:
        """Bring the accumulator from the last position to this one.

        A search goes from leaf to leaf by a few cells, so this needs no stack and no undoing.
        """
        sums = vectors.load(self.accumulator, 0, _BOTH_COLOURS)
        for word in range(self.words):
            for bit in members(state.open[word] ^ self.accumulated[word]):
                slot = self.slots[0][64 * word + bit]
                sign = 2 * (state.open[word] >> bit & 1) - 1
                sums += vectors.load(self.open_rows[slot], 0, _BOTH_COLOURS) * sign
                self.open_by_colour[slot & 1] ^= 1 << (slot >> 1)
            self.accumulated[word] = state.open[word]
        vectors.store(self.accumulator, 0, sums)

    def logit(self, state: Position) -> float:
        """Of the mover's chance to win. It is 0 until both knights are placed."""
        if state.cells[state.mover] >= self.cells:
            return 0.0
        here = self.slots[0][state.cells[state.mover]]
        there = self.slots[0][state.cells[state.mover ^ 1]]
        apart = (here ^ there) & 1
        inputs, sums = scratch(INPUT, COUNTS), scratch(np.int32, HIDDEN)
        self.catch_up(state)
        self.count(self.open_by_colour, here, there, inputs)
        self.multiply(inputs, self.count_weights[apart], sums)
        first = load(sums, 0, HIDDEN) + load(self.accumulator, (here & 1) * HIDDEN, HIDDEN)
        first += load(self.knight_rows[here][MOVER], 0, HIDDEN)
        first += load(self.knight_rows[there][RIVAL], 0, HIDDEN)
        first = first * load(self.first_scale, 0, HIDDEN) + load(self.first_bias[apart], 0, HIDDEN)
        store(inputs, 0, minimum(maximum(first, 0), _LEVELS))
        self.multiply(inputs, self.second_weights, sums)
        second = load(sums, 0, HIDDEN) * load(self.second_scale, 0, HIDDEN)
        second = maximum(second + load(self.second_bias, 0, HIDDEN), 0)
        return total(second * load(self.output, 0, HIDDEN))

    def multiply(self, inputs: Any, weights: Any, sums: Any) -> None:
        """Both layers have as many inputs as outputs."""
        clear(sums)
        for at in range(0, HIDDEN, IN_A_WORD):
            for output in range(0, HIDDEN, WIDTH):
                factors = offset(weights, output * HIDDEN + at * WIDTH)
                add_dot_products(offset(sums, output), offset(inputs, at), factors)


@Callback
def evaluate_nnue(net: Int8Nnue, state: Position, seat: int) -> float:
    logit = net.logit(state)
    return logit if seat == state.mover else -logit


class NnueEvaluation(Evaluation):
    """For one search at a time, since it holds the accumulator."""

    def __init__(self, game: Isolation, weights: np.ndarray) -> None:
        super().__init__(*evaluate_nnue.loaded(Int8Nnue(game, weights)))

    def score(self, evaluation: float) -> float:
        return (1 + math.tanh(evaluation / 2)) / 2
