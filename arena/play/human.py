"""A person at the terminal, as an entrant."""

import sys
import textwrap

from agents.agent import Agent
from arena.play.seat import Forfeit
from gamekit.errors import IllegalActionError
from gamekit.turn import Turn

_WIDTH = 100


class Human(Agent):
    """You, typing moves in the terminal, off the clock."""

    _seen = 0

    def think(self, turn: Turn) -> int:
        game, name = self.game, self.game.action_name
        news = " ".join(map(name, turn.history[self._seen :]))
        self._seen = len(turn.history) + 1
        legal = textwrap.fill(f"Legal: {' '.join(map(name, turn.legal))}", _WIDTH)
        _say(f"\nPlayed: {news}" if news else "", game.draw(turn.view), legal)
        while True:
            _say(f'Your move as {game.seat_name(turn.seat)}, or "resign": ', end="")
            if not (line := sys.stdin.readline(_WIDTH)):
                _say()
                raise KeyboardInterrupt
            if line.strip().lower() == "resign":
                raise Forfeit("resign", "")
            try:
                if (action := game.parse_action(line)) in turn.legal:
                    return action
                _say(f"{name(action)} is not legal here.", legal)
            except IllegalActionError:
                _say(f"{line.strip()!r} is not a move.", legal)


def _say(*lines: str, end: str = "\n") -> None:
    """Print to standard error, since standard output is kept for the standings."""
    print(*lines, sep="\n", end=end, file=sys.stderr, flush=True)
