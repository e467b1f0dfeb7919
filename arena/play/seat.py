"""What the referee needs of whoever sits in a seat, and the seat of an agent in this process."""

import gc
import random
import time
import traceback
from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

from gamekit.game import Game
from gamekit.records import Ending
from gamekit.turn import Turn, cpu_time


class Request(NamedTuple):
    """All that a seat is told. It is built from `observe`, never from the true state."""

    observed: bytearray
    history: list[int]
    seconds: float
    increment: float | None


class Reply(NamedTuple):
    action: Any
    """Whatever the bot returned; the referee judges it."""
    cpu: float
    """The seconds charged to the clock."""
    wall: float
    notes: dict[str, Any]
    proposal: Any = None
    """The last action proposed before time ran out."""


class Forfeit(Exception):  # noqa: N818 (a result, not an error)
    """The seat's game ends here."""

    def __init__(self, kind: Ending, reason: str) -> None:
        super().__init__(kind, reason)
        self.kind, self.reason = kind, reason


class HostStalledError(Exception):
    """A bot was late because this machine stood still, so the game should be played again."""


class Seat(Protocol):
    def move(self, request: Request) -> Reply:
        """Ask for an action, or raise `Forfeit`."""

    def close(self) -> str:
        """Release the seat, and return the end of what it printed."""


class LocalSeat:
    """An agent in the referee's own process: one of ours, or a trusted bot under a debugger."""

    def __init__(self, game: Game, choose: Callable[[Turn], Any], seed: int) -> None:
        self._game, self._choose, self._rng = game, choose, random.Random(seed)

    def move(self, request: Request) -> Reply:
        observed, history, seconds, increment = request
        # A full collection takes longer than a short move, and the garbage is not the agent's.
        gc.disable()
        try:
            turn = Turn(self._game, observed, history, self._rng, seconds, increment)
            started, wall_started = turn.started, time.perf_counter()
            action = self._choose(turn)
            cpu, wall = cpu_time() - started, time.perf_counter() - wall_started
        except Forfeit:
            raise
        except MemoryError:
            raise Forfeit("memory", traceback.format_exc()) from None
        except Exception:
            raise Forfeit("crash", traceback.format_exc()) from None
        finally:
            gc.enable()
        return Reply(action, cpu, wall, turn.notes, turn.proposal)

    def close(self) -> str:
        return ""
