"""The tokens with which teams use a league's site. Only their hashes are stored."""

import hashlib
import secrets
from collections.abc import Iterable
from pathlib import Path

from arena.league.league import terms_of
from arena.league.names import find_name, known_name, name_key
from arena.league.teams import known_teams, league_spellings, token_hashes
from arena.store import Store


def issue_tokens(folder: Path, names: Iterable[str]) -> dict[str, str]:
    """A new token for each team. Any earlier one of theirs stops working."""
    with Store(folder) as store, store.transaction():
        terms_of(store)
        tokens = {name: secrets.token_hex(16) for name in league_spellings(store, names)}
        _end_tokens(store, tokens, "replaced")
        store.put("teams", token_hashes(store) | {name: _hash(t) for name, t in tokens.items()})
    return tokens


def revoke_tokens(folder: Path, names: Iterable[str]) -> None:
    with Store(folder) as store, store.transaction():
        holders = list(token_hashes(store))
        _end_tokens(store, [known_name("team", typed, holders) for typed in names], "revoked")


def token_holders(folder: Path) -> list[str]:
    with Store(folder) as store:
        return list(token_hashes(store))


def team_of(store: Store, token: str) -> str | None:
    """The team that holds this token, if any does."""
    given = _hash(token)
    for name, known in token_hashes(store).items():
        if secrets.compare_digest(known, given):
            return find_name(name, known_teams(store))
    return None


def fate_of(store: Store, token: str) -> str | None:
    """Whether a token that once worked was "revoked" or "replaced"."""
    return _ended(store).get(_hash(token))


def _end_tokens(store: Store, names: Iterable[str], fate: str) -> None:
    keys, hashes = set(map(name_key, names)), token_hashes(store)
    ended = [hashes.pop(holder) for holder in list(hashes) if name_key(holder) in keys]
    store.put("ended_tokens", _ended(store) | dict.fromkeys(ended, fate))
    store.put("teams", hashes)


def _ended(store: Store) -> dict[str, str]:
    return store.get("ended_tokens", dict[str, str]) or {}


def _hash(token: str) -> str:
    """A token is 128 random bits, so it needs neither a salt nor a slow hash."""
    return hashlib.sha256(token.strip().encode()).hexdigest()
