"""A run as one HTML file that needs no network."""

import itertools
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from agents.training.checkpoint import CHECKPOINT_FILE
from arena.analysis.verdicts import read_analyses
from arena.catalog import load_game
from arena.pages.rendering import packed, render, script, style
from arena.pages.replays import Replay, camera_for
from arena.pages.results import Results, Summary, read_results
from arena.store import open_run
from arena.workers import core_count
from gamekit.errors import InputError, failing_to
from gamekit.files import write_atomically
from gamekit.garbage import collector_paused

FILE_NAME = "report.html"
MAX_REPLAYS = 20_000
MAX_TEXT_REPLAYS = 1000  # of a game that has no drawing
MAX_REPLAY_BYTES = 100 << 20
_GAMES_A_CHUNK = 100


class Report(NamedTuple):
    path: Path
    left_out: str = ""
    """A sentence that says which replays did not fit, if any."""


def write_report(
    folder: str | Path, out: str | Path | None = None, *, module: str | None = None
) -> Report:
    """Write the page of a tournament, a league or a training run, by default into its folder.

    `module` names the Python file of a trained net's own architecture.
    """
    folder, path = Path(folder), _page_path(out or Path(folder, FILE_NAME))
    if (folder / CHECKPOINT_FILE).is_file():
        from arena.pages.training import training_page  # noqa: PLC0415 (slow to import)

        return _written(path, training_page(folder, module))
    with collector_paused():
        return _written(path, *_run_page(folder))


def write_comparison(
    folders: Iterable[str | Path],
    out: str | Path | None = None,
    *,
    games: int | None = None,
    workers: int | None = None,
    module: str | None = None,
) -> Report:
    """Compare training runs. Each checkpoint that is rated plays at least `games` games."""
    from arena.pages.comparison import comparison_page  # noqa: PLC0415 (slow to import)

    path = _page_path(out or "comparison.html")
    return _written(path, comparison_page([*map(Path, folders)], games, workers, module))


def _page_path(out: str | Path) -> Path:
    if (path := Path(out)).suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{path} cannot be a report, whose name ends in .html.")
    return path


def _written(path: Path, page: str, left_out: str = "") -> Report:
    with failing_to(f"write {path}", "Name another place with --out FILE."):
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, page.encode())
    return Report(path, left_out)


def _run_page(folder: Path) -> tuple[str, str]:
    with open_run(folder) as store:
        results = read_results(store)
    game = load_game(results.settings.game)
    game.load_all()
    camera = camera_for(game)

    def chunk(ids: list[int]) -> tuple[list[Summary], str]:
        with open_run(folder) as own:
            analyses = read_analyses(folder, ids)
            replays = [camera.complete(r, analyses.get(r.id)) for r in own.records(ids, Replay)]
        lines = [
            Summary(r.id, r.seats, r.scores, r.exits[0].kind if r.exits else "rules", r.points)
            for r in replays
        ]
        return lines, packed(replays)

    ids = _fairly_ordered(results, MAX_REPLAYS if game.drawing else MAX_TEXT_REPLAYS)
    parts = [ids[first : first + _GAMES_A_CHUNK] for first in range(0, len(ids), _GAMES_A_CHUNK)]
    index, chunks, size, damaged = [], [], 0, set[int]()
    with ThreadPoolExecutor(min(core_count(), 4)) as pool:
        for part, (lines, text) in zip(parts, pool.map(chunk, parts), strict=True):
            if (size := size + len(text)) > MAX_REPLAY_BYTES:
                pool.shutdown(cancel_futures=True)
                break
            damaged |= {*part} - {line.id for line in lines}
            index.append(lines)
            chunks.append(text)
    left_out = _left_out(results, {line.id for lines in index for line in lines} | damaged)
    page = render(
        "report.html",
        title=folder.resolve().name,
        results=results,
        left_out=left_out,
        damaged=sorted(damaged),
        data=packed({"game": camera.description, "index": index}),
        chunks=chunks,
        style=style(),
        script=script([game], "viewer", "games", "report"),
    )
    return page, left_out


def _fairly_ordered(results: Results, most: int) -> list[int]:
    """The ids of the `most` games to keep, in the order in which they deserve room.

    First come the forfeits that the page lists, then every pairing's first game, its second, and
    so on.
    """
    rounds = itertools.chain.from_iterable(itertools.zip_longest(*results.tables.values()))
    faulty = [fault.game_id for fault in results.faults]
    return list(dict.fromkeys([*faulty, *itertools.islice(filter(None, rounds), most)]))[:most]


def _left_out(results: Results, kept: set[int]) -> str:
    total = sum(map(len, results.tables.values()))
    if len(kept) == total:
        return ""
    depth = min(
        next(place for place, game_id in enumerate(ids) if game_id not in kept)
        for ids in results.tables.values()
        if not kept.issuperset(ids)
    )
    which = (
        f"all but the first {depth:,} games of each pairing, or a few more"
        if depth
        else "all but the first game of the earliest pairings"
    )
    return (
        f"{total - len(kept):,} of {total:,} replays are left out: {which}. "
        "The standings count every game, and `arena replay RUN GAME_ID` shows any."
    )
