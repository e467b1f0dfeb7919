"""One of our agents as an engine that speaks the Go Text Protocol, version 2."""

import contextlib
import inspect
import math
import random
import re
import time
from collections.abc import Callable, Iterable, Iterator

import arena
from agents.agent import Agent
from arena.catalog import load_agent, load_game
from arena.serving.byo_yomi import GoClock, TimeSettings
from gamekit.errors import IllegalActionError, InputError
from gamekit.state import State
from gamekit.turn import Turn, cpu_time
from golite.handicap import fixed_handicap, free_handicap
from golite.sgf import result_text

_COLOURS = {"b": 0, "black": 0, "w": 1, "white": 1}
_FEWEST_MOVES_LEFT = 15
_LEAST_SECONDS = 0.01


class GtpError(Exception):
    """The text of a failure response. Controllers compare it with the specification's."""


class GtpEngine:
    """Each `do_` method is a command. It takes the command's words, and returns the response."""

    def __init__(self, agent: str, seconds: float | None) -> None:
        """`seconds` is a time for each move, in place of the controller's clock."""
        self._spec, self._own_seconds = agent, seconds
        self._size, self._komi = 9, 7.5
        self._agents: dict[str, Agent] = {}
        self._handicap: list[str] = []
        self._moves: list[tuple[int, str]] = []
        self._state = self._replay()
        self._settings: TimeSettings | None = None
        self._clocks: dict[int, GoClock] = {}  # by seat; none if time is unlimited
        self._cpu_share = 0.5
        """The CPU time that the last move got for each second. Agents count that, not wall time."""
        self._rng = random.Random()
        self._commands: dict[str, Callable[..., str | None]] = {
            name.removeprefix("do_"): getattr(self, name)
            for name in dir(self)
            if name.startswith("do_")
        }

    def converse(self, lines: Iterable[str]) -> Iterator[str]:
        for line in lines:
            words = re.sub(r"[^\t -~]", "", line).partition("#")[0].split()
            number = words.pop(0) if words and words[0].isdigit() else ""
            if not (words or number):
                continue
            name, *arguments = words or [""]
            try:
                yield f"={number} {self._run(name.lower(), arguments) or ''}\n\n"
            except (GtpError, InputError) as error:
                yield f"?{number} {error}\n\n"
            if name.lower() == "quit":
                return

    def _run(self, name: str, arguments: list[str]) -> str | None:
        if name not in self._commands:
            raise GtpError("unknown command")
        try:
            inspect.signature(self._commands[name]).bind(*arguments)
        except TypeError:
            raise GtpError("syntax error") from None
        return self._commands[name](*arguments)

    def do_protocol_version(self) -> str:
        return "2"

    def do_name(self) -> str:
        return f"Arena {self._spec}"

    def do_version(self) -> str:
        return arena.__version__

    def do_known_command(self, name: str) -> str:
        return str(name in self._commands).lower()

    def do_list_commands(self) -> str:
        return "\n".join(self._commands)

    def do_quit(self) -> None:
        pass

    def do_boardsize(self, size: str) -> None:
        if _number(size) not in range(2, 20):
            raise GtpError("unacceptable size")
        self._size = int(_number(size))
        self.do_clear_board()

    def do_clear_board(self) -> None:
        self._handicap, self._moves = [], []
        self._state = self._replay()
        self._reset_clocks()

    def do_komi(self, komi: str) -> None:
        if abs(_number(komi)) > 361:
            raise GtpError("syntax error")
        self._komi = _number(komi)
        self._state = self._replay()

    def do_fixed_handicap(self, count: str) -> str:
        return self._choose_handicap(fixed_handicap, count)

    def do_place_free_handicap(self, count: str) -> str:
        return self._choose_handicap(free_handicap, count)

    def do_set_free_handicap(self, *vertices: str) -> None:
        self._require_empty_board()
        try:
            self._state.game.start(black=vertices)
        except InputError:
            raise GtpError("bad vertex list") from None
        if len(vertices) < 2:
            raise GtpError("bad vertex list")
        self._handicap, self._moves = list(vertices), []
        self._state = self._replay()

    def do_play(self, colour: str, vertex: str) -> None:
        try:
            self._state = self._after(self._state, _seat(colour), vertex)
        except IllegalActionError:
            raise GtpError("illegal move") from None
        self._moves.append((_seat(colour), vertex))

    def do_undo(self) -> None:
        if not self._moves:
            raise GtpError("cannot undo")
        self._moves.pop()
        self._state = self._replay()

    def do_genmove(self, colour: str) -> str:
        seat, started = _seat(colour), time.monotonic()
        state = self._with_mover(self._state, seat)
        vertex = "pass" if state.is_over else state.game.action_name(self._choose(state))
        self.do_play(colour, vertex)
        if clock := self._clocks.get(seat):
            clock.charge(time.monotonic() - started)
        return vertex

    def do_time_settings(self, main: str, period: str, stones: str) -> None:
        self._settings = TimeSettings(_number(main), _number(period), int(_number(stones)))
        self._reset_clocks()

    def do_time_left(self, colour: str, seconds: str, stones: str) -> None:
        left, owed = _number(seconds), int(_number(stones))
        # Without settings, all that is known of the clock is what this command says.
        settings = self._settings or TimeSettings(left, 0, 0)
        if settings.is_limited:
            self._clocks[_seat(colour)] = GoClock(settings, left, owed)

    def do_showboard(self) -> str:
        return f"\n{self._state}"

    def do_final_score(self) -> str:
        return result_text(self._state.view(0).margin)

    def _choose_handicap(self, placement: Callable[[int, int], list[int]], count: str) -> str:
        self._require_empty_board()
        if not (stones := placement(self._size, int(_number(count)))):
            raise GtpError("invalid number of stones")
        self.do_set_free_handicap(*map(self._state.game.action_name, stones))
        return " ".join(self._handicap)

    def _require_empty_board(self) -> None:
        if (self._state.view(0).board >= 0).any():
            raise GtpError("board not empty")

    def _reset_clocks(self) -> None:
        self._clocks = {}
        if self._settings and self._settings.is_limited:
            self._clocks = {seat: GoClock(self._settings, self._settings.main) for seat in (0, 1)}
            # Compile before the clock runs. If the agent cannot play, `genmove` says so.
            with contextlib.suppress(InputError):
                self._agent()

    def _choose(self, state: State) -> int:
        agent, seconds = self._agent(), self._seconds_for(state)
        turn = Turn(state.game, state.observed(state.seat), state.history, self._rng, seconds)
        started = time.monotonic()
        action = agent.choose(turn)
        if (wall := time.monotonic() - started) > _LEAST_SECONDS:
            self._cpu_share = min((cpu_time() - turn.started) / wall, 1.0)
        return action

    def _seconds_for(self, state: State) -> float:
        """Our own time for a move if one was given, and else a share of the controller's clock."""
        if self._own_seconds or state.seat not in self._clocks:
            return self._own_seconds or math.inf
        empty_points = int((state.view(0).board < 0).sum())
        wall = self._clocks[state.seat].allowance(max(empty_points // 2, _FEWEST_MOVES_LEFT))
        return max(wall * self._cpu_share, _LEAST_SECONDS)

    def _agent(self) -> Agent:
        game = self._state.game
        if game.spec not in self._agents:
            self._agents = {game.spec: load_agent(self._spec, game)}
        return self._agents[game.spec]

    def _replay(self) -> State:
        game = load_game(f"golite:size={self._size},komi={self._komi}")
        state = game.start(black=self._handicap, first=1) if self._handicap else game.start()
        for seat, vertex in self._moves:
            state = self._after(state, seat, vertex)
        return state

    def _after(self, state: State, seat: int, vertex: str) -> State:
        state = self._with_mover(state, seat)
        if not (state.is_over and vertex.lower() == "pass"):
            state.play(vertex)
        return state

    def _with_mover(self, state: State, seat: int) -> State:
        """A copy with `seat` to move. GTP lets either colour move at any time, even at the end."""
        data = state.data[:]
        record = state.game.record(data)
        record.passes = record.passes == 1 and record.mover == seat
        record.mover = seat
        return State(state.game, data, state.history[:])


def _seat(colour: str) -> int:
    if colour.lower() not in _COLOURS:
        raise GtpError("syntax error")
    return _COLOURS[colour.lower()]


def _number(text: str) -> float:
    if not re.fullmatch(r"[-+]?(\d{1,9}\.?\d*|\.\d+)", text):
        raise GtpError("syntax error")
    return float(text)
