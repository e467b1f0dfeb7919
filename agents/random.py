"""The weakest baseline."""

from agents.agent import Agent
from gamekit.turn import Turn


class Random(Agent):
    """Plays any legal action with equal chance."""

    def think(self, turn: Turn) -> int:
        return turn.rng.choice(turn.legal)
