"""Sets: games from one start, in which each entrant plays once for each team."""

import itertools
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from arena.play.seeds import derive
from arena.play.starts import Start, draw_starts

if TYPE_CHECKING:
    from gamekit.game import Game


class MatchGame(NamedTuple):
    id: int
    start: Start
    team: int
    """The team of the entrant on trial. Its opponent plays for all the others."""
    seed: int


def seatings(entrants: list[int], teams: int, number: int) -> list[list[int]]:
    """For each game of a pairing's set `number`, the entrant who plays for each team.

    A set rotates the entrants through the teams. With three or more, sets also vary their order.

    >>> seatings([7, 8, 9], teams=3, number=1)
    [[7, 9, 8], [9, 8, 7], [8, 7, 9]]
    """
    if teams == 1:
        return [[entrant] for entrant in entrants]
    orders = list(itertools.permutations(entrants[1:]))
    order = [entrants[0], *orders[number % len(orders)]]
    return [order[shift:] + order[:shift] for shift in range(teams)]


def short_match(game: "Game", games: int, seed: int) -> Iterator[MatchGame]:
    """The first `games` games, set by set, of a match that is not stored."""
    starts = draw_starts(game, seed, game.opening_plies, [])
    sets = ((start, team) for start in starts for team in range(game.sides))
    for game_id, (start, team) in enumerate(itertools.islice(sets, games), 1):
        yield MatchGame(game_id, start, team, derive(seed, "game", game_id))
