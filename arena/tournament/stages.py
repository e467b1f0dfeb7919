"""Playing a format's stages in turn: the rounds of a Swiss or a knockout, or all in one."""

import itertools
from collections.abc import Callable, Iterator

from arena.catalog import load_game
from arena.config.settings import Settings
from arena.play.seeds import derive
from arena.play.starts import Start, draw_starts
from arena.stats.tally import Tally
from arena.store import Store
from arena.tournament.pairings import Seating, stages
from arena.tournament.scheduler import Pairing, Scheduler


def play_stages(
    store: Store, settings: Settings, scheduler: Scheduler, on_planned: Callable[[int, int], None]
) -> None:
    """`on_planned` hears how many games each stage has, and how many of them are stored."""
    stored = {tally.first_id: tally for tally in store.tallies()}

    def void_from(first_id: int) -> None:
        """Void the stored stages from here on, which a replayed game has made obsolete."""
        with store.transaction():
            store.void_pairings_from(first_id)
        stored.clear()

    plan = stages(settings, settings.teams)
    seatings, first_id = next(plan), 1
    for stage in itertools.count():
        pairings = _lay_pairings(settings, stage, seatings, first_id)
        games = scheduler.sets * pairings[0].stride
        laid = {pairing.tally.first_id: pairing.tally.entrants for pairing in pairings}
        known = {i: t.entrants for i, t in stored.items() if first_id <= i < first_id + games}
        if stored and known != laid:
            void_from(first_id)
        for pairing in pairings:
            pairing.tally = stored.pop(pairing.tally.first_id, pairing.tally)
        on_planned(games, store.count_games(list(laid))[0])
        scheduler.play(pairings)
        first_id += games
        try:
            seatings = plan.send([pairing.tally.share() for pairing in pairings])
        except StopIteration as end:
            void_from(first_id)
            with store.transaction():
                store.put("match_points", end.value)
            return


def _lay_pairings(
    settings: Settings, stage: int, seatings: list[Seating], first_id: int
) -> list[Pairing]:
    """Give a stage's pairings their ids and starts, set by set, so that a run can be extended."""
    size, starts = len(seatings[0]), starts_of(settings, stage)
    stride = size * len(seatings)
    ids = range(first_id, first_id + stride, size)
    # Every pairing plays all of a book. Random starts differ between pairings, since sets that
    # shared them would not be independent, and the ratings' intervals would be too narrow.
    streams = itertools.tee(starts, len(ids)) if settings.starts else [starts] * len(ids)
    return [
        Pairing(Tally(pairing_id, list(seating)), stride, stream)
        for pairing_id, seating, stream in zip(ids, seatings, streams, strict=True)
    ]


def starts_of(settings: Settings, stage: int) -> Iterator[Start]:
    """The starts of a stage's sets, without end."""
    seed = derive(int(settings.seed), "stage", stage)
    return draw_starts(load_game(settings.game), seed, settings.opening_plies, settings.starts)
