"""Playing the games that a league lacks."""

import itertools
from pathlib import Path

from arena.catalog import load_game
from arena.config.entrants import Entrant
from arena.config.settings import Settings
from arena.league.league import terms_of
from arena.league.submitting import is_intact
from arena.play.seat import HostError
from arena.play.seeds import derive
from arena.play.starts import draw_starts
from arena.stats.tally import Tally
from arena.store import Store
from arena.tournament.executors import open_executor
from arena.tournament.hosting import hosting_in
from arena.tournament.pairings import limited
from arena.tournament.run import Progress
from arena.tournament.scheduler import Pairing, Scheduler
from arena.tournament.standings import Standings, compute_standings


def play_league(
    folder: Path,
    progress: Progress | None = None,
    *,
    workers: int | None = None,
    cluster: str | None = None,
) -> Standings:
    """Play whatever the present entrants have not yet played against each other.

    A bot whose copy is lost holds up only its own games. Then a `HostError` names it.
    """
    progress = progress or Progress()
    with Store(folder) as store:
        hosting = terms_of(store).hosting
    with open_executor(workers, cluster) as executor, Store(folder, write=True) as store:
        settings = store.settings()
        load_game(settings.game).load_all()
        executor.check(settings.entrants, hosting)
        hosting = hosting_in(folder, hosting, settings.entrants)
        progress.started(settings, folder)
        scheduler = Scheduler(store, settings, executor, hosting, progress.finished)
        pairings = _pairings(store, settings, scheduler.sets)
        lost = _lost_copies(folder, settings, pairings)
        pairings = [each for each in pairings if lost.keys().isdisjoint(each.tally.entrants)]
        stored, _ = store.count_games([pairing.tally.first_id for pairing in pairings])
        progress.planned(sum(scheduler.sets * pairing.stride for pairing in pairings), stored)
        scheduler.play(pairings)
        if lost:
            homes = ", ".join(f"{each.name} ({folder / each.home})" for each in lost.values())
            raise HostError(
                f"some games wait, since the league's copy is missing or altered for {homes}. "
                "Submit the bot again, or withdraw it"
            )
        return compute_standings(store)


def has_games_left(store: Store) -> bool:
    settings = store.settings()
    return bool(_pairings(store, settings, settings.games // settings.teams))


def _lost_copies(folder: Path, settings: Settings, pairings: list[Pairing]) -> dict[int, Entrant]:
    numbers = sorted({number for pairing in pairings for number in pairing.tally.entrants})
    entrants = {number: settings.entrants[number] for number in numbers}
    return {n: each for n, each in entrants.items() if each.home and not is_intact(folder, each)}


def _pairings(store: Store, settings: Settings, sets: int) -> list[Pairing]:
    """The unfinished pairings. Each has starts of its own, so that published ones are of no use."""
    game = load_game(settings.game)
    size = max(game.sides, 2)
    tallies = {tuple(tally.entrants): tally for tally in store.tallies()}
    after_all = max((tally.first_id + sets * size for tally in tallies.values()), default=1)
    new_ids = itertools.count(after_all, sets * size)
    active = [number for number, entrant in enumerate(settings.entrants) if entrant.active]
    pairings = []
    for seating in limited(itertools.combinations(active, size)):
        tally = tallies.get(seating) or Tally(next(new_ids), list(seating))
        if tally.sets < sets:
            seed = derive(int(settings.seed), "table", tally.first_id)
            pairings.append(
                Pairing(
                    tally, size, draw_starts(game, seed, settings.opening_plies, settings.starts)
                )
            )
    return pairings
