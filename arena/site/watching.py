"""A run's routes. Each watcher's request waits for the show's next scene, so all get it at once."""

import asyncio
import contextlib
import hashlib
import sqlite3
import sys
import threading
from pathlib import Path

import msgspec
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from arena.site.board import NoticeBoard
from arena.site.public import PublicSite
from arena.site.responses import answer
from arena.site.show import Scene, Show
from gamekit.errors import InputError

_SECONDS_TO_HOLD_A_REQUEST = 1.5  # less than the server waits for requests when it stops
_SECONDS_AFTER_AN_ERROR = 5


class RunSite(PublicSite):
    links = {"Watch": ".", "Results": "standings"}  # noqa: RUF012

    def __init__(self, folder: Path, board: NoticeBoard, show: Show) -> None:
        super().__init__(folder, board, [board.posted.results.settings.game], "site-stage")
        self._show, self._closed = show, threading.Event()
        self._director: threading.Thread | None = None
        self._key, self._body, self._changed = "", b"", asyncio.Event()

    def routes(self) -> list[Route]:
        return [
            Route("/api/scene", self.scene),
            Route("/", self.stage_page),
            Route("/standings", self.standings_page),
            *super().routes(),
        ]

    def close(self) -> None:
        self._closed.set()

    async def stage_page(self, request: Request) -> Response:
        return self.page("stage.html")

    async def scene(self, request: Request) -> Response:
        """Wait for a scene whose key is not `after`. Answer 204 if none comes soon."""
        if self._director is None:  # the show begins with its first watcher
            loop = asyncio.get_running_loop()
            self._director = threading.Thread(target=self._direct, args=(loop,), daemon=True)
            self._director.start()
        if self._key in ("", request.query_params.get("after")):
            try:
                await asyncio.wait_for(self._changed.wait(), _SECONDS_TO_HOLD_A_REQUEST)
            except TimeoutError:
                return answer(b"", status=204)
        return answer(self._body, "application/json")

    def _direct(self, loop: asyncio.AbstractEventLoop) -> None:
        def cue(scene: Scene) -> None:
            with contextlib.suppress(RuntimeError):  # the server has stopped
                loop.call_soon_threadsafe(self._publish, msgspec.json.encode(scene))

        while not self._closed.is_set():
            try:
                for scene, seconds in self._show.cues():
                    cue(scene)
                    if self._closed.wait(seconds):
                        return
            except (InputError, OSError, sqlite3.Error) as error:
                print(f"The show waits: {error}", file=sys.stderr)
                cue(Scene(title="Interrupted", news="The run cannot be read. Trying again."))
                self._closed.wait(_SECONDS_AFTER_AN_ERROR)

    def _publish(self, scene: bytes) -> None:
        # A key from the content means the same to a server that has been restarted.
        if (key := hashlib.blake2b(scene, digest_size=8).hexdigest()) != self._key:
            shown = {"key": key, "game": self._camera.description, "scene": msgspec.Raw(scene)}
            self._key, self._body = key, msgspec.json.encode(shown)
            self._changed.set()
            self._changed = asyncio.Event()
