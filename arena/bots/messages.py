"""The JSON lines between the referee and a bot. `docs/protocol.md` is their reference."""

from typing import Any, Literal

import msgspec
from msgspec import UNSET, UnsetType

from gamekit.records import Ending

MAX_LINE_BYTES = 1 << 16
MAX_LINES_A_MOVE = 100_000
LOG_BYTES = 4000

Event = Literal["borrowed", "compiling", "interrupted"]
"""What a Python bot's process reports of its own accord."""

INTERRUPT = b"\n"
"""Where there are no signals, this line tells a Python bot that its time is up."""

NOTICES = 63
"""In a bot's process on Linux, the descriptor of a socket that takes the notices below."""
HANDED_OVER = b"H"
"""Sent just before the bot's code runs, so any failure before it is the host's."""
TRACE_ME = b"T"
"""Asks the referee to trace the process, so that it may fork and send signals."""


class Say(msgspec.Struct, omit_defaults=True):
    """Any line from a bot. It has one of `ready`, `propose`, `action`, `fault` and `event`."""

    ready: bool = False
    propose: int | str | UnsetType | None = UNSET
    action: int | str | UnsetType | None = UNSET
    notes: dict[str, Any] = {}
    fault: Ending | None = None
    reason: str = ""
    event: Event | None = None
