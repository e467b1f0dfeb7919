"""Sets of up to 64 small integers, held as the bits of one word."""

from typing import Any, TypeVar

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import RefType, iternext_impl
from numba.core.registry import cpu_target
from numba.extending import lower_builtin, models, register_model, type_callable

from gamekit.jit.memory import primitive, words_of
from gamekit.jit.objects import inline

WORD = ir.IntType(64)
Number = TypeVar("Number", int, float)

_, _CPU, _FEATURES = cpu_target.target_context.codegen().magic_tuple()
# AMD's processors before Zen 3 run PDEP in microcode, at about eight cycles for each member.
_HAS_FAST_DEPOSIT = "+bmi2" in _FEATURES and _CPU not in ("bdver4", "znver1", "znver2")
_BYTES = np.uint64(0x0101010101010101)
_BITS_OF_BYTE = np.arange(256)[:, None] >> np.arange(8) & 1
_NTH_IN_BYTE = np.argsort(1 - _BITS_OF_BYTE, kind="stable").T.astype(np.uint8).ravel()
"""[256 * rank + byte]"""


def select(condition: int, chosen: Number, otherwise: Number) -> Number:
    """`chosen if condition else otherwise`, compiled without a branch to mispredict."""
    return chosen if condition else otherwise


@type_callable(select)
def _type_select(context: Any) -> Any:
    def typer(condition: Any, chosen: Any, otherwise: Any) -> Any:
        result = context.unify_types(types.unliteral(chosen), types.unliteral(otherwise))
        return result and result(types.boolean, result, result)

    return typer


@lower_builtin(select, types.Boolean, types.Any, types.Any)
def _select(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    result = builder.select(*args)
    result.set_metadata("unpredictable", builder.module.add_metadata([]))
    return result


@primitive
def popcount(typing: Any, bits: Any) -> Any:
    """The number of members."""
    return types.int64(types.int64), lambda context, builder, _, args: builder.ctpop(args[0])


@primitive
def lowest(typing: Any, bits: Any) -> Any:
    """The smallest member, or 64 if there is none."""
    return types.int64(types.int64), lambda context, builder, _, args: _lowest(builder, args[0])


def _lowest(builder: Any, bits: Any) -> Any:
    return builder.cttz(bits, cgutils.false_bit)


def _without_lowest(builder: Any, bits: Any) -> Any:
    return builder.and_(bits, builder.sub(bits, WORD(1)))


@inline
def nth_member(bits: int, rank: int) -> int:
    """The member that has `rank` smaller ones, or 64 if there are too few."""
    if _HAS_FAST_DEPOSIT:
        return lowest(_deposit(1 << rank, bits))
    return _nth_member_by_bytes(bits, rank)


@primitive
def _deposit(typing: Any, source: Any, mask: Any) -> Any:
    """x86's PDEP: the low bits of `source`, moved to the places of the members of `mask`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = ir.FunctionType(WORD, [WORD, WORD])
        deposit = cgutils.get_or_insert_function(builder.module, kind, "llvm.x86.bmi.pdep.64")
        return builder.call(deposit, args)

    return types.int64(types.int64, types.int64), emit


@inline
def _nth_member_by_bytes(bits: int, rank: int) -> int:
    """Broadword selection: find the member's byte from running counts, and then look it up."""
    word = np.uint64(bits)
    counts = word - (word >> np.uint64(1) & _BYTES * np.uint64(0x55))
    pairs = _BYTES * np.uint64(0x33)
    counts = (counts & pairs) + (counts >> np.uint64(2) & pairs)
    running = (counts + (counts >> np.uint64(4)) & _BYTES * np.uint64(0x0F)) * _BYTES
    signs = _BYTES << np.uint64(7)
    start = 8 * popcount((np.uint64(rank) * _BYTES | signs) - running & signs) & 63
    rank_in_byte = rank - (np.int64(running) << 8 >> start) & 7
    member = start + _NTH_IN_BYTE[np.uint64(rank_in_byte << 8 | bits >> start & 0xFF)]
    return select(rank < popcount(bits), member, 64)


class _Members(types.SimpleIteratorType):
    def __init__(self) -> None:
        super().__init__("Members", types.int64)


@register_model(_Members)
class _MembersModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Members) -> None:
        super().__init__(manager, kind, WORD.as_pointer())


@primitive
def members(typing: Any, bits: Any) -> Any:
    """Iterate over the members, smallest first."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return cgutils.alloca_once_value(builder, args[0])

    return _Members()(types.int64), emit


@lower_builtin("iternext", _Members)
@iternext_impl(RefType.UNTRACKED)
def _next_member(context: Any, builder: Any, signature: Any, args: Any, result: Any) -> None:
    bits = builder.load(args[0])
    result.set_valid(cgutils.is_not_null(builder, bits))
    result.yield_(_lowest(builder, bits))
    builder.store(_without_lowest(builder, bits), args[0])


@inline
def shifted_right(word: int, bits: int) -> int:
    """A logical shift: unlike `>>`, it fills with zeros and not with the sign bit."""
    return np.int64(np.uint64(word) >> np.uint64(bits))  # type: ignore[return-value]


@inline
def mix(word: int) -> int:
    """Scramble a word so that each bit depends on all: the finaliser of SplitMix64."""
    x = np.uint64(word)
    x = (x ^ (x >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64(x ^ (x >> np.uint64(31)))  # type: ignore[return-value]


@inline
def hash_bytes(row: Any, count: int) -> int:
    """A hash of the first `count` elements of a row of bytes."""
    words, result = words_of(row), 0
    for i in range(count >> 3):
        result ^= mix(words[i] ^ mix(i + 1))
    for i in range(count & ~7, count):
        result = mix(result ^ row[i])
    return result
