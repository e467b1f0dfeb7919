"""A run's folder: a SQLite file with the settings, every game, and each pairing's totals."""

import contextlib
import functools
import hashlib
import logging
import os
import sqlite3
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self, TypeVar

import msgspec

from arena.catalog import recall_game
from arena.config.entrants import Entrant
from arena.config.settings import Settings
from arena.stats.tally import Tally
from gamekit.errors import InputError
from gamekit.files import exclusive
from gamekit.records import GameRecord

T = TypeVar("T")

FILE_NAME, ANALYSES_FILE = "results.sqlite", "analysis.sqlite"
FORMAT_VERSION = 1
_SCHEMA = f"""
BEGIN;
CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE games (id INTEGER PRIMARY KEY, record TEXT NOT NULL);
CREATE TABLE fingerprints (id INTEGER PRIMARY KEY, table_id INTEGER, hash INTEGER);
CREATE TABLE tallies (table_id INTEGER PRIMARY KEY, tally TEXT NOT NULL);
CREATE TABLE submissions (id INTEGER PRIMARY KEY, submission TEXT NOT NULL);
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""
_LISTED = "IN (SELECT value FROM json_each(?))"
_MAX_ID = 1 << 62


class DamagedError(InputError):
    """Something in a run is not as it was stored."""


class Submission(msgspec.Struct, frozen=True):
    id: int
    number: int
    """Counts from 1 for each name."""
    submitted: str
    entrant: Entrant


class Store:
    """Many processes may read a run. One at a time, opened with `write`, adds games to it."""

    def __init__(self, folder: Path, *, write: bool = False) -> None:
        self.folder = folder
        path = folder / FILE_NAME
        if not write and not path.is_file():
            raise InputError(f"{folder} holds no run: there is no {FILE_NAME} in it.")
        if write and path.exists() and not os.access(folder, os.W_OK):
            raise InputError(f"cannot write to {folder}: it is read-only. Work on a copy.")
        with contextlib.ExitStack() as stack:
            if write:
                stack.enter_context(exclusive(folder))
            try:
                self._db = stack.enter_context(contextlib.closing(_connect(path)))
                self._check_format(write)
            except sqlite3.DatabaseError as error:
                raise InputError(f"cannot open {path}: {error}.") from None
            recall_game(folder)
            self._resources = stack.pop_all()

    def _check_format(self, write: bool) -> None:
        [version] = self._db.execute("PRAGMA user_version").fetchone()
        if version > FORMAT_VERSION:
            raise InputError(f"{self.folder} was written by a newer Arena. Upgrade to open it.")
        if write:
            self._db.execute("PRAGMA journal_mode = WAL")
            self._db.execute("PRAGMA synchronous = NORMAL")
        if version == 0 and write:
            (self.folder / ANALYSES_FILE).unlink(missing_ok=True)  # of games that are gone
            self._db.executescript(_SCHEMA)
        elif version == 0:
            raise InputError(f"{self.folder} holds no run yet.")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._resources.close()

    @contextlib.contextmanager
    def transaction(self) -> Iterator[None]:
        """What is written inside is stored whole or not at all, with no other writer between."""
        with self._db:
            self._db.execute("BEGIN IMMEDIATE")
            yield

    @contextlib.contextmanager
    def snapshot(self) -> Iterator[None]:
        """All that is read inside is as it was at one moment."""
        with self._db:
            self._db.execute("BEGIN")
            yield

    def revision(self) -> int:
        """A number that changes whenever another connection writes."""
        return self._db.execute("PRAGMA data_version").fetchone()[0]

    def get(self, key: str, kind: type[T]) -> T | None:
        row = self._db.execute("SELECT value FROM meta WHERE key = ?", (key,)).fetchone()
        return self._decode(row[0], kind, f'its "{key}"') if row else None

    def put(self, key: str, value: object) -> None:
        self._db.execute("REPLACE INTO meta VALUES (?, ?)", (key, _json(value)))

    def _decode(self, text: str, kind: type[T], what: str) -> T:
        try:
            return msgspec.json.decode(text, type=kind)
        except msgspec.DecodeError as error:
            raise DamagedError(f"{self.folder} is damaged in {what}: {error}.") from None

    def is_league(self) -> bool:
        return self.get("league", dict) is not None

    def settings(self) -> Settings:
        if (settings := self.get("settings", Settings)) is None:
            raise InputError(f"{self.folder} holds no run yet.")
        settings.entrants += [submission.entrant for submission in self.submissions()]
        return settings

    def submissions(self) -> list[Submission]:
        """A league's bots, oldest first. They follow the settings' own entrants."""
        rows = self._db.execute("SELECT submission FROM submissions ORDER BY id")
        return [self._decode(text, Submission, "a submission") for (text,) in rows]

    def put_submission(self, submission: Submission) -> None:
        row = submission.id, _json(submission)
        self._db.execute("REPLACE INTO submissions VALUES (?, ?)", row)

    def add_game(self, record: GameRecord, pairing_id: int) -> None:
        """Store a game, in place of any damaged record with the same id."""
        row = record.id, pairing_id, _fingerprint(record)
        self._db.execute("REPLACE INTO games VALUES (?, ?)", (record.id, _json(record)))
        self._db.execute("REPLACE INTO fingerprints VALUES (?, ?, ?)", row)

    def drop_games_from(self, first_id: int) -> None:
        """Delete the games from this id on, and keep no copy."""
        self._drop(self._ids_from(first_id))

    def void(self, ids: list[int]) -> None:
        """Set games aside. Their pairings are counted afresh once one of them is played again."""
        if not ids:
            return
        listed = (_json(ids),)
        rows = self._db.execute(f"SELECT table_id FROM fingerprints WHERE id {_LISTED}", listed)
        touched = {pairing_id for (pairing_id,) in rows}
        for tally in [tally for tally in self.tallies() if tally.first_id in touched]:
            self.put_tally(Tally(tally.first_id, tally.entrants))
        self._db.execute("CREATE TABLE IF NOT EXISTS voided (id INTEGER, record TEXT)")
        self._db.execute(f"INSERT INTO voided SELECT * FROM games WHERE id {_LISTED}", listed)
        self._db.execute("DELETE FROM meta WHERE key = 'match_points'")
        self._drop(ids)

    def void_pairings_from(self, first_id: int) -> None:
        """Void the games from this id on, and forget their pairings, which will be drawn anew."""
        self.void(self._ids_from(first_id))
        self._db.execute("DELETE FROM tallies WHERE table_id >= ?", (first_id,))

    def awaits_replay(self, game_id: int) -> bool:
        """Whether a game has been voided, and not yet played again."""
        if not self.count_voided():
            return False
        query = f"SELECT 1 FROM voided WHERE id {_LISTED} AND id NOT IN (SELECT id FROM games)"
        return bool(self._db.execute(query, (_json([game_id]),)).fetchone())

    def count_voided(self) -> int:
        """How many times a game of this run has been voided."""
        if not self._db.execute("SELECT 1 FROM sqlite_master WHERE name = 'voided'").fetchone():
            return 0
        return self._db.execute("SELECT count(*) FROM voided").fetchone()[0]

    def _ids_from(self, first_id: int) -> list[int]:
        rows = self._db.execute("SELECT id FROM fingerprints WHERE id >= ?", (first_id,))
        return [game_id for (game_id,) in rows]

    def _drop(self, ids: list[int]) -> None:
        listed = (_json(ids),)
        if ids and (self.folder / ANALYSES_FILE).exists():
            with open_analyses(self.folder) as analyses:
                analyses.execute(f"DELETE FROM analyses WHERE id {_LISTED}", listed)
        for table in ("games", "fingerprints"):
            self._db.execute(f"DELETE FROM {table} WHERE id {_LISTED}", listed)

    def games(self, ids: range = range(_MAX_ID)) -> Iterator[GameRecord]:
        """The stored games in the order of their ids. A damaged one is logged and left out."""
        return (record for record, _ in self._intact("BETWEEN ? AND ?", ids.start, ids.stop - 1))

    def records(self, ids: list[int], kind: type[T]) -> Iterator[T]:
        """The intact games with these ids, each as a `kind` with some of a record's fields."""
        return (
            msgspec.json.decode(text, type=kind) for _, text in self._intact(_LISTED, _json(ids))
        )

    def game(self, game_id: int) -> GameRecord:
        self.check_id(game_id)
        [row] = self._rows("= ?", game_id)
        return self._verified(*row)

    def has_game(self, game_id: int) -> bool:
        """Whether a game with this id is stored, even a damaged one."""
        return 0 <= game_id < _MAX_ID and bool(self._rows("= ?", game_id).fetchone())

    def check_id(self, game_id: int) -> None:
        if not self.has_game(game_id):
            first, last = self._db.execute("SELECT min(id), max(id) FROM games").fetchone()
            known = f"Its ids run from {first} to {last}." if last else "It has no games yet."
            raise InputError(f"{self.folder} has no game {game_id}. {known}")

    def _rows(self, condition: str, *values: object) -> sqlite3.Cursor:
        query = f"""SELECT id, coalesce(CAST(record AS BLOB), x''), hash
                    FROM fingerprints LEFT JOIN games USING (id) WHERE id {condition} ORDER BY id"""
        return self._db.execute(query, values)

    def _intact(self, condition: str, *values: object) -> Iterator[tuple[GameRecord, bytes]]:
        for game_id, text, fingerprint in self._rows(condition, *values):
            try:
                yield self._verified(game_id, text, fingerprint), text
            except DamagedError as error:
                _warn_once(self.folder.absolute(), f"Left out: {error}")

    @functools.cached_property
    def _game_name(self) -> str:
        query = "SELECT json_extract(value, '$.game') FROM meta WHERE key = 'settings'"
        return self._db.execute(query).fetchone()[0].partition(":")[0]

    def _verified(self, game_id: int, text: bytes, fingerprint: int) -> GameRecord:
        """Decode a record, and raise `DamagedError` unless it is just what was stored.

        Pages replay records in compiled code that checks no move, so a changed one could crash it.
        """
        try:
            record = msgspec.json.decode(text, type=GameRecord)
            if record.id != game_id or _fingerprint(record) != fingerprint:
                raise ValueError("its players, start or moves have changed")
            if record.game.partition(":")[0] != self._game_name:
                raise ValueError(f"it is not a game of {self._game_name}")
            record.check_shape()
        except (msgspec.DecodeError, ValueError, RecursionError) as error:
            raise DamagedError(
                f"game {game_id} of {self.folder} is damaged ({error}). "
                f"To play it again: arena void {self.folder} {game_id}"
            ) from None
        return record

    def counted_games(self) -> dict[int, list[int]]:
        """By pairing, the ids of the games in the standings: whole sets, among present entrants."""
        settings = self.settings()
        entrants, teams = settings.entrants, settings.teams
        counts = {
            tally.first_id: tally.games(teams)
            for tally in self.tallies()
            if all(entrants[number].active for number in tally.entrants)
        }
        ids: dict[int, list[int]] = {pairing_id: [] for pairing_id in counts}
        for game_id, pairing_id in self._db.execute(
            "SELECT id, table_id FROM fingerprints ORDER BY id"
        ):
            if pairing_id in ids and len(ids[pairing_id]) < counts[pairing_id]:
                ids[pairing_id].append(game_id)
        return ids

    def count_games(self, pairing_ids: list[int]) -> tuple[int, int]:
        """How many games these pairings have stored, and how many of them differ."""
        query = f"SELECT count(*), count(DISTINCT hash) FROM fingerprints WHERE table_id {_LISTED}"
        return self._db.execute(query, (_json(pairing_ids),)).fetchone()

    def tallies(self) -> Iterator[Tally]:
        for (text,) in self._db.execute("SELECT tally FROM tallies ORDER BY table_id"):
            yield self._decode(text, Tally, "a pairing's totals")

    def put_tally(self, tally: Tally) -> None:
        self._db.execute("REPLACE INTO tallies VALUES (?, ?)", (tally.first_id, _json(tally)))


def open_run(folder: str | Path) -> Store:
    """Open a run or league for reading. Use it in a `with` block."""
    return Store(Path(folder))


def is_locked(folder: Path) -> bool:
    """Whether a process holds this folder by `exclusive`."""
    if not folder.is_dir():
        return False
    try:
        with exclusive(folder):
            return False
    except InputError:
        return True


@contextlib.contextmanager
def open_analyses(folder: Path) -> Iterator[sqlite3.Connection]:
    """Open the database beside the results that holds each game's analysis, in autocommit."""
    path = folder / ANALYSES_FILE
    try:
        with contextlib.closing(_connect(path)) as db:
            db.isolation_level = None
            [version] = db.execute("PRAGMA user_version").fetchone()
            if version > FORMAT_VERSION:
                raise InputError(f"{path} was written by a newer Arena. Upgrade to open it.")
            if version == 0:
                db.execute(
                    "CREATE TABLE IF NOT EXISTS analyses (id INTEGER PRIMARY KEY, analysis TEXT)"
                )
                db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
            yield db
    except sqlite3.DatabaseError as error:
        raise InputError(f"cannot use {path}: {error}.") from None


def _connect(path: Path) -> sqlite3.Connection:
    """Open a database, also in a read-only folder."""
    if os.access(path.parent, os.W_OK):
        return sqlite3.connect(path, timeout=30)
    # In WAL mode even a reader makes files beside the database, unless it is called immutable.
    mode = "mode=ro" if Path(f"{path}-wal").exists() else "immutable=1"
    return sqlite3.connect(f"{path.absolute().as_uri()}?{mode}", timeout=30, uri=True)


def _fingerprint(record: GameRecord) -> int:
    """A hash of a game's players, start and moves. Repeats of a game have the same one."""
    setup = {key: value for key, value in record.start.items() if key != "seed"}
    course = msgspec.json.encode([record.seats, setup, record.actions])
    return int.from_bytes(hashlib.blake2b(course, digest_size=7).digest())


@functools.lru_cache(maxsize=10_000)
def _warn_once(folder: Path, message: str) -> None:
    logging.getLogger("arena").warning(message)


def _json(value: Any) -> str:
    return msgspec.json.encode(value).decode()
