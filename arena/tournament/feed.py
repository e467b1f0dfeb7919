"""The moves of games in play, for whoever shows them.

While a run plays, it holds the lock of its folder `in-play`. The referee of each game adds a line
to a file there after every move, and removes the file at the end. It does so whether or not anyone
reads it, so watchers can neither slow a game nor change one.
"""

import contextlib
import shutil
import time
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import msgspec

from arena.play.referee import Referee
from arena.store import is_locked
from gamekit.files import exclusive
from gamekit.records import Exit

_FOLDER = "in-play"
_SECONDS_UNANNOUNCED = 0.1  # a game that is over by then is spared the cost of a file
_SECONDS_TO_OUTWAIT_A_READER = 10
_LISTS = ("actions", "movers", "cpu", "notes")


class Moves(msgspec.Struct):
    """Some moves of a game, with the fields of a `GameRecord`. A line holds those that are new."""

    seats: list[str]
    start: dict[str, Any]
    opening_plies: int
    exits: list[Exit]
    actions: list[int]
    movers: list[int]
    cpu: list[float]
    notes: list[dict[str, Any]]
    time: float
    """When the last of them was made, in seconds since the epoch."""
    format: int = 1


@contextlib.contextmanager
def on_air(run: Path) -> Iterator[str]:
    """Mark a run as in play, and give the folder for its games' `Feed`."""
    folder = run.resolve() / _FOLDER
    shutil.rmtree(folder, ignore_errors=True)  # what a kill has left
    try:
        with exclusive(folder, wait=_SECONDS_TO_OUTWAIT_A_READER):
            yield str(folder)
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def is_in_play(run: Path) -> bool:
    return is_locked(run / _FOLDER)


class Feed:
    """Writes one game's moves. Where it cannot, as on a cluster, the game goes on unwatched."""

    def __init__(self, folder: str, game_id: int) -> None:
        self._folder, self._id = folder, game_id
        self._due = time.monotonic() + _SECONDS_UNANNOUNCED if folder else float("inf")
        self._file: IO[bytes] | None = None
        self._plies = 0

    def report(self, referee: Referee) -> None:
        if time.monotonic() < self._due:
            return
        first, self._plies = self._plies, len(referee.movers)
        replies = referee.replies[first:]
        moves = Moves(
            seats=[entrant.name for entrant in referee.entrants],
            start=referee.start.setup,
            opening_plies=len(referee.start.opening),
            exits=referee.exits(),
            actions=referee.state.history[first:],
            movers=referee.movers[first:],
            cpu=[reply.cpu for reply in replies],
            notes=[reply.notes for reply in replies],
            time=time.time(),
        )
        try:
            self._file = self._file or _path(self._folder, self._id).open("wb", buffering=0)
            self._file.write(msgspec.json.encode(moves) + b"\n")
        except OSError:
            self._due = float("inf")

    def close(self) -> None:
        if self._file:
            with contextlib.suppress(OSError):
                self._file.close()
                _path(self._folder, self._id).unlink()


def moves_so_far(run: Path, game_id: int) -> Moves | None:
    """All that a game's `Feed` has written, or None unless the game is in play."""
    if not is_in_play(run):
        return None
    try:
        whole_lines = _path(run / _FOLDER, game_id).read_bytes().rpartition(b"\n")[0]
        lines = msgspec.json.Decoder(Moves).decode_lines(whole_lines)
    except (OSError, msgspec.DecodeError):
        return None
    joined = {name: [each for line in lines for each in getattr(line, name)] for name in _LISTS}
    return msgspec.structs.replace(lines[-1], **joined) if lines else None


def _path(folder: str | Path, game_id: int) -> Path:
    return Path(folder, f"{game_id}.jsonl")
