"""`arena train`."""

import contextlib
import functools
import math
import os
import shlex
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from arena.cli.options import cluster_option, workers_option
from arena.cli.terminal import compile_notices, console, printable, say

if TYPE_CHECKING:
    from rich.table import Table

    from agents.training.checkpoint import Metrics
    from arena.training.run import Training

_SECONDS_TO_BE_GONE = 0.5


@click.command()
@click.argument("config", metavar="CONFIG.toml|GAME")
@click.option("--out", required=True, metavar="DIR", help="Where to keep the run, or to resume it.")
@click.option("--minutes", metavar="N", help="How long to train.  [the config's, or 10]")
@click.option("--iterations", metavar="N", help="Train until the run has this many instead.")
@click.option("--deadline", metavar="TIME", help="End the whole command by then, as in 9m.")
@click.option("--seed", metavar="N", help="With --iterations, a run on a CPU repeats exactly.")
@click.option("--set", "settings", multiple=True, metavar="KEY=VALUE", help="Change any setting.")
@click.option("--method", metavar="NAME", help="How to learn.  [the config's, or self-play]")
@click.option("--start", metavar="RUN", help="Begin with this run's weights.")
@click.option(
    "--records", multiple=True, metavar="PATH", help="Runs, files or folders to learn from."
)
@click.option("--device", metavar="NAME", help="cpu, cuda or cuda:N.  [CUDA when present]")
@workers_option
@cluster_option
def train(
    config: str,
    out: str,
    device: str | None,
    cluster: str | None,
    deadline: str | None,
    **overrides: Any,
) -> None:
    """Train a player, by self-play or another method. The same command resumes it.

    \b
    arena train configs/train/golite-5x5.toml --minutes 2 --out runs/go5
    arena play golite:size=5 alphazero:net=runs/go5 mcts
    arena train golite --seed 1 --iterations 50 --set learning.batch=512 --out runs/b512
    arena train golite --method supervised --records games/ --out runs/imitator
    """
    with _ending_by(deadline) as ends, contextlib.ExitStack() as stack:
        from arena.training.run import open_training, read_training_config

        warn = functools.partial(say, err=True)
        with compile_notices():
            settings = read_training_config(config, **overrides)
            training = stack.enter_context(
                open_training(
                    settings, out, device=device, cluster=cluster, deadline=ends, say=warn
                )
            )
        _watch(training)
    picture = f"{out}/curves.png, or: " if Path(out, "curves.png").exists() else ""
    say(f"Learning curves: {picture}arena report {shlex.quote(out)}")
    agent, module = training.config.agent(out), training.config.shape.module
    agent += f",module={os.path.relpath(module.rpartition(':')[0])}" if module else ""
    say(f"To play it: arena play {training.config.game} {shlex.quote(agent)} mcts")


@contextlib.contextmanager
def _ending_by(deadline: str | None) -> Iterator[float]:
    """Yield the deadline as a time of `time.monotonic`, and end the process if it is overrun.

    Training stops in time by itself, but compiling cannot. A run's files survive such an end.
    """
    if deadline is None:
        yield math.inf
        return
    from arena.play.clocks import parse_seconds

    def give_up() -> None:
        say(
            f"Error: the deadline of {deadline} came too soon to finish. What was compiled or "
            "saved is kept, and the same command goes on from there.",
            err=True,
        )
        os._exit(1)

    left = parse_seconds("--deadline", deadline) - time.process_time()  # Python's start counts too
    watchdog = threading.Timer(left - _SECONDS_TO_BE_GONE, give_up)
    watchdog.start()
    try:
        yield time.monotonic() + left
    finally:
        watchdog.cancel()


def _watch(training: "Training") -> None:
    """A live table in a terminal; elsewhere, a line at each measurement."""
    from rich.live import Live

    out, trainer, config = console(stderr=True), training.trainer, training.config
    done = f", resuming after iteration {trainer.state.iteration}" if trainer.history else ""
    if trainer.schedule.is_over:
        done = f": finished after iteration {trainer.state.iteration}. Raise --iterations to go on."
    out.print(
        f"Training {config.game} by {config.method} on {training.device}{done}", soft_wrap=True
    )
    live, shown = Live(console=out, auto_refresh=False), None

    def show() -> None:
        facts = _facts(trainer.history, trainer.schedule.progress)
        if out.is_terminal:
            live.update(_table(facts), refresh=True)
        else:
            out.print("; ".join(f"{name}: {value}" for name, value in facts.items()))

    with live if out.is_terminal else contextlib.nullcontext():
        for _ in training:
            measured = sum(bool(metrics.strength) for metrics in trainer.history)
            if out.is_terminal or (measured != shown and not trainer.schedule.is_over):
                show()
            shown = measured
        show()


def _facts(history: list["Metrics"], progress: float) -> dict[str, str]:
    now = history[-1]
    strength = next((m.strength for m in reversed(history) if m.strength), {})
    accuracy = next((m.accuracy for m in reversed(history) if m.accuracy is not None), None)
    speeds = {
        "games": now.games_per_second,
        "simulations": now.simulations_per_second,
        "evaluations": now.evaluations_per_second,
    }
    losses = {"policy": now.policy_loss, "value": now.value_loss, "outcome": now.outcome_loss}
    speed = ", ".join(f"{rate:,.0f} {name}/s" for name, rate in speeds.items() if rate)
    return {
        "Progress": f"{progress:.0%}, iteration {now.iteration}, {now.games:,} games",
        **({"Speed": speed} if speed else {}),
        "Loss": ", ".join(f"{name} {loss:.3f}" for name, loss in losses.items() if loss) or "0",
        **({} if accuracy is None else {"Held-out accuracy": f"{accuracy:.1%}"}),
        **{f"Policy v {printable(name)}": f"{score:.0%}" for name, score in strength.items()},
    }


def _table(facts: dict[str, str]) -> "Table":
    from rich.table import Column, Table

    table = Table(Column(style="bold"), "", box=None, show_header=False)
    for name, value in facts.items():
        table.add_row(name, value)
    return table
