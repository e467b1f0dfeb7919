"""What the learner asks of a source of games: self-play, bare policies or records."""

import math
from typing import NamedTuple

import numpy as np

from agents.training import episodes
from agents.training.episodes import Episodes
from agents.training.samples import Samples
from gamekit.tensors import Arrays


class Request(NamedTuple):
    positions: int
    """Play until the finished games have this many samples,"""
    seconds: float = math.inf
    """or for this long."""
    iteration: int = 1
    seed: int = 0


class Harvest(NamedTuple):
    episodes: Episodes
    samples: Samples
    simulations: int = 0
    evaluations: int = 0
    network_seconds: float = 0.0
    seconds: float = 0.0
    """This and `network_seconds` are summed over the actors."""

    @property
    def games(self) -> int:
        return len(self.episodes.start_of)


def merged(parts: list[Harvest]) -> Harvest:
    games, samples, *numbers = zip(*parts, strict=True)
    whole = {name: np.concatenate([part[name] for part in samples]) for name in samples[0]}
    return Harvest(episodes.joined(games), whole, *map(sum, numbers))


class Source:
    """Supplies games, played with the weights that its network has when `play` is called."""

    def play(self, request: Request) -> Harvest:
        raise NotImplementedError

    def pause(self) -> Arrays:
        """Return the games in progress, and go on from them exactly as `resume` would."""
        return {}

    def resume(self, arrays: Arrays) -> None:
        """Take up what `pause` returned, if the settings are still the same."""

    def close(self) -> None:
        """End any threads, and a `play` that is under way."""


def under(prefix: str, arrays: Arrays) -> Arrays:
    """The arrays, named as in a folder `prefix`, so that several sets can share one file."""
    return {f"{prefix}/{name}": array for name, array in arrays.items()}


def part_of(prefix: str, arrays: Arrays) -> Arrays:
    """The reverse of `under`."""
    start = f"{prefix}/"
    return {name[len(start) :]: array for name, array in arrays.items() if name.startswith(start)}
