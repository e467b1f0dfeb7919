"""Reading the spec of an entrant that is not built in."""

import os
import re
import shlex
import shutil
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import msgspec

from arena.bots.submissions import heuristics
from arena.bots.submissions.contents import (
    as_source_name,
    no_code,
    sources_in,
    with_code_ready,
    with_unix_scripts,
)
from arena.bots.submissions.files import Files, read_files
from arena.bots.submissions.hand_ins import submission_at
from arena.bots.submissions.kinds import ENTRY_FILES, HEURISTIC, KINDS, SCRIPT
from arena.bots.submissions.naming import own_name
from arena.bots.submissions.outline import outline
from arena.bots.submissions.players import Player, Sources
from arena.bots.submissions.recognition import (
    check_options,
    entries_in,
    find_heuristic,
    find_player,
    served_players,
)
from arena.catalog import ALIASES
from gamekit.errors import InputError
from gamekit.options import split_options

HOME = "{bot}"
"""In a command, stands for the folder that holds the copy of the bot's files."""
_TORCH = re.compile(rb"\b(import|from) +torch\b")
_PROGRAM_FOLDERS = ("/usr/games", "/usr/local/games")  # where Debian keeps Go engines


class Bot(msgspec.Struct, frozen=True, omit_defaults=True):
    """How to start a bot, given a copy of its files."""

    kind: str  # python, exec, gtp or http
    file: str = ""
    player: str = ""
    command: tuple[str, ...] = ()
    url: str = ""
    uses_torch: bool = False
    options: tuple[tuple[str, str], ...] = ()
    """For the player's constructor, or for `choose`."""
    service: str = ""
    """The file of a jass-kit service, if the player is to be built as it is there."""
    search: str = ""
    """The built-in search that a heuristic is compiled into."""

    def __str__(self) -> str:
        options = ",".join(map("=".join, self.options))
        parts = (self.file, self.player, self.search, options, *self.command, self.url)
        return " ".join(filter(None, parts))


class Found(NamedTuple):
    """A bot that a spec names, with its files."""

    bot: Bot
    files: Files
    label: str
    path: str
    """The file or folder that the label comes from."""
    seconds: float | None = None
    """The time for a move in the course that it was written for."""


def find_bot(spec: str, folder: Path, game: Any) -> Found | None:
    """The bot that `spec` names, with paths relative to `folder`. None if it names no bot."""
    kind, _, rest = spec.partition(":")
    try:
        if kind in ("http", "https"):
            return _service(spec, game.name)
        if kind in ("exec", "gtp"):
            return _program(kind, rest, folder, game.name)
        name, options = (spec, "") if os.path.exists(folder / spec) else split_path(spec)
        path = folder / os.path.expanduser(name)
        is_path = re.search(r"[/\\]|\.(py|ipynb|zip)$", name, re.IGNORECASE)
        if is_path or os.path.exists(path):
            return _plugin(Path(os.path.abspath(path)), _parse_options(options), game, str(path))
    except InputError as error:
        error.args = (_about(spec, str(error)),)
        raise
    return None


def _about(spec: str, message: str) -> str:
    """Put the spec in front of an error's message, unless the message already starts with it."""
    path = split_path(spec)[0]
    if path.endswith(".py") and message.startswith(f"{(name := os.path.basename(path))} "):
        return path + message.removeprefix(name)
    return message if message.startswith(spec) else f"{spec}: {message}"


def as_heuristic_spec(spec: str) -> str | None:
    """Rewrite `greedy:heuristic=mine.py,w=2` as `mine.py:search=greedy,w=2`; else None."""
    name, _, text = spec.partition(":")
    if not re.search(r"(?i)heuristic\s*=[^,]*([/\\]|\.(py|ipynb|zip)\s*(,|$))", text):
        return None
    options = _parse_options(text)
    path = options.pop("heuristic", "")
    return heuristics.spec_for(f"{name}:{','.join(map('='.join, options.items()))}", path)


def split_path(spec: str) -> tuple[str, str]:
    """A plugin's path and its options. A colon after a drive's letter belongs to the path."""
    match = re.fullmatch(r"(.+?):(\s*\w+\s*=.*)", spec)
    return (match[1], match[2]) if match else (spec, "")


def _parse_options(text: str) -> dict[str, str]:
    options: dict[str, str] = {}
    for key, value in split_options(text):
        if key in options:
            raise InputError(f'the option "{key}" is given twice.')
        options[key] = value
    return options


def _plugin(path: Path, options: dict[str, str], game: Any, typed: str) -> Found:
    if (files := submission_at(path)) is None:
        raise InputError(f"there is no file or folder {typed}.")
    file, name = options.pop("file", None), options.pop("class", None)
    files = with_code_ready(path, files, file)
    sources, label = sources_in(files), own_name(path)
    if script := _script(files, sources, file, name):
        if options:
            raise InputError(f"{SCRIPT} takes no options. Write them into it.")
        folder = script.removesuffix(SCRIPT)
        files = {n.removeprefix(folder): file for n, file in files.items() if n.startswith(folder)}
        bot = Bot("exec", command=(f"{HOME}/{SCRIPT}",))
        return Found(bot, with_unix_scripts(files), label, str(path))
    if not sources:
        raise no_code(files)
    file = file and as_source_name(file)
    if options.get("search", "").lower() in (*heuristics.SEARCHES, *ALIASES) and name is None:
        player = find_heuristic(sources, file)
    else:
        player = find_player(sources, game, file, name)
    return Found(
        _python(player, sources, options, game), files, label, str(path), player.kind.seconds
    )


def _python(player: Player, sources: Sources, options: dict[str, str], game: Any) -> Bot:
    if player.kind is HEURISTIC:
        search = heuristics.search_name(options.pop("search", "alphabeta"))
        heuristics.check_options(search, [*options.items()], sources[player.file], game)
        return Bot("python", player.file, options=tuple(options.items()), search=search)
    service = served_players(sources).get(player.name, "") if player.constructor.names else ""
    check_options(player, options, is_served=bool(service))
    return Bot(
        "python",
        player.file,
        player.name,
        uses_torch=any(b"torch" in text and _TORCH.search(text) for text in sources.values()),
        options=tuple(options.items()),
        service=service,
    )


def _script(files: Files, sources: Sources, file: str | None, name: str | None) -> str | None:
    """The `run.sh` that starts the bot, if one does.

    In a project with a Python player, such a script usually starts the course's harness instead.
    """
    scripts = [each for each in files if each.rpartition("/")[2] == SCRIPT]
    if file or name or not scripts:
        return file if file in scripts else None
    players = entries_in(sources)
    if SCRIPT not in scripts:
        return scripts[0] if len(scripts) == 1 and not players else None
    imported = {name for text in sources.values() for name in outline(text).imported_names}
    is_project = any(p.kind.bases and p.kind.library in imported for p in players)
    return None if is_project or sources.keys() & {*ENTRY_FILES} else SCRIPT


def _program(kind: str, line: str, folder: Path, game: str) -> Found:
    """An `exec:` or `gtp:` bot. Each file or folder that its command names is copied with it."""
    if kind == "gtp" and game != "golite":
        raise InputError(f"a GTP engine plays golite, not {game}.")
    try:
        words = _words(line)
    except ValueError as error:
        raise InputError(f"the command is incomplete: {error}.") from None
    if not words:
        raise InputError(f"write the command after the colon, as in {kind}:./mybot")
    search = os.pathsep.join([os.environ.get("PATH", ""), *_PROGRAM_FOLDERS])
    program = folder / os.path.expanduser(words[0])
    installed = shutil.which(words[0], path=search) if Path(words[0]).name == words[0] else None
    if installed is None and not (program.is_file() and os.access(program, os.X_OK)):
        raise InputError(f"{words[0]} is not a program that can be run.")
    if installed is None and _has_own_libraries(program):
        installed = str(program)
    files: Files = {}
    command = [os.path.abspath(installed)] if installed else []
    owner = None
    for number, word in list(enumerate(words))[len(command) :]:
        path = Path(os.path.abspath(folder / os.path.expanduser(word)))
        if word and os.path.exists(path) and (path.is_file() or path.is_dir()):
            whole = path.parent if path.name == SCRIPT else path
            files |= {
                f"{number}/{name}": file for name, file in read_files(whole, as_is=True).items()
            }
            command.append(f"{HOME}/{number}" + ("" if path.is_dir() else f"/{path.name}"))
            owner = owner or whole
        else:
            command.append(word)
    if not installed:  # it may look for its libraries beside itself
        pattern = "*.dll" if os.name == "nt" else "*.so*"
        for library in filter(Path.is_file, program.parent.glob(pattern)):
            files |= {f"0/{n}": file for n, file in read_files(library, as_is=True).items()}
    named = owner or Path(command[0])
    return Found(
        Bot(kind, command=tuple(command)), with_unix_scripts(files), named.stem, str(named)
    )


def _words(line: str) -> list[str]:
    """Split a command as a shell does. On Windows a backslash belongs to a path."""
    lexer = shlex.shlex(line, posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    if os.name == "nt":
        lexer.escape, lexer.quotes = "", '"'
    return list(lexer)


def _has_own_libraries(program: Path) -> bool:
    """Whether a program must stay where it is to find its libraries, as in a conda environment."""
    folder = program.resolve().parent
    if os.name == "nt":
        return (folder / "Lib").is_dir() or (folder.parent / "pyvenv.cfg").is_file()
    return folder.name == "bin" and any(folder.with_name("lib").glob("*.so*"))


def _service(url: str, game: str) -> Found:
    if game != "jass":
        raise InputError(f"a jass-kit service plays jass, not {game}.")
    try:
        parts = urlsplit(url)
        is_address = bool(parts.hostname) and parts.port != 0 and not parts.username
    except ValueError:
        is_address = False
    if not is_address:
        raise InputError("this is not an address such as http://127.0.0.1:5000/mybot")
    seconds = next(kind.seconds for kind in KINDS if kind.library == "jass")
    return Found(Bot("http", url=url.rstrip("/")), {}, url, "", seconds)
