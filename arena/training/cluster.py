"""Self-play on a dask.distributed cluster."""

import functools
import importlib
import itertools
import threading
from typing import NamedTuple

from agents.neural.architecture import new_model
from agents.neural.devices import devices_for
from agents.neural.network import Model
from agents.neural.shape import Shape
from agents.training.actors import Actor, shares_of
from agents.training.config import SearchConfig
from agents.training.samples import samples_of
from agents.training.sources import Harvest, Request, Source, merged
from arena.tournament.cluster import Connection
from gamekit.errors import InputError
from gamekit.game import Game
from gamekit.modules import SourceFile
from gamekit.tensors import Arrays


class Job(NamedTuple):
    """All that a worker needs to make an actor."""

    run: str
    game: Game
    shape: Shape
    source: SourceFile | None
    config: SearchConfig
    device: str | None


class ClusterActors(Source):
    """One actor for each worker thread. `device` is the name that the user gave, if any."""

    def __init__(
        self, address: str, network: Model, config: SearchConfig, device: str | None, run: str
    ) -> None:
        self._connection, self._network = Connection(address), network
        self._job = Job(run, network.game, network.shape, network.source, config, device)
        # A lambda travels as code, so a worker that cannot import this module can still answer.
        ready = self._connection.client.run(
            lambda: importlib.import_module("agents.neural.devices").choose_device(device).type,
            on_error="return",
        )
        for worker, answer in ready.items():
            if isinstance(answer, BaseException):
                self.close()
                message = f"the worker {worker} cannot play: {str(answer).rstrip('.')}."
                if isinstance(answer, ImportError):
                    message += " Install Arena with the train extra there."
                raise InputError(message)

    def play(self, request: Request) -> Harvest:
        connection = self._connection
        task = functools.partial(act, self._job, self._network.weights())
        shares = shares_of(request, connection.threads())
        with connection.watching():
            submit = connection.client.submit
            tasks = [submit(functools.partial(task, share), pure=False) for share in shares]
        harvests = [connection.result(task) for task in tasks]
        game = self._network.game
        return merged([part._replace(samples=samples_of(game, part.episodes)) for part in harvests])

    def close(self) -> None:
        self._connection.close()


_THREAD = threading.local()
_TURNS = itertools.count()


def act(job: Job, weights: Arrays, request: Request) -> Harvest:
    """Play a share of an iteration's self-play, on a worker.

    Each thread keeps its actor, and so its unfinished games, for the run's next task. Threads are
    spread over the worker's GPUs. Games are sent back without their samples, which are far larger.
    """
    if getattr(_THREAD, "run", None) != job.run:
        devices = devices_for(job.device)
        _THREAD.run, _THREAD.actors = job.run, {}
        _THREAD.device = devices[next(_TURNS) % len(devices)]
    if job.game.spec not in _THREAD.actors:
        network = new_model(job.game, job.shape, job.source)
        _THREAD.actors[job.game.spec] = network, Actor(network, job.config, _THREAD.device)
    network, actor = _THREAD.actors[job.game.spec]
    network.load_weights(weights)
    return actor.play(request)._replace(samples={})
