"""The seat of a caller's own function or class. It is trusted, so it plays in this process."""

import contextlib
import io
from collections.abc import Iterator
from typing import Any

from arena.bots.submissions.loading import as_choose, seed_libraries
from arena.config.functions import has_play
from arena.play.local_seat import LocalSeat, own_traceback
from arena.play.seat import Forfeit, Reply, Request
from arena.play.thinking import interruptible
from gamekit.game import Game

_LOG_CHARACTERS = 4000


class FunctionSeat(LocalSeat):
    def __init__(self, game: Game, player: Any, seed: int, *, keeps_log: bool) -> None:
        """With `keeps_log`, what the player prints goes to the record, not the terminal."""
        self._keeps_log, self._log = keeps_log, ""
        seed_libraries(seed)
        try:
            with self._logging():
                choose = as_choose(player, game) if has_play(player) else player
        except (Exception, SystemExit) as error:
            forfeit = (
                error if isinstance(error, Forfeit) else Forfeit("crash", own_traceback(error))
            )
            forfeit.log = self._log
            raise forfeit from None
        super().__init__(game, interruptible(choose), seed)

    def move(self, request: Request) -> Reply:
        with self._logging():
            return super().move(request)

    def close(self) -> str:
        return self._log

    @contextlib.contextmanager
    def _logging(self) -> Iterator[None]:
        if not self._keeps_log:
            yield
            return
        printed = io.StringIO()
        try:
            with contextlib.redirect_stdout(printed), contextlib.redirect_stderr(printed):
                yield
        finally:
            self._log = (self._log + printed.getvalue())[-_LOG_CHARACTERS:]
