"""jass-kit 1's `base` and `player` packages, rebuilt on version 2, since PyPI lacks version 1."""
