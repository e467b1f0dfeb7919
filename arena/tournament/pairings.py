"""Who meets whom. A format is a series of stages, each a list of pairings of entrants."""

import contextlib
import itertools
import math
from collections import Counter
from collections.abc import Generator, Iterable

from arena.config.settings import Settings
from arena.stats.tally import Tally
from gamekit.errors import InputError

Seating = tuple[int, ...]
Stages = Generator[list[Seating], list[float], list[float]]
"""Yields a stage's pairings, and is sent the first entrant's share of the results at each. Returns
each entrant's points, if the format ranks by something other than the ratings."""

MAX_PAIRINGS = 500_000
TIE_BREAKS = 5
_PAIRING_STEPS = 100_000


def stages(settings: Settings, teams: int) -> Stages:
    """Check that the format suits the field, and lay it out."""
    count, name = len(settings.entrants), settings.format
    if count < teams:
        raise InputError(f"{settings.game} needs at least {teams} entrant(s), but got {count}.")
    if settings.sprt and (count != 2 or teams > 2 or name not in ("round-robin", "gauntlet")):
        raise InputError("--sprt compares two entrants, in a round robin of a two-sided game.")
    if settings.rounds and name != "swiss":
        raise InputError("--rounds belongs to --format swiss.")
    if name in ("swiss", "knockout"):
        if teams > 2 or count < 2:
            raise InputError(
                f"a {name} needs two entrants or more, and a game of one or two sides."
            )
        return swiss(count, _swiss_rounds(settings)) if name == "swiss" else knockout(count)
    if name == "gauntlet":
        if count < 2:
            raise InputError("a gauntlet needs two entrants or more.")
        rivals = itertools.combinations(range(1, count), max(teams, 2) - 1)
        return single_stage(limited((0, *others) for others in rivals))
    # With one seat, everyone plays each puzzle once, and all are compared on it.
    return single_stage(
        limited(itertools.combinations(range(count), count if teams == 1 else teams))
    )


def games_planned(
    settings: Settings, teams: int, laid: list[Seating], *, is_league: bool = False
) -> int:
    """How many games the present entrants play in all, given the pairings `laid` so far.

    A knockout's tie-breaks count from when they are laid.
    """
    count, size = sum(entrant.active for entrant in settings.entrants), max(teams, 2)
    if settings.format == "swiss":
        pairings = _swiss_rounds(settings) * (count // 2)
    elif settings.format == "knockout":
        pairings = count - 1 + len(laid) - len(set(laid))
    elif settings.format == "gauntlet":
        pairings = math.comb(max(count - 1, 0), size - 1)
    elif teams == 1 and not is_league:
        pairings, size = 1, count
    else:
        pairings = math.comb(count, size)
    return pairings * size * (settings.games // teams)


def points_so_far(settings: Settings, tallies: list[Tally]) -> list[float]:
    """Each entrant's points in a Swiss or a knockout, from the stages that are complete."""
    if settings.format not in ("swiss", "knockout"):
        return []
    count, sets = len(settings.entrants), settings.games // settings.teams
    points, stored = [0.0] * count, iter(tallies)
    is_swiss = settings.format == "swiss"
    plan = swiss(count, _swiss_rounds(settings), points) if is_swiss else knockout(count, points)
    with contextlib.suppress(StopIteration):
        stage = next(plan)
        while True:
            played = list(itertools.islice(stored, len(stage)))
            if [tuple(tally.entrants) for tally in played if tally.sets == sets] != stage:
                break
            stage = plan.send([tally.share() for tally in played])
    return points


def byes(settings: Settings, laid: list[Seating]) -> Counter[int]:
    """By entrant, the rounds of a Swiss or a knockout that it was given without a match."""
    count = len(settings.entrants)
    if settings.format == "knockout":
        return Counter(range(len(seeding(count)) - count))
    if settings.format != "swiss":
        return Counter()
    rounds = len(laid) // (count // 2)
    return Counter(dict.fromkeys(range(count), rounds)) - Counter(itertools.chain(*laid))


def _swiss_rounds(settings: Settings) -> int:
    return settings.rounds or math.ceil(math.log2(len(settings.entrants)))


def limited(pairings: Iterable[Seating]) -> list[Seating]:
    """The pairings as a list, or an `InputError` if there are too many."""
    listed = list(itertools.islice(pairings, MAX_PAIRINGS + 1))
    if len(listed) > MAX_PAIRINGS:
        raise InputError(f"this field makes more than the limit of {MAX_PAIRINGS:,} pairings.")
    return listed


def single_stage(pairings: list[Seating]) -> Stages:
    yield pairings
    return []


def swiss(count: int, rounds: int, points: list[float] | None = None) -> Stages:
    """Entrants with like points meet. A match gives 1, ½ or 0, and a bye 1.

    `points` is kept up to date round by round, as it is by `knockout`.
    """
    points, byes = points or [0.0] * count, [0] * count
    met: set[frozenset[int]] = set()
    for _ in range(rounds):
        order = sorted(range(count), key=lambda entrant: -points[entrant])
        pairings, resting = _swiss_round(order, byes, met)
        if resting is not None:
            byes[resting] += 1
            points[resting] += 1
        shares = yield pairings
        for (first, second), share in zip(pairings, shares, strict=True):
            result = 0.5 if share == 0.5 else float(share > 0.5)
            points[first] += result
            points[second] += 1 - result
            met.add(frozenset((first, second)))
    return points


def _swiss_round(
    order: list[int], byes: list[int], met: set[frozenset[int]]
) -> tuple[list[Seating], int | None]:
    """The bye goes to the lowest entrant, of those with fewest, that leaves no rematch."""
    due = [entrant for entrant in reversed(order) if byes[entrant] == min(byes)]
    for resting in due if len(order) % 2 else [None]:
        playing = [entrant for entrant in order if entrant != resting]
        if (pairings := _pair_off(playing, met)) is not None:
            return pairings, resting
    met.clear()  # rematches cannot be avoided, so a new cycle begins
    return _swiss_round(order, byes, met)


def _pair_off(order: list[int], met: set[frozenset[int]]) -> list[Seating] | None:
    """Give each entrant, from the top, the nearest opponent that is new and leaves a pairing."""
    choices: list[tuple[list[int], int]] = []  # who was waiting, and which of them was chosen
    waiting, first_try = order, 1
    for _ in range(_PAIRING_STEPS):
        if not waiting:
            return [(those[0], those[chosen]) for those, chosen in choices]
        tries = range(first_try, len(waiting))
        chosen = next((i for i in tries if frozenset((waiting[0], waiting[i])) not in met), None)
        if chosen:
            choices.append((waiting, chosen))
            waiting = waiting[1:chosen] + waiting[chosen + 1 :]
            first_try = 1
        elif choices:
            waiting, chosen = choices.pop()
            first_try = chosen + 1
        else:
            break
    return None


def seeding(count: int) -> list[int]:
    """A bracket from top to bottom. Whoever meets a number from `count` up has a bye.

    >>> seeding(6)
    [0, 7, 3, 4, 1, 6, 2, 5]
    """
    bracket = [0]
    while len(bracket) < count:
        bracket = [seed for top in bracket for seed in (top, 2 * len(bracket) - 1 - top)]
    return bracket


def knockout(count: int, points: list[float] | None = None) -> Stages:
    """Seeds are the order of entry. A level match is played again, and at last the seed decides."""
    bracket, points = seeding(count), points or [0.0] * count  # a point for each round survived
    while len(bracket) > 1:
        pairs = [tuple(sorted(pair)) for pair in zip(bracket[::2], bracket[1::2], strict=True)]
        winners = {pair: pair[0] for pair in pairs}
        level = [pair for pair in pairs if pair[1] < count]  # the others have a bye
        for _ in range(1 + TIE_BREAKS):
            shares = dict(zip(level, (yield level), strict=True))
            winners |= {pair: pair[1] for pair in level if shares[pair] < 0.5}
            if not (level := [pair for pair in level if shares[pair] == 0.5]):
                break
        bracket = list(winners.values())
        for entrant in bracket:
            points[entrant] += 1
    return points
