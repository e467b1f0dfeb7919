"""Uploaded bots. Each is on disk before it is acknowledged, and stays until it has been checked.

`uploads/TEAM/N.json` is an upload's record, and the folder `N` holds its file while it waits.
"""

import bisect
import datetime
import math
import re
import shutil
import time
import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import msgspec

from arena.league.deadlines import now
from arena.league.names import is_safe_in_a_name
from gamekit.errors import InputError
from gamekit.files import write_atomically

FOLDER = "uploads"
"""Its name in the league's folder. A site holds its lock for as long as it runs."""
MAX_BYTES = 20 << 20
MOST_AN_HOUR = 20
SUFFIXES = (".py", ".ipynb", ".zip")
_MAX_NAME_BYTES = 200
_OPTIONS = re.compile(r"\w+ *=[\w ./=,()+-]{0,300}")
_HOUR = datetime.timedelta(hours=1)
_SECONDS_THAT_A_QUEUE_HOLDS = 0.5


class TooOftenError(InputError):
    """The team must wait."""


class Upload(msgspec.Struct):
    number: int
    team: str
    file: str
    options: str
    """As after the colon in `bot.py:class=Mine`."""
    received: datetime.datetime
    status: Literal["waiting", "entered", "refused"] = "waiting"
    report: str = ""
    is_being_checked: bool = False
    choices: list[str] = []
    """If it was refused for holding several bots: the options that pick each."""
    format: int = 1


class Uploads:
    def __init__(self, league: Path) -> None:
        self._root = league.resolve() / FOLDER
        self._queue: list[datetime.datetime] = []
        self._counted = -math.inf

    def of(self, team: str) -> list[Upload]:
        """A team's latest uploads, newest first."""
        paths = sorted((self._root / team).glob("[0-9]*.json"), key=lambda path: -int(path.stem))
        return [msgspec.json.decode(p.read_bytes(), type=Upload) for p in paths[:MOST_AN_HOUR]]

    def admit(self, team: str, file: str, options: str) -> Upload:
        """Check an upload's name, options and rate, and return its record without storing it."""
        file, options = (unicodedata.normalize("NFC", text).strip() for text in (file, options))
        if not file.lower().endswith(SUFFIXES):
            raise InputError(f"send one file that ends in {' or '.join(SUFFIXES)}.")
        is_safe = all(map(is_safe_in_a_name, file)) and not file.startswith((".", "-"))
        if not is_safe or len(file.encode()) > _MAX_NAME_BYTES:
            raise InputError("give the file a short name of letters, digits and .,'()+-_")
        if options and not _OPTIONS.fullmatch(options):
            raise InputError("write the bot's options as class=Mine,depth=3.")
        received = now()
        earlier = self.of(team)
        if earlier and earlier[0].status == "waiting":
            raise TooOftenError("your last upload is still being checked. Wait for its result.")
        recent = [each for each in earlier if received - each.received < _HOUR]
        if len(recent) >= MOST_AN_HOUR:
            raise TooOftenError(f"a team may upload {MOST_AN_HOUR} times an hour. Try again later.")
        return Upload(earlier[0].number + 1 if earlier else 1, team, file, options, received)

    def add(self, upload: Upload, data: bytes) -> None:
        self.file_of(upload).parent.mkdir(parents=True, exist_ok=True)
        write_atomically(self.file_of(upload), data)
        self._write(upload)

    def file_of(self, upload: Upload) -> Path:
        return self._root / upload.team / str(upload.number) / upload.file

    def waiting(self) -> list[Upload]:
        """The uploads whose checks have not finished, oldest first."""
        records = (folder.with_suffix(".json") for folder in self._root.glob("*/[0-9]*/"))
        found = (msgspec.json.decode(p.read_bytes(), type=Upload) for p in records if p.exists())
        return sorted((u for u in found if u.status == "waiting"), key=lambda u: u.received)

    def place_of(self, upload: Upload) -> int:
        """Its place in the queue, from 1. Many teams ask at once, so the queue is cached."""
        if time.monotonic() > self._counted + _SECONDS_THAT_A_QUEUE_HOLDS:
            self._counted = time.monotonic()
            self._queue = [each.received for each in self.waiting() if not each.is_being_checked]
        return bisect.bisect_left(self._queue, upload.received) + 1

    def update(self, upload: Upload, **changes: object) -> None:
        self._write(msgspec.structs.replace(upload, **changes))

    def settle(
        self, upload: Upload, is_entered: bool, report: str, choices: Sequence[str] = ()
    ) -> None:
        """Record the result of an upload's check, and delete its file."""
        folder = self.file_of(upload).parent
        self.update(
            upload,
            status="entered" if is_entered else "refused",
            report=report.replace(f"{folder}/", "").replace(str(self._root.parent), ""),
            is_being_checked=False,
            choices=choices,
        )
        shutil.rmtree(folder)

    def _write(self, upload: Upload) -> None:
        write_atomically(
            self.file_of(upload).parent.with_suffix(".json"), msgspec.json.encode(upload)
        )
