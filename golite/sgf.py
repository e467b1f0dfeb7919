"""Go records in the Smart Game Format."""

import functools
import re
import string
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from gamekit.errors import InputError
from gamekit.records import Exit, GameRecord

if TYPE_CHECKING:
    from golite.game import Go

_GAME_START = re.compile(rb"\(\s*;")
_TO_PARENTHESIS = re.compile(rb"(?:[^()\[]++|\[(?:[^\\\]]++|\\.)*+\])*+([()])", re.DOTALL)
_ROOT_NODE = re.compile(rb"\(\s*;\s*(?:FF|GM|SZ|CA|AP)\s*\[")  # no variation starts so
_SETUP = {"AB", "AW", "AE"}
_EXIT_CODES = {"resign": "R", "timeout": "T"}


def result_text(margin: float) -> str:
    return f"{'WB'[margin > 0]}+{abs(margin):g}" if margin else "0"


def write_game(game: "Go", record: GameRecord) -> str:
    from sgfmill import sgf  # noqa: PLC0415 (playing and training do without it)

    tree = sgf.Sgf_game(game.size)
    root = tree.get_root()
    state = game.start(**record.start)
    black, white = (
        [divmod(game.parse_action(name), game.size) for name in record.start.get(colour, ())]
        for colour in ("black", "white")
    )
    root.set_setup_stones(black, white)
    points, moves = _points(game.size), []
    for action in record.actions:
        moves.append(f";{'BW'[state.seat]}[{points[action]}]")
        state.play(action)
    if len(record.exits) == 1:
        [gone] = record.exits
        result = f"{'WB'[gone.seat]}+{_EXIT_CODES.get(gone.kind, 'F')}"
    elif state.is_over:
        result = result_text(state.view(0).margin)
    else:
        result = "Void"
    facts = {"PB": record.seats[0], "PW": record.seats[1], "KM": game.options.komi, "RE": result}
    for key, value in (facts | {"RU": "Chinese", "GN": str(record.id)}).items():
        root.set(key, value)
    return tree.serialise().decode().removesuffix(")\n") + f"\n{''.join(moves)})\n"


@functools.cache
def _points(size: int) -> list[str]:
    """[action]: its column and row as letters, from the top left. A pass has none."""
    letters = string.ascii_lowercase[:size]
    return [*(col + row for row in reversed(letters) for col in letters), ""]


def split_games(data: bytes) -> Iterator[tuple[int, bytes]]:
    """Each game of a file, with the line on which it starts. A file without one is given whole."""
    line, start, end = 1, 0, 0
    while found := _GAME_START.search(data, end):
        line += data.count(b"\n", start, found.start())
        start = found.start()
        end = _end_of_game(data, found.end())
        yield line, data[start:end]
    if end == 0:
        yield line, data


def _end_of_game(data: bytes, position: int) -> int:
    """After its last parenthesis; or, if it was cut off, where the next game starts."""
    depth = 1
    while depth and (found := _TO_PARENTHESIS.match(data, position)):
        if _ROOT_NODE.match(data, found.start(1)):
            return found.start(1)
        depth += 1 if found[1] == b"(" else -1
        position = found.end()
    return len(data) if depth else position


def read_game(data: bytes, number: int) -> GameRecord:
    """The main line of one game, checked against the rules."""
    from sgfmill import sgf  # noqa: PLC0415

    if not _GAME_START.match(data):
        raise InputError("not SGF: it holds no game.")
    try:
        return _read_game(sgf.Sgf_game.from_bytes(data), number)
    except InputError as error:
        raise InputError(f"game {number}: {error}") from None
    except ValueError as error:
        raise InputError(f"game {number}: damaged SGF: {str(error) or 'a bad value'}.") from None


@functools.lru_cache(maxsize=16)
def _game_with(size: int, komi: float) -> "Go":
    from golite.game import Go, GoOptions  # noqa: PLC0415 (the game lists this module's writer)

    return Go(GoOptions.parse(f"size={size},komi={komi}"))


def _main_line(tree: Any, game: "Go") -> tuple[dict[str, Any], list[tuple[int, int]]]:
    """The arguments of `Go.start`, and each move's seat and action."""
    stones: dict[str, Any] = {"black": [], "white": []}
    moves: list[tuple[int, int]] = []
    for node in tree.main_sequence_iter():
        if not _SETUP.isdisjoint(node.get_raw_property_map()):
            black, white, erased = node.get_setup_stones()
            if erased or (moves and (black or white)):
                raise InputError("stones are added or erased in the middle of the game.")
            for colour, points in (("black", black), ("white", white)):
                actions = sorted(row * game.size + col for row, col in points)
                stones[colour] += map(game.action_name, actions)
        colour, point = node.get_move()
        if colour:
            action = game.pass_action if point is None else point[0] * game.size + point[1]
            moves.append(("bw".index(colour), action))
    first = moves[0][0] if moves else 0
    return {key: value for key, value in (stones | {"first": first}).items() if value}, moves


def _read_game(tree: Any, number: int) -> GameRecord:
    game = _game_with(tree.get_size(), tree.get_komi())
    start, moves = _main_line(tree, game)
    state = game.start(**start)
    for count, (seat, action) in enumerate(moves, 1):
        if state.is_over and action == game.pass_action:
            continue
        try:
            if seat != state.seat and not state.is_over:  # a pass that was not written down
                state.play(game.pass_action)
            state.play(action)
        except InputError as error:
            raise InputError(f"move {count}: {error}") from None
    # A record that stops short of two passes, or that removed dead stones, states its own result.
    winner, root = tree.get_winner(), tree.get_root()
    scores = state.scores() if state.is_over else [0.5, 0.5]
    resigned = bool(winner) and root.get("RE")[2:3].upper() == "R"
    return GameRecord(
        id=number,
        game=game.spec,
        seats=[tree.get_player_name(c) or name for c, name in (("b", "Black"), ("w", "White"))],
        start=start,
        actions=state.history,
        scores=[float(winner == colour) for colour in "bw"] if winner else scores,
        ending="resign" if resigned else "rules",
        exits=[Exit("wb".index(winner), len(state.history), "resign", "")] if resigned else [],
    )
