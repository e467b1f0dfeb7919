"""Finding won positions that can be thrown away: in random games, or in those that a bot lost."""

import random
from collections.abc import Iterator
from pathlib import Path

from agents.search.budget import Budget
from agents.solver import Solver
from arena.analysis.positions.file import as_line
from arena.catalog import load_game
from arena.play.referee import replay
from arena.store import open_run
from gamekit.errors import InputError, unknown
from gamekit.game import Game
from gamekit.state import State
from gamekit.turn import cpu_time

DEFAULT_SECONDS = 1.0
_MEGABYTES = 64
_TRIES_FOR_ONE_MORE = 300


class _Judge:
    def __init__(self, game: Game, seconds: float) -> None:
        if game.sides != 2 or game.rules.hidden or game.rules.chance:
            raise InputError(
                f"a move is sure to win only with two teams, no hidden cards and no chance, "
                f"unlike in {game.spec}."
            )
        self._solver, self._seconds = Solver(game, _MEGABYTES), seconds

    def winning_actions(self, state: State) -> list[int] | None:
        """All the actions that win, or None if the time runs out before each is solved."""
        started, winning = cpu_time(), []
        for action in state.legal_actions():
            left = started + self._seconds - cpu_time()
            if not (solution := self._solver.solve(state.after(action), Budget(left))):
                return None
            if solution.scores[state.seat] > 0.5:
                winning.append(action)
        return winning


def from_random_games(
    game: Game, count: int, seconds: float = DEFAULT_SECONDS, seed: int | None = None
) -> Iterator[str]:
    """Lines for `count` different positions in which some actions win and some do not.

    Each comes from a random game of its own. Whenever one is too hard for the solver, later ones
    are drawn from nearer the end.
    """
    judge, rng, seen = _Judge(game, seconds), random.Random(seed), set[bytes]()
    most_plies_left, tries = game.typical_plies, 0
    while len(seen) < count:
        if (tries := tries + 1) > _TRIES_FOR_ONE_MORE:
            raise InputError(
                f"only {len(seen):,} such positions were found, with {seconds:g} s for each."
            )
        deal = rng.getrandbits(31)
        states = [game.start(deal)]
        start = game.setup_of(states[0]) or ({"seed": deal} if game.is_dealt else {})
        while not states[-1].is_over:
            states.append(states[-1].after(rng.choice(states[-1].legal_actions())))
        plies_left = rng.randint(1, max(min(most_plies_left, len(states) - 1), 1))
        if (state := states[max(len(states) - 1 - plies_left, 0)]).key() in seen:
            continue
        if (winning := judge.winning_actions(state)) is None:
            most_plies_left -= max((most_plies_left - plies_left) // 2, 1)
        elif 0 < len(winning) < len(state.legal_actions()):
            seen.add(state.key())
            tries = 0
            yield as_line(state, start, winning)


def from_lost_games(
    folder: str | Path, label: str | None, seconds: float = DEFAULT_SECONDS
) -> Iterator[str]:
    """Lines for the wins that an entrant threw away, as far back in each lost game as is solved."""
    with open_run(folder) as run:
        settings, seen = run.settings(), set[bytes]()
        bots = {entrant.name for entrant in settings.entrants if entrant.bot}
        if label is None and len(bots) != 1:
            raise InputError(f"say whose games with --bot: {', '.join(settings.names[:20])}.")
        if (label := label or bots.pop()) not in settings.names:
            raise unknown("entrant", label, settings.names)
        judge = _Judge(load_game(settings.game), seconds)
        for record in run.games():
            lost = {
                s for s, name in enumerate(record.seats) if name == label and record.scores[s] < 0.5
            }
            states = list(replay(record))[record.opening_plies : -1] if lost else []
            for state in (state for state in reversed(states) if state.seat in lost):
                if (winning := judge.winning_actions(state)) is None:
                    break
                ply = len(state.history)
                if winning and record.actions[ply] not in winning and state.key() not in seen:
                    seen.add(state.key())
                    played = state.game.action_name(record.actions[ply])
                    source = f"game {record.id}, where {label} played {played} at move {ply + 1}"
                    yield as_line(state, record.start, winning, source)
