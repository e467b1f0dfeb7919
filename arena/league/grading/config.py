"""What a teacher asks of a grading, in a TOML file."""

import re
import unicodedata
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from arena.config.config import Config
from arena.config.toml import convert, read_toml
from arena.play.seat import OnFault
from gamekit.errors import InputError

MAX_GAMES = 100_000
MAX_TESTS = 50
_TEST_NAME = re.compile(r"\w([\w .+-]{0,62}\w)?")

Games = Annotated[int, Meta(ge=1, le=MAX_GAMES)]


class _Terms(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    """The keys that stand at the top, for all tests, or in one test."""

    game: str | None = None
    games: Games | None = None
    time: str | None = None
    opening_plies: Annotated[int, Meta(ge=0, le=1000)] | None = None
    book: str | None = None
    puzzles: str | None = None


class TestConfig(_Terms, kw_only=True):
    name: str
    against: str | None = None
    score: Annotated[float, Meta(ge=0, le=1)]
    """The mean score that earns the points."""
    points: Annotated[float, Meta(ge=0, le=1_000_000)] = 1


class GradingConfig(_Terms, kw_only=True):
    """`docs/grading.md` describes the fields."""

    tests: list[Any] = []
    """Of `TestConfig`, or of tables with its keys."""
    seed: int | None = None
    on_fault: OnFault = "forfeit"
    deadline: str | None = None
    search: str | None = None
    starter: str | None = None
    analysed_games: Annotated[int, Meta(ge=0, le=MAX_GAMES)] = 20
    allow_agents: bool = False
    sandbox: bool = True
    python: str | None = None
    memory: Annotated[int, Meta(ge=256, le=1 << 20)] = 2048
    folder: str = "."
    """What relative paths are relative to: the config file's own folder."""

    def __post_init__(self) -> None:
        if not 1 <= len(self.tests) <= MAX_TESTS:
            raise InputError(f"a grading takes 1 to {MAX_TESTS} tests, each under [[tests]].")
        self.tests = [_checked(test, number) for number, test in enumerate(self.tests, 1)]
        names = [test.name.casefold() for test in self.tests]
        for test in self.tests:
            if names.count(test.name.casefold()) > 1:
                raise InputError(f'two tests are called "{test.name}".')
            if not (test.game or self.game):
                raise InputError(f'the test "{test.name}" has no game, and none is at the top.')

    def match_for(self, test: TestConfig) -> Config:
        """A test as a tournament with no entrants yet.

        It inherits the top level's starts only if it plays the top level's game.
        """
        has_own_starts = test.book or test.puzzles or test.game not in (None, self.game)
        starts = test if has_own_starts else self
        return Config(
            game=test.game or self.game or "",
            games=test.games or self.games,
            time=test.time or self.time or [],
            opening_plies=(starts if test.opening_plies is None else test).opening_plies,
            book=starts.book,
            puzzles=starts.puzzles,
            format="gauntlet",
            on_fault=self.on_fault,
            allow_agents=self.allow_agents,
            sandbox=self.sandbox,
            python=self.python,
            memory=self.memory,
            folder=self.folder,
        )


def _checked(test: Any, number: int) -> TestConfig:
    try:
        if isinstance(test, dict):
            test = convert(test, TestConfig)
        if not isinstance(test, TestConfig):
            raise InputError("write it under [[tests]], with a name, an opponent and a score.")
        test.name = unicodedata.normalize("NFC", test.name).strip()
        if not _TEST_NAME.fullmatch(test.name):
            raise InputError(f'"{test.name:.80}" cannot be a name. Use letters, digits and .+-_')
    except InputError as error:
        raise InputError(f"test {number}: {error}") from None
    return test


def read_grading_config(name: str, hosting: dict[str, Any] | None = None) -> GradingConfig:
    """`hosting` holds the command line's `sandbox`, `python` and `memory`, which override it."""
    config, base = read_toml(name, GradingConfig)
    config.folder = str(base / config.folder)
    given = {key: value for key, value in (hosting or {}).items() if value is not None}
    checked = convert({"game": "", **given}, Config)
    return msgspec.structs.replace(config, **{key: getattr(checked, key) for key in given})
