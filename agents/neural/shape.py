"""The size of a network. Reading it needs no torch."""

from typing import Annotated

import msgspec
from msgspec import Meta

from gamekit.errors import InputError


class Shape(msgspec.Struct, frozen=True, kw_only=True):
    blocks: Annotated[int, Meta(ge=1, le=64)] = 4
    channels: Annotated[int, Meta(ge=4, le=512)] = 32
    kernel_rows: Annotated[int, Meta(ge=1, le=7)] = 3
    kernel_cols: Annotated[int, Meta(ge=1, le=7)] = 3

    def __post_init__(self) -> None:
        if not self.kernel_rows % 2 or not self.kernel_cols % 2:
            raise InputError("a kernel's rows and columns must be odd.")
