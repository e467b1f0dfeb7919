"""Running totals for one pairing, so that standings never need to read the games again."""

import itertools
from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

import msgspec

from gamekit.records import FAULTS, GameRecord

if TYPE_CHECKING:
    from gamekit.game import Game

_LEVEL = 1e-9  # scores are sums of fractions, so equal ones may differ by this
_SUMS = "games score points sets squares moves failed_moves cpu corrections".split()


class Totals(msgspec.Struct, omit_defaults=True):
    """One entrant's sums."""

    games: int = 0
    score: float = 0.0
    points: int = 0
    sets: int = 0
    squares: float = 0.0
    """The sum of the squared mean points of the sets."""
    moves: int = 0
    failed_moves: int = 0
    """Those that ended in a forfeit. Their time counts too."""
    cpu: float = 0.0
    slowest: float = 0.0
    corrections: int = 0
    forfeits: dict[str, int] = {}
    replaced: dict[str, int] = {}
    """The faults, by kind, for which a random move was played."""
    uses_agents: bool = False

    @property
    def mean_cpu(self) -> float:
        return self.cpu / max(self.moves + self.failed_moves, 1)

    def add(self, other: "Totals") -> None:
        for name in _SUMS:
            setattr(self, name, getattr(self, name) + getattr(other, name))
        self.slowest = max(self.slowest, other.slowest)
        self.uses_agents |= other.uses_agents
        for ours, theirs in ((self.forfeits, other.forfeits), (self.replaced, other.replaced)):
            for kind, count in theirs.items():
                ours[kind] = ours.get(kind, 0) + count


class Meeting(msgspec.Struct, frozen=True, array_like=True):
    """How one set went between two entrants, as the first saw it."""

    first: int
    second: int
    wins: int
    draws: int
    losses: int

    @property
    def share(self) -> float:
        return (self.wins + self.draws / 2) / (self.wins + self.draws + self.losses)


class Tally(msgspec.Struct):
    first_id: int
    """The id of the pairing's first game, which is also the pairing's own."""
    entrants: list[int]
    sets: int = 0
    totals: dict[int, Totals] = {}
    meetings: list[tuple[Meeting, int]] = []
    """Each way that a set went, and how often."""

    def add_set(self, game: "Game", records: list[GameRecord], seatings: list[list[int]]) -> None:
        """Count a complete set. `seatings[i]` holds the entrant of each team in `records[i]`."""
        played: dict[int, list[Totals]] = {entrant: [] for entrant in self.entrants}
        for record, seating in zip(records, seatings, strict=True):
            for team, entrant in enumerate(seating):
                played[entrant].append(totals_of(game, record, team))
        for entrant, games in played.items():
            totals = self.totals.setdefault(entrant, Totals())
            for one in games:
                totals.add(one)
            totals.sets += 1
            totals.squares += (sum(one.points for one in games) / len(games)) ** 2
        counts = dict(self.meetings)
        for first, second in itertools.combinations(self.entrants, 2):
            signs = list(_results(game, played[first], played[second]))
            meeting = Meeting(first, second, signs.count(1), signs.count(0), signs.count(-1))
            counts[meeting] = counts.get(meeting, 0) + 1
        self.meetings = list(counts.items())
        self.sets += 1

    def games(self, teams: int) -> int:
        """How many games have been counted, if each has that many teams."""
        return sum(totals.games for totals in self.totals.values()) // teams

    def share(self) -> float:
        """The first entrant's share of the results, in a pairing of two."""
        return sum(meeting.share * count for meeting, count in self.meetings) / self.sets

    def outcome_counts(self) -> list[int]:
        """How many sets gave the first of two entrants 0, ¼, ½, ¾ and all of the results."""
        counts = [0] * 5
        for meeting, count in self.meetings:
            counts[round(4 * meeting.share)] += count
        return counts


def totals_of(game: "Game", record: GameRecord, team: int) -> Totals:
    seats = [seat for seat, other in enumerate(game.teams) if other == team]
    plies = range(record.opening_plies, len(record.actions))
    own = [ply for ply in plies if record.movers[ply] in seats]
    cpu = [record.cpu[ply] for ply in own]
    faults = [gone for gone in record.exits if gone.seat in seats and gone.kind in FAULTS]
    failed = [gone.cpu for gone in faults if not gone.at_start]
    return Totals(
        games=1,
        score=record.scores[seats[0]],
        points=record.points[seats[0]] if record.points else 0,
        moves=len(own),
        failed_moves=len(failed),
        cpu=sum(cpu + failed),
        slowest=max(cpu + failed, default=0.0),
        corrections=sum("corrected" in record.notes[ply] for ply in own),
        forfeits={gone.kind: 1 for gone in faults[:1]},
        replaced=dict(Counter(fault.kind for fault in record.replaced if fault.seat in seats)),
        uses_agents=any(seat in record.uses_agents for seat in seats),
    )


def _results(game: "Game", ours: list[Totals], theirs: list[Totals]) -> Iterator[int]:
    """1, 0 or -1 for each game of a set. Whoever forfeits loses to everyone who did not."""
    games = list(zip(ours, theirs, strict=True))
    fewer_forfeits = [len(they.forfeits) - len(we.forfeits) for we, they in games]
    leads = [we.score - they.score for we, they in games]
    if game.results_by == "deal":
        lead = sum(we.points - they.points for we, they in games) if game.points else sum(leads)
        leads, fewer_forfeits = [lead] * len(games), [sum(fewer_forfeits)] * len(games)
    elif game.results_by == "race" and ours[0].score == theirs[0].score == 1:
        leads = [theirs[0].cpu - ours[0].cpu]
    decisive = (fewer or lead for fewer, lead in zip(fewer_forfeits, leads, strict=True))
    return ((lead > _LEVEL) - (lead < -_LEVEL) for lead in decisive)
