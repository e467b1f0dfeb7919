"""A bot for Arena. Try it with `arena check isolation bot.py`; it plays the other games too."""


def choose(turn):
    """Return one of `turn.legal`. This bot takes the one after which random games go best.

    `turn.view` is the position as you see it, and `turn.sample()` a copy to play on.
    """
    # With one clock for the whole game, there is an increment, and time must last for every move.
    share = 0.5 if turn.increment is None else 0.02
    reserve = (1 - share) * turn.time_left()
    totals = dict.fromkeys(turn.legal, 0.0)
    best, rounds = turn.legal[0], 0
    while len(turn.legal) > 1 and rounds < 100:
        for action in turn.legal:
            if turn.time_left() < reserve:
                return best
            world = turn.sample()
            world.play(action)
            totals[action] += world.playouts(4)[turn.seat]
            best = best if rounds else max(best, action, key=totals.get)
        best, rounds = max(totals, key=totals.get), rounds + 1
        turn.note(value=totals[best] / rounds)  # kept in the game's record
    return best
