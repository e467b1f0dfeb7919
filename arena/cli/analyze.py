"""`arena analyze` and `arena report`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from arena.cli.options import json_option, module_option, run_argument, workers_option
from arena.cli.terminal import compile_notices, console, say, write_json

if TYPE_CHECKING:
    from rich.table import Table

    from arena.analysis.verdicts import Accuracy, Analysis


@click.command()
@run_argument
@click.argument("ids", nargs=-1, type=int, metavar="[GAME_ID]...")
@click.option("--time", default="25ms", metavar="TIME", help="For each estimated position.  [25ms]")
@click.option("--again", is_flag=True, help="Also redo the games that were analysed before.")
@workers_option
@json_option
def analyze(
    run: Path, ids: tuple[int, ...], time: str, again: bool, workers: int | None, as_json: bool
) -> None:
    """Find the move that lost each game, and each entrant's accuracy. It resumes if stopped."""
    from arena.analysis.runs import analyze
    from arena.analysis.verdicts import accuracies
    from arena.analysis.wording import summarise
    from arena.catalog import load_game
    from arena.play.clocks import parse_seconds

    found = analyze(run, ids, seconds=parse_seconds("--time", time), workers=workers, again=again)

    def narrated() -> Iterator["Analysis"]:
        for record, analysis in found:
            lines = [gone.describe(record.seats) for gone in record.exits]
            lines += summarise(
                load_game(record.game), analysis, record.actions, record.scores, record.exits
            )
            players = " v ".join(dict.fromkeys(record.seats))
            say(f"Game {record.id}, {players}. {' '.join(lines)}")
            yield analysis

    with compile_notices():
        if as_json:
            games = [analysis for _, analysis in found]
            answer = {"games": games, "entrants": accuracies(games)}
            write_json(answer)
            return
        console().print(_table(accuracies(narrated())))
    say(f"To see the marks on the board: arena report {run}", err=True)


def _table(rows: list["Accuracy"]) -> "Table":
    from rich import box
    from rich.table import Column, Table

    headers = "Accuracy", "Moves", "Mistakes", "Games thrown", "Estimated"
    table = Table("Entrant", *(Column(h, justify="right") for h in headers), box=box.SIMPLE_HEAD)
    for row in rows:
        accuracy = "" if row.accuracy is None else f"{row.accuracy:.1%}"
        counts = (f"{count:,}" for count in (row.moves, row.mistakes, row.games_thrown))
        table.add_row(row.name, accuracy, *counts, f"{row.estimated / max(row.moves, 1):.0%}")
    return table


@click.command()
@click.argument("runs", nargs=-1, required=True, type=click.Path(path_type=Path), metavar="RUN...")
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="[RUN/report.html, or comparison.html]",
)
@click.option(
    "--games",
    type=click.IntRange(1, 100_000),
    metavar="N",
    help="In a comparison, games for each checkpoint.  [100]",
)
@module_option
@workers_option
def report(
    runs: tuple[Path, ...],
    out: Path | None,
    games: int | None,
    module: str | None,
    workers: int | None,
) -> None:
    """Write one HTML file that shows a tournament, a league or a training run, offline.

    Given several training runs, it compares their curves and rates their checkpoints.
    """
    from arena.pages.report import write_comparison, write_report

    with compile_notices():
        if len(runs) > 1:
            written = write_comparison(runs, out, games=games, workers=workers, module=module)
        else:
            written = write_report(runs[0], out, module=module)
    if written.left_out:
        say(written.left_out, err=True)
    say(str(written.path))
