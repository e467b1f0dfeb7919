"""Learning curves as a picture."""

import io
from pathlib import Path

from matplotlib.figure import Figure

from agents.training.checkpoint import Metrics
from gamekit.files import write_atomically


def draw_curves(path: Path, title: str, history: list[Metrics]) -> None:
    figure = Figure(figsize=(11, 6.5), layout="constrained")
    figure.suptitle(title)
    strength, policy, value, speed = figure.subplots(2, 2, sharex=True).flat
    for opponent in dict.fromkeys(name for metrics in history for name in metrics.strength):
        points = [(m.seconds / 60, m.strength[opponent]) for m in history if opponent in m.strength]
        strength.plot(*zip(*points, strict=True), marker="o", label=opponent.replace("$", r"\$"))
    minutes = [metrics.seconds / 60 for metrics in history]
    policy.plot(minutes, [metrics.policy_loss for metrics in history])
    value.plot(minutes, [metrics.value_loss for metrics in history], label="value")
    value.plot(minutes, [metrics.outcome_loss for metrics in history], label="outcome planes")
    speed.plot(minutes, [metrics.simulations_per_second for metrics in history])
    strength.set(title="Score of the bare policy", ylim=(-0.03, 1.03))
    policy.set(title="Policy loss")
    value.set(title="Value losses", xlabel="minutes")
    speed.set(title="Simulations a second", xlabel="minutes", ylim=(0, None))
    for axes in (strength, policy, value, speed):
        axes.grid(alpha=0.3)
        if axes.get_legend_handles_labels()[0]:
            axes.legend()
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=100)
    write_atomically(path, picture.getvalue())
