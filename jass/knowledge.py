"""A learned way to play Jass from one seat's view, and what it says about the hidden cards."""

from gamekit.jit import Position, Rng, clear, duplicate, members, popcount, select
from gamekit.patterns import PatternRules, fields
from gamekit.rules import Scores
from jass.cards import (
    CARDS,
    DECK,
    HAND,
    OBENABE,
    PUSH,
    UNDENUFE,
    cards_of_suit,
    kind_of,
    next_seat,
    suit_of,
)
from jass.features import JassFeatures
from jass.rules import NO_MODE

LEADING, FOLLOWING, BIDDING = range(3)
_FACTS = (
    CARD,  # its rank: as a trump, in a side suit, in Obenabe or in Undenufe
    ABOVE,  # unseen cards of its suit that beat it
    OWN_ABOVE,
    LENGTH,  # of its suit in the hand
    GUARD,  # unseen cards that beat the hand's best of that suit
    UNSEEN,  # cards of its suit
    OWN_TRUMPS,
    THEIR_TRUMPS,  # those that the rivals may hold
    TOP_TRUMP,  # whether the hand holds the best one left
    ROLE,  # defender, declarer's partner or declarer
    STAGE,
    VOIDS,  # in the trick's suit: of the partner, and of a rival
    WINNERS,  # the hand's side cards that nothing in their suit beats
    PLACE,  # in the trick
    EFFECT,  # whether it follows suit and takes the trick, and whether the partner holds that
    THREATS,  # whether a rival may yet take the trick: in its suit, and by a trump
    STAKE,
    KIND,  # which of those four
) = fields(6, 2, 2, 2, 2, 3, 3, 3, 1, 2, 3, 2, 2, 2, 3, 3, 3, 2)
_LEADS = [
    (CARD, ABOVE, OWN_ABOVE, LENGTH),
    (CARD, ABOVE, UNSEEN, ROLE),
    (KIND, ABOVE, OWN_TRUMPS, THEIR_TRUMPS, TOP_TRUMP),
    (KIND, ABOVE, VOIDS, THEIR_TRUMPS, UNSEEN),
    (KIND, GUARD, OWN_ABOVE, LENGTH, UNSEEN),
    (KIND, ABOVE, STAGE, WINNERS, ROLE),
    (CARD, STAGE, THEIR_TRUMPS),
    (KIND, OWN_TRUMPS, THEIR_TRUMPS, ROLE, STAGE),
]
_FOLLOWS = [
    (CARD, EFFECT, THREATS),
    (CARD, ABOVE, EFFECT, PLACE),
    (KIND, EFFECT, THREATS, STAKE, PLACE),
    (KIND, EFFECT, OWN_TRUMPS, THEIR_TRUMPS, ABOVE),
    (KIND, EFFECT, GUARD, OWN_ABOVE, LENGTH),
    (KIND, EFFECT, THREATS, UNSEEN, VOIDS),
    (KIND, EFFECT, STAGE, WINNERS, ROLE),
    (KIND, EFFECT, ABOVE, OWN_ABOVE, STAGE),
]
# A mode is told by the same fields: `CARD` holds the top trumps, or the promise of the hand.
_BIDS = [
    (KIND, CARD),
    (KIND, CARD, OWN_TRUMPS),
    (KIND, OWN_TRUMPS, STAKE, ROLE),
    (KIND, STAGE, STAKE, ROLE),
    (KIND, UNSEEN, STAKE),
    (KIND, VOIDS, OWN_TRUMPS),
]
# Any seat is taken to play at random this often, so that no surprise rules a deal out.
_ERRATIC = 0.3


class JassKnowledge(PatternRules, JassFeatures):
    def __init__(
        self, match: bool, *, patterns: bool = True, bidding: bool = True, play: bool = True
    ) -> None:
        super().__init__(match)
        self.set_templates(_FACTS, _LEADS, _FOLLOWS, _BIDS)
        self.follows_patterns, self.heeds_bidding, self.heeds_play = patterns, bidding, play

    def playout_action(self, state: Position, rng: Rng) -> int:
        if self.follows_patterns:
            return self.likely_action(state, rng)
        return self.random_action(state, rng)

    def playout(self, state: Position, rng: Rng, out: Scores) -> None:
        """Unlike a light one, it keeps track of voids."""
        while state.count < CARDS:
            self.apply(state, self.playout_action(state, rng))
        self.scores(state, out)

    def plausibility(self, world: Position, seat: int, floor: float) -> float:
        """How likely the other seats were to act as they did, had they held these cards."""
        state = duplicate(world)
        self.take_back_all(state, world)
        likelihood = 1.0
        for ply in range(-2, world.count if self.heeds_play else 0):
            action = world.cards[ply] if ply >= 0 else PUSH if ply == -2 else CARDS + world.mode
            if (ply == -2 and not world.pushed) or (ply == -1 and world.mode == NO_MODE):
                continue
            if state.mover != seat and (ply >= 0 or self.heeds_bidding):
                likelihood *= self.likelihood(state, action)
                if likelihood < floor:
                    break
            self.play_in_deal(state, action)
        return likelihood

    def take_back_all(self, state: Position, world: Position) -> None:
        clear(state)
        state.hands, state.dealer, state.viewer = world.hands, world.dealer, world.viewer
        state.mover, state.mode = next_seat(world.dealer), NO_MODE
        for ply in range(world.count):
            state.hands[world.players[ply]] |= 1 << world.cards[ply]

    def likelihood(self, state: Position, action: int) -> float:
        allowed, total, own = self.legal_set(state), 0.0, 0.0
        for other in members(allowed):
            appeal = self.appeal(state, other)
            total += appeal
            own = appeal if other == action else own
        return (1 - _ERRATIC) * own / total + _ERRATIC / popcount(allowed)

    def facts(self, state: Position, action: int) -> int:
        if action >= CARDS:
            return self.mode_facts(state, action - CARDS)
        return self.card_facts(state, action) | self.trick_facts(state, action)

    def card_facts(self, state: Position, card: int) -> int:
        seat = state.mover
        mode = state.mode
        suit = cards_of_suit(suit_of(card))
        hand, trumps = state.hands[seat], cards_of_suit(mode)
        unseen = DECK & ~hand & ~state.played
        stronger = self.stronger[mode][card] & suit
        theirs = unseen & ~(state.ruled_out[seat ^ 1] & state.ruled_out[seat ^ 3])
        kind = kind_of(suit_of(card), mode)
        guard, top_trump, winners = HAND, 0, 0
        for held in members(hand):
            above = popcount(unseen & self.stronger[mode][held] & cards_of_suit(suit_of(held)))
            guard = min(guard, above if suit >> held & 1 else HAND)
            top_trump |= (above == 0) & trumps >> held
            winners += (above == 0) & ~trumps >> held
        declarer = next_seat(state.dealer) ^ 2 * state.pushed
        return (
            (HAND * kind + card - HAND * suit_of(card)) << CARD
            | kind << KIND
            | min(popcount(unseen & stronger), 3) << ABOVE
            | min(popcount(hand & stronger), 3) << OWN_ABOVE
            | min(popcount(hand & suit) - 1, 3) << LENGTH
            | min(guard, 3) << GUARD
            | min(popcount(unseen & suit), 7) << UNSEEN
            | min(popcount(hand & trumps), 5) << OWN_TRUMPS
            | min(popcount(theirs & trumps), 5) << THEIR_TRUMPS
            | top_trump << TOP_TRUMP
            | min(winners, 3) << WINNERS
            | ((declarer == seat ^ 2) + 2 * (declarer == seat)) << ROLE
            | min(state.count >> 2, 7) << STAGE
        )

    def trick_facts(self, state: Position, card: int) -> int:
        seat = state.mover
        place = state.count & 3
        trumps = cards_of_suit(state.mode)
        led = state.led if place else cards_of_suit(suit_of(card))
        unseen = DECK & ~state.hands[seat] & ~state.played
        # A seat that is known to lack a suit has its ace and its six ruled out, among others.
        ends, behind = (led & -led) * (1 | 1 << HAND - 1), state.ruled_out[next_seat(seat)]
        rival_is_void = behind & ends == ends
        rival_is_void |= (place == 0) & (state.ruled_out[next_seat(seat) ^ 2] & ends == ends)
        voids = (state.ruled_out[seat ^ 2] & ends == ends) + 2 * rival_is_void
        if place == 0:
            return LEADING | voids << VOIDS
        takes = state.winning >> card & 1
        winning = select(takes != 0, state.winning & self.stronger[state.mode][card], state.winning)
        threats = select(place < 3, winning & unseen & ~behind, 0)
        return (
            FOLLOWING
            | voids << VOIDS
            | place << PLACE
            | (led >> card & 1 | takes << 1 | (state.taker == seat ^ 2) << 2) << EFFECT
            | (min(popcount(threats & led), 3) | (threats & trumps & ~led != 0) << 2) << THREATS
            | min((state.at_stake + 2) // 5, 5) << STAKE
        )

    def mode_facts(self, state: Position, mode: int) -> int:
        if mode == PUSH - CARDS:
            return BIDDING
        hand, trumps = state.hands[state.mover], cards_of_suit(mode)
        promise = sure = seconds = voids = 0
        for card in members(hand & ~trumps):
            promise += self.promise[mode][card]
        for suit in range(4):
            side = cards_of_suit(suit) & ~trumps
            voids += (side != 0) & (popcount(hand & side) <= 1)
            for card in members(hand & side):
                above = popcount(side & self.stronger[mode][card] & ~hand)
                sure, seconds = sure + (above == 0), seconds + (above == 1)
        top = hand >> HAND * mode & 0x3F if trumps else min(promise // 3, 63)
        return (
            BIDDING
            | (1 + (mode >= OBENABE) + (mode == UNDENUFE)) << KIND
            | top << CARD
            | min(popcount(hand & trumps), 7) << OWN_TRUMPS
            | min(sure, 7) << STAKE
            | min(seconds, 7) << UNSEEN
            | min(promise // 8, 7) << STAGE
            | min(voids, 3) << VOIDS
            | state.pushed << ROLE
        )
