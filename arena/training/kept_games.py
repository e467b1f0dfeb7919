"""Some of a training run's games, kept as an ordinary run for `replay`, `report` and `export`."""

import datetime
import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from agents.training.episodes import Episodes
from agents.training.samples import CERTAIN
from arena.catalog import keep_game
from arena.config.entrants import Entrant
from arena.config.settings import Settings
from arena.stats.tally import Tally
from arena.store import Store
from gamekit.errors import InputError
from gamekit.game import Game
from gamekit.records import GameRecord
from gamekit.state import State

_LIKELIEST = 3


class KeptGames:
    """Each team is an entrant, so the standings show what a side's place in the order is worth.

    Self-play games share no start, so each is counted as a set of its own.
    """

    def __init__(self, store: Store, game: Game, each_iteration: int) -> None:
        self._store, self._game, self._wanted = store, game, each_iteration
        _setup(game.start(1))  # refuses a game whose start cannot be written down
        names = [game.seat_name(game.teams.index(team)) for team in range(game.sides)]
        self._seats = [names[team] for team in game.teams]
        self._tally = next(store.tallies(), Tally(1, list(range(game.sides))))
        self._settings = Settings(
            game=game.spec,
            rules_version=game.version,
            results_by="game",
            points=game.points,
            entrants=[Entrant(name=name, spec="self-play") for name in names],
            games=0,
            opening_plies=0,
            starts=[],
            seed="0",
            format="round-robin",
            rounds=None,
            sprt=None,
            anchor=None,
            sides=game.sides,
        )
        if store.get("settings", dict) and store.get("iteration", int) is None:
            raise InputError(f"{store.folder} holds a tournament. Move it, or give another --out.")
        keep_game(game.spec, store.folder)

    def add(self, iteration: int, episodes: Episodes) -> None:
        """Keep an iteration's first games, unless it had been kept before the run was killed."""
        store, tally, sides = self._store, self._tally, self._game.sides
        if iteration <= (store.get("iteration", int) or 0):
            return
        records = self._records(iteration, episodes, first_id=tally.games(sides) + 1)
        with store.transaction():
            for record in itertools.islice(records, self._wanted):
                store.add_game(record, tally.first_id)
                tally.add_set(self._game, [record], [tally.entrants])
            self._settings.games = tally.games(sides)
            store.put_tally(tally)
            store.put("settings", self._settings)
            store.put("iteration", iteration)

    def _records(self, iteration: int, episodes: Episodes, first_id: int) -> Iterator[GameRecord]:
        game, samples = self._game, itertools.count()
        for number, start in enumerate(episodes.start_of):
            state = State(game, bytearray(episodes.starts[start].tobytes()))
            setup, movers, notes = _setup(state), [], []
            plies = slice(*episodes.first_ply[number : number + 2])
            for action, is_sample in zip(
                episodes.actions[plies], episodes.is_sample[plies], strict=True
            ):
                movers.append(state.seat)
                found = self._notes(episodes, next(samples), state.seat) if is_sample else {}
                notes.append({"iteration": iteration} | found)
                state.play(action)
            yield GameRecord(
                id=first_id + number,
                game=game.spec,
                seats=self._seats,
                start=setup,
                actions=state.history,
                scores=state.scores(),
                ending="rules",
                points=game.points_of(state),
                opening_plies=int(episodes.is_sample[plies].argmax()),
                movers=movers,
                cpu=[0.0] * len(movers),
                wall=[0.0] * len(movers),
                notes=notes,
                rules_version=game.version,
                finished=datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds"),
            )

    def _notes(self, episodes: Episodes, sample: int, seat: int) -> dict[str, Any]:
        """The targets that the network was given."""
        shares = np.maximum(episodes.policies[sample] - 1, 0) / CERTAIN
        likeliest = [a for a in np.argsort(-shares)[:_LIKELIEST] if shares[a] >= 0.01]
        return {
            "value": round(float(episodes.values[sample, seat]), 3),
            "policy": " ".join(f"{self._game.action_name(a)} {shares[a]:.0%}" for a in likeliest),
        }


def _setup(start: State) -> dict[str, Any]:
    """The arguments of `Game.start` that give this position."""
    game = start.game
    setup = game.setup_of(start) or {"seed": 0}
    if "seed" in setup and game.start(**setup).data != start.data:
        raise InputError(
            f"keep_games needs to write down how a game of {game.name} starts: give it `setup_of`."
        )
    return setup
