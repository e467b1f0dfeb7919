"""The expert in a game that another package adds: the search that suits what the game supplies."""

from agents.agent import Agent
from agents.alphabeta import AlphaBeta, AlphaBetaOptions
from agents.experts.options import ExpertOptions
from agents.mcts import Mcts, MctsOptions
from gamekit.game import Game
from gamekit.rules import Rules


def player(game: Game, options: ExpertOptions) -> Agent:
    options.over({}, game)
    if game.rules.hidden or type(game.informed()).heuristic is Rules.heuristic:
        return Mcts(game, MctsOptions(simulations=options.nodes, informed=True))
    return AlphaBeta(game, AlphaBetaOptions(nodes=options.nodes, informed=True))
