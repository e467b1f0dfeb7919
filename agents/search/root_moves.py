"""The actions worth searching, once those that end the game on the spot have been scored."""

import numpy as np

from gamekit.jit import Position, as_list, brief_kernel, duplicate, offset, scratch
from gamekit.rules import Rules
from gamekit.seats import OVER, SECRET
from gamekit.turn import Turn


@brief_kernel
def sift(rules: Rules, state: Position) -> list[int]:
    """List one action that wins at once, or else those that do not lose at once.

    Where every action loses, a search could otherwise choose one that loses at once.
    """
    actions = scratch(np.int16, rules.max_legal)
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
                    return as_list(offset(actions, i), 1)
                if score == 0:
                    continue
        actions[kept] = actions[i]
        kept += 1
    return as_list(actions, kept or count)


def without_mirror_images(turn: Turn, actions: list[int]) -> list[int]:
    """The first of each set of actions that a symmetry of the play so far makes alike."""
    if SECRET in turn.history:
        return actions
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
