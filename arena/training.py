"""Training a network, with the catalog's agents as its yardsticks."""

import contextlib
import functools
from collections.abc import Iterator
from pathlib import Path

import msgspec

from agents.agent import Agent
from agents.neural.alphazero import AlphaZero, AlphaZeroOptions
from agents.neural.devices import choose_device
from agents.training.actors import Actors, LocalActors
from agents.training.checkpoint import Metrics
from agents.training.config import EvaluationConfig, TrainingConfig
from agents.training.trainer import Trainer
from arena.catalog import load_agent, load_game
from arena.entrants import Entrant
from arena.play.local_seat import LocalSeat
from arena.play.pool import core_count
from arena.play.referee import Referee
from arena.play.starts import draw_starts
from arena.play.tables import seatings
from arena.seeds import derive
from arena.toml import convert, read_toml
from gamekit.errors import InputError
from gamekit.files import exclusive
from gamekit.game import Game


def read_training_config(name: str, minutes: str | None = None) -> TrainingConfig:
    """Read a config file, or make the default config for a game's spec."""
    is_file = name.lower().endswith(".toml")
    config = read_toml(name, TrainingConfig, "train")[0] if is_file else TrainingConfig(game=name)
    if minutes is None:
        return config
    checked = convert({"game": config.game, "minutes": minutes}, TrainingConfig)
    return msgspec.structs.replace(config, minutes=checked.minutes)


class Training:
    """A run that is checked, compiled and ready. Iterate over it to train."""

    def __init__(self, trainer: Trainer, actors: Actors, game: Game, device: str) -> None:
        self.trainer, self.device = trainer, device
        self._actors, self._game = actors, game

    def __iter__(self) -> Iterator[Metrics]:
        evaluation = self.trainer.state.config.evaluation
        return self.trainer.run(self._actors, functools.partial(measure, self._game, evaluation))


@contextlib.contextmanager
def open_training(
    config: TrainingConfig,
    out: str | Path,
    *,
    device: str | None = None,
    threads: int | None = None,
    cluster: str | None = None,
) -> Iterator[Training]:
    """Start a run in the folder `out`, or resume the one that is there."""
    game, chosen = load_game(config.game), choose_device(device)
    config = msgspec.structs.replace(config, game=game.spec)
    for spec in config.evaluation.opponents:
        if load_agent(spec, game).needs_clock:
            raise InputError(f"the opponent {spec} needs a budget, such as a depth or simulations.")
    game.load_all()
    threads = threads or core_count()
    with exclusive(Path(out)):
        trainer = Trainer(game, config, Path(out), chosen, threads)
        actors: Actors
        if cluster:
            from arena.cluster import ClusterActors  # noqa: PLC0415 (an extra)

            actors = ClusterActors(cluster, trainer.network, config.search, trainer.seed)
        else:
            # On a GPU, one batch is in the trees while another is on the device.
            count = max(threads, 2) if chosen.type == "cuda" else threads
            actors = LocalActors(trainer.network, config.search, chosen, trainer.seed, count)
        with contextlib.closing(actors):
            yield Training(trainer, actors, game, str(chosen))


def measure(game: Game, config: EvaluationConfig, net: Path) -> dict[str, float]:
    """The mean score of a network's bare policy against each opponent, from fixed starts."""
    policy = AlphaZero(game, AlphaZeroOptions(net=str(net), simulations=0))
    teams = max(game.teams) + 1
    if teams == 1:
        return {"alone": _mean_score(game, [policy], config.games)}
    return {
        spec: _mean_score(game, [policy, *[load_agent(spec, game)] * (teams - 1)], config.games)
        for spec in config.opponents
    }


def _mean_score(game: Game, agents: list[Agent], games: int) -> float:
    teams, scores = len(agents), []
    entrants = [Entrant(name="", spec="")] * game.seats
    starts = draw_starts(game, 0, game.opening_plies, [])
    for number in range(-(-games // teams)):
        start = next(starts)
        for seating in seatings(list(range(teams)), teams, number):
            seats = [
                functools.partial(
                    LocalSeat, game, agents[seating[team]].choose, derive(number, seat)
                )
                for seat, team in enumerate(game.teams)
            ]
            record = Referee(game, entrants, start, number).play(0, seats)
            scores.append(record.scores[seating.index(0)])
    return round(sum(scores) / len(scores), 4)
