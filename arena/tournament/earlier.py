"""A run's standings as they were earlier, had its games ended in the order of their ids."""

import bisect
import itertools

from arena.catalog import load_game
from arena.stats.tally import Tally
from arena.store import Store
from arena.tournament.standings import Standings, compute_standings
from gamekit.records import GameRecord


def first_uncounted(store: Store) -> int:
    """The lowest id that is not in the standings: in a run in play, the set that is next to end."""
    with store.snapshot():
        counted = set(itertools.chain.from_iterable(store.counted_games().values()))
    return next(game_id for game_id in itertools.count(1) if game_id not in counted)


class EarlierStandings:
    """Keeps its counts between calls, so that going forward through a run reads each game once."""

    def __init__(self, store: Store) -> None:
        self._store, settings = store, store.settings()
        self._game, self._names = load_game(settings.game), settings.names
        self._voided = 0
        self._counts: dict[int, tuple[Tally, int]] = {}
        """By pairing, a tally of its first games, and how many those are."""

    def before(self, game_id: int) -> Standings:
        """The standings from the whole sets among the games with lower ids."""
        store, tallies = self._store, []
        with store.snapshot():
            if (voided := store.count_voided()) != self._voided:
                self._voided, self._counts = voided, {}
            counted = store.counted_games()
            for stored in (each for each in store.tallies() if each.first_id < game_id):
                ids = counted[stored.first_id]
                earlier = ids[: bisect.bisect_left(ids, game_id)]
                tallies.append(stored if earlier == ids else self._tally_of(stored, earlier))
            return compute_standings(store, tallies)

    def _tally_of(self, stored: Tally, ids: list[int]) -> Tally:
        """A tally of only the first games of a pairing, which have these `ids`."""
        tally, done = self._counts.get(stored.first_id, (None, 0))
        if tally is None or done > len(ids):
            tally, done = Tally(stored.first_id, stored.entrants), 0
        size = len(tally.entrants)
        end = len(ids) - len(ids) % size
        for first in range(done, end, size):
            records = list(self._store.records(ids[first : first + size], GameRecord))
            if len(records) == size:  # else one is damaged
                tally.add_set(self._game, records, [self._seating(tally, r) for r in records])
        self._counts[tally.first_id] = tally, end
        return tally

    def _seating(self, tally: Tally, record: GameRecord) -> list[int]:
        """The entrant who played for each team."""
        numbers = {self._names[entrant]: entrant for entrant in tally.entrants}
        teams = self._game.teams
        return [numbers[record.seats[teams.index(team)]] for team in range(self._game.sides)]
