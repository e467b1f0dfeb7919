"""`arena positions`, and `arena check --positions`."""

import itertools
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from arena.cli.terminal import compile_notices, say, write_out
from gamekit.errors import InputError

if TYPE_CHECKING:
    from arena.analysis.positions.asking import Answer
    from gamekit.game import Game

_BOARDS_SHOWN = 5


@click.command()
@click.argument("source", metavar="GAME|RUN")
@click.option(
    "--count", type=click.IntRange(1, 10**6), default=100, metavar="N", help="The most.  [100]"
)
@click.option("--seed", type=int, help="From a game: makes them repeatable.")
@click.option("--bot", metavar="LABEL", help="From a run: whose lost games.  [the only bot's]")
@click.option("--time", default="1s", metavar="TIME", help="To solve each position.  [1s]")
def positions(source: str, count: int, seed: int | None, bot: str | None, time: str) -> None:
    """Print won positions for `arena check --positions`: random ones, or those that a bot lost.

    \b
    arena positions isolation --count 200 > won.jsonl
    arena positions runs/first --bot mine > thrown.jsonl
    """
    from arena.analysis.positions.finding import from_lost_games, from_random_games
    from arena.catalog import load_game
    from arena.play.clocks import parse_seconds
    from arena.store import FILE_NAME

    seconds, written = parse_seconds("--time", time), 0
    is_run = Path(source, FILE_NAME).exists() or ("/" in source and ".py" not in source)
    if (is_run and seed is not None) or (bot and not is_run):
        raise InputError("--seed goes with a game, and --bot with a run's folder.")
    with compile_notices():
        if is_run:
            lines = from_lost_games(source, bot, seconds)
        else:
            lines = from_random_games(load_game(source), count, seconds, seed)
        for line in itertools.islice(lines, count):
            write_out([line])
            written += 1
    say(f"{written:,} positions{' where a win was thrown away' * is_run}.", err=True)


def check_positions(spec: str, bot: str | None, file: str, options: dict[str, Any]) -> None:
    """Show each win that the bot throws away, and its score. A forfeit gives the status 1."""
    from arena.analysis.positions.asking import ask_all
    from arena.analysis.positions.file import read_positions
    from arena.catalog import load_game
    from arena.config.config import config_from_arguments

    if bot is None or options.get("games"):
        raise InputError("--positions takes a BOT to ask, and no --games.")
    config = config_from_arguments(spec, [bot], options)
    with compile_notices():
        game = load_game(config.game, Path(config.folder))
        every = read_positions(Path(file), game)
        if not (won := [position for position in every if position.winning]):
            raise InputError(f"{file} has no position with a winning move.")
        missed = faults = 0
        for answer in ask_all(config, game, won):
            if not answer.keeps_the_win:
                missed += 1
                faults += answer.fault is not None
                say(_describe(answer, game, in_full=missed <= _BOARDS_SHOWN))
    kept = len(won) - missed
    say(f"{bot} kept the win in {kept:,} of {len(won):,} won positions ({kept / len(won):.1%}).")
    if len(won) < len(every):
        say(f"Left out, since no move wins there: {len(every) - len(won):,}.")
    if faults:
        say(f"It forfeited in {faults:,}.")
        sys.exit(1)


def _describe(answer: "Answer", game: "Game", *, in_full: bool) -> str:
    position, fault = answer.position, answer.fault
    state = position.state(game)
    if answer.action is None:
        assert fault
        what = f"forfeited ({fault.kind}): {fault.reason if in_full else fault.summary}"
    else:
        what = f"played {game.action_name(answer.action)}, which throws the win away."
    winning, moves = (
        " ".join(map(game.action_name, a)) for a in (position.winning, position.actions)
    )
    source = f" ({position.source})" if position.source else ""
    line = f"Line {position.line}{source}: {game.seat_name(state.seat)} {what} Winning: {winning}"
    return f"{line}\nAfter: {moves}\n{state}\n" if in_full else line
