"""Where games are played: worker processes on this machine, or a cluster."""

import contextlib
from collections.abc import Iterator
from concurrent.futures import Future
from typing import TYPE_CHECKING, Protocol

from arena.config import Config
from arena.play.pool import LocalPool, core_count

if TYPE_CHECKING:
    from arena.play.fixture import Fixture
    from arena.settings import Settings
    from gamekit.records import GameRecord


class Venue(Protocol):
    def prepare(self, settings: "Settings") -> None:
        """Get ready for these entrants, or raise an `InputError`."""

    def room(self) -> int:
        """How many games to hand over at a time."""

    def submit(self, fixture: "Fixture") -> Future["GameRecord"]: ...


class LocalVenue:
    def __init__(self, pool: LocalPool, workers: int) -> None:
        self._pool, self._workers = pool, workers

    def prepare(self, settings: "Settings") -> None:
        pass

    def room(self) -> int:
        return 2 * self._workers

    def submit(self, fixture: "Fixture") -> Future["GameRecord"]:
        return self._pool.submit(fixture.play)


@contextlib.contextmanager
def open_venue(config: Config) -> Iterator[Venue]:
    workers = config.workers or core_count()
    # One core is left for this process, which has the same imports to do meanwhile.
    with LocalPool(workers, started=min(core_count() - 1, 4)) as pool:
        yield LocalVenue(pool, workers)
