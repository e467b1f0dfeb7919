"""Networks in files, and those that come with Arena."""

from pathlib import Path

import msgspec
import numpy as np
import torch

from agents.neural.network import Network
from agents.neural.shape import Shape
from agents.neural.shipped import SHIPPED, shipped_file
from gamekit.errors import InputError
from gamekit.game import Game
from gamekit.tensors import load_arrays, player_file, save_arrays


class NetHeader(msgspec.Struct):
    game: str
    shape: Shape
    positions: int = 0
    """How many it was trained on."""


def save_network(path: Path, network: Network, positions: int) -> None:
    weights = {name: weight.half().cpu().numpy() for name, weight in network.state_dict().items()}
    save_arrays(path, weights, NetHeader(network.game.spec, network.shape, positions))


def load_network(path: Path, game: Game) -> Network:
    weights, header = load_arrays(path, NetHeader)
    if header.game != game.spec:
        raise InputError(f"{path} was trained for {header.game}, not {game.spec}.")
    if not all(np.isfinite(weight).all() for weight in weights.values()):
        raise InputError(f"{path} holds weights that are not numbers.")
    with torch.random.fork_rng(devices=[]):
        network = Network(game, header.shape)
    try:
        network.load_state_dict({name: torch.from_numpy(w) for name, w in weights.items()})
    except RuntimeError:
        raise InputError(f"the weights in {path} do not fit the shape that it states.") from None
    return network


def network_file(name: str | None, game: Game) -> Path:
    """The named file, the latest network in the named run, or the one that comes with Arena."""
    if name is not None:
        return player_file(name)
    path = shipped_file(game)
    if not path.is_file():
        have = "; ".join(load_arrays(net, NetHeader)[1].game for net in sorted(SHIPPED.glob("*")))
        raise InputError(
            f"no network comes with Arena for {game.spec} (only for {have}). Train one with "
            f"`arena train {game.spec} --minutes 10 --out runs/net`, "
            "and enter it as alphazero:net=runs/net."
        )
    return path
