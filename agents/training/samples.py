"""Training examples, as self-play writes them and the learner reads them."""

import numpy as np

from gamekit.game import Game

Samples = dict[str, np.ndarray]

CERTAIN = 32_766
"""A policy holds 1 + probability * CERTAIN, and 0 for an action that was not on offer."""
UNKNOWN = 255
"""In the outcome planes of a game that was not played out. Its value, if unknown too, is NaN."""


def empty_samples(game: Game, count: int) -> Samples:
    features = game.required_features()
    cells = features.rows * features.cols
    return {
        "planes": np.zeros((count, cells, features.planes), np.uint8),
        "policy": np.zeros((count, game.action_count), np.int16),
        "value": np.zeros((count, game.seats), np.float32),  # counted from the viewer
        "outcome": np.zeros((count, cells, features.outcome_planes), np.uint8),
    }


def joined(parts: list[Samples]) -> Samples:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
