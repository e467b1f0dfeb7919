"""Building a Python bot's player in this process, and finding what to call on each turn."""

import functools
import inspect
import os
import pkgutil
import random
import re
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from arena.bots.borrowing import RefusedError
from arena.bots.submissions import heuristics
from arena.bots.submissions.arguments import as_served, keywords_for, require_arguments
from arena.bots.submissions.hints import hint_for
from arena.bots.submissions.importing import enter_folder, import_entry
from arena.bots.submissions.kinds import HEURISTIC, KINDS, NATIVE, Kind, misfit
from arena.bots.submissions.players import players_in
from arena.bots.submissions.specs import Bot
from arena.home import ROOT
from arena.play.seat import Forfeit
from arena.play.thinking import TimeUp
from gamekit.errors import CodeError
from gamekit.game import Game
from gamekit.records import Fault
from gamekit.turn import Turn

# Imported now, since a bot's own modules may take the names of ours.
_ADAPTERS = {
    kind: pkgutil.resolve_name(f"arena.bots.adapters.{kind.adapter}")
    for kind in KINDS
    if kind.adapter
}
# Aliases that NumPy 1.24 dropped, and that older bots and older copies of jass-kit use.
_FORMER_NUMPY_NAMES = {each.__name__: each for each in (int, float, str, object)}
_IMPORT_MACHINERY = re.compile(r' *File "(<frozen |.*[/\\])importlib\W')
_MAX_TRACEBACK, _MAX_FRAMES = 6000, 30


def seed_libraries(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed % (1 << 32))
    if torch := sys.modules.get("torch"):
        torch.default_generator.manual_seed(seed)


def load_bot(bot: Bot, home: Path, game: Game) -> Callable[[Turn], Any]:
    """Import the bot, build its player, and adapt that to `choose(turn)`.

    The working folder must be a copy of the bot's files that may be written to, as `home` may be.
    """
    enter_folder(Path.cwd(), bot.file)
    if bot.search:
        import_file = functools.partial(import_entry, home, bot.file, HEURISTIC)
        return heuristics.load(bot.search, bot.options, home, import_file, game)
    if (kind := _kind_in_source(bot, home)) is not NATIVE:
        vars(np).update(_FORMER_NUMPY_NAMES)
    module = import_entry(home, bot.file, kind)
    if bot.player and not hasattr(module, bot.player):
        raise Forfeit("crash", f"{bot.file} has no class {bot.player}.")
    names = [bot.player] if bot.player else [name for each in KINDS for name in each.classes]
    player = next((getattr(module, name) for name in names if hasattr(module, name)), module)
    if not bot.player and hasattr(module, "choose"):
        player = module
    if bot.service:
        player = as_served(player, bot, home)
    return as_choose(player, game, dict(bot.options))


def as_choose(
    player: Any, game: Game, options: dict[str, str] | None = None
) -> Callable[[Turn], Any]:
    """Adapt a class, an instance, a module or a function. `options` are as they were typed."""
    if inspect.isfunction(player):
        return player
    is_partial = isinstance(player, functools.partial)
    definition = player.func if is_partial else player
    kind = _kind_of(definition)
    if not kind.fits(game):
        raise Forfeit("crash", misfit(kind, game))
    options = dict(options or {})
    build: Callable[..., Any]
    if inspect.isclass(definition):
        build = functools.partial(player, **keywords_for(definition, options))
        require_arguments(build, kind.arguments)
    else:
        build = lambda *_: player  # noqa: E731
    choose = _ADAPTERS[kind](build, game)
    keywords = keywords_for(choose, options) if kind is NATIVE and options else {}
    for key in options:
        raise Forfeit("crash", f'neither its constructor nor choose takes the option "{key}".')
    return functools.partial(choose, **keywords) if keywords else choose


def _kind_of(player: Any) -> Kind:
    for kind in _ADAPTERS:
        if hasattr(player, kind.methods[0]):
            return kind
    name = getattr(player, "__name__", type(player).__name__)
    raise Forfeit("crash", f"{name} defines no choose(turn).")


def _kind_in_source(bot: Bot, home: Path) -> Kind:
    """The bot's kind, read from its source. It decides which stand-ins the import needs."""

    def kinds(paths: Any) -> list[Kind]:
        sources = {path.relative_to(home).as_posix(): path.read_bytes() for path in paths}
        found = [player for player in players_in(sources) if player.file == bot.file]
        return [player.kind for player in found if bot.player in ("", player.name)]

    source = (home / bot.file).read_bytes()
    if [kind for kind in _ADAPTERS if b"def %b" % kind.methods[0].encode() in source] == [NATIVE]:
        return NATIVE  # without the millisecond that parsing adds to each game
    # The other files matter only if the player inherits its play from one of them.
    found = kinds([home / bot.file]) or kinds(filter(Path.is_file, home.rglob("*.py")))
    return found[0] if found else NATIVE


def describe_failure(error: BaseException, home: Path) -> tuple[Fault, str]:
    """The kind of forfeit, and the bot's own traceback without our frames above it."""
    if isinstance(error, CodeError):  # it names its own file and line; the last line is its summary
        complaint, *rest = str(error).replace(f"{home}/", "").split("\n")
        return "crash", "\n".join([*rest, complaint])
    trace = error.__traceback__
    while trace and Path(trace.tb_frame.f_code.co_filename).is_relative_to(ROOT / "arena"):
        trace = trace.tb_next
    report = traceback.TracebackException(type(error), error, trace, compact=True)
    own = [n for n, frame in enumerate(report.stack) if _is_own(frame, home)]
    if own and isinstance(error, TimeUp | RefusedError):  # where a library was is beside the point
        del report.stack[own[-1] + 1 :]
    del report.stack[:-_MAX_FRAMES]
    text = "".join(line for line in report.format() if not _IMPORT_MACHINERY.match(line)).rstrip()
    text = f"{text}\n{hint_for(error)}".rstrip().encode(errors="backslashreplace").decode()
    text = text.replace(f"{home.absolute()}{os.sep}", "")
    is_memory = isinstance(error, MemoryError) or "can't allocate memory" in text
    return "memory" if is_memory else "crash", text[-_MAX_TRACEBACK:]


def _is_own(frame: traceback.FrameSummary, home: Path) -> bool:
    return Path(frame.filename).is_relative_to(home.absolute())
