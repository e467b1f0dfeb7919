"""Kernels that call each hook of the rules with room to spare, so that a mistake can be seen."""

from typing import Annotated, Any, NamedTuple

import numpy as np

from gamekit.calls import Calls
from gamekit.declarations import MAX_ACTIONS
from gamekit.jit import (
    Position,
    Rng,
    RowType,
    as_list,
    below,
    brief_kernel,
    clear,
    duplicate,
    inline,
    kernel,
)
from gamekit.rules import Actions, Planes, Rules, Scores
from gamekit.seats import CHANCE, OVER

MAX_PLIES = 10_000
ROOM = 2 * MAX_ACTIONS
SEAT_FACTS = np.dtype([("low", "f8"), ("high", "f8"), ("banked", "f8")])
ACTION_FACTS = np.dtype(
    [("is_legal", "?"), ("may_end", "?"), ("priority", "i8"), ("appeal", "f8"), ("weight", "f8")]
)
UNIFORM, LONG, LOW, HIGH = STYLES = range(4)
"""How a scout plays. All but the first put off the end; the last two favour the outer actions."""
_PLIES_TO_STALL = 2000


class Trail(NamedTuple):
    actions: Actions  # [0] their count, then the actions so far, which outlast an exception
    options: Actions
    planes: Planes
    scores: Scores
    action_count: int
    heuristics: int


@inline
def _is_sound(rules: Rules, state: Position, trail: Trail, count: int) -> bool:
    """Call every hook once, and test what is cheap to test."""
    seat = rules.seat(state)
    if not (0 <= seat < rules.seats or rules.is_chance(state)) or not 0 < count <= rules.max_legal:
        return False
    for i in range(count):
        action = trail.options[i]
        if not (trail.options[i - 1] if i else -1) < action < trail.action_count:
            return False
        if not rules.may_end(state, action) and _ends(rules, state, action):
            return False
        if seat != CHANCE and not 0 <= rules.priority(state, action) < 1024:
            return False
    rules.key(state)
    if seat == CHANCE:
        return True
    if rules.planes_length:
        view = duplicate(state)
        rules.observe(view, seat)
        rules.planes(view, seat, trail.planes)
    low, high = rules.bounds(state, seat)
    is_sound = low <= high
    for kind in range(trail.heuristics):
        is_sound &= 0 <= rules.heuristic(state, seat, kind) <= 1
    return is_sound


@inline
def _ends(rules: Rules, state: Position, action: int) -> bool:
    after = duplicate(state)
    rules.apply(after, action)
    return rules.seat(after) == OVER


class Probes(Calls):
    @kernel
    @staticmethod
    def scout(rules: Rules, state: Position, trail: Trail, style: int, rng: Rng) -> bool:
        """Play one random game at full speed. False if it stops at something suspicious."""
        trail.actions[0] = 0
        while rules.seat(state) != OVER:
            count = rules.legal(state, trail.options)
            if trail.actions[0] == MAX_PLIES or not _is_sound(rules, state, trail, count):
                return False
            choice, other = below(rng, count), below(rng, count)
            if style >= LOW:
                choice = min(choice, other) if style == LOW else max(choice, other)
            for _ in range(count * (style != UNIFORM and trail.actions[0] < _PLIES_TO_STALL)):
                if not _ends(rules, state, trail.options[choice]):
                    break
                choice = (choice + 1) % count
            trail.actions[0] += 1
            trail.actions[trail.actions[0]] = trail.options[choice]
            rules.apply(state, trail.options[choice])
        rules.scores(state, trail.scores)
        is_sound = True
        for seat in range(rules.seats):
            is_sound &= 0 <= trail.scores[seat] <= 1
        return is_sound

    @brief_kernel
    @staticmethod
    def listed(rules: Rules, state: Position, sensible: bool, room: Actions) -> list[int]:
        count = rules.sensible(state, room) if sensible else rules.legal(state, room)
        return as_list(room, min(max(count, 0), ROOM))

    @brief_kernel
    @staticmethod
    def apply(rules: Rules, state: Position, action: int) -> int:
        rules.apply(state, action)
        return rules.seat(state)

    @brief_kernel
    @staticmethod
    def about_seats(rules: Rules, state: Position, out: Annotated[Any, RowType(SEAT_FACTS)]) -> int:
        """Write each seat's `bounds` and `banked`, and return the state's `key`."""
        for seat in range(rules.seats):
            low, high = rules.bounds(state, seat)
            out[seat].low, out[seat].high = low, high
            out[seat].banked = rules.banked(state, seat)
        return rules.key(state)

    @brief_kernel
    @staticmethod
    def about_actions(
        rules: Rules,
        state: Position,
        legal: Actions,
        count: int,
        out: Annotated[Any, RowType(ACTION_FACTS)],
    ) -> None:
        for i in range(count):
            facts, action = out[i], legal[i]
            clear(facts)
            facts.is_legal = rules.is_legal(state, action)
            facts.may_end = rules.may_end(state, action)
            if rules.is_chance(state):
                facts.weight = rules.chance_weight(state, action)
            else:
                facts.priority = rules.priority(state, action)
                facts.appeal = rules.appeal(state, action)

    @brief_kernel
    @staticmethod
    def playout_action(rules: Rules, state: Position, rng: Rng) -> int:
        rules.is_quiet(state)
        return rules.playout_action(state, rng)

    @brief_kernel
    @staticmethod
    def planes(rules: Rules, state: Position, seat: int, is_outcome: bool, out: Planes) -> None:
        if is_outcome:
            rules.outcome_planes(state, seat, out)
        else:
            rules.planes(state, seat, out)
