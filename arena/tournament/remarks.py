"""What a reader of the standings should be told beside them."""

from collections import Counter
from collections.abc import Iterator

from arena.tournament.standings import Standing, Standings


def remarks(standings: Standings) -> Iterator[str]:
    yield from _on_the_field(standings)
    yield from _on_the_ratings(standings)


def _on_the_field(standings: Standings) -> Iterator[str]:
    rows = standings.standings
    if standings.outstanding:
        planned = standings.games + standings.outstanding
        bound = "up to " if standings.sprt else ""
        yield f"Not final: {bound}{standings.outstanding:,} of {planned:,} games outstanding."
    for name, reason in standings.left_out.items():
        yield f"{name} is not entered: {reason}"
    if len(clocks := dict.fromkeys(row.clock for row in rows if row.clock)) > 1:
        having = (f"{clock} for {_some([r for r in rows if r.clock == clock])}" for clock in clocks)
        yield f"The clocks differ: {'; '.join(having)}."
    if users := [row.name for row in rows if row.uses_agents]:
        yield f"These bots used Arena's own agents, solvers, nets or books: {', '.join(users)}."
    if any(row.replaced_moves for row in rows):
        yield "Late, crashed and illegal moves were replaced by random ones."


def _on_the_ratings(standings: Standings) -> Iterator[str]:
    rows = standings.standings
    if standings.distinct_games < 0.8 * standings.games:
        yield "Many games were repeats, so the intervals are too narrow. Try more --opening-plies."
    groups = sorted({row.group for row in rows if row.games})
    if len(groups) > 1:
        parts = (", ".join(row.name for row in rows if row.group == group) for group in groups)
        yield f"No games link these groups, so their ratings do not compare: {' | '.join(parts)}"
    if test := standings.sprt:
        verdict = {
            "H1": "H1 accepted: the first entrant is stronger",
            "H0": "H0 accepted: the first entrant is not stronger by the margin tested",
            "continue": "no answer yet; raise --games to go on",
        }[test.decision]
        yield f"SPRT: {verdict}. LLR {test.llr:.2f} in ({test.lower:.2f}, {test.upper:.2f})."
    if match := standings.match:
        interval = f"{match.elo_low:+.0f}..{match.elo_high:+.0f}"
        yield f"Its lead: {match.elo:+.0f} Elo ({interval}), LOS {match.los:.1%}."


def _some(rows: list[Standing]) -> str:
    return ", ".join(row.name for row in rows) if len(rows) < 5 else f"{len(rows)} entrants"


def row_keys(rows: list[Standing]) -> list[str]:
    """What a cross table calls each entrant: its place, with a letter if that is shared."""
    sharing = Counter(row.place for row in rows)
    return [
        f"{row.place}{_letters(number - row.place) * (sharing[row.place] > 1)}"
        for number, row in enumerate(rows, 1)
    ]


def _letters(number: int) -> str:
    """a to z, then aa, bb and so on."""
    return chr(ord("a") + number % 26) * (1 + number // 26)
