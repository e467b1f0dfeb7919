"""A policy that is fast enough for playouts: an action's appeal is a product of learned weights.

A game packs its *facts* about an action into one word. Each *template* is a few of those facts,
whose joint value is hashed to a weight.
"""

import copy
import functools
import hashlib
import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import msgspec
import numpy as np

from gamekit.errors import InputError
from gamekit.jit import Constant, Position, Rng, scratch, uniform
from gamekit.rules import Actions, Rules
from gamekit.tensors import load_arrays, save_arrays

TABLE_BITS = 16
TABLE_SIZE = 1 << TABLE_BITS
MAX_LOGIT = 8.0
SITUATIONS = 4
"""The two lowest bits of the facts name a situation, and each has templates of its own."""


def fields(*widths: int) -> list[int]:
    """Where each fact starts in the word, given how many bits each takes."""
    starts = list(itertools.accumulate(widths, initial=2))
    assert starts[-1] < 64
    return starts[:-1]


class PatternHeader(msgspec.Struct):
    patterns_of: str
    """The game's name. The weights serve all its sizes."""


def save_logits(path: Path, logits: np.ndarray, game: str) -> None:
    save_arrays(path, {"logits": logits.astype(np.float16)}, PatternHeader(game))


def load_logits(path: Path, game: str) -> np.ndarray:
    arrays, header = load_arrays(path, PatternHeader)
    if header.patterns_of != game:
        raise InputError(f"{path} holds patterns for {header.patterns_of}, not {game}.")
    logits = arrays.get("logits", np.empty(0))
    if logits.shape != (TABLE_SIZE,) or not (np.abs(logits) <= MAX_LOGIT).all():
        raise InputError(f"the weights in {path} are damaged.")
    return logits.astype(np.float32)


class PatternRules(Rules):
    """Rules whose `appeal` comes from learned weights. A game supplies `facts` and templates."""

    template_count: Constant[int]

    def set_templates(self, starts: Sequence[int], *situations: Sequence[Sequence[int]]) -> None:
        """Name each situation's templates by the starts of their facts, as `fields` gave them."""
        masks = {a: (1 << b) - (1 << a) for a, b in itertools.pairwise([*starts, 63])}
        self.template_count = max(map(len, situations))
        self.templates = np.zeros((SITUATIONS, self.template_count), np.int64)
        for situation, templates in enumerate(situations):
            for i, template in enumerate(templates):
                self.templates[situation, i] = sum(masks[fact] for fact in template)
        self.templates |= SITUATIONS - 1
        self.multipliers = _odd_words(self.template_count)
        self.weights = np.ones(TABLE_SIZE, np.float32)

    def with_logits(self, logits: np.ndarray) -> Self:
        weighted = copy.copy(self)
        vars(weighted).pop("packed", None)
        weighted.weights = np.exp(logits, dtype=np.float32)
        return weighted

    def facts(self, state: Position, action: int) -> int:
        """What the mover knows about one of its actions."""
        raise NotImplementedError

    def pattern(self, facts: int, template: int) -> int:
        """The index of a weight."""
        seen = facts & self.templates[facts & SITUATIONS - 1][template] | 1 << 62
        product = np.uint64(seen) * np.uint64(self.multipliers[template])
        return np.int64(product >> np.uint64(64 - TABLE_BITS))  # type: ignore[return-value]

    def appeal(self, state: Position, action: int) -> float:
        facts, product = self.facts(state, action), 1.0
        for template in range(self.template_count):
            product *= self.weights[self.pattern(facts, template)]
        return product

    def appeals(self, state: Position, actions: Actions, count: int, out: Any) -> float:
        """Write each action's appeal, and return their sum."""
        total = 0.0
        for i in range(count):
            out[i] = self.appeal(state, actions[i]) if count > 1 else 1.0
            total += out[i]
        return total

    def likely_action(self, state: Position, rng: Rng) -> int:
        """A sensible action, drawn in proportion to its appeal."""
        actions = scratch(np.int16, self.max_legal)
        appeals = scratch(np.float64, self.max_legal)
        count = self.sensible(state, actions)
        left = uniform(rng) * self.appeals(state, actions, count, appeals)
        drawn = 0
        for i in range(count - 1):
            left -= appeals[i]
            drawn += left > 0
        return actions[drawn]


@functools.cache
def _odd_words(count: int) -> np.ndarray:
    """Each template's hash multiplier. They must not change: stored weights are found by them."""
    words = (hashlib.sha256(b"template %d" % i).digest()[:8] for i in range(count))
    return np.frombuffer(b"".join(words), "<i8") | 1
