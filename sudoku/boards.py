"""The board files of TU Eindhoven's course, as arguments for `SudokuDuel.start`.

An older file is a box's rows and columns, and then the cells. A newer one has `key = value`
lines, and can hold a game in progress.
"""

import re
from typing import Any

from gamekit.errors import InputError, unknown
from sudoku.files import DIGITS

MAX_BYTES = 1 << 20

_COMMENT = re.compile(r"#.*")
_OLD_HEADING = re.compile(r"\A\s*(\d)[ \t]+(\d)[ \t\r]*$", re.MULTILINE)
_KEY = re.compile(r"^[ \t]*([A-Za-z][\w-]*)[ \t]*=", re.MULTILINE)
_CELL = re.compile(r"(\.|\d\d?)([+-]?)")
_IGNORED = ("moves", "initial-board", "occupied-squares1", "occupied-squares2")
_HOMES = ("allowed-squares1", "allowed-squares2")
_KEYS = ("rows", "columns", "board", "taboo-moves", "scores", "current-player", *_HOMES, *_IGNORED)


def is_board(text: str) -> bool:
    text = _COMMENT.sub("", text)
    return bool(_OLD_HEADING.match(text)) or any(key.lower() in _KEYS for key in _KEY.findall(text))


def read_board(text: str, box: str) -> dict[str, Any]:
    """The setup that a board file holds. `box` is the game's box shape, such as `2x3`."""
    values = _properties(_COMMENT.sub("", text))
    theirs = f"{values['rows'].strip()[:9]}x{values['columns'].strip()[:9]}"
    if theirs != box:
        raise InputError(f"its boxes are {theirs}, not {box}. Play sudoku-duel:box={theirs}.")
    size = int(box[0]) * int(box[2])
    digits, marks = _cells(values["board"], size)
    setup: dict[str, Any] = {"puzzle": digits}
    if any(marks):
        setup["filled"] = [[cell for cell, mark in enumerate(marks) if mark == own] for own in "+-"]
    if all(key in values for key in _HOMES):
        squares = (_tuples(values, key, range(size), range(size)) for key in _HOMES)
        setup["home"] = [[row * size + col for row, col in own] for own in squares]
    if taboo := _tuples(values, "taboo-moves", range(size), range(size), range(1, size + 1)):
        setup["taboo"] = [f"r{row + 1}c{col + 1}={DIGITS[digit - 1]}" for row, col, digit in taboo]
    if any(points := [number for [number] in _tuples(values, "scores", range(1000))]):
        setup["points"] = points
    if _tuples(values, "current-player", range(1, 3)) == [[2]]:
        setup["first"] = 1
    return setup


def _properties(text: str) -> dict[str, str]:
    if heading := _OLD_HEADING.match(text):
        return {"rows": heading[1], "columns": heading[2], "board": text[heading.end() :]}
    _, *parts = _KEY.split(text)
    values = {}
    for key, value in zip(map(str.lower, parts[::2]), parts[1::2], strict=True):
        if key not in _KEYS:
            raise unknown("key", key[:40], _KEYS)
        if key in values:
            raise InputError(f'"{key}" is given twice. A file holds one board.')
        values[key] = value
    for key in ("rows", "columns", "board"):
        if key not in values:
            raise InputError(f'it has no line "{key} = ...".')
    return values


def _cells(text: str, size: int) -> tuple[str, list[str]]:
    """The puzzle, and each cell's mark: + for the first player, - for the second, or none."""
    words, digits, marks = text.split(), "", []
    if len(words) != size * size:
        raise InputError(f"the board has {len(words)} cells, not {size * size}.")
    for word in words:
        cell = _CELL.fullmatch(word)
        if not cell or (number := int(cell[1].replace(".", "0"))) > size:
            raise InputError(f'"{word[:20]}" is neither a number from 1 to {size} nor a dot.')
        digits += f".{DIGITS}"[number]
        marks.append(cell[2] if number else "")
    return digits, marks


def _tuples(values: dict[str, str], key: str, *ranges: range) -> list[list[int]]:
    """The numbers of a value, in groups of one from each range."""
    numbers = [int(word) for word in re.findall(r"-?\d{1,9}", values.get(key, ""))]
    groups = [numbers[i : i + len(ranges)] for i in range(0, len(numbers), len(ranges))]
    for group in groups:
        if len(group) < len(ranges) or not all(map(range.__contains__, ranges, group)):
            raise InputError(f"{key} cannot hold {', '.join(map(str, group))}.")
    return groups
