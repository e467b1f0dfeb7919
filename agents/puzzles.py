"""Agents that solve a Sudoku at their first move, and then write the answer in."""

import functools
import math
from collections.abc import Callable
from typing import Annotated, Any

import numpy as np
from msgspec import Meta

from agents.agent import Agent
from agents.search.budget import DEFAULT_SECONDS, Budget, usable_seconds
from gamekit.options import Options
from gamekit.turn import Turn
from sudoku.backtracking import backtrack, new_backtracker
from sudoku.game import Sudoku

_SECONDS_TO_WRITE_A_DIGIT = 0.0001
Nodes = Annotated[int, Meta(ge=1, le=10**12, description="most steps for a puzzle")]


class Planner(Agent):
    """Makes a plan for the whole grid, and makes another only if the game does not follow it."""

    games = ("sudoku",)
    game: Sudoku

    def __init__(self, game: Sudoku, options: Any) -> None:
        super().__init__(game, options)
        self._plan: set[int] = set()
        self._last = b"", -1

    def plan(self, turn: Turn) -> np.ndarray:
        """[cell]: the digit to write, or 0. It may break the rules if time ran out."""
        raise NotImplementedError

    def think(self, turn: Turn) -> int:
        if not self._follows_on(turn):
            grid = self.plan(turn).tolist()
            self._plan = {
                cell * self.game.size + digit - 1 for cell, digit in enumerate(grid) if digit
            }
        action = next((action for action in turn.legal if action in self._plan), turn.legal[0])
        self._last = bytes(turn.observed), action
        return action

    def _follows_on(self, turn: Turn) -> bool:
        """Whether this position is the one that the agent's last move led to."""
        before, action = self._last
        if turn.history[-1:] != [action]:
            return False
        self.game.calls.play(after := bytearray(before), action)
        return after == turn.observed


class ConstraintSolver(Planner):
    """Sudoku: Arena's own solver, with constraint propagation."""

    def __init__(self, game: Sudoku, options: Any) -> None:
        super().__init__(game, options)
        self._solver = game.solver

    def plan(self, turn: Turn) -> np.ndarray:
        [count], [solution] = self._solver.solve(self.game.record(turn.observed).grid)
        return solution * count


class Stepper(Planner):
    """Searches for as long as the whole puzzle's clock allows, or for `nodes` steps."""

    def __init__(self, game: Sudoku, options: Any) -> None:
        super().__init__(game, options)
        self.needs_clock = options.nodes is None

    def run(self, turn: Turn, step: Callable[[int, int], bool]) -> None:
        """`step(done, more)` goes on with a search, and says whether it is over."""
        seconds = usable_seconds(turn)
        if math.isinf(seconds) and self.needs_clock:
            seconds = DEFAULT_SECONDS
        writing = min(self.game.size**2 * _SECONDS_TO_WRITE_A_DIGIT, seconds / 2)
        budget, done = Budget(seconds - writing, self.options.nodes), 0
        while (more := budget.next_slice(done)) and not step(done, more):
            done += more


class BacktrackingOptions(Options, frozen=True):
    forward: Annotated[
        bool, Meta(description="forward checking: back up once a cell has no digit")
    ] = False
    mrv: Annotated[bool, Meta(description="fill the cell with the fewest remaining values")] = False
    lcv: Annotated[bool, Meta(description="try the least constraining value first")] = False
    nodes: Nodes | None = None


class Backtracking(Stepper):
    """Sudoku: plain backtracking, with the three classic improvements as switches."""

    Options = BacktrackingOptions

    def __init__(self, game: Sudoku, options: BacktrackingOptions) -> None:
        super().__init__(game, options)
        self._step = backtrack.bind(game.rules)
        self._search = new_backtracker(
            game.rules,
            forward_checking=options.forward,
            fewest_values=options.mrv,
            least_constraining=options.lcv,
        )

    def plan(self, turn: Turn) -> np.ndarray:
        self.run(turn, functools.partial(self._step, self._search, turn.observed))
        turn.note(nodes=int(self._search.status["nodes"][0]))
        return self._search.best
