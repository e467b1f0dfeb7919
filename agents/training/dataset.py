"""Recorded games as episodes: some to learn from, and others to test on."""

import hashlib
from array import array
from collections.abc import Iterable

import numpy as np

from agents.training.episodes import Episodes
from gamekit.errors import InputError
from gamekit.game import Game
from gamekit.records import GameRecord


def split_records(
    game: Game, records: Iterable[GameRecord], held_out: float
) -> tuple[Episodes, Episodes]:
    """Games to learn from, and others to test on. No deal or course of play is in both."""
    packers = _Packer(game), _Packer(game)
    for record in records:
        identity = record.start if game.is_dealt else record.actions
        digest = hashlib.sha256(repr(identity).encode()).digest()
        packers[int.from_bytes(digest[:4]) < held_out * 2**32].add(record)
    learned, tested = (packer.episodes() for packer in packers)
    if not len(learned.start_of):
        raise InputError(f"the records hold too few games of {game.spec} to learn from.")
    return learned, tested


class _Packer:
    def __init__(self, game: Game) -> None:
        self._game = game
        self._starts: dict[bytes, int] = {}
        self._start_of, self._first_ply = array("q"), array("q", [0])
        self._actions, self._is_sample, self._scores = array("h"), array("B"), array("f")

    def add(self, record: GameRecord) -> None:
        """Add the game as far as its first forfeit or resignation.

        Random openings and chance's moves are not samples, and a forfeit's score is left unknown.
        """
        state = self._game.start(**record.start)
        start, is_sample = bytes(state.data), []
        for action in record.actions[: min((gone.ply for gone in record.exits), default=None)]:
            is_sample.append(len(state.history) >= record.opening_plies and not state.is_chance)
            state.play(action)
        if not any(is_sample):
            return
        is_decided = state.is_over or len(set(record.scores)) > 1
        counts = (
            is_decided and record.game == self._game.spec and record.ending in ("rules", "resign")
        )
        self._start_of.append(self._starts.setdefault(start, len(self._starts)))
        self._actions.extend(state.history)
        self._is_sample.extend(is_sample)
        self._first_ply.append(len(self._actions))
        self._scores.extend(record.scores if counts else [np.nan] * self._game.seats)

    def episodes(self) -> Episodes:
        game = self._game
        return Episodes(
            starts=np.frombuffer(bytearray().join(self._starts), game.rules.state_layout),
            start_of=np.array(self._start_of),
            first_ply=np.array(self._first_ply),
            actions=np.array(self._actions),
            is_sample=np.array(self._is_sample),
            scores=np.array(self._scores).reshape(-1, game.seats),
            policies=np.zeros((0, game.action_count), np.int16),
            values=np.zeros((0, game.seats), np.float32),
        )
