"""Where each set's games start: a deal or puzzle, and an opening."""

import itertools
import random
import re
from array import array
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from arena.play.seeds import derive
from gamekit.errors import InputError
from gamekit.files import read_text

if TYPE_CHECKING:
    from gamekit.game import Game
    from gamekit.state import State

MAX_BOOK_BYTES = 16 << 20
_TRIES_FOR_A_NEW_OPENING = 50
_OPENINGS_REMEMBERED = 100_000


class Start(msgspec.Struct, frozen=True):
    setup: dict[str, Any]
    """The arguments of `Game.start`."""
    opening: list[int]


def draw_starts(game: "Game", seed: int, plies: int, listed: list[Start]) -> Iterator[Start]:
    """One start for each set, without end. An opening recurs only once new ones are rare.

    `listed` holds a book's openings or a file's puzzles, if there are any. It is never copied,
    since a league has a stream for each of its pairings.
    """
    used: set[int] = set()
    is_book = bool(listed and listed[0].opening)
    order = _shuffled(len(listed), derive(seed, "book")) if is_book else None
    for number in itertools.count():
        if listed:
            base = listed[next(order) if order else number % len(listed)]
        else:
            deal_seed = derive(seed, "deal", number)
            base = Start(game.setup_of(game.start(deal_seed)) or {"seed": deal_seed}, [])
        yield _opened(game, base, plies, derive(seed, "opening", number), used) if plies else base


def _shuffled(count: int, seed: int) -> Iterator[int]:
    """One shuffle of `range(count)`, repeated without end. It is drawn only as far as needed."""
    known = array("I")
    while len(known) < count:
        taken = len(known)
        known = _first_of_shuffle(count, seed, min(2 * taken + 16, count))
        yield from memoryview(known)[taken:]
    while True:
        yield from known


def _first_of_shuffle(count: int, seed: int, length: int) -> "array[int]":
    """The first steps of a Fisher-Yates shuffle of `range(count)`."""
    rng, moved, drawn = random.Random(seed), dict[int, int](), array("I")
    for last in range(count - 1, count - 1 - length, -1):
        place = rng.randrange(last + 1)
        drawn.append(moved.get(place, place))
        moved[place] = moved.get(last, last)
    return drawn


def _opened(game: "Game", base: Start, plies: int, seed: int, used: set[int]) -> Start:
    """`base` and then random plies, to a position that is not among the `used`, if one is found."""
    rng, start = random.Random(seed), None
    for _ in range(_TRIES_FOR_A_NEW_OPENING):
        opening, position = _extend(game, base, plies, rng)
        if position is not None:
            start = Start(base.setup, opening)
            if position not in used:
                used.add(position)
                break
    else:
        used.clear()
    if start is None:
        raise InputError(f"{plies} random plies end a game of {game.spec}. Lower --opening-plies.")
    if len(used) > _OPENINGS_REMEMBERED:
        used.clear()
    return start


def _extend(
    game: "Game", base: Start, plies: int, rng: random.Random
) -> tuple[list[int], int | None]:
    """Add random plies to a start. Return its actions, and the position's hash or None if over."""
    state = game.start(**base.setup)
    for action in base.opening:
        state.play(action)
    while state.is_chance:
        state.play(state.roll(rng.getrandbits(64)))
    for _ in range(plies):
        if not (actions := game.opening_actions(state)):
            return state.history, None
        state.play(rng.choice(actions))
        while state.is_chance:
            state.play(state.roll(rng.getrandbits(64)))
    return state.history, None if state.is_over else hash(bytes(state.data))


def play_moves(state: "State", text: str) -> None:
    """Play the actions that a line names."""
    for name in re.findall(r"""[^\s,;|"']+""", text):
        if not re.fullmatch(r"\d+\.", name):  # a move number
            state.play(name)


def read_book(path: Path, game: "Game") -> list[Start]:
    """Read one opening a line, as names of actions. `#` starts a comment."""
    if game.is_dealt:
        raise InputError(f"{game.name} starts differently in each game, so it takes no book.")
    starts = []
    for number, line in enumerate(read_text(path, MAX_BOOK_BYTES).split("\n"), 1):
        state = game.start(0)
        try:
            play_moves(state, line.partition("#")[0])
        except InputError as error:
            raise InputError(f"{path}, line {number}: {error}") from None
        if state.is_over:
            raise InputError(f"{path}, line {number}: this opening ends the game.")
        if state.history:
            starts.append(Start({"seed": 0}, state.history))
    if not starts:
        raise InputError(f"{path} holds no openings. Write one a line, such as: d4 c2")
    return starts
