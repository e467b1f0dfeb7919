"""A network's float weights, rounded to 8 bits and laid out for `int8.evaluate`."""

import math

import numpy as np
import numpy.typing as npt

from agents.neural.dot import IN_A_WORD, INPUT, TILE, WEIGHT, WIDTH
from agents.neural.int8 import PLANES_AT_ONCE, Int8Network
from agents.neural.shape import Shape, output_slots, size_factor
from gamekit.game import Game
from gamekit.tensors import Arrays

_LARGEST_WEIGHT = 127
_CACHE_LINE = 64


def quantised(game: Game, shape: Shape, weights: Arrays) -> Int8Network:
    """`weights` has the names of `Network.state_dict`. The result is for one thread at a time."""
    features, channels = game.required_features(), _round_up(shape.channels, WIDTH)
    weights = {name: np.asarray(weight, np.float32) for name, weight in weights.items()}
    stem_depth = _round_up(features.planes, PLANES_AT_ONCE)
    inner = shape.block_layers
    (stem, *filters), scales, weight_sums = zip(
        _rounded(weights["stem.weight"], shape, channels, stem_depth),
        *(_rounded(weights[f"{name}.weight"], shape, channels, channels) for name in inner),
        strict=True,
    )
    biases = [_padded(weights[f"{name}.bias"], channels) for name in ("stem", *inner)]
    pooled = [weights[f"{name}.weight"].T for name in shape.pooling_layers]
    summary = [weights["hidden.weight"].T, *np.split(weights["summary.weight"].T, 2)]
    board_outputs = _round_up(len(weights["board_head.bias"]), WIDTH)
    per_cell, cells = features.actions_per_cell, features.rows * features.cols
    stride, padded_cells = features.cols + shape.kernel_cols - 1, _round_up(cells, TILE)
    place_count = (features.rows + shape.kernel_rows - 1) * stride
    rows, cols = np.divmod(np.minimum(np.arange(padded_cells), cells - 1), features.cols)
    slots = output_slots(game)
    return Int8Network(
        stem_filters=_aligned(stem, WEIGHT),
        filters=_aligned(filters, WEIGHT),
        scales=_aligned(scales),
        weight_sums=_aligned(weight_sums),
        biases=_aligned(biases),
        pooled=_aligned([_padded(matrix, channels, channels) for matrix in pooled]),
        cell_weights=_aligned(_padded(weights["cell_head.weight"][:per_cell], per_cell, channels)),
        cell_biases=_aligned(weights["cell_head.bias"]),
        hidden=_linear(weights["hidden.bias"], summary, channels, 2 * channels),
        board_head=_linear(
            weights["board_head.bias"],
            [weights["board_head.weight"].T],
            2 * channels,
            board_outputs,
        ),
        slots=slots + game.seats * (slots >= cells * per_cell),
        places=rows * stride + cols,
        bordered_planes=_aligned(np.zeros((place_count, stem_depth)), INPUT),
        bordered=_aligned(np.zeros((place_count, channels)), INPUT),
        stream=_aligned(np.zeros((padded_cells, channels))),
        inner=_aligned(np.zeros((padded_cells, channels))),
        summary=np.ones(1 + 3 * channels, np.float32),
        activations=np.ones(1 + 2 * channels, np.float32),
        logits=np.zeros(cells * per_cell + board_outputs, np.float32),
        blocks=shape.blocks,
        channels=channels,
        planes=features.planes,
        stem_depth=stem_depth,
        cells=cells,
        padded_cells=padded_cells,
        stride=stride,
        place_count=place_count,
        kernel_rows=shape.kernel_rows,
        kernel_cols=shape.kernel_cols,
        actions_per_cell=per_cell,
        board_outputs=board_outputs,
        action_count=game.action_count,
        seats=game.seats,
        size_factor=size_factor(game),
    )


def empty_planes(game: Game, count: int) -> np.ndarray:
    """[position, cell, plane], with room after it for `int8.copy_planes` to read on."""
    features = game.required_features()
    shape = count, features.rows * features.cols, features.planes
    return np.zeros(math.prod(shape) + PLANES_AT_ONCE, np.uint8)[:-PLANES_AT_ONCE].reshape(shape)


def weight_steps(weight: np.ndarray) -> np.ndarray:
    """[output]: what 1 stands for among that output's 8-bit weights. `weight` is [output, ...]."""
    return np.abs(weight).reshape(len(weight), -1).max(axis=1).clip(1e-12) / _LARGEST_WEIGHT


def for_dot_products(levels: np.ndarray) -> np.ndarray:
    """From [output, ...] to [group of `WIDTH` outputs, word, output, input in the word]."""
    return levels.reshape(len(levels) // WIDTH, WIDTH, -1, IN_A_WORD).swapaxes(1, 2).astype(WEIGHT)


def _rounded(
    weight: np.ndarray, shape: Shape, outputs: int, inputs: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A convolution's integer filters, and each output's scale and sum of weights."""
    taps = shape.kernel_rows * shape.kernel_cols
    weight = _padded(weight.reshape(len(weight), taps, -1), outputs, taps, inputs)
    scales = weight_steps(weight)
    # Neighbouring cells have like inputs, so each tap makes up for the rounding of those before it.
    running = np.rint(np.cumsum(weight / scales[:, None, None], axis=1))
    levels = np.diff(running, axis=1, prepend=0).clip(-_LARGEST_WEIGHT, _LARGEST_WEIGHT)
    return for_dot_products(levels), scales, scales * levels.sum((1, 2))


def _linear(bias: np.ndarray, parts: list[np.ndarray], inputs: int, outputs: int) -> np.ndarray:
    """[input, output]: the biases, then each part padded to that many inputs."""
    return _aligned(
        np.vstack([_padded(bias, outputs), *(_padded(part, inputs, outputs) for part in parts)])
    )


def _round_up(number: int, multiple: int) -> int:
    return -(-number // multiple) * multiple


def _padded(array: np.ndarray, *shape: int) -> np.ndarray:
    result = np.zeros(shape, array.dtype)
    result[tuple(map(slice, array.shape))] = array
    return result


def _aligned(values: npt.ArrayLike, kind: npt.DTypeLike = np.float32) -> np.ndarray:
    """A flat copy that starts on a cache line, so that no vector's load straddles two."""
    flat = np.asarray(values).astype(kind).ravel()
    space = np.zeros(flat.size + _CACHE_LINE, kind)
    copy = space[-space.ctypes.data % _CACHE_LINE // space.itemsize :][: flat.size]
    copy[:] = flat
    return copy
