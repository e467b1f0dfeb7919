"""A hash table of values: of actions, of the positions after them, or of states."""

from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from gamekit.errors import InputError
from gamekit.game import Game
from gamekit.jit import Floats, Integers, Position, duplicate, inline, mix, scratch
from gamekit.rules import Rules
from gamekit.seats import OVER
from gamekit.tensors import load_arrays, save_arrays

ENTRY_BYTES = 12
UNSEEN = 0.5
OF_ACTIONS, OF_AFTERSTATES, OF_STATES = range(3)


class Table(NamedTuple):
    keys: Integers  # 0 where free
    values: Floats  # the score that the mover can expect; of states, that team 0 can
    size: int
    kind: int


class TableHeader(msgspec.Struct):
    game: str
    of_positions: bool
    of_states: bool = False


def new_table(size: int, kind: int) -> Table:
    return Table(np.zeros(size, np.int64), np.full(size, UNSEEN, np.float32), size, kind)


def save_table(path: Path, table: Table, game: Game) -> None:
    arrays = {"keys": table.keys, "values": table.values}
    header = TableHeader(game.spec, table.kind == OF_AFTERSTATES, table.kind == OF_STATES)
    save_arrays(path, arrays, header)


def load_table(path: Path, game: Game) -> Table:
    arrays, header = load_arrays(path, TableHeader)
    if not game.is_variant(header.game):
        raise InputError(f"{path} was trained for {header.game}, not {game.spec}.")
    keys, values = (arrays.get(name, np.empty(0)).ravel() for name in ("keys", "values"))
    if len(keys) != len(values) or keys.all():
        raise InputError(f"the table in {path} is damaged.")
    kind = OF_STATES if header.of_states else OF_AFTERSTATES if header.of_positions else OF_ACTIONS
    return Table(keys.astype(np.int64), values.astype(np.float32), len(keys), kind)


@inline
def key_of(rules: Rules, table: Table, state: Position, action: int) -> int:
    if table.kind == OF_ACTIONS:
        return mix(rules.key(state) ^ mix(action + 1)) | 1
    after = duplicate(state)
    rules.apply(after, action)
    return mix(rules.key(after) ^ rules.seat(state)) | 1


@inline
def slot_of(table: Table, key: int) -> int:
    """Where the key is, or else the free slot where it belongs."""
    slot = (key >> 1) % table.size
    while table.keys[slot] != 0 and table.keys[slot] != key:
        slot = (slot + 1) % table.size
    return slot


@inline
def state_key(rules: Rules, state: Position) -> int:
    return mix(rules.key(state)) | 1


@inline
def stored_value(rules: Rules, table: Table, state: Position) -> float:
    """For team 0, in a table of states."""
    if rules.seat(state) == OVER:
        return rules.score(state, 0)
    return table.values[slot_of(table, state_key(rules, state))]


@inline
def expected_value(rules: Rules, table: Table, state: Position) -> float:
    """Like `stored_value`, but a chance node is averaged, so the table need not hold those."""
    if not rules.is_chance(state):
        return stored_value(rules, table, state)
    actions = scratch(np.int16, rules.max_legal)
    total = weights = 0.0
    for i in range(rules.legal(state, actions)):
        weight, after = rules.chance_weight(state, actions[i]), duplicate(state)
        rules.apply(after, actions[i])
        total += weight * stored_value(rules, table, after)
        weights += weight
    return total / weights


@inline
def for_mover(rules: Rules, state: Position, value: float) -> float:
    """Turn team 0's value into the mover's, or back."""
    return 1 - value if rules.team(rules.seat(state)) else value


@inline
def action_value(rules: Rules, table: Table, state: Position, action: int) -> float:
    """The score that the mover can expect."""
    if table.kind != OF_STATES:
        return table.values[slot_of(table, key_of(rules, table, state, action))]
    after = duplicate(state)
    rules.apply(after, action)
    return for_mover(rules, state, expected_value(rules, table, after))


@inline
def best_action(rules: Rules, table: Table, state: Position) -> tuple[int, float]:
    actions = scratch(np.int16, rules.max_legal)
    best = 0
    most = -1.0
    for i in range(rules.legal(state, actions)):
        value = action_value(rules, table, state, actions[i])
        best = actions[i] if value > most else best
        most = max(value, most)
    return best, most
