"""How a game reads the record files of its field."""

from collections.abc import Callable, Iterator
from typing import IO, Any, NamedTuple

from gamekit.errors import InputError
from gamekit.files import decoded
from gamekit.records import GameRecord

MAX_LINE = 4 << 20

Entry = tuple[int, Callable[[], GameRecord | None]]
"""The line on which a record starts, and the call that reads it. A heading reads as None."""
Variants = Callable[[str], Any]
"""Gives the reader's game with the options that a text such as `size=19,komi=6.5` states."""


class Reader(NamedTuple):
    """One file format. A damaged record raises an `InputError` from its own entry alone."""

    suffixes: tuple[str, ...]
    """Those of the files that are read from a folder."""
    recognises: Callable[[str, bytes], bool]
    """Whether a file is in this format, by its suffix in lower case and its first bytes."""
    entries: Callable[[Variants, IO[bytes]], Iterator[Entry]]


def numbered_lines(file: IO[bytes]) -> Iterator[tuple[int, str]]:
    """The lines of a text file, counted from 1. One longer than `MAX_LINE` is an error."""
    text = decoded(file, "replace")
    for number, line in enumerate(iter(lambda: text.readline(MAX_LINE), ""), 1):
        if len(line) == MAX_LINE:
            raise InputError(
                f"{file.name}, line {number}: it is over the limit of {MAX_LINE >> 20} MB."
            )
        yield number, line
