"""SplitMix64: seeded random numbers for compiled code, the same on every machine."""

import hashlib
import os
import random
from typing import Annotated, Any

import numpy as np

from gamekit.jit.bits import mix
from gamekit.jit.memory import RecordType
from gamekit.jit.objects import inline

# Each number is mixed one draw ahead, so that a draw after a mispredicted branch need not wait.
RNG = np.dtype([("counter", "i8"), ("ready", "i8")])
Rng = Annotated[Any, RecordType(RNG)]


def new_rng(seed: int | None = None) -> bytearray:
    """A generator to pass to kernels. Without a seed it is unpredictable."""
    if seed is None:
        return bytearray(os.urandom(RNG.itemsize))
    return bytearray(hashlib.blake2b(b"%d" % seed, digest_size=RNG.itemsize).digest())


def rng_from(source: random.Random) -> bytearray:
    """A generator to pass to kernels, seeded from one of Python's."""
    return bytearray(source.randbytes(RNG.itemsize))


@inline
def _next_32_bits(rng: Rng) -> int:
    rng.counter = np.uint64(rng.counter) + np.uint64(0x9E3779B97F4A7C15)
    drawn, rng.ready = rng.ready, mix(rng.counter)
    return drawn >> 32 & 0xFFFFFFFF


@inline
def below(rng: Rng, limit: int) -> int:
    """An integer from 0 up to, and not including, `limit`, which is less than 2**31."""
    return _next_32_bits(rng) * limit >> 32


@inline
def uniform(rng: Rng) -> float:
    """A number strictly between 0 and 1."""
    return (_next_32_bits(rng) + 0.5) / 4294967296.0
