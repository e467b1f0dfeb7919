"""Opening a training run: its method, its records, and all that watches it."""

import contextlib
import math
import os
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from agents.neural.nnue.territory import require_fit
from agents.training.checkpoint import Metrics, RunFolder, RunState
from agents.training.config import TrainingConfig
from agents.training.dataset import split_records
from agents.training.episodes import Episodes
from agents.training.methods.method import Method
from agents.training.methods.mlp import MlpMethod
from agents.training.methods.nnue import NnueMethod
from agents.training.methods.patterns import PatternMethod
from agents.training.methods.planning import PlanningMethod
from agents.training.methods.tabular import TabularMethod
from agents.training.schedule import Schedule
from agents.training.trainer import Trainer, continued
from arena.catalog import keep_game, load_agent, load_game, recall_game, vet_game
from arena.records.corpus import Corpus
from arena.store import Store
from arena.training.kept_games import KeptGames
from arena.training.measuring import Assessor
from arena.training.settings import config_from, overridden
from arena.workers import core_count
from gamekit.errors import InputError, needs_extra
from gamekit.files import exclusive
from gamekit.game import Game
from gamekit.tensors import Arrays

_SECONDS_TO_EXIT = 2.0


def read_training_config(
    name: str, *, settings: Iterable[str] = (), records: Iterable[str] = (), **options: Any
) -> TrainingConfig:
    """The config that the arguments of `arena train` ask for."""
    keys = options | {"records.files": list(records) or None}
    given = {key: value for key, value in keys.items() if value is not None}
    return overridden(config_from(name), settings, given)


class Training:
    """A run that is checked, compiled and ready. Iterate over it to train."""

    def __init__(
        self,
        trainer: Trainer,
        method: Method,
        device: str,
        most_positions: float,
        stack: contextlib.ExitStack,
        *,
        draws: bool,
    ) -> None:
        self.trainer, self.method, self.device = trainer, method, device
        self.config = config = trainer.state.config
        self._game = load_game(config.game)
        self._most_positions, self._draws = most_positions, draws
        folder, self._kept, self._log = trainer.folder, None, None
        # One worker on a CPU means one core, on which a second process would only add its start.
        apart = config.workers != 1 or device != "cpu" or trainer.schedule.deadline < math.inf
        self._assessor = Assessor(config, folder, apart=apart)
        stack.callback(self._assessor.close)
        if config.keep_games:
            store = stack.enter_context(Store(folder.path / "games", write=True))
            self._kept = KeptGames(store, self._game, config.keep_games)
        if config.tensorboard:
            from arena.training.tensorboard_log import TensorBoardLog  # noqa: PLC0415 (an extra)

            self._log = TensorBoardLog(folder.path / "tensorboard", trainer.history)
            stack.callback(self._log.close)

    def __iter__(self) -> Iterator[Metrics]:
        """Each iteration's metrics. Its `strength` may come later, in `trainer.history`."""
        trainer, schedule = self.trainer, self.trainer.schedule
        for metrics in trainer.history:  # a kill may have cut some measurements off
            self._assessor.measure(metrics)
        for done in trainer.run(self._most_positions):
            metrics = trainer.history[-1]
            self._assessor.measure(metrics)
            if self._log:
                self._log.add_iteration(metrics)
            if self._kept and done.played and done.played[0].spec == self._game.spec:
                self._kept.add(metrics.iteration, done.played[1])
            if self._take_measurements() and self._draws and not schedule.is_over:
                self._assessor.draw(trainer.history)
            yield trainer.history[-1]
        self.method.close()
        until = schedule.deadline - _SECONDS_TO_EXIT
        self._take_measurements(until)
        if self._draws and time.monotonic() < until:
            self._assessor.draw(trainer.history, until)

    def _take_measurements(self, until: float = 0) -> bool:
        results = dict(self._assessor.results(until))
        for iteration, strength in results.items():
            self.trainer.note_strength(iteration, strength)
            if self._log:
                self._log.add_strength(iteration, strength)
        return bool(results)


@contextlib.contextmanager
def open_training(
    config: TrainingConfig,
    out: str | Path,
    *,
    device: str | None = None,
    threads: int | None = None,
    cluster: str | None = None,
    deadline: float = math.inf,
    draws: bool = True,
    say: Callable[[str], None] = print,
) -> Iterator[Training]:
    """Start a run in the folder `out`, or resume the one there.

    `deadline` is a time of `time.monotonic`, and `draws` says whether to keep a picture of the
    curves. `say` hears about the records, and about whatever is not as it was asked for.
    """
    folder = RunFolder(Path(out))
    recall_game(folder.path)
    game = load_game(config.game)
    config = replace(config, game=game.spec, workers=threads or config.workers or core_count())
    _check_settings(config, cluster)
    _check_game(config, game)
    if config.has_network:
        # torch's threads spin for milliseconds while they wait for each other. On a machine that
        # is shared, as in a sweep, that makes a step a hundred times slower.
        os.environ.setdefault("GOMP_SPINCOUNT", "5000")
        with needs_extra("train"):
            from arena.training.networks import NetworkSetup  # noqa: PLC0415

        setup = NetworkSetup(game, config, device, cluster)
    game.load_all()
    records, most_positions = None, math.inf
    if files := config.records.files:
        records = split_records(game, Corpus(game, files, say), config.records.held_out)
        most_positions = config.records.passes * int(records[0].is_sample.sum())
    with exclusive(folder.path), contextlib.ExitStack() as stack:
        arrays, stored = folder.load() or ({}, None)
        if config.has_network:
            state = continued(stored, setup.settled(stored, say), game, folder)
            method: Method = setup.method(state, folder, records)
        else:
            state = continued(stored, config, game, folder)
            method = _plain_method(game, state, records)
        stack.callback(method.close)
        if stored:
            _restore(method, arrays, state, folder, say)
        del arrays
        keep_game(game.spec, folder.path)
        schedule = Schedule(state.config, state.iteration, state.leg_seconds, deadline)
        trainer = Trainer(state, folder, method, schedule)
        stack.callback(trainer.close)
        place = str(setup.device) if config.has_network else "cpu"
        yield Training(trainer, method, place, most_positions, stack, draws=draws)


def _plain_method(game: Game, state: RunState, records: tuple[Episodes, Episodes] | None) -> Method:
    config = state.config
    if config.method == "patterns":
        return PatternMethod(game, config, state.seed % (1 << 62), state.iteration, records)
    if config.method == "mlp":
        return MlpMethod(game, config, state.seed, state.iteration)
    if config.method == "nnue":
        return NnueMethod(game, config, state.seed, state.iteration)
    if config.method in ("value-iteration", "policy-iteration"):
        return PlanningMethod(game, config)
    return TabularMethod(game, config)


def _restore(
    method: Method, arrays: Arrays, state: RunState, folder: RunFolder, say: Callable[[str], None]
) -> None:
    method.restore(arrays)
    kept = [chunk for chunk in state.chunks if method.recall(chunk[0], folder.games_of(chunk[0]))]
    if lost := len(state.chunks) - len(kept):
        say(
            f"The games of {lost:,} of the last {len(state.chunks):,} iterations are missing from "
            f"{folder.path / 'window'}, or are of no use. The replay buffer goes on without them."
        )
    state.chunks = kept


def _check_settings(config: TrainingConfig, cluster: str | None) -> None:
    """Refuse settings that do not go with the method."""
    method = config.method
    if method == "supervised" and not config.records.files:
        raise InputError("supervised learning needs games: give records.files, or --records.")
    if config.records.files and method not in ("supervised", "patterns"):
        raise InputError(f'{method} reads no records. Learn from them with method = "supervised".')
    if method == "value" and not config.start:
        raise InputError("a value is learned from a policy's games: give start, or --start.")
    if method == "mlp" and not config.learning.temperature:
        raise InputError("mlp divides scores by learning.temperature, so that must be above 0.")
    if config.has_table and config.start:
        raise InputError(f"{method} takes no start. The same --out goes on with a table.")
    if config.shape.module and not config.has_network:
        raise InputError(f"{method} trains no network, so it takes no network.module.")
    only_for_self_play = {
        "--cluster": cluster,
        "variants": config.variants,
        "keep_games": config.keep_games,
        "learning.overlap": config.learning.overlap,
    }
    for name, value in only_for_self_play.items():
        if value and method != "self-play":
            raise InputError(f"{name} is only for self-play, not {method}.")


def _check_game(config: TrainingConfig, game: Game) -> None:
    """Refuse a game that the method cannot learn, or that an opponent cannot be measured in."""
    method = config.method
    if config.has_table and game.sides > 2:
        raise InputError(f"{method} learns games of one or two sides, not {game.spec}.")
    if method == "nnue":
        require_fit(game)
    if method == "mlp" and game.name != "jass":
        raise InputError(f"mlp learns only jass, not {game.spec}.")
    vet_game(game)
    for spec in config.evaluation.opponents if config.evaluation.times else ():
        if load_agent(spec, game).needs_clock:
            raise InputError(f"the opponent {spec} needs a budget, such as a depth or simulations.")
