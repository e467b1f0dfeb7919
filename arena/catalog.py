"""Games and agents by name. Each is imported only when it is asked for."""

import contextlib
import functools
import importlib.metadata
import pkgutil
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from arena.home import own_packages_first
from gamekit.errors import InputError, unknown
from gamekit.files import write_atomically
from gamekit.options import Option

if TYPE_CHECKING:
    from agents.agent import Agent
    from gamekit.game import Game

GAMES = {
    "isolation": "isolation.game:Isolation",
    "golite": "golite.game:Go",
    "jass": "jass.schieber:Jass",
    "sudoku": "sudoku.game:Sudoku",
    "sudoku-duel": "sudoku.duel_game:SudokuDuel",
}
AGENTS = {
    "random": "agents.random:Random",
    "greedy": "agents.alphabeta:Greedy",
    "minimax": "agents.alphabeta:Minimax",
    "alphabeta": "agents.alphabeta:AlphaBeta",
    "expectimax": "agents.alphabeta:Expectimax",
    "mcts": "agents.mcts:Mcts",
    "rave": "agents.rave:Rave",
    "determinized": "agents.determinized:Determinized",
    "rulebased": "agents.rule_based:RuleBased",
    "solver": "agents.puzzles:ConstraintSolver",
    "backtracking": "agents.puzzles:Backtracking",
    "annealing": "agents.local_search:Annealing",
    "hillclimb": "agents.local_search:HillClimbing",
    "tabu": "agents.local_search:TabuSearch",
    "beam": "agents.local_search:BeamSearch",
    "genetic": "agents.local_search:Genetic",
    "astar": "agents.local_search:AStar",
    "expert": "agents.experts.expert:Expert",
    "alphazero": "agents.neural.alphazero:AlphaZero",
    "nnue": "agents.neural.nnue.agent:Nnue",
    "mlp": "agents.neural.mlp.agent:Mlp",
    "patterns": "agents.patterns:Patterns",
    "tabular": "agents.tabular:Tabular",
    "human": "arena.play.human:Human",
}
ALIASES = {"go": "golite", "maxn": "expectimax"}
GAME_PACKAGES = sorted({target.partition(".")[0] for target in GAMES.values()})
PACKAGES = ("arena", "agents", "gamekit", *GAME_PACKAGES)
_BUILT_IN = {"game": GAMES, "agent": AGENTS}
_FILE_SPEC = re.compile(r"(.+?\.py)(?::(.*))?", re.IGNORECASE | re.DOTALL)
_GAME_FOLDER = "game"


def load_game(spec: str, folder: Path = Path()) -> "Game":
    """The game that a spec such as `isolation:rows=9,cols=11` or `connect4.py:cols=8` names.

    A file's path starts from `folder`. The game's own `spec` then names that version of the file,
    as `connect4@DIGEST:cols=8`, and loads in every process on this machine.
    """
    if not (found := _FILE_SPEC.fullmatch(spec.strip())):
        return _load_game(spec)
    cls = _game_files().read_game(Path(folder, Path(found[1]).expanduser()))
    with naming(spec):
        options = cls.Options.parse(found[2] or "")
    return _load_game(f"{cls.name}@{cls.file.digest}:{options}".removesuffix(":"))


@functools.lru_cache(maxsize=64)
def _load_game(spec: str) -> "Game":
    cls, options = parse_spec("game", spec)
    if cls.file:
        return _game_files().make_game(cls, options)
    with naming(spec):
        return cls(options)


def names_a_file(spec: str) -> bool:
    """Whether `load_game` would run a file for this spec. Refuse it in untrusted input."""
    return bool(_FILE_SPEC.fullmatch(spec.strip()))


def keep_game(spec: str, folder: Path) -> None:
    """Copy a game's file, if it has one, into a run's folder."""
    if "@" in spec and (file := load_game(spec).file):
        copy = folder / _GAME_FOLDER / file.digest / file.name
        copy.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(copy, file.text)


def recall_game(folder: Path) -> None:
    """Make the game that a run has kept loadable by its spec. None of its code runs yet."""
    for copy in Path(folder, _GAME_FOLDER).glob("*/*.[pP][yY]"):
        _game_files().SourceFile.read(copy).install()


def vet_game(game: "Game") -> None:
    """Check that an outside game keeps the interface's promises, once for each version of it."""
    if type(game).__module__.partition(".")[0] not in GAME_PACKAGES:
        importlib.import_module("gamekit.conformance").quick_check(game)


def _game_files() -> Any:
    return importlib.import_module("gamekit.game_files")  # it imports Numba


def load_agent(spec: str, game: "Game") -> "Agent":
    """A new agent for `game`, from a spec such as `mcts:simulations=1000`."""
    cls, options = parse_spec("agent", spec)
    with naming(spec):
        return cls(game, options)


@functools.lru_cache(maxsize=1024)
def parse_spec(kind: str, spec: str) -> tuple[Any, Any]:
    """The class and the options that a spec names. `kind` is "game" or "agent"."""
    name, _, text = spec.partition(":")
    cls = find(kind, name)
    with naming(spec):
        return cls, cls.Options.parse(text)


def find(kind: str, name: str) -> Any:
    """The class of the game or agent with this name."""
    if kind == "game" and "@" in name:
        return _game_files().installed_game(name.strip())
    key = name.strip().lower()
    key = ALIASES.get(key, key)
    target = _BUILT_IN[kind].get(key) or targets(kind).get(key)
    if target is None:
        raise unknown(kind, name, targets(kind))
    with own_packages_first():
        return pkgutil.resolve_name(target)


class Entry(msgspec.Struct):
    name: str
    summary: str
    options: list[Option]
    heuristics: tuple[str, ...]


def describe(kind: str) -> list[Entry]:
    """Every game or agent, with its options."""
    classes = {name: find(kind, name) for name in targets(kind)}
    return [
        Entry(
            name,
            (cls.__doc__ or "").partition("\n")[0],
            list(cls.Options.describe()),
            getattr(cls, "heuristics", ()),
        )
        for name, cls in classes.items()
    ]


@functools.cache
def targets(kind: str) -> dict[str, str]:
    """Every name of this kind, ours first and then those that other packages add."""
    added = importlib.metadata.entry_points(group=f"arena.{kind}s")
    return _BUILT_IN[kind] | {p.name: p.value for p in added if p.name not in _BUILT_IN[kind]}


@contextlib.contextmanager
def naming(spec: str) -> Iterator[None]:
    """Put the spec in front of any `InputError` from the block."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{spec}: {error}") from None
