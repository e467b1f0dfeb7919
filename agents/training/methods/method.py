"""What the trainer needs of a way to learn."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from agents.training.episodes import Episodes
from agents.training.schedule import Schedule
from gamekit.game import Game
from gamekit.tensors import Arrays


class Task(NamedTuple):
    """An iteration to do. Its randomness all comes from `seed`, so a resumed run repeats it."""

    iteration: int
    positions: int
    """How many the earlier iterations made."""
    run_seed: int
    schedule: Schedule

    def seed(self, later: int = 0) -> int:
        """For this iteration, or for one so much later."""
        rng = np.random.default_rng([self.run_seed % (1 << 128), self.iteration + later])
        return int(rng.integers(1 << 62))


class Losses(NamedTuple):
    policy: float = 0.0
    value: float = 0.0
    outcome: float = 0.0


class Iteration(NamedTuple):
    games: int
    positions: int
    losses: Losses
    learning_rate: float | None = None
    """That of the last step."""
    seconds: float = 0.0
    """Of playing the games, where that is apart from learning."""
    simulations: int = 0
    evaluations: int = 0
    played: tuple[Game, Episodes] | None = None
    keeps_from: int | None = None
    """The earliest iteration whose games a resumed run needs again, if it needs any."""
    is_final: bool = False
    """Whether nothing is left to learn."""


class Method:
    def iterate(self, task: Task) -> Iteration:
        raise NotImplementedError

    def save(self, path: Path, positions: int) -> None:
        """Write what the agent needs."""
        raise NotImplementedError

    def arrays(self) -> Arrays:
        """All that `restore` needs, besides the iterations' games."""
        raise NotImplementedError

    def restore(self, arrays: Arrays) -> None:
        raise NotImplementedError

    def recall(self, iteration: int, games: Arrays) -> bool:
        """Take back an earlier iteration's games, and say whether they are of use."""
        return False

    def accuracy(self) -> float | None:
        """On the held-out records, if it learns from records."""
        return None

    def close(self) -> None:
        """End any threads."""
