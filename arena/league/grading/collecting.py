"""Who handed in what: a download or a league, set against the roster."""

import datetime
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import replace

from arena.bots.submissions.downloads import hand_ins
from arena.bots.submissions.files import read_files, write_files
from arena.bots.submissions.hand_ins import HandIn
from arena.config.entrants import Entrant
from arena.league.deadlines import describe_time, parse_deadline
from arena.league.grading.config import GradingConfig
from arena.league.grading.matching import match_roster
from arena.league.grading.roster import Student, Team
from arena.league.league import terms_of
from arena.league.names import name_key
from arena.league.submitting import is_intact, resolve_submission, without_paths
from arena.league.teams import Team as TeamDetails
from arena.league.teams import known_teams, read_teams
from arena.store import FILE_NAME, Store, Submission
from gamekit.errors import InputError
from gamekit.game import Game


@dataclass(eq=False)
class Candidate:
    """A team to be marked."""

    team: Team
    hand_ins: list[HandIn] = field(default_factory=list)
    bots: dict[str, Entrant] = field(default_factory=dict)
    """By the spec of each game that it has a bot for."""
    problems: list[str] = field(default_factory=list)
    """Why it has no bot for some game. The team may read these."""
    remarks: list[str] = field(default_factory=list)
    """For the teacher alone."""
    is_late: bool = False
    is_unmatched: bool = False

    @property
    def is_missing(self) -> bool:
        return not self.bots and not self.problems


def collect(
    source: Path,
    roster: Sequence[Team] | None,
    games: Sequence[Game],
    config: GradingConfig,
    out: Path,
) -> list[Candidate]:
    """Every team of the roster, then whoever else handed in. Their bots are copied into `out`."""
    if not is_league(source):
        candidates = _place(hand_ins(source, games[0]), roster)
        for candidate, game in itertools.product(candidates, games):
            _take_from_download(candidate, game, config.search, out)
        return candidates
    with Store(source) as store:
        league = _League(store, parse_deadline(config.deadline))
        names = {name_key(name): name for name in reversed([*known_teams(store), *league.teams])}
        candidates = _place([league.hand_in_of(names[key]) for key in sorted(names)], roster)
        for candidate in candidates:
            league.take(candidate, games, out)
    return candidates


def is_league(source: Path) -> bool:
    return (source / FILE_NAME).exists()


def _place(found: Sequence[HandIn], roster: Sequence[Team] | None) -> list[Candidate]:
    """Give each hand-in to its team in the roster, or else to a new team of its own name."""
    candidates = {team: Candidate(team) for team in roster or ()}
    taken = {name_key(team.name) for team in candidates}
    places = match_roster(found, roster) if roster else [""] * len(found)
    for hand_in, place in zip(found, places, strict=True):
        if isinstance(place, str):
            team, student = Team(unused_name(hand_in.team, taken)), None
            candidates[team] = Candidate(team, is_unmatched=bool(place))
            candidates[team].remarks += [f"not matched: {place}."] * bool(place)
        else:
            team, student = place
        if student is None and (hand_in.student or hand_in.id):
            student = Student(hand_in.student)
            team.students.append(student)
        if student:
            student.platform_id = hand_in.id
        candidates[team].hand_ins.append(hand_in)
    return list(candidates.values())


def unused_name(name: str, taken: set[str]) -> str:
    """`name`, numbered if need be. Its key is added to `taken`."""
    numbered = itertools.chain([name], (f"{name} ({n})" for n in itertools.count(2)))
    name = next(each for each in numbered if name_key(each) not in taken)
    taken.add(name_key(name))
    return name


def _take_from_download(candidate: Candidate, game: Game, search: str | None, out: Path) -> None:
    """Find the team's bot for one game. Each member may hand in that bot, or only a report."""
    found, problems = [], []
    for hand_in in candidate.hand_ins:
        try:
            found.append((hand_in, resolve_submission(hand_in.spec, "bot", game, search, out)))
        except InputError as error:
            problems.append((hand_in, without_paths(str(error), hand_in.spec)))
    candidate.is_late = any(hand_in.late for hand_in, _ in found or problems)
    if len({bot.version for _, bot in found}) > 1:
        names = ", ".join(hand_in.team for hand_in, _ in found)
        candidate.problems.append("the team handed in several bots that differ.")
        candidate.remarks.append(f"Keep one of: {names}.")
    elif found:
        candidate.bots[game.spec] = found[0][1]
        candidate.is_late = all(hand_in.late for hand_in, _ in found)
        candidate.remarks += [f"{each.team} is left out: {cause}" for each, cause in problems]
    else:
        candidate.problems += [cause for _, cause in problems]


class _League:
    def __init__(self, store: Store, deadline: datetime.datetime | None) -> None:
        terms = terms_of(store)
        self._folder, self._deadline = store.folder, deadline or terms.deadline
        self.teams = read_teams(store)
        self._details = {name_key(name): team for name, team in self.teams.items()}
        self._versions: dict[str, list[Submission]] = {}
        for each in store.submissions():
            self._versions.setdefault(name_key(each.entrant.name), []).append(each)

    def hand_in_of(self, name: str) -> HandIn:
        details = self._details.get(name_key(name), TeamDetails())
        return HandIn(name, details.student, details.platform_id, False, self._folder, [])

    def take(self, candidate: Candidate, games: Sequence[Game], out: Path) -> None:
        """The team's last bot that was in time; without one, its last, marked as late."""
        keys = [name_key(hand_in.team) for hand_in in candidate.hand_ins]
        if len(entered := [key for key in keys if key in self._versions]) > 1:
            candidate.problems.append("the team has several entries in the league.")
            candidate.remarks.append(f"Keep one of them in the roster: {', '.join(entered)}.")
            return
        for key in entered or keys:
            details = self._details.get(key, TeamDetails())
            extensions = [self._deadline, details.deadline]
            deadline = candidate.team.deadline or (self._deadline and max(filter(None, extensions)))
            versions = self._versions.get(key, [])
            if versions:
                if bot := self._choose(candidate, versions, deadline, details, out):
                    candidate.bots = {game.spec: bot for game in games}
            elif refusal := details.refusal:
                candidate.problems.append(refusal.reason)
                is_overdue = bool(deadline and refusal.received > deadline)
                candidate.is_late = is_overdue or refusal.is_marked_late

    def _choose(
        self,
        candidate: Candidate,
        versions: list[Submission],
        deadline: datetime.datetime | None,
        details: TeamDetails,
        out: Path,
    ) -> Entrant | None:
        withdrawn = details.withdrawn
        if not versions[-1].entrant.active:
            if not (deadline and withdrawn and withdrawn > deadline):
                candidate.problems.append("it was withdrawn.")
                return None
            candidate.remarks.append(f"withdrawn on {describe_time(withdrawn)}.")
        in_time = list(_in_time(versions, deadline))
        chosen = (in_time or versions)[-1]
        candidate.is_late = not in_time or chosen.number in details.marked_late
        if chosen is not versions[-1]:
            candidate.remarks.append(f"number {chosen.number} counts, as later ones came too late.")
        bot = replace(chosen.entrant, home=f"bots/{chosen.entrant.version}", active=True)
        if not is_intact(self._folder, chosen.entrant):
            candidate.problems.append("the league's copy of it is missing or altered.")
            return None
        write_files(read_files(self._folder / chosen.entrant.home, as_is=True), out / bot.home)
        return bot


def _in_time(
    versions: list[Submission], deadline: datetime.datetime | None
) -> Iterator[Submission]:
    for each in versions:
        if deadline is None or datetime.datetime.fromisoformat(each.submitted) <= deadline:
            yield each
