"""Errors that a user can mend, and that are therefore shown without a traceback."""

import contextlib
import difflib
from collections.abc import Iterable, Iterator

EXTRAS = {
    "cluster": ["distributed>=2025.1"],
    "onnx": ["torch>=2.11", "onnx>=1.17"],
    "pettingzoo": ["pettingzoo>=1.24"],
    "serve": ["starlette>=0.40", "uvicorn>=0.30"],
    "tensorboard": ["torch>=2.11", "tensorboard>=2.18"],
    "train": ["torch>=2.11"],
}
"""Each extra's libraries. A message says to install these, which works however Arena got there."""


class InputError(ValueError):
    """Something that the user supplied is wrong. The message names the cause and the way out."""


class IllegalActionError(InputError):
    """The rules do not allow the action here."""


class CodeError(InputError):
    """A mistake in the code of a game or a heuristic. The message names its file and line."""

    @classmethod
    def at(cls, file: str, line: int, complaint: str, code: str | None) -> "CodeError":
        return cls(f"{file}, line {line}: {complaint}\n    {(code or '').strip()}".rstrip())


@contextlib.contextmanager
def needs_extra(name: str) -> Iterator[None]:
    """Turn a failed import into a message that says how to install this extra."""
    try:
        yield
    except ModuleNotFoundError as error:
        libraries = " ".join(f'"{each}"' for each in EXTRAS[name])
        raise InputError(
            f"{error.name} is not installed. It comes with the extra arena-tournaments[{name}]. "
            f"To add that to Arena's environment: pip install {libraries}"
        ) from None


@contextlib.contextmanager
def failing_to(act: str, advice: str = "") -> Iterator[None]:
    """Turn the system's refusal into a message that says what was being done.

    >>> with failing_to("read nowhere"):
    ...     open("nowhere")
    Traceback (most recent call last):
    gamekit.errors.InputError: cannot read nowhere: No such file or directory.
    """
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot {act}: {error.strerror or error}. {advice}".strip()) from None


def unknown(kind: str, name: str, choices: Iterable[str]) -> InputError:
    """Build the error for a name that is not among `choices`.

    >>> print(unknown("piece", "quen", ["knight", "queen"]))
    unknown piece "quen". Did you mean "queen"? Choose from: knight, queen.
    """
    names = list(choices)
    close = difflib.get_close_matches(name.lower(), names, n=1)
    hint = f' Did you mean "{close[0]}"?' if close else ""
    valid = f"Choose from: {', '.join(names)}." if names else "There are none to choose from."
    return InputError(f'unknown {kind} "{name}".{hint} {valid}')
