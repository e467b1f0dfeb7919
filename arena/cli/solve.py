"""`arena solve`."""

import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from arena.cli.options import json_option, workers_option
from arena.cli.puzzles import DEFAULT_LIMIT, solve_puzzles
from arena.cli.terminal import compile_notices, write_json
from gamekit.errors import InputError

if TYPE_CHECKING:
    from agents.solver import Solution
    from gamekit.state import State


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
@workers_option
@click.option("--moves", metavar='"A B ..."', help="Solve the position after these moves.")
@click.option("--seed", type=int, help="The deal or grid, in games that have one.")
@click.option("--puzzle", metavar="DIGITS", help="The grid that the moves start from.")
@click.option("--time", default="60s", metavar="TIME", help="Give up after this long.  [60s]")
@click.option("--memory", type=int, default=256, metavar="MB", help="For the table.  [256]")
@json_option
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
        solve_puzzles(game, file, **for_puzzles)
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
    from agents.solver import UnknownError, solve
    from arena.catalog import load_game, vet_game
    from arena.play.clocks import parse_seconds
    from arena.play.starts import play_moves

    with compile_notices():
        game, seconds = load_game(spec), parse_seconds("--time", time)
        vet_game(game)
        state = game.start(seed, **({} if puzzle is None else {"puzzle": puzzle}))
        if game.is_dealt and seed is None and puzzle is None:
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
        write_json(solution)
    else:
        click.echo("\n".join([str(state), "", *_describe(state, solution)]))


def _describe(state: "State", solution: "Solution") -> Iterator[str]:
    from arena.analysis.wording import RESULTS

    game, scores = state.game, solution.scores
    names = [game.seat_name(seat) for seat in range(game.seats)]
    if state.seat >= 0 and game.seats > 1:
        verdict = None if game.points else RESULTS.get(scores[state.seat])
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
    if game.sides > 2:
        yield "This holds if each player, among equally good moves, takes the first."
