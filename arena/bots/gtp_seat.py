"""A seat for an engine that speaks the Go Text Protocol."""

import re
from typing import TYPE_CHECKING

from arena.bots.conversation import ProcessSeat
from arena.bots.process import BotProcess
from arena.play.clocks import Clock
from arena.play.seat import Forfeit, Reply, Request

if TYPE_CHECKING:
    from golite.game import Go

_RESPONSE = re.compile(rb"([=?])\d*\s*(.*)")
_OPTIONAL = ("time_settings", "time_left")


def clock_warning(name: str, clock: Clock) -> str | None:
    """A warning for the organiser if GTP cannot express this clock, or else None."""
    told = f"so it is told of {int(clock.seconds)} s" + " and no increment" * bool(clock.increment)
    if clock.seconds < 1:
        told += f' and may well lose on time. Give it more, as in --time "{name}=1s"'
    elif clock.seconds % 1 == 0 and not clock.increment:
        return None
    limits = "has no increment and " * bool(clock.increment) + "counts in whole seconds"
    return f"GTP cannot state {name}'s clock of {clock}: it {limits}, {told}."


class GtpSeat(ProcessSeat):
    """All the commands of a move are sent at once, and each must get its response in turn."""

    def __init__(self, process: BotProcess, game: "Go", seat: int) -> None:
        super().__init__(process)
        self._game, self._colour = game, "BW"[seat]
        self._board: list[str] = []  # the moves that the engine has played or been told of
        self._pending: list[str] = []
        self._response: re.Match[bytes] | None = None
        self._answer, self._is_timed = "", False
        setup = [f"boardsize {game.size}", "clear_board", f"komi {game.options.komi:g}"]
        self._conversation.start(self._commands(setup), self._hear)

    def move(self, request: Request) -> Reply:
        moves = [self._game.action_name(action) for action in request.history]
        seconds = int(request.seconds)  # never more than it has
        commands = []
        if [move.lower() for move in moves[: len(self._board)]] != self._board:
            commands, self._board = ["clear_board"], []  # its last move was replaced
        commands += [
            f"play {'BW'[ply % 2]} {moves[ply]}" for ply in range(len(self._board), len(moves))
        ]
        # A time for each move is one stone of byo-yomi. GTP has no increment.
        is_per_move = request.increment is None
        if not self._is_timed:
            commands.append(
                f"time_settings {f'0 {seconds} 1' if is_per_move else f'{seconds} 0 0'}"
            )
        commands += [
            f"time_left {self._colour} {seconds} {is_per_move:d}",
            f"genmove {self._colour}",
        ]
        self._is_timed = True
        timing = self._conversation.ask(self._commands(commands), request.seconds, self._hear)
        if timing.late:
            self._process.check_host()
            raise timing.late
        self._board = [move.lower() for move in (*moves, self._answer)]
        if self._answer.lower() == "resign":
            raise Forfeit("resign", "it resigned.")
        return Reply(self._answer, timing.cpu, timing.wall, {})

    def _commands(self, commands: list[str]) -> bytes:
        self._pending = commands
        return "".join(f"{command}\n" for command in commands).encode()

    def _hear(self, line: bytes) -> bool:
        """A response starts with = or ?, and ends with an empty line. A banner is passed over."""
        if line.strip() or self._response is None:
            self._response = self._response or _RESPONSE.match(line)
            return False
        sign, text = self._response.groups()
        command, self._response = self._pending.pop(0), None
        self._answer = text.decode(errors="replace").strip()
        if sign == b"?" and not command.startswith(_OPTIONAL):
            raise Forfeit("crash", f'it refused "{command}": {self._answer[:200]}')
        return not self._pending
