"""The file of solved positions: a JSON object on each line."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from gamekit.errors import InputError
from gamekit.files import read_text
from gamekit.game import Game
from gamekit.state import State

FORMAT_VERSION = 1
MAX_BYTES = 64 << 20


class Line(msgspec.Struct, omit_defaults=True):
    """A line of the file as it is written. Actions are numbers or names."""

    actions: list[int | str]
    winning: list[int | str]
    """Every action that keeps the win. Empty if the mover cannot win."""
    start: dict[str, Any] = {}
    """The arguments of `Game.start`."""
    game: str = ""
    source: str = ""
    """Where it arose, such as a game of a run."""
    format: int = 0


class Solved(msgspec.Struct):
    """A line that has been checked against the rules."""

    line: int
    start: dict[str, Any]
    actions: list[int]
    winning: list[int]
    source: str

    def state(self, game: Game) -> State:
        state = game.start(**self.start)
        for action in self.actions:
            state.play(action)
        return state


def as_line(state: State, start: dict[str, Any], winning: list[int], source: str = "") -> str:
    name = state.game.action_name
    line = Line(
        [*map(name, state.history)],
        [*map(name, winning)],
        start,
        state.game.spec,
        source,
        FORMAT_VERSION,
    )
    return msgspec.json.encode(line).decode() + "\n"


def read_positions(path: Path, game: Game) -> list[Solved]:
    positions = list(_positions(path, game))
    if not positions:
        raise InputError(f"{path} holds no positions. `arena positions` writes such a file.")
    return positions


def _positions(path: Path, game: Game) -> Iterator[Solved]:
    for number, text in enumerate(read_text(path, MAX_BYTES).split("\n"), 1):
        if not text.strip() or text.lstrip().startswith("#"):
            continue
        try:
            yield _checked(msgspec.json.decode(text, type=Line), number, game)
        except (msgspec.DecodeError, RecursionError) as error:
            raise InputError(
                f"{path}, line {number}: {error}. A line is such as "
                '{"actions": ["d4", "c2"], "winning": ["b3"]}'
            ) from None
        except InputError as error:
            raise InputError(f"{path}, line {number}: {error}") from None


def _checked(line: Line, number: int, game: Game) -> Solved:
    if line.format > FORMAT_VERSION:
        raise InputError("this was written by a newer Arena. Upgrade to read it.")
    if line.game and not game.is_variant(line.game):
        raise InputError(f"this is a position of {line.game}, not of {game.spec}.")
    if game.is_dealt and not line.start:
        raise InputError(f'{game.name} starts differently in each game, so it needs a "start".')
    start = line.start or {"seed": 0}
    try:
        state = game.start(**start)
    except (TypeError, AttributeError):
        raise InputError(f"{start!r:.80} is no way to start {game.name}.") from None
    for action in line.actions:
        state.play(action)
    if state.seat < 0:
        raise InputError("no seat is to move in this position.")
    winning = sorted({state.after(action).history[-1] for action in line.winning})
    return Solved(number, start, state.history, winning, line.source)
