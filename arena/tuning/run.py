"""Tuning an entrant by duels, and then checking the result in a match on fresh games."""

import itertools
import math
import statistics
from collections.abc import Iterator
from pathlib import Path

import msgspec
import numpy as np

from arena.bots.launch import Hosting
from arena.catalog import keep_game, load_game
from arena.config.config import Config
from arena.play.seeds import derive
from arena.play.sets import seatings
from arena.play.starts import Start, draw_starts
from arena.stats.tally import Tally
from arena.temporary import temporary_folder
from arena.tournament.executors import GameExecutor, open_executor
from arena.tournament.fixture import Fixture
from arena.tournament.hosting import hosting_for, hosting_in, keep_copies
from arena.tournament.run import Progress, new_folder
from arena.tuning.journal import PLOT_FILE, Duel, Journal
from arena.tuning.match import Match, summarise
from arena.tuning.model import Duels, Model
from arena.tuning.plan import TuningOptions, make_plan
from arena.tuning.plot import draw_tuning
from arena.tuning.space import Values, spell, with_values
from gamekit.errors import InputError
from gamekit.files import exclusive, write_atomically
from gamekit.records import FAULTS, GameRecord

DEFAULT_GAMES = 400
_ROUNDS = 16
_FEWEST_DUELS_A_ROUND, _MOST_DUELS_A_ROUND = 4, 2000


class Tuning(msgspec.Struct):
    best: Values
    start: dict[str, int | float | None]
    spec: str
    """The entrant with the best values."""
    games: int
    forfeits: int
    match: Match
    gain: bool
    """Whether the match shows, with 95% confidence, that the best values beat the starting ones."""
    folder: str
    plot: str


def tune(config: Config, options: TuningOptions, progress: Progress | None = None) -> Tuning:
    """Play what is missing of a tuning. A fault in its settings raises before any game."""
    progress = progress or Progress()
    with (
        open_executor(config.workers, config.cluster) as executor,
        temporary_folder() as copies,
    ):
        game = load_game(config.game, Path(config.folder))
        plan = make_plan(config, options, game, copies)
        entrants = [plan.tuned, plan.untuned, *filter(None, [plan.against])]
        executor.check(entrants, hosting_for(config))
        folder = config.path(config.out) if config.out else new_folder(f"tune-{game.name}")
        hosting = hosting_in(folder, hosting_for(config), entrants)
        with exclusive(folder):
            journal = Journal(folder, plan, keep_seed=config.seed is None)
            keep_copies(entrants, copies, folder)
            keep_game(game.spec, folder)
            progress.say(f"{game.spec}, tuning {plan.space}, stored in {folder}")
            progress.opened(folder)
            games = config.games or DEFAULT_GAMES
            tuner = _Tuner(journal, executor, hosting, progress)
            return tuner.run(games, options.match_games or math.ceil(games / 2), folder)


class _Tuner:
    def __init__(
        self, journal: Journal, executor: GameExecutor, hosting: Hosting, progress: Progress
    ) -> None:
        self._journal, self._executor, self._hosting = journal, executor, hosting
        self._progress, self._plan = progress, journal.plan
        self._game = load_game(self._plan.game)
        self._sides = max(self._game.sides, 2)  # in a race, two sides play one after the other

    def run(self, games: int, match_games: int, folder: Path) -> Tuning:
        space, tuning = self._plan.space, self._stored(None)
        count = max(math.ceil(games / self._sides), len(tuning))
        match_count = math.ceil(match_games / self._sides)
        stored = len(tuning) + min(len(self._stored(count)), match_count)
        self._progress.planned((count + match_count) * self._sides, stored * self._sides)
        self._search(count)
        model = self._model()
        best = space.values(model.best())
        self._progress.say(f"Checking {spell(best)} against the starting values.")
        starts = self._starts(count)
        while (left := match_count - len(self._stored(count))) > 0:
            duels = [Duel(best, None, checks=count) for _ in range(min(left, _MOST_DUELS_A_ROUND))]
            self._play(duels, starts)
        match = summarise([duel.share for duel in self._stored(count)], self._sides)
        picture = draw_tuning(self._plan, self._stored(None), model, best, match)
        write_atomically(folder / PLOT_FILE, picture)
        return Tuning(
            best=best,
            start=self._plan.start,
            spec=space.spec(best),
            games=count * self._sides,
            forfeits=sum(duel.forfeits for duel in self._journal.duels),
            match=match,
            gain=match.low > 0.5,
            folder=str(folder),
            plot=str(folder / PLOT_FILE),
        )

    def _search(self, count: int) -> None:
        space, starts = self._plan.space, self._starts(None)
        size = max(count // _ROUNDS, self._executor.room() // self._sides, _FEWEST_DUELS_A_ROUND)
        while (done := len(self._stored(None))) < count:
            model = self._model()
            if done:
                best = spell(space.values(model.best()))
                self._progress.say(f"After {done * self._sides:,} games: {best}")
            rng = np.random.default_rng(derive(int(self._plan.seed), "round", done))
            size = min(size, count - done, _MOST_DUELS_A_ROUND)
            pairs = zip(*model.propose(size, rng), strict=True)
            if self._plan.against:
                points = itertools.islice(itertools.chain(*pairs), size)
                duels = [Duel(space.values(point), None) for point in points]
            else:
                duels = [Duel(space.values(first), space.values(second)) for first, second in pairs]
            self._play(duels, starts)

    def _stored(self, checks: int | None) -> list[Duel]:
        """The duels of the search (None), or of the final match after that many of them."""
        return [duel for duel in self._journal.duels if duel.checks == checks]

    def _model(self) -> Model:
        space, duels = self._plan.space, self._stored(None)
        first = space.points([duel.first for duel in duels])
        second = None if self._plan.against else space.points([d.second or {} for d in duels])
        leads = np.array([duel.share - 0.5 for duel in duels])
        return Model(Duels(first, second, leads), space.cube.snap)

    def _starts(self, checks: int | None) -> Iterator[tuple[int, Start, int]]:
        """The number, start and seed of each duel still to come. Each match has its own."""
        seed = derive(int(self._plan.seed), "duels", checks)
        starts = enumerate(draw_starts(self._game, seed, self._plan.opening_plies, []))
        for number, start in itertools.islice(starts, len(self._stored(checks)), None):
            yield number, start, derive(seed, number)

    def _play(self, duels: list[Duel], starts: Iterator[tuple[int, Start, int]]) -> None:
        """Play a round, and store its duels in order."""
        plan, game, sides = self._plan, self._game, list(range(self._sides))
        ids, pending = itertools.count(len(self._journal.duels) * self._sides + 1), []
        for duel, (number, start, seed) in zip(duels, starts, strict=False):
            ours = with_values(plan.tuned, duel.first)
            fixed = plan.against if duel.checks is None else plan.untuned
            theirs = fixed or with_values(plan.tuned, duel.second or {})
            tables = seatings(sides, game.sides, number)
            fixtures = (
                Fixture(
                    next(ids),
                    plan.game,
                    [theirs if side else ours for side in table],
                    start,
                    derive(seed, place),
                    self._hosting,
                )
                for place, table in enumerate(tables)
            )
            pending.append((duel, tables, list(map(self._executor.submit, fixtures))))
        if not self._journal.duels:
            _refuse_a_broken_bot(future.result() for *_, futures in pending for future in futures)
        for duel, tables, futures in pending:
            records = [future.result() for future in futures]
            tally = Tally(0, sides)
            tally.add_set(game, records, tables)
            duel.share = statistics.mean(met.share for met, _ in tally.meetings if met.first == 0)
            duel.forfeits = sum(record.ending in FAULTS for record in records)
            self._journal.add(duel)
            for record in records:
                self._progress.finished(record)


def _refuse_a_broken_bot(records: Iterator[GameRecord]) -> None:
    """Some values may crash a bot. If all of the first round's do, there is nothing to tune."""
    for record in records:
        if record.ending not in FAULTS:
            return
    gone = record.exits[0]
    raise InputError(
        f"every game of the first round was forfeited. In the last, "
        f"{gone.describe(record.seats)}\n{gone.reason}"
    )
