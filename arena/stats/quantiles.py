"""How far a 95% interval reaches to each side."""

import functools
import math
from statistics import NormalDist

Z_95 = NormalDist().inv_cdf(0.975)
"""Where the variance is known."""


@functools.cache
def t_95(degrees_of_freedom: int) -> float:
    """Student's t, for where the variance is itself estimated.

    >>> round(t_95(1), 3), round(t_95(10), 3)
    (12.706, 2.228)
    """
    import mpmath  # noqa: PLC0415 (slow to import, and rarely needed)

    def coverage(t: float) -> float:
        share = t**2 / (degrees_of_freedom + t**2)
        return mpmath.betainc(0.5, degrees_of_freedom / 2, 0, share, regularized=True)

    return float(mpmath.findroot(lambda t: coverage(t) - 0.95, Z_95))


def wilson_interval(share: float, size: float) -> tuple[float, float]:
    """Wilson's interval for a share of `size` independent trials.

    >>> [round(end, 4) for end in wilson_interval(81 / 263, 263)]
    [0.2553, 0.3662]
    """
    weight = Z_95**2 / size
    centre = (share + weight / 2) / (1 + weight)
    margin = math.sqrt(weight * share * (1 - share) + weight**2 / 4) / (1 + weight)
    return centre - margin, centre + margin
