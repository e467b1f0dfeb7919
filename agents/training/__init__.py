"""Training a network by self-play. `docs/training.md` gives the method."""
