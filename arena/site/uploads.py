"""Uploaded bots. Each is on disk before it is acknowledged, and stays until it has been checked.

`uploads/TEAM/N.json` is an upload's record, and the folder `N` holds its file while it waits.
"""

import datetime
import re
import shutil
from pathlib import Path
from typing import Literal

import msgspec

from gamekit.errors import InputError
from gamekit.files import write_atomically

MAX_BYTES = 20 << 20
MOST_AN_HOUR = 20
_FILE_NAME = re.compile(r"\w[\w .()+-]{0,99}\.(py|zip)", re.IGNORECASE | re.ASCII)
_CHOICE = re.compile(r"[\w ./=,-]{0,200}", re.ASCII)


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
    format: int = 1


class Uploads:
    def __init__(self, league: Path) -> None:
        self._root = league.resolve() / "uploads"

    def of(self, team: str) -> list[Upload]:
        """The latest, newest first."""
        paths = sorted((self._root / team).glob("[0-9]*.json"), key=lambda path: -int(path.stem))
        return [msgspec.json.decode(p.read_bytes(), type=Upload) for p in paths[:MOST_AN_HOUR]]

    def admit(self, team: str, file: str, options: str) -> Upload:
        """The record that an upload would get now, if the team may make one."""
        if not _FILE_NAME.fullmatch(file):
            raise InputError(
                "send one .py or .zip file, with only letters, digits and .()+-_ in its name."
            )
        if not _CHOICE.fullmatch(options) or (options and "=" not in options):
            raise InputError("write the bot's options as class=Mine,file=mine.py.")
        now = datetime.datetime.now().astimezone()
        earlier = self.of(team)
        if earlier and earlier[0].status == "waiting":
            raise TooOftenError("your last upload is still being checked. Wait for its result.")
        recent = [each for each in earlier if now - each.received < datetime.timedelta(hours=1)]
        if len(recent) >= MOST_AN_HOUR:
            raise TooOftenError(f"a team may upload {MOST_AN_HOUR} times an hour. Try again later.")
        return Upload(earlier[0].number + 1 if earlier else 1, team, file, options, now)

    def add(self, upload: Upload, data: bytes) -> None:
        self.file_of(upload).parent.mkdir(parents=True, exist_ok=True)
        write_atomically(self.file_of(upload), data)
        self._write(upload)

    def file_of(self, upload: Upload) -> Path:
        return self._root / upload.team / str(upload.number) / upload.file

    def waiting(self) -> list[Upload]:
        """Oldest first."""
        records = (folder.with_suffix(".json") for folder in self._root.glob("*/[0-9]*/"))
        found = (msgspec.json.decode(p.read_bytes(), type=Upload) for p in records if p.exists())
        return sorted((u for u in found if u.status == "waiting"), key=lambda u: u.received)

    def settle(self, upload: Upload, is_entered: bool, report: str) -> None:
        folder = self.file_of(upload).parent
        upload.status = "entered" if is_entered else "refused"
        upload.report = report.replace(f"{folder}/", "").replace(str(self._root.parent), "")
        self._write(upload)
        shutil.rmtree(folder)

    def _write(self, upload: Upload) -> None:
        write_atomically(
            self.file_of(upload).parent.with_suffix(".json"), msgspec.json.encode(upload)
        )
