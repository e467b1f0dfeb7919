"""The referee's interface to a bot's process, and an unconfined one that works on every system."""

import contextlib
import errno
import os
import queue
import subprocess
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import IO

import msgspec

from arena.bots import kept_code
from arena.bots.folder import MAX_ADDED_BYTES, OwnFolder, temporary_folder_error
from arena.bots.launch import Hosting, Launch, clean_environment
from arena.bots.messages import INTERRUPT, LOG_BYTES
from arena.bots.submissions.specs import Bot
from arena.home import python_command
from arena.play.seat import Forfeit
from arena.temporary import temporary_folder

_CHUNK = 1 << 16


class BotProcess:
    """One process for one seat of one game, with a copy of the bot's files to work in."""

    def __init__(self, bot: Bot, home: Path, seed: int, hosting: Hosting, parent: Path) -> None:
        """`home` is the stored copy, and `parent` is where to put this game's."""
        self.folder = OwnFolder(home, parent)
        if bot.search:
            kept_code.hand_over(home, Path(self.folder.path))
        file_bytes = self.folder.bytes + MAX_ADDED_BYTES
        self.launch = Launch(bot, self.folder.path, seed, hosting, file_bytes)
        self.uses_agents = False
        self._log = b""

    def send(self, data: bytes) -> None:
        """Hand over bytes. This never blocks, whether or not the bot reads them."""
        raise NotImplementedError

    def receive(self, timeout: float) -> bytes | None:
        """Some of the bot's output; None if there is none yet, and empty once it has ended."""
        raise NotImplementedError

    def pause(self) -> float:
        """Stop the bot, and return all the seconds that it has been charged so far."""
        raise NotImplementedError

    def resume(self) -> None:
        raise NotImplementedError

    def interrupt(self) -> None:
        """Tell a Python bot that its time is up."""
        raise NotImplementedError

    def audit(self) -> float:
        """Raise a `Forfeit` if the bot is over a limit. Return its approximate charge so far."""
        raise NotImplementedError

    def is_asleep(self) -> bool:
        """Whether the bot is letting time pass that it is not charged for."""
        return False

    def check_host(self) -> None:
        """After the bot has failed: raise `HostError` if this machine made it fail.

        This goes by what the referee can see for itself, and never by what the bot says.
        """
        self.folder.check()

    def end(self) -> int:
        """End the process, and return its exit status: negative for a signal."""
        raise NotImplementedError

    def close(self) -> None:
        """End the process, and remove its folder."""
        raise NotImplementedError

    @property
    def log(self) -> str:
        return self._log.decode(errors="replace").replace("\r\n", "\n")

    def keep_log(self, data: bytes) -> None:
        self._log = (self._log + data[-LOG_BYTES:])[-LOG_BYTES:]


def new_temporary_folder(owner: contextlib.ExitStack) -> Path:
    """A folder that lasts until `owner` is closed. Failing to make one is a `HostError`."""
    try:
        return owner.enter_context(temporary_folder())
    except OSError as error:
        raise temporary_folder_error(error) from None


class PlainProcess(BotProcess):
    """For trusted bots where Linux's tools are missing: not confined, and on the wall clock."""

    def __init__(self, bot: Bot, home: Path, seed: int, hosting: Hosting, spec: str) -> None:
        with contextlib.ExitStack() as resources:
            super().__init__(bot, home, seed, hosting, new_temporary_folder(resources))
            self._process = self._start(spec)
            self._resources = resources.pop_all()
        self._inbox: queue.Queue[bytes] = queue.Queue(maxsize=64)
        self._outbox: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._charged = 0.0
        self._since: float | None = time.perf_counter()
        self._threads = [
            threading.Thread(target=job, daemon=True)
            for job in (self._write, self._read, self._read_log)
        ]
        for thread in self._threads:
            thread.start()
        if bot.kind == "python":
            self.send(msgspec.json.encode(self.launch) + b"\n")

    def _start(self, spec: str) -> subprocess.Popen[bytes]:
        launch, pipe = self.launch, subprocess.PIPE
        python = [*python_command("arena.bots.player", launch.hosting.python), spec]
        ours = clean_environment() | {"PATH": os.environ.get("PATH", "")}
        try:
            return subprocess.Popen(
                launch.command or python,
                0,
                stdin=pipe,
                stdout=pipe,
                stderr=pipe,
                cwd=launch.home,
                env=os.environ | ours | launch.environment,
            )
        except OSError as error:
            if launch.command and error.errno not in (errno.ENOMEM, errno.EAGAIN, errno.EMFILE):
                raise Forfeit("crash", f"it cannot be started: {error}") from None
            raise

    def send(self, data: bytes) -> None:
        self._outbox.put(data)

    def receive(self, timeout: float) -> bytes | None:
        with contextlib.suppress(queue.Empty):
            return self._inbox.get(timeout=timeout)
        return None

    def pause(self) -> float:
        self._charged, self._since = self.audit(), None
        return self._charged

    def resume(self) -> None:
        self._since = time.perf_counter()

    def interrupt(self) -> None:
        self.send(INTERRUPT)

    def audit(self) -> float:
        return self._charged + (0 if self._since is None else time.perf_counter() - self._since)

    def end(self) -> int:
        self._process.kill()
        self._outbox.put(None)
        while self.receive(0):
            pass
        self._threads[-1].join(timeout=0.2)
        return self._process.wait()

    def close(self) -> None:
        self.end()
        self._resources.close()

    def _write(self) -> None:
        assert self._process.stdin
        with contextlib.suppress(OSError), self._process.stdin as pipe:
            while (data := self._outbox.get()) is not None:
                pipe.write(data)

    def _read(self) -> None:
        for chunk in _chunks(self._process.stdout):
            self._inbox.put(chunk)
        self._inbox.put(b"")

    def _read_log(self) -> None:
        for chunk in _chunks(self._process.stderr):
            self.keep_log(chunk)


def _chunks(pipe: IO[bytes] | None) -> Iterator[bytes]:
    assert pipe
    with pipe:
        yield from iter(lambda: pipe.read(_CHUNK), b"")
