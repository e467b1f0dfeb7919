"""A seat for a jass-kit player service. It is not confined, and runs on the wall clock."""

import contextlib
import http.client
import socket
import threading
import time
from collections.abc import Iterator
from typing import Any
from urllib.parse import urlsplit

import msgspec

from arena.bots.adapters.jass_kit import request_version_1
from arena.bots.messages import MAX_LINE_BYTES
from arena.play.seat import Forfeit, Reply, Request, overrun
from gamekit.game import Game
from gamekit.state import State
from jass import kit_format


class _Answer(msgspec.Struct):
    trump: int | None = None
    card: str | None = None


class HttpSeat:
    def __init__(self, url: str, game: Game, seat: int) -> None:
        self._url, self._game, self._seat = url, game, seat
        self._is_version_1 = False

    def move(self, request: Request) -> Reply:
        game = self._game
        view = game.read(request.observed, self._seat)
        started = time.perf_counter()
        try:
            answer = self._ask(view, request.seconds)
        except Forfeit as failure:
            failure.cpu, failure.can_go_on = time.perf_counter() - started, True
            raise
        wall = time.perf_counter() - started
        if view.mode is None:
            call = None if answer.trump is None else kit_format.action_of_call(answer.trump)
            return Reply(call, wall, wall, {})
        legal = State(game, request.observed).legal_actions()
        card, notes = kit_format.corrected(view, legal, game.parse_action(answer.card or "nothing"))
        return Reply(card, wall, wall, notes)

    def close(self) -> str:
        return ""

    def _ask(self, view: Any, seconds: float) -> _Answer:
        """Ask at jass-kit 2's path, and at version 1's if the service answers 404."""
        started, is_call = time.perf_counter(), view.mode is None
        if not self._is_version_1:
            body = kit_format.observation(view, self._seat) | {"gameId": 0}
            action = "action_trump" if is_call else "action_play_card"
            status, text = self._post(action, body, started, seconds)
            self._is_version_1 = status == http.client.NOT_FOUND
        if self._is_version_1:
            body = request_version_1(view, self._seat)
            action = "select_trump" if is_call else "play_card"
            status, text = self._post(action, body, started, seconds)
            self._is_version_1 = status != http.client.NOT_FOUND
        if status != http.client.OK:
            raise Forfeit("crash", f"{self._url} answered {status}: {text[:200]!r}")
        try:
            return msgspec.json.decode(text, type=_Answer, strict=False)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            raise Forfeit("illegal", f"{self._url} answered {text[:200]!r}") from None

    def _post(self, action: str, body: object, started: float, seconds: float) -> tuple[int, bytes]:
        """One request to the given address alone: no proxy, and no redirect."""
        url, left = urlsplit(self._url), max(started + seconds - time.perf_counter(), 0.001)
        data = msgspec.json.encode(body)
        kind = http.client.HTTPSConnection if url.scheme == "https" else http.client.HTTPConnection
        failure = None
        with contextlib.closing(kind(url.netloc, timeout=left)) as connection:
            try:
                connection.connect()
                with _hanging_up(connection.sock, left):
                    connection.request(
                        "POST", f"{url.path}/{action}", data, {"Content-Type": "application/json"}
                    )
                    response = connection.getresponse()
                    text = response.read(MAX_LINE_BYTES)
            except (OSError, http.client.HTTPException, UnicodeError) as error:
                failure = error
        if (spent := time.perf_counter() - started) > seconds:
            raise Forfeit("timeout", overrun(spent, seconds))
        if failure:
            raise Forfeit("crash", f"{self._url} gave no answer: {failure}")
        return response.status, text


@contextlib.contextmanager
def _hanging_up(connection: socket.socket, seconds: float) -> Iterator[None]:
    """Shut the socket down after `seconds`. Its own timeout restarts with every byte."""

    def hang_up() -> None:
        with contextlib.suppress(OSError):
            connection.shutdown(socket.SHUT_RDWR)

    timer = threading.Timer(seconds, hang_up)
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
