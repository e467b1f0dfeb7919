"""Rates of the generic searches, on any game."""

import itertools
import random

import arena
from benchmarks.timing import rate


def positions(game, plies, count=50):
    rng = random.Random()
    for _ in range(count):
        state = game.start(rng.getrandbits(64))
        for _ in range(plies):
            state.play(rng.choice(game.opening_actions(state)))
        yield state


def search_rate(game_spec, agent_spec, unit, plies=0):
    """What the agent notes as `unit`, a second, in moves of 150 ms on fresh positions."""
    game = arena.load_game(game_spec)
    agent, states = arena.load_agent(agent_spec, game), itertools.cycle(positions(game, plies))

    def work():
        turn = next(states).turn(seconds=0.15)
        agent.choose(turn)
        return turn.notes[unit]

    return rate(work)


def playout_rate(game_spec, count):
    state = arena.load_game(game_spec).start()
    return rate(lambda: state.playouts(count) and count)
