"""Training examples, and the one writer that makes them from finished games."""

from typing import NamedTuple

import numpy as np

from agents.training.episodes import Episodes
from gamekit.game import Game
from gamekit.jit import Floats, Position, duplicate, inline, kernel, mix, offset, scratch
from gamekit.rules import Actions, Planes, Rules
from gamekit.seats import OVER

Samples = dict[str, np.ndarray]

CERTAIN = 32_766
"""A policy holds 1 + probability * CERTAIN, and 0 for an action that was not on offer."""
UNKNOWN = 255
"""In the outcome planes of a game that was not played out. Its value, if unknown too, is NaN."""


def empty_samples(game: Game, count: int) -> Samples:
    features = game.required_features()
    cells = features.rows * features.cols
    return {
        "planes": np.zeros((count, cells, features.planes), np.uint8),
        "policy": np.zeros((count, game.action_count), np.int16),
        "value": np.zeros((count, game.seats), np.float32),  # counted from the viewer
        "outcome": np.zeros((count, cells, features.outcome_planes), np.uint8),
    }


def views_of_a_search(game: Game) -> int:
    """How many samples each searched ply gives.

    With hidden cards it gives two, one from another seat's view, since a search also asks what its
    seat can expect while the others move.
    """
    return 1 + game.rules.hidden


class Writer(NamedTuple):
    planes: Planes
    policy: Actions
    value: Floats
    outcome: Planes
    plane_bytes: int
    action_count: int
    outcome_bytes: int
    views: int
    has_searches: bool
    only_sensible: bool
    has_two_sides: bool


def samples_of(game: Game, episodes: Episodes, *, only_sensible: bool = False) -> Samples:
    """Without a search, the policy is the action played, among the legal or the sensible ones."""
    has_searches = len(episodes.policies) > 0
    views = views_of_a_search(game) if has_searches else 1
    samples = empty_samples(game, views * int(np.count_nonzero(episodes.is_sample)))
    planes, policy, value, outcome = samples.values()
    plane_bytes, outcome_bytes = (int(np.prod(array.shape[1:])) for array in (planes, outcome))
    sizes = plane_bytes, game.action_count, outcome_bytes
    flags = has_searches, only_sensible, game.sides == 2
    writer = Writer(planes, policy, value, outcome, *sizes, views, *flags)
    write_samples.bind(game.rules)(episodes, len(episodes.start_of), writer)
    return samples


@kernel
def write_samples(rules: Rules, episodes: Episodes, games: int, out: Writer) -> None:
    row = 0
    for game in range(games):
        plies = range(episodes.first_ply[game], episodes.first_ply[game + 1])
        state = duplicate(episodes.starts[episodes.start_of[game]])
        end, course = duplicate(state), 0
        for ply in plies:
            rules.apply(end, episodes.actions[ply])
        for ply in plies:
            course = mix(course + episodes.actions[ply] + 1)  # as good as random, and repeatable
            for view in range(out.views * episodes.is_sample[ply]):
                later = view and 1 + (course >> 8) % max(rules.seats - 1, 1)
                viewer = (rules.seat(state) + later) % rules.seats
                write_inputs(rules, state, end, viewer, out, row)
                values = scores = offset(episodes.scores, game * rules.seats)
                if out.has_searches:
                    values = offset(episodes.values, row // out.views * rules.seats)
                    copy_policy(episodes, out, row)
                else:
                    write_choice(rules, state, episodes.actions[ply], out, row)
                write_values(rules, values, scores, viewer, out, row)
                row += 1
            rules.apply(state, episodes.actions[ply])


@inline
def write_inputs(
    rules: Rules, state: Position, end: Position, viewer: int, out: Writer, row: int
) -> None:
    """The planes that `viewer` sees, and those of the game's outcome."""
    view = duplicate(state)
    rules.observe(view, viewer)
    rules.planes(view, viewer, offset(out.planes, row * out.plane_bytes))
    outcome = offset(out.outcome, row * out.outcome_bytes)
    if rules.seat(end) == OVER:
        rules.outcome_planes(end, viewer, outcome)
    else:
        for i in range(out.outcome_bytes):
            outcome[i] = UNKNOWN


@inline
def write_values(
    rules: Rules, values: Floats, scores: Floats, viewer: int, out: Writer, row: int
) -> None:
    """Write each seat's value target, counted from the viewer.

    With hidden cards, another seat's search saw other cards, so only the viewer's own value is
    used: for its team, and in a game of two sides for the rivals. Other seats get their scores.
    """
    for i in range(rules.seats):
        seat = (viewer + i) % rules.seats
        value = values[seat]
        if rules.hidden and rules.team(seat) == rules.team(viewer):
            value = values[viewer]
        elif rules.hidden:
            value = 1 - values[viewer] if out.has_two_sides else scores[seat]
        out.value[row * rules.seats + i] = value


@inline
def copy_policy(episodes: Episodes, out: Writer, row: int) -> None:
    policy = offset(episodes.policies, row // out.views * out.action_count)
    for action in range(out.action_count):
        out.policy[row * out.action_count + action] = policy[action]


@inline
def write_choice(rules: Rules, state: Position, played: int, out: Writer, row: int) -> None:
    actions = scratch(np.int16, rules.max_legal)
    count = rules.sensible(state, actions) if out.only_sensible else rules.legal(state, actions)
    for i in range(count):
        out.policy[row * out.action_count + actions[i]] = 1
    out.policy[row * out.action_count + played] = 1 + CERTAIN
