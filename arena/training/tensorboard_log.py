"""A run's metrics as TensorBoard's event files."""

import time
from pathlib import Path

import msgspec

from agents.training.checkpoint import Metrics
from gamekit.errors import needs_extra

with needs_extra("tensorboard"):
    from tensorboard.compat.proto.event_pb2 import Event
    from tensorboard.summary.writer.event_file_writer import EventFileWriter


class TensorBoardLog:
    """Logs a step for each iteration. On resuming, the files are written anew from `history`."""

    def __init__(self, folder: Path, history: list[Metrics]) -> None:
        for old in folder.glob("events.out.tfevents.*"):
            old.unlink()
        self._writer = EventFileWriter(str(folder), flush_secs=10)
        for metrics in history:
            self.add_iteration(metrics)
            self.add_strength(metrics.iteration, metrics.strength)

    def add_iteration(self, metrics: Metrics) -> None:
        figures = msgspec.structs.asdict(metrics).items()
        numbers = {_tag(k): v for k, v in figures if k != "iteration" and type(v) in (int, float)}
        self._add(metrics.iteration, numbers)

    def add_strength(self, iteration: int, strength: dict[str, float]) -> None:
        self._add(iteration, {f"strength/{name}": score for name, score in strength.items()})

    def _add(self, step: int, figures: dict[str, float]) -> None:
        event = Event(step=step, wall_time=time.time())
        for tag, value in figures.items():
            event.summary.value.add(tag=tag, simple_value=value)
        self._writer.add_event(event)

    def close(self) -> None:
        self._writer.close()


def _tag(field: str) -> str:
    """TensorBoard groups charts by what stands before the slash."""
    if field.endswith("_loss"):
        return f"loss/{field.removesuffix('_loss')}"
    return f"{'speed' if field.endswith('_per_second') else 'run'}/{field}"
