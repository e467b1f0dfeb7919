"""The duel's expert: alpha-beta that knows which digits are passes, and who will move last."""

from agents.agent import Agent
from agents.alphabeta import AlphaBeta, AlphaBetaOptions
from agents.experts.options import ExpertOptions
from sudoku.game import SudokuDuel

DEFAULTS = {"passing": True, "parity": True}


def player(game: SudokuDuel, options: ExpertOptions) -> Agent:
    rules = game.informed(**options.over(DEFAULTS, game))
    return AlphaBeta(game, AlphaBetaOptions(nodes=options.nodes, killers=True), rules)
