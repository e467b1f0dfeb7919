"""From the bytes of an SGF file to each game's tree, in the character set that the game declares.

In Shift_JIS, GBK and Big5 the second byte of a character can be that of a bracket or a backslash,
so a game is decoded before its brackets are read. It is never that of a parenthesis, so the bytes
can be cut at those.
"""

import codecs
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from gamekit.errors import InputError

_GAME_START = re.compile(rb"\(\s*;")
_ROOT_NODE = re.compile(rb"\(\s*;\s*(?:FF|GM|SZ|CA|AP)\s*\[")  # no variation starts so
_AFTER_ROOT = re.compile(rb";\s*[BW]\s*\[[a-z]{0,2}\]|\]\s*\)[^()\[\]]*\(\s*;|\Z")
_CHARSET = re.compile(rb"[;\]\s]CA\s*\[\s*([\w.:-]{1,40})\s*\]")
_TO_PARENTHESIS = re.compile(rb"[^()]*+[()]")
_VALUES_CLOSED = re.compile(r"(?:[^\[]++|\[(?:[^\\\]]++|\\.)*+\])*+", re.DOTALL)
_RUNS_ON = re.compile(rb"[\x80-\xff](?:\\\])?[\s;()]*+[A-Z]{1,2}\[[^\[\]]*+\Z")
"""The end of a value whose closing bracket was taken for part of a character, or for escaped."""
_DEFAULT_CHARSET = "iso-8859-1"
_SUPERSETS = {
    "shift_jis": "cp932",
    "gb2312": "gb18030",
    "gbk": "gb18030",
    "big5": "cp950",
    "euc_kr": "cp949",
}
"""Programs declare the standard, and write Windows' extension of it."""


class Source(NamedTuple):
    """One game of a file."""

    line: int
    data: bytes
    charset: str


def is_sgf(head: bytes) -> bool:
    return bool(_GAME_START.match(head.removeprefix(codecs.BOM_UTF8).lstrip()))


def split_games(data: bytes) -> Iterator[Source]:
    """Each game of a file. A file without one is given whole."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        data = data.decode("utf-16", "replace").encode("utf-8-sig")
    # An editor that saves with a byte-order mark leaves the old `CA` in place.
    is_marked = data.startswith(codecs.BOM_UTF8)
    line, start, end, after_root = 1, 0, 0, 0
    while found := _GAME_START.search(data, end):
        line += data.count(b"\n", start, found.start())
        start = found.start()
        if after_root <= start:
            after_root = next(_AFTER_ROOT.finditer(data, start)).start() + 1
            charset = "utf-8" if is_marked else _declared_charset(data[start:after_root])
        end = _end_of_game(data, found.end(), _codec(charset) or _DEFAULT_CHARSET)
        game = data[start:end]
        yield Source(line, game, charset or _undeclared_charset(game))
    if end == 0:
        yield Source(line, data, _DEFAULT_CHARSET)


def _declared_charset(root: bytes) -> str:
    if declared := _CHARSET.search(root):
        return declared[1].decode()
    return "utf-8" if b"AP[foxwq]" in root else ""


def _undeclared_charset(game: bytes) -> str:
    """The standard says Latin-1, but most programs write UTF-8, and little else is valid UTF-8."""
    return "utf-8" if game.decode(errors="ignore").encode() == game else _DEFAULT_CHARSET


def _codec(charset: str) -> str | None:
    """Python's name for a character set that contains ASCII."""
    try:
        name = codecs.lookup(charset).name
        return _SUPERSETS.get(name, name) if "(;[\\]".encode(name) == b"(;[\\]" else None
    except (LookupError, UnicodeError):
        return None


def _end_of_game(data: bytes, position: int, codec: str) -> int:
    """The offset after a game's last parenthesis; if it was cut off, that of the next game."""
    depth, in_value = 1, False
    while depth and (piece := _TO_PARENTHESIS.match(data, position)):
        position = piece.end()
        in_value = not _VALUES_CLOSED.fullmatch("[" * in_value + piece[0].decode(codec, "replace"))
        if not in_value:
            if _ROOT_NODE.match(data, position - 1):
                return position - 1
            depth += 1 if piece[0].endswith(b"(") else -1
    return len(data) if depth else position


def parse(source: Source) -> Any:
    """The game as sgfmill's `Coarse_game_tree`, with its values in UTF-8."""
    from sgfmill import sgf_grammar  # noqa: PLC0415 (playing and training do without it)

    if not _GAME_START.match(source.data):
        raise InputError("not SGF: it holds no game.")
    if not (codec := _codec(source.charset)):
        raise InputError(f'the character set "{source.charset}" is unknown. Correct CA[...].')
    tree = sgf_grammar.parse_sgf_game(source.data.decode(codec, "replace").encode())
    for node in sgf_grammar.main_sequence_iter(tree):
        for key, values in node.items():
            if any(map(_RUNS_ON.search, values)):
                raise InputError(
                    f"read as {source.charset}, the text of {key} runs on into the next property. "
                    "Name the file's character set in its first node, as in CA[Shift_JIS]."
                )
    return tree
