"""Networks in files, and those that come with Arena. None of this needs torch."""

import re
from pathlib import Path

import msgspec
import numpy as np

from agents.neural.shape import Shape, weight_shapes
from gamekit.errors import InputError
from gamekit.game import Game
from gamekit.modules import SourceFile
from gamekit.tensors import Arrays, load_arrays, player_file

SHIPPED = Path(__file__).with_name("nets")


class NetHeader(msgspec.Struct):
    game: str
    shape: Shape
    positions: int = 0
    """How many it was trained on."""
    is_general: bool = False
    """Whether it learned from several variants of its game, and so plays all of them."""

    def serves(self, game: Game) -> bool:
        is_own = game.is_variant(self.game) or self.game == getattr(game, "networks_from", None)
        return is_own or (self.is_general and self.knows_rules_of(game))

    def knows_rules_of(self, game: Game) -> bool:
        return re.split("[@:]", self.game)[0] == game.name


def load_weights(path: Path, game: Game, *, transfer: bool = False) -> tuple[Arrays, NetHeader]:
    """With `transfer`, a network that was trained for another variant of the game will do."""
    weights, header = load_arrays(path, NetHeader)
    if not (header.knows_rules_of(game) if transfer else header.serves(game)):
        advice = " To train it on for that one, give it as --start." * header.knows_rules_of(game)
        raise InputError(f"{path} was trained for {header.game}, not {game.spec}.{advice}")
    _require_numbers(weights, path)
    if header.shape.module:
        return weights, header
    weights = upgraded(weights, game, header.shape)
    if {name: w.shape for name, w in weights.items()} != weight_shapes(game, header.shape):
        raise InputError(f"the weights in {path} do not fit {game.spec} and their stated shape.")
    return weights, header


def as_record(weights: Arrays, layout: np.dtype, path: Path) -> np.ndarray:
    """The weights from `path` as one record, for a network whose shape is fixed."""
    names = layout.names or ()
    if {name: w.shape for name, w in weights.items()} != {n: layout[n].shape for n in names}:
        raise InputError(f"the weights in {path} do not have the shape of this kind of network.")
    _require_numbers(weights, path)
    return np.array([tuple(weights[name] for name in names)], layout)


def as_arrays(record: np.ndarray, kind: type[np.floating]) -> Arrays:
    return {name: record[name][0].astype(kind) for name in record.dtype.names or ()}


def _require_numbers(weights: Arrays, path: Path) -> None:
    if not all(np.isfinite(weight).all() for weight in weights.values()):
        raise InputError(f"{path} holds weights that are not numbers.")


def module_file(module: str | None, shape: Shape, net: Path) -> Path:
    """The Python file that the user named for a net of their own architecture.

    The net's header names one too, but a net may come from anyone, so that is never run unasked.
    """
    if not module:
        name = (shape.portable().module or "").rpartition(":")[0]
        raise InputError(
            f"{net} is a net of {shape.portable().module}, and that code runs only if you name it. "
            f'Give its path, as in alphazero:net=RUN,module={name}, load_net(..., module="{name}") '
            f"or --module {name}."
        )
    return Path(module.removesuffix(f":{shape.class_name}")).expanduser()


def module_source(module: str | None, shape: Shape, net: Path) -> SourceFile | None:
    return SourceFile.read(module_file(module, shape, net)) if shape.module else None


def upgraded(weights: Arrays, game: Game, shape: Shape) -> Arrays:
    """Give the inputs and layers that are newer than a network zeros, so it plays as it did."""
    weights = {"summary.weight": np.zeros((2 * shape.channels,) * 2, np.float32)} | weights
    if "stem.weight" in weights:
        weights["stem.weight"] = with_all_planes(weights["stem.weight"], game, shape)
    return weights


def with_all_planes(stem: np.ndarray, game: Game, shape: Shape) -> np.ndarray:
    """[output, tap * plane], with zeros for the planes that the game has gained since."""
    taps, planes = shape.kernel_rows * shape.kernel_cols, game.required_features().planes
    if stem.ndim != 2 or stem.shape[1] not in range(taps, taps * planes, taps):
        return stem
    by_tap = stem.reshape(len(stem), taps, -1)
    return np.pad(by_tap, ((0, 0), (0, 0), (0, planes - by_tap.shape[2]))).reshape(len(stem), -1)


def shipped_file(game: Game) -> Path | None:
    """The network that comes with Arena for this game, if one does."""
    return next((path for path, header in _shipped(game.name).items() if header.serves(game)), None)


def _shipped(prefix: str) -> dict[Path, NetHeader]:
    paths = sorted(path for path in SHIPPED.iterdir() if path.name.startswith(prefix))
    return {path: load_arrays(path, NetHeader)[1] for path in paths}


def network_file(name: str | None, game: Game) -> Path:
    """The named file, the latest network in the named run, or the one that comes with Arena."""
    path = shipped_file(game) if name is None else player_file(name)
    if path is None:
        have = "; ".join(header.game for header in _shipped("").values())
        raise InputError(
            f"no network comes with Arena for {game.spec} (only for {have}). Train one with "
            f"`arena train {game.spec} --minutes 10 --out runs/net`, "
            "and enter it as alphazero:net=runs/net."
        )
    return path
