"""How states, records and standings show in a notebook."""

from collections.abc import Callable

renderers: list[Callable[[object], str]] = []
"""Functions that give a value's HTML. `arena` adds one, since gamekit cannot import the pages."""


def as_html(value: object) -> str | None:
    """Serves as a class's `_repr_html_`. Given None, a notebook shows the plain text."""
    return renderers[-1](value) if renderers else None
