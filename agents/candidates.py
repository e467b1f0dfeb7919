"""The actions worth searching, once those that end the game on the spot have been scored."""

from array import array

from gamekit.jit import Position, duplicate, kernel
from gamekit.rules import Actions, Rules
from gamekit.seats import OVER
from gamekit.turn import Turn


@kernel
def sift(rules: Rules, state: Position, actions: Actions) -> int:
    """List one action that wins at once, or else those that do not lose at once."""
    seat = rules.seat(state)
    kept = 0
    count = rules.legal(state, actions)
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

    def __init__(self, rules: Rules) -> None:
        self._sift = sift.bind(rules)
        self._actions = array("h", [0]) * rules.max_legal

    def __call__(self, world: bytearray) -> list[int]:
        return self._actions[: self._sift(world, self._actions)].tolist()


def without_mirror_images(turn: Turn, actions: list[int]) -> list[int]:
    """The first of each set of actions that a symmetry of the play so far makes alike."""
    symmetries = turn.game.symmetries
    kept = symmetries[(symmetries[:, turn.history] == turn.history).all(axis=1)]
    if len(kept) == 1:
        return actions
    from_the_start = turn.game.start(0)
    for action in turn.history:
        if action not in from_the_start.legal_actions():
            return actions
        from_the_start.play(action)
    if from_the_start.observed(turn.seat) != turn.observed:  # the game was set up otherwise
        return actions
    families = kept[:, actions].min(axis=0).tolist()
    return [action for i, action in enumerate(actions) if families[i] not in families[:i]]
