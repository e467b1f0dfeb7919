"""Evaluating batches of a fixed size, as fast as the device allows."""

import threading

import torch
from torch import Tensor, nn

from agents.neural.devices import fast_precision
from agents.neural.network import Conv, Network

_CAPTURING = threading.Lock()


class Evaluator:
    """Compiled code writes `planes`; after `run`, it reads `outputs`. One thread uses each."""

    def __init__(self, network: Network, batch: int, device: torch.device) -> None:
        features, game = network.features, network.game
        self._source, self._device, self._batch = network, device, batch
        pinned = device.type == "cuda"
        shape = batch, features.rows * features.cols, features.planes
        self._planes = torch.zeros(shape, dtype=torch.uint8, pin_memory=pinned)
        self._outputs = torch.zeros((batch, game.action_count + game.seats), pin_memory=pinned)
        self.planes = self._planes.numpy()
        """[slot, cell, plane]"""
        self.outputs = self._outputs.numpy()
        """[slot]: the logit of each action, then each seat's value, counted from the viewer."""
        self._graph: torch.cuda.CUDAGraph | None = None
        self._net = self._copy()
        self.refresh()
        if pinned:
            self._capture()
        self.run()

    @torch.no_grad()
    def refresh(self) -> None:
        """Take over the source network's present weights."""
        if self._device.type == "cuda":
            self._net.load_state_dict(self._source.state_dict())  # in place, under the graph
            torch.cuda.synchronize(self._device)
            return
        self._net = self._copy()
        if torch.backends.mkldnn.is_available() and torch.cpu._is_avx2_supported():
            for parent in list(self._net.modules()):
                for name, child in parent.named_children():
                    if isinstance(child, Conv):
                        setattr(parent, name, _FusedConv(child, self._net, self._batch))

    def run(self) -> None:
        if self._graph is None:
            self._evaluate()
            return
        with torch.cuda.stream(self._stream):
            self._graph.replay()
            self._finished.record()
        self._finished.synchronize()

    def _copy(self) -> Network:
        net = Network(self._source.game, self._source.shape)
        net.load_state_dict(self._source.state_dict())
        return net.to(self._device, fast_precision(self._device)).requires_grad_(False)

    @torch.inference_mode()
    def _evaluate(self) -> None:
        policy, value, _ = self._net(self._planes.to(self._device, non_blocking=True))
        outputs = torch.cat([policy.float(), value.float().sigmoid()], dim=1)
        self._outputs.copy_(outputs, non_blocking=True)

    def _capture(self) -> None:
        """Record both copies and the network as one graph, on a stream of this thread's own."""
        self._stream = torch.cuda.Stream(self._device)
        self._finished = torch.cuda.Event(blocking=True)  # the core is free while it waits
        torch.backends.cudnn.benchmark = True
        with _CAPTURING, torch.cuda.device(self._device):
            with torch.cuda.stream(self._stream):
                for _ in range(3):
                    self._evaluate()
            self._stream.synchronize()
            graph = torch.cuda.CUDAGraph()
            with torch.cuda.graph(graph, stream=self._stream, capture_error_mode="thread_local"):
                self._evaluate()
        self._graph = graph


class _FusedConv(nn.Module):
    """A `Conv` as one oneDNN call on packed weights: what `torch.compile` would emit, at once."""

    def __init__(self, conv: Conv, network: Network, batch: int) -> None:
        super().__init__()
        filters, features = conv.filters(), network.features
        geometry = list(conv.padding), [1, 1], [1, 1], 1
        size = [batch, filters.shape[1], features.rows, features.cols]
        packed = torch.ops.mkldnn._reorder_convolution_weight(filters, *geometry, size)
        self._arguments = packed, conv.bias.detach(), *geometry

    def forward(self, image: Tensor, skip: Tensor | None = None) -> Tensor:
        if skip is None:
            return torch.ops.mkldnn._convolution_pointwise(image, *self._arguments, "relu", [], "")
        fused = torch.ops.mkldnn._convolution_pointwise_.binary
        return fused(skip, image, *self._arguments, "add", 1.0, "relu", [], "")
