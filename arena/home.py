"""Where Arena is installed, and how it starts its own processes."""

import atexit
import contextlib
import gc
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
"""The folder that holds our packages: a checkout, or site-packages."""

CONFIGS = next(path for path in (ROOT / "arena/configs", ROOT / "configs") if path.is_dir())

ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS"), "1"
)


@contextlib.contextmanager
def own_packages_first() -> Iterator[None]:
    """Keep a student's own `isolation/` or `agents/` from being imported in place of ours."""
    sys.path.insert(0, str(ROOT))
    try:
        yield
    finally:
        sys.path.remove(str(ROOT))


def spare_the_collector() -> None:
    """Collect garbage seldom, and not at exit. Call it only in a process of Arena's own.

    Numba has so many objects that searching them takes a quarter of a short run.
    """
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)


def python_command(module: str, python: str | None = None) -> list[str]:
    """The command that runs `module.main()`, with the working folder kept off the path.

    Another interpreter, `python`, looks in its own libraries first and then in Arena's folder. If
    it has our version of Python, it also falls back on the libraries of our environment.
    """
    setup = f"sys.path.insert(0, {str(ROOT)!r})"
    if python:
        ours = [str(ROOT), sysconfig.get_path("purelib"), sysconfig.get_path("platlib")]
        setup = (
            f"sys.path += {ours!r}[: 3 if sys.version_info[:2] == {sys.version_info[:2]} else 1]"
        )
    return [
        python or sys.executable,
        "-P",
        "-c",
        f"import sys; {setup}; import {module}; {module}.main()",
    ]
