"""A position with a checked interface, over the unchecked compiled rules."""

import contextlib
import math
import operator
import random
from array import array
from typing import Any, SupportsIndex

from gamekit.calls import REFUSED, SEAT_BITS
from gamekit.display import as_html
from gamekit.errors import IllegalActionError, InputError
from gamekit.jit import new_rng
from gamekit.seats import CHANCE, MAX_SEATS, OVER, SECRET

_NAMES_IN_AN_ERROR = 40
_PLAYOUTS_BETWEEN_SIGNALS = 2048
_MAX_PERFT_DEPTH = 1000


class State:
    """One whole position, hidden cards included. `Game.start` makes one."""

    __slots__ = ("_calls", "_secrets", "data", "game", "history", "seat")

    def __init__(
        self,
        game: Any,
        data: bytearray,
        history: list[int] | None = None,
        secrets: tuple[tuple[int, int], ...] = (),
    ) -> None:
        if len(data) != game.state_bytes:
            raise InputError(
                f"a state of {game.spec} has {game.state_bytes} bytes, not {len(data)}."
            )
        self.__class__ = game.state_type  # noqa: PLE0237
        self.game = game
        """The `Game` that this is a position of."""
        self.data = data
        """The state record's bytes, as kernels take them."""
        self.history = history or []
        """The actions played so far."""
        self._secrets = secrets  # each ply that some seats did not see, with the set of those
        self._calls = game.calls
        self.seat = self._calls.seat(data)
        """The seat to move, `CHANCE` or `OVER`."""

    def __reduce__(self) -> tuple[Any, ...]:
        return State, (self.game, self.data[:], self.history[:], self._secrets)

    def __eq__(self, other: object) -> bool:
        """States are equal if they are one position of one game, however each was reached."""
        if not isinstance(other, State):
            return NotImplemented
        return self.game.spec == other.game.spec and self.key() == other.key()

    __hash__ = None  # type: ignore[assignment]  # `play` changes a state, so sets take its `key`

    def __repr__(self) -> str:
        return f"<State of {self.game.spec} after {len(self.history)} plies>"

    def __str__(self) -> str:
        return self.game.draw(self.view(max(self.seat, 0)))

    _repr_html_ = as_html

    @property
    def is_over(self) -> bool:
        return self.seat == OVER

    @property
    def is_chance(self) -> bool:
        return self.seat == CHANCE

    def copy(self) -> "State":
        twin = object.__new__(type(self))  # searches copy at every node, and `__init__` is slow
        twin.game, twin._calls, twin.seat = self.game, self._calls, self.seat
        twin.data, twin.history = self.data[:], self.history[:]
        twin._secrets = self._secrets
        return twin

    def key(self) -> bytes:
        """The position as a key for a dict or a set: equal for equal states."""
        return self.game.position(self.data)

    def after(self, action: SupportsIndex | str) -> "State":
        """A new state, with the action played. This one stays as it is."""
        if type(action) is int and 0 <= action < self.game.action_count:
            child = object.__new__(type(self))  # `copy` and `play`, written out for speed
            child.data = self.data[:]
            child.seat = self._calls.play(child.data, action)
            if CHANCE <= child.seat < MAX_SEATS:
                child.game, child._calls, child._secrets = self.game, self._calls, self._secrets
                child.history = [*self.history, action]
                return child
        child = self.copy()
        child.play(action)
        return child

    def legal_actions(self) -> list[int]:
        """The legal actions in ascending order; none once the game is over."""
        return self._calls.legal(self.data)

    def play(self, action: SupportsIndex | str) -> None:
        """Play an action, given by number or by name."""
        number = action if type(action) is int else self._number(action)
        known = 0 <= number < self.game.action_count
        seat = self._calls.play(self.data, number) if known else REFUSED
        if not CHANCE <= seat < MAX_SEATS:
            if seat == REFUSED:
                raise self._refusal(number)
            unaware = (seat - CHANCE) >> SEAT_BITS
            seat -= unaware << SEAT_BITS
            self._secrets += ((len(self.history), unaware),)
        self.seat = seat
        self.history.append(number)

    def roll(self, seed: int | None = None) -> int:
        """Draw, without playing it, the action of a chance node."""
        if not self.is_chance:
            raise InputError("it is not chance's turn.")
        return self._calls.roll(self.data, new_rng(seed))

    def retire(self) -> None:
        """Take the seat to move out of a game with three teams or more; the others play on."""
        if self.seat < 0 or self.game.sides < 3:
            raise InputError("only the seat to move in a game of three teams or more can retire.")
        self._calls.retire(self.data, self.seat)
        self.seat = self._calls.seat(self.data)

    def scores(self) -> list[float]:
        """Each seat's score, from 0 to 1."""
        if not self.is_over:
            raise InputError("the game is not over, so it has no scores yet.")
        scores = array("d", [0]) * self.game.seats
        self._calls.scores(self.data, scores)
        return scores.tolist()

    def heuristic(self, seat: int, name: str | None = None) -> float:
        """The game's estimate of a seat's final score, or the score itself at the end."""
        kind = self.game.heuristic_kind(name)
        if self.is_over:
            return self.scores()[self._checked(seat)]
        return self._calls.heuristic(self.data, self._checked(seat), kind)

    def observed(self, seat: int) -> bytearray:
        """The state record without what `seat` does not know."""
        data = self.data[:]
        self._calls.observe(data, self._checked(seat))
        return data

    def history_for(self, seat: int) -> list[int]:
        """The actions so far, with `SECRET` in place of each that `seat` did not see."""
        history = self.history[:]
        for ply, unaware in self._secrets:
            if unaware >> self._checked(seat) & 1:
                history[ply] = SECRET
        return history

    def view(self, seat: int) -> Any:
        """What `seat` knows, in the game's readable form."""
        return self.game.read(self.observed(seat), seat)

    def turn(self, seconds: float = math.inf, seed: int | None = None) -> Any:
        """The `Turn` that an agent in the seat to move receives. Its clock starts now."""
        if self.seat < 0:
            raise InputError("the game is over." if self.is_over else "it is chance's turn.")
        return self.game.turn_of(self, random.Random(seed), seconds)

    def playouts(self, count: int, seed: int | None = None) -> list[float]:
        """Each seat's mean score over `count` light playouts.

        Without a seed, one is drawn from Python's `random`.
        """
        if count < 1:
            raise InputError(f"cannot average over {count} playouts.")
        rng = new_rng(random.getrandbits(64) if seed is None else seed)
        totals = array("d", [0]) * self.game.seats
        data = self.data[:]  # another thread may play on while the kernel runs
        for done in range(0, count, _PLAYOUTS_BETWEEN_SIGNALS):
            batch = min(count - done, _PLAYOUTS_BETWEEN_SIGNALS)
            self._calls.playouts(data, batch, rng, totals)
        return [total / count for total in totals]

    def perft(self, depth: int) -> int:
        """The number of action sequences of exactly `depth` plies."""
        if not 0 <= depth <= _MAX_PERFT_DEPTH:
            raise InputError(f"the depth cannot be {depth}. It takes 0 to {_MAX_PERFT_DEPTH}.")
        if depth == 0:
            return 1
        pending = array("h", [0]) * (2 * depth * self.game.rules.max_legal)
        return self._calls.perft(self.data * depth, pending, depth)

    def _checked(self, seat: int) -> int:
        if not 0 <= seat < self.game.seats:
            raise InputError(f"there is no seat {seat}: they run from 0 to {self.game.seats - 1}.")
        return seat

    def _number(self, action: SupportsIndex | str) -> int:
        if isinstance(action, str):
            return self.game.parse_action(action)
        with contextlib.suppress(TypeError):
            if not isinstance(action, bool):
                return operator.index(action)
        raise IllegalActionError(
            f"{action!r:.60} is not an action: give its number or its name. {self._options()}"
        )

    def _refusal(self, action: int) -> IllegalActionError:
        known = 0 <= action < self.game.action_count
        name = f"{self.game.action_name(action)} ({action})" if known else f"action {action}"
        return IllegalActionError(
            f"{name} is illegal after {len(self.history)} plies. {self._options()}"
        )

    def _options(self) -> str:
        names = [self.game.action_name(action) for action in self.legal_actions()]
        if not names:
            return "The game is over."
        more = len(names) - _NAMES_IN_AN_ERROR
        rest = f" and {more} more" if more > 0 else ""
        return f"Legal: {' '.join(names[:_NAMES_IN_AN_ERROR])}{rest}."
