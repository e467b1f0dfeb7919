"""`np.dot` and `@`. Numba leaves them to SciPy, which takes only floats and may be absent."""

from typing import Any

import numpy as np
from numba import types
from numba.extending import overload

from gamekit.jit.frontend.checks import fail
from gamekit.jit.frontend.views import view_type
from gamekit.jit.inlining import HELPER_OPTIONS
from gamekit.jit.memory import Indexable

UNEQUAL = "the two sides of this product differ in length."
# Without this option, a function may allocate if its caller may.
_OPTIONS = {name: value for name, value in HELPER_OPTIONS.items() if name != "_nrt"}


def dot(left: Any, right: Any, number: int) -> Any:
    """A loop for two vectors, and else Numba's own product. `number` names the site."""
    raise NotImplementedError


@overload(dot, jit_options=_OPTIONS, strict=False, prefer_literal=True)
def _choose_product(left: Any, right: Any, number: Any) -> Any:
    if not (_is_vector(types.unliteral(left)) and _is_vector(types.unliteral(right))):
        are_arrays = isinstance(left, types.Array) and isinstance(right, types.Array)
        return (lambda left, right, number: np.dot(left, right)) if are_arrays else None

    def inner_product(left: Any, right: Any, number: int) -> Any:
        if len(left) != len(right):
            fail(number)
        total = 0
        for a, b in zip(left, right):  # noqa: B905 (Numba has no strict)
            total += a * b
        return total

    return inner_product if isinstance(number, types.IntegerLiteral) else None


def _is_vector(kind: Any) -> bool:
    if isinstance(kind, Indexable):
        return view_type(kind).ndim == 1
    is_flat = isinstance(kind, types.List | types.UniTuple) or getattr(kind, "ndim", 0) == 1
    return is_flat and isinstance(kind.dtype, types.Number | types.Boolean)
