"""The actions worth searching, once those that end the game on the spot have been scored."""

from array import array

from gamekit.game import Game
from gamekit.jit import Position, duplicate, kernel
from gamekit.rules import Actions, Rules
from gamekit.seats import OVER
from gamekit.turn import Turn


@kernel
def sift(rules: Rules, state: Position, actions: Actions, count: int) -> int:
    """Keep one action that wins at once, or else those that do not lose at once."""
    seat, kept = rules.seat(state), 0
    for i in range(count):
        if rules.may_end(state, actions[i]):
            after = duplicate(state)
            rules.apply(after, actions[i])
            if rules.seat(after) == OVER:
                score = rules.score(after, seat)
                if score == 1:
                    actions[0] = actions[i]
                    return 1
                if score == 0:
                    continue
        actions[kept] = actions[i]
        kept += 1
    return kept or count


class Candidates:
    """Keeps a search that has given up hope from passing into a loss that it could play on from."""

    def __init__(self, game: Game) -> None:
        self._sift = sift.bind(game.rules)

    def __call__(self, turn: Turn) -> list[int]:
        actions = array("h", turn.legal)
        return actions[: self._sift(turn.sample().data, actions, len(actions))].tolist()
