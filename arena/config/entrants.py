"""Turning what a user typed into labelled, checked entrants with their clocks."""

import glob
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import msgspec

import arena
from arena.bots.launch import Hosting
from arena.bots.submissions.downloads import expand
from arena.bots.submissions.files import File, Files, digest, write_files
from arena.bots.submissions.naming import team_names
from arena.bots.submissions.specs import HOME, Bot, as_heuristic_spec, find_bot
from arena.catalog import AGENTS, ALIASES, naming, parse_spec, targets
from arena.config.config import MAX_ENTRANTS, Config
from arena.config.labels import checked_label, told_apart
from arena.play.clocks import DEFAULT_CLOCK, Clock
from gamekit.errors import InputError, unknown

if TYPE_CHECKING:
    from gamekit.game import Game

PUZZLE_CLOCK = Clock(10.0)
_LABELLED = re.compile(r"([^:/\\=]+)=(.+)", re.DOTALL)
_NET_PATTERN = re.compile(r"(?<=net=)[^,]*\*[^,]*")


class Entrant(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    name: str
    spec: str
    """As it was typed. A built-in agent's files stand in it as paths below `{bot}`."""
    bot: Bot | None = None
    """None for a built-in agent."""
    version: str = ""
    """A hash of its files. For a built-in agent with none, the Arena that entered it."""
    home: str = ""
    """Where the run keeps its copy of the entrant's files, if it has any."""
    clock: Clock | None = None
    active: bool = True
    """False once a league's bot has been replaced or withdrawn."""
    python: str | None = None
    """Its own interpreter, in place of the run's."""

    @property
    def is_human(self) -> bool:
        return self.bot is None and self.spec.partition(":")[0].strip().lower() == "human"

    @property
    def is_service(self) -> bool:
        return self.bot is not None and self.bot.kind == "http"

    @property
    def follows_arena(self) -> bool:
        """Whether it is a built-in agent with no files, which plays as the running Arena has it."""
        return self.bot is None and not self.home and is_built_in(self.spec)

    def as_it_plays(self) -> "Entrant":
        """With the version for a new game's record. A later Arena may have resumed the run."""
        version = arena.__version__ if self.follows_arena else self.version
        return msgspec.structs.replace(self, version=version)

    def plays_as(self, name: str, version: str) -> bool:
        """Whether a record that has this name and version in a seat means this entrant."""
        return name == self.name and (version == self.version or self.follows_arena)


class Resolved(NamedTuple):
    entrant: Entrant
    path: str
    """The file or folder that it came from."""

    @property
    def team(self) -> str:
        """The team that it belongs to, going by its path: `t2` for `t2/agent.py`."""
        return team_names([self.path])[0] if self.path else self.entrant.name


def resolve_entrants(
    config: Config, game: "Game", copies: Path, left_out: dict[str, str] | None = None
) -> list[Entrant]:
    """Check and label every entrant, compile all that they need, and copy their files.

    If `left_out` is given, a student of a class who has no bot that can play is added to it, with
    the reason. Otherwise such a student is an error.
    """
    clocks = parse_times(config.time)
    named = dict[str, str]()  # for each spec that came from a class's download, its team
    texts = [each for text in config.agents for each in _expand(text, config, game, named)]
    if len(texts) > MAX_ENTRANTS:
        raise InputError(f"{len(texts):,} entrants are more than the limit of {MAX_ENTRANTS:,}.")
    resolved, problems, absent = [], [], {}
    for text in texts:
        if isinstance(text, Entrant):  # a function or class of the caller's own
            clock = text.clock or default_clock(game)
            resolved.append(Resolved(msgspec.structs.replace(text, clock=clock), ""))
            continue
        try:
            resolved.append(resolve(text, game, Path(config.folder), copies, named.get(text)))
        except InputError as error:  # a teacher wants to hear of every bad submission at once
            problems.append(str(error))
            if text in named:
                name = text if named[text] in absent else named[text]
                absent[name] = str(error).removeprefix(f"{text}: ")
    is_anyone_in = len(absent) < len(named) and len(resolved) > 1
    if problems and (left_out is None or len(absent) < len(problems) or not is_anyone_in):
        raise InputError("\n".join(dict.fromkeys(problems)))
    if left_out is not None:
        left_out |= absent
    names = told_apart([each.entrant.name for each in resolved], [each.path for each in resolved])
    entrants = [
        msgspec.structs.replace(each.entrant, name=name)
        for each, name in zip(resolved, names, strict=True)
    ]
    for label in clocks:
        if label and label not in names:
            raise unknown("entrant in --time", label, names)
    # Where one bot is given its course's time, all bots are.
    longest = longest_clock(entrants)
    defaults = [longest if _is_a_users(entrant) else entrant.clock for entrant in entrants]
    return [
        with_clock(entrant, clocks.get(entrant.name, clocks.get("", default)), game)
        for entrant, default in zip(entrants, defaults, strict=True)
    ]


def longest_clock(entrants: list[Entrant]) -> Clock | None:
    """The longest clock among the entrants that are not built in."""
    clocks = (entrant.clock for entrant in entrants if entrant.clock and _is_a_users(entrant))
    return max(clocks, key=lambda clock: clock.seconds, default=None)


def _is_a_users(entrant: Entrant) -> bool:
    """A bot, or a function or class of the caller's own."""
    return entrant.bot is not None or not is_built_in(entrant.spec)


def needs_sandbox(entrants: list[Entrant], hosting: Hosting) -> bool:
    return hosting.sandbox and any(entrant.bot and not entrant.is_service for entrant in entrants)


def parse_times(times: str | list[str]) -> dict[str, Clock]:
    """Clocks by label. The one for everyone has the empty label."""
    parts = (text.rpartition("=") for text in ([times] if isinstance(times, str) else times))
    return {label.strip(): Clock.parse(time) for label, _, time in parts}


def _expand(
    text: str | Entrant, config: Config, game: "Game", named: dict[str, str]
) -> Sequence[str | Entrant]:
    """The specs that a text stands for: itself, or each bot of a class's download or a pattern.

    A pattern is such as `bots/*.zip` or `alphazero:net=run/nets/*`. The team of each spec from a
    download is added to `named`.
    """
    if isinstance(text, Entrant):
        return [text]
    if is_built_in(text) and (pattern := _NET_PATTERN.search(text)):
        nets = sorted(glob.glob(os.path.expanduser(pattern[0]), root_dir=config.folder))
        return [f"{Path(net).stem}={text.replace(pattern[0], net)}" for net in nets] or [text]
    is_a_path = os.path.exists(config.path(text))
    if is_built_in(text) or (":" in text[2:] and not is_a_path):  # a command, or has options
        return [text]
    if everyone := expand(text, Path(config.folder), game):
        new = {each.spec: each.team for each in everyone if each.spec not in named}
        named |= new
        return list(new)
    if is_a_path:
        return [text]
    return sorted(glob.glob(str(config.path(text).absolute()))) or [text]


def is_built_in(spec: str) -> bool:
    name = spec.partition(":")[0].strip().lower()
    return ALIASES.get(name, name) in AGENTS or name in targets("agent")


def default_clock(game: "Game") -> Clock:
    """The clock when no time is given. In a race, such as solo Sudoku, it is for a whole puzzle."""
    return PUZZLE_CLOCK if game.results_by == "race" else DEFAULT_CLOCK


def with_clock(entrant: Entrant, clock: Clock | None, game: "Game") -> Entrant:
    """A person plays off the clock, and in a race any time is one for the whole puzzle."""
    if clock and clock.increment is None and game.results_by == "race":
        clock = Clock(clock.seconds, increment=0.0)
    return msgspec.structs.replace(entrant, clock=None if entrant.is_human else clock)


def resolve(
    text: str, game: "Game", folder: Path, copies: Path, label: str | None = None
) -> Resolved:
    """One entrant, with the clock that it has when no time is given."""
    if not os.path.exists(folder / text) and (labelled := _LABELLED.fullmatch(text.strip())):
        label, text = labelled.groups()
    label, spec = (label or "").strip(), text.strip()
    if not is_built_in(spec):
        found = find_bot(spec, folder, game)
    elif heuristic := as_heuristic_spec(spec):
        found, label = find_bot(heuristic, folder, game), label or spec
    else:
        found = None
    if found:
        clock = Clock(float(found.seconds)) if found.seconds else default_clock(game)
        options = ",".join(map("=".join, found.bot.options))
        name = f"{found.label}:{options}" if options else found.label
        entrant = Entrant(name=name, spec=spec, bot=found.bot, clock=clock)
        files, path = found.files, found.path
    else:
        (entrant, files), path = _built_in(spec, game, folder), ""
    version = digest(files) if found or files else arena.__version__
    home = f"bots/{version}" if found or files else ""
    if home:
        write_files(files, copies / home)
    name = checked_label(label or entrant.name)
    return Resolved(msgspec.structs.replace(entrant, name=name, version=version, home=home), path)


def _built_in(spec: str, game: "Game", folder: Path) -> tuple[Entrant, Files]:
    """A built-in agent, and the files for the run to copy, such as its network."""
    cls, options = parse_spec("agent", spec)
    name = spec.partition(":")[0]
    with naming(spec):
        paths = cls.files(options, game, folder)
        here = msgspec.structs.replace(options, **{key: str(path) for key, path in paths.items()})
        clock = default_clock(game) if cls(game, here).needs_clock else None
    copied = msgspec.structs.replace(options, **{key: f"{HOME}/{key}" for key in paths})
    files = {key: File(path.read_bytes(), executable=False) for key, path in paths.items()}
    return Entrant(name=spec, spec=f"{name}:{copied}" if paths else spec, clock=clock), files
