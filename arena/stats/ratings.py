"""One Bradley-Terry fit over all results. `docs/ratings.md` explains the method.

The unit is a set, not a game: two games from one opening are not independent. Strengths are in
natural log-odds until the last step.
"""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from arena.stats.quantiles import Z_95
from arena.stats.tally import Meeting

ELO = 400 / math.log(10)
PRIOR_ELO = 500
"""The standard deviation of the normal prior on each rating."""
_PRIOR_PRECISION = (ELO / PRIOR_ELO) ** 2
# The spread of sets is estimated, starting as if from this many sets of independent games.
_PRIOR_SETS = 8


class Rating(NamedTuple):
    elo: float
    low: float
    high: float
    best_rank: int
    worst_rank: int
    group: int
    """Entrants of different groups are linked by no chain of games."""


class _Pairs(NamedTuple):
    """Sums over the sets of each pair of entrants that met."""

    first: np.ndarray
    second: np.ndarray
    sets: np.ndarray
    shares: np.ndarray
    squares: np.ndarray
    games: np.ndarray


class _Posterior:
    """The log-probability of strengths, where a set's variance is `dispersion` times p(1 - p)."""

    def __init__(self, count: int, pairs: _Pairs, dispersion: float) -> None:
        self.count, self.pairs, self.dispersion = count, pairs, dispersion

    def expected(self, strengths: np.ndarray) -> np.ndarray:
        return 1 / (1 + np.exp(strengths[self.pairs.second] - strengths[self.pairs.first]))

    def height(self, strengths: np.ndarray) -> float:
        pairs = self.pairs
        lead = strengths[pairs.first] - strengths[pairs.second]
        fit = pairs.shares @ lead - pairs.sets @ np.log1p(np.exp(lead))
        return float(fit / self.dispersion - _PRIOR_PRECISION * strengths @ strengths / 2)

    def slope(self, strengths: np.ndarray) -> np.ndarray:
        pairs = self.pairs
        surplus = (pairs.shares - pairs.sets * self.expected(strengths)) / self.dispersion
        gains = np.bincount(pairs.first, surplus, self.count)
        return gains - np.bincount(pairs.second, surplus, self.count) - _PRIOR_PRECISION * strengths

    def curvature(self, strengths: np.ndarray) -> np.ndarray:
        expected = self.expected(strengths)
        links = np.zeros((self.count, self.count))
        links[self.pairs.first, self.pairs.second] = self.pairs.sets * expected * (1 - expected)
        links = (links + links.T) / self.dispersion
        return np.diag(links.sum(axis=1) + _PRIOR_PRECISION) - links

    def peak(self, strengths: np.ndarray) -> np.ndarray:
        for _ in range(200):
            step = np.linalg.solve(self.curvature(strengths), self.slope(strengths))
            longest = np.abs(step).max()
            strengths = strengths + step / max(1, longest)
            if longest < 1e-9:
                break
        return strengths

    def reach(self, peak: np.ndarray, direction: np.ndarray, edge: float) -> float:
        """The end of an interval, as a multiple of `direction` away from the peak.

        That is where the height has fallen as far as a normal's does at `edge` standard deviations.
        """
        top, distance = self.height(peak), edge
        for _ in range(30):
            drop = max(top - self.height(peak + distance * direction), 1e-12)
            correction = edge / math.sqrt(2 * drop)
            distance *= correction**0.8  # damped, since the posterior may fall off like a cliff
            if abs(correction - 1) < 0.002:
                break
        return distance


def fit_ratings(
    count: int,
    meetings: Iterable[tuple[Meeting, int]],
    anchor: tuple[int, float] | None = None,
    *,
    one_result_a_set: bool = False,
) -> list[Rating]:
    """Rate entrants 0 to `count` - 1, around a mean of 0 or relative to an anchor's given Elo.

    `one_result_a_set` says that a set's games share their result, as the tables of a deal do.
    """
    pairs = _sum_pairs(count, meetings)
    sets = pairs.sets.sum()
    posterior = _Posterior(
        count, pairs, 1 if one_result_a_set or not sets else sets / pairs.games.sum()
    )
    strengths = posterior.peak(np.zeros(count))
    if sets:
        posterior.dispersion = _dispersion(posterior, strengths)
        strengths = posterior.peak(strengths)
    covariance = np.linalg.inv(posterior.curvature(strengths))
    # The dispersion is an estimate, so the edge lies at Student's t. With `_PRIOR_SETS` degrees of
    # freedom or more, the first two terms of its series are enough.
    edge = Z_95 + (Z_95**3 + Z_95) / (4 * (_PRIOR_SETS + max(sets - count + 1, 0)))

    origin = np.full(count, 1 / count) if anchor is None else np.eye(count)[anchor[0]]
    contrasts = np.eye(count) - origin  # [entrant]: its rating as a sum of strengths
    directions = contrasts @ covariance
    joint = directions @ contrasts.T
    errors = np.sqrt(np.maximum(np.diag(joint), 1e-24))
    below, above = (
        errors
        * [
            posterior.reach(strengths, sign * direction / error, edge) if error > 1e-9 else 0.0
            for direction, error in zip(directions, errors, strict=True)
        ]
        for sign in (-1, 1)
    )
    values = contrasts @ strengths
    is_better = _is_clearly_better(values, below, above, joint / np.outer(errors, errors))
    groups = _groups(count, pairs)
    is_better &= groups[:, None] == groups
    elos = values * ELO + (anchor[1] if anchor else 0)
    columns = (
        elos,
        elos - below * ELO,
        elos + above * ELO,
        1 + is_better.sum(axis=0),
        count - is_better.sum(axis=1),
        groups,
    )
    return [Rating(*row) for row in zip(*(column.tolist() for column in columns), strict=True)]


def _sum_pairs(count: int, meetings: Iterable[tuple[Meeting, int]]) -> _Pairs:
    rows = [(m.first, m.second, m.wins, m.draws, m.losses, sets) for m, sets in meetings]
    first, second, wins, draws, losses, sets = np.array(rows, np.int64).reshape(-1, 6).T
    games = wins + draws + losses
    share = (np.where(first < second, wins, losses) + draws / 2) / games
    keys = np.minimum(first, second) * count + np.maximum(first, second)
    unique, pair = np.unique(keys, return_inverse=True)
    sums = (np.bincount(pair, sets * term, len(unique)) for term in (1, share, share**2, games))
    return _Pairs(unique // count, unique % count, *sums)


def _dispersion(posterior: _Posterior, strengths: np.ndarray) -> float:
    """How far sets stray from the fit, as a multiple of one coin toss's variance."""
    pairs = posterior.pairs
    expected = posterior.expected(strengths)
    strayed = (pairs.squares - 2 * expected * pairs.shares + pairs.sets * expected**2).sum()
    tosses = pairs.sets @ (expected * (1 - expected))
    tosses *= max(1 - (posterior.count - 1) / pairs.sets.sum(), 0)  # the fit absorbs the rest
    prior = _PRIOR_SETS / 4
    return float((strayed + prior * posterior.dispersion) / (tosses + prior))


def _is_clearly_better(
    values: np.ndarray, below: np.ndarray, above: np.ndarray, correlation: np.ndarray
) -> np.ndarray:
    """[i, j]: whether the 95% interval of i's lead over j, built from their own, excludes zero."""
    margins = below[:, None] ** 2 + above**2 - 2 * correlation * np.outer(below, above)
    return values[:, None] - values > np.sqrt(np.maximum(margins, 0)) + 1e-9


def _groups(count: int, pairs: _Pairs) -> np.ndarray:
    """Number the connected parts of the field from 1."""
    labels, last = np.arange(count), None
    while last is None or (labels != last).any():
        last = labels.copy()
        np.minimum.at(labels, pairs.first, last[pairs.second])
        np.minimum.at(labels, pairs.second, last[pairs.first])
    return np.unique(labels, return_inverse=True)[1] + 1
