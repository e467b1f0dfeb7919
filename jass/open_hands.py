"""Jass with every hand on the table, as the solver searches it."""

from gamekit.jit import Position, members, mix
from gamekit.rules import POINT, Actions, Scores
from jass.cards import CARDS, TOTAL, cards_of_suit, next_seat, suit_of
from jass.rules import JassRules


class OpenHands(JassRules):
    def scores(self, state: Position, out: Scores) -> None:
        for seat in range(4):
            out[seat] = 0.5 + self.banked(state, seat)

    def banked(self, state: Position, seat: int) -> float:
        return (state.points[self.team(seat)] - state.points[1 - self.team(seat)]) * POINT

    def bounds(self, state: Position, seat: int) -> tuple[float, float]:
        rest = TOTAL - state.points[0] - state.points[1]
        team = self.team(seat)
        loss = rest + self.match_bonus * (state.tricks[team] == 0)
        gain = rest + self.match_bonus * (state.tricks[1 - team] == 0)
        now = 0.5 + self.banked(state, seat)
        return now - loss * POINT, now + gain * POINT

    def key(self, state: Position) -> int:
        """Only between tricks, and not before the last two."""
        if state.count & 3 or state.count == 0 or state.count > CARDS - 12:
            return 0
        key = state.mode | state.mover << 3
        if self.match_bonus:
            key |= (state.tricks[0] == 0) << 5 | (state.tricks[1] == 0) << 6
        for seat in range(4):
            key = mix(key) ^ state.hands[seat]
        return mix(key)

    def legal(self, state: Position, out: Actions) -> int:
        """Of two cards of equal points with no live card between them, only the first."""
        live = state.hands[0] | state.hands[1] | state.hands[2] | state.hands[3]
        for ply in range(state.count & ~3, state.count):
            live |= 1 << state.cards[ply]
        count = 0
        for action in members(self.legal_set(state)):
            out[count] = action
            count += count == 0 or not self.are_alike(state, out[count - 1], action, live)
        return count

    def are_alike(self, state: Position, card: int, other: int, live: int) -> bool:
        if other >= CARDS or suit_of(card) != suit_of(other):
            return False
        points = self.card_points[state.mode]
        stronger = self.stronger[state.mode]
        between = (stronger[card] ^ stronger[other]) & live & ~(1 << card | 1 << other)
        return points[card] == points[other] and between == 0

    def apply(self, state: Position, action: int) -> None:
        if action < CARDS:
            state.cards[state.count] = action
            self.play_card(state, action)
        else:
            self.bid(state, action)

    def priority(self, state: Position, action: int) -> int:
        """Points into a trick that the team will keep, and none into one that it will lose."""
        if action >= CARDS:
            return 0
        mode, seat, place = state.mode, state.mover, state.count & 3
        takes = place == 0 or state.winning >> action & 1 != 0
        led = state.led if place else cards_of_suit(suit_of(action))
        winning = self.stronger[mode][action] if takes else state.winning
        is_ours = takes or state.taker == seat ^ 2
        for _ in range(place, 3):
            seat = next_seat(seat)
            hand = state.hands[seat]
            beaters = hand & winning & (led if hand & led & winning else -1)
            if beaters and is_ours != (self.team(seat) == self.team(state.mover)):
                is_ours = not is_ours
                for card in members(beaters):
                    winning &= self.stronger[mode][card]
        points = self.card_points[mode][action]
        return 128 + (64 + 2 * points if is_ours else -2 * points) - self.promise[mode][action]
