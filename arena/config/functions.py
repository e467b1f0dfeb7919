"""A caller's own functions and classes as entrants."""

import contextlib
import inspect
import os
import pickle
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any

from arena.bots.submissions.files import File, digest, write_files
from arena.bots.submissions.kinds import KINDS
from arena.catalog import PACKAGES
from arena.config.entrants import Entrant
from arena.config.labels import checked_label
from gamekit.errors import InputError

SPEC = "function"
"""The `Entrant.spec` of every function and class."""
_FILE_NAME = "player.pickle"


def with_functions(
    agents: Sequence[Any], copies: Path, live: dict[str, Any] | None = None
) -> list[Any]:
    """The specs as they are, and an `Entrant` for each function, class or `(label, player)`.

    Each player is pickled into `copies`, for worker processes to load. If `live` is given, it is
    put there instead, under its entrant's version, to play in this process.
    """
    if isinstance(agents, str) or not isinstance(agents, Sequence):
        raise InputError('the entrants must be a list, such as [choose, "greedy"].')
    entered: list[Any] = []
    for item in agents:
        label, player = item if isinstance(item, tuple) and len(item) == 2 else ("", item)
        if isinstance(player, str | os.PathLike):
            entered.append(f"{label}={os.fspath(player)}" if label else os.fspath(player))
            continue
        name = checked_label(str(label) or _name_of(player))
        if not (has_play(player) or (callable(player) and not inspect.isclass(player))):
            raise InputError(
                f"{name} cannot play: {player!r:.60} is not a spec, a function of the turn, or a "
                "class with choose(self, turn)."
            )
        if live is None:
            files = {_FILE_NAME: File(_pickled(name, player), executable=False)}
            version, home = digest(files), f"bots/{digest(files)}"
            write_files(files, copies / home)
        else:
            version, home = f"live-{len(live) + 1}", ""
            live[version] = player
        entered.append(Entrant(name=name, spec=SPEC, version=version, home=home))
    return entered


def has_play(player: Any) -> bool:
    """Whether it has `choose`, or the method by which a course's players move."""
    target = getattr(player, "func", player)  # of a `functools.partial`
    return any(hasattr(target, kind.methods[0]) for kind in KINDS)


def load_player(home: Path) -> Any:
    return pickle.loads((home / _FILE_NAME).read_bytes())


def _name_of(player: Any) -> str:
    target = getattr(player, "func", player)
    return getattr(target, "__name__", type(target).__name__).strip("<>")


def _pickled(name: str, player: Any) -> bytes:
    import cloudpickle  # type: ignore[import-untyped]  # noqa: PLC0415 (rarely needed)

    with contextlib.ExitStack() as stack:
        for module in _callers_modules():
            cloudpickle.register_pickle_by_value(module)
            stack.callback(cloudpickle.unregister_pickle_by_value, module)
        try:
            return cloudpickle.dumps(player)
        except Exception as error:  # an object's own `__reduce__` can raise anything
            raise InputError(
                f"{name} cannot be sent to a worker process: {error}. Create that object inside "
                "the player, or put the player in a file."
            ) from None


def _callers_modules() -> Iterator[ModuleType]:
    """The imported modules that are not installed, and that a worker could not import."""
    for name, module in list(sys.modules.items()):
        if type(module) is not ModuleType or module.__name__ != name:
            continue
        file = vars(module).get("__file__") or ""
        is_installed = "site-packages" in file or "dist-packages" in file
        is_known = name.partition(".")[0] in (*PACKAGES, *sys.stdlib_module_names)
        if file.endswith(".py") and not is_installed and not is_known:
            yield module
