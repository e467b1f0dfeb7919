"""Seating a bot, and making sure beforehand that the sandbox holds."""

import contextlib
import functools
import os
import re
import sys
from pathlib import Path
from typing import Any

from arena.bots import kept_code
from arena.bots.conversation import Conversation
from arena.bots.folder import temporary_folder_error
from arena.bots.json_seat import ProgramSeat, PythonSeat
from arena.bots.launch import Hosting, python_paths
from arena.bots.process import BotProcess, PlainProcess, new_temporary_folder
from arena.bots.submissions.specs import HOME, Bot
from arena.play.seat import Forfeit, HostError, Seat
from gamekit.errors import InputError

CAN_FORK = sys.platform == "linux"


def open_bot_seat(bot: Bot, home: Path, game: Any, seat: int, seed: int, hosting: Hosting) -> Seat:
    """Start a bot from its stored copy in `home`, and return its seat once it is ready."""
    # ruff: noqa: PLC0415 (a game is imported only when it is played, and Linux's tools only there)
    if bot.kind == "http":
        from arena.bots.http_seat import HttpSeat

        return HttpSeat(bot.url, game, seat)
    if hosting.sandbox:
        check_sandbox()
    process = _start(bot, home, game.spec, seed, hosting)
    try:
        if bot.kind == "gtp":
            from arena.bots.gtp_seat import GtpSeat

            return GtpSeat(process, game, seat)
        if bot.kind != "python":
            return ProgramSeat(process, game, seat)
        ready = PythonSeat(process)
        if bot.search:
            kept_code.take_back(home, Path(process.launch.home))
        return ready
    except BaseException as failure:
        process.close()
        if isinstance(failure, Forfeit):
            failure.log = process.log
        raise


def _start(bot: Bot, home: Path, spec: str, seed: int, hosting: Hosting) -> BotProcess:
    program = bot.command[0] if bot.command else HOME
    if not program.startswith(HOME) and not os.access(program, os.X_OK):
        raise HostError(f"{program} is not installed on this machine")
    try:
        if CAN_FORK and _can_trace():
            from arena.bots.sandbox.forked import ForkedProcess

            return ForkedProcess(bot, home, seed, hosting, spec)
        return PlainProcess(bot, home, seed, hosting, spec)
    except HostError:
        raise
    except (OSError, RuntimeError) as error:  # no more processes, threads or open files
        raise HostError(f"a bot's process cannot be started: {error}") from None


def _can_trace() -> bool:
    from arena.bots.sandbox.family import can_trace

    return can_trace()


@functools.cache
def check_sandbox() -> None:
    """Confine a real process, and see that it can read its own file and not another."""
    if not CAN_FORK:
        linux = "inside WSL2" if sys.platform == "win32" else "on Linux"
        raise InputError(
            "to try your own bot here, add --no-sandbox: it then runs as any program of yours "
            f"does. For other people's bots, which could read and change your files, run Arena "
            f"{linux}, where it has a sandbox."
        )
    if not _can_trace():
        raise _no_sandbox("this system does not let a process trace its children (ptrace)")
    heard = []

    def hear(line: bytes) -> bool:
        heard.append(line)
        return True

    with contextlib.ExitStack() as resources:
        folder = new_temporary_folder(resources)
        (folder / "bot").mkdir()
        try:
            for path in (folder / "bot/own", folder / "secret"):
                path.write_text(f"{path.name}\n")
        except OSError as error:
            raise temporary_folder_error(error) from None
        script = 'read a < own; read b < "$0"; echo "$a/$b"; read c'
        bot = Bot("exec", command=("/bin/sh", "-c", script, str(folder / "secret")))
        try:
            with contextlib.closing(
                _start(bot, folder / "bot", "", 0, Hosting(memory=64))
            ) as shell:
                Conversation(shell).start(b"", hear)
        except Forfeit as failure:
            raise _no_sandbox(" ".join(failure.reason.splitlines()[-2:])) from None
        except HostError as failure:
            if not re.search("landlock|seccomp|prctl|capset", str(failure), re.IGNORECASE):
                raise
            raise _no_sandbox(str(failure).rpartition("] ")[2]) from None
    if heard != [b"own/"]:
        raise _no_sandbox("a test process could read a file that was not its own")


def check_hidden(folder: Path) -> None:
    """Refuse a run folder that lies where every bot may read."""
    if not CAN_FORK:
        return
    from arena.bots.sandbox.landlock import SYSTEM_PATHS
    from gamekit.jit.cache import cache_folder

    for path in (*SYSTEM_PATHS, *python_paths(), str(cache_folder())):
        if folder.resolve().is_relative_to(os.path.realpath(path)):
            raise InputError(f"bots could read {folder}, since it is in {path}. Keep it elsewhere.")


def _no_sandbox(cause: str) -> InputError:
    return InputError(
        f"the sandbox does not work here: {cause.rstrip('.')}. Without it, a bot could read and "
        "change your files, use the network and see hidden cards. If you trust every bot, "
        "add --no-sandbox."
    )
