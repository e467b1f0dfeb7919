"""A multilayer perceptron that corrects the patterns' logit of each action.

The first layer sums one row of weights for each input, so the deal's part of it is shared by all
actions. The logits are a soft policy's: each is the action's worth over a temperature.
"""

from pathlib import Path
from typing import Annotated, Any

import msgspec
import numpy as np

from agents.neural.files import as_arrays, as_record
from agents.neural.mlp.inputs import (
    INPUTS,
    MOST_INPUTS,
    bid_inputs,
    card_inputs,
    deal_inputs,
    evidence_of,
)
from gamekit.jit import (
    Floats,
    Position,
    RecordType,
    Rng,
    duplicate,
    inline,
    kernel,
    scratch,
)
from gamekit.jit.floats import load, maximum, spread, store, total
from gamekit.rules import Actions, Scores
from gamekit.seats import MAX_SEATS, OVER
from gamekit.tensors import load_arrays, save_arrays
from jass.cards import CARDS, HAND
from jass.knowledge import JassKnowledge

SHIPPED = Path(__file__).with_name("jass.safetensors")
FIRST, SECOND = 64, 32  # the units in each layer
OUTPUT_SCALE = 4.0
WEIGHTS = np.dtype(
    [
        ("first", "f4", (INPUTS, FIRST)),
        ("second", "f4", (FIRST, SECOND)),
        ("second_bias", "f4", (SECOND,)),
        ("output", "f4", (SECOND,)),
    ]
)
Weights = Annotated[Any, RecordType(WEIGHTS)]
_LAST_CHOICE = CARDS - 4  # the last trick plays itself


class Header(msgspec.Struct):
    mlp_positions: int
    """How many it was trained on."""


def save_weights(path: Path, weights: np.ndarray, positions: int) -> None:
    save_arrays(path, as_arrays(weights, np.float16), Header(positions))


def load_weights(path: Path) -> np.ndarray:
    """One record of `WEIGHTS`."""
    return as_record(load_arrays(path, Header)[0], WEIGHTS, path)


@inline
def action_inputs(
    rules: JassKnowledge, state: Position, evidence: Any, action: int, out: Any
) -> tuple[int, float]:
    """Write the action's own inputs. Return how many there are, and its appeal to the patterns."""
    facts = rules.facts(state, action)
    if action >= CARDS:
        count = bid_inputs(state, action, out)
    else:
        count = card_inputs(rules.stronger[state.mode][action], state, evidence, action, facts, out)
    return count, rules.appeal(state, action)


@inline
def with_rows(weights: Weights, sums: Any, inputs: Any, count: int) -> Any:
    for i in range(count):
        sums += load(weights.first[inputs[i]], 0, FIRST)
    return sums


@inline
def upper_layers(weights: Weights, sums: Any, first: Floats, second: Floats) -> float:
    """From the first layer's sums: write both layers' outputs, and return the correction."""
    store(first, 0, maximum(sums, 0))
    upper = load(weights.second_bias, 0, SECOND)
    for i in range(FIRST):
        upper += load(weights.second[i], 0, SECOND) * first[i]
    store(second, 0, maximum(upper, 0))
    return OUTPUT_SCALE * total(load(second, 0, SECOND) * load(weights.output, 0, SECOND))


@inline
def write_logits(
    rules: JassKnowledge, weights: Weights, state: Position, actions: Any, count: int, out: Any
) -> int:
    """Write each action's logit, and return the index of the greatest."""
    inputs, evidence = scratch(np.int64, MOST_INPUTS), evidence_of(state)
    first, second = scratch(np.float32, FIRST), scratch(np.float32, SECOND)
    shared = with_rows(weights, spread(0, FIRST), inputs, deal_inputs(state, evidence, inputs))
    best = 0
    for i in range(count):
        own, appeal = action_inputs(rules, state, evidence, actions[i], inputs)
        sums = with_rows(weights, shared, inputs, own)
        out[i] = np.log(np.float32(appeal)) + upper_layers(weights, sums, first, second)
        best = i if out[i] > out[best] else best
    return best


@kernel
def logits_of(
    rules: JassKnowledge,
    weights: Weights,
    view: Position,
    actions: Actions,
    count: int,
    out: Scores,
) -> int:
    return write_logits(rules, weights, view, actions, count, out)


@inline
def favourite(rules: JassKnowledge, weights: Weights, state: Position) -> int:
    actions, logits = scratch(np.int16, HAND), scratch(np.float64, HAND)
    count = rules.legal(state, actions)
    return actions[write_logits(rules, weights, state, actions, count, logits) if count > 1 else 0]


@inline
def score_after(
    rules: JassKnowledge, weights: Weights, world: Position, action: int, is_quick: bool, rng: Rng
) -> float:
    """The mover's score after the action, in a playout by the network or else by the patterns."""
    state, scores = duplicate(world), scratch(np.float64, MAX_SEATS)
    rules.apply(state, action)
    while not is_quick and state.count < _LAST_CHOICE and rules.seat(state) != OVER:
        rules.apply(state, favourite(rules, weights, state))
    rules.playout(state, rng, scores)
    return scores[rules.seat(world)]
