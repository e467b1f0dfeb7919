"""A heuristic as a bot: its file runs confined, inside one of Arena's searches."""

import contextlib
import functools
from collections.abc import Callable, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any

import msgspec

from arena.bots.submissions.outline import outline
from arena.catalog import ALIASES, find, load_agent
from gamekit.errors import InputError, unknown
from gamekit.options import split_options

SEARCHES = ("alphabeta", "minimax", "greedy", "expectimax")
CODE_FILE = ".compiled"
"""The file in a bot's folder with its compiled code. See `arena.bots.kept_code`."""
_VARIANTS_KEPT = 8

Pairs = Sequence[tuple[str, str]]


def search_name(typed: str) -> str:
    name = ALIASES.get(typed.strip().lower(), typed.strip().lower())
    if name not in SEARCHES:
        raise unknown("search for a heuristic", typed, SEARCHES)
    return name


def spec_for(search: str, path: str | Path) -> str:
    """The spec of a submission's heuristic in a search such as `alphabeta:depth=4`."""
    name, _, typed = search.partition(":")
    options = [("search", search_name(name)), *split_options(typed)]
    return f"{path}:{','.join(map('='.join, options))}"


def check_options(search: str, options: Pairs, source: bytes, game: Any) -> None:
    """Refuse what neither the search nor `evaluate` takes, without running the file."""
    parsed = _parsed(search, options)
    if getattr(parsed, "informed", False):
        raise InputError("informed=true brings a heuristic of its own, so it takes no file.")
    signature = outline(source).functions.get("evaluate")
    if signature and not signature.takes_any:
        names = [name.lower() for name in signature.names[2:]]
        own = [option.name for option in parsed.describe() if option.name != "heuristic"]
        for key, _ in parsed.parameters:
            if key not in names:
                raise unknown("option", key, [*names, *own])
        for key in set(names) & set(own) & dict(options).keys():
            raise InputError(f"{key} is an option of {search} too. Rename evaluate's parameter.")
    load_agent(search, game)  # compiled once, for all the workers


def _parsed(search: str, options: Pairs) -> Any:
    text = ",".join(map("=".join, [("heuristic", "its.py"), *options]))
    return find("agent", search).Options.parse(text)


@functools.cache
def warm_up(search: str, game: Any) -> None:
    """Import and load all that the bot will need, before it is confined."""
    from agents.heuristics.compiling import prepare  # noqa: PLC0415 (imports Numba)

    load_agent(search, game)
    _users_heuristic()
    prepare(game)


def _users_heuristic() -> Any:
    from agents.heuristics.function import UsersHeuristic  # noqa: PLC0415 (imports Numba)

    return UsersHeuristic


def load(
    search: str, options: Pairs, home: Path, import_file: Callable[[], ModuleType], game: Any
) -> Callable[..., Any]:
    """In the bot's process: compile the file's function, and return the search's `choose`."""
    agent, compiled, parsed = find("agent", search), _users_heuristic(), _parsed(search, options)
    path = home / CODE_FILE
    is_hosted, kept = path.exists(), {}
    with contextlib.suppress(OSError, msgspec.DecodeError):
        kept = msgspec.msgpack.decode(path.read_bytes(), type=dict[str, bytes])
    before = len(kept)
    heuristic = compiled(import_file(), game, dict(parsed.parameters), kept)
    if is_hosted and len(kept) > before:
        path.write_bytes(msgspec.msgpack.encode(dict(list(kept.items())[-_VARIANTS_KEPT:])))
    return agent(game, parsed, heuristic=heuristic).choose
