"""The loop of a training run: play, learn, measure, save."""

import math
import secrets
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import torch

from agents.neural.files import NET_FILE, save_network
from agents.neural.network import Network
from agents.training.actors import Actors, torch_threads
from agents.training.checkpoint import Metrics, RunFolder, RunState
from agents.training.config import TrainingConfig
from agents.training.curves import draw_curves
from agents.training.learner import Learner, Losses
from agents.training.window import Window
from gamekit.errors import InputError
from gamekit.game import Game

# The learning rate holds, then falls in a line over this last share of the time, to this share.
_DECAY_TIME, _FINAL_PACE = 0.35, 0.05
# Early samples are soon outdated, so the window covers at most this share of all so far.
_WINDOW_SHARE = 0.4


class Trainer:
    """Opens a run's folder where it left off. The caller holds the folder's lock."""

    def __init__(
        self, game: Game, config: TrainingConfig, folder: Path, device: torch.device, threads: int
    ) -> None:
        self._folder, self._config, self._threads = RunFolder(folder), config, threads
        tensors, stored = self._folder.load() or ({}, None)
        self.state = self._continued(stored, config)
        done = self.state.latest.iteration if self.state.latest else 0
        self.seed = (self.state.seed + 1_000_003 * done) % (1 << 62)
        torch.manual_seed(self.seed)
        self.network = Network(game, config.network).to(device)
        self._learner = Learner(self.network, config.learning, device)
        self._window = Window(game, config.learning.window, device)
        if tensors:
            self._learner.restore(tensors)
        for samples in self._folder.chunks(self.state):
            self._window.add(samples)
        self.history = self._folder.mend_metrics(self.state)

    def _continued(self, stored: RunState | None, config: TrainingConfig) -> RunState:
        """An interrupted run finishes its minutes. Any other trains for that many more."""
        if stored is None:
            seed = secrets.randbits(62) if config.seed is None else config.seed
            return RunState(config=config, seed=seed)
        for name in ("game", "network"):
            if (old := getattr(stored.config, name)) != (new := getattr(config, name)):
                raise InputError(
                    f"{self._folder.path} holds a run whose {name} is {old}, not {new}. "
                    "Give another --out."
                )
        if config.minutes != stored.config.minutes or stored.leg_seconds >= 60 * config.minutes:
            stored.leg_seconds = 0
        stored.config = config
        return stored

    @property
    def progress(self) -> float:
        return self.state.leg_seconds / (60 * self._config.minutes)

    def run(self, actors: Actors, measure: Callable[[Path], dict[str, float]]) -> Iterator[Metrics]:
        """Train until the time is up, and yield each iteration once it is safely stored."""
        path, times = self._folder.path, self._config.evaluation.times
        clock = time.monotonic()
        while self.progress < 1:
            measured = int(self.progress * times)
            harvest = actors.play(self._config.learning.positions)
            playing = time.monotonic() - clock
            last, fresh = self.state.latest, len(harvest.samples["policy"])
            positions = fresh + (last.positions if last else 0)
            self._window.add(harvest.samples)
            losses = self._learn(fresh, positions)
            spent = time.monotonic() - clock
            self.state.leg_seconds += spent
            self.state.latest = metrics = Metrics(
                iteration=last.iteration + 1 if last else 1,
                seconds=round(spent + (last.seconds if last else 0), 2),
                games=harvest.games + (last.games if last else 0),
                positions=positions,
                games_per_second=round(harvest.games / playing, 1),
                simulations_per_second=round(harvest.simulations / playing),
                evaluations_per_second=round(harvest.evaluations / playing),
                policy_loss=losses.policy,
                value_loss=losses.value,
                outcome_loss=losses.outcome,
            )
            self.history.append(metrics)
            is_milestone = int(self.progress * times) > measured or self.progress >= 1
            save_network(path / NET_FILE, self.network, positions)
            if is_milestone:
                snapshot = path / "nets" / f"{metrics.iteration:06}.safetensors"
                snapshot.parent.mkdir(exist_ok=True)
                save_network(snapshot, self.network, positions)
                metrics.strength = measure(snapshot) if times else {}
                draw_curves(path / "curves.png", self._config.game, self.history)
            self._folder.commit(self.state, self._learner.tensors(), harvest.samples)
            yield metrics
            clock = time.monotonic()

    def _learn(self, fresh: int, positions: int) -> Losses:
        config = self._config.learning
        steps = math.ceil(fresh * config.reuse / config.batch)
        newest = max(int(positions * _WINDOW_SHARE), 2 * fresh)
        pace = max(min((1 - self.progress) / _DECAY_TIME, 1), _FINAL_PACE)
        with torch_threads(self._threads):
            found = [
                self._learner.step(self._window.draw(config.batch, newest), pace)
                for _ in range(steps)
            ]
        losses = Losses(*(round(loss, 5) for loss in torch.stack(found).mean(0).tolist()))
        is_sane = all(weight.half().isfinite().all() for weight in self.network.parameters())
        if not (is_sane and all(map(math.isfinite, losses))):
            raise InputError(
                "training diverged: the loss or a weight is NaN or out of range. The last good "
                f"checkpoint is still in {self._folder.path}. Lower learning_rate and resume."
            )
        return losses
