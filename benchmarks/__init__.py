"""Arena timed beside its peers, in one run. `python -m benchmarks [SUITE...]`."""
