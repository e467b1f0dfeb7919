"""Tables of trump choices: 36 bits for the hand, "may push", perhaps a player, and the call."""

import re
from typing import TYPE_CHECKING

from gamekit.errors import InputError
from gamekit.records import GameRecord
from jass.cards import CARDS, HAND, MODE_NAMES, MODES, PUSH, SEAT_NAMES, next_seat
from jass.kit_format import KIT_PUSH

if TYPE_CHECKING:
    from jass.schieber import Jass

_CALLS = {
    **{str(mode): CARDS + mode for mode in range(MODES)},
    **{name: CARDS + mode for mode, name in enumerate(MODE_NAMES)},
    **dict.fromkeys((str(MODES), str(KIT_PUSH), "push"), PUSH),
}
_DEALER = 0


def read_row(game: "Jass", line: str, number: int) -> GameRecord | None:
    """A deal that ends after the call, with the other hands made up. None for a heading."""
    cells = re.findall(r"""[^\s,;|"']+""", line.lower().partition("#")[0])
    if not any(cell in ("0", "1") for cell in cells):
        return None
    if len(cells) not in (CARDS + 2, CARDS + 3):
        raise InputError(f"a trump choice has {CARDS + 2} or {CARDS + 3} cells, not {len(cells)}.")
    *bits, may_push = cells[: CARDS + 1]
    if {*bits, may_push} - {"0", "1"} or bits.count("1") != HAND:
        raise InputError(f"the first {CARDS + 1} cells must be 0 or 1, and mark nine cards.")
    if cells[-1] not in _CALLS:
        raise InputError(f'the call cannot be "{cells[-1][:20]}". It takes 0 to 5, or 10 to push.')
    cards = sorted(range(CARDS), key=lambda card: bits[card] == "0")
    caller = next_seat(_DEALER) if may_push == "1" else next_seat(_DEALER) ^ 2
    hands = [cards[HAND * (seat ^ caller) :][:HAND] for seat in range(4)]
    actions = [PUSH] * (may_push == "0") + [_CALLS[cells[-1]]]
    if actions == [PUSH, PUSH]:
        raise InputError("the partner of one who pushed cannot push back.")
    return GameRecord(
        id=number,
        game=game.spec,
        seats=list(SEAT_NAMES),
        start={"hands": hands, "dealer": _DEALER},
        actions=actions,
        scores=[0.5] * 4,
        ending="rules",
        opening_plies=len(actions) - 1,
    )
