"""The present results, worked out in the background so that no page waits for them."""

import sqlite3
import sys
import threading
from concurrent.futures import CancelledError
from pathlib import Path
from typing import NamedTuple

from arena.catalog import load_game
from arena.pages.rendering import render
from arena.pages.results import Results, read_results
from arena.store import ANALYSES_FILE, open_run
from arena.workers import LocalPool
from gamekit.errors import InputError

_GAMES_A_SECOND, _PAIRINGS_A_SECOND = 50_000, 2000  # about a tenth of what can be read


class Posted(NamedTuple):
    """The results at one moment, as data and as HTML."""

    results: Results
    html: str
    ids: frozenset[int]
    """The games that anyone may see: those whose deal has been played at all its tables."""


class NoticeBoard:
    """Keeps `posted` up to date.

    The work is done in a process, since a thread would hold the GIL and delay every page.
    """

    def __init__(self, folder: Path) -> None:
        self.folder, self._closed, self._worker = folder, threading.Event(), LocalPool(1)
        self.posted = _post(folder)
        threading.Thread(target=self._keep_up, daemon=True).start()

    def close(self) -> None:
        self._closed.set()
        self._worker.shutdown()

    def _rest(self) -> float:
        """The seconds between updates: more in a huge run, to leave the CPU to the games."""
        results = self.posted.results
        return (
            1 + results.standings.games / _GAMES_A_SECOND + len(results.tables) / _PAIRINGS_A_SECOND
        )

    def _keep_up(self) -> None:
        analyses, seen = self.folder / ANALYSES_FILE, None
        with open_run(self.folder) as store:
            while not self._closed.wait(self._rest()):
                try:
                    now = store.revision(), analyses.exists() and analyses.stat().st_mtime_ns
                    if now != seen:
                        posting = self._worker.submit(_post, self.folder.resolve())
                        self.posted, seen = posting.result(), now
                except (InputError, OSError, sqlite3.Error, RuntimeError, CancelledError) as error:
                    if not self._closed.is_set():
                        print(f"The standings are out of date: {error}", file=sys.stderr)


def _post(folder: Path) -> Posted:
    with open_run(folder) as store:
        results, is_league = read_results(store), store.is_league()
    settings = results.settings
    html = render("results.html", results=results, is_public=True, is_league=is_league)
    # Every pairing plays the same listed starts, so each of them may be still to come.
    may_recur = settings.starts and results.standings.outstanding and not is_league
    is_secret = may_recur and load_game(settings.game).rules.hidden
    return Posted(results, html, frozenset([] if is_secret else results.ids))
