"""The result of the match that ends a tuning."""

import math
import statistics

import msgspec

from arena.stats.quantiles import Z_95


class Match(msgspec.Struct):
    """The best values against the starting ones: their share of the results, and its interval."""

    games: int
    score: float
    low: float
    high: float

    def __str__(self) -> str:
        interval = f"95% interval {self.low:.1%} to {self.high:.1%}"
        return f"{self.score:.1%} of {self.games:,} fresh games ({interval})"


def summarise(shares: list[float], games_a_duel: int) -> Match:
    """A 95% interval over the duels, since the games of one duel are not independent.

    As Agresti and Coull do, it adds two wins and two losses, so that a short run of luck proves
    nothing.
    """
    score, padded = statistics.mean(shares), [*shares, 0, 0, 1, 1]
    centre = statistics.mean(padded)
    margin = Z_95 * statistics.stdev(padded) / math.sqrt(len(padded))
    low, high = max(min(centre - margin, score), 0), min(max(centre + margin, score), 1)
    return Match(len(shares) * games_a_duel, round(score, 4), round(low, 4), round(high, 4))
