"""A league site's background tasks: checking uploads and playing games.

Each runs in its own process, and keeps all its state on disk.
"""

import contextlib
import functools
import math
import os
import queue
import sqlite3
import sys
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from arena.catalog import load_game
from arena.league.playing import has_games_left, play_league
from arena.league.submitting import RejectedError, describe_entry, submit
from arena.site.uploads import Upload, Uploads
from arena.store import Submission, open_run
from arena.tournament.check import describe_check
from arena.tournament.executors import GameExecutor, open_executor
from arena.tournament.run import Progress
from arena.workers import core_count
from gamekit.errors import InputError
from gamekit.records import GameRecord

_SECONDS_BETWEEN_LOOKS, _SECONDS_BETWEEN_LOOKS_IN_PLAY, _SECONDS_AFTER_AN_ERROR = 0.25, 2, 10
_SECONDS_OF_A_SLOW_CHECK, _MOST_SLOW_CHECKS = 4, 8


class _Checker:
    """Checks uploads side by side, one for each core.

    A slow check, as of a bot that hangs, stops counting against that limit.
    """

    def __init__(self, folder: Path) -> None:
        self._folder, self._uploads = folder, Uploads(folder)
        self._places = max(core_count(), 2)
        self._running: dict[str, tuple[threading.Thread, float]] = {}  # by team, with its start
        self._idle: queue.LifoQueue[tuple[GameExecutor, contextlib.ExitStack]] = queue.LifoQueue()
        for upload in self._uploads.waiting():  # a kill may have cut their checks short
            self._uploads.update(upload, is_being_checked=False)

    def start_checks(self) -> None:
        self._running = {team: each for team, each in self._running.items() if each[0].is_alive()}
        for upload in self._uploads.waiting():
            recent = time.monotonic() - _SECONDS_OF_A_SLOW_CHECK
            slow = min(sum(at < recent for _, at in self._running.values()), _MOST_SLOW_CHECKS)
            if upload.team not in self._running and len(self._running) - slow < self._places:
                thread = threading.Thread(target=self._settle, args=(upload,), daemon=True)
                self._running[upload.team] = thread, time.monotonic()
                thread.start()

    def _settle(self, upload: Upload) -> None:
        try:
            self._uploads.update(upload, is_being_checked=True, report="")
            with self._executor() as executor:
                self._uploads.settle(upload, *self._check(upload, executor))
        except (OSError, sqlite3.Error) as error:
            # It keeps the time at which it arrived, so a deadline that passes costs it nothing.
            _complain(f"The upload of {upload.team} waits: {error}")
            report = "The site has a fault of its own. Your upload is kept, and will be checked."
            with contextlib.suppress(OSError):
                self._uploads.update(upload, is_being_checked=False, report=report)
            time.sleep(_SECONDS_AFTER_AN_ERROR)

    def _check(self, upload: Upload, executor: GameExecutor) -> tuple[bool, str, list[str]]:
        """Whether the upload was entered, the report for its team, and any bots to choose from."""
        spec = f"{self._uploads.file_of(upload)}:{upload.options}".removesuffix(":")
        try:
            entered = submit(
                self._folder, spec, upload.team, upload.received, executor, origin="the site"
            )
        except RejectedError as error:
            return False, f"{describe_check(error.check)}\n{error}", []
        except InputError as error:
            return False, str(error), getattr(error, "choices", [])
        except (OSError, sqlite3.Error):
            raise
        except Exception as error:  # it would fail again, and the team could never upload another
            cause = type(error).__name__
            return False, f"it could not be checked ({cause}). Tell the organiser.", []
        return True, describe_entry(*entered), []

    @contextlib.contextmanager
    def _executor(self) -> Iterator[GameExecutor]:
        """Each check has a worker to itself. A few are kept, since one takes seconds to start."""
        try:
            executor, stack = self._idle.get_nowait()
        except queue.Empty:
            stack = contextlib.ExitStack()
            executor = stack.enter_context(open_executor(1, None))
        with stack:
            yield executor
            if self._idle.qsize() < self._places:
                self._idle.put((executor, stack.pop_all()))


def check_uploads(folder: Path) -> None:
    with open_run(folder) as store:
        load_game(store.settings().game).load_all()
    _for_ever(_Checker(folder).start_checks)


class _FieldChangedError(Exception):
    """A bot was entered or withdrawn, so the games must be planned again."""


class _Lookout(Progress):
    """Stops a league's play when its entrants change."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._looked = folder, time.monotonic()
        self._field = _field(folder)

    def finished(self, record: GameRecord) -> None:
        if time.monotonic() > self._looked + _SECONDS_BETWEEN_LOOKS_IN_PLAY:
            self._looked = time.monotonic()
            if _field(self._folder) != self._field:
                raise _FieldChangedError


def _field(folder: Path) -> list[Submission]:
    with open_run(folder) as store:
        return store.submissions()


def play_games(folder: Path, workers: int | None) -> None:
    """Look for games to play whenever the league changes: by a submission, or by `arena void`."""
    seen = math.nan
    with open_run(folder) as store:

        def play_missing() -> None:
            nonlocal seen
            if (revision := store.revision()) != seen:
                with contextlib.suppress(_FieldChangedError):
                    if has_games_left(store):
                        play_league(folder, _Lookout(folder), workers=workers)
                    seen = revision

        _for_ever(play_missing)


def _for_ever(work: Callable[[], None]) -> None:
    if hasattr(os, "nice"):
        os.nice(5)  # pages come first; the clocks count only CPU time
    while True:
        try:
            work()
            time.sleep(_SECONDS_BETWEEN_LOOKS)
        except Exception as error:
            _complain(f"Waiting to try again: {error}")
            time.sleep(_SECONDS_AFTER_AN_ERROR)


@functools.lru_cache(maxsize=1)
def _complain(message: str) -> None:
    """Print an error, unless it is the same as the last one."""
    print(f"{message:.400}", file=sys.stderr, flush=True)
