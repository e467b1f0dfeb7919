"""The standings of a run, as `--json` prints them."""

import math
from collections import defaultdict
from collections.abc import Iterable

import msgspec

from arena.config.settings import Settings
from arena.stats.quantiles import t_95
from arena.stats.ratings import Rating, fit_ratings
from arena.stats.sprt import MatchStatistics, Verdict, match_statistics
from arena.stats.tally import Tally, Totals
from arena.store import Store
from arena.tournament.pairings import byes, games_planned, points_so_far
from gamekit.display import as_html
from gamekit.records import FAULTS


class Standing(msgspec.Struct, kw_only=True, omit_defaults=True):
    place: int
    """From 1. Level entrants share one."""
    name: str
    games: int
    wins: int
    draws: int
    losses: int
    score: float
    elo: int
    elo_low: int
    elo_high: int
    rank_best: int
    rank_worst: int
    group: int
    forfeits: dict[str, int]
    mean_cpu: float
    """Seconds a move."""
    max_cpu: float
    clock: str | None = None
    points: float | None = None
    """Points a deal, in games that count them."""
    points_low: float | None = None
    points_high: float | None = None
    match_points: float | None = None
    """Swiss points, or knockout rounds survived."""
    byes: int = 0
    corrections: int = 0
    replaced_moves: int = 0
    """Late, crashed or illegal moves in whose place `--on-fault random` played."""
    unconfined: bool = False
    uses_agents: bool = False
    """Whether the bot reached Arena's own agents, solvers, nets or books."""

    @property
    def marks(self) -> str:
        """What follows the name wherever it is ranked."""
        marks = ["unconfined"] * self.unconfined + ["uses agents"] * self.uses_agents
        return f" ({', '.join(marks)})" if marks else ""


class Standings(msgspec.Struct, kw_only=True, omit_defaults=True):
    run: str
    game: str
    games: int
    outstanding: int
    """How many planned games are not yet played. The standings are final at 0."""
    distinct_games: int
    standings: list[Standing]
    """Best first."""
    cross_table: dict[str, dict[str, list[int]]]
    """Wins, draws and losses, by entrant and opponent."""
    left_out: dict[str, str] = {}
    """Who handed in no bot that can play, and why."""
    sprt: Verdict | None = None
    match: MatchStatistics | None = None

    _repr_html_ = as_html


def compute_standings(store: Store, earlier: list[Tally] | None = None) -> Standings:
    """The standings of the entrants that are still in, from the games among themselves.

    With `earlier` tallies in place of the stored ones, they are the standings of that time.
    """
    settings = store.settings()
    numbers = [number for number, entrant in enumerate(settings.entrants) if entrant.active]
    place = {number: i for i, number in enumerate(numbers)}
    stored = store.tallies() if earlier is None else earlier
    tallies = [tally for tally in stored if place.keys() >= set(tally.entrants)]
    totals: dict[int, Totals] = defaultdict(Totals)
    for tally in tallies:
        for number, part in tally.totals.items():
            totals[number].add(part)
    ratings = _ratings(settings, tallies, place)
    cross = _cross_table(settings.names, tallies)
    final_points = store.get("match_points", list[float]) if earlier is None else None
    match_points = final_points or points_so_far(settings, tallies)
    laid = [tuple(tally.entrants) for tally in tallies]
    rested, rows = byes(settings, laid), []
    for number, rating in zip(numbers, ratings, strict=True):
        entrant = settings.entrants[number]
        row = _standing(entrant.name, totals[number], rating, cross[entrant.name].values())
        row.match_points = match_points[number] if match_points else None
        row.byes, row.unconfined = rested[number], entrant.is_service
        row.clock = str(entrant.clock) if entrant.clock else None
        if settings.points and row.games:
            row.points, row.points_low, row.points_high = _points(totals[number], settings.points)
        rows.append(row)
    _rank(rows)
    games, distinct = store.count_games([tally.first_id for tally in tallies])
    if earlier is not None:
        games = sum(tally.games(settings.teams) for tally in tallies)
        distinct = min(distinct, games)
    counts = tallies[0].outcome_counts() if settings.sprt and tallies else [0] * 5
    verdict = settings.sprt.test(counts) if settings.sprt else None
    is_decided = verdict is not None and verdict.decision != "continue"
    planned = games_planned(settings, settings.teams, laid, is_league=store.is_league())
    return Standings(
        run=str(store.folder),
        game=settings.game,
        games=games,
        outstanding=0 if is_decided else max(planned - games, 0),
        distinct_games=distinct,
        standings=rows,
        cross_table={row.name: cross[row.name] for row in rows},
        left_out=settings.left_out,
        sprt=verdict,
        match=match_statistics(counts),
    )


def _rank(rows: list[Standing]) -> None:
    """Put the best first, and give each its place: 1, 2, 2, 4."""

    def merit(row: Standing) -> tuple[float, ...]:
        return -(row.match_points or 0), not row.games, -row.elo, -row.score

    rows.sort(key=merit)
    places: dict[tuple[float, ...], int] = {}
    for place, row in enumerate(rows, 1):
        row.place = places.setdefault(merit(row), place)


def _ratings(settings: Settings, tallies: list[Tally], place: dict[int, int]) -> list[Rating]:
    meetings = [
        (msgspec.structs.replace(met, first=place[met.first], second=place[met.second]), sets)
        for tally in tallies
        for met, sets in tally.meetings
    ]
    names = [settings.entrants[number].name for number in place]
    name, elo = settings.anchor or (None, 0)
    anchor = (names.index(name), elo) if name in names else None
    by_deal = settings.results_by == "deal"
    return fit_ratings(len(place), meetings, anchor, one_result_a_set=by_deal) if place else []


def _cross_table(names: list[str], tallies: list[Tally]) -> dict[str, dict[str, list[int]]]:
    cross: dict[str, dict[str, list[int]]] = defaultdict(dict)
    for tally in tallies:
        for met, sets in tally.meetings:
            first, second = names[met.first], names[met.second]
            wins, draws, losses = cross[first].get(second, (0, 0, 0))
            results = [wins + met.wins * sets, draws + met.draws * sets, losses + met.losses * sets]
            cross[first][second] = results
            cross[second][first] = results[::-1]
    return cross


def _standing(name: str, totals: Totals, rating: Rating, results: Iterable[list[int]]) -> Standing:
    wins, draws, losses = map(sum, zip((0, 0, 0), *results, strict=True))
    return Standing(
        place=0,
        name=name,
        games=totals.games,
        wins=wins,
        draws=draws,
        losses=losses,
        score=round(totals.score / max(totals.games, 1), 6),
        elo=round(rating.elo),
        elo_low=round(rating.low),
        elo_high=round(rating.high),
        rank_best=rating.best_rank,
        rank_worst=rating.worst_rank,
        group=rating.group,
        forfeits={kind: totals.forfeits.get(kind, 0) for kind in FAULTS},
        mean_cpu=round(totals.mean_cpu, 6),
        max_cpu=totals.slowest,
        corrections=totals.corrections,
        replaced_moves=sum(totals.replaced.values()),
        uses_agents=totals.uses_agents,
    )


def _points(totals: Totals, scale: int) -> tuple[float, float, float]:
    """The mean points a deal, and its 95% interval by Student's t over the sets."""
    mean, margin = totals.points / totals.games, float(scale)
    if totals.sets > 1:
        variance = max(totals.squares / totals.sets - mean**2, 0) / (totals.sets - 1)
        margin = t_95(totals.sets - 1) * math.sqrt(variance)
    low = max(mean - margin, 0)
    high = min(mean + margin, max(mean, scale))
    return round(mean, 2), round(low, 2), round(high, 2)
