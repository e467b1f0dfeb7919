"""Tensors with a JSON header: networks, checkpoints and replay data. Nothing is pickled."""

import os
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import safetensors
import safetensors.torch
import torch
from torch import Tensor

from agents.neural.network import Network, Shape
from gamekit.errors import InputError
from gamekit.files import write_atomically
from gamekit.game import Game

Header = TypeVar("Header")

FORMAT_VERSION = 1
NET_FILE = "net.safetensors"
SHIPPED = Path(__file__).with_name("nets")


class NetHeader(msgspec.Struct):
    game: str
    shape: Shape
    positions: int = 0
    """How many it was trained on."""


def save_tensors(path: Path, tensors: dict[str, Tensor], header: Any) -> None:
    metadata = {"arena_format": str(FORMAT_VERSION), "header": msgspec.json.encode(header).decode()}
    on_host = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    write_atomically(path, safetensors.torch.save(on_host, metadata))


def load_tensors(path: Path, kind: type[Header]) -> tuple[dict[str, Tensor], Header]:
    if not path.is_file():
        raise InputError(f"there is no file {path}.")
    try:
        with safetensors.safe_open(os.fspath(path), "pt") as file:
            metadata = file.metadata() or {}
            if int(metadata["arena_format"]) > FORMAT_VERSION:
                raise InputError(f"{path} was written by a newer Arena. Upgrade to open it.")
            header = msgspec.json.decode(metadata["header"], type=kind)
            return {name: file.get_tensor(name).clone() for name in file.keys()}, header  # noqa: SIM118
    except safetensors.SafetensorError:
        raise InputError(f"{path} is cut off, or is not a safetensors file.") from None
    except (KeyError, msgspec.DecodeError):
        raise InputError(f"{path} is not a file of this kind from `arena train`.") from None


def save_network(path: Path, network: Network, positions: int) -> None:
    weights = {name: weight.half() for name, weight in network.state_dict().items()}
    save_tensors(path, weights, NetHeader(network.game.spec, network.shape, positions))


def load_network(path: Path, game: Game) -> Network:
    weights, header = load_tensors(path, NetHeader)
    if header.game != game.spec:
        raise InputError(f"{path} was trained for {header.game}, not {game.spec}.")
    if not all(weight.isfinite().all() for weight in weights.values()):
        raise InputError(f"{path} holds weights that are not numbers.")
    with torch.random.fork_rng(devices=[]):
        network = Network(game, header.shape)
    try:
        network.load_state_dict(weights)
    except RuntimeError:
        raise InputError(f"the weights in {path} do not fit the shape that it states.") from None
    return network


def network_file(name: str | None, game: Game) -> Path:
    """The named file, the latest network in the named run, or the one that comes with Arena."""
    if name is not None:
        path = Path(name, NET_FILE) if Path(name).is_dir() else Path(name)
        if not path.is_file():
            raise InputError(f"there is no file {path}.")
        return path
    path = SHIPPED / f"{game.spec.replace(':', '-').replace(',', '-').replace('=', '')}.safetensors"
    if not path.is_file():
        have = "; ".join(load_tensors(net, NetHeader)[1].game for net in sorted(SHIPPED.glob("*")))
        raise InputError(
            f"no network comes with Arena for {game.spec} (only for {have}). Train one with "
            f"`arena train {game.spec} --minutes 10 --out runs/net`, "
            "and enter it as alphazero:net=runs/net."
        )
    return path
