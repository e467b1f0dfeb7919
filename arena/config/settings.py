"""A tournament's settings, checked and complete: all that decides which games it plays."""

import hashlib
import itertools
import math
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from arena.catalog import load_game, vet_game
from arena.config.config import Config, Format
from arena.config.entrants import Entrant, resolve_entrants
from arena.config.functions import with_functions
from arena.play.seat import OnFault
from arena.play.seeds import derive, fresh_seed
from arena.play.starts import Start, read_book
from arena.stats.sprt import Sprt
from gamekit.errors import InputError, unknown
from gamekit.records import GameRecord

if TYPE_CHECKING:
    from gamekit.game import Game

DEFAULT_GAMES = 20
DEFAULT_SPRT_GAMES = 100_000


class Settings(msgspec.Struct, kw_only=True):
    game: str
    rules_version: int
    results_by: str
    points: int | None
    """What a score of 1 stands for, in games that count points."""
    entrants: list[Entrant]
    games: int
    """For each pairing; a whole number of sets."""
    opening_plies: int
    starts: list[Start]
    """A book's openings or a file's puzzles. If empty, starts come from the seed."""
    seed: str
    format: Format
    rounds: int | None
    sprt: Sprt | None
    anchor: tuple[str, float] | None
    allow_agents: bool | None = None
    """As in the config: None allows them in a run, and refuses them in a league."""
    on_fault: OnFault = "forfeit"
    left_out: dict[str, str] = {}
    """Those in a class's download who handed in no bot that can play, each with the reason."""
    sides: int | None = None
    """How many teams the game has. Release 0.1.0 did not store it."""
    seed_period: int | None = None
    """Games whose ids differ by a multiple of this share their seeds, as a grading's teams do."""

    @property
    def names(self) -> list[str]:
        return [entrant.name for entrant in self.entrants]

    @property
    def teams(self) -> int:
        return self.sides or load_game(self.game).sides

    def entrants_in(self, record: GameRecord) -> list[Entrant]:
        """Who held each seat. In a league, that may be a bot that has since been replaced."""
        newest_first = self.entrants[::-1]
        return [next(e for e in newest_first if e.plays_as(*seat)) for seat in _seats(record)]

    def still_counts(self, record: GameRecord) -> bool:
        """False once a league's bot that played in this game is replaced or withdrawn."""
        present = [entrant for entrant in self.entrants if entrant.active]
        return all(any(e.plays_as(*seat) for e in present) for seat in _seats(record))

    def game_seed(self, game_id: int) -> int:
        return derive(int(self.seed), "game", game_id % (self.seed_period or 1 << 63))


def _seats(record: GameRecord) -> Iterator[tuple[str, str]]:
    """The name and version in each seat. The games that a training run keeps have no versions."""
    return itertools.zip_longest(record.seats, record.versions, fillvalue="")


def resolve_settings(config: Config, copies: Path, live: dict[str, Any] | None = None) -> Settings:
    """Check everything that a user asked for, and copy the entrants' files into `copies`.

    Functions that are to play in this process are put in `live`, if it is given.
    """
    game = load_game(config.game, Path(config.folder))
    vet_game(game)
    sprt = None if config.sprt is None else Sprt.parse(config.sprt)
    left_out: dict[str, str] = {}
    entered = msgspec.structs.replace(config, agents=with_functions(config.agents, copies, live))
    entrants = resolve_entrants(entered, game, copies, left_out)
    game.load_all()
    starts = _starts(config, game)
    teams = game.sides
    if config.games:
        games = config.games
    elif any(entrant.is_human for entrant in entrants):
        games = teams  # one from each seat
    elif config.puzzles:
        games = teams * (DEFAULT_SPRT_GAMES if sprt else len(starts))
    else:
        games = DEFAULT_SPRT_GAMES if sprt else DEFAULT_GAMES
    plies = 0 if config.book else game.opening_plies
    return Settings(
        game=game.spec,
        rules_version=game.version,
        results_by=game.results_by,
        points=game.points,
        entrants=entrants,
        games=math.ceil(games / teams) * teams,
        opening_plies=plies if config.opening_plies is None else config.opening_plies,
        starts=starts,
        seed=str(fresh_seed() if config.seed is None else config.seed),
        format=config.format,
        rounds=config.rounds,
        sprt=sprt,
        anchor=parse_anchor(config.anchor, [entrant.name for entrant in entrants]),
        allow_agents=config.allow_agents,
        on_fault=config.on_fault,
        left_out=left_out,
        sides=teams,
    )


def _starts(config: Config, game: "Game") -> list[Start]:
    if config.book and config.puzzles:
        raise InputError("give a book or puzzles, not both.")
    if config.book:
        return read_book(config.path(config.book), game)
    if config.puzzles:
        return [Start(setup, []) for setup in game.read_setups(config.path(config.puzzles))]
    return []


def parse_anchor(text: str | None, names: list[str]) -> tuple[str, float] | None:
    """Read `LABEL` or `LABEL=ELO`."""
    if text is None:
        return None
    name, _, elo = (text, "", "0") if text in names or "=" not in text else text.rpartition("=")
    if name not in names:
        raise unknown("entrant in --anchor", name, names)
    if not elo.strip().removeprefix("-").isdecimal() or len(elo) > 6:
        raise InputError(f'the anchor\'s rating cannot be "{elo}". Write it as {name}=1500.')
    return name, float(elo)


def differences(stored: Settings, asked: Settings) -> Iterator[str]:
    """Say why `asked` does not continue the stored run. It may only add games."""

    def differs(what: str, old: Any, new: Any) -> Iterator[str]:
        if old != new:
            old, new = ("none" if value is None else value for value in (old, new))
            yield f"{what} was {old}, not {new}"

    for field in ("game", "rules_version", "opening_plies", "seed", "format", "rounds", "sprt"):
        yield from differs(field.replace("_", " "), getattr(stored, field), getattr(asked, field))
    yield from differs("--on-fault", stored.on_fault, asked.on_fault)
    yield from differs("allow_agents", *(s.allow_agents is not False for s in (stored, asked)))
    yield from differs("the book or puzzle file", _digest(stored.starts), _digest(asked.starts))
    yield from differs("the list of entrants", ", ".join(stored.names), ", ".join(asked.names))
    if stored.names == asked.names:
        for old, new in zip(stored.entrants, asked.entrants, strict=True):
            yield from differs(old.name, old.bot or old.spec, new.bot or new.spec)
            yield from differs(f"the version of {old.name}", old.version, new.version)
            yield from differs(f"the time for {old.name}", old.clock, new.clock)
    if asked.games < stored.games or stored.format in ("swiss", "knockout"):
        yield from differs("the number of games", stored.games, asked.games)


def _digest(starts: list[Start]) -> str | None:
    digest = hashlib.sha256(msgspec.json.encode(starts)).hexdigest()[:8]
    return f"{len(starts)} starts ({digest})" if starts else None
