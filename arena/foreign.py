"""Games that other programs recorded: SGF files, and jass-kit logs."""

from collections.abc import Iterator
from pathlib import Path

from arena.catalog import load_game
from gamekit.errors import InputError
from gamekit.records import GameRecord

MAX_SGF_BYTES = 64 << 20
MAX_LOG_LINE = 1 << 16


def read_records(path: str | Path) -> Iterator[GameRecord]:
    """The games of an `.sgf` file, or of a jass-kit log, each checked against the rules."""
    from golite import sgf  # noqa: PLC0415 (a game is imported only when it is used)
    from jass import kit_format  # noqa: PLC0415

    place = str(path)
    try:
        with open(path, "rb") as file:
            if Path(path).suffix.lower() == ".sgf":
                if len(data := file.read(MAX_SGF_BYTES + 1)) > MAX_SGF_BYTES:
                    raise InputError(f"it is larger than the limit of {MAX_SGF_BYTES >> 20} MB.")
                yield from sgf.read_games(data)
                return
            for number, raw in enumerate(iter(lambda: file.readline(MAX_LOG_LINE), b""), 1):
                place = f"{path}, line {number}"
                if line := raw.decode("utf-8-sig", "replace").strip():
                    yield kit_format.read_log_line(load_game("jass"), line, number)  # type: ignore[arg-type]
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}.") from None
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
