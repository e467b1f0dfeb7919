"""Writing to the terminal. Results go to standard output, and progress to standard error."""

import contextlib
import io
import sys
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from rich.console import Console


def use_utf8() -> None:
    """Write UTF-8 to files and pipes, where Windows would use a code page that lacks letters."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper) and not stream.isatty():
            stream.reconfigure(encoding="utf-8", errors=stream.errors)


def console(*, stderr: bool = False) -> "Console":
    """A console that takes no text for markup, and cuts no table short in a file or pipe."""
    from rich.console import Console

    is_terminal = (sys.stderr if stderr else sys.stdout).isatty()
    width = None if is_terminal else 10_000
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, width=width)


def printable(text: str) -> str:
    """Spell out control characters, so that a bot's words cannot drive the terminal."""
    return "".join(c if c.isprintable() or c in "\n\t" else repr(c)[1:-1] for c in text)


def write_out(pieces: Iterable[str]) -> None:
    """Write a file's worth of text as UTF-8, with its line ends as they are."""
    sys.stdout.buffer.writelines(piece.encode() for piece in pieces)
    sys.stdout.buffer.flush()


def write_json(value: object) -> None:
    import msgspec

    write_out([msgspec.json.encode(value).decode(), "\n"])


def say(text: str, *, err: bool = False) -> None:
    """Print a line that may hold a user's words."""
    click.echo(printable(text), err=err)


@contextlib.contextmanager
def compile_notices() -> Iterator[None]:
    """Say so, once, if anything is being compiled."""
    from gamekit.notices import compiling

    names: list[str] = []

    def announce(name: str) -> None:
        if not names:
            print("Compiling (once; later runs start at once).", file=sys.stderr, flush=True)
        names.append(name)

    token = compiling.set(announce)
    try:
        yield
    finally:
        compiling.reset(token)
