"""`python -m arena`."""

import sys
from pathlib import Path

# Python has put the working folder first, and a student's holds an `isolation` of its own.
sys.path[0] = str(Path(__file__).parent.parent)

from arena.cli import main  # noqa: E402

main()
