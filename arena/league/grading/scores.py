"""A team's mean score in one test, and its confidence interval."""

import statistics
from collections.abc import Sequence
from typing import NamedTuple

from arena.stats.quantiles import Z_95, t_95, wilson_interval

_ROUNDING = 1e-9


class Score(NamedTuple):
    mean: float
    low: float
    high: float
    """With `low`, the 95% interval."""

    def reaches(self, threshold: float) -> bool:
        return self.mean >= threshold - _ROUNDING

    def is_close_to(self, threshold: float) -> bool:
        """Whether other starts might well have put it on the other side."""
        return self.low < threshold <= self.high


def score_of(scores: Sequence[float], set_size: int, *, are_shares: bool = False) -> Score:
    """Wilson's interval, at the effective sample size that the spread between sets shows.

    The games of a set share a start, so they are not independent (Korn and Graubard's design
    effect). Wins and losses never count for more than their number, but shares of points, which
    `are_shares` marks, vary much less than coin tosses and so may.

    >>> [round(figure, 2) for figure in score_of([1.0] * 40, 2)]
    [1.0, 0.91, 1.0]
    """
    sets = [statistics.fmean(scores[n : n + set_size]) for n in range(0, len(scores), set_size)]
    mean, size = statistics.fmean(sets), float(len(scores))
    if len(sets) == 1:
        return Score(mean, 0.0, 1.0)
    if (variance := statistics.variance(sets) / len(sets)) > _ROUNDING**2:
        t = t_95(len(sets) - 1)  # since the spread is itself an estimate
        effective = mean * (1 - mean) / variance * (Z_95 / t) ** 2
        size = effective if are_shares else min(effective, size)
    low, high = wilson_interval(mean, size)
    return Score(mean, min(max(low, 0.0), mean), max(min(high, 1.0), mean))
