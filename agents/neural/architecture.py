"""A user's own torch module as a network. `docs/nets.md` states the contract."""

import copy
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from agents.neural.files import load_weights, module_source
from agents.neural.network import Model, Network, Prediction
from agents.neural.shape import Shape
from gamekit.errors import InputError
from gamekit.game import Game
from gamekit.modules import SourceFile
from gamekit.rules import ON
from gamekit.tensors import Arrays

_NARROWEST_MATRIX = 8


class Sizes(NamedTuple):
    """What a user's module is told of the game."""

    rows: int
    cols: int
    planes: int
    actions: int
    seats: int
    outcome_planes: int


def new_model(game: Game, shape: Shape, source: SourceFile | None) -> Model:
    """`source` is the file that the user named, if the shape is that of a module."""
    return OwnNetwork(game, shape, source) if source else Network(game, shape)


def load_network(
    path: Path, game: Game, module: str | None = None, *, transfer: bool = False
) -> Model:
    """`module` is the file that the user named, if the network is of their own architecture.

    With `transfer`, a network that was trained for another variant of the game will do.
    """
    weights, header = load_weights(path, game, transfer=transfer)
    return network_from(weights, header.shape, path, game, module)


def network_from(
    weights: Arrays, shape: Shape, path: Path, game: Game, module: str | None
) -> Model:
    """The network of these weights, which were read from `path`."""
    with torch.random.fork_rng(devices=[]):
        network = new_model(game, shape, module_source(module, shape, path))
    network.load_weights(weights)
    return network.eval()


class OwnNetwork(Model):
    """Gives `net`, the user's module, the inputs and outputs of Arena's own network."""

    source: SourceFile

    def __init__(self, game: Game, shape: Shape, source: SourceFile) -> None:
        super().__init__(game, shape)
        self.source = source
        self._name = f"{source.name}:{shape.class_name}"
        kind = getattr(source.load(), shape.class_name, None)
        if not (isinstance(kind, type) and issubclass(kind, nn.Module)):
            raise InputError(f"{source.name} has no torch module called {shape.class_name}.")
        try:
            with source.blamed():
                self.net = kind(self.sizes, **shape.options)
        except TypeError as error:
            call = ", ".join(["sizes", *(f"{key}={v!r}" for key, v in shape.options.items())])
            raise InputError(
                f"{self._name} cannot be made as {kind.__name__}({call}): {error}."
            ) from None
        self.check()

    @property
    def sizes(self) -> Sizes:
        rows, cols, planes, outcomes = self.features[:4]
        return Sizes(rows, cols, planes, self.game.action_count, self.game.seats, outcomes)

    def forward(self, planes: Tensor) -> Prediction:
        with self.source.blamed():
            policy, value, *outcome = self.net(self._image(planes))
        cells = outcome[0].flatten(2).transpose(1, 2) if outcome else policy[:, :0, None]
        return Prediction(policy, value, cells)

    def _image(self, planes: Tensor) -> Tensor:
        grid = planes.reshape(-1, self.features.rows, self.features.cols, self.features.planes)
        return grid.permute(0, 3, 1, 2).contiguous().float() / ON

    @torch.no_grad()
    def check(self) -> None:
        """Raise an error that names a wrong output. Two batch sizes catch a hard-coded one."""
        sizes, was_training = self.sizes, self.training
        self.eval()
        for batch in (1, 7):
            planes = torch.full((batch, sizes.rows * sizes.cols, sizes.planes), ON)
            device = next((weight.device for weight in self.parameters()), None)
            with self.source.blamed():
                outputs = self.net(self._image(planes.to(device)))
            self._check_outputs(outputs, batch)
        self.train(was_training)
        if not any(weight.requires_grad for weight in self.parameters()):
            raise InputError(f"{self._name} has no parameters to learn.")

    def _check_outputs(self, outputs: Any, batch: int) -> None:
        sizes = self.sizes
        if not isinstance(outputs, tuple | list) or len(outputs) not in (2, 3):
            raise InputError(
                f"{self._name} must return (policy, value), or (policy, value, outcome)."
            )
        wanted = {
            "policy": {"actions": sizes.actions},
            "value": {"seats": sizes.seats},
            "outcome": {"outcome_planes": sizes.outcome_planes, "rows": sizes.rows}
            | {"cols": sizes.cols},
        }
        for (name, axes), output in zip(wanted.items(), outputs, strict=False):
            found = list(output.shape) if isinstance(output, Tensor) else type(output).__name__
            if found != (shape := [batch, *axes.values()]):
                raise InputError(
                    f"the {name} of {self._name} is {found}. For {self.game.spec} it must be "
                    f"[batch, {', '.join(axes)}], here {shape}."
                )
            if not output.isfinite().all():
                raise InputError(f"the {name} of {self._name} holds NaN or infinity.")

    def load_weights(self, weights: Arrays) -> None:
        """Name any weight that does not fit: the module may have been edited since training."""
        ours = {name: tuple(weight.shape) for name, weight in self.state_dict().items()}
        for name in sorted(ours.keys() | weights.keys()):
            stored = weights[name].shape if name in weights else "missing"
            if stored != (wanted := ours.get(name, "missing")):
                raise InputError(
                    f"the weights do not fit {self._name}: {name.removeprefix('net.')} is {stored} "
                    f"in their file, and {wanted} in the module."
                )
        super().load_weights(weights)

    def for_variant(self, game: Game) -> "OwnNetwork":
        other = copy.copy(self)
        other.game, other.features = game, game.required_features()
        other.check()
        return other

    def autocast(self, device: torch.device) -> torch.autocast:
        """On a CPU, bfloat16 slows down many kinds of layer."""
        return (
            torch.autocast("cpu", enabled=False)
            if device.type == "cpu"
            else super().autocast(device)
        )

    def matrices(self) -> list[Tensor]:
        """Those of linear layers, convolutions and attention; not embeddings or narrow heads."""
        layers = nn.Linear, nn.Conv1d, nn.Conv2d, nn.MultiheadAttention
        found = (
            weight
            for layer in self.modules()
            if isinstance(layer, layers)
            for weight in layer.parameters(recurse=False)
            if weight.dim() > 1 and min(len(weight), weight[0].numel()) >= _NARROWEST_MATRIX
        )
        return list(dict.fromkeys(found))
