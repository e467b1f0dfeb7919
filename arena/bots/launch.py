"""What it takes to start a bot's process, and what that process may read."""

import functools
import os
import sys
import sysconfig
from pathlib import Path

import msgspec

from arena.bots.submissions.specs import HOME, Bot
from arena.catalog import PACKAGES
from arena.home import ONE_THREAD, ROOT
from gamekit.errors import InputError


class Hosting(msgspec.Struct, frozen=True):
    """The organiser's terms for every bot of a run."""

    folder: str = ""
    """What each entrant's `home` is relative to."""
    sandbox: bool = True
    python: str | None = None
    """The interpreter whose environment holds the bots' libraries."""
    memory: int = 2048
    """In megabytes."""
    allow_agents: bool = True
    """Whether bots may use our agents, solvers, nets and books. Those that do are marked."""


class Launch(msgspec.Struct):
    """How to start one bot. It is the first line that a new process reads."""

    bot: Bot
    home: str
    """The bot's own folder, where it starts."""
    seed: int
    hosting: Hosting
    file_bytes: int
    """The size that any one file may grow to."""

    @property
    def environment(self) -> dict[str, str]:
        return dict.fromkeys(("BOT_FOLDER", "HOME", "TMPDIR"), self.home)

    @property
    def command(self) -> list[str]:
        return [word.replace(HOME, self.home) for word in self.bot.command]


def find_python(path: Path) -> str:
    """The interpreter of an environment, given as its folder or as the interpreter itself."""
    for python in (path / "bin/python", path / "Scripts/python.exe", path / "python.exe", path):
        if python.is_file() and os.access(python, os.X_OK):
            return os.path.abspath(python)
    raise InputError(f"{path} is not a Python environment or interpreter.")


def clean_environment() -> dict[str, str]:
    """A bot's environment variables. Of the organiser's, only what the system needs is kept."""
    from gamekit.jit.cache import cache_folder  # noqa: PLC0415 (imports Numba)

    kept = {name: os.environ[name] for name in ("SYSTEMROOT", "TMPDIR") if name in os.environ}
    folders = [str(Path(sys.executable).parent), "/usr/local/bin", "/usr/bin", "/bin", "/usr/games"]
    return {
        **kept,
        **ONE_THREAD,
        "ARENA_CACHE": str(cache_folder().absolute()),
        "LANG": "C.UTF-8",
        "MALLOC_ARENA_MAX": "2",  # or each thread reserves 64 MB of what `ulimit -v` allows
        "PATH": os.pathsep.join(folders),
        "PYTHONDONTWRITEBYTECODE": "1",
        "PYTHONHASHSEED": "0",
        "PYTHONUTF8": "1",
    }


@functools.cache
def python_paths() -> list[str]:
    """What a Python bot may read: this Python, and our packages but not the rest of a checkout."""
    prefixes = {sys.prefix, sys.base_prefix}
    parts = [f"{prefix}/{name}" for prefix in prefixes for name in ("bin", "lib", "pyvenv.cfg")]
    libraries = [path for path in sys.path if path.endswith(("site-packages", "dist-packages"))]
    ours = [str(ROOT / name) for name in PACKAGES]
    return [*parts, sysconfig.get_path("stdlib"), *libraries, *ours]


def program_paths(launch: Launch) -> list[str]:
    """What a program may read besides: its executable, and the libraries installed with it."""
    program = Path(launch.command[0])
    if launch.bot.command[0].startswith(HOME):
        return []
    # A virtual environment's interpreter is a link, with libraries at both of its ends.
    prefixes = [path.parent.parent for path in (program, program.resolve()) if path.match("bin/*")]
    parts = ("lib", "lib64", "libexec", "conf", "pyvenv.cfg")
    return [str(program), *(str(prefix / name) for prefix in prefixes for name in parts)]
