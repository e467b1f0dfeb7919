"""One page for several training runs: their curves together, and their checkpoints on one scale."""

import math
import os
import shutil
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from agents.neural.files import module_file
from agents.training.checkpoint import Metrics, RunFolder
from agents.training.config import TrainingConfig, flattened
from agents.training.curves import Chart, Points, charts, thinned
from arena.catalog import recall_game
from arena.config.config import Config
from arena.pages.rendering import render, style
from arena.temporary import temporary_folder
from arena.tournament.run import run_tournament
from arena.tournament.standings import Standing
from gamekit.errors import InputError
from gamekit.tensors import PLAYER_FILE

MAX_RUNS = 100
GAMES_FOR_A_CHECKPOINT = 100
_ENTRANTS, _MOST_OF_ONE_RUN = 24, 6


class Run(NamedTuple):
    name: str
    folder: RunFolder
    config: TrainingConfig
    history: list[Metrics]


class Rated(NamedTuple):
    run: str
    metrics: Metrics
    standing: Standing


def comparison_page(
    folders: Sequence[Path], games: int | None, workers: int | None, module: str | None
) -> str:
    """The page's HTML. Each rated checkpoint plays at least `games` games."""
    runs = _open(folders)
    specs = list(dict.fromkeys(run.config.game for run in runs))
    games = games or GAMES_FOR_A_CHECKPOINT
    ratings = _rate(runs, games, workers, module) if len(specs) == 1 else []
    return render(
        "comparison.html",
        title=f"{len(runs)} training runs",
        games=specs,
        names=[run.name for run in runs],
        minutes=max(run.history[-1].seconds for run in runs) / 60,
        charts=([_elo_chart(ratings)] if ratings else []) + _overlaid(runs),
        settings=_differences(runs),
        ratings=ratings,
        style=style(),
    )


def _open(folders: Sequence[Path]) -> list[Run]:
    """Read the runs, and name each by the part of its path that tells it from the others."""
    paths = {folder.resolve(): folder for folder in folders}
    if not 2 <= len(paths) <= MAX_RUNS:
        raise InputError(f"a comparison takes from 2 to {MAX_RUNS} different training runs.")
    shared, runs = os.path.commonpath([path.parent for path in paths]), []
    for path, typed in paths.items():
        folder = RunFolder(typed)
        state = folder.state()
        recall_game(path)
        name = path.relative_to(shared).as_posix()
        runs.append(Run(name, folder, state.config, folder.history(state)))
    return runs


def _overlaid(runs: list[Run]) -> list[Chart]:
    """A chart for each figure, with a line for each run."""
    lines: dict[tuple[str, bool], dict[str, Points]] = defaultdict(dict)
    for run in runs:
        for chart in charts(run.history):
            for label, points in chart.lines.items():
                is_named = label in chart.title.lower() and chart.title != "Value losses"
                title = chart.title if is_named else f"{chart.title}: {label}"
                lines[title, chart.is_share][run.name] = points
    return [thinned(Chart(title, found, is_share)) for (title, is_share), found in lines.items()]


def _differences(runs: list[Run]) -> dict[str, list[Any]]:
    settings = [flattened(run.config) for run in runs]
    rows = {key: [each.get(key) for each in settings] for own in settings for key in own}
    return {key: row for key, row in rows.items() if any(value != row[0] for value in row)}


def _rate(runs: list[Run], games: int, workers: int | None, module: str | None) -> list[Rated]:
    """Rate some checkpoints of each run in one round robin, and return them best first."""
    count = min(max(_ENTRANTS // len(runs), 1), _MOST_OF_ONE_RUN)
    field = [(run, metrics, path) for run in runs for metrics, path in _checkpoints(run, count)]
    spec = runs[0].config.game
    with temporary_folder() as folder:
        # Under these names, no comma or star in a path can be taken for part of a spec.
        agents = []
        for number, (run, _, path) in enumerate(field):
            shutil.copy(path, Path(folder, f"{number}.safetensors"))
            agents.append(f"{number}={run.config.bare_agent(f'{number}.safetensors')}")
            if run.config.shape.module:
                file = module_file(module, run.config.shape, run.folder.path)
                shutil.copy(file, Path(folder, "module.py"))
                agents[-1] += ",module=module.py"
        config = Config(
            game=spec,
            agents=agents,
            games=math.ceil(games / (len(field) - 1)),
            seed=0,
            workers=workers,
            folder=str(folder),
            out="run",
        )
        rows = run_tournament(config).standings
    return [Rated(field[int(row.name)][0].name, field[int(row.name)][1], row) for row in rows]


def _checkpoints(run: Run, most: int) -> list[tuple[Metrics, Path]]:
    """The latest, and others from all through the run."""
    *earlier, latest = run.history
    kept = [(m, path) for m in earlier if (path := run.folder.snapshot(m.iteration)).is_file()]
    kept.append((latest, run.folder.path / PLAYER_FILE))
    return [kept[place] for place in np.unique(np.linspace(len(kept) - 1, 0, most).astype(int))]


def _elo_chart(ratings: list[Rated]) -> Chart:
    lines, intervals = defaultdict[str, Points](list), defaultdict[str, Points](list)
    for run, metrics, row in sorted(ratings, key=lambda rated: rated.metrics.iteration):
        lines[run].append((metrics.seconds / 60, row.elo))
        intervals[run].append((row.elo_low, row.elo_high))
    return Chart("Elo, with 95% intervals", lines, intervals=intervals)
