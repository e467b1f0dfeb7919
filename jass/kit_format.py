"""The JSON of HSLU's jass-kit: its logs, and the observations that its players receive."""

import datetime
from typing import TYPE_CHECKING, Any

import msgspec

from gamekit.errors import InputError
from gamekit.records import GameRecord
from jass.cards import CARD_NAMES, CARDS, HAND, MODES, PUSH

if TYPE_CHECKING:
    from jass.schieber import Jass, JassView

KIT_PUSH = 10
_DATE_FORMAT = "%d.%m.%y %H:%M:%S"


class KitTrick(msgspec.Struct):
    cards: list[str] = []
    first: int = -1


class KitHand(msgspec.Struct):
    hand: list[str] = []


class KitGame(msgspec.Struct):
    dealer: int
    trump: int = -1
    forehand: int | None = None
    tss: int = 0  # older logs mark a push with tss = 1
    tricks: list[KitTrick] = []
    player: list[KitHand] = []

    def actions(self, game: "Jass") -> list[int]:
        if not -1 <= self.trump < MODES:
            raise InputError(f"the trump cannot be {self.trump}. It takes 0 to {MODES - 1}.")
        pushed = self.tss == 1 if self.forehand is None else self.forehand == 0
        cards = [game.parse_action(name) for trick in self.tricks for name in trick.cards]
        return [PUSH] * pushed + [CARDS + self.trump] * (self.trump >= 0) + cards

    def hands(self) -> list[list[str]]:
        """Each seat's known cards: those that it played, and those that it is shown to hold."""
        hands = [list(self.player[s].hand) if s < len(self.player) else [] for s in range(4)]
        for trick in self.tricks:
            for i, name in enumerate(trick.cards):
                hands[(trick.first - i) % 4].append(name)
        return hands


class _LogLine(msgspec.Struct):
    game: KitGame
    player_ids: list[int | str] = []
    player_names: list[str] = []


def observation(view: "JassView", mover: int) -> dict[str, Any]:
    """What `GameObservation.from_json` reads, and what a player service is sent."""
    tricks: list[dict[str, Any]] = [
        {
            "cards": [CARD_NAMES[card] for card in trick.cards],
            "points": trick.points,
            "win": trick.winner,
            "first": trick.leader,
        }
        for trick in view.tricks
    ]
    if view.mode is not None and len(tricks) < HAND:
        cards = [CARD_NAMES[card] for card in view.trick.cards]
        tricks.append(({"cards": cards} if cards else {}) | {"first": view.trick.leader})
    hand = [CARD_NAMES[card] for card in view.hand]
    return {
        "version": "V0.2",
        "trump": -1 if view.mode is None else view.mode,
        "dealer": view.dealer,
        "currentPlayer": mover,
        "playerView": view.seat,
        "forehand": 0 if view.pushed else -1 if view.mode is None else 1,
        "tricks": tricks,
        "player": [{"hand": hand if seat == view.seat else []} for seat in range(4)],
        "jassTyp": "SCHIEBER",
    }


def write_log_line(game: "Jass", record: GameRecord) -> str:
    """A deal that a forfeit cut short is written with the cards still in hand."""
    state = game.start(**record.start)
    for action in record.actions:
        state.play(action)
    deal = observation(state.view(0), state.seat)
    del deal["playerView"]
    deal["player"] = [{"hand": [CARD_NAMES[c] for c in state.view(s).hand]} for s in range(4)]
    finished = datetime.datetime.fromisoformat(record.finished or "1970-01-01")
    line = {
        "game": deal,
        "date": finished.strftime(_DATE_FORMAT),
        "player_ids": [sorted(set(record.seats)).index(name) for name in record.seats],
        "player_names": record.seats,
    }
    return msgspec.json.encode(line).decode() + "\n"


def read_log_line(game: "Jass", line: str | bytes, number: int) -> GameRecord:
    try:
        entry = msgspec.json.decode(line, type=_LogLine)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InputError(f"not a jass-kit log line: {error}.") from None
    state = game.start(hands=entry.game.hands(), dealer=entry.game.dealer)
    start = game.setup_of(state)
    for action in entry.game.actions(game):
        state.play(action)
    names = entry.player_names or [str(name) for name in entry.player_ids]
    return GameRecord(
        id=number,
        game=game.spec,
        seats=names if len(names) == 4 else ["north", "east", "south", "west"],
        start=start,
        actions=state.history,
        scores=state.scores() if state.is_over else [0.5] * 4,
        points=game.points_of(state),
        ending="rules",
    )
