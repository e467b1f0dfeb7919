"""The JSON lines between the referee and a bot. `docs/protocol.md` is their reference."""

import contextlib
from typing import Any

import msgspec
from msgspec import UNSET, UnsetType

from gamekit.records import Ending

MAX_LINE_BYTES = 1 << 16
MAX_NOTES_BYTES = 2000
MAX_NOTES_LISTS = 100  # lists and tables, which bounds their nesting too
MAX_LINES_A_MOVE = 100_000
LOG_BYTES = 4000


class Ask(msgspec.Struct):
    """A turn, as a Python bot's process receives it."""

    observed: bytearray
    history: list[int]
    seconds: float
    increment: float | None


class Say(msgspec.Struct, omit_defaults=True):
    """Any line from a bot. It has one of `ready`, `propose`, `action` and `fault`."""

    ready: bool = False
    propose: int | str | UnsetType | None = UNSET
    action: int | str | UnsetType | None = UNSET
    notes: dict[str, Any] = {}
    fault: Ending | None = None
    reason: str = ""


def plain_notes(notes: dict[str, Any]) -> dict[str, Any]:
    """An agent's notes as JSON values, unless they are over the limits."""

    def plain(value: Any) -> Any:
        return value.tolist() if hasattr(value, "tolist") else repr(value)

    if not notes:
        return {}
    with contextlib.suppress(Exception):  # a bot's own objects can raise anything
        text = msgspec.json.encode(notes, enc_hook=plain)
        if len(text) <= MAX_NOTES_BYTES and text.count(b"[") + text.count(b"{") <= MAX_NOTES_LISTS:
            return msgspec.json.decode(text, type=dict)
    return {"notes": "left out: too large, or not JSON"}
