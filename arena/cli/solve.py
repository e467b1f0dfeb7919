"""`arena solve` and `arena generate`."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from arena.cli.terminal import compile_notices, printable, write_out
from gamekit.errors import InputError

if TYPE_CHECKING:
    from agents.solver import Solution
    from gamekit.state import State
    from sudoku.game import Sudoku

DEFAULT_LIMIT = 1000


@click.command()
@click.argument("game")
@click.argument("file", required=False)
@click.option("--count", is_flag=True, help="Print each puzzle's number of solutions instead.")
@click.option(
    "--limit",
    type=click.IntRange(1, 10**9),
    metavar="N",
    help=f"Stop counting at N.  [{DEFAULT_LIMIT}]",
)
@click.option("--explain", is_flag=True, help="Name each step before the answer.")
@click.option("--workers", type=click.IntRange(1, 1024), metavar="N", help="Threads.  [one a core]")
@click.option("--moves", metavar='"A B ..."', help="Solve the position after these moves.")
@click.option("--seed", type=int, help="The deal or grid, in games that have one.")
@click.option("--puzzle", metavar="DIGITS", help="The grid that the moves start from.")
@click.option("--time", default="60s", metavar="TIME", help="Give up after this long.  [60s]")
@click.option("--memory", type=int, default=256, metavar="MB", help="For the table.  [256]")
@click.option("--json", "as_json", is_flag=True, help="Print a position's value as JSON.")
def solve(game: str, file: str | None, **options: Any) -> None:
    """Give the exact value of a position, or solve the Sudoku puzzles in FILE or on standard input.

    \b
    arena solve isolation --moves "d4 c2"
    arena solve golite:size=3,komi=0
    arena solve sudoku puzzles.txt
    arena solve sudoku:box=4x4 --count --limit 2 < puzzles.txt
    """
    from arena.catalog import load_game

    for_puzzles = {key: options.pop(key) for key in ("count", "limit", "explain", "workers")}
    has_position = any(options[key] is not None for key in ("moves", "seed", "puzzle"))
    if load_game(game).name == "sudoku" and not has_position:
        _solve_puzzles(game, file, **for_puzzles)
    elif file or any(for_puzzles.values()):
        raise InputError(
            "a file, --count, --limit, --explain and --workers are for Sudoku puzzles. "
            'Give a position as --moves "d4 c2".'
        )
    else:
        _solve_position(game, **options)


def _solve_position(
    spec: str,
    moves: str | None,
    seed: int | None,
    puzzle: str | None,
    time: str,
    memory: int,
    as_json: bool,
) -> None:
    import msgspec

    from agents.solver import UnknownError, solve
    from arena.catalog import load_game
    from arena.clocks import Clock
    from arena.play.starts import play_moves

    with compile_notices():
        game, seconds = load_game(spec), Clock.parse(time).seconds
        state = game.start(seed, **({} if puzzle is None else {"puzzle": puzzle}))
        if game.setup_of(state) and seed is None and puzzle is None:
            raise InputError(f"{game.name} starts differently in each game. Say how with --seed.")
        play_moves(state, moves or "")
        try:
            solution = solve(state, seconds, memory)
        except UnknownError as error:
            click.echo(
                '{"scores":null,"action":null,"margin":null}' if as_json else f"Unknown: {error}"
            )
            sys.exit(1)
    if as_json:
        write_out([msgspec.json.encode(solution).decode(), "\n"])
    else:
        click.echo("\n".join([str(state), "", *_describe(state, solution)]))


def _describe(state: "State", solution: "Solution") -> Iterator[str]:
    game, scores = state.game, solution.scores
    names = [game.seat_name(seat) for seat in range(game.seats)]
    if state.seat >= 0 and game.seats > 1:
        verdict = (
            {1: "wins", 0.5: "draws", 0: "loses"}.get(scores[state.seat])
            if not game.points
            else None
        )
        result = verdict or f"scores {scores[state.seat]:.1%}"
        yield f"{names[state.seat]} is to move, and {result} with best play."
    yield "Scores: " + ", ".join(f"{n} {score:.4g}" for n, score in zip(names, scores, strict=True))
    if solution.margin is not None:
        yield f"Margin: {solution.margin:+g} for {names[0]}"
    if solution.action is not None:
        is_lost = scores[state.seat] == 0 and solution.margin is None
        yield "Every move loses." if is_lost else f"Best move: {game.action_name(solution.action)}"
    if game.rules.hidden:
        yield "This holds if every hand is open."
    if max(game.teams) > 1:
        yield "This holds if each player, among equally good moves, takes the first."


def _solve_puzzles(
    game: str, file: str | None, count: bool, limit: int | None, explain: bool, workers: int | None
) -> None:
    from arena.play.pool import core_count
    from sudoku import answers
    from sudoku.files import PuzzleReader, open_puzzles

    counting = count or limit is not None
    if counting and explain:
        raise InputError("give --count or --explain, not both.")
    path = None if file in (None, "-") else Path(file or "")
    with compile_notices():
        sudoku = _sudoku(game)
        solver = sudoku.solver
    total = malformed = 0
    with open_puzzles(path) as lines:
        puzzles = PuzzleReader(sudoku.size).read(lines)
        most = limit or (DEFAULT_LIMIT if counting else 1)
        for batch in solver.stream(puzzles, most, workers or core_count()):
            for line, reason in batch.malformed.values():
                click.echo(printable(f"{path or 'input'}, line {line}: {reason}."), err=True)
            if explain:
                write_out(f"{line}\n" for line in answers.explained_lines(solver.grid, batch))
            else:
                found = (answers.count_lines if counting else answers.solution_lines)(batch)
                write_out(["\n".join(found), "\n"])
            total, malformed = total + len(batch.counts), malformed + len(batch.malformed)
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
    from arena.seeds import derive, fresh_seed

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
