"""Each team's result in one test, read from its stored games."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np

from arena.league.grading.exam import IDS_A_BOT, Exam, Failure
from arena.league.grading.scores import Score, score_of
from arena.play.referee import positions
from gamekit.records import FAULTS, GameRecord

CHOICE = np.dtype([("position", "u8"), ("move", "u8"), ("game", "i8"), ("ply", "i4")])
"""A move made where there was a choice. `position` and `move` are hashes of the whole line of play,
before and after it, so they are equal for two teams that got there in the same way."""


@dataclass
class Result:
    score: Score | None = None
    """None if the bot never made a move."""
    problem: str = ""
    """Why there is no score."""
    faults: Counter[str] = field(default_factory=Counter)
    house_faults: int = 0
    examples: dict[str, Failure] = field(default_factory=dict)
    """The first fault of each kind."""
    output: str = ""
    """What it printed, in the first game in which it did."""
    lost: list[int] = field(default_factory=list)
    """The ids of the games that it lost."""
    choices: np.ndarray = field(default_factory=lambda: np.empty(0, CHOICE))


Results = dict[str, dict[str, Result]]
"""By team, and then by test."""


def failed(failure: Failure) -> Result:
    gone = failure.exit
    how = "cannot start" if gone.at_start else "never made a legal move"
    return Result(problem=f"it {how} ({gone.kind}): {gone.summary}", examples={gone.kind: failure})


def result_of(exam: Exam, records: Iterable[GameRecord]) -> Result:
    result, scores, choices, has_moved = Result(), [], list[tuple[int, ...]](), False
    for record in records:
        seats = exam.seats_in(record.id)
        scores.append(score := record.scores[seats[0]])
        result.output = result.output or record.logs[seats[0]]
        if score < max(*record.scores, len(record.scores) == 1):
            result.lost.append(record.id)
        for gone in (each for each in record.exits + record.replaced if each.kind in FAULTS):
            if gone.seat in seats:
                result.faults[gone.kind] += 1
                result.examples.setdefault(gone.kind, Failure(gone, record.logs[gone.seat]))
            else:
                result.house_faults += 1
        own = {
            ply
            for ply in range(record.opening_plies, len(record.actions))
            if record.movers[ply] in seats
        } - {fault.ply for fault in record.replaced}
        has_moved |= bool(own)
        choices += _choices(exam, record, own)
    if result.examples and not has_moved:
        return failed(next(iter(result.examples.values())))
    result.score = score_of(scores, exam.game.sides, are_shares=bool(exam.game.points))
    result.choices = np.array(choices, CHOICE)
    return result


def _choices(exam: Exam, record: GameRecord, plies: set[int]) -> Iterator[tuple[int, ...]]:
    line = hashlib.blake2b(f"{exam.test.name}/{record.id % IDS_A_BOT}".encode(), digest_size=8)
    states = positions(exam.game, record)
    for ply, (action, state) in enumerate(zip(record.actions, states, strict=False)):
        position = int.from_bytes(line.digest())
        line.update(b" %d" % action)
        if ply in plies and len(state.legal_actions()) > 1:
            yield position, int.from_bytes(line.digest()), record.id, ply
