"""Voiding stored games, so that they are played again."""

from collections.abc import Sequence
from pathlib import Path

from arena.store import Store
from gamekit.errors import unknown
from gamekit.records import FAULTS, GameRecord


def void_games(
    folder: Path, ids: Sequence[int] = (), *, entrant: str | None = None, forfeits: bool = False
) -> list[int]:
    """Void the games named and those of `entrant`, and return their ids.

    `forfeits` means the games that `entrant` forfeited, or without one, that anyone did.
    """

    def is_meant(record: GameRecord) -> bool:
        faulty = [record.seats[gone.seat] for gone in record.exits if gone.kind in FAULTS]
        names = faulty if forfeits else record.seats
        is_named = entrant in names if entrant else bool(names)
        return is_named and settings.still_counts(record)  # else it would not be played again

    # Opening it to read refuses a folder that holds no run, where a writer would begin one.
    with Store(folder), Store(folder, write=True) as store:
        settings = store.settings()
        names = settings.names
        if entrant and entrant not in names:
            raise unknown("entrant", entrant, dict.fromkeys(names))
        chosen = {game_id for game_id in ids if not store.awaits_replay(game_id)}
        for game_id in chosen:
            store.check_id(game_id)
        if entrant or forfeits:
            chosen |= {record.id for record in store.games() if is_meant(record)}
        with store.transaction():
            store.void(sorted(chosen))
    return sorted(chosen)
