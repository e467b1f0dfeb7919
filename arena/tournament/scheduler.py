"""Playing a list of pairings through: only what is missing, each game stored as it ends."""

import itertools
import logging
import queue
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from dataclasses import dataclass, field

from arena.bots.gtp_seat import clock_warning
from arena.bots.launch import Hosting
from arena.catalog import load_game
from arena.config.settings import Settings
from arena.play.seeds import derive
from arena.play.sets import seatings
from arena.play.starts import Start, draw_starts
from arena.stats.tally import Tally
from arena.store import Store
from arena.tournament.executors import GameExecutor
from arena.tournament.fixture import Fixture
from gamekit.records import GameRecord


@dataclass
class Pairing:
    """Entrants who meet in sets: games from one start, with each entrant once in each place."""

    tally: Tally
    stride: int
    """How far the ids of one set are from those of the next."""
    starts: Iterator[Start]
    waiting: dict[int, GameRecord] = field(default_factory=dict)
    """Finished games by id, until their set and all before it are complete."""

    def ids(self, number: int) -> range:
        first = self.tally.first_id + number * self.stride
        return range(first, first + len(self.tally.entrants))


class Scheduler:
    def __init__(
        self,
        store: Store,
        settings: Settings,
        executor: GameExecutor,
        hosting: Hosting,
        on_game: Callable[[GameRecord], None],
        feed: str = "",
    ) -> None:
        self._store, self._settings, self._executor = store, settings, executor
        self._hosting, self._on_game, self._feed = hosting, on_game, feed
        self._game = load_game(settings.game)
        self._teams = self._game.sides
        self.sets = settings.games // self._teams
        for each in settings.entrants:
            is_engine = each.active and each.bot and each.bot.kind == "gtp"
            if is_engine and each.clock and (warning := clock_warning(each.name, each.clock)):
                logging.getLogger("arena").warning(warning)

    def play(self, pairings: list[Pairing]) -> None:
        """Play until every pairing has its sets, or the sequential test has its answer."""
        finished: queue.SimpleQueue[Future[GameRecord]] = queue.SimpleQueue()
        running: dict[Future[GameRecord], Pairing] = {}
        missing = self._missing(pairings)
        with self._store.transaction():
            for pairing in pairings:
                self._store.put_tally(pairing.tally)
        try:
            while pairings and not self._is_decided(pairings[0]):
                room = max(self._executor.room() - len(running), 0)
                for pairing, fixture in itertools.islice(missing, room):
                    future = self._executor.submit(fixture)
                    running[future] = pairing
                    future.add_done_callback(finished.put)
                if not running:
                    return
                future = finished.get()
                self._keep(running.pop(future), future.result())
        finally:
            for future in running:
                future.cancel()

    def _missing(self, pairings: list[Pairing]) -> Iterator[tuple[Pairing, Fixture]]:
        """The games that are not stored, a set of each pairing in turn, so that none lags."""
        for number in range(self.sets):
            for pairing in pairings:
                start = next(pairing.starts)
                if number < pairing.tally.sets:
                    continue
                ids = pairing.ids(number)
                stored = {record.id: record for record in self._store.games(ids)}
                if len(stored) == len(ids):  # it is read again when its turn comes to be counted
                    continue
                pairing.waiting |= stored
                seated = seatings(pairing.tally.entrants, self._teams, number)
                for game_id, entrants in zip(ids, seated, strict=True):
                    if game_id not in stored:
                        yield pairing, self._fixture(game_id, entrants, start)

    def _fixture(self, game_id: int, entrants: list[int], start: Start) -> Fixture:
        settings = self._settings
        teams = [settings.entrants[i] for i in entrants]
        seed = settings.game_seed(game_id)
        if any(entrant.is_service for entrant in teams):  # it could remember the cards
            start = next(
                draw_starts(self._game, derive(seed, "own deal"), settings.opening_plies, [])
            )
        return Fixture(
            game_id,
            settings.game,
            teams,
            start,
            seed,
            self._hosting,
            settings.on_fault,
            feed=self._feed,
        )

    def _keep(self, pairing: Pairing, record: GameRecord) -> None:
        """Store a game and count what it completes, in one transaction."""
        tally = pairing.tally
        pairing.waiting[record.id] = record
        with self._store.transaction():
            self._store.add_game(record, tally.first_id)
            counted = tally.sets
            while not self._is_decided(pairing) and self._load_set(pairing):
                records = [pairing.waiting.pop(game_id) for game_id in pairing.ids(tally.sets)]
                tally.add_set(
                    self._game, records, seatings(tally.entrants, self._teams, tally.sets)
                )
            if tally.sets > counted:
                self._store.put_tally(tally)
            if self._is_decided(pairing):
                # Games that ran ahead would make the result depend on the number of workers.
                self._store.drop_games_from(pairing.ids(tally.sets).start)
        self._on_game(record)

    def _load_set(self, pairing: Pairing) -> bool:
        """Whether the next set is complete, with games that an earlier run left included."""
        if pairing.tally.sets == self.sets:
            return False
        ids = pairing.ids(pairing.tally.sets)
        if not any(game_id in pairing.waiting for game_id in ids):
            pairing.waiting |= {record.id: record for record in self._store.games(ids)}
        return all(game_id in pairing.waiting for game_id in ids)

    def _is_decided(self, pairing: Pairing) -> bool:
        sprt = self._settings.sprt
        return sprt is not None and sprt.test(pairing.tally.outcome_counts()).decision != "continue"
