"""The names that course platforms give to students' files in a download."""

import os
import re
import unicodedata
from collections.abc import Collection
from typing import Literal, NamedTuple

_MOODLE = re.compile(r"(.+?)_(\d+)_assignsubmission(?:_[a-z]+)?(?:_(.*))?")
_CANVAS = re.compile(r"(.+?)_((?:LATE|late)_)?(\d{3,})_(?:\d{3,}_(.+)|((?:text|link)\.html))")
_BLACKBOARD = re.compile(
    r"(?P<owner>.+?_[^_]+)_(?P<word>[^\W\d_]+)_(?P<time>\d{4}(?:-\d\d){5})(?:_(?P<file>.+)|\.txt)"
)


class Stamp(NamedTuple):
    """What a course platform has put into the name of a student's file or folder."""

    student: str
    id: str
    late: bool = False
    original: str = ""
    """The name that the student gave it. Moodle's folders and Blackboard's receipts have none."""
    platform: Literal["moodle", "canvas", "blackboard", ""] = ""
    attempt: str = ""
    """In Blackboard, the time of the attempt that the file belongs to."""


def stamps_in(names: Collection[str]) -> dict[str, Stamp]:
    """The stamp of each name that has one, given all the names in one folder."""
    stamps = {name: stamp for name in names if (stamp := _moodle(name) or _canvas(name))}
    return stamps | _blackboard(names)


def stamp_of(name: str) -> Stamp | None:
    """The stamp of one name, as far as it can be read without the rest of its folder."""
    return stamps_in([name]).get(name)


def may_be_stamped(name: str) -> bool:
    """A quick test of whether `stamps_in` could find a stamp in this name."""
    return any(form.fullmatch(name) for form in (_MOODLE, _CANVAS, _BLACKBOARD))


def _moodle(name: str) -> Stamp | None:
    """`NAME_ID_assignsubmission_file`, as a folder or in front of a file's name."""
    match = _MOODLE.fullmatch(name)
    return match and Stamp(tidy(match[1]), match[2], False, match[3] or "", "moodle")


def _canvas(name: str) -> Stamp | None:
    """`NAME_[LATE_]USERID_FILEID_FILE`"""
    match = _CANVAS.fullmatch(name)
    return match and Stamp(tidy(match[1]), match[3], bool(match[2]), match[4] or match[5], "canvas")


def _blackboard(names: Collection[str]) -> dict[str, Stamp]:
    """`ASSIGNMENT_USERNAME_attempt_TIME_FILE`, and the receipt `..._attempt_TIME.txt`.

    Blackboard translates "attempt", so another word counts too if a receipt has it. Both the
    assignment and the username may hold underscores: the assignment is what all names start with.
    """
    matches = [match for name in names if (match := _BLACKBOARD.fullmatch(name))]
    words = {"attempt", *(match["word"] for match in matches if not match["file"])}
    matches = [match for match in matches if match["word"] in words]
    shared = os.path.commonprefix([match["owner"] for match in matches])  # noqa: RUF071 (no paths)
    start = shared.rfind("_") + 1
    return {
        match.string: Stamp(user, user, False, match["file"] or "", "blackboard", match["time"])
        for match in matches
        for user in [tidy(match["owner"][start:])]
    }


def tidy(name: str) -> str:
    """A name as it would be typed. macOS stores Ä as two characters, and a keyboard gives one."""
    return unicodedata.normalize("NFC", name).strip() or name
