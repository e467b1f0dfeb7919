"""Running a stored game again with one bot in this process, where a debugger can reach it."""

import contextlib
import glob
import random
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from arena.bots.submissions.loading import load_bot, seed_libraries
from arena.bots.submissions.specs import Bot
from arena.catalog import load_game
from arena.config.entrants import Entrant, resolve
from arena.play.referee import replay
from arena.play.thinking import interruptible
from arena.store import open_run
from arena.temporary import temporary_folder
from arena.tournament.fixture import seat_seed
from gamekit.errors import InputError, unknown
from gamekit.game import Game
from gamekit.records import GameRecord
from gamekit.state import State
from gamekit.turn import Turn


class Answer(NamedTuple):
    state: State
    now: Any
    """What the bot returns this time."""
    then: int | None
    """What it played in the stored game; None where it forfeited."""


def rerun(folder: Path, game_id: int, label: str | None, code: str | None) -> Iterator[Answer]:
    """Ask the bot at each of its turns, with its old seed and clock; the game keeps its course.

    `code` is a bot to ask in place of the stored copy. The bot's exceptions pass through.
    """
    with open_run(folder) as run:
        settings, record = run.settings(), run.game(game_id)
    entrants = settings.entrants_in(record)
    seat = _seat_to_debug(record, entrants, label)
    game = load_game(record.game)
    bot = entrants[seat].bot
    home = folder.absolute() / entrants[seat].home
    clock = entrants[seat].clock
    assert bot and clock
    game.load_all()
    turns = list(_turns(record, seat))
    seed = seat_seed(settings.game_seed(game_id), seat)
    rng, left = random.Random(seed), clock.seconds
    with contextlib.ExitStack() as stack:
        temporary, source = stack.enter_context(temporary_folder()), None
        if code is not None:
            bot, home, source = _edited(code, game, temporary)
        own = shutil.copytree(home, temporary / "own", copy_function=shutil.copyfile)
        stack.enter_context(contextlib.chdir(own))
        seed_libraries(seed)
        choose = interruptible(load_bot(bot, source or own, game), needs_proposal=True)
        for state, then, cpu in turns:
            turn = Turn(
                game, state.observed(seat), state.history_for(seat), rng, left, clock.increment
            )
            yield Answer(state, choose(turn), then)
            left = clock.after_move(left, cpu)


def _seat_to_debug(record: GameRecord, entrants: list[Entrant], label: str | None) -> int:
    """The named bot's seat; by default one that forfeited, or else the first."""
    seats = [seat for seat, e in enumerate(entrants) if e.bot and e.bot.kind == "python"]
    if not seats:
        raise InputError(f"no Python bot played in game {record.id}.")
    named = [seat for seat in seats if label in (None, record.seats[seat])]
    if not named:
        raise unknown("Python bot", label or "", dict.fromkeys(record.seats[s] for s in seats))
    return next((gone.seat for gone in record.exits if gone.seat in named), named[0])


def _edited(code: str, game: Game, copies: Path) -> tuple[Bot, Path, Path | None]:
    """A bot, its copy, and where it lies as plain files, so that an editor's breakpoints apply."""
    entrant, name = resolve(code, game, Path(), copies)
    bot, path = entrant.bot, Path(name)
    if bot is None or bot.kind != "python":
        raise InputError(f"{code} is not a Python bot.")
    found = path if path.name == bot.file else next(path.rglob(glob.escape(bot.file)), None)
    return bot, copies / entrant.home, found and found.parents[bot.file.count("/")]


def _turns(record: GameRecord, seat: int) -> Iterator[tuple[State, int | None, float]]:
    """Each position in which the seat was asked, its action, and the time that it took."""
    exit_plies = {gone.ply for gone in record.exits if gone.seat == seat}
    for state in replay(record, before_exits=True):
        ply = len(state.history)
        if state.seat == seat and ply in exit_plies:
            yield state, None, 0.0
        elif state.seat == seat and record.opening_plies <= ply < len(record.actions):
            yield state, record.actions[ply], record.cpu[ply]
