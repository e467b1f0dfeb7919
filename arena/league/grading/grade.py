"""Grading a class, from its submissions to the files in the output folder."""

import functools
from collections import deque
from collections.abc import Iterable, Sequence
from pathlib import Path

import msgspec
from msgspec.structs import replace

from arena.config.entrants import Entrant
from arena.home import ROOT
from arena.league.deadlines import parse_deadline
from arena.league.grading.collecting import Candidate, collect, is_league, unused_name
from arena.league.grading.config import GradingConfig
from arena.league.grading.exam import Exam
from arena.league.grading.feedback import MOST_REPLAYS, feedback_page, page_name
from arena.league.grading.likeness import same_moves
from arena.league.grading.marks import Mark, mark_of, student_sheet, team_sheet
from arena.league.grading.results import Result, Results, failed, result_of
from arena.league.grading.roster import read_roster
from arena.league.names import known_name, name_key
from arena.league.submitting import resolve_submission
from arena.play.seeds import fresh_seed
from arena.store import Store
from arena.tournament.executors import GameExecutor, open_executor
from arena.tournament.run import Progress
from gamekit.errors import InputError
from gamekit.files import exclusive, write_atomically

FORMAT_VERSION = 1
SHEET, STUDENT_SHEET, FEEDBACK = "grades.csv", "students.csv", "feedback"
_STATE = "grading.json"
_TEMPLATE = ROOT / "arena/bots/template.py"


class Grades(msgspec.Struct):
    marks: list[Mark]
    opponents: dict[str, str]
    """By test, with the budgets that they played on."""
    notes: list[str]


class _State(msgspec.Struct):
    seed: str
    pages: list[str] = []
    """The feedback pages that the last grading wrote. No other file there is ever removed."""
    format: int = FORMAT_VERSION


def grade(
    config: GradingConfig,
    source: Path,
    out: Path,
    roster: Path | None = None,
    *,
    again: Iterable[str] = (),
    progress: Progress | None = None,
    workers: int | None = None,
    cluster: str | None = None,
) -> Grades:
    """Play what is missing, and write the sheets and the feedback. `again` replays these teams."""
    teams = read_roster(roster) if roster else None
    deadline = parse_deadline(config.deadline)
    if not source.exists():
        raise InputError(f"there is no folder, zip or league {source}.")
    if out.resolve().is_relative_to(source.resolve()):
        raise InputError(f"{out} is inside {source}. Give an --out that is not.")
    with exclusive(out), open_executor(workers, cluster) as executor:
        state = _read_state(out)
        seed = int(state.seed) if config.seed is None else config.seed
        exams = [Exam(config, test, out, seed) for test in config.tests]
        games = list({exam.game.spec: exam.game for exam in exams}.values())
        candidates = collect(source, teams, games, config, out)
        if not candidates:
            raise InputError(f"{source} holds no submissions.")
        grader = _Grader(config, exams, candidates, out, executor, progress or Progress(), workers)
        if not is_league(source) and any([deadline, *(each.team.deadline for each in candidates)]):
            grader.notes.append(
                "A download holds no reliable times, so deadlines were not applied: "
                "late is the course platform's own mark."
            )
        replayed = [known_name("team", name, list(grader.candidates)) for name in again]
        _write_state(out, state)
        for exam in exams:
            exam.set_clock(bot for each in candidates if (bot := each.bots.get(exam.game.spec)))
            if aside := exam.open(replayed):
                grader.notes.append(f"{exam.test.name} has new terms. Its old games: {aside}")
        marks = grader.mark_all()
        _write_sheets(out, marks, config)
        grader.write_feedback(marks, state)
    return Grades(marks, {exam.test.name: exam.against for exam in exams}, grader.notes)


class _Grader:
    def __init__(
        self,
        config: GradingConfig,
        exams: list[Exam],
        candidates: list[Candidate],
        out: Path,
        executor: GameExecutor,
        progress: Progress,
        workers: int | None,
    ) -> None:
        self._config, self._exams, self._out = config, exams, out
        self._executor, self._progress, self._workers = executor, progress, workers
        self.candidates = {each.team.name: each for each in candidates}
        self.notes: list[str] = []
        self._results: Results = {}
        self._starters = self._resolve_starters()

    def _resolve_starters(self) -> dict[str, dict[str, Entrant]]:
        """The bot that `arena new` writes and the course's starter code, by name and game."""
        taken = set(map(name_key, self.candidates))
        config, games = self._config, {exam.game for exam in self._exams}
        specs: dict[str, str | None] = {str(_TEMPLATE): None}
        if config.starter:
            specs[str(Path(config.folder, config.starter).expanduser())] = config.search
        return {
            unused_name("starter code", taken): {
                game.spec: resolve_submission(spec, "bot", game, search, self._out)
                for game in games
            }
            for spec, search in specs.items()
        }

    def mark_all(self) -> list[Mark]:
        self._results = self._play(
            {
                name: {s: replace(bot, python=each.team.python) for s, bot in each.bots.items()}
                for name, each in self.candidates.items()
            }
        )
        for exam in self._exams:
            if count := sum(result.house_faults for result in self._results_in(exam)):
                self.notes.append(
                    f"In {exam.test.name} the opponent itself made {count} faults, which some "
                    "teams gained by. Mend it, or give it more time."
                )
        tests, starters = self._config.tests, functools.partial(self._play, self._starters)
        alike = same_moves(self._exams, self._results, starters, self._workers)
        marks = [mark_of(each, tests, self._results[n]) for n, each in self.candidates.items()]
        taken: set[str] = set()
        for mark in marks:
            mark.same_moves_as = sorted(alike[mark.team])
            mark.feedback = page_name(mark.team, taken)
        return marks

    def _results_in(self, exam: Exam) -> list[Result]:
        return [own[exam.test.name] for own in self._results.values() if exam.test.name in own]

    def _play(self, bots: dict[str, dict[str, Entrant]]) -> Results:
        results: Results = {name: {} for name in bots}
        for exam in self._exams:
            spec, test = exam.game.spec, exam.test.name
            entered = {name: own[spec] for name, own in bots.items() if spec in own}
            failures = exam.play(entered, self._executor, self._progress)
            with Store(exam.folder) as store:
                for name in entered:
                    results[name][test] = (
                        failed(failures[name])
                        if name in failures
                        else result_of(exam, exam.games_of(store, name))
                    )
        return results

    def write_feedback(self, marks: list[Mark], state: _State) -> None:
        most = min(self._config.analysed_games, MOST_REPLAYS)
        for exam in self._exams:
            lost = [game_id for each in self._results_in(exam) for game_id in each.lost[:most]]
            deque(exam.analyses(lost, self._workers), maxlen=0)
        folder = self._out / FEEDBACK
        folder.mkdir(exist_ok=True)
        for name in set(state.pages) - {mark.feedback for mark in marks}:
            (folder / name).unlink(missing_ok=True)
        _write_state(self._out, replace(state, pages=[mark.feedback for mark in marks]))
        for mark in marks:
            candidate, results = self.candidates[mark.team], self._results[mark.team]
            page = feedback_page(candidate, mark, self._exams, results)
            write_atomically(folder / mark.feedback, page.encode())


def _read_state(out: Path) -> _State:
    if not (out / _STATE).exists():
        for name in (name for name in (SHEET, STUDENT_SHEET, "tests") if (out / name).exists()):
            raise InputError(f"{out} holds {name}, but no grading. Give another --out.")
        return _State(str(fresh_seed()))
    try:
        state = msgspec.json.decode((out / _STATE).read_bytes(), type=_State)
    except msgspec.DecodeError as error:
        raise InputError(f"{out / _STATE} is damaged: {error}.") from None
    if state.format > FORMAT_VERSION:
        raise InputError(f"{out} was written by a newer Arena. Upgrade to open it.")
    return state


def _write_state(out: Path, state: _State) -> None:
    write_atomically(out / _STATE, msgspec.json.encode(state))


def _write_sheets(out: Path, marks: Sequence[Mark], config: GradingConfig) -> None:
    write_atomically(out / SHEET, "".join(team_sheet(marks, config.tests)).encode())
    write_atomically(out / STUDENT_SHEET, "".join(student_sheet(marks)).encode())
