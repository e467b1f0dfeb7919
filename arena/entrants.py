"""Turning what a user typed into labelled, checked entrants with their clocks."""

import itertools
import re
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

import arena
from arena.catalog import load_agent
from arena.clocks import DEFAULT_CLOCK, Clock
from arena.config import Config
from gamekit.errors import InputError, unknown

if TYPE_CHECKING:
    from gamekit.game import Game

MAX_LABEL = 200
_LABELLED = re.compile(r"([^:/\\=]+)=(.+)", re.DOTALL)


class Entrant(msgspec.Struct, frozen=True, kw_only=True):
    name: str
    spec: str
    """A built-in agent's spec, a program's command line, or a service's address."""
    kind: str = "built-in"
    path: str = ""
    """Where a bot's files are."""
    version: str = ""
    clock: Clock | None = None
    active: bool = True
    """False once a league's bot has been replaced or withdrawn."""


def resolve_entrants(config: Config, game: "Game") -> list[Entrant]:
    """Check and label every entrant, and compile all that they need."""
    times = [config.time] if isinstance(config.time, str) else config.time
    clocks = {label.strip(): Clock.parse(t) for label, _, t in (t.rpartition("=") for t in times)}
    entrants = _tell_apart([resolve(text, game, config) for text in config.agents])
    names = [entrant.name for entrant in entrants]
    for label in clocks:
        if label and label not in names:
            raise unknown("entrant in --time", label, names)
    return [
        with_clock(entrant, clocks.get(entrant.name, clocks.get("", entrant.clock)), game)
        for entrant in entrants
    ]


def with_clock(entrant: Entrant, clock: Clock | None, game: "Game") -> Entrant:
    if clock and clock.increment is None and game.results_by == "race":
        clock = Clock(clock.seconds, increment=0.0)
    return msgspec.structs.replace(entrant, clock=clock)


def resolve(text: str, game: "Game", config: Config) -> Entrant:
    """One entrant, with the clock that it has when no time is given."""
    labelled = _LABELLED.fullmatch(text.strip())
    label, spec = (part.strip() for part in (labelled.groups() if labelled else ("", text)))
    agent = load_agent(spec, game)
    entrant = Entrant(
        name=spec,
        spec=spec,
        version=agent.version or arena.__version__,
        clock=DEFAULT_CLOCK if agent.needs_clock else None,
    )
    return msgspec.structs.replace(entrant, name=checked_label(label or entrant.name))


def checked_label(label: str) -> str:
    if not label.isprintable() or not 0 < len(label) <= MAX_LABEL:
        raise InputError(
            f"{label!r:.60} cannot be a label, which is 1 to {MAX_LABEL} printable characters. "
            "Give the entrant one with LABEL=SPEC."
        )
    return label


def _tell_apart(entrants: list[Entrant]) -> list[Entrant]:
    """Distinguish equal labels by their folders, and then by number."""
    names = [entrant.name for entrant in entrants]
    for name in [name for name, count in Counter(names).items() if count > 1]:
        twins = [i for i, other in enumerate(names) if other == name]
        folders = {i: Path(entrants[i].path).parent.parts for i in twins}
        depth = next(
            depth
            for depth in itertools.count()
            if len({parts[len(parts) - depth :] if depth else () for parts in folders.values()})
            == len(set(folders.values()))
        )
        for i in twins if depth else ():
            names[i] = "/".join([*folders[i][-depth:], name])
    taken, counts = set(names), Counter(names)
    for i, name in enumerate(names):
        if counts[name] > 1:
            numbered = (f"{name}#{number}" for number in itertools.count(1))
            names[i] = next(label for label in numbered if label not in taken)
            taken.add(names[i])
    return [msgspec.structs.replace(e, name=name) for e, name in zip(entrants, names, strict=True)]
