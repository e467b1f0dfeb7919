"""One game that is not stored, refereed in the caller's own process."""

import contextlib
import random
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec
import numpy as np

from arena.catalog import load_game
from arena.config.config import Config
from arena.config.settings import resolve_settings
from arena.config.toml import convert
from arena.temporary import temporary_folder
from arena.tournament.fixture import Fixture
from arena.tournament.hosting import hosting_for, hosting_in
from arena.tournament.stages import starts_of
from gamekit.errors import InputError, unknown
from gamekit.game import Game
from gamekit.records import GameRecord

_OPTIONS = "time on_fault opening_plies book puzzles seed sandbox python memory".split()


def play_game(game: str | Game, entrants: Sequence[Any], **options: Any) -> GameRecord:
    """Play one game, with an entrant for each team in the order of play.

    An entrant is a spec, a function of the turn, a class, or `(label, entrant)`. The options are
    those of `Config` that concern one game, such as `seed` and `time`.

    >>> play_game("isolation:rows=3,cols=4", [lambda turn: turn.legal[0], "greedy"], seed=1).seats
    ['lambda', 'greedy']
    """
    for key in options.keys() - {*_OPTIONS}:
        raise unknown("option", key, _OPTIONS)
    given = {key: value for key, value in options.items() if value is not None}
    config = convert({"game": game.spec if isinstance(game, Game) else game, **given}, Config)
    live: dict[str, Any] = {}
    with temporary_folder() as copies, _random_states_kept():
        config = msgspec.structs.replace(config, agents=entrants)
        settings = resolve_settings(config, copies, live)
        teams, sides = settings.entrants, load_game(settings.game).sides
        if len(teams) != sides:
            raise InputError(
                f"a game of {settings.game} takes {sides} entrant(s), not {len(teams)}."
            )
        hosting = hosting_in(copies, hosting_for(config), teams)
        start, seed = next(starts_of(settings, stage=0)), settings.game_seed(1)
        return Fixture(1, settings.game, teams, start, seed, hosting, config.on_fault, live).play()


@contextlib.contextmanager
def _random_states_kept() -> Iterator[None]:
    """Restore the caller's `random` and numpy generators, which a function's seat seeds."""
    ours, numpys = random.getstate(), np.random.get_state()
    try:
        yield
    finally:
        random.setstate(ours)
        np.random.set_state(numpys)
