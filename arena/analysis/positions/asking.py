"""Asking an entrant for its move in each solved position, on the terms of a real game."""

import collections
import functools
from collections.abc import Iterator
from concurrent.futures import Future
from typing import NamedTuple

from arena.analysis.positions.file import Solved
from arena.catalog import load_game
from arena.config.config import Config
from arena.play.referee import Referee
from arena.play.seeds import derive, fresh_seed
from arena.play.starts import Start
from arena.temporary import temporary_folder
from arena.tournament.check import only_entrant
from arena.tournament.executors import open_executor
from arena.tournament.fixture import Fixture
from arena.tournament.hosting import hosting_for, hosting_in
from gamekit.errors import InputError
from gamekit.game import Game
from gamekit.records import Exit, GameRecord


class Answer(NamedTuple):
    position: Solved
    action: int | None
    fault: Exit | None
    """Why there is no action."""

    @property
    def keeps_the_win(self) -> bool:
        return self.action in self.position.winning


class _OneTurn(Fixture, frozen=True):
    """A game that is broken off after the first turn beyond its opening."""

    def _attempt(self) -> GameRecord:
        game = load_game(self.game)
        game.load_all()
        referee = Referee(game, self.teams[:1] * game.seats, self.start, self.seed)
        seat = referee.state.seat
        referee.advance({seat: functools.partial(self._open_seat, game, seat)})
        return referee.record(self.id)


def ask_all(config: Config, game: Game, positions: list[Solved]) -> Iterator[Answer]:
    """Ask the config's one entrant in each position. It starts afresh, with a full clock."""
    with open_executor(config.workers, None) as executor, temporary_folder() as copies:
        game.load_all()
        if (entrant := only_entrant(config, game, copies)).is_human:
            raise InputError("only a bot or an agent can be checked.")
        hosting, seed = hosting_in(copies, hosting_for(config), [entrant]), fresh_seed()
        executor.check([entrant], hosting)
        pending: collections.deque[tuple[Solved, Future[GameRecord]]] = collections.deque()
        for position in positions:
            start, own_seed = Start(position.start, position.actions), derive(seed, position.line)
            teams = [entrant] * game.sides
            turn = _OneTurn(position.line, game.spec, teams, start, own_seed, hosting)
            pending.append((position, executor.submit(turn)))
            if len(pending) > executor.room():
                yield _answer(*pending.popleft())
        yield from (_answer(*each) for each in pending)


def _answer(position: Solved, future: Future[GameRecord]) -> Answer:
    record = future.result()
    if played := record.actions[len(position.actions) :]:
        return Answer(position, played[0], None)
    return Answer(position, None, record.exits[0])
