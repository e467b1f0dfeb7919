"""Dealing the unseen cards, uniformly among all deals that agree with the play so far."""

from typing import Any

import numpy as np

from gamekit.jit import Position, Rng, below, inline, nth_member, popcount, scratch, uniform
from jass.cards import DECK, HAND


@inline
def draw_cards(cards: int, count: int, rng: Rng) -> int:
    """A uniformly drawn subset of `count` cards."""
    rest, size = cards, popcount(cards)
    for drawn in range(count):
        rest ^= 1 << nth_member(rest, below(rng, size - drawn))
    return cards ^ rest


@inline
def deal_unseen(state: Position, inverse_factorial: Any, rng: Rng) -> None:
    """Fill the three hidden hands.

    Number them 0, 1 and 2. A card may fit one hand, a pair of hands, or all three. It is enough to
    choose how each pair divides its cards, weighted by the deals that follow; none is rejected.
    """
    seats, allowed = scratch(np.int64, 3), scratch(np.int64, 3)  # [hand]
    room, shared = scratch(np.int64, 3), scratch(np.int64, 3)  # shared[i]: for hands i and i + 1
    unseen = DECK & ~state.played & ~state.hands[state.viewer]
    for hand in range(3):
        seats[hand] = (state.viewer + 1 + hand) & 3
        allowed[hand] = unseen & ~state.ruled_out[seats[hand]]
    for hand in range(3):
        after = allowed[(hand + 1) % 3]
        before = allowed[(hand + 2) % 3]
        state.hands[seats[hand]] = allowed[hand] & ~after & ~before
        shared[hand] = allowed[hand] & after & ~before
        room[hand] = cards_held(state, seats[hand]) - popcount(state.hands[seats[hand]])
    kept = choose_split(room, shared, inverse_factorial, rng)
    for hand in range(3):
        cards = draw_cards(shared[hand], kept[hand], rng)
        state.hands[seats[hand]] |= cards
        state.hands[seats[(hand + 1) % 3]] |= shared[hand] ^ cards
    free = allowed[0] & allowed[1] & allowed[2]
    for hand in range(2):
        seat = seats[hand]
        cards = draw_cards(free, cards_held(state, seat) - popcount(state.hands[seat]), rng)
        state.hands[seat] |= cards
        free ^= cards
    state.hands[seats[2]] |= free


@inline
def cards_held(state: Position, seat: int) -> int:
    """A seat has played to this trick if it is among the last few before the mover."""
    has_played = (seat - state.mover - 1) & 3 < state.count & 3
    return HAND - (state.count >> 2) - has_played


@inline
def choose_split(room: Any, shared: Any, inverse_factorial: Any, rng: Rng) -> tuple[int, int, int]:
    """How many cards of `shared[i]` go to hand i, in proportion to the number of such deals."""
    n0 = popcount(shared[0])
    n1 = popcount(shared[1])
    n2 = popcount(shared[2])
    chosen, total = (n0, n1, n2), 0.0
    for k0 in range(n0 + 1):
        for k1 in range(n1 + 1):
            free1 = room[1] - k1 - (n0 - k0)
            for k2 in range(n2 + 1):
                free0 = room[0] - k0 - (n2 - k2)
                free2 = room[2] - k2 - (n1 - k1)
                if min(free0, free1, free2) >= 0:
                    ways = 1.0
                    for size in (k0, n0 - k0, k1, n1 - k1, k2, n2 - k2, free0, free1, free2):
                        ways *= inverse_factorial[size]
                    total += ways
                    if uniform(rng) * total < ways:
                        chosen = k0, k1, k2
    return chosen
