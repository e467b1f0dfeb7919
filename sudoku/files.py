"""Reading puzzles from the many forms in which people keep them. `docs/sudoku.md` lists them."""

import contextlib
import functools
import io
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, TextIO

import numpy as np

from gamekit.errors import InputError, failing_to
from gamekit.files import decoded

DIGITS = "123456789ABCDEFG"
MAX_LINE = 1 << 16

_TO_DIGIT = bytes(DIGITS.find(chr(byte).upper()[0]) + 1 for byte in range(256))
_NO_CELL, _SEPARATOR = 254, 255
_MARKS = {"0": 0, ".": 0} | dict.fromkeys(" \t,;:|\n", _SEPARATOR)
_TO_CELL = np.array([_MARKS.get(chr(i), _TO_DIGIT[i] or _NO_CELL) for i in range(256)], np.uint8)
_TO_TEXT = f".{DIGITS}".encode().ljust(256)
_ZERO, _DOT, _NEWLINE = b"0.\n"
_BORDERS = r"|+*=!:\u2500-\u257f\[\]\-"
_FIELD_SEPARATOR = re.compile(r"[,;\t]")
_PUZZLE_COLUMNS = {"quizzes", "quiz", "puzzle", "puzzles", "question", "sudoku"}
_EMPTY_FIELD = " "
_DATE = re.compile(r"\d{1,4}[-/.]\d\d?[-/.]\d{2,4}([ T]\d\d?(:\d\d){1,2})?")


class Malformed(NamedTuple):
    line: int
    reason: str


class Block(NamedTuple):
    """Consecutive puzzles of a file."""

    puzzles: np.ndarray  # [item, cell]; all 1s, which no solver dwells on, for a malformed one
    malformed: dict[int, Malformed]  # by item


_Row = tuple[int, str | Malformed]


def as_digits(puzzles: Sequence[str]) -> np.ndarray:
    """[puzzle, cell]: the digits of what `PuzzleReader` yields, with 0 for an empty cell."""
    digits = bytearray("".join(puzzles), "ascii").translate(_TO_DIGIT)
    return np.frombuffer(digits, np.uint8).reshape(len(puzzles), -1)


def as_text(digits: np.ndarray) -> str:
    return digits.astype(np.uint8, copy=False).tobytes().translate(_TO_TEXT).decode()


def as_lines(grids: np.ndarray) -> str:
    """One line for each of `grids[i, cell]`."""
    lines = np.full((len(grids), grids.shape[1] + 1), _NEWLINE, np.uint8)
    if 0 < grids.min() <= grids.max() <= 9:  # adding is many times as fast as looking up
        lines[:, :-1] = grids + _ZERO
    else:
        lines[:, :-1] = np.frombuffer(_TO_TEXT, np.uint8)[grids]
    return str(lines.data, "ascii")


def _cell_values(characters: np.ndarray, size: int) -> np.ndarray:
    """Each character's digit: 0 for a dot, and more than `size` for what is no cell."""
    characters = np.ascontiguousarray(characters)
    if size > 9:
        return _TO_CELL[characters]
    return (characters - _ZERO) * (characters != _DOT).view(np.uint8)


@contextlib.contextmanager
def open_puzzles(path: Path | None) -> Iterator[TextIO]:
    """A file, or standard input."""
    with failing_to(f"read {path}"):
        source = sys.stdin.fileno() if path is None else path
        file = decoded(open(source, "rb", closefd=path is not None), "replace")  # noqa: SIM115
    with file:
        yield file


def lines_of(file: TextIO) -> Iterator[str]:
    """A file's lines, with one that is longer than `MAX_LINE` cut into pieces."""
    return iter(functools.partial(file.readline, MAX_LINE), "")


class PuzzleReader:
    """Yields each puzzle as one character a cell, and a `Malformed` in place of a broken one."""

    def __init__(self, size: int) -> None:
        self._size, self._cells = size, size * size
        self._digits = DIGITS[:size]
        cell = f"[{self._digits}{self._digits.lower()}0._xX*-]"
        self._whole = re.compile(rf"(?:^|(?<=[\s,;:|\"']))({cell}{{{self._cells}}})(?![\w.*-])")
        self._plain = re.compile(rf"({cell}{{{self._cells}}})(?![\w.*-])")
        self._cell = re.compile(f"{cell}|{_EMPTY_FIELD}")
        numbers = list(enumerate(f"0{self._digits}"))
        self._numbers = {f"{i}{tail}": digit for i, digit in numbers for tail in ("", ".0")}
        self._numbers[""] = _EMPTY_FIELD
        self._column: int | None = None  # the puzzles' own, where a header names it
        self._rows: list[_Row] = []  # with line numbers; since the last blank line
        self._earlier: list[_Row] = []  # of the same grid, before that blank line
        self._empty_rows = 0  # rows of separators alone, just before this grid
        self._skips_grid = False
        self._lines_read = 0

    def read(self, lines: Iterable[str]) -> Iterator[str | Malformed]:
        yield from self._read_on(lines)
        yield from self._end_grid()

    def blocks(self, file: TextIO, count: int) -> Iterator[Block]:
        """A file's puzzles as digits, about `count` at a time."""
        while text := file.read(count * self._cells) + file.readline(MAX_LINE):
            if self._expects_plain_line() and (grids := self._read_uniform(text)) is not None:
                self._lines_read += len(grids)
                yield Block(grids, {})
            elif items := list(self._read_on(lines_of(io.StringIO(text)))):
                yield self._as_block(items)
        if items := list(self._end_grid()):
            yield self._as_block(items)

    def _as_block(self, items: list[str | Malformed]) -> Block:
        malformed = {i: item for i, item in enumerate(items) if isinstance(item, Malformed)}
        texts = [item if isinstance(item, str) else "1" * self._cells for item in items]
        return Block(as_digits(texts), malformed)

    def _read_uniform(self, text: str) -> np.ndarray | None:
        """Read all lines at once, if they are equally long and each starts with a puzzle."""
        width, cells = text.find("\n") + 1, self._cells
        if not cells < width < MAX_LINE or len(text) % width or not text.isascii():
            return None
        lines = np.frombuffer(text.encode(), np.uint8).reshape(-1, width)
        grids, rest = _cell_values(lines[:, :cells], self._size), lines[:, cells:]
        is_uniform = (rest[:, -1] == _NEWLINE).all() and (rest[:, :-1] != _NEWLINE).all()
        is_plain = grids.max() <= self._size and _TO_CELL[rest[:, 0]].min() >= _SEPARATOR
        return grids if is_uniform and is_plain else None

    def _expects_plain_line(self) -> bool:
        return not (self._rows or self._earlier or self._column)

    def _read_on(self, lines: Iterable[str]) -> Iterator[str | Malformed]:
        """Read more lines. A grid that is unfinished at their end stays open for the next call."""
        plain, is_simple, number = self._plain.match, self._expects_plain_line(), self._lines_read
        for number, line in enumerate(lines, self._lines_read + 1):
            if is_simple and (match := plain(line)):
                yield match[1]
            else:
                yield from self._read_line(number, line)
                is_simple = self._expects_plain_line()
        self._lines_read = number

    def _read_line(self, number: int, line: str) -> Iterator[str | Malformed]:
        if len(line) >= MAX_LINE or "\0" in line:
            cause = "is not UTF-8 text" if "\0" in line else f"is over {MAX_LINE:,} characters long"
            raise InputError(f"line {number} {cause}.")
        text = re.split("#|//", line.lstrip("\ufeff"), maxsplit=1)[0].strip(" \r\n\xa0")
        fields = [field.strip(" \"'[]\xa0") for field in _FIELD_SEPARATOR.split(text)]
        if columns := [i for i, name in enumerate(fields) if name.lower() in _PUZZLE_COLUMNS]:
            self._column = columns[0]
        elif self._column and len(fields) > self._column and any(fields):
            text = fields[self._column]
            fields = fields[self._column : self._column + 1]
        if whole := self._whole.search(text):
            yield from self._end_grid()
            yield whole[1]
        elif not any(fields):
            yield from self._read_blank(number, len(fields))
        elif not re.fullmatch(rf"[\s{_BORDERS}]*", text):
            yield from self._read_cells(number, text, fields)

    def _read_blank(self, number: int, fields: int) -> Iterator[str | Malformed]:
        if fields != self._size:
            self._earlier += self._rows
            self._rows = []
            if len(self._earlier) >= self._size:
                yield from self._end_grid()
        elif self._rows or self._earlier:
            yield from self._add_row(number, _EMPTY_FIELD * self._size)
        else:
            self._empty_rows += 1

    def _read_cells(self, number: int, text: str, fields: list[str]) -> Iterator[str | Malformed]:
        cells = self._split_cells(text, fields)
        readable = sum(1 for cell in cells if self._cell.fullmatch(cell))
        is_row = 2 * len(cells) > self._size and 4 * readable > 3 * len(cells)
        if not is_row or _DATE.fullmatch(text.strip(",;\t")):
            yield from self._end_grid()
            self._skips_grid = text.lower() == "[state]"  # a player's progress, in an .sdk file
        elif len(cells) > 2 * self._size:
            yield from self._end_grid()
            yield self._joined(number, cells, "a puzzle", self._cells)
        else:
            yield from self._add_row(number, self._joined(number, cells, "a row", self._size))

    def _split_cells(self, text: str, fields: list[str]) -> list[str]:
        """A line's cells: its fields, or else its words, or else its characters."""
        if len(fields) > 1 and len(fields) % self._size == 1 and not fields[-1]:
            fields = fields[:-1]  # a separator after the last field
        words = re.sub(rf"[{_BORDERS},;\"']", " ", text).split()
        for cells in (fields, text.replace("|", " ").split(), words):
            if len(cells) in (self._size, self._cells):
                digits = [self._numbers.get(cell, cell) for cell in cells]
                if 4 * sum(len(digit) == 1 for digit in digits) > 3 * len(digits):
                    return digits
        bare = re.sub(r"[\s|,;\"']", "", text)
        # Dashes and stars are borders, unless the count shows them to be blanks.
        is_whole = len(bare) in (self._size, self._cells) or len(words) == 1 == len(text.split())
        return list(bare if is_whole and self._cell.match(bare) else "".join(words))

    def _joined(self, number: int, cells: list[str], what: str, count: int) -> str | Malformed:
        for cell in cells:
            if not self._cell.fullmatch(cell):
                digits = f"{self._digits[0]} to {self._digits[-1]}"
                return Malformed(number, f'"{cell}" is neither a digit from {digits} nor a blank')
        if len(cells) != count:
            return Malformed(number, f"{what} has {count} cells, but this line has {len(cells)}")
        return "".join(cells)

    def _add_row(self, number: int, row: str | Malformed) -> Iterator[str | Malformed]:
        self._rows.append((number, row))
        if len(self._rows) == self._size:
            # Rows from before a blank line belong to a grid that stopped short.
            whole, self._rows = self._rows, []
            if self._earlier:
                yield from self._end_grid()
            self._rows = whole
            yield from self._end_grid()

    def _end_grid(self) -> Iterator[str | Malformed]:
        numbered = self._earlier + self._rows
        empty_rows = self._empty_rows
        self._earlier, self._rows, self._empty_rows = [], [], 0
        if not numbered or self._skips_grid:
            return
        first, rows = numbered[0][0], [row for _, row in numbered]
        empty_row = _EMPTY_FIELD * self._size
        missing = self._size - len(rows)
        if damaged := [row for row in rows if isinstance(row, Malformed)]:
            yield damaged[0]
        elif not 0 <= missing <= empty_rows:
            yield Malformed(first, f"a grid has {self._size} rows, but this one has {len(rows)}")
        elif empty_rows and rows[-1] == empty_row:
            yield Malformed(first, "empty rows make it unclear where this grid starts; write 0s")
        else:
            yield empty_row * missing + "".join(map(str, rows))
