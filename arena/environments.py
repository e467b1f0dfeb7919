"""The games as environments for other people's learners."""

from typing import TYPE_CHECKING

from arena.catalog import load_game
from gamekit.batch import BatchedGames
from gamekit.errors import needs_extra

if TYPE_CHECKING:
    from gamekit.pettingzoo_env import GameEnv


def batched_env(spec: str, count: int, seed: int | None = None) -> BatchedGames:
    """`count` games that numpy arrays step all at once."""
    return BatchedGames(load_game(spec), count, seed)


def pettingzoo_env(spec: str, render_mode: str | None = None) -> "GameEnv":
    """One game behind PettingZoo's turn-based (AEC) interface."""
    with needs_extra("pettingzoo"):
        from gamekit.pettingzoo_env import GameEnv  # noqa: PLC0415

    return GameEnv(load_game(spec), render_mode)
