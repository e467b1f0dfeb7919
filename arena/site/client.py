"""Sending a bot to a league's site."""

import contextlib
import http.client
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar
from urllib.parse import urlencode, urlsplit

import msgspec

from arena.bots.submissions.files import read_files, zipped
from arena.bots.submissions.specs import split_path
from arena.site.uploads import MAX_BYTES, Upload
from gamekit.errors import InputError

T = TypeVar("T")

_SECONDS_BETWEEN_LOOKS, _TIMEOUT, _SECONDS_TO_RECONNECT = 0.5, 60, 300
_FROM_A_PROXY = (502, 503, 504)


class _Team(msgspec.Struct):
    uploads: list[Upload]
    status: str = ""
    deadline: str = ""
    is_closed: bool = False


class _Refusal(msgspec.Struct):
    error: str


class _UnreachableError(InputError):
    """The site gave no answer. It may only be restarting, so this is worth a retry."""


def submit_to(url: str, spec: str, token: str, tell: Callable[[str], None] = print) -> Upload:
    """Upload a file, a folder or a zip, and wait for its check. `tell` is given the news."""
    if not token.strip().isalnum() or not token.isascii():
        raise InputError(
            "a league's site needs your team's token: give --token, or set ARENA_TOKEN."
        )
    name, options = split_path(spec)
    data = zipped(read_files(Path(name).expanduser()))
    if len(data) > MAX_BYTES:
        raise InputError(f"{name} is larger than the site's limit of {MAX_BYTES >> 20} MB, zipped.")
    # A refusal comes better before a long upload than during it.
    team = _ask(url, "/api/team", token, _Team)
    if team.is_closed:
        raise InputError(team.deadline)
    number = team.uploads[0].number + 1 if team.uploads else 1
    query = urlencode({"name": "bot.zip", "options": options})
    said, last_heard = "", time.monotonic()
    while True:
        try:
            team = _ask(url, "/api/team", token, _Team)
            # After a lost connection, the site's own list shows whether the upload got there.
            upload = next((each for each in team.uploads if each.number == number), None)
            if upload is None:
                _ask(url, f"/api/team/uploads?{query}", token, Upload, data)
            elif upload.status != "waiting":
                return upload
            news, last_heard = team.status if upload else "Sent.", time.monotonic()
        except _UnreachableError as error:
            if time.monotonic() > last_heard + _SECONDS_TO_RECONNECT:
                raise InputError(f"{error} If the upload arrived, it is kept.") from None
            news = "The site does not answer. Reconnecting."
        if news != said:
            tell(said := news)
        time.sleep(_SECONDS_BETWEEN_LOOKS)


def _ask(url: str, path: str, token: str, kind: type[T], body: bytes | None = None) -> T:
    """One request, with no redirect or proxy, so that the token goes only to the given address."""
    try:
        parts = urlsplit(url)
        connect = (
            http.client.HTTPSConnection if parts.scheme == "https" else http.client.HTTPConnection
        )
        with contextlib.closing(connect(parts.netloc, timeout=_TIMEOUT)) as site:
            target = parts.path.rstrip("/").removesuffix("/submit") + path
            site.request(
                "GET" if body is None else "POST",
                target,
                body,
                {"Authorization": f"Bearer {token.strip()}"},
            )
            response = site.getresponse()
            answer = response.read(MAX_BYTES)
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise _UnreachableError(
            f"cannot reach {url}: {getattr(error, 'strerror', None) or error}."
        ) from None
    if response.status in _FROM_A_PROXY:
        raise _UnreachableError(f"cannot reach {url}: its proxy answers {response.status}.")
    try:
        if response.status >= 300:
            raise InputError(f"{url}: {msgspec.json.decode(answer, type=_Refusal).error}")
        return msgspec.json.decode(answer, type=kind)
    except msgspec.DecodeError:
        raise InputError(
            f"{url} does not answer as a league's site (status {response.status})."
        ) from None
