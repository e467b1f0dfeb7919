"""Where Arena is installed, and how it starts its own processes."""

import contextlib
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
"""The folder that holds our packages: a checkout, or site-packages."""

CONFIGS = next(path for path in (ROOT / "arena/configs", ROOT / "configs") if path.is_dir())


@contextlib.contextmanager
def own_packages_first() -> Iterator[None]:
    """Keep a student's own `isolation/` or `agents/` from being imported in place of ours."""
    sys.path.insert(0, str(ROOT))
    try:
        yield
    finally:
        sys.path.remove(str(ROOT))


def python_command(module: str) -> list[str]:
    """The command that runs `module.main()`, with the working folder kept off the path."""
    code = f"import sys; sys.path.insert(0, {str(ROOT)!r}); import {module}; {module}.main()"
    return [sys.executable, "-P", "-c", code]
