"""Teams' names. Two that differ only in case, spacing or Unicode form are the same name."""

import functools
import re
import unicodedata
from collections.abc import Iterable, Sequence

from gamekit.errors import InputError, unknown

MAX_NAME = 64
_PUNCTUATION = " _.,'’+()-"


@functools.lru_cache(maxsize=4096)
def name_key(name: str) -> str:
    """Equal for all spellings of one name.

    >>> name_key(" Zu\\u0308rich  Nord") == name_key("ZÜRICH NORD")
    True
    """
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def find_name(typed: str, names: Iterable[str]) -> str | None:
    """The first of `names` that `typed` is a spelling of."""
    key = name_key(typed)
    return next((name for name in names if name_key(name) == key), None)


def known_name(kind: str, typed: str, names: Sequence[str]) -> str:
    if (name := find_name(typed, names)) is None:
        raise unknown(kind, typed, dict.fromkeys(names))
    return name


def is_safe_in_a_name(character: str) -> bool:
    """Whether every system allows it in a file's name. Letters of any script are allowed."""
    return unicodedata.category(character)[0] in "LMN" or character in _PUNCTUATION


def checked_name(typed: str) -> str:
    """A new team's name, which is also a folder's."""
    name = " ".join(unicodedata.normalize("NFC", typed).split())
    is_safe = all(map(is_safe_in_a_name, name)) and not name.endswith(".")
    if not (is_safe and len(name) <= MAX_NAME and name.lstrip("_")[:1].isalnum()):
        raise InputError(
            f'"{typed:.100}" cannot be a name in a league, which is up to {MAX_NAME} letters, '
            "digits, spaces and any of .,'+()-_ and starts with a letter or digit. Give another."
        )
    return name


def safe_name(text: str) -> str:
    """The nearest that a league takes, for a name that nobody typed.

    >>> safe_name("../Jane Doe Jr."), safe_name("R&D")
    ('_Jane Doe Jr', 'R_D')
    """
    safe = "".join(each if is_safe_in_a_name(each) else "_" for each in text)
    return re.sub(r"^[\W_]*?(?=_?[^\W_])|^[\W_]+$", "", safe)[:MAX_NAME].rstrip(". ") or "team"
