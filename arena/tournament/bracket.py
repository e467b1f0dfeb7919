"""A knockout's rounds, as far as they are known."""

from typing import NamedTuple

from arena.tournament.pairings import seeding
from arena.tournament.standings import Standings

_TITLES = {2: "Final", 4: "Semi-finals", 8: "Quarter-finals"}


class Side(NamedTuple):
    name: str | None
    """None for a bye, and while the match that decides it is still open."""
    results: float | None
    """Its wins and half of its draws in this match, tie-breaks included."""
    has_won: bool


class Round(NamedTuple):
    title: str
    matches: list[tuple[Side, Side]]


def bracket(names: list[str], standings: Standings) -> list[Round]:
    """The rounds from the first to the final. `names` are in the order of seeding."""
    survived = {row.name: row.match_points or 0 for row in standings.standings}
    rounds: list[Round] = []

    def side(name: str | None, other: str | None) -> Side:
        if name is None:
            return Side(None, None, has_won=False)
        met = standings.cross_table[name].get(other or "")
        return Side(name, met[0] + met[1] / 2 if met else None, survived[name] > len(rounds))

    field = [names[seed] if seed < len(names) else None for seed in seeding(len(names))]
    while len(field) > 1:
        pairs = zip(field[::2], field[1::2], strict=True)
        matches = [(side(first, second), side(second, first)) for first, second in pairs]
        rounds.append(Round(_TITLES.get(len(field), f"Round of {len(field)}"), matches))
        field = [next((each.name for each in match if each.has_won), None) for match in matches]
    return rounds
