"""The network's inputs: what the mover knows of the deal, and of each of its actions.

An input is one joint value of a few facts, and is written as the number of its row of weights.
Suits are told apart only by their kind (trumps, a side suit, Obenabe or Undenufe), and seats are
counted from the mover, so all that is learned of one suit or seat holds for the others.
"""

import itertools
import math
from typing import Any

import numpy as np

from gamekit.jit import Position, clear, inline, popcount, scratch
from jass.cards import (
    CARDS,
    DECK,
    HAND,
    OBENABE,
    POWER,
    PUSH,
    UNDENUFE,
    cards_of_suit,
    kind_of,
    next_seat,
    suit_of,
)
from jass.knowledge import CARD, EFFECT, PLACE
from jass.rules import NO_MODE

MOST_INPUTS = 32
"""Of the deal, or of one action."""
_KINDS, _PARTNER, _SUIT = 4, 2, (1 << HAND) - 1
_PUSHING = _KINDS  # stands in for the kind of every suit
_THIRDS, _WAYS_TO_LIE = 3, 3**3  # three cards are each held, unseen or gone
_HOLDINGS = _KINDS * 5 * 4 * 7  # the values of `holding`
_FACES = _KINDS * HAND
_SHAPES = (
    # Of the deal
    (_HOLDINGS,),
    (_KINDS, 3, 4, 2, 2),
    (1 + _KINDS, _THIRDS, _WAYS_TO_LIE),
    (HAND, 4, 3),
    (4, 2, 3),
    (4, 4, 8),
    (_FACES, 2),
    (_FACES, 4),
    (3, 5, 2),
    (6, 6),
    # Of a card
    (_HOLDINGS,),
    (_KINDS, _THIRDS, _WAYS_TO_LIE),
    (_KINDS, 3, 2, 2, 3),
    (_FACES, 2, 4),
    (_KINDS, 4, 4, 4),
    (256,),
    # Of a mode, or of pushing
    (1 + _KINDS, 2, 32),
    (1 + _KINDS, HAND + 1),
    (1 + _KINDS, 2),
)
(
    HOLDING,  # of each suit
    SIGNS,  # of each suit: the hand's grip on it, the partner's signal, and the rivals' voids
    RANKS,  # how the cards lie in trumps, and in the suit led
    STAGE,  # the trick, the place in it, and the kind of mode
    BIDDING,  # who named the mode, whether after a push, and its kind
    TRICK,  # the place in it, who holds it, and the points at stake
    TAKING,  # the card that holds the trick, and whether it is the partner's
    FIRST_LEAD,  # the deal's first card, and who led it
    TRUMPS_PLAYED,  # by each other seat, and whether it is void
    TRUMPS_LEFT,  # held, and unseen
    OWN_HOLDING,  # of the card's suit
    OWN_RANKS,
    OWN_SIGNS,  # whether each other seat is void in that suit, has led it, and has discarded it
    FACE,  # the card itself, whether it leads, and whether it follows suit and takes the trick
    NEIGHBOURS,  # unseen cards above it, held ones above it, and unseen ones below it
    CONTEST,  # the patterns' `PLACE`, `EFFECT` and `THREATS`
    BID_RANKS,  # of each suit: which of its five highest and of its five lowest cards are held
    BID_LENGTH,
    BID,  # the kind of mode, and whether the partner has pushed
    INPUTS,
) = itertools.accumulate(map(math.prod, _SHAPES), initial=0)

_IN_BASE_3 = np.array([int(f"{bits:b}", 3) for bits in range(8)], np.int8)
_EVIDENCE = np.dtype([(name, "i8", (4,)) for name in ("laid", "opened", "discarded")])  # [seat]


def _ranks_above_the_best() -> np.ndarray:
    """[kind, the ranks held]: the ranks that beat all of those."""
    power = POWER[[0, 1, OBENABE, UNDENUFE], :HAND]
    held = np.arange(1 << HAND)[:, None] >> np.arange(HAND) & 1
    best = (power[:, None, :] * held).max(axis=2)
    return ((power[:, None, :] > best[:, :, None]) @ (1 << np.arange(HAND))).astype(np.int16)


_ABOVE_THE_BEST = _ranks_above_the_best()


@inline
def face_of(card: int, mode: int) -> int:
    return HAND * kind_of(suit_of(card), mode) + card - HAND * suit_of(card)


@inline
def ranks_in(cards: int, suit: int) -> int:
    return cards >> HAND * suit & _SUIT


@inline
def unseen_by_mover(state: Position) -> int:
    return DECK & ~state.hands[state.mover] & ~state.played


@inline
def is_void(state: Position, later: int, suit: int) -> int:
    """Whether the seat so much `later` than the mover has shown that it lacks the suit."""
    return ranks_in(state.ruled_out[(state.mover + later) & 3], suit) & 1


@inline
def evidence_of(state: Position) -> Any:
    """The cards that each seat has played, has led, and has played to a trick of another suit."""
    evidence, led = scratch(_EVIDENCE, 1)[0], 0
    clear(evidence)
    for ply in range(state.count):
        card, later = state.cards[ply], (state.players[ply] - state.mover) & 3
        led = suit_of(card) if ply & 3 == 0 else led
        evidence.laid[later] |= 1 << card
        evidence.opened[later] |= (ply & 3 == 0) << card
        evidence.discarded[later] |= (suit_of(card) != led) << card
    return evidence


@inline
def holding(state: Position, suit: int) -> tuple[int, int]:
    """The suit's kind, length, guard and unseen cards as one value, and the hand's grip on it.

    The grip is 0 for a void, 1 with the best card left, and else 2.
    """
    kind = kind_of(suit, state.mode)
    held, unseen = ranks_in(state.hands[state.mover], suit), ranks_in(unseen_by_mover(state), suit)
    guard = popcount(unseen & _ABOVE_THE_BEST[kind, held])
    value = ((kind * 5 + min(popcount(held), 4)) * 4 + min(guard, 3)) * 7 + min(popcount(unseen), 6)
    return value, (held != 0) * (1 + (guard > 0))


@inline
def write_ranks(state: Position, suit: int, first: int, out: Any, at: int) -> int:
    """Write how the cards lie in each third of the suit, and return where the next input goes."""
    held, unseen = ranks_in(state.hands[state.mover], suit), ranks_in(unseen_by_mover(state), suit)
    for third in range(_THIRDS):
        way = _IN_BASE_3[held >> 3 * third & 7] + 2 * _IN_BASE_3[unseen >> 3 * third & 7]
        out[at + third] = first + third * _WAYS_TO_LIE + way
    return at + _THIRDS


@inline
def deal_inputs(state: Position, evidence: Any, out: Any) -> int:
    """Write the inputs that all actions share, and return how many there are."""
    mode, place, at = state.mode, state.count & 3, 10
    if mode == NO_MODE:
        return 0
    for suit in range(4):
        value, grip = holding(state, suit)
        signal = 1 * (ranks_in(evidence.opened[_PARTNER], suit) != 0)
        signal = 2 if ranks_in(evidence.discarded[_PARTNER], suit) else signal
        signal = 3 if is_void(state, _PARTNER, suit) else signal
        voids = 2 * is_void(state, 1, suit) + is_void(state, 3, suit)
        out[suit] = HOLDING + value
        out[4 + suit] = SIGNS + ((kind_of(suit, mode) * 3 + grip) * 4 + signal) * 4 + voids
    forehand = (next_seat(state.dealer) - state.mover) & 3
    mode_kind = max(mode - OBENABE + 1, 0)
    out[8] = STAGE + state.count * 3 + mode_kind
    out[9] = BIDDING + (forehand * 2 + state.pushed) * 3 + mode_kind
    if state.count:
        out[at] = FIRST_LEAD + face_of(state.cards[0], mode) * 4 + forehand
        at += 1
    if mode < OBENABE:
        at = write_trumps(state, evidence, out, at)
    return write_trick(state, out, at) if place else at


@inline
def write_trumps(state: Position, evidence: Any, out: Any, at: int) -> int:
    trumps = cards_of_suit(state.mode)
    for later in range(1, 4):
        played = min(popcount(evidence.laid[later] & trumps), 4)
        void = is_void(state, later, state.mode)
        out[at + later - 1] = TRUMPS_PLAYED + ((later - 1) * 5 + played) * 2 + void
    held, unseen = state.hands[state.mover] & trumps, unseen_by_mover(state) & trumps
    out[at + 3] = TRUMPS_LEFT + min(popcount(held), 5) * 6 + min(popcount(unseen), 5)
    return write_ranks(state, state.mode, RANKS, out, at + 4)


@inline
def write_trick(state: Position, out: Any, at: int) -> int:
    place, taker = state.count & 3, (state.taker - state.mover) & 3
    led = suit_of(state.cards[state.count - place])
    taking = state.cards[state.count - taker]  # the seat `later` played so many cards ago
    out[at] = TRICK + (place * 4 + taker) * 8 + min((state.at_stake + 2) >> 2, 7)
    out[at + 1] = TAKING + face_of(taking, state.mode) * 2 + (taker == _PARTNER)
    first = RANKS + (1 + kind_of(led, state.mode)) * _THIRDS * _WAYS_TO_LIE
    return write_ranks(state, led, first, out, at + 2)


@inline
def card_inputs(
    stronger: int, state: Position, evidence: Any, card: int, facts: int, out: Any
) -> int:
    """`stronger` are the cards that beat this one, and `facts` are the patterns' of it."""
    suit = suit_of(card)
    kind, unseen = kind_of(suit, state.mode), unseen_by_mover(state) & cards_of_suit(suit)
    for later in range(1, 4):
        has_led = ranks_in(evidence.opened[later], suit) != 0
        discards = min(popcount(ranks_in(evidence.discarded[later], suit)), 2)
        seat = (kind * 3 + later - 1) * 2 + is_void(state, later, suit)
        out[later - 1] = OWN_SIGNS + (seat * 2 + has_led) * 3 + discards
    above, below = min(popcount(unseen & stronger), 3), min(popcount(unseen & ~stronger), 3)
    own_above = min(popcount(state.hands[state.mover] & cards_of_suit(suit) & stronger), 3)
    out[3] = OWN_HOLDING + holding(state, suit)[0]
    out[4] = FACE + ((facts >> CARD & 63) * 2 + (state.led == 0)) * 4 + (facts >> EFFECT & 3)
    out[5] = NEIGHBOURS + ((kind * 4 + above) * 4 + own_above) * 4 + below
    out[6] = CONTEST + (facts >> PLACE & 255)
    return write_ranks(state, suit, OWN_RANKS + kind * _THIRDS * _WAYS_TO_LIE, out, 7)


@inline
def bid_inputs(state: Position, action: int, out: Any) -> int:
    """The hand as it would be in the mode that the action names."""
    for suit in range(4):
        kind = _PUSHING if action == PUSH else kind_of(suit, action - CARDS)
        held = ranks_in(state.hands[state.mover], suit)
        out[3 * suit] = BID_RANKS + kind * 64 + (held & 31)
        out[3 * suit + 1] = BID_RANKS + kind * 64 + 32 + (held >> 4)
        out[3 * suit + 2] = BID_LENGTH + kind * (HAND + 1) + popcount(held)
    kind = _PUSHING if action == PUSH else max(action - CARDS - OBENABE + 2, 1)
    out[12] = BID + kind * 2 + state.pushed
    return 13
