"""SplitMix64: seeded random numbers for compiled code, the same on every machine."""

import hashlib
import os
from typing import Annotated, Any

import numpy as np

from gamekit.jit.bits import mix
from gamekit.jit.memory import RecordType
from gamekit.jit.objects import inline

RNG = np.dtype([("counter", "i8")])
Rng = Annotated[Any, RecordType(RNG)]


def new_rng(seed: int | None = None) -> bytearray:
    """A generator to pass to kernels. Without a seed it is unpredictable."""
    if seed is None:
        return bytearray(os.urandom(8))
    return bytearray(hashlib.blake2b(b"%d" % seed, digest_size=8).digest())


@inline
def _next_32_bits(rng: Rng) -> int:
    rng.counter = np.uint64(rng.counter) + np.uint64(0x9E3779B97F4A7C15)
    return mix(rng.counter) >> 32 & 0xFFFFFFFF


@inline
def below(rng: Rng, limit: int) -> int:
    """An integer from 0 up to, and not including, `limit`, which is less than 2**31."""
    return _next_32_bits(rng) * limit >> 32


@inline
def uniform(rng: Rng) -> float:
    """A number strictly between 0 and 1."""
    return (_next_32_bits(rng) + 0.5) / 4294967296.0
