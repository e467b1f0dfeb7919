"""Teams whose bots choose the same moves where the rest of the class does not.

Good bots agree on good moves, so, as with a written exam, only a shared mistake makes a lead.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np

from arena.league.grading.exam import Exam
from arena.league.grading.results import CHOICE, Result, Results

FEWEST_RARE_MOVES = 8
LEAST_AGREEMENT = 0.8
_FEW_TEAMS, _MANY_TEAMS = 3, 20
_GAMES_SEARCHED_FOR_A_MISTAKE = 10


def same_moves(
    exams: Sequence[Exam],
    results: Results,
    play_starter_code: Callable[[], Results],
    workers: int | None,
) -> dict[str, list[str]]:
    """For each team, those that play like it. Whoever plays like the starter code is left out."""
    choices = {name: _choices(own) for name, own in results.items()}
    pairs = list(alike_pairs({name: own for name, own in choices.items() if len(own)}))
    starters = list(map(_choices, play_starter_code().values())) if pairs else []
    unchanged = {
        name
        for name in {name for pair in pairs for name in pair[:2]}
        if any(agreement(choices[name], starter) >= LEAST_AGREEMENT for starter in starters)
    }
    pairs = [pair for pair in pairs if unchanged.isdisjoint(pair[:2])]
    shared: dict[str, np.ndarray] = {}
    for first, _, moves in pairs:
        shared[first] = np.union1d(shared.get(first, moves), moves)
    mistakes = {move for exam in exams for move in _mistakes(exam, results, shared, workers)}
    alike: dict[str, list[str]] = defaultdict(list)
    for first, second, moves in pairs:
        if not mistakes.isdisjoint(moves.tolist()):
            alike[first].append(second)
            alike[second].append(first)
    return alike


def _choices(results: dict[str, Result]) -> np.ndarray:
    return np.concatenate([np.empty(0, CHOICE), *(each.choices for each in results.values())])


def _mistakes(
    exam: Exam, results: Results, moves: dict[str, np.ndarray], workers: int | None
) -> Iterator[int]:
    """Those of each team's `moves` that the analysis calls mistakes. Lost games come first."""
    by_game: dict[int, np.ndarray] = {}
    for name, own in moves.items():
        result = results[name].get(exam.test.name, Result())
        made, lost = result.choices[np.isin(result.choices["move"], own)], set(result.lost)
        ids = sorted(set(made["game"].tolist()), key=lambda n: (n not in lost, n))
        by_game |= {n: made[made["game"] == n] for n in ids[:_GAMES_SEARCHED_FOR_A_MISTAKE]}
    for analysis in exam.analyses(list(by_game), workers):
        plies = [verdict.ply for verdict in analysis.verdicts if verdict.better is not None]
        made = by_game[analysis.id]
        yield from made["move"][np.isin(made["ply"], plies)].tolist()


def agreement(first: np.ndarray, second: np.ndarray) -> float:
    """Of the positions in which both had a choice, the share in which they chose alike."""
    met, alike = (
        len(np.intersect1d(first[key], second[key], assume_unique=True))
        for key in ("position", "move")
    )
    return alike / max(met, 1)


def alike_pairs(choices: Mapping[str, np.ndarray]) -> Iterator[tuple[str, str, np.ndarray]]:
    """Pairs that nearly always agree, each with the rare moves that the two share.

    A move is rare if at most a third of the class made it. The cap on that number keeps the work
    linear in the size of the class.
    """
    names, count = list(choices), len(choices)
    if count < _FEW_TEAMS:
        return
    most = min(max(count // 3, _FEW_TEAMS), _MANY_TEAMS, count - 1)
    sizes = [len(own) for own in choices.values()]
    moves = np.concatenate([own["move"] for own in choices.values()])
    _, columns, makers = np.unique(moves, return_inverse=True, return_counts=True)
    is_rare = makers[columns] <= most
    rare = np.split(is_rare, np.cumsum(sizes)[:-1])
    teams = np.repeat(np.arange(count), sizes)[is_rare]
    for (row, column), number in sorted(_shared_moves(teams, moves[is_rare], most).items()):
        first, second = choices[names[row]], choices[names[column]]
        if number >= FEWEST_RARE_MOVES and agreement(first, second) >= LEAST_AGREEMENT:
            both = np.intersect1d(first["move"][rare[row]], second["move"], assume_unique=True)
            yield names[row], names[column], both


def _shared_moves(teams: np.ndarray, moves: np.ndarray, most: int) -> Counter[tuple[int, int]]:
    """How many moves each pair of teams shares. `teams[i]`, which ascends, made `moves[i]`.

    At most `most` teams made any one move, so sorting by move puts them that close together.
    """
    order = np.argsort(moves, kind="stable")
    teams, moves = teams[order], moves[order]
    shared = Counter[tuple[int, int]]()
    for gap in range(1, most):
        same = moves[:-gap] == moves[gap:]
        shared.update(zip(teams[:-gap][same].tolist(), teams[gap:][same].tolist(), strict=True))
    return shared
