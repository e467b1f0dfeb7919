"""AdamW for the small networks that learn without torch."""

import math

import numpy as np

from gamekit.tensors import Arrays

_MOMENTUM, _MEMORY = 0.9, 0.99  # Adam's betas


class AdamW:
    """Moves the numbers of `weights`, a record of float32, in place.

    A weight whose gradients are much smaller than `least_gradient` moves in proportion to them, and
    not by a whole step. That keeps the weights of rare inputs from drifting with the noise.
    """

    def __init__(self, weights: np.ndarray, decay: float, least_gradient: float) -> None:
        self._flat, self._decay, self._floor = weights.view(np.float32), decay, least_gradient**2
        self._means, self._squares = np.zeros((2, len(self._flat)), np.float32)
        self._steps = 0

    @property
    def has_diverged(self) -> bool:
        return not np.isfinite(self._flat).all()

    def zero_gradient(self) -> np.ndarray:
        return np.zeros_like(self._flat)

    @np.errstate(all="ignore")  # the trainer reports a run that diverges
    def step(self, gradient: np.ndarray, rate: float) -> None:
        self._steps += 1
        self._means += (1 - _MOMENTUM) * (gradient - self._means)
        self._squares += (1 - _MEMORY) * (gradient**2 + self._floor - self._squares)
        self._means[np.abs(self._means) < 1e-20] = 0  # subnormal numbers are slow
        unbiased = math.sqrt(1 - _MEMORY**self._steps) / (1 - _MOMENTUM**self._steps)
        self._flat *= 1 - rate * self._decay
        self._flat -= rate * unbiased * self._means / np.sqrt(self._squares)

    def arrays(self) -> Arrays:
        return {
            "weights": self._flat,
            "means": self._means,
            "squares": self._squares,
            "steps": np.array([self._steps]),
        }

    def restore(self, arrays: Arrays) -> None:
        self._flat[:], self._steps = arrays["weights"], int(arrays["steps"][0])
        self._means[:], self._squares[:] = arrays["means"], arrays["squares"]
