"""The Isolation expert: the book, then the solver, and else alpha-beta by a net or territory."""

import functools
from typing import Annotated

from msgspec import Meta

from agents.agent import Agent
from agents.alphabeta import (
    AlphaBeta,
    AlphaBetaOptions,
    Expectimax,
    History,
    Killers,
    MinimaxOptions,
    Symmetry,
)
from agents.experts.knights import SUPPLEMENT, KnightsSolver
from agents.experts.options import Switches, default_of
from agents.neural.nnue.agent import NnueOptions, Selective
from agents.neural.nnue.network import NnueEvaluation, load_weights, shipped_file
from agents.search.alphabeta import SELECTIVE, UNGUIDED
from agents.search.budget import Budget
from agents.solver import Solver
from gamekit.state import State
from gamekit.turn import Turn
from isolation.game import Isolation
from isolation.knowledge import IsolationKnowledge

# The solver always ends in time on a knights' board of 49 cells, and never with over 56 open.
_SURE_CELLS, _HOPEFUL_CELLS = 49, 56
# Of the move's budget, what it gets on such a board, and on any other.
_SURE_SHARE, _HOPEFUL_SHARE = 0.9, 0.5
_default = functools.partial(default_of, IsolationKnowledge)


class IsolationSwitches(Switches, frozen=True):
    net: Annotated[bool, Meta(description="the NNUE, where one comes with Arena")] = True
    selective: Selective = default_of(NnueOptions, "selective")
    knights: Annotated[bool, Meta(description="with the net, the quicker solver")] = True
    book: Annotated[bool, Meta(description="the opening book")] = True
    solver: Annotated[bool, Meta(description="solve the ending exactly")] = True
    maxn: Annotated[bool, Meta(description="max-n, not paranoid, for three or four")] = False
    symmetry: Symmetry = default_of(AlphaBetaOptions, "symmetry")
    killers: Killers = default_of(AlphaBetaOptions, "killers")
    history: History = default_of(AlphaBetaOptions, "history")
    mirror: Annotated[bool, Meta(description="the mirror strategy")] = _default("mirror")
    separation: Annotated[bool, Meta(description="race once apart")] = _default("separation")
    territory: Annotated[bool, Meta(description="cells reached first")] = _default("territory")
    quiescence: Annotated[bool, Meta(description="follow forced moves")] = _default("quiescence")


class IsolationExpert(Agent):
    Options = IsolationSwitches

    def __init__(self, game: Isolation, options: IsolationSwitches) -> None:
        super().__init__(game, options)
        self._isolation = game
        self.needs_clock = options.nodes is None
        exact = options.named("mirror", "separation")
        rules = game.informed(**exact, **options.named("territory", "quiescence"))
        # The net reads territory, so switching that off switches it off too.
        net = shipped_file(game) if options.net and options.territory else None
        self._search: Agent
        if options.maxn and game.seats > 2:
            self._search = Expectimax(game, MinimaxOptions(nodes=options.nodes), rules)
        else:
            search = AlphaBetaOptions(**options.named("nodes", "killers", "history", "symmetry"))
            evaluation = NnueEvaluation(game, load_weights(net, game)) if net else None
            guidance = SELECTIVE if net and options.selective else UNGUIDED
            self._search = AlphaBeta(game, search, rules, evaluation, guidance)
        can_solve = options.solver and game.seats == 2 and not game.rules.chance
        self._is_quick = bool(net) and options.knights
        self._solver: KnightsSolver | Solver | None = None
        if can_solve and self._is_quick:
            self._solver = KnightsSolver(game)
        elif can_solve:
            self._solver = Solver(game, 8, looks_up=False, **exact)
        self._look_up(game.start())  # so that no book is read on the clock

    def _look_up(self, state: State) -> tuple[float, int | None] | None:
        known = self.game.look_up(state)
        added = self._isolation.look_up(state, SUPPLEMENT) if self._is_quick else None
        return known or added

    def think(self, turn: Turn) -> int:
        action = self._winning_action(turn)
        if action is None:
            return self._search.think(turn)
        turn.note(value=1.0)
        return action

    def _winning_action(self, turn: Turn) -> int | None:
        """An action that the book or the solver proves to win. Without one, the search plays."""
        state = turn.sample()
        if self.options.book and (known := self._look_up(state)):
            return known[1]
        cells = self.game.action_count - len(turn.history)
        if self._solver is None or cells > _HOPEFUL_CELLS:
            return None
        if self._is_quick and None in turn.view.pieces:
            return None
        is_small = self.game.action_count <= _SURE_CELLS and self.game.options.piece != "queen"
        share = _SURE_SHARE if is_small else _HOPEFUL_SHARE
        nodes = self.options.nodes and int(share * self.options.nodes)
        budget = Budget.for_move(turn, bounded=not self.needs_clock, limit=nodes, share=share)
        solution = self._solver.solve(state, budget)
        turn.note(nodes=self._solver.nodes)
        return solution.action if solution and solution.scores[turn.seat] == 1 else None


player = IsolationExpert
