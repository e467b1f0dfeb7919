"""Cards, modes and what they are worth. A card is 9 * suit + rank; a set of cards is a word."""

import numpy as np

from gamekit.jit import inline

SUITS = "DHSC"
RANKS = ("A", "K", "Q", "J", "10", "9", "8", "7", "6")
CARD_NAMES = [suit + rank for suit in SUITS for rank in RANKS]
CARD_FACES = [rank + suit for suit in "♦♥♠♣" for rank in RANKS]
MODE_NAMES = ["diamonds", "hearts", "spades", "clubs", "obenabe", "undenufe"]
SEAT_NAMES = ("north", "east", "south", "west")
CARDS, HAND, JACK = 36, 9, 3
OBENABE, UNDENUFE, MODES = 4, 5, 6
PUSH = CARDS + MODES
DECK = (1 << CARDS) - 1
LAST_TRICK, TOTAL, MATCH = 5, 157, 100


def by_mode(trump: list[int], side: list[int], down: list[int], up: list[int]) -> np.ndarray:
    """[mode, card], from the values by rank in a trump suit, a side suit, Obenabe and Undenufe."""
    suits = [[trump if suit == mode else side for suit in range(4)] for mode in range(4)]
    return np.array([*suits, [down] * 4, [up] * 4], np.uint8).reshape(MODES, CARDS)


POINTS = by_mode(
    trump=[11, 4, 3, 20, 10, 14, 0, 0, 0],
    side=[11, 4, 3, 2, 10, 0, 0, 0, 0],
    down=[11, 4, 3, 2, 10, 0, 8, 0, 0],
    up=[0, 4, 3, 2, 10, 0, 8, 0, 11],
)
POWER = by_mode(
    trump=[16, 15, 14, 18, 13, 17, 12, 11, 10],
    side=[9, 8, 7, 6, 5, 4, 3, 2, 1],
    down=[9, 8, 7, 6, 5, 4, 3, 2, 1],
    up=[1, 2, 3, 4, 5, 6, 7, 8, 9],
)
"""Of two cards in a trick, the later wins if it has more power and is a trump or of one suit."""
PROMISE = by_mode(
    trump=[12, 10, 9, 24, 8, 17, 7, 7, 7],
    side=[9, 4, 2, 1, 1, 1, 1, 1, 1],
    down=[20, 11, 6, 3, 2, 1, 1, 1, 1],
    up=[1, 1, 1, 1, 2, 3, 6, 11, 20],
)
"""Roughly how much of the remaining points a card brings to the team that holds it."""


@inline
def suit_of(card: int) -> int:
    return card * 57 >> 9  # card // 9


@inline
def cards_of_suit(suit: int) -> int:
    """The suit's cards; none for Obenabe and Undenufe, which have no trumps."""
    return 0x1FF << 9 * suit & DECK


@inline
def kind_of(suit: int, mode: int) -> int:
    """0 for trumps, 1 for a side suit, 2 for any suit in Obenabe, and 3 in Undenufe."""
    return max(mode - OBENABE + 2, 1) - (suit == mode)


@inline
def next_seat(seat: int) -> int:
    return (seat + 3) & 3


def card_list(cards: int) -> list[int]:
    return [card for card in range(CARDS) if cards >> card & 1]
