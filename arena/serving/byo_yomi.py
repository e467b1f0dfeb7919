"""The clock that GTP describes: main time, then Canadian byo-yomi."""

from dataclasses import dataclass
from typing import NamedTuple

_USABLE = 0.8  # the rest is for lag


class TimeSettings(NamedTuple):
    """`main` seconds, and then `period` seconds for each `stones` moves."""

    main: float
    period: float
    stones: int

    @property
    def has_byo_yomi(self) -> bool:
        return self.period > 0 and self.stones > 0

    @property
    def is_limited(self) -> bool:
        """GTP spells unlimited time as a period for no stones."""
        return self.has_byo_yomi or (self.main > 0 and self.period <= 0)


@dataclass
class GoClock:
    """One player's time. We keep it ourselves, since a controller need not send `time_left`."""

    settings: TimeSettings
    left: float
    owed: int = 0
    """The stones still to be played in this period of byo-yomi; 0 during the main time."""

    def allowance(self, moves_left: int) -> float:
        """The seconds to spend on the next of about so many moves.

        >>> GoClock(TimeSettings(main=60, period=30, stones=3), left=60).allowance(24)
        10.0
        """
        if self.owed > 0:
            return _USABLE * self.left / self.owed
        _, period, stones = self.settings
        # A move that outlasts the main time runs on into the first period.
        overtime = period / stones if self.settings.has_byo_yomi else 0
        return _USABLE * (self.left / moves_left + overtime)

    def charge(self, seconds: float) -> None:
        """Account for one move."""
        self.left -= seconds
        if not self.settings.has_byo_yomi:
            return
        if self.owed <= 0 and self.left < 0:
            self.left, self.owed = self.left + self.settings.period, self.settings.stones
        if self.owed == 1:
            self.left, self.owed = self.settings.period, self.settings.stones
        elif self.owed > 1:
            self.owed -= 1
