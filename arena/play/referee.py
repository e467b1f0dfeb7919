"""The referee: the only holder of a game's true state."""

import contextlib
import datetime
import math
import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Protocol

from arena.catalog import load_game
from arena.play.clocks import Clock
from arena.play.seat import Forfeit, OnFault, Reply, Request, Seat
from arena.play.seeds import derive
from arena.play.starts import Start
from gamekit.errors import IllegalActionError
from gamekit.game import Game
from gamekit.records import FAULTS, Exit, GameRecord
from gamekit.state import State

Opener = Callable[[], Seat]

_UNASKED = Reply(action=None, cpu=0.0, wall=0.0, notes={})


class Contestant(Protocol):
    """What the referee knows of whoever holds a seat."""

    @property
    def name(self) -> str: ...
    @property
    def clock(self) -> Clock | None: ...
    @property
    def version(self) -> str: ...


class Referee:
    """Plays one game. A bot's fault goes into the record; only a fault of the host is raised."""

    def __init__(
        self,
        game: Game,
        entrants: Sequence[Contestant],
        start: Start,
        chance_seed: int,
        on_fault: OnFault = "forfeit",
        before_turn: Callable[["Referee"], None] = lambda referee: None,
    ) -> None:
        """`entrants` has one entry for each seat. `before_turn` is called while no clock runs."""
        self.game, self.entrants, self.start = game, entrants, start
        self.state = game.start(**start.setup)
        self.movers: list[int] = []
        """The seat of each action so far, or `CHANCE`."""
        self.replies: list[Reply] = []
        self._chance_seed, self._on_fault, self._before_turn = chance_seed, on_fault, before_turn
        self._time_left = [e.clock.seconds if e.clock else math.inf for e in entrants]
        self._seats: dict[int, Seat] = {}  # those that are open
        self._failed_starts: dict[int, Forfeit] = {}
        self._forfeits: dict[int, Forfeit] = {}
        self._exit_plies: dict[int, int] = {}
        self._replaced: list[Exit] = []
        self._logs = [""] * game.seats
        self._uses_agents: set[int] = set()
        for action in start.opening:
            self._apply(action, _UNASKED)

    @property
    def is_over(self) -> bool:
        """Whether the rules have ended the game, or forfeits have left fewer than two teams."""
        return self.state.is_over or (bool(self._forfeits) and len(self._teams_left()) < 2)

    def play(self, game_id: int, openers: Sequence[Opener]) -> GameRecord:
        """Play the game to its end. `openers` has one entry for each seat."""
        self.advance(dict(enumerate(openers)))
        return self.record(game_id)

    def advance(self, openers: Mapping[int, Opener]) -> None:
        """Open these seats, and play until the game is over or it is another seat's turn."""
        with contextlib.ExitStack() as stack:
            for number, opener in openers.items():
                stack.callback(self._close, number)
                self._open(number, opener)
            while not self.is_over and (self.state.is_chance or self.state.seat in openers):
                self._before_turn(self)
                self._take_turn(openers)

    def _open(self, number: int, opener: Opener) -> None:
        try:
            self._seats[number] = opener()
        except Forfeit as forfeit:
            self._failed_starts[number] = forfeit
            self._logs[number] = forfeit.log or self._logs[number]
            if not self._is_forgiven(forfeit):
                self._forfeits[number] = forfeit

    def _close(self, number: int) -> None:
        if seat := self._seats.pop(number, None):
            self._logs[number] = seat.close() or self._logs[number]
            if getattr(seat, "uses_agents", False):
                self._uses_agents.add(number)

    def _take_turn(self, openers: Mapping[int, Opener]) -> None:
        number, ply = self.state.seat, len(self.movers)
        if self.state.is_chance:
            self._apply(self.state.roll(derive(self._chance_seed, ply)), _UNASKED)
        elif number in self._forfeits:
            self._exit_plies[number] = ply
            self.state.retire()
        elif self._on_fault == "random" and self._time_left[number] <= 0:
            self._replace_move(number, Forfeit("timeout", "it has no time left."))
        elif number in self._seats:
            self._ask(number)
        elif number in self._failed_starts:
            self._replace_move(number, self._failed_starts[number])
        else:  # its last fault ended its process
            self._open(number, openers[number])

    def _ask(self, number: int) -> None:
        clock, left = self.entrants[number].clock, self._time_left[number]
        increment = clock.increment if clock else None
        observed, history = self.state.observed(number), self.state.history_for(number)
        request = Request(observed, history, left, increment)
        reply = _UNASKED
        try:
            reply = self._seats[number].move(request)
            self._apply(reply.action, reply)
        except Forfeit as forfeit:
            self._punish(number, forfeit)
        except IllegalActionError as error:
            self._punish(number, Forfeit("illegal", str(error), cpu=reply.cpu, can_go_on=True))
        if clock and number not in self._forfeits:
            self._time_left[number] = clock.after_move(left, self.replies[-1].cpu)

    def _punish(self, number: int, forfeit: Forfeit) -> None:
        if not self._is_forgiven(forfeit):
            self._forfeits[number] = forfeit
            return
        self._replace_move(number, forfeit)
        if not forfeit.can_go_on:
            self._close(number)

    def _is_forgiven(self, forfeit: Forfeit) -> bool:
        return self._on_fault == "random" and forfeit.kind in FAULTS

    def _replace_move(self, number: int, forfeit: Forfeit) -> None:
        """Play a random move for a seat. Only its first fault of each kind keeps the reason."""
        ply = len(self.movers)
        is_known = any((old.seat, old.kind) == (number, forfeit.kind) for old in self._replaced)
        self._replaced.append(self._exit(number, ply, forfeit, with_reason=not is_known))
        rng = random.Random(derive(self._chance_seed, "fault", ply))
        action = rng.choice(self.state.legal_actions())
        self._apply(action, Reply(action, forfeit.cpu, 0.0, {"replaced": forfeit.kind}))

    def _apply(self, action: Any, reply: Reply) -> None:
        mover = self.state.seat
        self.state.play(action)
        self.movers.append(mover)
        self.replies.append(reply)

    def _teams_left(self) -> set[int]:
        return set(self.game.teams) - {self.game.teams[seat] for seat in self._forfeits}

    def _exit(self, number: int, ply: int, forfeit: Forfeit, *, with_reason: bool = True) -> Exit:
        reason, at_start = forfeit.reason if with_reason else "", number in self._failed_starts
        return Exit(number, ply, forfeit.kind, reason, round(forfeit.cpu, 6), at_start)

    def exits(self) -> list[Exit]:
        return [
            self._exit(seat, self._exit_plies.get(seat, len(self.movers)), forfeit)
            for seat, forfeit in self._forfeits.items()
        ]

    def record(self, game_id: int) -> GameRecord:
        """The record of the game, once it is over."""
        earned = self.state.scores() if self.state.is_over else [1.0] * self.game.seats
        teams_left, exits = self._teams_left(), self.exits()
        scores = [
            score if team in teams_left else 0.0
            for score, team in zip(earned, self.game.teams, strict=True)
        ]
        points = self.game.points_of(self.state)
        if exits and self.game.points:
            points = [round(score * self.game.points) for score in scores]
        return GameRecord(
            id=game_id,
            game=self.game.spec,
            seats=[entrant.name for entrant in self.entrants],
            start=self.start.setup,
            actions=self.state.history,
            scores=scores,
            points=points,
            ending=exits[0].kind if exits else "rules",
            exits=exits,
            replaced=self._replaced,
            opening_plies=len(self.start.opening),
            movers=self.movers,
            cpu=[round(reply.cpu, 6) for reply in self.replies],
            wall=[round(reply.wall, 6) for reply in self.replies],
            notes=[reply.notes for reply in self.replies],
            logs=self._logs,
            uses_agents=sorted(self._uses_agents),
            rules_version=self.game.version,
            versions=[entrant.version for entrant in self.entrants],
            finished=datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds"),
        )


class Course(Protocol):
    """As much of a record as it takes to play the game again."""

    start: dict[str, Any]
    actions: list[int]
    exits: list[Exit]


def replay(record: GameRecord, *, before_exits: bool = False) -> Iterator[State]:
    """The position before each action of a stored game, and the one after the last.

    With `before_exits`, also each position from which a seat retired while others played on.
    """
    return positions(load_game(record.game), record, before_exits=before_exits)


def positions(game: Game, record: Course, *, before_exits: bool = False) -> Iterator[State]:
    """As `replay`, for a game that is already loaded and for a part of a record."""
    state = game.start(**record.start)
    exits = {(gone.ply, gone.seat) for gone in record.exits} if game.sides > 2 else set()
    for action in [*record.actions, None]:
        while (len(state.history), state.seat) in exits:
            if before_exits:
                yield state.copy()
            state.retire()
        yield state.copy()
        if action is not None:
            state.play(action)
