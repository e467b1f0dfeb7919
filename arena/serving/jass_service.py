"""One of our agents as a player service that jass-kit's own client can call."""

import math
import threading
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

import msgspec

from arena.catalog import load_agent, load_game
from gamekit.errors import InputError, failing_to
from jass import kit_format
from jass.cards import CARDS, PUSH

MAX_BODY_BYTES = 1 << 16
_IDLE_SECONDS = 10


class JassService(ThreadingHTTPServer):
    """Answers under any player name: `POST /NAME/action_trump` and `/NAME/action_play_card`."""

    def __init__(self, agent: str, seconds: float | None, host: str, port: int) -> None:
        self._game: Any = load_game("jass")
        self._game.load_all()
        self._agent = load_agent(agent, self._game)
        self._seconds = seconds or math.inf
        self._thinking = threading.Lock()
        with failing_to(f"listen on {host}:{port}", "Give another --host or --port."):
            super().__init__((host, port), _Handler)

    def answer(self, question: str, body: bytes) -> dict[str, int | str]:
        state = kit_format.observed_state(self._game, body)
        if (state.legal_actions()[0] >= CARDS) != (question == "action_trump"):
            raise InputError(f"this position does not call for {question}.")
        with self._thinking:
            action = self._agent.choose(state.turn(self._seconds))
        if action < CARDS:
            return {"card": self._game.action_name(action)}
        return {"trump": kit_format.KIT_PUSH if action == PUSH else action - CARDS}


class _Handler(BaseHTTPRequestHandler):
    server: JassService
    timeout = _IDLE_SECONDS

    def do_GET(self) -> None:
        self._reply(HTTPStatus.OK, "Player here")

    def do_POST(self) -> None:
        question = self.path.rpartition("/")[2]
        length = self.headers.get("Content-Length", "")
        if not (length.isdecimal() and len(length) < 9 and int(length) <= MAX_BODY_BYTES):
            self._reply(HTTPStatus.BAD_REQUEST, {"error": f"send at most {MAX_BODY_BYTES} bytes."})
            return
        body = self.rfile.read(int(length))
        try:
            if question in ("action_trump", "action_play_card"):
                self._reply(HTTPStatus.OK, self.server.answer(question, body))
            elif question == "game_info":
                self._reply(HTTPStatus.OK, "")
            else:
                self._reply(HTTPStatus.NOT_FOUND, {"error": "there is no such request."})
        except InputError as error:
            self._reply(HTTPStatus.BAD_REQUEST, {"error": str(error)})

    def log_message(self, *_: object) -> None:
        pass

    def _reply(self, status: HTTPStatus, content: object) -> None:
        body = msgspec.json.encode(content)
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)
