"""Time controls."""

import re

import msgspec

from gamekit.errors import InputError

_SECONDS_IN = {"ms": 0.001, "s": 1, "sec": 1, "m": 60, "min": 60, "h": 3600}
_DURATION = re.compile(rf"\s*(\d+\.?\d*|\.\d+)\s*({'|'.join(_SECONDS_IN)})\s*", re.ASCII)
SHORTEST, LONGEST = 0.001, 7 * 24 * 3600


class Clock(msgspec.Struct, frozen=True):
    """`seconds` for each move; or, with an increment, for the game, plus that after each move.

    >>> Clock.parse("150 ms"), str(Clock.parse("1m+0.5s"))
    (Clock(seconds=0.15, increment=None), '60s+500ms')
    """

    seconds: float
    increment: float | None = None

    @classmethod
    def parse(cls, text: str) -> "Clock":
        matches = [_DURATION.fullmatch(part) for part in text.lower().split("+", 1)]
        durations = [_seconds(match) for match in matches if match]
        if len(durations) < len(matches):
            raise InputError(
                f'"{text}" is not a time. Write a time for each move, such as 150ms or 2s, or a '
                "total and an increment, such as 60s+1s. The units are ms, s, m and h."
            )
        if durations[0] < SHORTEST or max(durations) > LONGEST:
            raise InputError(f'the time "{text}" is out of range: it takes from 1ms to 168h.')
        return cls(*durations)

    def __str__(self) -> str:
        parts = [self.seconds] if self.increment is None else [self.seconds, self.increment]
        return "+".join(f"{part * 1000:g}ms" if 0 < part < 1 else f"{part:g}s" for part in parts)

    def after_move(self, left: float, spent: float) -> float:
        """The time for the next move, when this one began with `left` and took `spent`."""
        return self.seconds if self.increment is None else max(left - spent, 0) + self.increment


DEFAULT_CLOCK = Clock(0.15)


def parse_seconds(option: str, text: str) -> float:
    """The length of time that an option was given. Unlike a clock, it can have no increment.

    >>> parse_seconds("--deadline", "1.5m")
    90.0
    """
    match = _DURATION.fullmatch(text.lower())
    if not (match and SHORTEST <= _seconds(match) <= LONGEST):
        raise InputError(
            f'"{text}" is not a time for {option}, which takes one from 1ms to 168h, such as 90s.'
        )
    return _seconds(match)


def _seconds(duration: re.Match[str]) -> float:
    return round(float(duration[1]) * _SECONDS_IN[duration[2]], 6)
