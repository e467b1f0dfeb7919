"""The referee's handle on a fork server: starting one, and asking it for processes."""

import collections
import contextlib
import os
import signal
import socket
import subprocess
import threading

from arena.bots.launch import Hosting, clean_environment
from arena.bots.process import new_temporary_folder
from arena.bots.sandbox.fork_server import END, END_AND_REPORT, FORK
from arena.bots.submissions.specs import Bot
from arena.home import python_command
from arena.play.seat import HostError

_FORKED_AHEAD = 2


class ForkServer:
    """A running fork server. A few processes are forked ahead, so that no game waits for one."""

    def __init__(self, arguments: tuple[str, ...], python: str | None) -> None:
        self._python = python or "this Python"
        self._resources = contextlib.ExitStack()
        self.folder = new_temporary_folder(self._resources)
        """Holds the bots' own folders, and is removed by the server however we end."""
        self._errors = self._resources.enter_context(open(os.memfd_create("errors"), "rb"))  # noqa: SIM115
        self._control, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        command = python_command("arena.bots.sandbox.fork_server", python)
        with theirs:
            self.process = subprocess.Popen(
                [*command, self.folder, *arguments],
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                stderr=self._errors,
                cwd="/",
                env=clean_environment(),
                start_new_session=True,
            )
        self._spares: collections.deque[tuple[int, list[int]]] = collections.deque()
        self._lock = threading.Lock()
        for _ in range(_FORKED_AHEAD):
            self._ask(FORK)

    @property
    def is_working(self) -> bool:
        return self.process.poll() is None and self.folder.exists()

    def take(self) -> tuple[int, list[int]]:
        """A new process's id, and its descriptors for requests, replies, its log and notices."""
        with self._lock:
            if not self._spares:
                self._hear()
            self._ask(FORK)
            return self._spares.popleft()

    def end(self, pid: int, *, report: bool) -> int:
        """Kill and reap a process. Only with `report` does this wait for its true exit status."""
        with self._lock:
            self._ask((END_AND_REPORT if report else END) + b"%d" % pid)
            while report:
                if (status := self._hear()) is not None:
                    return status
        return -signal.SIGKILL

    def _ask(self, request: bytes) -> None:
        with contextlib.suppress(ConnectionError):  # the next answer that we wait for will tell
            self._control.send(request)

    def _hear(self) -> int | None:
        """Read one answer: an exit status, or else a new process to keep."""
        with contextlib.suppress(ConnectionError):
            message, pipes, flags, _ = socket.recv_fds(self._control, 64, 4)
            if flags & socket.MSG_CTRUNC:
                self.process.kill()
                raise HostError("too many files are open. Raise `ulimit -n`")
            if pipes:
                self._spares.append((int(message), pipes))
                return None
            if message:
                return int(message)
        self.process.wait()
        self._errors.seek(0)
        cause = last_line(self._errors.read().decode(errors="replace"))
        raise HostError(f"cannot start bots in {self._python}: {cause}")


_fork_servers: dict[tuple[object, ...], ForkServer] = {}


def fork_server_for(bot: Bot, hosting: Hosting, spec: str) -> ForkServer:
    """The server for bots with these needs. It is started on first use, and again if it dies."""
    wanted = {
        "sandbox": hosting.sandbox,
        "no-agents": not hosting.allow_agents,
        "torch": bot.uses_torch,
        f"search={bot.search}": bool(bot.search),
    }
    arguments = (spec if bot.kind == "python" else "", *filter(wanted.get, wanted))
    key = arguments, hosting.python
    if key not in _fork_servers or not _fork_servers[key].is_working:
        _fork_servers[key] = ForkServer(*key)
    return _fork_servers[key]


def last_line(traceback: str) -> str:
    line = traceback.strip().rpartition("\n")[2].removeprefix("OSError: ")
    return line or "its process died"
