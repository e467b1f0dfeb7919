"""Go records in the Smart Game Format: what a game tree says, read in and written out."""

import functools
import re
import string
from collections.abc import Iterator
from typing import IO, Any, NamedTuple

from gamekit.errors import InputError
from gamekit.game import Game
from gamekit.readers import Entry, Reader, Variants
from gamekit.records import Ending, Exit, GameRecord
from gamekit.state import State
from golite import sgf_text

MAX_BYTES = 64 << 20

_APPLICATION = "Arena"
_SETUP = {"AB", "AW", "AE"}
_GAMES = {2: "Othello", 3: "chess", 4: "Gomoku or Renju", 6: "backgammon", 8: "shogi", 11: "Hex"}
"""The better known values of `GM`. Go is 1."""
_ENDINGS: dict[str, Ending] = {"R": "resign", "T": "timeout", "F": "forfeit"}
_WIN = re.compile(r"(B|W)(?:LACK|HITE)?\s*(?:\+|WINS?\b|WON\b|$)\s*(?:BY\s|ON\s)?\s*(.?)")
_DRAW = re.compile(r"0(\.0*)?|DRAW|JIGO")
_FOX_KOMIS = {275, 325, 350, 375, 550, 650, 700, 750}


class Move(NamedTuple):
    number: int  # in the file, from 1
    seat: int
    action: int


def result_text(margin: float) -> str:
    """Black's lead as `RE` and GTP spell it.

    >>> result_text(-2.5)
    'W+2.5'
    """
    return f"{'WB'[margin > 0]}+{abs(margin):g}" if margin else "0"


def write_game(game: Game, record: GameRecord) -> str:
    from sgfmill import sgf  # noqa: PLC0415 (playing and training do without it)

    size, state = game.options.size, game.start(**record.start)
    tree = sgf.Sgf_game(size)
    root = tree.get_root()
    black, white = (
        [divmod(game.parse_action(name), size) for name in record.start.get(colour, ())]
        for colour in ("black", "white")
    )
    root.set_setup_stones(black, white)
    if state.seat == 1:
        root.set("PL", "w")
        if len(black) > 1 and not white:
            root.set("HA", len(black))
    points, moves = _points(size), []
    for action in record.actions:
        moves.append(f";{'BW'[state.seat]}[{points[action]}]")
        state.play(action)
    if result := record.stated_result or _result_of(record, state):
        root.set("RE", result)
    facts = {"PB": record.seats[0], "PW": record.seats[1], "KM": game.options.komi}
    for key, value in (facts | {"RU": "Chinese", "GN": str(record.id)}).items():
        root.set(key, value)
    root.set("AP", (_APPLICATION, str(game.version)))
    return tree.serialise(wrap=None).decode().removesuffix(")\n") + f"\n{''.join(moves)})\n"


def _result_of(record: GameRecord, end: State) -> str:
    if record.ending == "unknown":
        return ""
    if len(record.exits) == 1:
        [gone] = record.exits
        letters = {ending: letter for letter, ending in _ENDINGS.items()}
        return f"{'WB'[gone.seat]}+{letters.get(gone.kind, 'F')}"
    return result_text(end.view(0).margin) if end.is_over else "Void"


@functools.cache
def _points(size: int) -> list[str]:
    """[action]: its column and row as letters, from the top left. A pass has none."""
    letters = string.ascii_lowercase[:size]
    return [*(col + row for row in reversed(letters) for col in letters), ""]


def _entries(variants: Variants, file: IO[bytes]) -> Iterator[Entry]:
    if len(data := file.read(MAX_BYTES + 1)) > MAX_BYTES:
        raise InputError(f"{file.name} is larger than the limit of {MAX_BYTES >> 20} MB.")
    for number, source in enumerate(sgf_text.split_games(data), 1):
        yield source.line, functools.partial(_read_game, variants, source, number)


READER = Reader((".sgf",), lambda suffix, head: suffix == ".sgf" or sgf_text.is_sgf(head), _entries)


def _read_game(variants: Variants, source: sgf_text.Source, number: int) -> GameRecord:
    """The main line of one game, checked against the rules."""
    from sgfmill import sgf  # noqa: PLC0415

    try:
        parsed = sgf_text.parse(source)
        root = _root_properties(parsed.sequence[0])
        game = variants(_options(root))
        parsed.sequence[0]["SZ"] = [b"%d" % game.options.size]
        tree = sgf.Sgf_game.from_coarse_game_tree(parsed, "utf-8")
        start, moves = _main_line(tree, game, root)
        end = _play(game.start(**start), moves)
    except InputError as error:
        raise InputError(f"game {number}: {error}") from None
    except ValueError as error:
        raise InputError(f"game {number}: damaged SGF: {str(error) or 'a bad value'}.") from None
    scores, ending, exits = _outcome(root.get("RE", ""), end)
    return GameRecord(
        id=number,
        game=game.spec,
        seats=[root.get("PB", "Black"), root.get("PW", "White")],
        start=start,
        actions=end.history,
        scores=scores,
        ending=ending,
        exits=exits,
        stated_result=root.get("RE", ""),
    )


def _root_properties(node: dict[str, list[bytes]]) -> dict[str, str]:
    """The root node's properties as plain text, without those that are empty."""
    from sgfmill.sgf_grammar import simpletext_value  # noqa: PLC0415

    # Fox names two applications; of any other property that is repeated, the first counts.
    raw = {key: b" ".join(values) if key == "AP" else values[0] for key, values in node.items()}
    texts = {key: simpletext_value(value).decode().strip() for key, value in raw.items()}
    return {key: text for key, text in texts.items() if text}


def _options(root: dict[str, str]) -> str:
    if (kind := int(root.get("GM", 1))) != 1:
        raise InputError(
            f"it is a record of {_GAMES.get(kind, 'another game')} (GM[{kind}]), not Go."
        )
    cols, _, rows = root.get("SZ", "19").partition(":")
    if rows not in ("", cols):
        raise InputError(f"the board is {cols[:9]} by {rows[:9]}, and must be square.")
    return f"size={int(cols)},komi={_komi(root)}"


def _komi(root: dict[str, str]) -> float:
    """The komi in points. Fox writes hundredths, and Chinese counting has stones of two points."""
    try:
        komi = float(root.get("KM", "0").replace(",", "."))
    except ValueError:
        raise InputError(f'the komi cannot be "{root["KM"][:20]}". It takes a number.') from None
    application = root.get("AP", "")
    if application.startswith(f"{_APPLICATION}:"):
        return komi
    if abs(komi) in _FOX_KOMIS or ("foxwq" in application and abs(komi) >= 50):
        komi /= 100
        in_stones = abs(komi) < 5 and root.get("RU", "").lower() != "japanese"
    else:
        in_stones = komi in (2.75, 3.25, 3.75)
    return 2 * komi if in_stones else komi


def _main_line(tree: Any, game: Game, root: dict[str, str]) -> tuple[dict[str, Any], list[Move]]:
    """The arguments of `Go.start`, and the moves that follow."""
    size, pass_action = game.options.size, game.parse_action("pass")
    black: list[int] = []
    white: list[int] = []
    moves: list[Move] = []
    for node in tree.main_sequence_iter():
        if not _SETUP.isdisjoint(node.get_raw_property_map()):
            *added, erased = node.get_setup_stones()
            if erased or (moves and any(added)):
                raise InputError("stones are added or erased in the middle of the game.")
            for stones, points in zip((black, white), added, strict=True):
                stones.extend(row * size + col for row, col in points)
        if node.has_property("B") and node.has_property("W"):
            raise InputError(f"move {len(moves) + 1}: one node holds a move of each colour.")
        colour, point = node.get_move()
        if colour:
            action = pass_action if point is None else point[0] * size + point[1]
            moves.append(Move(len(moves) + 1, "bw".index(colour), action))
    if not (black or white):
        handicap = int(root["HA"]) if root.get("HA", "").isdecimal() else 0
        black, moves = _split_handicap(moves, handicap, pass_action)
    is_handicap = len(black) > 1 and not white
    first = moves[0].seat if moves else int(root.get("PL", "BW"[is_handicap]).upper() == "W")
    start = {
        "black": [game.action_name(action) for action in sorted(black)],
        "white": [game.action_name(action) for action in sorted(white)],
        "first": first,
    }
    return {key: value for key, value in start.items() if value}, moves


def _split_handicap(
    moves: list[Move], handicap: int, pass_action: int
) -> tuple[list[int], list[Move]]:
    """Handicap stones that are written as Black's first moves, and the moves after them.

    They come in a row; or, up to the number that `HA` states, with White's passes between them.
    """
    stones: list[int] = []
    used = 0
    for move in moves:
        if move.seat == 0 and move.action != pass_action:
            stones.append(move.action)
            used = move.number
        elif not (move.seat == 1 and move.action == pass_action and len(stones) < handicap):
            break
    return (stones, moves[used:]) if len(stones) > 1 else ([], moves)


def _play(state: State, moves: list[Move]) -> State:
    """Fill in passes that were not written down. Drop two passes after which play resumed."""
    pass_action = state.game.parse_action("pass")
    # Passes are held back until it is clear whether they end the game.
    passes, mover = 0, state.seat
    for move in moves:
        passes += move.seat != mover
        mover = 1 - move.seat
        if move.action == pass_action:
            passes += 1
            continue
        try:
            if passes % 2:
                state.play(pass_action)
            state.play(move.action)
        except InputError as error:
            raise InputError(f"move {move.number}: {error}") from None
        passes = 0
    for _ in range(passes):
        if not state.is_over:
            state.play(pass_action)
    return state


def _outcome(result: str, end: State) -> tuple[list[float], Ending, list[Exit]]:
    """How the game ended. `RE` outranks our count, which cannot know the agreed dead stones."""
    if win := _WIN.match(result.upper()):
        winner, ending = "BW".index(win[1]), _ENDINGS.get(win[2], "rules")
        exits = [] if ending == "rules" else [Exit(1 - winner, len(end.history), ending, "")]
        return [1.0 - winner, float(winner)], ending, exits
    if end.is_over and not result:
        return end.scores(), "rules", []
    return [0.5, 0.5], "rules" if _DRAW.fullmatch(result.upper()) else "unknown", []
