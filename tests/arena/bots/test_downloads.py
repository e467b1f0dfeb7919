"""A class's download is read as it comes, and nobody in it is dropped in silence."""

import io
import json
import zipfile
from pathlib import Path

import pytest
from helpers import write

import arena
from arena.bots.submissions.downloads import hand_ins
from arena.bots.submissions.naming import team_names
from arena.config.entrants import resolve_entrants


def bot(number):
    return f"def choose(turn):\n    return turn.legal[{number}]\n"


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def notebook(*cells):
    return json.dumps({"cells": [{"cell_type": "code", "source": [cell]} for cell in cells]})


@pytest.fixture(params=["class", "class.zip"])
def download(request):
    def save(files):
        Path("class.zip").write_bytes(zipped(files))
        with zipfile.ZipFile("class.zip") as archive:
            archive.extractall("class")
        return request.param

    return save


def entered(*specs):
    """The number that each entrant's own code plays, by name; and who is left out."""
    left_out = {}
    config = arena.Config(game="isolation", agents=[*specs, "random"])
    entrants = resolve_entrants(config, arena.load_game("isolation"), Path("copies"), left_out)
    sources = {e.name: Path("copies", e.home, e.bot.file).read_text() for e in entrants[:-1]}
    return {name: int(text.split("legal[")[1][0]) for name, text in sources.items()}, left_out


MOODLE = {
    "A\u0308nne A_101_assignsubmission_file/bot.py": bot(1),
    "B, Ben_102_assignsubmission_file_/team02.zip": zipped({"team02/bot.py": bot(2)}),
    "Cleo_103_assignsubmission_file/agent.ipynb": notebook("%pip install numpy", bot(3)),
    "Dan_104_assignsubmission_file/agent.py": bot(4),
    "Dan_104_assignsubmission_onlinetext/onlinetext.html": "<p>hi</p>",
    "Dan_107_assignsubmission_file_agent.py": bot(7),
    "Eve_105_assignsubmission_file/report.pdf": "%PDF",
    "Flo_106_assignsubmission_file/bot.zip": "not a zip",
    "Gus_108_assignsubmission_onlinetext/onlinetext.html": "<p>sorry</p>",
}
CANVAS = {
    "anne_201_9001_bot.py": bot(1),
    "ben_LATE_202_10002_bot-1.py": bot(2),
    "ben_202_9002_bot.py": bot(0),
    "dan_204_9004_bot.py": "import helper\n" + bot(4),
    "dan_204_9005_helper-2.py": "",
    "dan_204_9008_part-1.csv": "",
    "eve_205_9006_team05.zip": zipped({"team05/bot.py": bot(5)}),
    "eve_205_9007_report.pdf": "%PDF",
    "flo_206_9009_bot.rar": "Rar!",
}


def test_moodle_names_entrants_after_students_and_says_who_has_no_bot(download):
    bots, left_out = entered(download(MOODLE))
    assert bots == {"Änne A": 1, "B, Ben": 2, "Cleo": 3, "Dan (104)": 4, "Dan (107)": 7}
    assert list(left_out) == ["Eve", "Flo", "Gus"]
    assert "no bot, only report.pdf" in left_out["Eve"]
    assert "cannot unpack" in left_out["Flo"]


def test_canvas_files_are_put_together_under_their_original_names(download):
    path = download(CANVAS)
    bots, left_out = entered(path)
    assert bots == {"anne": 1, "ben": 2, "dan": 4, "eve": 5}
    assert "Hand in a zip" in left_out["flo"]
    everyone = {each.team: each for each in hand_ins(Path(path), arena.load_game("isolation"))}
    assert [(each.team, each.id) for each in everyone.values() if each.late] == [("ben", "202")]
    assert {"bot.py", "helper.py", "part-1.csv"} <= everyone["dan"].files().keys()


def blackboard(title, word):
    attempts = {
        ("ada_lee", "01"): {"bot.py": "import helper\n" + bot(1), "helper.py": "", "net-1.csv": ""},
        ("ben_lee", "01"): {"bot.py": bot(0)},
        ("ben_lee", "02"): {"mine.zip": zipped({"mine/better.py": bot(2)})},
        ("ben_lee", "03"): {"report.pdf": "%PDF"},
        ("20300123", "01"): {"agent-2.py": bot(3)},
        ("dan", "01"): {},
    }
    files = {}
    for (user, day), own in attempts.items():
        prefix = f"{title}_{user}_{word}_2030-01-{day}-17-59-00"
        files[f"{prefix}.txt"] = f"Name: Someone ({user})\nAssignment: {title}\n"
        files |= {f"{prefix}_{name}": data for name, data in own.items()}
    return files


@pytest.mark.parametrize(
    ("title", "word"), [("Project 1: Bots", "attempt"), ("AI_101_2030_bots", "尝试")]
)
def test_blackboard_gives_each_username_its_last_attempt_with_code(download, title, word):
    path = download(blackboard(title, word))
    bots, left_out = entered(path)
    assert (bots, list(left_out)) == ({"ada_lee": 1, "ben_lee": 2, "20300123": 3}, ["dan"])
    everyone = hand_ins(Path(path), arena.load_game("isolation"))
    assert {each.id: sorted(each.files()) for each in everyone} == {
        "ada_lee": ["bot.py", "helper.py", "net-1.csv"],
        "ben_lee": ["better.py"],
        "20300123": ["agent-2.py"],
        "dan": [],
    }


def test_only_canvas_numbers_a_file_that_is_handed_in_again(download):
    path = download({f"Ada_1_assignsubmission_file_part-{n}.py": "" for n in (1, 2)})
    (ada,) = hand_ins(Path(path), arena.load_game("isolation"))
    assert sorted(ada.files()) == ["part-1.py", "part-2.py"]


@pytest.mark.parametrize("name", ["at 10:30.png", "x" * 256], ids=["colon", "long"])
def test_a_file_name_that_cannot_be_unpacked_costs_only_its_student(name):
    Path("class.zip").write_bytes(zipped(CANVAS | {f"anne_201_9010_{name}": ""}))
    bots, left_out = entered("class.zip")
    assert (list(bots), list(left_out)) == (["ben", "dan", "eve"], ["anne", "flo"])


def test_a_folder_that_changes_is_read_afresh():
    write("class/ada_201_9001_bot.py", bot(1))
    assert entered("class/ada")[0] == {"ada": 1}
    write("class/ada_201_9002_bot-1.py", bot(2))
    assert entered("class/ada")[0] == {"ada": 2}


@pytest.mark.parametrize("name", ["chose", "Choose", "choose_move"])
def test_a_student_who_misspelt_choose_is_reported_beside_a_single_bot(download, name):
    files = {"ada.py": bot(1), "ben.py": bot(2).replace("choose", name)}
    bots, left_out = entered(download(files))
    assert bots == {"ada": 1}
    assert f"Is {name} meant to be choose?" in left_out["ben"]


@pytest.mark.parametrize(
    "files",
    [
        {"mon/ada/bot.py": bot(1), "mon/ben/agent.py": bot(2), "tue/cem.py": bot(3), "tue/dan.py": bot(4)},
        {
            "mon/ada_1_assignsubmission_file/bot.py": bot(1),
            "mon/ben_2_assignsubmission_file/agent.py": bot(2),
            "tue.zip": zipped({"cem_203_9003_bot.py": bot(3), "dan_204_9004_agent.py": bot(4)}),
        },
    ],
)  # fmt: skip
def test_a_class_that_is_sorted_into_groups_loses_nobody(download, files):
    path = download(files)
    assert entered(path) == entered(f"{path}/*") == ({"ada": 1, "ben": 2, "cem": 3, "dan": 4}, {})


def test_folders_that_could_be_teams_or_groups_stop_with_both_spellings(download):
    path = download(
        {"a/1/bot.py": bot(1), "a/2/agent.py": bot(2), "b/1/bot.py": bot(3), "b/2/agent.py": bot(4)}
    )
    with pytest.raises(arena.InputError, match="teams or groups") as stop:
        entered(path)
    *groups, teams = str(stop.value).split('"')[1::2]
    assert sorted(entered(*groups)[0].values()) == [1, 2, 3, 4]
    assert entered(teams)[0] == {"a": 1, "b": 3}


def test_one_student_with_two_drafts_is_no_group(download):
    files = {"ada/bot.py": bot(1), "ben/v1/bot.py": bot(2), "ben/v2/agent.py": bot(3)}
    assert entered(download(files))[0] == {"ada": 1, "ben": 2}


@pytest.mark.parametrize("files", [CANVAS, blackboard("HW1", "尝试")], ids=["canvas", "blackboard"])
def test_a_download_that_the_shell_has_expanded_gives_the_same_entrants(download, files):
    path = download(files)
    assert entered(*map(str, sorted(Path("class").iterdir()))) == entered(path)


def test_one_student_can_be_named_within_a_download(download):
    assert entered(f"{download(MOODLE)}/B, Ben") == ({"B, Ben": 2}, {})


def test_a_student_who_is_left_out_is_an_error_where_nobody_would_be_told(download):
    config = arena.Config(game="isolation", agents=[download(MOODLE)])
    with pytest.raises(arena.InputError, match="Eve: it holds no bot"):
        resolve_entrants(config, arena.load_game("isolation"), Path("copies"))


@pytest.mark.parametrize(
    ("files", "bots", "left_out"),
    [
        (
            {"t1/bot.py": bot(1), "t2/agent.py": bot(2), "t3/agent.py": bot(3), "t4/a.pdf": ""},
            {"t1": 1, "t2": 2, "t3": 3},
            ["t4"],
        ),
        (
            {"a.py": bot(1), "_b.py": bot(2), "C.PY": bot(3), "d.py": "x = 1", "README.md": ""},
            {"a": 1, "_b": 2, "C": 3},
            ["d"],
        ),
        (
            {
                "a1-submissions/a1-red/bot.py": bot(1),
                "a1-submissions/a1-blue/src/agent.py": bot(2),
                "a1-submissions/a1-blue/tests/test_a.py": bot(0),
                "a1-submissions/a1-green/README.md": "",
                "a1-submissions/a1-green/examples/random_bot.py": bot(0),
            },
            {"red": 1, "blue": 2},
            ["green"],
        ),
        (
            {"marks.csv": "", "all/t1/bot.py": bot(1), "all/t2.zip": zipped({"x.py": bot(2)})},
            {"t1": 1, "t2": 2},
            [],
        ),
        ({"t1/bot.py": bot(1), "t2/report.pdf": ""}, {"t1": 1}, ["t2"]),
        ({"t1/bot.py": bot(1), "t2/mine.py": bot(2) + "oops("}, {"t1": 1, "t2": 2}, []),
    ],
)
def test_a_class_with_no_platform_marks_is_still_a_class(download, files, bots, left_out):
    found = entered(download(files))
    assert (found[0], list(found[1])) == (bots, left_out)


@pytest.mark.parametrize(
    "files",
    [
        {"bot.py": "import search\n" + bot(1), "search.py": bot(0)},
        {"src/agent.py": bot(1), "examples/other.py": bot(0), "data/book.txt": ""},
        {"mine/agent.py": "open('../tables/a')\n" + bot(1), "tables/a": ""},
        {"mine.py": bot(1), "make_book.py": "def chosen(): pass\ndef main(turn): pass"},
        {"mine.py": "import util\n" + bot(1), "util.py": "def choose_move(turn): pass"},
        {"bot.py": bot(1), "net_100_200_a.npy": "", "net_100_300_b.npy": ""},
    ],
)
def test_one_project_is_one_entrant(download, files):
    assert entered(download(files)) == ({"class": 1}, {})


def test_a_folder_that_could_be_one_bot_or_many_stops_and_both_spellings_work(download):
    path = download({"a.py": bot(1), "_c.py": bot(3), "bot.py": bot(4), "E.PY": bot(5)})
    with pytest.raises(arena.InputError, match="one bot or a class") as stop:
        entered(path)
    many, one = str(stop.value).split('"')[1::2]
    assert entered(many)[0] == {"a": 1, "_c": 3, "bot": 4, "E": 5}
    assert entered(one)[0] == {"class": 4}


def test_a_students_link_costs_only_that_student_and_the_organisers_is_followed():
    for team in ("t1", "t2", "t3"):
        write(f"class/{team}/bot.py", bot(team[1]))
    Path("class/t3/peek").symlink_to(Path("class/t1/bot.py").absolute())
    Path("class/t4").symlink_to(Path("class/t1").absolute())
    bots, left_out = entered("class")
    assert (list(bots), list(left_out)) == (["t1", "t2", "t4"], ["t3"])


@pytest.mark.parametrize(
    ("paths", "names"),
    [
        (["c/t2/agent.py", "c/t4/agent.py"], ["t2", "t4"]),
        (["c/red/src/bot.py", "c/blue.zip", "c/mine.py"], ["red", "blue", "mine"]),
        (["c/t1/mcts.py", "c/t2/mcts.py", "c/t2/other.py"], ["t1", "t2", "other"]),
        (["a/x/t/mcts.py", "b/x/t/mcts.py"], ["a", "b"]),
        (["c/Jo Li_7_assignsubmission_file/bot.py", "c/al_201_9001_bot.py"], ["Jo Li", "al"]),
        (["c/t1.py", "c/t1.zip"], ["t1 (1)", "t1 (2)"]),
    ],
)
def test_a_team_is_named_by_the_last_part_of_its_path_that_says_whose_it_is(paths, names):
    assert team_names(paths) == names
