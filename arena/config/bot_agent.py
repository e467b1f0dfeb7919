"""`arena.load_agent`: anything that can be entered in a tournament, as an object to ask."""

import contextlib
import math
import operator
import weakref
from pathlib import Path
from typing import TYPE_CHECKING

from arena import catalog
from arena.bots.launch import Hosting
from arena.bots.seats import open_bot_seat
from arena.config.entrants import is_built_in, resolve
from arena.play.seat import Forfeit, Request, Seat
from arena.temporary import temporary_folder
from gamekit.errors import InputError
from gamekit.game import Game
from gamekit.turn import Turn

if TYPE_CHECKING:
    from agents.agent import Agent


def load_agent(spec: str | Path, game: Game, *, sandbox: bool = True) -> "Agent | BotAgent":
    """A new agent for `game`, from a spec such as `mcts:simulations=1000` or `mine.py:w=2`."""
    if isinstance(spec, str) and is_built_in(spec):
        return catalog.load_agent(spec, game)
    return BotAgent(str(spec), game, Hosting(sandbox=sandbox))


class BotAgent:
    """A bot in a process of its own, so its modules, files and endless loops stay its own.

    Each seat has a process, which lasts as long as each turn continues the game of the one before.
    """

    def __init__(self, spec: str, game: Game, hosting: Hosting) -> None:
        self.game, self._hosting = game, hosting
        self._seats: dict[int, Seat] = {}
        self._histories: dict[int, list[int]] = {}
        held = contextlib.ExitStack()
        copies = held.enter_context(temporary_folder())
        held.callback(_close_all, self._seats)
        self.close = weakref.finalize(self, held.close)
        """End the bot's processes now, and not only once this object is dropped."""
        self._entrant = resolve(spec, game, Path(), copies).entrant
        self._home = copies / self._entrant.home
        game.load_all()
        try:
            self._open(0, seed=0)
        except Forfeit as forfeit:
            raise self._failure(forfeit, 0) from None

    def choose(self, turn: Turn) -> int:
        """Ask the bot. If the turn has no time limit, it gets its default clock of a tournament."""
        assert self._entrant.clock
        seconds = turn.time_left()
        seconds = self._entrant.clock.seconds if math.isinf(seconds) else seconds
        before = self._histories.get(turn.seat)
        is_new_game = before is not None and turn.history[:-1][: len(before)] != before
        self._histories[turn.seat] = turn.history[:]
        try:
            if turn.seat not in self._seats or is_new_game or before == turn.history:
                self._open(turn.seat, turn.rng.getrandbits(63))
            request = Request(turn.observed, turn.history, seconds, turn.increment)
            reply = self._seats[turn.seat].move(request)
        except Forfeit as forfeit:
            raise self._failure(forfeit, turn.seat) from None
        turn.note(**reply.notes)
        with contextlib.suppress(InputError, TypeError):
            is_name = isinstance(reply.action, str)
            action = self.game.parse_action(reply.action) if is_name else reply.action
            if operator.index(action) in turn.legal:
                return action
        raise InputError(f"{self._entrant.name} returned {reply.action!r}, which is not legal.")

    def _open(self, seat: int, seed: int) -> None:
        if seat in self._seats:
            self._seats.pop(seat).close()
        assert self._entrant.bot
        self._seats[seat] = open_bot_seat(
            self._entrant.bot, self._home, self.game, seat, seed, self._hosting
        )

    def _failure(self, forfeit: Forfeit, seat: int) -> InputError:
        log = self._seats.pop(seat).close().rstrip() if seat in self._seats else forfeit.log
        printed = "" if log in forfeit.reason else f"\nIt printed:\n{log}"
        return InputError(
            f"{self._entrant.name} failed ({forfeit.kind}): {forfeit.reason}{printed}"
        )


def _close_all(seats: dict[int, Seat]) -> None:
    while seats:
        seats.popitem()[1].close()
