"""What an analysis finds, and the file beside a run's results that keeps it."""

import contextlib
import sqlite3
from collections.abc import Iterable
from pathlib import Path

import msgspec

from arena.store import ANALYSES_FILE, open_analyses


class Verdict(msgspec.Struct):
    """The judgement of one move: the mover's score with the `best` move, and with that `played`."""

    ply: int
    seat: int
    best: float
    played: float
    exact: bool
    better: int | None = None
    """The action to play instead, if the move was a mistake."""


class Analysis(msgspec.Struct):
    id: int
    seats: list[str]
    verdicts: list[Verdict]
    """One for each move that had a choice."""
    losing_plies: list[int]
    """For each side that lost by a mistake, the ply of that mistake."""


class Accuracy(msgspec.Struct):
    name: str
    moves: int = 0
    """Counts only the moves at which something was still at stake."""
    mistakes: int = 0
    estimated: int = 0
    games_thrown: int = 0
    accuracy: float | None = None


def accuracies(analyses: Iterable[Analysis]) -> list[Accuracy]:
    """Each entrant's accuracy over these games, best first."""
    by_name: dict[str, Accuracy] = {}
    for analysis in analyses:
        for name in analysis.seats:
            by_name.setdefault(name, Accuracy(name))
        for verdict in analysis.verdicts:
            row = by_name[analysis.seats[verdict.seat]]
            row.moves += verdict.best > 0
            row.estimated += verdict.best > 0 and not verdict.exact
            row.mistakes += verdict.better is not None
            row.games_thrown += verdict.ply in analysis.losing_plies
    for row in by_name.values():
        row.accuracy = round(1 - row.mistakes / row.moves, 4) if row.moves else None
    return sorted(by_name.values(), key=lambda row: -(row.accuracy or 0))


def write_analysis(db: sqlite3.Connection, analysis: Analysis) -> None:
    db.execute(
        "REPLACE INTO analyses VALUES (?, ?)", (analysis.id, msgspec.json.encode(analysis).decode())
    )


def read_analyses(folder: Path, ids: Iterable[int]) -> dict[int, Analysis]:
    """The stored analyses of these games, by id. A damaged one is left out."""
    if not (folder / ANALYSES_FILE).exists():
        return {}
    query = """SELECT id, CAST(analysis AS BLOB) FROM analyses
               WHERE id IN (SELECT value FROM json_each(?))"""
    found = {}
    with open_analyses(folder) as db:
        for game_id, text in db.execute(query, (msgspec.json.encode(list(ids)).decode(),)):
            with contextlib.suppress(msgspec.DecodeError, ValueError):
                found[game_id] = msgspec.json.decode(text, type=Analysis)
    return found
