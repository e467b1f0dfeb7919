"""Sudoku in bulk: `arena generate`, and `arena solve` on a file."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from arena.cli.terminal import compile_notices, say, write_out
from gamekit.errors import InputError

if TYPE_CHECKING:
    from sudoku.game import Sudoku

DEFAULT_LIMIT = 1000


def solve_puzzles(
    game: str, file: str | None, count: bool, limit: int | None, explain: bool, workers: int | None
) -> None:
    from arena.workers import core_count
    from sudoku import answers
    from sudoku.files import open_puzzles

    counting = count or limit is not None
    if counting and explain:
        raise InputError("give --count or --explain, not both.")
    path = None if file is None or file == "-" else Path(file)
    with compile_notices():
        sudoku = _sudoku(game)
        solver = sudoku.solver
    total = malformed = 0
    with open_puzzles(path) as puzzles:
        most = limit or (DEFAULT_LIMIT if counting else 1)
        for batch in solver.stream(puzzles, most, workers or core_count()):
            for line, reason in batch.malformed.values():
                say(f"{path or 'input'}, line {line}: {reason}.", err=True)
            if explain:
                write_out(f"{line}\n" for line in answers.explained_lines(solver.grid, batch))
            else:
                write_out([(answers.counts if counting else answers.solutions)(batch)])
            total += len(batch.counts)
            malformed += len(batch.malformed)
    if not total:
        raise InputError(f"{path or 'the input'} holds no {sudoku.size}x{sudoku.size} puzzles.")
    if malformed:
        sys.exit(2)


@click.command()
@click.argument("game")
@click.option("--count", type=click.IntRange(1, 10**9), default=1, metavar="N", help="[1]")
@click.option("--seed", type=int, help="Makes the puzzles repeatable.  [random]")
def generate(game: str, count: int, seed: int | None) -> None:
    """Print new Sudoku puzzles, each with exactly one solution."""
    from arena.play.seeds import derive, fresh_seed

    seed = fresh_seed() if seed is None else seed
    with compile_notices():
        sudoku = _sudoku(game)
        sudoku.start(0)
    starts = (sudoku.start(derive(seed, "puzzle", number)) for number in range(count))
    write_out(f"{sudoku.setup_of(start)['puzzle']}\n" for start in starts)


def _sudoku(spec: str) -> "Sudoku":
    from arena.catalog import load_game
    from sudoku.game import Sudoku

    if not isinstance(game := load_game(spec), Sudoku):
        raise InputError(f"{game.name} has no puzzles. Choose from: sudoku, with any options.")
    return game
