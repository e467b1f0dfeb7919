"""Setting up the training of a network: its first weights, its device and its source of games."""

import functools
import uuid
from collections.abc import Callable
from pathlib import Path

import torch
from msgspec.structs import replace

from agents.neural.architecture import load_network, new_model
from agents.neural.devices import choose_device, keep_freed_memory
from agents.neural.files import NetHeader, module_source, network_file
from agents.neural.growth import grown
from agents.neural.network import Model, Network
from agents.neural.shape import Shape, weight_shapes
from agents.training.actors import LocalActors
from agents.training.checkpoint import RunFolder, RunState
from agents.training.config import TrainingConfig
from agents.training.episodes import Episodes
from agents.training.methods.network import NetworkMethod
from agents.training.playout_games import PlayoutGames
from agents.training.policy_games import PolicyGames
from agents.training.sources import Source
from agents.training.supervised import Reader
from arena.catalog import load_game
from gamekit.errors import InputError
from gamekit.files import write_atomically
from gamekit.game import Game
from gamekit.tensors import load_arrays


class NetworkSetup:
    """Checks a config for a network, and makes its method. `device` is as the user gave it."""

    def __init__(
        self, game: Game, config: TrainingConfig, device: str | None, cluster: str | None
    ) -> None:
        self._game, self._config = game, config
        self._device_name, self._cluster = device, cluster
        self.device = choose_device(device)
        self._variants = _variants(config, game)
        self._source = module_source(config.shape.module, config.shape, Path())
        if self._source:  # so that a mistake in it is named before anything is compiled
            network = new_model(game, config.shape, self._source)
            for variant in self._variants:
                network.for_variant(variant)

    def settled(self, stored: RunState | None, say: Callable[[str], None]) -> TrainingConfig:
        """The config, with the shape and the overlap that the run will really have."""
        config, shape = self._config, self._config.shape
        if config.start and not shape.module:
            shape = stored.config.shape if stored else self._start_shape().grown_to(config.network)
            if config.network and config.network != shape:
                say(f"The network has {shape}, which the start of this run decides.")
        overlap = config.learning.overlap
        if overlap is None:  # on one CPU, each would only take cores from the other
            is_apart = self.device.type == "cuda" or bool(self._cluster)
            overlap = is_apart and config.method == "self-play"
        return replace(config, network=shape, learning=replace(config.learning, overlap=overlap))

    def method(
        self, state: RunState, folder: RunFolder, records: tuple[Episodes, Episodes] | None
    ) -> NetworkMethod:
        config, threads = state.config, state.config.workers or 1
        keep_freed_memory()
        torch.manual_seed(state.seed % (1 << 62))
        network = self._first_network(state).to(self.device).eval()
        if self._source:  # the user may edit theirs while the run goes on
            folder.module_copy(self._source.name).parent.mkdir(exist_ok=True)
            write_atomically(folder.module_copy(self._source.name), self._source.text)
        source_for = functools.partial(self._games_from, state, folder, records, uuid.uuid4().hex)
        held_out = records and records[1]
        return NetworkMethod(
            network, config, self._variants, source_for, self.device, threads, held_out
        )

    def _start_shape(self) -> Shape:
        path = network_file(self._config.start, self._game)
        shape = load_arrays(path, NetHeader)[1].shape
        if shape.module:
            raise InputError(
                f"{path} is a net of {shape.module}. To start from it, name that file as "
                "network.module, with the same network.options."
            )
        return shape

    def _first_network(self, state: RunState) -> Model:
        """A new network, with the weights of the config's `start` unless a checkpoint has them."""
        config, game = state.config, self._game
        if not config.start or state.latest:
            return new_model(game, config.shape, self._source)
        start = load_network(
            network_file(config.start, game), game, config.shape.module, transfer=True
        )
        if isinstance(start, Network) and not self._source:
            return grown(start, config.shape)
        network = new_model(game, config.shape, self._source)
        network.load_weights(start.weights())
        return network

    def _games_from(
        self,
        state: RunState,
        folder: RunFolder,
        records: tuple[Episodes, Episodes] | None,
        run: str,
        network: Model,
    ) -> Source:
        config, threads = state.config, state.config.workers or 1
        if records:
            positions = config.learning.positions
            return Reader(
                network.game, records[0], positions, state.seed % (1 << 62), state.iteration
            )
        if config.method == "playouts":
            return PlayoutGames(network.game, config.search)
        if config.method != "self-play":
            return PolicyGames(network, config, folder.path, self.device)
        if self._cluster:
            from arena.training.cluster import ClusterActors  # noqa: PLC0415 (an extra)

            return ClusterActors(self._cluster, network, config.search, self._device_name, run)
        # On a GPU, one batch is in the trees while another is on the device.
        count = max(threads, 2) if self.device.type == "cuda" else threads
        return LocalActors(network, config.search, self.device, count)


def _variants(config: TrainingConfig, game: Game) -> list[Game]:
    """The games that take turns in training: all must fit one set of weights."""
    variants = [load_game(spec) for spec in config.variants]
    for variant in variants:
        fits = weight_shapes(variant, config.shape) == weight_shapes(game, config.shape)
        if variant.name != game.name or not fits:
            raise InputError(f"one network cannot play both {game.spec} and {variant.spec}.")
    return variants or [game]
