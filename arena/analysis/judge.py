"""Judging each move of a game: by the solver from the end backwards, and then by `expert`."""

import functools
import itertools
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from agents.agent import Agent
from agents.search.budget import Budget
from agents.solver import Solver
from arena.analysis.verdicts import Analysis, Verdict
from arena.catalog import load_agent, load_game
from arena.play.referee import replay
from gamekit.game import Game
from gamekit.records import FAULTS, GameRecord
from gamekit.state import State

# The solver gets this many times a position's time, and at least enough for all of 7x7 Isolation.
_SOLVER_FACTOR, _LEAST_SOLVER_SECONDS = 10, 0.5
_SOLVER_MEGABYTES = 32
_ROLLS = 1000
# An estimated loss below this may be noise. In games that count points it is about three.
_NOISE, _NOISE_IN_POINTS, _ROUNDING = 0.1, 0.02, 1e-6


class Appraisal(NamedTuple):
    """What a position is worth, and its best action."""

    scores: dict[int, float]
    """By seat, as far as they are known."""
    exact: bool
    action: int | None = None
    by_action: dict[int, float] = {}  # noqa: RUF012
    """The mover's score after each action, if the search tells."""


@functools.cache
def judges(spec: str) -> tuple[Solver, Agent]:
    """This process's solver and expert for a game."""
    game = load_game(spec)
    return Solver(game, _SOLVER_MEGABYTES), load_agent("expert", game)


def analyse_game(record: GameRecord, seconds: float) -> Analysis:
    states = list(replay(record))[record.opening_plies :]
    game = states[0].game
    is_puzzle = game.results_by == "race" and _is_solvable(states[0])
    verdicts = list(_on_a_puzzle(states) if is_puzzle else _on_a_game(record, states, seconds))
    top = 1.0 if game.seats == 1 else max(record.scores)
    losers = {game.teams[seat] for seat, score in enumerate(record.scores) if score < top}
    losers -= {game.teams[gone.seat] for gone in record.exits if gone.kind in FAULTS}
    losing = (_losing_ply([v for v in verdicts if game.teams[v.seat] == team]) for team in losers)
    return Analysis(
        record.id, record.seats, verdicts, sorted(ply for ply in losing if ply is not None)
    )


def _on_a_puzzle(states: list[State]) -> Iterator[Verdict]:
    """Verdicts up to the first move that leaves no solution. A score is 1 while there is one."""
    for state, after in itertools.pairwise(states):
        ply = len(state.history)
        if not _is_solvable(after):
            yield Verdict(ply, 0, 1.0, 0.0, True, _correction(state, after.history[-1]))
            return
        if len(state.legal_actions()) > 1:
            yield Verdict(ply, 0, 1.0, 1.0, True)


def _is_solvable(state: State) -> bool:
    known = state.scores() if state.is_over else state.game.look_up(state)
    return known is not None and known[0] == 1


def _correction(state: State, wrong: int) -> int:
    """An action that keeps the puzzle solvable, in the wrong one's cell if it has any."""
    width = state.game.features.actions_per_cell if state.game.features else 1
    actions = sorted(state.legal_actions(), key=lambda action: action // width != wrong // width)
    return next(action for action in actions if _is_solvable(state.after(action)))


def _on_a_game(record: GameRecord, states: list[State], seconds: float) -> Iterator[Verdict]:
    appraisals = _appraise(states, seconds)
    for index, state in enumerate(states[:-1]):
        later = appraisals[index:]
        if state.seat >= 0 and len(state.legal_actions()) > 1 and state.seat in later[0].scores:
            yield _verdict(state.game, record, len(state.history), state.seat, later)


def _appraise(states: list[State], seconds: float) -> list[Appraisal]:
    solver, expert = judges(states[0].game.spec)
    limit = max(_SOLVER_FACTOR * seconds, _LEAST_SOLVER_SECONDS)
    in_reach = True
    appraisals = []
    for state in reversed(states):
        solution = solver.solve(state, Budget(limit)) if in_reach else solver.look_up(state)
        if solution:
            appraisals.append(Appraisal(dict(enumerate(solution.scores)), True, solution.action))
        else:
            in_reach = False
            appraisals.append(_estimate(expert, state, seconds))
    return appraisals[::-1]


def _estimate(expert: Agent, state: State, seconds: float) -> Appraisal:
    if state.is_over:
        return Appraisal(dict(enumerate(state.scores())), False)
    if state.is_chance:
        return _average(expert, state, seconds)
    turn = state.turn(seconds, seed=len(state.history))
    teams = state.game.teams
    action = expert.choose(turn)
    if (value := turn.notes.get("value")) is None:
        return Appraisal({}, False)
    scores = {
        seat: value if team == teams[state.seat] else 1 - value
        for seat, team in enumerate(teams)
        if team == teams[state.seat] or state.game.sides == 2
    }
    return Appraisal(scores, False, action, dict(expert.action_values()))


def _average(expert: Agent, state: State, seconds: float) -> Appraisal:
    """The mean estimate over a chance node's outcomes, so that no move is blamed for bad luck."""
    outcomes = []
    for action, count in Counter(map(state.roll, range(_ROLLS))).items():
        outcomes.append((count / _ROLLS, _estimate(expert, state.after(action), seconds).scores))
    known = set.intersection(*(set(scores) for _, scores in outcomes))
    means = {seat: sum(share * scores[seat] for share, scores in outcomes) for seat in known}
    return Appraisal(means, False)


def _verdict(
    game: Game, record: GameRecord, ply: int, seat: int, later: list[Appraisal]
) -> Verdict:
    now, action = later[0], record.actions[ply]
    after = next((each for each in later[1:] if seat in each.scores), now)
    # A seat that leaves changes the game in a way that the move before is not to blame for.
    is_upset = game.sides > 2 and any(gone.ply == ply + 1 for gone in record.exits)
    best = now.scores[seat]
    exact = now.exact and later[1].exact and not is_upset
    is_blameless = action == now.action or is_upset
    played = best if is_blameless else now.by_action.get(action, after.scores[seat])
    noise = _ROUNDING if exact else _NOISE_IN_POINTS if game.points else _NOISE
    better = now.action if best - played > noise else None
    return Verdict(ply, seat, round(best, 4), round(played, 4), exact, better)


def _losing_ply(verdicts: list[Verdict]) -> int | None:
    """The last mistake that made the result worse; without one, the greatest."""
    mistakes = [verdict for verdict in verdicts if verdict.better is not None]
    turning = [v for v in mistakes if v.best >= 0.5 >= v.played]
    if turning:
        return turning[-1].ply
    return max(mistakes, key=lambda v: v.best - v.played).ply if mistakes else None
