"""A game as Python sees it: options, names, views and drawings around the compiled rules."""

import functools
import inspect
import operator
import random
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np

from gamekit.calls import Calls
from gamekit.declarations import check_declarations
from gamekit.errors import IllegalActionError, InputError, unknown
from gamekit.facts import Facts
from gamekit.jit import new_rng, sources
from gamekit.modules import SourceFile, file_of
from gamekit.options import Options
from gamekit.readers import Reader
from gamekit.records import GameRecord
from gamekit.rules import Rules
from gamekit.seats import SECRET
from gamekit.state import State
from gamekit.turn import Turn


class Features(NamedTuple):
    """How a network sees a game: as planes over a grid of cells."""

    rows: int
    cols: int
    planes: int
    outcome_planes: int
    max_plies: int
    actions_per_cell: int = 1
    slots: Sequence[int] | None = None
    """[action]: its place among the network's outputs, if that is not its own number. They run
    through cell * actions_per_cell + i, and then through outputs that belong to no cell."""
    peaks: Mapping[int, int] = {}
    """The planes that can hold more than `ON`, each with the most that it can."""


class Drawing(NamedTuple):
    """How a page draws a game. `docs/new-game.md` says what the script receives."""

    script: Path | str
    """A file of JavaScript; or its text, for a game in one file."""
    fields: Sequence[str]
    """Those of the state record that the script reads."""
    facts: Mapping[str, Any]
    """What else it needs, such as the board's size."""


class Game:
    """One variant of a game. It is immutable, and serves any number of states.

    A subclass passes its rules and action names to `__init__`, and needs nothing more. The methods
    that it may override stand in groups by who needs them. The first line of its docstring is what
    `arena list` shows.
    """

    name: ClassVar[str]
    Options: ClassVar[Any] = Options
    version: ClassVar[int] = 1
    """Raised whenever a change to the rules can alter the outcome of a stored game."""
    heuristics: ClassVar[tuple[str, ...]] = ("default",)
    """The names of the kinds that `Rules.heuristic` knows, the default first."""
    opening_plies: ClassVar[int] = 0
    """How many random plies start a tournament game by default."""
    results_by: ClassVar[Literal["game", "deal", "race"]] = "game"
    """What decides a win: each game's scores; their sum over the tables of one deal; or, with one
    seat, the score and then the time taken on one puzzle, which has a single clock."""
    points: int | None = None
    """How many points a score of 1 stands for, where players count in points."""
    features: Features | None = None
    """None if the game has no `Rules.planes`, so that no network can play it."""
    drawing: Drawing | None = None
    """Without one, pages show the text of `draw`."""
    seat_names: Sequence[str] = ()
    """What players call the seats, if not by their numbers."""
    writers: ClassVar[Mapping[str, Callable[[Any, GameRecord], str]]] = {}
    """The field's own record formats, by their names in `arena export`."""
    readers: ClassVar[Sequence[Reader]] = ()
    """The field's own record formats, as `arena replay` and training read them."""
    scoring_options: ClassVar[tuple[str, ...]] = ()
    """Options that change only the result, such as komi. Records made under other values of them
    still teach good moves."""
    expert: ClassVar[Any] = None
    """The `Agent` class that plays as `expert`, or its name as `module:Class`."""
    Facts: ClassVar[Any] = Facts
    """What a user's heuristic reads of a position. By default, the fields of the state record."""
    file: ClassVar[SourceFile | None] = None
    """The file that the game was loaded from, if it is not in a package."""

    def __init_subclass__(cls) -> None:
        cls.file = file_of(cls.__module__)
        if cls.file and "name" not in vars(cls):
            cls.name = cls.file.stem

    def __init__(
        self, options: Any, rules: Rules, action_names: Sequence[str], typical_plies: int
    ) -> None:
        self.options = options
        self.rules = rules
        self.action_names = tuple(action_names)
        self.typical_plies = typical_plies
        check_declarations(rules, self.action_names)
        edition = f"@{self.file.digest}" if self.file else ""
        self.spec = f"{self.name}{edition}:{options}".removesuffix(":")
        self.state_bytes = rules.state_layout.itemsize
        self.seats = rules.seats
        self.action_count = len(self.action_names)
        self._record_type = np.dtype((np.record, rules.state_layout))
        self._actions = {name.lower(): action for action, name in enumerate(self.action_names)}
        if self.features and sources.is_outside(type(rules).__module__):
            cells = self.features.rows * self.features.cols
            rules.planes_length = cells * self.features.planes
            rules.outcome_planes_length = cells * self.features.outcome_planes

    def __repr__(self) -> str:
        return f"<Game {self.spec}>"

    def __deepcopy__(self, memo: object) -> "Game":
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        if self.file:
            return _game_from, (self.file, type(self).__name__, str(self.options))
        return type(self), (self.options,)

    # --- Views: what bots and people see ---------------------------------------------------------

    def view(self, record: Any, seat: int) -> Any:
        """A readable form of a state record that has been observed for `seat`."""
        return record

    def read(self, observed: bytearray, seat: int) -> Any:
        """The view, straight from a record's bytes. Override it to spare the numpy record."""
        return self.view(self.record(observed), seat)

    def draw(self, view: Any) -> str:
        """A view as lines of text for a terminal."""
        if isinstance(view, np.record):
            return "\n".join(f"{name}: {view[name]}" for name in view.dtype.names or ())
        return str(view)

    def position(self, data: bytearray) -> bytes:
        """What tells a position from all others. Override it if the record also holds the path."""
        return bytes(data)

    # --- Starts: deals, puzzles and openings -----------------------------------------------------

    def lay_out(self, data: bytearray) -> None:
        """Write a start into an empty state record. Overrides add the keywords that it takes."""

    def setup_of(self, state: State) -> dict[str, Any]:
        """The arguments with which `start` gives this new game again; none if a seed must do."""
        return {}

    def read_setups(self, path: Path) -> list[dict[str, Any]]:
        """Read a file of puzzles as arguments for `start`."""
        raise InputError(f"{self.name} is not played on puzzles.")

    def opening_actions(self, state: State) -> list[int]:
        """The actions from which a random opening may choose."""
        return state.legal_actions()

    # --- Search: knowledge for `expert` and the solver -------------------------------------------

    @functools.cached_property
    def symmetries(self) -> np.ndarray:
        """[symmetry, action]: renamings of the actions that leave the game as it is.

        Where there is more than the identity, the first actions are the cells of `features`.
        """
        return np.arange(self.action_count)[None]

    def informed(self, **switches: Any) -> Rules:
        """The same game on the same records, with all that is known of it behind the hooks."""
        return self.rules

    def proof_rules(self, **switches: Any) -> Rules:
        """The rules that the solver searches. They may leave out actions that are no better."""
        return self.informed(**switches)

    def proven(self, value: float, seat: int) -> tuple[list[float], float | None]:
        """The scores of two teams, and the first one's margin, from a score in `proof_rules`."""
        return [value if team == self.teams[seat] else 1 - value for team in self.teams], None

    def look_up(self, state: State) -> tuple[float, int | None] | None:
        """The mover's exact score and an action that gets it, if the game knows without search."""
        return None

    # --- Pages: with `drawing`, `seat_names` and `points` ----------------------------------------

    def remark(self, state: State, action: int) -> str:
        """What a player should be told of an action here, where the board does not show it."""
        return ""

    def closing_facts(self, state: State) -> dict[str, Any]:
        """What the drawing adds once the game is over."""
        return {}

    def points_of(self, state: State) -> list[int]:
        """The points of each seat's team, in a game that counts them."""
        return []

    # --- Derived from the above, for callers -----------------------------------------------------

    def start(self, seed: int | None = None, **setup: Any) -> State:
        """A new game: dealt from `seed`, or laid out as `setup` (a deal, a puzzle) says."""
        data = bytearray(self.state_bytes)
        if setup:
            _, *keys = inspect.signature(self.lay_out).parameters
            for key in setup.keys() - keys:
                raise unknown(f"way to start {self.name}", key, ["seed", *keys])
            self.lay_out(data, **setup)
        else:
            self.calls.start(data, new_rng(seed))
        return State(self, data)

    def first_decision(self, seed: int | None = None) -> State:
        """A new game, with chance rolled until a seat is to move."""
        state, rng = self.start(seed), random.Random(seed)
        while state.is_chance:
            state.play(state.roll(rng.getrandbits(64)))
        return state

    def turn_of(self, state: State, rng: random.Random, seconds: float) -> Turn:
        """The `Turn` of the seat to move, with `seconds` on its clock."""
        return Turn(self, state.observed(state.seat), state.history_for(state.seat), rng, seconds)

    def require_own(self, position: State | Turn) -> None:
        """Refuse another game's state or turn, whose bytes compiled code would misread."""
        game = getattr(position, "game", None)
        if game is self:
            return
        if not isinstance(game, Game):
            raise InputError(f"{position!r:.60} is not a state or a turn of {self.spec}.")
        if type(game) is not type(self) or game.spec != self.spec:
            raise InputError(f"this was loaded for {self.spec}, and is given {game.spec}.")

    def is_variant(self, spec: str) -> bool:
        """Whether a stored spec has this name and these options, in any edition of a game file."""
        name, _, options = spec.partition(":")
        return (name.partition("@")[0], options) == (self.name, str(self.options))

    @functools.cached_property
    def calls(self) -> Calls:
        return Calls(self.rules)

    @functools.cached_property
    def facts(self) -> Any:
        return self.Facts(self.rules)

    @functools.cached_property
    def state_type(self) -> type[State]:
        """`State`, with this game's facts as attributes."""
        return self.facts.state_type(State)

    def load_all(self) -> None:
        """Load all that a state or a view can need, so that nothing compiles on a clock."""
        self.calls.load_all()
        self.facts.load_all()

    @functools.cached_property
    def teams(self) -> tuple[int, ...]:
        """Each seat's team."""
        return tuple(map(self.calls.team, range(self.seats)))

    @functools.cached_property
    def sides(self) -> int:
        """How many teams there are."""
        return len(set(self.teams))

    @functools.cached_property
    def is_dealt(self) -> bool:
        """Whether each game starts from a deal or a puzzle of its own."""
        return bool(self.setup_of(self.start(0)))

    def required_features(self) -> Features:
        if self.features is None:
            raise InputError(f"{self.name} defines no planes, so a network cannot see it.")
        return self.features

    def seat_name(self, seat: int) -> str:
        return self.seat_names[seat].capitalize() if self.seat_names else f"Player {seat + 1}"

    def action_name(self, action: int) -> str:
        if action == SECRET and self.rules.has_secrets:
            return "?"
        if not 0 <= operator.index(action) < self.action_count:
            raise IllegalActionError(
                f"{self.spec} has no action {action}: they run from 0 to {self.action_count - 1}."
            )
        return self.action_names[action]

    def parse_action(self, name: str) -> int:
        try:
            return self._actions[name.strip().lower()]
        except KeyError:
            first, last = self.action_names[0], self.action_names[-1]
            raise IllegalActionError(
                f'{self.spec} has no action "{name[:40]}": they run from {first} to {last}.'
            ) from None

    def heuristic_kind(self, name: str | None) -> int:
        """The number by which the rules know a heuristic."""
        if name is not None and name.lower() not in self.heuristics:
            raise unknown(f"{self.name} heuristic", name, self.heuristics)
        return 0 if name is None else self.heuristics.index(name.lower())

    def record(self, data: bytes | bytearray) -> Any:
        """The fields of a state, by attribute. Writing to them changes `data`."""
        return np.frombuffer(data, self._record_type)[0]


def _game_from(file: SourceFile, name: str, options: str) -> Game:
    """Unpickle a game on a machine that may not have its file."""
    file.install()
    cls = getattr(file.load(), name)
    return cls(cls.Options.parse(options))
