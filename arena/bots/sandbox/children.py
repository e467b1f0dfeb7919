"""In a Python bot's process: asking the referee to trace it, so that it can start others."""

import _posixsubprocess
import array
import contextlib
import functools
import os
import signal
import socket
import subprocess
from collections.abc import Callable
from typing import Any

import gamekit.turn
from arena.bots.messages import NOTICES, TRACE_ME
from arena.bots.sandbox.family import read_ledger

_NEED_TRACING = {
    os: ("fork", "system", "posix_spawn", "posix_spawnp", "kill", "killpg"),
    signal: ("raise_signal", "pthread_kill"),
    _posixsubprocess: ("fork_exec",),
    subprocess: ("_fork_exec",),
}


def trace_on_demand() -> None:
    """Wrap the functions that fork or signal, so that their first call asks to be traced.

    Tracing slows every move, so it is put off until it is needed. The sandbox does not depend on
    this: the kernel refuses those calls in a process that is not traced.
    """
    for module, names in _NEED_TRACING.items():
        for name in filter(functools.partial(hasattr, module), names):
            setattr(module, name, _traced(getattr(module, name)))


def _traced(function: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(function)
    def call(*arguments: Any, **options: Any) -> Any:
        _be_traced()
        return function(*arguments, **options)

    return call


@functools.cache
def _be_traced() -> None:
    """From here on, `turn.time_left()` counts the whole family, in each of its processes."""
    with contextlib.suppress(OSError), socket.socket(fileno=os.dup(NOTICES)) as referee:
        referee.send(TRACE_ME)
        # There is one answer. It is left in place for any other thread that is asking too.
        _, attached, *_ = referee.recvmsg(1, socket.CMSG_SPACE(4), socket.MSG_PEEK)
        for *_, descriptors in attached:
            ledger = array.array("i", descriptors)[0]
            gamekit.turn.cpu_time = functools.partial(read_ledger, ledger)
