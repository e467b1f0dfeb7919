"""The agent that searches with a trained network."""

from pathlib import Path
from typing import Annotated

from msgspec import Meta

from agents.agent import Agent, Megabytes
from gamekit.game import Game
from gamekit.options import Options
from gamekit.tensors import player_file
from gamekit.turn import Turn


class AlphaZeroOptions(Options, frozen=True):
    net: Annotated[str, Meta(description="a training run's folder, or a net's file")] | None = None
    simulations: (
        Annotated[int, Meta(ge=0, le=10**9, description="simulations a move; 0 is the bare policy")]
        | None
    ) = None
    batch: Annotated[int, Meta(ge=1, le=1024, description="leaves to evaluate at once")] = 16
    exploration: Annotated[float, Meta(ge=0, le=100, description="the constant of PUCT")] = 0.8
    playouts: Annotated[int, Meta(ge=0, le=10_000, description="playouts at each leaf")] = 0
    mix: Annotated[float, Meta(ge=0, le=1, description="their share of a leaf's value")] = 0.5
    patterns: (
        Annotated[str, Meta(description="a run's patterns for the playouts to follow")] | None
    ) = None
    priors: Annotated[bool, Meta(description="false leaves the search only the value")] = True
    memory: Megabytes = 64


class AlphaZero(Agent):
    """Tree search guided by a policy and value network; by default, one of Arena's own."""

    Options = AlphaZeroOptions

    def __init__(self, game: Game, options: AlphaZeroOptions) -> None:
        # torch takes a second to import, and `arena list` should not wait for it.
        from agents.neural.match_search import MatchSearch  # noqa: PLC0415

        super().__init__(game, options)
        self.needs_clock = options.simulations is None
        self._search = MatchSearch(game, options)

    @classmethod
    def files(cls, options: AlphaZeroOptions, game: Game, folder: Path) -> dict[str, Path]:
        from agents.neural.files import network_file  # noqa: PLC0415

        files = {"net": network_file(options.net and str(folder / options.net), game)}
        if options.patterns:
            files["patterns"] = player_file(folder / options.patterns)
        return files

    def think(self, turn: Turn) -> int:
        return self._search.choose(turn)
