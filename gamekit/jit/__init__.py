"""The tools with which rules and searches are compiled. `docs/architecture.md` is their guide."""

from gamekit.jit.bits import lowest, members, mix, nth_member, popcount
from gamekit.jit.kernels import Kernel, Position, Positions, kernel
from gamekit.jit.memory import RecordType, RowType, clear, copy_into, duplicate, scratch, words_of
from gamekit.jit.objects import Compiled, Constant, inline
from gamekit.jit.rng import RNG, Rng, below, new_rng, uniform

__all__ = [
    "RNG",
    "Compiled",
    "Constant",
    "Kernel",
    "Position",
    "Positions",
    "RecordType",
    "Rng",
    "RowType",
    "below",
    "clear",
    "copy_into",
    "duplicate",
    "inline",
    "kernel",
    "lowest",
    "members",
    "mix",
    "new_rng",
    "nth_member",
    "popcount",
    "scratch",
    "uniform",
    "words_of",
]
