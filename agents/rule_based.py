"""A baseline for Jass that neither searches nor learns."""

from agents.agent import Agent
from gamekit.turn import Turn
from jass.thumb_rules import advise


class RuleBased(Agent):
    """Jass: rules of thumb. Draws trumps, cashes winners, and gives points to its partner."""

    games = ("jass",)

    def think(self, turn: Turn) -> int:
        return advise(turn.view, turn.legal)
