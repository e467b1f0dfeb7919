"""Grading, from a download or a league to the sheets and the feedback."""

import base64
import csv
import datetime
import re
import shutil
import venv
import zlib
from pathlib import Path

import pytest
from helpers import ROOT, needs_sandbox, records, run_arena, write

import arena
from arena.league.grading.config import GradingConfig
from arena.league.grading.grade import grade
from arena.league.league import create_league, set_deadline
from arena.league.submitting import submit, withdraw
from arena.league.tokens import issue_tokens
from arena.tournament.executors import open_executor
from arena.tournament.run import Progress

pytestmark = needs_sandbox
GAME = "isolation:rows=5,cols=5"


def bot(style, says=""):
    return f"""
        import random
        def choose(turn):
            print({says!r})
            return random.Random(f"{style}{{turn.history}}").choice(turn.legal)
    """


def graded(source="class", roster=None, test=None, again=(), progress=None, **keys):
    tests = [{"name": "one", "against": "greedy", "score": 0.5} | (test or {})]
    keys = {"game": GAME, "games": 4, "time": "2s", "analysed_games": 0, "tests": tests} | keys
    roster = roster and write("class.csv", roster)
    options = {"again": again, "progress": progress, "workers": 1}
    grades = grade(GradingConfig(**keys), Path(source), Path("marks"), roster, **options)
    return {mark.team: mark for mark in grades.marks}


def sheet(name="grades"):
    with open(f"marks/{name}.csv", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def games_of(team, test="one"):
    return [record for record in records(f"marks/tests/{test}") if team in record.seats]


def test_a_download_becomes_a_sheet_with_a_row_for_everyone():
    for name, source in {
        "doejane_201_9001_bot.py": bot(1),
        "latecomer_LATE_202_9002_bot-1.py": bot(2),
        "typo_203_9003_bot.py": "def choose(turn)\n",
        "crash_204_9004_bot.py": "def choose(turn):\n    raise KeyError('oops')\n",
        "essay_205_9005_report.pdf": "%PDF",
        "stranger_206_9006_bot.py": bot(3),
    }.items():
        write(f"canvas/{name}", source)
    write(
        "class.csv",
        "Team;Student;ID\n=1+1;Jane Doe;\n=1+1;Al;77\nlate;;202\ntypo\ncrash\nessay\nabsent\n",
    )
    write(
        "grading.toml",
        f"""
        game = "{GAME}"
        games = 2
        time = "2s"
        tests = [
            {{name = "any", against = "random", score = 0, points = 2.5}},
            {{name = "all", against = "alphabeta", score = 1, games = 6, points = 4}},
        ]
        """,
    )
    shown = run_arena("grade", "grading.toml", "canvas", "--roster", "class.csv", "--workers", 1)
    rows = sheet()
    assert [[row[key] for key in ("team", "status", "late", "points")] for row in rows] == [
        ["'=1+1", "graded", "no", "2.5"],
        ["late", "graded", "yes", "2.5"],
        ["typo", "rejected", "no", "0"],
        ["crash", "rejected", "no", "0"],
        ["essay", "rejected", "no", "0"],
        ["absent", "missing", "no", "0"],
        ["stranger", "graded", "no", "2.5"],
    ]
    for row, cause in zip(rows[2:5], ["SyntaxError", "KeyError: 'oops'", "no bot"], strict=True):
        assert cause in row["reason"]
    won = [record.scores[record.seats.index("late")] for record in games_of("late", "all")]
    assert (len(won), float(rows[1]["all_score"])) == (6, pytest.approx(sum(won) / 6, abs=1e-4))
    assert re.search(r"Not matched.*\n  stranger\n", shown.stdout)
    assert "alphabeta:nodes=10000" in shown.stdout
    assert [list(row.values()) for row in sheet("students")[:2]] == [
        ["Jane Doe", "", "201", "'=1+1", "graded", "no", "2.5"],
        ["Al", "77", "", "'=1+1", "graded", "no", "2.5"],
    ]
    assert len(list(Path("marks/feedback").iterdir())) == 7


@pytest.mark.parametrize(
    ("game", "against"),
    [
        (GAME, "mcts:simulations=30"),
        ("isolation:players=3", "random"),
        ("jass", "random"),
        ("sudoku", None),
    ],
)
def test_copies_of_a_bot_that_uses_chance_play_the_very_same_games(game, against):
    for team in "ab":
        write(f"class/{team}.py", f"# {team}\ndef choose(turn): return turn.rng.choice(turn.legal)")
    marks = graded(game=game, games=6, test={"against": against})
    first, second = ([(r.start, r.actions, r.seats.index(t)) for r in games_of(t)] for t in "ab")
    assert first == second
    assert len({str(each) for each in first}) == 6
    assert marks["a"].tests == marks["b"].tests
    scores = [record.scores[record.seats.index("a")] for record in games_of("a")]
    assert marks["a"].tests["one"].score == pytest.approx(sum(scores) / 6, abs=1e-4)


class Counting(Progress):
    def __init__(self, stop_after=None):
        self.teams, self._stop_after = [], stop_after

    def finished(self, record):
        self.teams += [name for name in record.seats if "house" not in name]
        if len(self.teams) == self._stop_after:
            raise KeyboardInterrupt


def test_grading_again_plays_only_what_is_missing():
    def played(**keys):
        graded(progress=(progress := Counting()), **keys)
        return "".join(sorted(progress.teams))

    for team in "ab":
        write(f"class/{team}.py", bot(team))
    with pytest.raises(KeyboardInterrupt):
        graded(progress=Counting(stop_after=3))
    assert len(played()) == 5
    starts = [record.actions[:2] for record in games_of("b")]
    write("class/b.py", bot("new"))
    shutil.move("class", "second")
    assert played(source="second") == "bbbb"
    assert [record.actions[:2] for record in games_of("b")] == starts * 2
    assert played(source="second", games=6, test={"score": 0.1}, again=["A"]) == "aaaaaabb"
    assert played(source="second", games=2, test={"against": "random"}) == "aabb"
    assert len(records("marks/tests/one~1")) == 20


def test_only_copies_are_named_and_not_the_starter_code():
    for team, style in {"a": 1, "b": 1, "c": 2, "d": 0, "e": 0}.items():
        write(f"class/{team}.py", bot(style, says=team))
    for team in "fg":
        write(f"class/{team}.py", (ROOT / "arena/bots/template.py").read_text() + f"# {team}")
    marks = graded(games=8, seed=1, starter=str(write("starter.py", bot(0))))
    assert {t: m.same_moves_as for t, m in marks.items() if m.same_moves_as} == {
        "a": ["b"],
        "b": ["a"],
    }


def test_two_bots_that_make_no_mistake_are_not_named():
    solver = """
        def solve(state):
            if state.is_over:
                return state.scores()[0] == 1
            return any(solve(after(state, action)) for action in state.legal_actions()[:4] if action // 4 == state.legal_actions()[0] // 4)
        def after(state, action):
            child = state.copy()
            child.play(action)
            return child
        def choose(turn):
            return next(a for a in turn.legal[::{}] if solve(after(turn.sample(), a)))
    """
    for team, step in {"a": 1, "b": 1, "c": -1}.items():
        write(f"class/{team}.py", solver.format(step))
    marks = graded(game="sudoku:box=2x2", time="20s", seed=1, test={"against": None})
    assert [(mark.tests["one"].score, mark.same_moves_as) for mark in marks.values()] == [
        (1, [])
    ] * 3


def test_feedback_shows_a_teams_own_losses_and_nothing_of_anyone_else(page):
    for team in ("red", "blue", "green"):
        write(f"class/{team}.py", bot(team == "green", says=f"<b>secret of {team}</b>"))
    house = "alphabeta:depth=8"
    marks = graded(games=6, seed=1, analysed_games=6, test={"against": house})
    assert marks["red"].same_moves_as == ["blue"]
    path = Path("marks/feedback/red.html")
    text = path.read_text()
    data = zlib.decompress(base64.b64decode(re.search(r'id="data">(.*?)<', text)[1])).decode()
    assert "secret of red" in data
    assert not re.search(r'of (blue|green)|[">](blue|green)["<]|"seed"', text + data)
    page.goto(path.absolute().as_uri())
    lost = [r for r in games_of("red") if r.scores[r.seats.index("red")] == 0]
    assert page.locator("[data-game]").count() == len(lost) > 0
    page.locator("p", has_text="red was winning until").locator("[data-game]").last.click()
    assert re.search(r"red: (\w+).*\1 loses; \w+ wins", page.locator("#caption").text_content())
    assert "<b>secret of red</b>" in page.locator("#output").text_content()


def test_a_team_gets_the_libraries_of_its_own_environment():
    venv.create("env")
    write(next(Path("env").glob("lib/*/site-packages")) / "rare.py", "")
    for team in "ab":
        write(f"class/{team}.py", "import rare\ndef choose(turn): return turn.legal[0]")
    marks = graded(roster="team,python\na,env\nb,\n", games=2)
    assert (marks["a"].status, marks["b"].status) == ("graded", "rejected")
    assert "rare" in marks["b"].reason


def test_a_league_is_graded_as_it_stood_at_its_deadline():
    league = Path("league")
    create_league(league, arena.Config(game=GAME, time="2s"))
    issue_tokens(league, ["silent"])
    with open_executor(1, None) as executor:
        for team, day in [("a", 1), ("a", 20), ("b", 1), ("b", 20), ("c", 20), ("d", 20), ("e", 1)]:
            received = datetime.datetime(2020, 1, day).astimezone()
            submit(league, str(write("bot.py", bot(1, f"day {day}"))), team, received, executor)
        with pytest.raises(arena.InputError):
            submit(league, str(write("bot.py", "def choose(turn): 1 / 0")), "f", None, executor)
    withdraw(league, "e")
    set_deadline(league, "2020-01-10")
    set_deadline(league, "2020-01-25", "b")
    roster = "team,deadline\nA\nB\nC\nD,2020-01-20\nE,2999-01-01\nF\nsilent\n"
    marks = graded(league, roster, games=2)
    assert [(mark.status, mark.late) for mark in marks.values()] == [
        *[("graded", is_late) for is_late in (False, False, True, False)],
        ("rejected", False),
        ("rejected", True),
        ("missing", False),
    ]
    assert "ZeroDivisionError" in marks["F"].reason
    assert ["".join(games_of(team)[0].logs).split()[1] for team in "AB"] == ["1", "20"]


def test_a_download_keeps_its_ids_and_late_marks_in_a_league():
    league = Path("league")
    create_league(league, arena.Config(game=GAME, time="2s"))
    write("canvas/ada_201_9001_bot.py", bot(1))
    write("canvas/ben_LATE_202_9002_bot.py", bot(2))
    write("canvas/cem_LATE_203_9003_report.pdf", "%PDF")
    write("canvas/dan_LATE_204_9004_bot.py", bot(4))
    run_arena("submit", "canvas", "--league", league, status=1)
    write("excused/dan_204_9004_bot.py", bot(4))
    submit(league, "excused/dan")
    submit(league, str(write("upload/ada_201_9001_bot.py", bot(5))), "eve", origin="the site")
    graded(league, "team,id\nred,201\nblue,202\ncem\ndan\neve\n", games=2)
    assert [[row[key] for key in ("team", "platform_id", "status", "late")] for row in sheet()] == [
        ["red", "201", "graded", "no"],
        ["blue", "202", "graded", "yes"],
        ["cem", "203", "rejected", "yes"],
        ["dan", "204", "graded", "no"],
        ["eve", "", "graded", "no"],
    ]


def test_with_no_time_a_class_is_graded_on_its_courses_clock():
    source = """
        import time
        from jass.agents.agent_random_schieber import AgentRandomSchieber
        class Mine(AgentRandomSchieber):
            is_first = True
            def action_play_card(self, obs):
                until = time.process_time() + 0.3 * self.is_first
                while time.process_time() < until: self.is_first = False
                return super().action_play_card(obs)
    """
    pytest.importorskip("jass.agents.agent")
    write("class/red/mine.py", source)
    write("class/blue/bot.py", bot(1))
    graded(game="jass", games=2, time=None, test={"against": "random"})
    assert [row["one_faults"] for row in sheet()] == ["0", "0"]
    assert "at 10s" in Path("marks/feedback/blue.html").read_text()


def test_members_who_hand_in_different_bots_are_not_chosen_between():
    for name, style in {"Al_1": 1, "Bo_2": 1, "Cy_3": 1, "Di_4": 2}.items():
        write(f"class/{name}_assignsubmission_file/bot.py", bot(style))
    marks = graded(roster="team,student\nx,Al\nx,Bo\ny,Cy\ny,Di\n", games=2)
    assert (marks["x"].status, marks["y"].status) == ("graded", "rejected")
    assert "Keep one of: Cy, Di" in marks["y"].reason


def test_a_sheet_that_is_not_ours_is_not_overwritten():
    write("class/a.py", bot(1))
    write("marks/grades.csv", "mine")
    with pytest.raises(arena.InputError, match="no grading"):
        graded()
    with pytest.raises(arena.InputError, match="is inside"):
        graded(".")
    assert Path("marks/grades.csv").read_text() == "mine"
