"""One test, played by a whole class. It is stored as a run, so that any game can be replayed."""

import contextlib
import itertools
from collections.abc import Collection, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import msgspec
from msgspec.structs import replace

from arena.analysis.runs import analyze
from arena.analysis.verdicts import Analysis
from arena.catalog import keep_game, load_game, naming
from arena.config.entrants import (
    Entrant,
    default_clock,
    longest_clock,
    parse_times,
    resolve,
    with_clock,
)
from arena.config.settings import Settings, differences, resolve_settings
from arena.league.deadlines import now
from arena.league.grading.config import MAX_GAMES, GradingConfig, TestConfig
from arena.league.league import check_search
from arena.league.submitting import retire
from arena.play.seeds import derive
from arena.play.sets import seatings
from arena.play.starts import draw_starts
from arena.stats.tally import Tally
from arena.store import FILE_NAME, Store, Submission
from arena.tournament.check import check_bot
from arena.tournament.executors import GameExecutor
from arena.tournament.hosting import hosting_for, hosting_in
from arena.tournament.run import Progress
from arena.tournament.scheduler import Pairing, Scheduler
from gamekit.errors import InputError
from gamekit.game import Game
from gamekit.records import Exit, GameRecord

IDS_A_BOT = 10 * MAX_GAMES
"""Each bot's game ids start at a multiple of this. The nth game has one seed for all bots."""
_BUDGETS = ("simulations=1000", "worlds=20", "nodes=10000")
_EXPERT_BUDGET = "nodes=1000"  # each of its nodes may cost a network's evaluation


class Failure(msgspec.Struct):
    """A bot's fault, with what the bot printed."""

    exit: Exit
    log: str


class Exam:
    def __init__(self, config: GradingConfig, test: TestConfig, out: Path, seed: int) -> None:
        """Check the test. Bots' copies, the opponent's too, are shared by all tests in `out`."""
        self.test, self.folder = test, out / "tests" / test.name
        match = config.match_for(test)
        with naming(f'the test "{test.name}"'):
            self.settings = resolve_settings(match, out)
            self.game = game = load_game(self.settings.game)
            if self.settings.games > MAX_GAMES:
                raise InputError(f"it has more than the limit of {MAX_GAMES:,} games.")
            check_search(config.search, game)
            self._stated_clock = parse_times(match.time).get("")
            self.clock = self._stated_clock or default_clock(game)
            self.against, self._house = _house(test.against, game, Path(config.folder), out)
            self.settings.seed = str(derive(seed, "grading", test.name))
            self.settings.seed_period = IDS_A_BOT
            plies, listed = self.settings.opening_plies, self.settings.starts
            starts = draw_starts(game, derive(int(self.settings.seed), "starts"), plies, listed)
            self._starts = list(itertools.islice(starts, self.settings.games // game.sides))
        self._hosting = hosting_for(match)
        self._numbers: dict[str, int] = {}

    def set_clock(self, bots: Iterable[Entrant]) -> None:
        """Fix the bots' clock: the stated `time`, or else the longest of their default clocks."""
        self.clock = self._stated_clock or longest_clock([*bots, *self._house]) or self.clock
        self.settings.entrants = [self._seated(each) for each in self._house]

    def _seated(self, entrant: Entrant) -> Entrant:
        """The entrant as this test stores it. A built-in opponent has a budget, and so no clock."""
        timed = with_clock(entrant, self.clock if entrant.bot else None, self.game)
        return replace(timed, home=entrant.home and f"../../{entrant.home}")

    def open(self, again: Collection[str]) -> Path | None:
        """Begin or resume the run, and discard the games of the teams in `again`.

        If the test's terms have changed, the old run is moved aside, and its new folder is
        returned.
        """
        aside = None
        if (self.folder / FILE_NAME).exists() and self._has_other_terms():
            names = (f"{self.test.name}~{number}" for number in itertools.count(1))
            aside = next(p for name in names if not (p := self.folder.with_name(name)).exists())
            self.folder.rename(aside)
        with Store(self.folder, write=True) as store, store.transaction():
            keep_game(self.game.spec, self.folder)
            store.put("settings", self.settings)
            store.put("grading", {"memory": self._hosting.memory})
            retire(store, [each for each in store.submissions() if each.entrant.name in again])
        return aside

    def _has_other_terms(self) -> bool:
        with Store(self.folder, write=True) as store:
            stored, terms = store.get("settings", Settings), store.get("grading", dict)
        return stored is not None and (
            terms != {"memory": self._hosting.memory}
            or any(differences(replace(stored, games=0), self.settings))
        )

    def play(
        self, bots: Mapping[str, Entrant], executor: GameExecutor, progress: Progress
    ) -> dict[str, Failure]:
        """Play the games that these bots lack, and return the failures of those that cannot start.

        Such a bot is not stored, so the next grading tries it again: its libraries may be there
        then.
        """
        entrants = [replace(self._seated(bot), name=name) for name, bot in bots.items()]
        house = self.settings.entrants
        hosting = hosting_in(self.folder, self._hosting, entrants + house)
        executor.check(entrants + house, hosting)
        with Store(self.folder, write=True) as store:
            stored = {e.entrant.name: e for e in store.submissions() if e.entrant.active}
            new = [each for each in entrants if not _is_same(stored.get(each.name), each)]
            if new and house and house[0].bot and (bad := self._try_start(house[0], executor)):
                raise InputError(f"the opponent {self.against} cannot start: {bad.exit.summary}")
            with ThreadPoolExecutor(executor.room()) as threads:
                try:
                    tried = list(threads.map(self._try_start, new, itertools.repeat(executor)))
                finally:
                    threads.shutdown(wait=False, cancel_futures=True)
            failures = {each.name: bad for each, bad in zip(new, tried, strict=True) if bad}
            with store.transaction():
                retire(store, [stored[each.name] for each in new if each.name in stored])
                _enter(store, [each for each in new if each.name not in failures])
            self._numbers = {e.entrant.name: e.id for e in store.submissions() if e.entrant.active}
            settings, tallies = store.settings(), {each.first_id: each for each in store.tallies()}
            pairings = [self._pairing(name, tallies) for name in bots if name not in failures]
            progress.started(settings, self.folder)
            done = sum(min(each.tally.sets * each.stride, settings.games) for each in pairings)
            progress.planned(len(pairings) * settings.games, done)
            Scheduler(store, settings, executor, hosting, progress.finished).play(pairings)
        return failures

    def _try_start(self, entrant: Entrant, executor: GameExecutor) -> Failure | None:
        """Why a bot fails to start twice, if it does. One that hangs would delay every game."""
        for _ in range(2):
            check = check_bot(self.game.spec, entrant, self.folder, self._hosting, 1, executor)
            if check.passed or not check.faults[0][0].at_start:
                return None
        gone, record = check.faults[0]
        return Failure(gone, record.logs[gone.seat])

    def _pairing(self, name: str, tallies: Mapping[int, Tally]) -> Pairing:
        house, first_id = range(len(self.settings.entrants)), self.ids_of(name).start
        seated = [len(house) + self._numbers[name] - 1, *house]
        tally = tallies.get(first_id) or Tally(first_id, seated)
        return Pairing(tally, self.game.sides, iter(self._starts))

    def ids_of(self, name: str) -> range:
        first = self._numbers[name] * IDS_A_BOT + 1
        return range(first, first + self.settings.games)

    def seats_in(self, game_id: int) -> list[int]:
        """The seats of the bot that is being graded, in one game."""
        sides = self.game.sides
        number, place = divmod(game_id % IDS_A_BOT - 1, sides)
        own = seatings(list(range(sides)), sides, number)[place].index(0)
        return [seat for seat, team in enumerate(self.game.teams) if team == own]

    def games_of(self, store: Store, name: str) -> list[GameRecord]:
        records = list(store.games(self.ids_of(name)))
        if len(records) < self.settings.games:
            raise InputError(f"games of {name} in {self.folder} are damaged. Add: --again {name}")
        return records

    def analyses(self, ids: list[int], workers: int | None) -> Iterator[Analysis]:
        """The analyses of these games. Each is made once, and stored beside its game."""
        if ids:
            yield from (analysis for _, analysis in analyze(self.folder, ids, workers=workers))


def _is_same(stored: Submission | None, entrant: Entrant) -> bool:
    """Whether the bot is unchanged. Its path does not count, since each download has another."""
    return stored is not None and replace(stored.entrant, spec=entrant.spec) == entrant


def _enter(store: Store, entrants: list[Entrant]) -> None:
    names = [each.entrant.name for each in store.submissions()]
    for number, entrant in enumerate(entrants, len(names) + 1):
        version = names.count(entrant.name) + 1
        store.put_submission(Submission(number, version, now().isoformat("T", "seconds"), entrant))


def _house(against: str | None, game: Game, folder: Path, out: Path) -> tuple[str, list[Entrant]]:
    """The opponent's spec, and an entrant for each side that it plays."""
    if game.sides == 1:
        if against:
            raise InputError(f"{game.name} is played alone, so leave out the key against.")
        return "", []
    if not against:
        raise InputError('it needs an opponent, as in: against = "greedy"')
    entrant = resolve(against, game, folder, out).entrant
    if entrant.is_human:
        raise InputError("a grading plays by itself, so human cannot be its opponent.")
    if _lacks_a_budget(entrant):
        against, entrant = _with_budget(against, game, folder, out)
    labels = ["house" if game.sides == 2 else f"house {n}" for n in range(1, game.sides)]
    return against, [replace(entrant, name=f"{entrant.name} ({label})") for label in labels]


def _lacks_a_budget(entrant: Entrant) -> bool:
    """Whether it is one of our searches, perhaps with a teacher's heuristic, and has no limit."""
    if (bot := entrant.bot) is None:
        return entrant.clock is not None
    return bot.search not in ("", "greedy") and not {"depth", "nodes"} & dict(bot.options).keys()


def _with_budget(spec: str, game: Game, folder: Path, out: Path) -> tuple[str, Entrant]:
    """Give a search a fixed budget. On a clock, a busy machine would weaken it for some teams."""
    for budget in [_EXPERT_BUDGET] if spec.lower().startswith("expert") else _BUDGETS:
        fixed = f"{spec}{',' if ':' in spec else ':'}{budget}"
        with contextlib.suppress(InputError):
            if not _lacks_a_budget(entrant := resolve(fixed, game, folder, out).entrant):
                return fixed, entrant
    raise InputError(
        f"{spec} thinks by the clock, so teams would not meet the same opponent. "
        "Give it a fixed budget; `arena list` shows its options."
    )
