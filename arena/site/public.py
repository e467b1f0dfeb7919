"""The routes that a league's site and a run's share: standings and finished games.

A quick route is a coroutine, which spares it two switches of thread. One that reads many records is
a plain function, which Starlette runs in a thread.
"""

import itertools
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import msgspec
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from arena.analysis.verdicts import read_analyses
from arena.catalog import load_game
from arena.pages.rendering import STATIC, render, script, style
from arena.pages.replays import Replay, camera_for
from arena.pages.results import Summary
from arena.site.board import NoticeBoard
from arena.site.responses import answer, as_json
from arena.store import DamagedError, Store, open_run
from gamekit.errors import InputError

MOST_LISTED = 500


class PublicSite:
    links: dict[str, str]
    """The addresses in each page's header, by their titles."""

    def __init__(
        self, folder: Path, board: NoticeBoard, games: Iterable[str], *scripts: str
    ) -> None:
        """The site's script draws `games`, and ends with `scripts`."""
        self._folder, self._board, self._title = folder, board, folder.resolve().name
        self._camera = camera_for(load_game(board.posted.results.settings.game))
        self._script = script(map(load_game, games), "viewer", "games", "site", *scripts)
        self._style = style() + (STATIC / "site.css").read_text("utf-8")

    def routes(self) -> list[Route]:
        return [
            Route("/site.js", self.script),
            Route("/site.css", self.style),
            Route("/results", self.results),
            Route("/api/standings", self.standings),
            Route("/api/games", self.games),
            Route("/api/games/{id:int}", self.game),
        ]

    def team_of(self, request: Request) -> str | None:
        """The entrant whose output and errors the request may see."""
        return None

    def page(self, template: str, **values: Any) -> Response:
        results = self._board.posted.results
        return answer(
            render(template, title=self._title, links=self.links, results=results, **values)
        )

    async def script(self, request: Request) -> Response:
        return answer(self._script, "text/javascript")

    async def style(self, request: Request) -> Response:
        return answer(self._style, "text/css")

    async def results(self, request: Request) -> Response:
        return answer(self._board.posted.html)

    async def standings_page(self, request: Request) -> Response:
        return self.page("standings_page.html", html=self._board.posted.html)

    async def standings(self, request: Request) -> Response:
        standings = self._board.posted.results.standings
        return as_json(msgspec.structs.replace(standings, run=self._title))

    def games(self, request: Request) -> Response:
        """A page of the games that have all the named entrants: latest first, after `skip`."""
        if not re.fullmatch("[0-9]{1,9}", skip := request.query_params.get("skip", "0")):
            raise InputError("skip takes a number of games.")
        wanted = set(request.query_params.getlist("entrant"))
        tables = self._board.posted.results.tables
        ids = sorted(
            itertools.chain.from_iterable(
                ids for (_, names), ids in tables.items() if wanted.issubset(names)
            )
        )
        with open_run(self._folder) as store:
            listed = store.records(ids[::-1][int(skip) :][:MOST_LISTED], Summary)
            return as_json({"total": len(ids), "games": list(listed)})

    async def game(self, request: Request) -> Response:
        game_id, team = request.path_params["id"], self.team_of(request)
        replay = await run_in_threadpool(self._replay, game_id, team)
        return as_json({"game": self._camera.description, "replay": replay})

    def _replay(self, game_id: int, team: str | None) -> Replay:
        with open_run(self._folder) as store:
            shown = [game_id] if game_id in self._board.posted.ids else []
            if (stored := next(store.records(shown, Replay), None)) is None:
                raise HTTPException(404, _why_hidden(store, game_id))
        private = [seat for seat, name in enumerate(stored.seats) if name != team]
        analysis = read_analyses(self._folder, [game_id]).get(game_id)
        return self._camera.complete(stored, analysis, private)


def _why_hidden(store: Store, game_id: int) -> str:
    try:
        record = store.game(game_id)
    except DamagedError:
        return f"the record of game {game_id} is damaged. Tell the organiser."
    except InputError:
        return f"there is no game {game_id}."
    if not store.settings().still_counts(record):
        return f"game {game_id} no longer counts: a bot in it has been replaced or withdrawn."
    return f"game {game_id} is not shown yet. A game shows once all with its start are played."
