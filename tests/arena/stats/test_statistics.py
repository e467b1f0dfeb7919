"""Ratings and the sequential test, against reference values and simulations of known strengths."""

import itertools
import json
import math

import numpy as np
import pytest
from helpers import DATA
from scipy import stats
from scipy.optimize import minimize

from arena.stats.quantiles import t_95
from arena.stats.ratings import fit_ratings
from arena.stats.sprt import Sprt, match_statistics
from arena.stats.tally import Meeting

REFERENCE = json.loads((DATA / "elo_sprt.json").read_text())
TOLERANCE = REFERENCE["tolerance"]


def expected_score(lead):
    return 1 / (1 + 10 ** (-lead / 400))


def test_students_t_equals_scipys():
    degrees = [1, 2, 3, 9, 30, 999, 5_000_000]
    assert [*map(t_95, degrees)] == pytest.approx(stats.t.ppf(0.975, degrees), rel=1e-9)


@pytest.mark.parametrize("case", REFERENCE["elo"])
def test_match_statistics_equal_the_reference(case):
    found = match_statistics(case["counts"])
    ours = (
        found.score,
        found.elo,
        found.elo_low,
        found.elo_high,
        found.los,
        found.nelo,
        found.nelo_half_width,
    )
    keys = "score", "elo", "elo_lo", "elo_hi", "los", "nelo", "nelo_half_width"
    assert ours == pytest.approx([case[key] for key in keys], abs=TOLERANCE)


@pytest.mark.parametrize("case", REFERENCE["sprt"])
def test_log_likelihood_ratios_equal_the_reference(case):
    verdict = Sprt(elo0=case["elo0"], elo1=case["elo1"], model=case["model"]).test(case["counts"])
    assert (verdict.llr, verdict.decision) == (
        pytest.approx(case["llr"], abs=TOLERANCE),
        case["decision"],
    )


@pytest.mark.parametrize("case", REFERENCE["sprt_bounds"])
def test_bounds_equal_the_reference(case):
    verdict = Sprt(alpha=case["alpha"], beta=case["beta"]).test([0] * 5)
    assert (verdict.lower, verdict.upper) == pytest.approx(
        (case["lower"], case["upper"]), abs=TOLERANCE
    )


@pytest.mark.parametrize("model", ["logistic", "normalized"])
@pytest.mark.parametrize(("truth", "error"), [(0, "H1"), (100, "H0")])
def test_sprt_keeps_its_error_rates(truth, error, model):
    sprt, rng, errors, runs = Sprt(elo0=0, elo1=100, model=model), np.random.default_rng(1), 0, 300
    # For a coin, normalized Elo is the lead over a half in standard deviations, times 800 / ln 10.
    lead = truth * math.log(10) / 800
    chance = expected_score(truth) if model == "logistic" else (1 + lead / math.hypot(1, lead)) / 2
    for _ in range(runs):
        counts = [0] * 5
        while (decision := sprt.test(counts).decision) == "continue":
            counts[2 * rng.binomial(2, chance)] += 1
        errors += decision == error
    assert errors / runs < 0.05 + 2 * math.sqrt(0.05 * 0.95 / runs)


def simulate(rng, strengths, schedule, kind):
    """`kind` says how the two games of a set are related."""
    meetings = []
    for (first, second), games in schedule.items():
        p = expected_score(strengths[first] - strengths[second])
        room = min(p, 1 - p)
        chances = {
            "independent": [(1 - p) ** 2, 2 * p * (1 - p), p * p],
            "one result": [1 - p, 0, p],  # as in a Jass deal
            "openings decide": [1 - p - 0.85 * room, 1.7 * room, p - 0.85 * room],
        }[kind]
        counts = rng.multinomial(games // 2, chances)
        meetings += [
            (Meeting(first, second, wins, 0, 2 - wins), n) for wins, n in enumerate(counts) if n
        ]
    return meetings


def everyone(count, games):
    return dict.fromkeys(itertools.combinations(range(count), 2), games)


SCHEDULES = {
    "two at 10": everyone(2, 10),
    "six at 10": everyone(6, 10),
    "six at 200": everyone(6, 200),
    "a gauntlet": {(0, rival): 20 for rival in range(1, 6)},
    "uneven": {(0, 1): 200, (1, 2): 10, (2, 3): 40, (3, 4): 10, (4, 5): 100, (0, 3): 4, (5, 2): 20},
}


@pytest.mark.parametrize("kind", ["independent", "one result", "openings decide"])
@pytest.mark.parametrize("name", SCHEDULES)
def test_intervals_cover_the_truth_and_are_not_needlessly_wide(name, kind):
    rng, schedule = np.random.default_rng(1), SCHEDULES[name]
    count, covered, ranked, errors, widths = max(map(max, schedule)) + 1, [], [], [], []
    for _ in range(2400 // count):
        truth = rng.normal(0, 200, count)
        truth -= truth.mean()
        for rating, true in zip(
            fit_ratings(
                count, simulate(rng, truth, schedule, kind), one_result_a_set=kind == "one result"
            ),
            truth,
            strict=True,
        ):
            covered.append(rating.low <= true <= rating.high)
            ranked.append(rating.best_rank <= 1 + (truth > true).sum() <= rating.worst_rank)
            errors.append(abs(rating.elo - true))
            widths.append((rating.high - rating.low) / 2)
    assert min(np.mean(covered), np.mean(ranked)) >= 0.93
    assert np.mean(widths) < (1.7 if "10" in name else 1.4) * np.quantile(errors, 0.95)


def test_with_many_games_the_fit_is_the_plain_maximum_of_the_likelihood():
    wins = {(0, 1): (7000, 3000), (1, 2): (5500, 4500), (0, 2): (800, 200)}
    meetings = [
        (Meeting(*pair, 1 - lost, 0, lost), n[lost]) for pair, n in wins.items() for lost in (0, 1)
    ]

    def surprise(elos):
        leads = {pair: [0, *elos][pair[0]] - [0, *elos][pair[1]] for pair in wins}
        return -sum(
            won * math.log(expected_score(leads[pair]))
            + lost * math.log(expected_score(-leads[pair]))
            for pair, (won, lost) in wins.items()
        )

    expected = [0, *minimize(surprise, [0, 0], method="Nelder-Mead", tol=1e-6).x]
    assert [r.elo for r in fit_ratings(3, meetings, anchor=(0, 0))] == pytest.approx(
        expected, abs=0.1
    )


def lead_of(*sets):
    return fit_ratings(
        2, [(Meeting(0, 1, *results), count) for results, count in sets], anchor=(1, 0)
    )[0]


def test_classroom_results_stay_finite_and_honest():
    sweep = lead_of(((2, 0, 0), 5))
    near = lead_of(((2, 0, 0), 4), ((1, 0, 1), 1))
    level = lead_of(((0, 2, 0), 5))
    assert 0 < near.low < near.elo < sweep.elo < sweep.high < 2000
    assert sweep.low == pytest.approx(REFERENCE["ten_wins_of_ten"]["elo_lo"], abs=130)
    assert (sweep.best_rank, sweep.worst_rank, level.best_rank, level.worst_rank) == (1, 1, 1, 2)
    assert level.elo == 0
    assert level.low == pytest.approx(-level.high)
    assert level.high > 100


def test_unconnected_parts_are_told_apart_and_not_ranked_against_each_other():
    ratings = fit_ratings(5, [(Meeting(0, 1, 2, 0, 0), 50), (Meeting(2, 3, 1, 0, 1), 50)])
    assert [rating.group for rating in ratings] == [1, 1, 2, 2, 3]
    assert [(r.best_rank, r.worst_rank) for r in ratings] == [
        (1, 4),
        (2, 5),
        (1, 5),
        (1, 5),
        (1, 5),
    ]
    assert ratings[2].high - ratings[2].low > 1000
