"""Entering a bot in a league, and withdrawing it."""

import datetime
import itertools
import os
import re
from pathlib import Path

import msgspec

from arena.bots.submissions.files import digest, read_files, write_files
from arena.bots.submissions.heuristics import spec_for
from arena.bots.submissions.platforms import Stamp
from arena.bots.submissions.specs import split_path
from arena.catalog import load_game
from arena.config.entrants import Entrant, resolve, with_clock
from arena.league.deadlines import now
from arena.league.entries import check_is_files, origin_of, plan_entries, platforms_stamp
from arena.league.league import check_open, terms_of
from arena.league.names import known_name
from arena.league.teams import (
    Refusal,
    Team,
    changing_team,
    league_spellings,
)
from arena.store import Store, Submission
from arena.temporary import remove_tree, temporary_folder
from arena.tournament.check import Check, check_bot, describe_check
from arena.tournament.executors import GameExecutor
from gamekit.errors import InputError
from gamekit.game import Game
from gamekit.options import split_options


class RejectedError(InputError):
    """A bot failed its check."""

    def __init__(self, name: str, check: Check) -> None:
        super().__init__(f"{name} was not entered: it forfeited in its check.")
        self.check = check


def submit(
    folder: Path,
    spec: str,
    name: str | None = None,
    received: datetime.datetime | None = None,
    executor: GameExecutor | None = None,
    *,
    origin: str | None = None,
) -> tuple[Submission, Check | None]:
    """Check a bot and store a numbered copy. An unchanged one keeps its number, unchecked.

    It replaces the bot called `name`. With no name, it is named after its path, and replaces only
    a bot that came from there. `origin` is kept in place of the path.
    """
    received = received or now()
    with Store(folder) as store, temporary_folder() as copies:
        terms = terms_of(store)
        game = load_game(store.settings().game)
        if name is None:
            entry, *others = plan_entries(store, [spec])
            if others or entry.problem:
                raise InputError(f"{spec} holds several bots." if others else entry.problem)
            spec, name, origin = entry.spec, entry.name, entry.origin
        (name,) = league_spellings(store, [name])
        check_open(store, name, received)
        stamp = platforms_stamp(spec, origin)
        try:
            entrant = resolve_submission(spec, name, game, terms.search, copies)
            entrant = msgspec.structs.replace(with_clock(entrant, terms.clock, game), name=name)
            copy, check = copies / entrant.home, None
            if (submission := _unchanged(store, entrant, copy)) is None:
                check = check_bot(game.spec, entrant, copies, terms.hosting, shared=executor)
                if not check.passed:
                    raise RejectedError(name, check)
        except InputError as error:
            with store.transaction(), changing_team(store, name) as team:
                team.refusal = Refusal(received, _cause_of(error, spec), bool(stamp and stamp.late))
                _note_student(team, stamp)
            raise
        with store.transaction(), changing_team(store, name) as team:
            team.origin, team.withdrawn = origin or origin_of(spec), None
            entered = submission or _enter(store, entrant, copy, received)
            _note_student(team, stamp)
            if stamp and not stamp.late:  # the teacher may have granted an extension since
                team.marked_late.discard(entered.number)
            elif stamp and submission is None:
                team.marked_late.add(entered.number)
            return entered, check


def resolve_submission(
    spec: str, name: str, game: Game, search: str | None, copies: Path
) -> Entrant:
    """A team's bot, copied into `copies`. With `search`, it is the team's heuristic in that."""
    if search:
        path, options = split_path(spec)
        if any(key != "file" for key, _ in split_options(options)):
            raise InputError(
                f"every heuristic here plays in {search}, so it takes no options but file. "
                "Give evaluate's parameters their values as defaults."
            )
        spec = ",".join(filter(None, [spec_for(search, path), options]))
    entrant = resolve(spec, game, Path(), copies, name).entrant
    check_is_files(entrant)
    if search and not (entrant.bot and entrant.bot.search):
        raise InputError("only a heuristic can enter here: a .py file with evaluate(state, seat).")
    return entrant


def without_paths(message: str, spec: str) -> str:
    """An error about a submission as its team may read it, with none of the organiser's folders."""
    path = split_path(spec)[0]
    message = re.sub(rf"^{re.escape(path)}(:\S+)?: ", "", message)
    message = message.replace(f"{path} ", f"{os.path.basename(path)} ", 1)
    return message.replace(os.path.join(os.path.dirname(origin_of(spec)), ""), "")


def _note_student(team: Team, stamp: Stamp | None) -> None:
    if stamp:
        team.student, team.platform_id = stamp.student, stamp.id


def _unchanged(store: Store, entrant: Entrant, copy: Path) -> Submission | None:
    """The team's present submission, if it is this same bot. A damaged copy of it is restored."""
    for earlier in store.submissions():
        old = earlier.entrant
        if old.active and _identity(old) == _identity(entrant):
            if not is_intact(store.folder, old):
                remove_tree(store.folder / old.home)
                write_files(read_files(copy, as_is=True), store.folder / old.home)
            return earlier
    return None


def _identity(entrant: Entrant) -> tuple[object, ...]:
    return entrant.name, entrant.bot, entrant.version


def is_intact(folder: Path, entrant: Entrant) -> bool:
    """Whether the league's copy of a bot still matches its version."""
    home = folder / entrant.home
    return home.is_dir() and digest(read_files(home, as_is=True)) == entrant.version


def _cause_of(error: InputError, spec: str) -> str:
    if isinstance(error, RejectedError):
        gone, _ = error.check.faults[0]
        return f"it forfeited in its check ({gone.kind}): {gone.summary}"
    return without_paths(str(error), spec)


def describe_entry(submission: Submission, check: Check | None) -> str:
    name, number = submission.entrant.name, submission.number
    if check is None:
        return f"{name} is unchanged since number {number}."
    return f"{describe_check(check)}\n{name} is entered as number {number}."


def _enter(store: Store, entrant: Entrant, copy: Path, received: datetime.datetime) -> Submission:
    """Store a copy under the team's next number, and retire the team's earlier bots."""
    everyone = store.submissions()
    own = [earlier for earlier in everyone if earlier.entrant.name == entrant.name]
    homes = (
        f"submissions/{entrant.name}/{n}" for n in itertools.count(own[-1].number + 1 if own else 1)
    )
    # A folder with no entry is left from a submission that was cut off.
    home = next(home for home in homes if not os.path.exists(store.folder / home))
    write_files(read_files(copy, as_is=True), store.folder / home)
    retire(store, own)
    stored = msgspec.structs.replace(entrant, home=home)
    when = received.isoformat(timespec="seconds")
    submission = Submission(len(everyone) + 1, int(Path(home).name), when, stored)
    store.put_submission(submission)
    return submission


def withdraw(folder: Path, name: str) -> str:
    """Take a bot and its games out of the standings, and return its name. Its records stay."""
    with Store(folder) as store, store.transaction():
        terms_of(store)
        active = [each for each in store.submissions() if each.entrant.active]
        name = known_name("submission", name, [each.entrant.name for each in active])
        retire(store, [each for each in active if each.entrant.name == name])
        with changing_team(store, name) as team:
            team.withdrawn = now()
    return name


def retire(store: Store, submissions: list[Submission]) -> None:
    """Mark submissions as no longer in play."""
    for submission in submissions:
        entrant = msgspec.structs.replace(submission.entrant, active=False)
        store.put_submission(msgspec.structs.replace(submission, entrant=entrant))
