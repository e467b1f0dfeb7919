"""A training run's config, from its file and the command line."""

import os
import re
import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from agents.training.config import TrainingConfig
from arena.catalog import load_game, names_a_file, recall_game
from arena.config.toml import convert, read_toml
from gamekit.errors import InputError


def config_from(name: str) -> TrainingConfig:
    """Read a config file, or make the default config for a game's spec."""
    if not name.lower().endswith(".toml"):
        return TrainingConfig(game=name)
    config, folder = read_toml(name, TrainingConfig, "train")
    recall_game(folder)
    return _with_paths_from(folder, config)


def overridden(
    config: TrainingConfig, settings: Iterable[str], keys: dict[str, Any]
) -> TrainingConfig:
    """The config, changed by `settings` such as `learning.batch=512`, and then by the `keys`."""
    changes = [*map(_parse_setting, settings), *((key.split("."), v) for key, v in keys.items())]
    if ["minutes"] in [path for path, _ in changes]:
        config = replace(config, iterations=None)
    for path, value in changes:
        config = _changed(config, path, value)
    return _with_paths_from(Path(), config)


def _parse_setting(text: str) -> tuple[list[str], Any]:
    """Split `KEY=VALUE` into the key's parts and the value, read as TOML or else as text."""
    key, equals, value = (part.strip() for part in text.partition("="))
    if not (key and equals):
        raise InputError(f'--set takes KEY=VALUE, such as learning.batch=512, not "{text}".')
    parts = key.split(".")
    path = [part.lower().replace("-", "_") for part in parts[:2]] + parts[2:]
    try:
        return path, tomllib.loads(f"value = {value}")["value"]
    except (tomllib.TOMLDecodeError, RecursionError):
        if re.fullmatch(r"[-+]?(\.\d+|\d+\.)", value):  # numbers that TOML refuses
            return path, float(value)
        return path, None if value.lower() == "none" else value


def _changed(config: TrainingConfig, path: list[str], value: Any) -> TrainingConfig:
    """The config with one value changed. Only the table that holds it is checked again."""
    whole = table = msgspec.to_builtins(config)
    *tables, key = path
    for name in tables:
        table[name] = {} if table.get(name) is None else table[name]
        table = table[name]
        if not isinstance(table, dict):
            raise InputError(f"{'.'.join(path)} is not a setting, since {name} has no keys.")
    if isinstance(table.get(key), list) and isinstance(value, str):
        value = [value]
    if isinstance(table.get(key), dict) and isinstance(value, dict):
        value = table[key] | value
    table[key] = value
    checked = convert({"game": config.game, path[0]: whole[path[0]]}, TrainingConfig)
    return replace(config, **{path[0]: getattr(checked, path[0])})


def _with_paths_from(folder: Path, config: TrainingConfig) -> TrainingConfig:
    """Absolute paths, so that the copy of the config in the run's folder means the same."""

    def whole(path: str) -> str:
        return os.path.abspath(folder / os.path.expanduser(path))

    def spec(game: str) -> str:
        return load_game(game, folder=folder).spec if names_a_file(game) else game

    network = config.network
    return replace(
        config,
        game=spec(config.game),
        variants=[*map(spec, config.variants)],
        start=config.start and whole(config.start),
        records=replace(config.records, files=[*map(whole, config.records.files)]),
        network=replace(network, module=whole(network.module))
        if network and network.module
        else network,
    )
