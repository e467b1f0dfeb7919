"""Games that visitors play by clicking. They are held in memory, and count for nothing."""

import asyncio
import contextlib
import functools
import itertools
import secrets
from collections import OrderedDict
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from agents.agent import Agent
from arena.catalog import AGENTS, GAMES, load_agent, load_game, parse_spec
from arena.config.entrants import Entrant
from arena.pages.replays import camera_for
from arena.play.clocks import DEFAULT_CLOCK
from arena.play.local_seat import LocalSeat
from arena.play.referee import Referee, positions
from arena.play.seeds import derive, fresh_seed
from arena.play.starts import Start
from arena.site.uploads import TooOftenError
from arena.workers import LocalPool
from gamekit.errors import InputError, unknown
from gamekit.seats import SECRET

MOST_GAMES = 1000
MOST_WAITING = 50


class Choice(msgspec.Struct):
    """What a visitor asks to play."""

    game: str
    agent: str = ""
    """The opponent. A game with one seat needs none."""
    seat: int = 0


class Sitting(NamedTuple):
    """All that is kept of a visitor's game. Each request replays it from these."""

    choice: Choice
    seed: int
    actions: list[int]


class Visitors:
    def __init__(self, pool: LocalPool, league_game: str) -> None:
        self._pool, self._waiting = pool, 0
        self._sittings: OrderedDict[str, Sitting] = OrderedDict()
        self.opponents = {spec: opponents_in(spec) for spec in [league_game, *GAMES]}
        """By game."""

    async def start(self, choice: Choice) -> dict[str, Any]:
        # Only bare names: an option could name a file, or ask for all of the memory.
        if choice.game not in self.opponents:
            raise unknown("game", choice.game[:40], self.opponents)
        if (agents := self.opponents[choice.game]) and choice.agent not in agents:
            raise unknown(f"opponent for {choice.game}", choice.agent[:40], agents)
        return await self._advance(secrets.token_hex(16), Sitting(choice, fresh_seed(), []), None)

    async def move(self, key: str, action: int | None) -> dict[str, Any]:
        """With no action, the game as it stands."""
        if key not in self._sittings:
            raise InputError("this game is no longer held. Start a new one.")
        return await self._advance(key, self._sittings[key], action)

    async def _advance(self, key: str, sitting: Sitting, action: int | None) -> dict[str, Any]:
        if self._waiting >= MOST_WAITING:
            raise TooOftenError("too many visitors are waiting for a move. Try again in a moment.")
        self._waiting += 1
        try:
            actions, shown = await asyncio.wrap_future(self._pool.submit(advance, sitting, action))
        finally:
            self._waiting -= 1
        if self._sittings.get(key, sitting).actions != sitting.actions:  # another tab was quicker
            return await self._advance(key, self._sittings[key], None)
        self._sittings[key] = sitting._replace(actions=actions)
        self._sittings.move_to_end(key)
        if len(self._sittings) > MOST_GAMES:
            self._sittings.popitem(last=False)
        return {"key": key, "choice": sitting.choice, **shown}


def opponents_in(spec: str) -> list[str]:
    """The built-in agents that can play a game as they come."""
    game, names = load_game(spec), []
    for name in (name for name in AGENTS if name != "human" and game.seats > 1):
        with contextlib.suppress(InputError):
            agent, options = parse_spec("agent", name)
            agent.check_game(game)
            agent.files(options, game, Path())  # such as a network for this game
            names.append(name)
    return names


def advance(sitting: Sitting, action: int | None) -> tuple[list[int], dict[str, Any]]:
    """In a worker: play the visitor's action, and then on until its next turn.

    Return all the actions so far, and what the visitor may see of the new ones.
    """
    choice, seed, earlier = sitting
    game, own = load_game(choice.game), choice.seat
    if not 0 <= own < game.seats:
        raise InputError(f"{game.name} has {game.seats} seat{'s' * (game.seats > 1)}.")
    start = Start({"seed": seed}, earlier if action is None else [*earlier, action])
    contestants = [Entrant(name=choice.agent, spec=choice.agent, clock=DEFAULT_CLOCK)] * game.seats
    referee = Referee(game, contestants, start, derive(seed, "chance"), on_fault="random")

    def open_seat(seat: int) -> LocalSeat:
        agent = _opponent(choice.game, choice.agent)
        return LocalSeat(game, agent.choose, derive(seed, seat, len(earlier)))

    others = (seat for seat in range(game.seats) if seat != own)
    referee.advance({seat: functools.partial(open_seat, seat) for seat in others})
    record, camera = referee.record(0), camera_for(game)
    states = list(itertools.islice(positions(game, record), len(earlier), None))
    frames = [camera.still(each, own, record.movers[: len(each.history)]) for each in states]
    new = zip(states, frames[-1].actions[len(earlier) :], strict=False)
    remarks = [game.remark(state, action) for state, action in new if action != SECRET]
    return record.actions, {
        "game": camera.description,
        "frame": frames[-1],
        "before": frames[1:-1],
        "remarks": list(filter(None, remarks)),
        "legal": referee.state.legal_actions(),
    }


@functools.lru_cache(maxsize=8)
def _opponent(game: str, name: str) -> Agent:
    return load_agent(name, load_game(game))
