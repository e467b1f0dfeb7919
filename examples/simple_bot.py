"""Plays the action after which random games go best. `arena check isolation simple_bot.py`"""


def choose(turn):
    def value(action):
        world = turn.sample()
        world.play(action)
        return world.playouts(50)[turn.seat]

    return max(turn.legal, key=value)
