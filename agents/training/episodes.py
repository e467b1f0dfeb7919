"""Games as compiled code keeps them: those in progress, and finished ones to learn from.

Compiled sources of games all deal, roll chance and open at random through `play_to_decision`.
"""

import itertools
from collections.abc import Iterator, Sequence
from typing import Annotated, Any, NamedTuple

import numpy as np

from gamekit.errors import CodeError
from gamekit.game import Game
from gamekit.jit import (
    Bytes,
    Floats,
    Integers,
    Positions,
    RecordType,
    Rng,
    below,
    clear,
    inline,
    scratch,
)
from gamekit.rules import Actions, Rules
from gamekit.seats import MAX_SEATS, OVER
from gamekit.tensors import Arrays

TOTALS = np.dtype([("games", "i8"), ("plies", "i8"), ("samples", "i8")])
UNDEALT = -1


class Episodes(NamedTuple):
    """Finished games, in a tenth of the room that their samples take."""

    starts: Positions  # games may share one
    start_of: Integers  # [game]
    first_ply: Integers  # [game], and one more for the end of the last
    actions: Actions  # [ply]
    is_sample: Bytes  # [ply]: whether to learn from it
    scores: Floats  # [game * seats + seat]; NaN if unknown
    # What a search found at each sampled ply. Without these, the targets are the action and score.
    policies: Actions  # [sample * action_count + action]
    values: Floats  # [sample * seats + seat]


class Ongoing(NamedTuple):
    """A batch of games in progress, and those of it that have ended."""

    starts: Positions  # [game]
    states: Positions  # [game] the true state, which no search sees
    plies: Integers  # [game], or `UNDEALT`
    actions: Actions  # [game * max_plies + ply]
    is_sample: Bytes  # likewise
    ended: Episodes
    totals: Annotated[Any, RecordType(TOTALS)]  # of `ended`
    games: int
    max_plies: int
    random_plies: int

    def arrays(self) -> Arrays:
        """All that there is to know of the games in progress."""
        names = "starts", "states", "plies", "actions", "is_sample"
        return {name: getattr(self, name) for name in names}


def new_ongoing(game: Game, games: int, random_plies: int) -> Ongoing:
    plies, layout = game.required_features().max_plies, game.rules.state_layout
    return Ongoing(
        starts=np.zeros(games, layout),
        states=np.zeros(games, layout),
        plies=np.full(games, UNDEALT, np.int64),
        actions=np.zeros((games, plies), np.int16),
        is_sample=np.zeros((games, plies), bool),
        ended=_room_for(game, 0, 0, 0),
        totals=np.zeros(1, TOTALS),
        games=games,
        max_plies=plies,
        random_plies=random_plies,
    )


def with_room(game: Game, ongoing: Ongoing, samples: int, *, has_searches: bool) -> Ongoing:
    """The same games in progress, with empty room for finished games of about so many samples."""
    most = samples + ongoing.max_plies
    # Memory is committed only where it is written, and few games have a single sample.
    ended = _room_for(game, samples + 1, (samples + 1) * ongoing.max_plies, most * has_searches)
    return ongoing._replace(ended=ended, totals=np.zeros(1, TOTALS))


def _room_for(game: Game, games: int, plies: int, searches: int) -> Episodes:
    return Episodes(
        starts=np.zeros(games, game.rules.state_layout),
        start_of=np.arange(games, dtype=np.int64),
        first_ply=np.zeros(games + 1, np.int64),
        actions=np.zeros(plies, np.int16),
        is_sample=np.zeros(plies, np.uint8),
        scores=np.zeros((games, game.seats), np.float32),
        policies=np.zeros((searches, game.action_count), np.int16),
        values=np.zeros((searches, game.seats), np.float32),
    )


def ended_games(ongoing: Ongoing) -> Episodes:
    games, plies, samples = ongoing.totals.item()
    lengths = games, games, games + 1, plies, plies, games, samples, samples
    return Episodes(*(array[:n].copy() for array, n in zip(ongoing.ended, lengths, strict=True)))


@inline
def play(rules: Rules, ongoing: Ongoing, game: int, action: int, is_sample: bool) -> None:
    if ongoing.plies[game] == ongoing.max_plies:
        raise CodeError("a game ran past its `Features.max_plies`, so that number is too low.")
    ply = game * ongoing.max_plies + ongoing.plies[game]
    ongoing.actions[ply], ongoing.is_sample[ply] = action, is_sample
    ongoing.plies[game] += 1
    rules.apply(ongoing.states[game], action)


@inline
def play_to_decision(rules: Rules, ongoing: Ongoing, game: int, rng: Rng) -> bool:
    """Deal a game that is due, with a random opening; and roll chance until a seat must choose.

    Return False if the game is over first.
    """
    state, random_plies = ongoing.states[game], 0
    actions = scratch(np.int16, rules.max_legal)
    if ongoing.plies[game] == UNDEALT:
        clear(state)
        rules.start(state, rng)
        ongoing.starts[game], ongoing.plies[game] = state, 0
        random_plies = below(rng, ongoing.random_plies + 1)
    while rules.seat(state) != OVER:
        if rules.is_chance(state):
            action = rules.roll(state, rng)
        elif random_plies:
            action = actions[below(rng, rules.sensible(state, actions))]
            random_plies -= 1
        else:
            return True
        play(rules, ongoing, game, action, False)
    return False


@inline
def end_game(rules: Rules, ongoing: Ongoing, game: int) -> None:
    """Add a game that is over to the ended ones, unless it has no sample. Its place is free."""
    ended, totals, samples = ongoing.ended, ongoing.totals, 0
    for ply in range(ongoing.plies[game]):
        ended.actions[totals.plies + ply] = ongoing.actions[game * ongoing.max_plies + ply]
        ended.is_sample[totals.plies + ply] = ongoing.is_sample[game * ongoing.max_plies + ply]
        samples += ended.is_sample[totals.plies + ply]
    if samples:
        scores = scratch(np.float64, MAX_SEATS)
        rules.scores(ongoing.states[game], scores)
        for seat in range(rules.seats):
            ended.scores[totals.games * rules.seats + seat] = scores[seat]
        ended.starts[totals.games] = ongoing.starts[game]
        totals.games += 1
        totals.plies += ongoing.plies[game]
        totals.samples += samples
        ended.first_ply[totals.games] = totals.plies
    ongoing.plies[game] = UNDEALT


def joined(parts: Sequence[Episodes]) -> Episodes:
    starts = np.cumsum([0, *(len(part.starts) for part in parts)])
    whole = Episodes(
        *(np.concatenate(arrays, dtype=arrays[0].dtype) for arrays in zip(*parts, strict=True))
    )
    return whole._replace(
        start_of=np.concatenate([p.start_of + n for p, n in zip(parts, starts, strict=False)]),
        first_ply=np.concatenate([[0], *(np.diff(part.first_ply) for part in parts)]).cumsum(),
    )


def selected(episodes: Episodes, games: np.ndarray) -> Episodes:
    """Some of the games of episodes without searches."""
    first, lengths = episodes.first_ply[games], np.diff(episodes.first_ply)[games]
    first_ply = np.concatenate([[0], lengths]).cumsum()
    plies = np.repeat(first - first_ply[:-1], lengths) + np.arange(first_ply[-1])
    used, start_of = np.unique(episodes.start_of[games], return_inverse=True)
    return episodes._replace(
        starts=episodes.starts[used],
        start_of=start_of,
        first_ply=first_ply,
        actions=episodes.actions[plies],
        is_sample=episodes.is_sample[plies],
        scores=episodes.scores[games],
    )


def in_batches(episodes: Episodes, games: np.ndarray, samples: int) -> Iterator[np.ndarray]:
    """Split a list of games into parts with about so many samples each."""
    before = np.concatenate([[0], episodes.is_sample.cumsum(dtype=int)])[episodes.first_ply]
    parts = np.diff(before)[games].cumsum() // samples
    yield from filter(len, np.split(games, np.flatnonzero(np.diff(parts)) + 1))


def endless_batches(episodes: Episodes, samples: int, seed: int, used: int) -> Iterator[np.ndarray]:
    """All the games, in a new order each time round; without the first `used` batches."""
    rng, count = np.random.default_rng(seed), len(episodes.start_of)
    rounds = (in_batches(episodes, rng.permutation(count), samples) for _ in itertools.count())
    return itertools.islice(itertools.chain.from_iterable(rounds), used, None)
