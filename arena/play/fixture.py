"""One game to be played, and the work of getting it played."""

import contextlib
import functools

import msgspec

from arena.catalog import load_agent, load_game
from arena.entrants import Entrant
from arena.play.referee import Referee
from arena.play.seat import HostStalledError, LocalSeat, Seat
from arena.play.starts import Start
from arena.seeds import derive
from gamekit.game import Game
from gamekit.records import GameRecord


class Fixture(msgspec.Struct, frozen=True):
    id: int
    game: str
    teams: list[Entrant]
    start: Start
    seed: int

    def play(self) -> GameRecord:
        game = _ready_game(self.game)
        entrants = [self.teams[team] for team in game.teams]
        seats = [
            functools.partial(open_seat, game, entrant, derive(self.seed, "seat", seat))
            for seat, entrant in enumerate(entrants)
        ]
        chance_seed = derive(self.seed, "chance")
        with contextlib.suppress(HostStalledError):
            return Referee(game, entrants, self.start, chance_seed).play(self.id, seats)
        return Referee(game, entrants, self.start, chance_seed).play(self.id, seats)


def open_seat(game: Game, entrant: Entrant, seed: int) -> Seat:
    return LocalSeat(game, load_agent(entrant.spec, game).choose, seed)


@functools.cache
def _ready_game(spec: str) -> Game:
    game = load_game(spec)
    game.load_all()
    return game
