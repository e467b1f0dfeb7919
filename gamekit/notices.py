"""News for whoever is showing progress. Importing this does not import Numba."""

from collections.abc import Callable
from contextvars import ContextVar

compiling: ContextVar[Callable[[str], None]] = ContextVar("compiling", default=lambda name: None)
"""Called with a kernel's name when it is not in the cache and starts to compile."""
