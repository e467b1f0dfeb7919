"""Storing arrays that compiled code will trust: states, and actions that it does not check."""

import hashlib

import numpy as np

from gamekit.game import Game
from gamekit.tensors import Arrays

_SEAL = "seal"


def sealed(game: Game, arrays: Arrays) -> Arrays:
    """A copy that a file can hold, with a digest of it and of the game's rules."""
    plain = {
        name: np.frombuffer(array.tobytes(), np.uint8) if array.dtype.names else array.copy()
        for name, array in arrays.items()
    }
    return plain | {_SEAL: _digest(game, plain)}


def unsealed(game: Game, stored: Arrays) -> Arrays | None:
    """The arrays that were sealed, with states as bytes; None if damaged or of other rules."""
    plain = {name: array for name, array in stored.items() if name != _SEAL}
    return plain if np.array_equal(stored.get(_SEAL, []), _digest(game, plain)) else None


def is_sealed(stored: Arrays) -> bool:
    return _SEAL in stored


def _digest(game: Game, arrays: Arrays) -> np.ndarray:
    digest = hashlib.sha256(f"{game.spec} {game.version} {game.rules.state_layout}".encode())
    for name, array in sorted(arrays.items()):
        digest.update(f"{name} {array.dtype} {array.shape}".encode())
        digest.update(array.ravel().data)
    return np.frombuffer(digest.digest(), np.uint8)


def restore_into(game: Game, stored: Arrays, targets: Arrays) -> None:
    """Fill all the `targets` with what was sealed; or none, if it does not fit them."""
    arrays = unsealed(game, stored) or {}
    if {name: a.nbytes for name, a in arrays.items()} == {n: a.nbytes for n, a in targets.items()}:
        for name, target in targets.items():
            target.view(np.uint8).ravel()[:] = arrays[name].view(np.uint8).ravel()
