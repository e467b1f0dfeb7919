"""What every built-in agent is."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, ClassVar

from msgspec import Meta

from gamekit.errors import InputError
from gamekit.game import Game
from gamekit.options import Options
from gamekit.turn import Turn

Megabytes = Annotated[int, Meta(ge=1, le=32_000, description="megabytes for the search's memory")]
Heuristic = Annotated[str, Meta(description="one of the game's heuristics (default: its first)")]
Informed = Annotated[bool, Meta(description="use all that is known of the game, as `expert` does")]


class RunOptions(Options, frozen=True):
    net: Annotated[str, Meta(description="a training run's folder, or its file")] | None = None


class Agent:
    """A player for one game. `__init__` loads all that it needs, so nothing compiles on the clock.

    The first line of a subclass's docstring is what `arena list` shows.
    """

    Options: ClassVar[Any] = Options
    games: ClassVar[tuple[str, ...]] = ()
    """The names of the games that it can play, if not all."""
    needs_clock = False
    """Whether the agent would think for ever. If not, it plays unclocked by default."""

    def __init__(self, game: Game, options: Any) -> None:
        if self.games and game.name not in self.games:
            raise InputError(f"it plays only {' and '.join(self.games)}, not {game.name}.")
        self.game = game
        self.options = options

    @classmethod
    def files(cls, options: Any, game: Game, folder: Path) -> dict[str, Path]:
        """By option, the files that the agent reads. Relative paths start from `folder`."""
        return {}

    def choose(self, turn: Turn) -> int:
        # A virtual machine can stand still for 20 ms and call it CPU time. No reserve covers that
        # on a short clock, so there is a proposal from the start, and searches keep it current.
        turn.propose(turn.legal[0])
        return self.think(turn)

    def action_values(self) -> Mapping[int, float]:
        """The score that the last search expected of each action, if it weighs them all alike."""
        return {}

    def think(self, turn: Turn) -> int:
        raise NotImplementedError
