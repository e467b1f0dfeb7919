"""Each team's mark, and the sheets that hold them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Literal

import msgspec

from arena.league.grading.collecting import Candidate
from arena.league.grading.config import TestConfig
from arena.league.grading.results import Result
from arena.league.grading.roster import Student
from arena.records.export import as_text, csv_lines

_DIGITS = 4


class TestMark(msgspec.Struct):
    score: float
    low: float
    high: float
    points: float
    faults: int
    close: bool
    """Whether the test's threshold lies inside the interval."""


class Mark(msgspec.Struct, kw_only=True):
    team: str
    students: list[Student]
    status: Literal["graded", "rejected", "missing"]
    reason: str
    late: bool
    points: float
    tests: dict[str, TestMark]
    """Only those in which the bot played."""
    same_moves_as: list[str] = []
    unmatched: bool = False
    feedback: str = ""
    """The name of its page."""


def mark_of(candidate: Candidate, tests: Sequence[TestConfig], results: dict[str, Result]) -> Mark:
    marks = {}
    for test in tests:
        if (result := results.get(test.name)) and (score := result.score):
            marks[test.name] = TestMark(
                score=round(score.mean, _DIGITS),
                low=round(score.low, _DIGITS),
                high=round(score.high, _DIGITS),
                points=test.points * score.reaches(test.score),
                faults=result.faults.total(),
                close=score.is_close_to(test.score),
            )
    reasons = [*problems_of(candidate, results), *candidate.remarks]
    if candidate.is_missing:
        reasons.insert(0, "no submission was found.")
    return Mark(
        team=candidate.team.name,
        students=candidate.team.students,
        status="graded" if marks else "missing" if candidate.is_missing else "rejected",
        reason=" ".join(dict.fromkeys(reasons)),
        late=candidate.is_late,
        points=round(sum(mark.points for mark in marks.values()), 6),
        tests=marks,
        unmatched=candidate.is_unmatched,
    )


def problems_of(candidate: Candidate, results: dict[str, Result]) -> list[str]:
    """Why a team has no score in some test, or in any."""
    has_scored = any(result.score for result in results.values())
    in_tests = (
        f"in the test {name}, {result.problem}" if has_scored else result.problem
        for name, result in results.items()
        if result.problem
    )
    return list(dict.fromkeys([*candidate.problems, *in_tests]))


def team_sheet(marks: Sequence[Mark], tests: Sequence[TestConfig]) -> Iterator[str]:
    figures = ("score", "low", "high", "points", "faults")

    def row(mark: Mark) -> list[Any]:
        return [
            as_text(mark.team),
            *_identity(mark.students),
            mark.status,
            as_text(mark.reason),
            _yes_or_no(mark.late),
            _number(mark.points),
            _joined(name for name, test in mark.tests.items() if test.close),
            _joined(mark.same_moves_as),
            *(
                _number(getattr(mark.tests[test.name], figure)) if test.name in mark.tests else ""
                for test in tests
                for figure in figures
            ),
        ]

    header = "team student id platform_id status reason late points too_close same_moves_as".split()
    header += [as_text(f"{test.name}_{figure}") for test in tests for figure in figures]
    return csv_lines(header, map(row, marks))


def student_sheet(marks: Sequence[Mark]) -> Iterator[str]:
    """A row for each student, which is how a course platform imports marks."""
    rows = (
        [
            *_identity([student]),
            as_text(mark.team),
            mark.status,
            _yes_or_no(mark.late),
            _number(mark.points),
        ]
        for mark in marks
        for student in mark.students or [Student()]
    )
    return csv_lines("student id platform_id team status late points".split(), rows)


def _identity(students: Sequence[Student]) -> list[str]:
    """The cells for names, ids and platform ids.

    A numeric id gets no apostrophe in front, since a platform must read it back.
    """
    ids = [_joined(getattr(each, key) for each in students) for key in ("id", "platform_id")]
    bare = [re.sub(r"^'(?=\d[\w; ]*$)", "", text) for text in ids]
    return [_joined(student.name for student in students), *bare]


def _joined(texts: Iterable[str]) -> str:
    return as_text("; ".join(filter(None, texts)))


def _number(value: float) -> str:
    return f"{value:.12g}"


def _yes_or_no(value: bool) -> str:
    return "yes" if value else "no"
