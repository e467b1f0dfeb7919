"""What a team is told of its own bot."""

import datetime

import msgspec

from arena.league.deadlines import describe_time, now
from arena.league.league import deadline_of
from arena.pages.results import Results
from arena.site.uploads import Upload, Uploads
from arena.store import Store


class Version(msgspec.Struct):
    number: int
    submitted: str
    active: bool


class Fault(msgspec.Struct):
    game: int
    kind: str
    reason: str


class TeamPage(msgspec.Struct):
    name: str
    status: str
    """The state of its bot and its last upload, in a sentence or two."""
    is_amiss: bool
    """Whether the status is bad news, which the page highlights."""
    deadline: str
    """A sentence about the deadline, or empty if there is none."""
    is_closed: bool
    uploads: list[Upload]
    versions: list[Version]
    forfeits: dict[str, int]
    faults: list[Fault]
    """The first few forfeits of each kind."""


def team_page(store: Store, name: str, uploads: Uploads, results: Results) -> TeamPage:
    own = uploads.of(name)  # first: a version is stored before its upload is marked as entered
    deadline = deadline_of(store, name)
    versions = [
        Version(each.number, each.submitted, each.entrant.active)
        for each in store.submissions()
        if each.entrant.name == name
    ]
    rows = (row for row in results.standings.standings if row.name == name)
    return TeamPage(
        name,
        *_status(own[0] if own else None, versions[-1] if versions else None, uploads),
        describe_deadline(deadline),
        bool(deadline and now() > deadline),
        own,
        versions,
        {kind: count for row in rows for kind, count in row.forfeits.items() if count},
        [Fault(f.game_id, f.exit.kind, f.exit.reason) for f in results.faults if f.name == name],
    )


def describe_deadline(deadline: datetime.datetime | None) -> str:
    if deadline is None:
        return ""
    return f"Submissions {'closed' if now() > deadline else 'close'} on {describe_time(deadline)}."


def _status(upload: Upload | None, version: Version | None, uploads: Uploads) -> tuple[str, bool]:
    if upload and upload.status == "waiting":
        if upload.is_being_checked:
            return "Your bot is being checked.", False
        place = uploads.place_of(upload)
        return upload.report or f"Your upload is number {place} in the queue.", False
    is_refused = upload and upload.status == "refused"
    if upload and is_refused and not (version and _time_of(version) > upload.received):
        if version and version.active:
            return f"Your last upload was refused. Number {version.number} is still in play.", True
        return "Your last upload was refused, and you have no bot in play.", True
    if version is None:
        return "You have no bot in play yet.", False
    if not version.active:
        return "Your bot was withdrawn by the organiser, and is not in play.", True
    return f"Your bot is entered, and in play as number {version.number}.", False


def _time_of(version: Version) -> datetime.datetime:
    return datetime.datetime.fromisoformat(version.submitted)
