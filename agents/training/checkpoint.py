"""A training run's folder.

Each iteration's samples are a file of their own, so that saving does not rewrite the window.
Renaming `checkpoint.safetensors` into place is the one step that commits an iteration.
"""

from collections.abc import Iterator
from pathlib import Path

import msgspec

from agents.training.config import TrainingConfig
from agents.training.samples import Samples
from gamekit.errors import InputError
from gamekit.files import write_atomically
from gamekit.tensors import Arrays, load_arrays, save_arrays

CHECKPOINT_FILE, METRICS_FILE = "checkpoint.safetensors", "metrics.jsonl"


class Metrics(msgspec.Struct, kw_only=True):
    """One iteration. The first four count from the start of the run."""

    iteration: int
    seconds: float
    games: int
    positions: int
    games_per_second: float
    simulations_per_second: float
    evaluations_per_second: float
    """These three are rates while making samples."""
    policy_loss: float
    value_loss: float
    outcome_loss: float
    accuracy: float | None = None
    """The share of held-out positions in which the policy's favourite was the action played."""
    strength: dict[str, float] = {}
    """The bare policy's mean score against each opponent, where it was measured."""


class RunState(msgspec.Struct, kw_only=True):
    config: TrainingConfig
    seed: int
    latest: Metrics | None = None
    leg_seconds: float = 0.0
    """How much of `config.minutes` has been used."""
    chunks: list[tuple[int, int]] = []
    """The iterations whose samples make up the window, and how many each has."""


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path

    def load(self) -> tuple[Arrays, RunState] | None:
        path = self.path / CHECKPOINT_FILE
        return load_arrays(path, RunState) if path.exists() else None

    def chunks(self, state: RunState) -> Iterator[Samples]:
        for iteration, _ in state.chunks:
            yield load_arrays(self._chunk_path(iteration), int)[0]

    def commit(self, state: RunState, arrays: Arrays, samples: Samples | None) -> None:
        assert state.latest
        iteration, chunks = state.latest.iteration, state.chunks
        if samples:
            (self.path / "window").mkdir(exist_ok=True)
            save_arrays(self._chunk_path(iteration), samples, iteration)
            chunks.append((iteration, len(samples["policy"])))
        while sum(count for _, count in chunks[1:]) >= state.config.learning.window:
            del chunks[0]
        save_arrays(self.path / CHECKPOINT_FILE, arrays, state)
        with (self.path / METRICS_FILE).open("ab") as file:
            file.write(msgspec.json.encode(state.latest) + b"\n")
        needed = {self._chunk_path(iteration) for iteration, _ in chunks}
        for path in set((self.path / "window").glob("[0-9]*.safetensors")) - needed:
            path.unlink()

    def state(self) -> RunState:
        return load_arrays(self.path / CHECKPOINT_FILE, RunState)[1]

    def history(self, state: RunState) -> list[Metrics]:
        """Every iteration up to the checkpoint's, whenever the last run died."""
        path = self.path / METRICS_FILE
        *lines, _unfinished = (path.read_bytes() if path.exists() else b"").split(b"\n")
        try:
            history = [msgspec.json.decode(line, type=Metrics) for line in lines if line.strip()]
        except msgspec.DecodeError as error:
            raise InputError(f"{path} is damaged: {error}. Remove it to go on without.") from None
        latest = [state.latest] if state.latest else []
        return [m for m in history if latest and m.iteration < latest[0].iteration] + latest

    def mend_metrics(self, state: RunState) -> list[Metrics]:
        history = self.history(state)
        write_atomically(self.path / METRICS_FILE, msgspec.json.Encoder().encode_lines(history))
        return history

    def _chunk_path(self, iteration: int) -> Path:
        return self.path / "window" / f"{iteration:06}.safetensors"
