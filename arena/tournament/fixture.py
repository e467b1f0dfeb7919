"""One game to be played, and the work of getting it played."""

import contextlib
import functools
import os
import time
from pathlib import Path
from typing import Any

import msgspec

from arena.bots.launch import Hosting
from arena.bots.seats import open_bot_seat
from arena.catalog import load_game, parse_spec
from arena.config import functions
from arena.config.entrants import Entrant
from arena.play.local_seat import LocalSeat
from arena.play.referee import Referee
from arena.play.seat import HostError, OnFault, Seat
from arena.play.seeds import derive
from arena.play.starts import Start
from arena.tournament.feed import Feed
from gamekit.game import Game
from gamekit.records import GameRecord

ATTEMPTS = 3
_SECONDS_TO_RECOVER = 0.25


class Fixture(msgspec.Struct, frozen=True):
    id: int
    game: str
    teams: list[Entrant]
    start: Start
    seed: int
    hosting: Hosting
    on_fault: OnFault = "forfeit"
    live: dict[str, Any] = {}
    """By version, the caller's own players, where the game is played in the caller's process."""
    feed: str = ""
    """The folder, if any, in which the moves are told as they are made."""

    def play(self) -> GameRecord:
        """Play the game, and again after a fault of the host. If that persists, raise it."""
        for attempt in range(ATTEMPTS):
            if attempt:
                time.sleep(_SECONDS_TO_RECOVER)
            try:
                return self._attempt()
            except (OSError, MemoryError) as error:  # a bot's own would have been a forfeit
                cause = str(error) or "there is not enough memory"
        raise HostError(f"game {self.id} has no result, and no bot is to blame: {cause}")

    def _attempt(self) -> GameRecord:
        game = _ready_game(self.game)
        entrants = [self.teams[team].as_it_plays() for team in game.teams]
        openers = [functools.partial(self._open_seat, game, seat) for seat in range(game.seats)]
        chance_seed = derive(self.seed, "chance")
        with contextlib.closing(Feed(self.feed, self.id)) as feed:
            referee = Referee(game, entrants, self.start, chance_seed, self.on_fault, feed.report)
            return referee.play(self.id, openers)

    def _open_seat(self, game: Game, seat: int) -> Seat:
        entrant = self.teams[game.teams[seat]]
        seed = seat_seed(self.seed, seat)
        home = Path(self.hosting.folder, entrant.home)
        if entrant.bot:
            hosting = msgspec.structs.replace(
                self.hosting, python=entrant.python or self.hosting.python
            )
            return open_bot_seat(entrant.bot, home, game, seat, seed, hosting)
        if entrant.spec == functions.SPEC:
            from arena.tournament.function_seat import FunctionSeat  # noqa: PLC0415 (slow to import)

            player = functions.load_player(home) if entrant.home else self.live[entrant.version]
            return FunctionSeat(game, player, seed, keeps_log=bool(entrant.home))
        cls, options = parse_spec("agent", entrant.spec)
        if entrant.home:
            paths = {key: str(home / key) for key in os.listdir(home)}
            options = msgspec.structs.replace(options, **paths)
        return LocalSeat(game, cls(game, options).choose, seed)


def seat_seed(seed: int, seat: int) -> int:
    return derive(seed, "seat", seat)


@functools.cache
def _ready_game(spec: str) -> Game:
    game = load_game(spec)
    game.load_all()
    return game
