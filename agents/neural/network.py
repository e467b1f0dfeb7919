"""One residual network for every game."""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from agents.neural.shape import Shape
from gamekit.game import Game
from gamekit.rules import ON


class Prediction(NamedTuple):
    """All in logits."""

    policy: Tensor  # [batch, action]
    value: Tensor  # [batch, seat], counted from the viewer
    outcome: Tensor  # [batch, cell, outcome plane]


class Conv(nn.Module):
    """relu(convolution + skip), on channels-last images."""

    def __init__(self, inputs: int, outputs: int, kernel: tuple[int, int], gain: float) -> None:
        super().__init__()
        self.kernel = kernel
        self.padding = (kernel[0] // 2, kernel[1] // 2)
        fan_in = inputs * kernel[0] * kernel[1]
        # A matrix, as the Muon optimiser needs; its rows are in channels-last order.
        self.weight = nn.Parameter(torch.randn(outputs, fan_in) * gain * math.sqrt(2 / fan_in))
        self.bias = nn.Parameter(torch.zeros(outputs))

    def filters(self) -> Tensor:
        return self.weight.unflatten(1, (*self.kernel, -1)).permute(0, 3, 1, 2)

    def forward(self, image: Tensor, skip: Tensor | None = None) -> Tensor:
        image = functional.conv2d(image, self.filters(), self.bias, padding=self.padding)
        return (image if skip is None else image.add_(skip)).relu_()


class Block(nn.Module):
    """Two convolutions and a skip. With `pools`, the mean of the whole board is mixed in first."""

    def __init__(self, channels: int, kernel: tuple[int, int], *, pools: bool) -> None:
        super().__init__()
        self.pooled = nn.Linear(channels, channels, bias=False) if pools else None
        self.first = Conv(channels, channels, kernel, gain=1)
        # A block starts out as the identity, which lets the net train without normalisation.
        self.second = Conv(channels, channels, kernel, gain=0)

    def forward(self, image: Tensor) -> Tensor:
        if self.pooled:
            image = image + self.pooled(image.mean((2, 3)))[:, :, None, None]
        return self.second(self.first(image), image)


class Network(nn.Module):
    slots: Tensor

    def __init__(self, game: Game, shape: Shape) -> None:
        super().__init__()
        self.game = game
        self.shape = shape
        self.features = game.required_features()
        features, channels = self.features, shape.channels
        kernel = shape.kernel_rows, shape.kernel_cols
        slots = torch.tensor(list(features.slots or range(game.action_count)))
        self.register_buffer("slots", slots, persistent=False)
        cell_slots = features.rows * features.cols * features.actions_per_cell
        self.stem = Conv(features.planes, channels, kernel, gain=1)
        self.blocks = nn.Sequential(
            *(Block(channels, kernel, pools=number % 2 == 1) for number in range(shape.blocks))
        )
        self.cell_head = nn.Linear(channels, features.actions_per_cell + features.outcome_planes)
        self.hidden = nn.Linear(channels, 2 * channels)
        self.board_head = nn.Linear(
            2 * channels, game.seats + max(int(slots.max()) + 1 - cell_slots, 0)
        )
        nn.init.zeros_(self.cell_head.weight)

    def forward(self, planes: Tensor) -> Prediction:
        """`planes` holds bytes: [batch, cell, plane]."""
        features, seats = self.features, self.game.seats
        image = planes.to(self.hidden.weight.dtype).mul_(1 / ON)
        image = image.unflatten(1, (features.rows, features.cols)).permute(0, 3, 1, 2)
        image = self.blocks(self.stem(image))
        cells = self.cell_head(image.permute(0, 2, 3, 1).flatten(1, 2))
        board = self.board_head(self.hidden(image.mean((2, 3))).relu())
        per_cell = features.actions_per_cell
        outputs = torch.cat([cells[:, :, :per_cell].flatten(1), board[:, seats:]], dim=1)
        return Prediction(
            outputs.index_select(1, self.slots), board[:, :seats], cells[:, :, per_cell:]
        )
