"""A broken promise, told with the position in which it shows."""

import contextlib
from collections.abc import Iterator
from typing import NamedTuple, NoReturn

from gamekit.errors import CodeError
from gamekit.game import Game
from gamekit.state import State

_ACTIONS_SHOWN = 200


class ConformanceError(CodeError, AssertionError):
    """A game breaks the contract that searches and the referee rely on."""


class Place(NamedTuple):
    """A position, with the way to reach it."""

    game: Game
    seed: int
    actions: tuple[int, ...]
    data: bytearray

    @classmethod
    def of(cls, state: State, seed: int) -> "Place":
        return cls(state.game, seed, tuple(state.history), state.data[:])

    def __str__(self) -> str:
        game = self.game
        names = [game.action_names[action] for action in self.actions[:_ACTIONS_SHOWN]]
        more = " ..." * (len(self.actions) > _ACTIONS_SHOWN)
        text = f"after {' '.join(names)}{more}" if names else "at the start"
        with contextlib.suppress(Exception):  # the fault may lie in just this code
            if game.start(self.seed).data != game.start(self.seed + 1).data:
                text += f", from seed {self.seed}"
            return f"{text}:\n{State(game, self.data)}"
        return text

    def require(self, promise: object, complaint: str) -> None:
        if not promise:
            self.fail(complaint)

    def fail(self, complaint: str) -> NoReturn:
        raise self.fault(f"{title_of(self.game)}: {complaint}")

    def fault(self, message: str) -> ConformanceError:
        return ConformanceError(f"{message}\nThe position {self}")

    @contextlib.contextmanager
    def blamed(self) -> Iterator[None]:
        """Add this position to an error that the game's own code raises."""
        try:
            with self.game.file.blamed() if self.game.file else contextlib.nullcontext():
                yield
        except ConformanceError:
            raise
        except CodeError as error:
            raise self.fault(str(error)) from None


def title_of(game: Game) -> str:
    return f"{game.file.name}:{game.options}".removesuffix(":") if game.file else game.spec
