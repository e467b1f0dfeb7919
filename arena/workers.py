"""Worker processes on this machine, behind the standard `Executor` interface.

They are plain subprocesses: a user's script needs no `__main__` guard, a student's folder cannot
shadow our packages, and each worker ends when its pipe from us closes, however we end.
"""

import contextlib
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import IO, Any

from arena.home import ONE_THREAD, python_command, spare_the_collector

_ENDED_BY_CTRL_C = 0xC000013A  # the exit status that Windows has for it


class WorkerLostError(OSError):
    """A worker process died twice over one task."""


def core_count() -> int:
    affinity = getattr(os, "sched_getaffinity", None)
    return len(affinity(0)) if affinity else os.cpu_count() or 1


class LocalPool(ThreadPoolExecutor):
    """Each thread hands its task to a worker process and waits for the answer."""

    def __init__(self, workers: int, *, started: int = 0) -> None:
        """`started` workers begin to import at once; the rest start when there is work for them."""
        super().__init__(workers)
        self._workers: list[subprocess.Popen[bytes]] = []
        self._idle: queue.SimpleQueue[subprocess.Popen[bytes]] = queue.SimpleQueue()
        self._closing = False
        self._starting = threading.Lock()
        for _ in range(min(started, workers)):
            self._idle.put(self._start())

    def submit(self, task: Callable[..., Any], /, *args: Any) -> Future[Any]:  # type: ignore[override]
        return super().submit(self._run, pickle.dumps((task, args)))

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = True) -> None:
        """End the workers now. Games in progress are dropped."""
        with self._starting:
            self._closing = True
        for worker in self._workers:
            worker.kill()
        super().shutdown(wait, cancel_futures=cancel_futures)
        for worker in self._workers:
            with contextlib.suppress(OSError), worker:
                pass  # leaving the block closes its pipes and waits for it

    def _start(self) -> subprocess.Popen[bytes]:
        with self._starting:
            if self._closing:
                raise WorkerLostError("the pool is closed.")
            worker = subprocess.Popen(
                python_command(__name__),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=os.environ | ONE_THREAD,
                start_new_session=True,  # Ctrl-C is for us alone
            )
            self._workers.append(worker)
        return worker

    def _run(self, task: bytes) -> Any:
        for _ in range(2):
            try:
                worker = self._idle.get_nowait()
            except queue.Empty:
                worker = self._start()
            assert worker.stdin and worker.stdout
            try:
                worker.stdin.write(task)
                worker.stdin.flush()
                result, error = pickle.load(worker.stdout)
            except (EOFError, OSError, pickle.UnpicklingError):
                if _was_interrupted(worker):
                    raise KeyboardInterrupt from None
                continue
            self._idle.put(worker)
            if error:
                raise error
            return result
        raise WorkerLostError(f"a worker process died twice (exit status {worker.wait()}).")


def _was_interrupted(worker: subprocess.Popen[bytes]) -> bool:
    with contextlib.suppress(subprocess.TimeoutExpired):
        return worker.wait(timeout=1) == _ENDED_BY_CTRL_C
    return False


def main() -> None:
    """A worker's life: answer tasks until the parent goes."""
    signal.signal(signal.SIGINT, _end_at_ctrl_c if sys.platform == "win32" else signal.SIG_IGN)
    spare_the_collector()
    questions, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # On Windows, loading a library or starting a process waits for any read of standard input.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # a stray print must not land among the answers
    tasks: queue.SimpleQueue[Any] = queue.SimpleQueue()
    threading.Thread(target=_read_tasks, args=(questions, tasks), daemon=True).start()
    import gamekit.game  # noqa: F401, PLC0415 (while the parent is still checking its arguments)

    while True:
        task, args = tasks.get()
        answer: tuple[Any, Exception | None]
        try:
            answer = task(*args), None
        except Exception as error:
            answer = None, error
        pickle.dump(answer, answers)
        answers.flush()


def _end_at_ctrl_c(*_: object) -> None:
    """Exit, which wakes the parent's thread that waits for us. On Windows, Ctrl-C does not."""
    os._exit(_ENDED_BY_CTRL_C - (1 << 32))  # as a signed integer


def _read_tasks(questions: IO[bytes], tasks: queue.SimpleQueue[Any]) -> None:
    try:
        while True:
            tasks.put(pickle.load(questions))
    finally:
        os._exit(0)
