"""Games on a dask.distributed cluster. Workers need Arena, but no shared disk."""

import contextlib
import functools
import logging
import socket
import tempfile
import threading
import time
from collections.abc import Iterator
from concurrent.futures import CancelledError, Future
from pathlib import Path
from typing import Any

import msgspec

import arena
from arena.bots.launch import Hosting
from arena.bots.submissions.files import read_files, write_files
from arena.catalog import load_game
from arena.config.entrants import Entrant
from arena.play.seat import HostError
from arena.tournament.fixture import Fixture
from arena.workers import LocalPool
from gamekit.errors import InputError, needs_extra
from gamekit.records import GameRecord

with needs_extra("cluster"):
    import distributed
    from distributed.client import ClosedClientError
    from distributed.comm import CommClosedError

_SECONDS_TO_CONNECT, _SECONDS_FOR_A_WORKER = 10, 60
_SECONDS_BETWEEN_HEAD_COUNTS = 2


class Connection:
    """A client of a scheduler whose workers all have this version of Arena."""

    def __init__(self, address: str) -> None:
        self._address = address
        for name in ("distributed", "distributed.client"):  # we say what went wrong, once
            logging.getLogger(name).setLevel(logging.CRITICAL)
        try:
            self.client = distributed.Client(
                address, timeout=_SECONDS_TO_CONNECT, set_as_default=False
            )
        except (OSError, ValueError):
            raise InputError(
                f"no scheduler answers at {address}. `dask scheduler` starts one."
            ) from None
        try:
            self.client.wait_for_workers(1, timeout=_SECONDS_FOR_A_WORKER)
            versions = self.client.run(lambda: __import__("arena").__version__, on_error="return")
        except TimeoutError:
            self.close()
            raise InputError(
                f"{address} has no workers. `dask worker {address}` adds some."
            ) from None
        for worker, version in versions.items():
            if version != arena.__version__:
                self.close()
                has = f"Arena {version}" if isinstance(version, str) else f"no Arena ({version})"
                raise InputError(
                    f"the worker {worker} has {has}. Install Arena {arena.__version__} with the "
                    "cluster extra there, and start that worker again."
                )
        self._threads, self._counted = 1, -float("inf")

    def threads(self) -> int:
        """How many threads the workers have. It is asked anew now and then, as they come and go."""
        if time.monotonic() > self._counted + _SECONDS_BETWEEN_HEAD_COUNTS:
            with self.watching():
                self._threads = sum(self.client.nthreads().values())
            self._counted = time.monotonic()
        return max(self._threads, 1)

    def result(self, task: Any) -> Any:
        try:
            return task.result()
        except distributed.KilledWorker as error:
            raise ConnectionError(
                f"one task ended several workers, the last at {error.last_worker.address}. "
                "See that machine's log and its free memory"
            ) from None
        except (CancelledError, ClosedClientError, CommClosedError):
            raise self._lost() from None

    @contextlib.contextmanager
    def watching(self) -> Iterator[None]:
        """Turn the loss of the scheduler during the block into one clear error."""
        if self.client.status != "running":
            raise self._lost()
        try:
            yield
        except (CancelledError, ClosedClientError, OSError):
            raise self._lost() from None

    def _lost(self) -> ConnectionError:
        return ConnectionError(
            f"the scheduler at {self._address} went away. Start it and its workers again, or go "
            "on without --cluster"
        )

    def close(self) -> None:
        self.client.close()


class ClusterExecutor(Connection):
    """Plays each game as a dask task. If a worker dies, dask runs its tasks again elsewhere."""

    def __init__(self, address: str) -> None:
        super().__init__(address)
        self._copies: dict[str, Any] = {}

    def check(self, entrants: list[Entrant], hosting: Hosting) -> None:
        """Nothing to do here: each worker tests its own sandbox before it seats a bot."""

    def room(self) -> int:
        return 2 * self.threads()

    def submit(self, fixture: Fixture) -> Future[GameRecord]:
        for entrant in fixture.teams:
            if entrant.home and entrant.version not in self._copies:
                files = read_files(Path(fixture.hosting.folder, entrant.home), as_is=True)
                # A task, unlike scattered data, can be had again after the death of its worker.
                self._copies[entrant.version] = self._send(_Parcel(files).open)
        copies = [self._copies.get(entrant.version) for entrant in fixture.teams]
        task = self._send(_Parcel((fixture, load_game(fixture.game).file)).play, *copies)
        future: Future[GameRecord] = Future()
        future.set_running_or_notify_cancel()

        def finish(_: object) -> None:
            try:
                future.set_result(self.result(task))
            except Exception as error:
                future.set_exception(error)

        task.add_done_callback(finish)
        return future

    def _send(self, *task: Any) -> Any:
        with self.watching():
            return self.client.submit(*task, pure=False)


class _Parcel:
    """A fixture or a bot's files on their way to a worker. Dask would search a tuple for tasks."""

    def __init__(self, contents: Any) -> None:
        self.contents = contents

    def open(self) -> "_Parcel":
        return self

    def play(self, *copies: "_Parcel | None") -> GameRecord:
        """Play the fixture, on a worker. An error there names the machine."""
        try:
            return self._play(copies)
        except (InputError, OSError, ImportError) as error:
            worker = f"the worker {distributed.get_worker().address} on {socket.gethostname()}"
            raise HostError(
                f"{worker} cannot play: {str(error).rstrip('.')}. Give that machine what it "
                "lacks, at the same path as here, or stop its workers"
            ) from None

    def _play(self, copies: tuple["_Parcel | None", ...]) -> GameRecord:
        """Play in another process, so that agents are not charged for the worker's threads."""
        fixture, game_file = self.contents
        if game_file:
            game_file.install()
        with _SETTING_UP:
            pool, folder = _worker_home()
        teams = []
        for entrant, copy in zip(fixture.teams, copies, strict=True):
            if copy:
                write_files(copy.contents, folder / entrant.version)
            teams.append(msgspec.structs.replace(entrant, home=entrant.version if copy else ""))
        hosting = msgspec.structs.replace(fixture.hosting, folder=str(folder))
        return pool.submit(
            msgspec.structs.replace(fixture, teams=teams, hosting=hosting).play
        ).result()


_SETTING_UP = threading.Lock()


@functools.cache
def _worker_home() -> tuple[LocalPool, Path]:
    worker = distributed.get_worker()
    return LocalPool(worker.state.nthreads), Path(tempfile.mkdtemp(dir=worker.local_directory))
