"""Rosters, matching, and the arithmetic of marks."""

import datetime
import random
from pathlib import Path

import numpy as np
import pytest
from helpers import write

import arena
from arena.bots.submissions.hand_ins import HandIn
from arena.league.grading.config import read_grading_config
from arena.league.grading.likeness import alike_pairs
from arena.league.grading.matching import match_roster
from arena.league.grading.results import CHOICE
from arena.league.grading.roster import read_roster
from arena.league.grading.scores import score_of


def roster(text):
    Path("class.csv").write_bytes(text.encode())
    return read_roster(Path("class.csv"))


@pytest.mark.parametrize(
    "text",
    [
        'team,student,id,deadline\nred,"Doe, Jane",7,2030-01-31\nRed,Jo,8,\nblue,,,\n',
        "\ufeffsep=;\r\nClass list;;\r\n\r\nID;Team ;E-mail;STUDENT;Deadline;\r\n7;red;x;Doe, Jane;31.01.2030;\r\n;;;;;\r\n8;red;y;Jo\r\n;blue\r\n",
        "Team\nteam\tstudent\tid\tdeadline\nred\tDoe,  Jane\t7\t1/31/2030\nred\tJo\t8\nblue",
    ],
)
def test_a_roster_is_read_as_spreadsheets_save_it(text):
    red, blue = roster(text)
    assert [(each.name, each.id) for each in red.students] == [("Doe, Jane", "7"), ("Jo", "8")]
    assert (red.name, red.deadline.date(), blue.name) == ("red", datetime.date(2030, 1, 31), "blue")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("group,student\n1,Jo\n", 'no header with "team"'),
        ("team,student\nred,Jo\n,Al\n", "line 3: it names no team"),
        ("team,student\nred,Doe, Jane\n", "line 2: it has more cells"),
        ("team,id\nred,7\nblue,007\n", "line 3: the id 007 is also in the team red"),
        ("team,deadline\nred,1/2/2030\n", "line 2: the deadline has two readings"),
        ("team,deadline\nred,2030-01-01\nred,2030-01-02\n", "another deadline"),
        ("team,python\nred,nowhere\n", "not a Python environment"),
        ('team\n"red\nblue\n', "not a CSV file"),
    ],
)
def test_a_roster_in_doubt_is_refused_with_its_line(text, cause):
    with pytest.raises(arena.InputError, match=cause):
        roster(text)


@pytest.mark.parametrize(
    ("handed", "teams"),
    [
        ([("Whoever", "7")], ["red"]),
        ([("doejane", "900")], ["red"]),
        ([("Müller, Jörg", "901"), ("TEAM-3", ""), ("s12", "")], ["red", "Team 3", "blue"]),
        ([("Jane Do", "900")], [None]),
        ([("Li Wei", "900")], [None]),  # two students have that name
        ([("Li Wei", "20")], ["blue"]),
        ([("Jane Doe", "20")], [None]),  # another team's id
        ([("Jane Doe", "900"), ("Jane Doe", "901")], [None, None]),
        ([("Jane Doe", "900"), ("Jane Doe", "7")], [None, "red"]),
    ],
)
def test_a_hand_in_is_matched_by_id_or_name_and_never_by_a_guess(handed, teams):
    listed = roster(
        "team,student,id\nred,Jane Doe,007\nred,Jorg Muller,8\nblue,Li Wei,20\nblue,Al,S12\nTeam 3,Li Wei,21\n"
    )
    hand_ins = [HandIn(name, name * bool(n), n, False, Path(), []) for name, n in handed]
    places = match_roster(hand_ins, listed)
    assert [None if isinstance(each, str) else each.team.name for each in places] == teams


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('game = "isolation"', "1 to 50 tests"),
        ('game = "isolation"\n[[tests]]\nname = "a"\nscore = 70', "test 1: score cannot be 70"),
        ('game = "isolation"\n[[tests]]\nname = "../a"\nscore = 1', "cannot be a name"),
        ('[[tests]]\nname = "a"\nscore = 1', "has no game"),
        ('game = "go"\ntests = [{name = "a", score = 1}, {name = "A", score = 1}]', "two tests"),
        ('game = "go"\n[[tests]]\nname = "a"\nscore = 1\nagaints = "x"', 'mean "against"'),
    ],
)
def test_a_mistake_in_the_config_is_named(text, cause):
    with pytest.raises(arena.InputError, match=cause):
        read_grading_config(str(write("grading.toml", text)))


def test_independent_games_get_wilsons_interval():
    # Newcombe (1998) gives 0 to 0.1611 for 0 successes in 20.
    assert score_of([0.0] * 20, 2) == pytest.approx((0, 0, 0.1611), abs=1e-4)


@pytest.mark.parametrize("mean", [0.5, 0.8])
@pytest.mark.parametrize("kind", ["independent", "decided by the start", "shares"])
def test_intervals_hold_the_true_score_about_19_times_in_20(kind, mean):
    rng = random.Random(1)

    def one_set():
        if kind == "shares":
            luck = rng.uniform(-0.1, 0.1)
            return [mean + sign * luck + rng.uniform(-0.1, 0.1) for sign in (1, -1)]
        first, second = (float(rng.random() < mean) for _ in range(2))
        return [first, second if kind == "independent" else first]

    matches = ([score for _ in range(20) for score in one_set()] for _ in range(1000))
    scores = [score_of(match, 2, are_shares=kind == "shares") for match in matches]
    assert 0.93 <= np.mean([each.low <= mean <= each.high for each in scores]) <= 0.99


def test_moves_that_much_of_the_class_makes_are_no_sign_of_copying():
    def choices(style):
        return np.array([(n, 100 * n + style, 0, 0) for n in range(20)], CHOICE)

    styles = [1, 0, 0, 0, 0, 0, 2, 2, 1, 3, 1, 4]
    pairs = alike_pairs({f"t{n}": choices(style) for n, style in enumerate(styles)})
    assert [pair[:2] for pair in pairs] == [
        ("t0", "t8"),
        ("t0", "t10"),
        ("t6", "t7"),
        ("t8", "t10"),
    ]
