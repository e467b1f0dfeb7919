"""A team's feedback: one page that needs no network, and holds nothing of any other team."""

from collections.abc import Sequence

from arena.analysis.verdicts import read_analyses
from arena.league.grading.collecting import Candidate, unused_name
from arena.league.grading.exam import IDS_A_BOT, Exam
from arena.league.grading.marks import Mark, problems_of
from arena.league.grading.results import Result
from arena.league.names import safe_name
from arena.pages.rendering import packed, render, script, style
from arena.pages.replays import Replay, camera_for
from arena.store import Store

MOST_REPLAYS = 100
"""How many lost games of each test a page replays."""


def page_name(team: str, taken: set[str]) -> str:
    return f"{unused_name(safe_name(team), taken)}.html"


def feedback_page(
    candidate: Candidate, mark: Mark, exams: Sequence[Exam], results: dict[str, Result]
) -> str:
    played = [exam for exam in exams if exam.test.name in mark.tests]
    lost = {exam.test.name: _replays(exam, results[exam.test.name].lost) for exam in played}
    games = {exam.test.name: camera_for(exam.game).description for exam in played}
    return render(
        "feedback.html",
        title=mark.team,
        mark=mark,
        problems=problems_of(candidate, results),
        exams=exams,
        outcomes=results,
        lost=lost,
        data=packed({"games": games, "lost": lost}),
        style=style(),
        script=script([exam.game for exam in played], "viewer", "feedback"),
    )


def _replays(exam: Exam, ids: list[int]) -> list[Replay]:
    """Games for a team's page: numbered from 1, without the seed or the opponent's output."""
    ids, camera = ids[:MOST_REPLAYS], camera_for(exam.game)
    analyses, replays = read_analyses(exam.folder, ids), []
    with Store(exam.folder) as store:
        for stored in store.records(ids, Replay):
            others = set(range(exam.game.seats)) - set(exam.seats_in(stored.id))
            replays.append(camera.complete(stored, analyses.get(stored.id), others))
            replays[-1].id %= IDS_A_BOT
    return replays
