"""Files, folders and zips; `arena new`, `check`, `rerun`, `submit` and `league`."""

import json
import stat
import zipfile
from pathlib import Path

import pytest
from helpers import needs_sandbox, one_game, play, records, run_arena, write

import arena
from arena.league.league import create_league, set_deadline
from arena.league.playing import play_league
from arena.league.submitting import submit, withdraw

pytestmark = needs_sandbox
FIRST, LAST = (f"def choose(turn):\n    return turn.legal[{index}]\n" for index in (0, -1))


def zipped(entries, name="team.zip"):
    with zipfile.ZipFile(name, "w", zipfile.ZIP_DEFLATED) as archive:
        for entry, data in entries.items():
            archive.writestr(entry, data)
    return name


@pytest.mark.parametrize("prefix", ["", "Team 1/", "a/b/", "team\\", "./"])
def test_a_zip_works_as_people_make_it(prefix):
    bot = "\ufeffimport helper\r\n" + LAST.replace("\n", "\r\n")
    entries = {
        f"{prefix}bot.py": bot,
        f"{prefix}helper.py": "",
        "__MACOSX/._bot.py": b"\0",
        ".DS_Store": "",
    }
    record = one_game(zipped(entries))
    assert (record.seats[0], record.actions[0], record.exits) == ("team", 24, [])


def a_link():
    entry = zipfile.ZipInfo("data")
    entry.external_attr = (stat.S_IFLNK | 0o777) << 16
    return entry


@pytest.mark.parametrize(
    ("entry", "size", "cause"),
    [
        ("../outside.py", 1, "points outside"),
        ("a\\..\\..\\outside.py", 1, "points outside"),
        ("/outside.py", 1, "points outside"),
        (a_link(), 1, "is a link"),
        ("bot.py/inner", 1, "both a file and a folder"),
        ("big", 201 << 20, "200 MB"),
    ],
)
def test_an_unsafe_zip_is_refused(entry, size, cause):
    with pytest.raises(arena.InputError, match=cause):
        one_game(zipped({"bot.py": FIRST, entry: bytes(size)}))
    assert not Path("copies").exists()


def test_a_broken_zip_and_a_link_in_a_folder_are_refused():
    with pytest.raises(arena.InputError, match="cannot unpack"):
        one_game(write("team.zip", "not a zip"))
    write("team/bot.py", FIRST)
    Path("team/peek").symlink_to(write("rival.py", LAST).absolute())
    with pytest.raises(arena.InputError, match="is a link"):
        one_game("team")


def test_equal_labels_are_told_apart_by_folder_and_then_by_number():
    bots = [write(f"class/{team}/bot.py", FIRST) for team in ("red", "blue")]
    play("run", "isolation", *bots, "random", "random", f"mine={bots[0]}")
    with arena.open_run("run") as run:
        assert run.settings().names == ["red/bot", "blue/bot", "random#1", "random#2", "mine"]


def test_a_run_inside_a_bots_folder_is_not_part_of_the_bot():
    write("bot.py", FIRST)
    play("runs/one", "isolation", "me=.", "random")
    assert play("runs/one", "isolation", "me=.", "random", games=4).games == 4
    assert [path.name for path in Path("runs/one/bots").glob("*/*")] == ["bot.py"]


@pytest.mark.parametrize("game", ["isolation", "jass", "sudoku"])
def test_a_new_bot_passes_its_check(game):
    run_arena("new")
    assert "exists already" in run_arena("new", status=2).stderr
    assert run_arena("check", game, "bot.py", "--games", 2).stdout.endswith("Passed.\n")


def test_check_shows_the_bots_own_traceback_and_prints_as_text():
    write("bot.py", "def choose(turn):\n    print('\\x1b[2Jhello')\n    return {}['key']\n")
    shown = run_arena("check", "isolation", "bot.py", status=1).stdout
    assert 'last):\n  File "bot.py", line 3, in choose' in shown
    assert ("KeyError: 'key'" in shown, "\\x1b[2Jhello" in shown, "\x1b" in shown) == (
        True,
        True,
        False,
    )


def test_rerun_repeats_a_game_up_to_the_crash_and_opens_the_debugger():
    source = "def choose(turn):\n    ply = len(turn.history)\n    assert ply < 6\n    return turn.rng.choice(turn.legal)\n"
    play("run", "isolation", write("bot.py", source), "greedy")
    done = run_arena("rerun", "run", 1, "--pdb", input="p ply * 7\nq\n", status=1, traceback=True)
    names = [arena.load_game("isolation").action_name(a) for a in records("run")[0].actions]
    assert done.stdout.startswith(f"3. {names[2]}\n5. {names[4]}\n")
    assert "(Pdb) 42" in done.stdout
    write("bot.py", source.replace("assert ply < 6", "pass"))
    assert "(it forfeited then)" in run_arena("rerun", "run", 1, "--with", "bot.py").stdout


@pytest.fixture
def league():
    create_league(Path("class"), arena.Config(game="jass", agents=["random"], games=2))
    return Path("class")


def test_a_league_plays_only_what_new_and_changed_bots_need(league):
    for name in ("red", "blue"):
        submit(league, str(write(f"{name}/bot.py", FIRST)))
    assert play_league(league).games == 6
    early = records(league)
    assert submit(league, "red")[0].number == 1
    assert (play_league(league).games, records(league)) == (6, early)

    write("red/bot.py", LAST)
    assert submit(league, "red")[0].number == 2
    standings = play_league(league)
    assert {row.name: row.games for row in standings.standings} == {
        "random": 4,
        "red": 4,
        "blue": 4,
    }
    assert (len(records(league)), records(league)[:6]) == (10, early)
    assert len({str(record.start) for record in records(league)}) == 5
    assert [(league / f"submissions/red/{n}/bot.py").read_text() for n in (1, 2)] == [FIRST, LAST]

    withdraw(league, "red")
    assert {row.name: row.games for row in play_league(league).standings} == {
        "random": 2,
        "blue": 2,
    }


def test_a_league_refuses_late_bots_house_names_and_services(league):
    bot = str(write("mine.py", FIRST))
    for spec, name, cause in [
        (bot, "Random", "league's own"),
        (bot, "../up", "cannot be a name"),
        ("http://127.0.0.1:1/bot", None, "Only the league's config"),
    ]:
        with pytest.raises(arena.InputError, match=cause):
            submit(league, spec, name)
    set_deadline(league, "2020-01-31")
    with pytest.raises(arena.InputError, match="closed on 2020-01-31 at 23:59"):
        submit(league, bot)


def test_a_league_from_the_command_line_keeps_the_last_good_version():
    write(
        "cup.toml",
        'game = "isolation"\ngames = 2\nagents = ["greedy"]\ndeadline = 2999-01-01T12:00:00',
    )
    run_arena("league", "create", "class", "cup.toml")
    run_arena("submit", write("mine.py", FIRST), "--league", "class")
    rejected = run_arena(
        "submit", write("mine.py", "def choose(turn): 1 / 0"), "--league", "class", status=1
    )
    assert "ZeroDivisionError" in rejected.stdout
    played = json.loads(run_arena("league", "play", "class", "--json").stdout)
    assert {row["name"]: row["forfeits"]["crash"] for row in played["standings"]} == {
        "mine": 0,
        "greedy": 0,
    }
    assert json.loads(run_arena("league", "standings", "class", "--json").stdout) == played
    assert "submissions/mine/1" in run_arena("league", "list", "class").stdout
    assert "already holds" in run_arena("league", "create", "class", "cup.toml", status=2).stderr


def test_a_project_with_several_players_is_not_taken_for_a_folder_of_rivals():
    for name, source in (("fast", FIRST), ("slow", LAST)):
        write(f"project/{name}.py", "import helper\n" + source)
    write("project/helper.py", "")
    with pytest.raises(arena.InputError, match="one bot or a class"):
        one_game("project")
    with pytest.raises(arena.InputError, match="fast.py, slow.py.*:file=fast.py"):
        one_game("mine=project")
    assert one_game("project:file=slow.py").exits == []
