"""States, records and standings as HTML for a notebook, drawn as a report draws them."""

import contextlib
import html

import msgspec

from arena.catalog import load_game
from arena.pages.rendering import packed, render, script, style
from arena.pages.replays import Replay, camera_for
from arena.play.referee import positions
from arena.tournament.standings import Standings
from gamekit.errors import InputError
from gamekit.game import Game
from gamekit.records import GameRecord
from gamekit.state import State


def as_html(value: object) -> str:
    if isinstance(value, State):
        return _board(value)
    if isinstance(value, GameRecord):
        return _replay(value)
    assert isinstance(value, Standings)
    # Nested in one rule, the report's style reaches nothing else in the notebook.
    return render("notebook_standings.html", standings=value, style=style().replace(":root", "&"))


def _board(state: State) -> str:
    game, seat = state.game, max(state.seat, 0)
    if state.is_over:
        scores = (f"{game.seat_name(i)} {score:.3g}" for i, score in enumerate(state.scores()))
        caption = f"Over: {', '.join(scores)}"
    else:
        caption = f"{'Chance' if state.is_chance else game.seat_name(seat)} to move"
    still = camera_for(game).still(state, seat, _movers(state))
    return _framed(game, {"replay": still, "seat": seat}, caption, height=440)


def _movers(state: State) -> list[int]:
    """The seat that made each move, which a state does not keep.

    It is found by playing the game again. If the start is not known, seats are taken to alternate.
    """
    game, movers = state.game, []
    with contextlib.suppress(InputError):
        again = game.start(0)
        for action in [] if game.is_dealt else state.history:
            movers.append(again.seat)
            again.play(action)
        if len(again.history) == len(state.history):
            return movers
    return [ply % game.seats for ply in range(len(state.history))]


def _replay(record: GameRecord) -> str:
    game = load_game(record.game)
    replay = msgspec.json.decode(msgspec.json.encode(record), type=Replay)
    # This also checks each move, which the camera does not.
    replay.movers = [state.seat for state in positions(game, record)][:-1]
    return _framed(game, {"replay": camera_for(game).complete(replay, None)}, None, height=620)


def _framed(game: Game, data: dict[str, object], caption: str | None, height: int) -> str:
    """An iframe, so that its ids, keys and styles meet no other output's. It fits its content."""
    page = render(
        "notebook.html",
        caption=caption,
        data=packed({"game": camera_for(game).description, **data}),
        style=style(),
        script=script([game], "notebook") if caption else script([game], "viewer", "notebook"),
    )
    size = f"width:100%;height:{height}px;border:0"
    title, source = html.escape(game.spec), html.escape(page)
    return f'<iframe title="{title}" style="{size}" srcdoc="{source}"></iframe>'
