"""Games in the form that a page draws. The rules run here; a page only applies changes."""

import contextlib
import functools
from array import array
from collections.abc import Collection
from typing import Annotated, Any

import msgspec
import numpy as np

from arena.analysis.verdicts import Analysis, Verdict
from arena.analysis.wording import describe_mistake, summarise
from arena.play.referee import positions
from gamekit.errors import InputError
from gamekit.game import Game
from gamekit.jit import Bytes, Position, RowType, kernel
from gamekit.records import Exit
from gamekit.rules import Actions, Rules
from gamekit.state import State

Words = Annotated[Any, RowType(np.int32)]
END_OF_FRAME = -1
_NOTHING = msgspec.Raw(b"[]")


class Replay(msgspec.Struct, kw_only=True):
    """A game as a page gets it: some fields of its record, and those that a `Camera` adds.

    `cpu` and `notes` are passed on as the JSON that was stored, which saves decoding them.
    """

    id: int = 0
    seats: list[str]
    start: dict[str, Any] = {}
    actions: list[int]
    movers: list[int]
    scores: list[float] = []
    points: list[int] = []
    exits: list[Exit] = []
    replaced: list[Exit] = []
    opening_plies: int = 0
    cpu: msgspec.Raw = _NOTHING
    notes: msgspec.Raw = _NOTHING
    logs: list[str] = []
    changes: bytes = b""
    """32-bit words: place << 8 | byte for each drawn byte that changes, and -1 after each frame."""
    texts: list[str] = []
    """Each position as text, in place of `changes` where the game has no drawing."""
    closing: dict[str, Any] = {}
    chapters: list[dict[str, Any]] = []
    """The `ply` and `title` of each part of the game, such as a trick."""
    verdicts: list[Verdict] = []
    remarks: dict[int, str] = {}
    """A sentence on each mistake, by ply."""
    losing_plies: list[int] = []
    summary: list[str] = []


@kernel
def film(
    rules: Rules,
    state: Position,
    raw: Bytes,
    actions: Actions,
    plies: int,
    exits: Words,
    places: Words,
    shown: Bytes,
    count: int,
    out: Words,
) -> int:
    """Play a game out on `state`, write `Replay.changes` to `out`, and return their number.

    `raw` is the state as bytes, of which the `count` at `places` are drawn. `shown` holds those as
    of the last frame. `exits[seat]` is the ply at which a seat retires.
    """
    written = 0
    for ply in range(plies + 1):
        while rules.seat(state) >= 0 and exits[rules.seat(state)] == ply:
            rules.retire(state, rules.seat(state))
        for i in range(count):
            out[written] = i << 8 | raw[places[i]]
            written += shown[i] != raw[places[i]]
            shown[i] = raw[places[i]]
        out[written] = END_OF_FRAME
        written += 1
        if ply < plies:
            rules.apply(state, actions[ply])
    return written


class Camera:
    """Turns one game's records and states into a page's `Replay`. Threads may share one."""

    def __init__(self, game: Game) -> None:
        self._game, self._film = game, film.bind(game.rules)
        layout, places = game.rules.state_layout, list[int]()
        fields = {}
        for name in game.drawing.fields if game.drawing else ():
            kind, first = layout[name], layout.fields[name][1]  # type: ignore[index]
            fields[name] = {"at": len(places), "type": kind.base.str[1:], "shape": kind.shape}
            places += range(first, first + kind.itemsize)
        self._places = np.array(places, np.int32)
        # A drawing's labels either name each action, as a card's face, or go in its spot.
        labels = game.drawing.facts.get("labels", []) if game.drawing else []
        are_faces = len(set(labels)) == len(labels)
        self._faces = (
            [*labels, *game.action_names[len(labels) :]] if are_faces else game.action_names
        )
        self.description = {
            "name": game.name,
            "actions": game.action_names,
            "faces": self._faces,
            "glyphs": [] if are_faces else labels,
            "by_deal": game.results_by == "deal",
            "teams": game.teams,
            "typical_plies": game.typical_plies,
            "seats": [game.seat_name(seat) for seat in range(game.seats)],
            "hidden": game.rules.hidden,
            "fields": fields,
            "bytes": len(places),
            "facts": game.drawing and game.drawing.facts,
        }
        """All that a page needs to know of the game."""

    def complete(
        self, stored: Replay, analysis: Analysis | None, private: Collection[int] = ()
    ) -> Replay:
        """Add the frames and the marks. The `private` seats' logs and errors are left out."""
        game = self._game
        end = self._start(msgspec.json.encode(stored.start))[:]
        retirements = stored.exits if game.sides > 2 else []
        stored.changes = self._changes(end, stored.actions, retirements)
        if game.drawing is None:
            stored.texts = [str(state) for state in positions(game, stored)]
        state = State(game, end, stored.actions)
        facts = {}
        with contextlib.suppress(InputError):  # a game may have none to give after a forfeit
            facts = game.closing_facts(state)
        stored.chapters = facts.pop("chapters", [])
        stored.closing = facts if state.is_over else {}
        stored.start = {}
        stored.logs = ["" if seat in private else log for seat, log in enumerate(stored.logs)]
        stored.exits, stored.replaced = (
            [msgspec.structs.replace(f, reason="") if f.seat in private else f for f in faults]
            for faults in (stored.exits, stored.replaced)
        )
        if analysis:
            stored.verdicts, stored.losing_plies = analysis.verdicts, analysis.losing_plies
            course = stored.actions, stored.scores, stored.exits
            stored.summary = list(summarise(game, analysis, *course, names=self._faces))
            stored.remarks = {
                verdict.ply: describe_mistake(
                    game, verdict, stored.actions[verdict.ply], self._faces
                )
                for verdict in analysis.verdicts
                if verdict.better is not None
            }
        return stored

    def still(self, state: State, seat: int, movers: list[int]) -> Replay:
        """One frame, with no more in it than `seat` knows."""
        game, observed = self._game, state.observed(seat)
        return Replay(
            seats=[],
            actions=state.history_for(seat),
            movers=movers,
            changes=self._changes(observed, [], []),
            texts=[] if game.drawing else [game.draw(state.view(seat))],
            closing=game.closing_facts(state) if state.is_over else {},
            scores=state.scores() if state.is_over else [],
            points=game.points_of(state),
        )

    @functools.lru_cache(maxsize=1024)  # noqa: B019 (cameras are few, and kept for good)
    def _start(self, setup: bytes) -> bytearray:
        return self._game.start(**msgspec.json.decode(setup)).data

    def _changes(self, data: bytearray, actions: list[int], retirements: list[Exit]) -> bytes:
        exits = array("i", [-1]) * self._game.seats
        count = len(self._places)
        for gone in retirements:
            exits[gone.seat] = gone.ply
        out = np.empty((len(actions) + 1) * (count + 1), np.int32)
        moves, shown = array("h", actions), bytearray(count)
        written = self._film(
            data, data, moves, len(actions), exits, self._places, shown, count, out
        )
        return out[:written].tobytes()


camera_for = functools.cache(Camera)
