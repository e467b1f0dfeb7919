"""Detecting or refusing a bot's use of Arena's own agents, solvers, nets and books.

An import hook notices each use and words the refusal. In the sandbox the kernel enforces the
refusal, by making those files unreadable. This imports nothing of Arena's, so any Python can run
it.
"""

import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

MARK = ".uses-agents"
"""A Python subprocess of a bot creates this file in the bot's folder to report a use."""
_ROOT = Path(__file__).resolve().parents[2]

# What it takes to run a net of the bot's own.
_INFERENCE = """
    architecture convolution devices dot evaluator files inference int8 net network quantisation
    shape
""".split()
_OPEN_MODULES = {
    "agents",
    "agents.agent",
    "agents.neural",
    *(f"agents.neural.{name}" for name in _INFERENCE),
}
_SUDOKU_SOLVERS = ("backtracking", "explain", "passes")


class RefusedError(ImportError):
    """A bot reached for a closed part of Arena where `allow_agents` is false."""

    def __init__(self, what: str) -> None:
        super().__init__(
            f"{what} is one of Arena's own agents, solvers, nets and books, which bots may not use "
            "here (allow_agents is false). States, playouts and sampling are open to all."
        )


def watch(on_use: Callable[[str], None]) -> None:
    """Call `on_use` with the name of each agent, solver, net or book, just before its use."""
    sys.meta_path.insert(0, _Watcher(on_use))

    def on_open(filename: str | Path, *_: object, **__: object) -> None:
        if _is_closed(Path(filename)):
            on_use(Path(filename).name)

    # Neither of these needs an import: Sudoku's rules bring its solver, and a net is a file.
    if bulk := sys.modules.get("sudoku.bulk"):
        _call_first(bulk.BulkSolver, "solve", lambda *_, **__: on_use("game.solver"))
    if safetensors := sys.modules.get("safetensors"):
        _call_first(safetensors, "safe_open", on_open)


def _call_first(owner: object, name: str, first: Callable[..., None]) -> None:
    """Patch `owner.name` so that `first` is called before it, with the same arguments."""
    function = getattr(owner, name)

    def call(*arguments: Any, **options: Any) -> Any:
        first(*arguments, **options)
        return function(*arguments, **options)

    setattr(owner, name, call)


def watch_from_afar(*, is_allowed: bool) -> None:
    """`watch` for a Python subprocess of a bot, which cannot talk to the referee."""

    def on_use(what: str) -> None:
        if not is_allowed:
            raise RefusedError(what)
        Path(os.environ["BOT_FOLDER"], MARK).write_bytes(b"")

    watch(on_use)


class _Watcher:
    """An import hook that only looks, and leaves the importing to the other finders."""

    def __init__(self, on_use: Callable[[str], None]) -> None:
        self._on_use = on_use

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> None:
        """Judge by the file's location, since a bot may have its own package called `agents`."""
        if path and name.startswith(("agents.", "sudoku.")) and not _is_open(name):
            file = Path(next(iter(path)), f"{name.rpartition('.')[2]}.py")
            if _is_closed(file):
                self._on_use(name)


def _is_closed(file: Path) -> bool:
    return any(map(file.resolve().is_relative_to, closed_paths()))


def closed_paths() -> list[Path]:
    """The agents and solvers of each installation of Arena that this Python can see."""
    libraries = [Path(path).resolve() for path in sys.path if path.endswith("-packages")]
    roots = [root for root in {_ROOT, *libraries} if (root / "gamekit").is_dir()]
    parts = ["agents", "sudoku/searches", *(f"sudoku/{name}.py" for name in _SUDOKU_SOLVERS)]
    return [root / part for root in roots for part in parts]


def open_files() -> list[Path]:
    """The files below `closed_paths` that every bot may read all the same."""
    return [
        path
        for folder in closed_paths()
        for path in folder.rglob("*.py")
        if _is_open(_module_name(path.relative_to(folder.parent)))
    ]


def _module_name(file: Path) -> str:
    return str(file.with_suffix("")).replace(os.sep, ".").removesuffix(".__init__")


def _is_open(module: str) -> bool:
    """A module that Arena imported before loading the bot, such as a search, counts as open."""
    return module in sys.modules or module in _OPEN_MODULES
