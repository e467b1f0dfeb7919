"""Arrays that a search can use on the clock without waiting for the operating system."""

import mmap

import numpy as np


def resident(count: int, layout: np.dtype) -> np.ndarray:
    """Zeroed records whose pages all exist already. On the clock, a first touch can take 4 ms."""
    records = np.zeros(count, layout)
    records.view(np.uint8)[:: mmap.PAGESIZE] = 0
    return records
