"""What the referee needs of whoever sits in a seat."""

from typing import Any, NamedTuple, Protocol

from gamekit.records import Ending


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


class Forfeit(Exception):  # noqa: N818 (a result, not an error)
    """The seat's game ends here."""

    def __init__(self, kind: Ending, reason: str, *, stalled: bool = False) -> None:
        """`stalled` says that this machine stood still meanwhile, so the bot may be blameless."""
        super().__init__(kind, reason)
        self.kind, self.reason, self.stalled = kind, reason, stalled


def overrun(used: float, left: float) -> str:
    return f"used {used * 1000:.1f} ms with {left * 1000:.1f} ms left"


class Seat(Protocol):
    def move(self, request: Request) -> Reply:
        """Get an action in time, or the last one proposed in time, or raise `Forfeit`."""

    def close(self) -> str:
        """Release the seat, and return the end of what it printed."""
