"""Statistics of a two-entrant match, and the sequential probability ratio test.

`counts` run from worst to best for the tested side: three for single games, five for pairs.
The test is the generalised one that fishtest and fastchess use.
"""

import functools
import math
from collections.abc import Sequence
from statistics import NormalDist
from typing import Annotated, Literal

import msgspec
import numpy as np
from msgspec import Meta

from arena.stats.quantiles import Z_95
from gamekit.errors import InputError
from gamekit.options import Options

NORMALIZED_ELO = 800 / math.log(10)
_EMPTY_CELL = 0.001


class MatchStatistics(msgspec.Struct):
    score: float
    elo: float
    elo_low: float
    elo_high: float
    los: float
    """The likelihood of superiority."""
    nelo: float
    nelo_half_width: float


class Verdict(msgspec.Struct):
    llr: float
    lower: float
    upper: float
    decision: Literal["H0", "H1", "continue"]
    counts: list[int]


class Sprt(Options, frozen=True):
    elo0: Annotated[float, Meta(ge=-200, le=200, description="the lead under H0")] = 0.0
    elo1: Annotated[float, Meta(ge=-200, le=200, description="the lead under H1")] = 20.0
    alpha: Annotated[float, Meta(ge=1e-6, le=0.4, description="chance of a false H1")] = 0.05
    beta: Annotated[float, Meta(ge=1e-6, le=0.4, description="chance of a false H0")] = 0.05
    model: Literal["logistic", "normalized"] = "logistic"

    def __post_init__(self) -> None:
        if self.elo0 >= self.elo1:
            raise InputError(
                f"--sprt needs elo0 below elo1, but got {self.elo0:g} and {self.elo1:g}."
            )

    def __str__(self) -> str:
        return super().__str__() or f"elo0={self.elo0:g},elo1={self.elo1:g}"

    def test(self, counts: Sequence[int]) -> Verdict:
        lower = math.log(self.beta / (1 - self.alpha))
        upper = math.log((1 - self.beta) / self.alpha)
        llr = _log_likelihood_ratio(self, tuple(counts)) if any(counts) else 0.0
        decision: Literal["H0", "H1", "continue"]
        decision = "H1" if llr >= upper else "H0" if llr <= lower else "continue"
        return Verdict(llr, lower, upper, decision, list(counts))


def match_statistics(counts: Sequence[int]) -> MatchStatistics | None:
    """Elo and its kin by the normal approximation, or None where the counts leave it unbounded."""
    total, shares = sum(counts), np.linspace(0, 1, len(counts))
    if np.count_nonzero(counts) < 2:
        return None
    mean, deviation = _moments(shares, np.array(counts) / total)
    error = deviation / math.sqrt(total)
    if not Z_95 * error < mean < 1 - Z_95 * error:
        return None
    elo, low, high = (-400 * math.log10(1 / (mean + z * error) - 1) for z in (0, -Z_95, Z_95))
    unit = NORMALIZED_ELO / (deviation * math.sqrt(len(counts) // 2))
    los = NormalDist().cdf((mean - 0.5) / error)
    return MatchStatistics(mean, elo, low, high, los, (mean - 0.5) * unit, Z_95 * error * unit)


@functools.lru_cache(maxsize=1024)
def _log_likelihood_ratio(sprt: Sprt, counts: tuple[int, ...]) -> float:
    padded = np.where(counts, counts, _EMPTY_CELL)
    fit = _logistic_fit if sprt.model == "logistic" else _normalized_fit
    h0, h1 = (fit(padded / padded.sum(), elo) for elo in (sprt.elo0, sprt.elo1))
    return float(padded @ np.log(h1 / h0))


def _logistic_fit(seen: np.ndarray, elo: float) -> np.ndarray:
    """The likeliest distribution whose mean is the score that `elo` stands for."""
    return _likeliest(seen, np.linspace(0, 1, len(seen)) - 1 / (1 + 10 ** (-elo / 400)))


def _normalized_fit(seen: np.ndarray, elo: float) -> np.ndarray:
    """The likeliest distribution whose lead over ½, in standard deviations, `elo` stands for."""
    shares = np.linspace(0, 1, len(seen))
    lead = math.sqrt(len(seen) // 2) * elo / NORMALIZED_ELO
    fit = np.full(len(seen), 1 / len(seen))
    for _ in range(10):
        mean, deviation = _moments(shares, fit)
        spread = 1 + ((shares - mean) / deviation) ** 2
        fit, last = _likeliest(seen, shares - 0.5 - lead * deviation / 2 * spread), fit
        if np.abs(fit - last).max() < 1e-9:
            break
    return fit


def _likeliest(seen: np.ndarray, gaps: np.ndarray) -> np.ndarray:
    """The distribution that makes `seen` likeliest, among those under which `gaps` average 0."""
    from mpmath import fp  # noqa: PLC0415 (slow to import, and rarely needed)

    def mean_gap(multiplier: float) -> float:
        return sum(share * gap / (1 + multiplier * gap) for share, gap in cells)

    cells = list(zip(seen.tolist(), gaps.tolist(), strict=True))  # too few for numpy to pay
    inside = 1 - 1e-12  # Lagrange's multiplier lies between two poles
    low, high = -inside / gaps.max(), -inside / gaps.min()
    multiplier = fp.findroot(mean_gap, (low, high), "anderson", 1e-15, verify=False, maxsteps=100)
    return seen / (1 + multiplier * gaps)


def _moments(values: np.ndarray, weights: np.ndarray) -> tuple[float, float]:
    mean = float(weights @ values)
    return mean, math.sqrt(weights @ (values - mean) ** 2)
