"""Analysing the games of a run, each once."""

import contextlib
import functools
import itertools
import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from pathlib import Path

from arena.analysis.judge import analyse_game, judges
from arena.analysis.verdicts import Analysis, read_analyses, write_analysis
from arena.store import open_analyses, open_run
from arena.workers import LocalPool, core_count
from gamekit.records import GameRecord

DEFAULT_SECONDS = 0.025
_BATCH = 500


def analyze(
    folder: str | Path,
    ids: Sequence[int] = (),
    *,
    seconds: float = DEFAULT_SECONDS,
    workers: int | None = None,
    again: bool = False,
) -> Iterator[tuple[GameRecord, Analysis]]:
    """Yield the games with these `ids`, or all that count, each with its analysis, in order.

    Analyses are stored as they are made, and stored ones are reused unless `again` is set.
    """
    workers = workers or core_count()
    with open_run(folder) as store, _keeper(store.folder) as keep, LocalPool(workers) as pool:
        for game_id in ids:
            store.game(game_id)
        wanted = sorted(set(ids) or itertools.chain.from_iterable(store.counted_games().values()))
        judges(store.settings().game)  # compiled once, for all the workers
        pending: deque[tuple[GameRecord, Analysis | Future[Analysis]]] = deque()

        def hand_over(ahead: int) -> Iterator[tuple[GameRecord, Analysis]]:
            while len(pending) > ahead:
                record, found = pending.popleft()
                if isinstance(found, Future):
                    keep(found := found.result())
                yield record, found

        for first in range(0, len(wanted), _BATCH):
            batch = wanted[first : first + _BATCH]
            stored = {} if again else read_analyses(store.folder, batch)
            for record in store.records(batch, GameRecord):
                found = stored.get(record.id) or pool.submit(analyse_game, record, seconds)
                pending.append((record, found))
                yield from hand_over(4 * workers)
        yield from hand_over(0)


@contextlib.contextmanager
def _keeper(folder: Path) -> Iterator[Callable[[Analysis], None]]:
    """A function that stores an analysis. For a read-only run, it does nothing."""
    if not os.access(folder, os.W_OK):
        yield lambda analysis: None
        return
    with open_analyses(folder) as db:
        yield functools.partial(write_analysis, db)
