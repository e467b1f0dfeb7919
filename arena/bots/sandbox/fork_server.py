"""A warm process that forks one child for each bot. It never holds a position, a seed or a bot.

It answers two requests on its socket: to fork, and to end a child. A child is reaped only on
request, so its id stays valid until then. When the socket closes, all children are ended.
"""

import contextlib
import gc
import os
import signal
import socket
import sys
import traceback
from os import fork, killpg  # as they are before `trace_on_demand` wraps them for the bots
from pathlib import Path
from typing import NoReturn

import msgspec

from arena.bots import borrowing
from arena.bots.launch import Launch, program_paths, python_paths
from arena.bots.messages import HANDED_OVER, NOTICES
from arena.bots.sandbox import landlock, linux, seccomp
from arena.temporary import remove_temporary

FORK, END, END_AND_REPORT = b"F", b"E", b"R"


def main() -> None:
    """The arguments are a folder, a game's spec (empty for programs), and flags."""
    folder, spec, *flags = sys.argv[1:]
    sys.argv[1:] = []
    control = socket.socket(fileno=os.dup(0))
    children: set[int] = set()
    try:
        _prepare(spec, flags)
        _serve(control, children, spec, "sandbox" in flags)
    except BaseException:
        traceback.print_exc()
        sys.stderr.flush()
    finally:
        for pid in children:
            _kill(pid)
            os.waitpid(pid, 0)
        remove_temporary(Path(folder))
        os._exit(0)


def _prepare(spec: str, flags: list[str]) -> None:
    """Do once all that is the same for every bot."""
    # ruff: noqa: PLC0415 (programs need no Numba)
    if spec:
        from arena.bots import player
        from arena.bots.sandbox import children, semaphores

        search = "".join(flag.partition("search=")[2] for flag in flags)
        player.warm_up(spec, with_torch="torch" in flags, search=search)
        children.trace_on_demand()
        if "sandbox" in flags:
            semaphores.avoid_shared_names()
    if "sandbox" in flags:
        seccomp.call_filter()
        if "no-agents" in flags:
            landlock.hide(borrowing.closed_paths(), but=borrowing.open_files())
    os.environ["PYTHONPATH"] = str(Path(__file__).with_name("startup"))
    os.environ["ARENA_BOT_FLAGS"] = " ".join(flags)
    linux.die_first_when_memory_runs_out()
    python_paths()
    gc.freeze()
    linux.use_huge_pages()


def _serve(control: socket.socket, children: set[int], spec: str, confined: bool) -> None:
    while request := control.recv(64):
        if request == FORK:
            (requests, to_bot), (from_bot, replies), (from_log, log) = (os.pipe() for _ in range(3))
            notices, from_notices = (end.detach() for end in socket.socketpair())
            its, referees = (requests, replies, log, notices), (to_bot, from_bot, from_log)
            server = os.getpid()
            if (pid := fork()) == 0:
                _become_a_bot(server, its, spec, confined)
            os.setpgid(pid, pid)
            children.add(pid)
            socket.send_fds(control, [b"%d" % pid], [*referees, from_notices])
            for descriptor in (*its, *referees, from_notices):
                os.close(descriptor)
        else:
            pid = int(request[1:])
            _kill(pid)
            status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
            children.remove(pid)
            if request[:1] == END_AND_REPORT:
                control.send(b"%d" % status)


def _kill(pid: int) -> None:
    with contextlib.suppress(ProcessLookupError):
        killpg(pid, signal.SIGKILL)


def _become_a_bot(server: int, pipes: tuple[int, ...], spec: str, confined: bool) -> NoReturn:
    """In a new child: keep only its own pipes, then wait for a bot and run it."""
    try:
        for target, descriptor in zip((0, 1, 2, NOTICES), pipes, strict=True):
            os.dup2(descriptor, target, inheritable=target != NOTICES)
        os.closerange(3, NOTICES)
        os.closerange(NOTICES + 1, 1 << 16)
        linux.die_with_parent()
        if os.getppid() != server:
            os._exit(1)
        if spec:
            _run_python(spec, confined)
        else:
            _run_program(confined)
    except BaseException:
        traceback.print_exc()
        sys.stderr.flush()
    os._exit(1)


def _run_python(spec: str, confined: bool) -> None:
    from arena.bots import player

    seat = player.Player(spec)
    # All that does not depend on the bot is done while the referee is busy with an earlier game.
    files = _confine() if confined else None
    if files:
        files.allow([*player.game_paths(seat.game), os.environ["ARENA_CACHE"]])
    launch = seat.read_launch()
    _hand_over(launch, files)
    seat.play(launch)


def _run_program(confined: bool) -> None:
    files = _confine() if confined else None
    line = b""
    while not line.endswith(b"\n"):  # the referee sends nothing more until we have handed over
        line += os.read(0, 1 << 16) or os._exit(0)
    launch = msgspec.json.decode(line, type=Launch)
    if files:
        files.allow(program_paths(launch))
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.chdir(launch.home)
    _hand_over(launch, files)
    os.execve(launch.command[0], launch.command, os.environ | launch.environment)


def _confine() -> landlock.FileRules:
    """Restrict system calls now. Return the file rules that all bots share, not yet enforced."""
    seccomp.restrict_calls()
    files = landlock.FileRules()
    files.allow([*landlock.SYSTEM_PATHS, *python_paths()])
    files.allow([os.devnull], write=True)
    return files


def _hand_over(launch: Launch, files: landlock.FileRules | None) -> None:
    """Complete the sandbox, and tell the referee that the bot's own code comes next."""
    linux.check_address_space(launch.hosting.memory)
    if files:
        linux.limit_resources(file_bytes=launch.file_bytes)
        files.allow([launch.home], write=True)
        files.enforce()
    os.write(NOTICES, HANDED_OVER)
