"""Measuring a run's snapshots against the catalog's agents, and drawing its curves."""

import functools
import math
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, wait
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from agents.agent import Agent
from agents.training.checkpoint import Metrics, RunFolder
from agents.training.config import TrainingConfig
from agents.training.curves import draw_curves
from arena.catalog import load_agent, load_game, parse_spec
from arena.config.entrants import Entrant
from arena.play.local_seat import LocalSeat
from arena.play.referee import Referee
from arena.play.seeds import derive
from arena.play.sets import short_match
from arena.workers import LocalPool
from gamekit.files import write_atomically
from gamekit.game import Game

CURVES_FILE = "curves.png"


class Assessor:
    """Measures a run's snapshots and draws its curves.

    With `apart`, that happens in another process, which does not hold training up and can be ended
    at a deadline. Otherwise it happens at once, in this one.
    """

    def __init__(self, config: TrainingConfig, folder: RunFolder, *, apart: bool) -> None:
        self._config, self._folder = config, RunFolder(folder.path.absolute())
        self._executor = LocalPool(1) if apart else _Inline()
        self._measuring: dict[int, Future[dict[str, float]]] = {}
        self._drawing: Future[None] | None = None

    def measure(self, metrics: Metrics) -> None:
        """Start to measure an iteration's snapshot, if it has one that is not yet measured."""
        path = self._folder.snapshot(metrics.iteration)
        if self._config.evaluation.times and not metrics.strength and path.is_file():
            self._measuring[metrics.iteration] = self._executor.submit(
                strength, self._config, self._folder, metrics.iteration
            )

    def results(self, until: float = 0) -> Iterator[tuple[int, dict[str, float]]]:
        """Each finished measurement and its iteration. Waits `until` a time of `time.monotonic`."""
        for iteration, future in list(self._measuring.items()):
            if _is_done_by(future, until):
                yield iteration, self._measuring.pop(iteration).result()

    def draw(self, history: list[Metrics], until: float = 0) -> None:
        if self._drawing and self._drawing.done():
            self._drawing.result()
        path = self._folder.path / CURVES_FILE
        self._drawing = self._executor.submit(write_curves, path, self._config.game, history)
        if _is_done_by(self._drawing, until):
            self._drawing.result()

    def close(self) -> None:
        self._executor.shutdown()


class _Inline(Executor):
    def submit(self, task: Callable[..., Any], /, *arguments: Any) -> Future[Any]:  # type: ignore[override]
        future: Future[Any] = Future()
        future.set_result(task(*arguments))
        return future


def _is_done_by(future: Future[Any], until: float) -> bool:
    while not future.done() and (left := until - time.monotonic()) > 0:
        wait([future], min(left, 1))
    return future.done()


def write_curves(path: Path, title: str, history: list[Metrics]) -> None:
    write_atomically(path, draw_curves(title, history))


def strength(config: TrainingConfig, folder: RunFolder, iteration: int) -> dict[str, float]:
    """A snapshot's mean score against each opponent, without search and from fixed starts."""
    game, games = load_game(config.game), config.evaluation.games
    game.load_all()
    cls, options = parse_spec("agent", config.bare_agent("FILE"))
    files = {"net": str(folder.snapshot(iteration))}
    if module := config.shape.portable().module:
        files["module"] = str(folder.module_copy(module))
    player = cls(game, replace(options, **files))
    if game.sides == 1:
        return {"alone": _mean_score(game, player, player, games)}
    opponents = config.evaluation.opponents
    return {spec: _mean_score(game, player, load_agent(spec, game), games) for spec in opponents}


def _mean_score(game: Game, player: Agent, opponent: Agent, games: int) -> float:
    entrants, scores = [Entrant(name="", spec="")] * game.seats, []
    for match in short_match(game, math.ceil(games / game.sides) * game.sides, seed=0):
        agents = [player if team == match.team else opponent for team in game.teams]
        seats = [
            functools.partial(LocalSeat, game, agent.choose, derive(match.seed, seat))
            for seat, agent in enumerate(agents)
        ]
        record = Referee(game, entrants, match.start, match.seed).play(match.id, seats)
        scores.append(record.scores[game.teams.index(match.team)])
    return round(sum(scores) / len(scores), 4)
