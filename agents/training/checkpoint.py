"""A training run's folder.

Each iteration's games are a file of their own, so that saving does not rewrite the replay buffer.
Renaming `checkpoint.safetensors` into place is the one step that commits an iteration.
"""

from pathlib import Path

import msgspec

from agents.training.config import TrainingConfig, as_toml
from gamekit.errors import InputError
from gamekit.files import write_atomically
from gamekit.tensors import Arrays, load_arrays, save_arrays

CHECKPOINT_FILE, METRICS_FILE = "checkpoint.safetensors", "metrics.jsonl"
_CONFIG_TITLE = b"# Every setting of this run. `arena train` writes this file anew at each start.\n"


class Metrics(msgspec.Struct, kw_only=True):
    """One iteration. The first five count from the start of the run."""

    iteration: int
    seconds: float
    games: int
    positions: int
    simulations: int = 0
    games_per_second: float
    simulations_per_second: float
    evaluations_per_second: float
    """These three are rates while making samples."""
    policy_loss: float
    value_loss: float
    outcome_loss: float
    learning_rate: float | None = None
    accuracy: float | None = None
    """The share of held-out positions in which the policy's favourite was the action played."""
    strength: dict[str, float] = {}
    """The bare policy's mean score against each opponent, where it was measured."""


class RunState(msgspec.Struct, kw_only=True):
    config: TrainingConfig
    seed: int
    latest: Metrics | None = None
    leg_seconds: float = 0.0
    """How much of the config's minutes has been used."""
    chunks: list[tuple[int, int]] = []
    """The iterations whose games make up the replay buffer, and how many samples each has."""

    @property
    def iteration(self) -> int:
        return self.latest.iteration if self.latest else 0


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path

    def load(self) -> tuple[Arrays, RunState] | None:
        path = self.path / CHECKPOINT_FILE
        return load_arrays(path, RunState) if path.exists() else None

    def state(self) -> RunState:
        if not (stored := self.load()):
            raise InputError(f"{self.path} holds no training run: there is no {CHECKPOINT_FILE}.")
        return stored[1]

    def games_of(self, iteration: int) -> Arrays:
        """The stored games of an iteration; empty if their file is gone or damaged."""
        try:
            return load_arrays(self._chunk_path(iteration), int)[0]
        except InputError:
            return {}

    def snapshot(self, iteration: int) -> Path:
        return self.path / "nets" / f"{iteration:06}.safetensors"

    def module_copy(self, name: str) -> Path:
        """Where the run keeps the file of a user's own architecture, to resume with."""
        return self.path / "module" / name

    def commit(self, state: RunState, arrays: Arrays, games: Arrays) -> None:
        assert state.latest
        if games:
            (self.path / "window").mkdir(exist_ok=True)
            save_arrays(self._chunk_path(state.latest.iteration), games, state.latest.iteration)
        save_arrays(self.path / CHECKPOINT_FILE, arrays, state)
        with (self.path / METRICS_FILE).open("ab") as file:
            file.write(msgspec.json.encode(state.latest) + b"\n")
        needed = {self._chunk_path(iteration) for iteration, _ in state.chunks}
        for path in set((self.path / "window").glob("[0-9]*.safetensors")) - needed:
            path.unlink()

    def history(self, state: RunState) -> list[Metrics]:
        """Every iteration up to the checkpoint's, whenever the last run died."""
        path = self.path / METRICS_FILE
        *lines, _unfinished = (path.read_bytes() if path.exists() else b"").split(b"\n")
        try:
            history = [msgspec.json.decode(line, type=Metrics) for line in lines if line.strip()]
        except msgspec.DecodeError as error:
            raise InputError(f"{path} is damaged: {error}. Remove it to go on without.") from None
        if not state.latest:
            return []
        # A line is newer than the checkpoint's copy of it, since measurements come in late.
        kept = {m.iteration: m for m in history if m.iteration <= state.latest.iteration}
        kept.setdefault(state.latest.iteration, state.latest)
        return list(kept.values())

    def write_metrics(self, history: list[Metrics]) -> None:
        write_atomically(self.path / METRICS_FILE, msgspec.json.Encoder().encode_lines(history))

    def write_config(self, config: TrainingConfig) -> None:
        """A `config.toml` that the user wrote is left alone."""
        path = self.path / "config.toml"
        if path.exists() and not path.read_bytes().startswith(_CONFIG_TITLE[:-1]):
            path = self.path / "config.whole.toml"
        write_atomically(path, _CONFIG_TITLE + as_toml(config).encode())

    def _chunk_path(self, iteration: int) -> Path:
        return self.path / "window" / f"{iteration:06}.safetensors"
