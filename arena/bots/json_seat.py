"""Seats that speak JSON lines: Python plugins, and `exec:` programs."""

import contextlib
from typing import Any

import msgspec
from msgspec import UNSET

from arena.bots.conversation import ProcessSeat
from arena.bots.messages import Event, Say
from arena.bots.process import BotProcess
from arena.play.seat import Forfeit, Reply, Request, plain_notes
from gamekit.game import Game
from gamekit.state import State

_DECODER = msgspec.json.Decoder(Say)
_SECONDS_TO_SAY_WHERE = 0.05
_COMPILING = (
    "Numba was compiling on its clock. Call each compiled function once when the file is imported, "
    "or give @njit a signature: the time before the first move is free."
)
_WOULD_NOT_STOP = "Its previous move would not stop when its time was up, and ran on into this one:"
_SWALLOWED = (
    "the bot caught the interruption, as a bare `except:` does. Write `except Exception:`, or "
    "return before turn.time_left() runs out."
)
_UNINTERRUPTIBLE = (
    "it was in one long call of compiled code, which cannot be interrupted. Make shorter calls, "
    "and check turn.time_left() between them."
)


class JsonSeat(ProcessSeat):
    """The protocol's common part. Every turn is answered by exactly one `action` line.

    If time runs out first, the last proposal is played, and the late line is skipped when it comes.
    """

    def __init__(self, process: BotProcess, greeting: bytes) -> None:
        super().__init__(process)
        self._owed = 0
        self._said, self._proposal = Say(), Say()
        self._events: set[Event] = set()
        self._conversation.start(greeting, lambda line: self._note(self._parse(line)).ready)

    def question(self, request: Request) -> Any:
        """The message that asks for a move."""
        raise NotImplementedError

    def cut_short(self, *, is_final: bool) -> None:
        """Stop a bot that is out of time. `is_final` means that it has proposed nothing."""

    def explain_lateness(self) -> str:
        """The likely cause of a timeout, if one is known, for the bot's author."""
        if self._owed > 1:
            return f"{_WOULD_NOT_STOP} it has not yet sent that move's `action`."
        return ""

    def move(self, request: Request) -> Reply:
        self._owed += 1
        self._proposal = Say()
        self._events.discard("compiling")
        timing = self._conversation.ask(_line(self.question(request)), request.seconds, self._hear)
        if timing.late is None:
            return Reply(self._said.action, timing.cpu, timing.wall, self._said.notes)
        proposal, explanation = self._proposal, self.explain_lateness()
        if not timing.is_answered:
            self.cut_short(is_final=proposal.propose is UNSET)
        if proposal.propose is not UNSET:
            return Reply(proposal.propose, timing.cpu, timing.wall, proposal.notes)
        if isinstance(timing.late, Forfeit):
            self._process.check_host()
            reason = ". ".join(filter(None, (timing.late.reason, explanation)))
            raise Forfeit("timeout", reason, cpu=timing.cpu, can_go_on=self._owed == 0)
        raise timing.late

    def _hear(self, line: bytes) -> bool:
        said = self._note(self._parse(line))
        if said.action is not UNSET:
            self._said, self._owed = said, self._owed - 1
        elif said.propose is not UNSET and self._owed == 1:
            self._proposal = said
        return self._owed == 0

    def _note(self, said: Say) -> Say:
        self._process.uses_agents |= said.event == "borrowed"
        if said.event:
            self._events.add(said.event)
        elif said.action is not UNSET:
            self._events.discard("interrupted")
        return said

    def _parse(self, line: bytes) -> Say:
        try:
            said = _DECODER.decode(line)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            said = Say()
        if said.fault:
            raise Forfeit("crash" if said.fault == "rules" else said.fault, said.reason)
        if not (said.ready or said.event) and said.action is UNSET and said.propose is UNSET:
            raise Forfeit("illegal", f"it broke the protocol with the line {line[:80]!r}.")
        said.notes = plain_notes(said.notes)
        return said


class PythonSeat(JsonSeat):
    """A Python bot, whose process runs `player.Player`."""

    def __init__(self, process: BotProcess) -> None:
        super().__init__(process, b"")

    def question(self, request: Request) -> Request:
        return request

    def explain_lateness(self) -> str:
        if "compiling" in self._events:
            return _COMPILING
        if self._owed > 1:
            why = _SWALLOWED if "interrupted" in self._events else _UNINTERRUPTIBLE
            return f"{_WOULD_NOT_STOP} {why}"
        return ""

    def cut_short(self, *, is_final: bool) -> None:
        self._process.interrupt()
        if is_final:  # let it print where it was, which is what its author will want to know
            with contextlib.suppress(Forfeit):
                self._conversation.ask(
                    b"", _SECONDS_TO_SAY_WHERE, self._hear, _SECONDS_TO_SAY_WHERE
                )


class ProgramSeat(JsonSeat):
    """A program in any language, which is sent each position as plain JSON."""

    def __init__(self, process: BotProcess, game: Game, seat: int) -> None:
        self._game, self._seat = game, seat
        greeting = {
            "type": "start",
            "game": game.spec,
            "seat": seat,
            "teams": game.teams,
            "actions": game.action_names,
            "seed": process.launch.seed % (1 << 31),
        }
        super().__init__(process, _line(greeting))

    def question(self, request: Request) -> dict[str, Any]:
        game = self._game
        return {
            "type": "turn",
            "legal": State(game, request.observed).legal_actions(),
            "history": request.history,
            "view": game.read(request.observed, self._seat),
            "seconds": request.seconds,
            "increment": request.increment,
        }


def _line(message: Any) -> bytes:
    return msgspec.json.encode(message, enc_hook=lambda array: array.tolist()) + b"\n"
