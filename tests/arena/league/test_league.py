"""Names, deadlines and copies in a league."""

import contextlib
import datetime
import shutil
import unicodedata
from pathlib import Path

import pytest
from helpers import ROOT, needs_sandbox, records, run_arena, write

import arena
from arena.league.deadlines import parse_deadline
from arena.league.entries import plan_entries
from arena.league.league import create_league, set_deadline
from arena.league.playing import play_league
from arena.league.submitting import RejectedError, submit, withdraw
from arena.league.tokens import issue_tokens, revoke_tokens, team_of
from arena.play.seat import HostError
from arena.tournament.executors import open_executor

pytestmark = needs_sandbox
FIRST, LAST = (f"def choose(turn):\n    return turn.legal[{index}]\n" for index in (0, -1))
LEAGUE = Path("class")


@pytest.fixture(scope="module")
def executor():
    with open_executor(1, None) as shared:
        yield shared


@pytest.fixture
def enter(executor):
    create_league(LEAGUE, arena.Config(game="isolation", agents=["random"], games=2))

    def enter(path, name=None, source=FIRST):
        return submit(LEAGUE, str(write(path, source)), name, executor=executor)[0]

    return enter


def entered():
    with arena.open_run(LEAGUE) as store:
        return [(s.entrant.name, s.number) for s in store.submissions() if s.entrant.active]


@pytest.mark.usefixtures("enter")
@pytest.mark.parametrize(
    ("paths", "names"),
    [
        ("t2/agent.py t4/agent.py", "t2 t4"),
        ("t2/src/Player.py", "t2"),
        ("t2/search.py t4/Search.py t5/other.py", "t2 t4 other"),
        ("a/t1/bot.py b/t1/bot.py", "a b"),
        ("R&D.py", "R_D"),
    ],
)
def test_bots_whose_files_share_a_name_are_told_apart(paths, names):
    specs = [str(write(path, FIRST)) for path in paths.split()]
    with arena.open_run(LEAGUE) as store:
        entries = plan_entries(store, specs)
    assert [(entry.name, entry.problem) for entry in entries] == [(n, "") for n in names.split()]


def test_a_bot_from_elsewhere_replaces_one_of_its_name_only_when_told_to(enter):
    enter("t2/search.py")
    with pytest.raises(arena.InputError, match="would replace search, which came from .*t2"):
        enter("t4/search.py", source=LAST)
    assert enter("t2/search.py", source=LAST).number == 2
    run_arena("submit", write("t4/search.py", FIRST), "--league", LEAGUE, "--replace")
    assert entered() == [("search", 3)]


def test_a_bot_keeps_the_name_that_told_it_apart(enter):
    paths = [write(f"{team}/search.py", FIRST) for team in ("t2", "t4")]
    run_arena("submit", *paths, "--league", LEAGUE)
    enter("t4/search.py", source=LAST)
    assert entered() == [("t2", 1), ("t4", 2)]


def test_every_command_takes_any_spelling_of_a_name(enter):
    token = issue_tokens(LEAGUE, ["Zürich"])["Zürich"]
    assert enter(unicodedata.normalize("NFD", "zürich.py")).entrant.name == "Zürich"
    assert enter("other.py", " ZÜRICH", LAST).number == 2
    with arena.open_run(LEAGUE) as store:
        assert team_of(store, token) == "Zürich"
    again = run_arena("league", "token", LEAGUE, "zürich")
    assert "earlier token of Zürich no longer works" in again.stderr
    assert "token still works" in run_arena("league", "withdraw", LEAGUE, "zÜrich").stdout
    revoke_tokens(LEAGUE, ["ZÜRICH"])
    with arena.open_run(LEAGUE) as store:
        assert team_of(store, again.stdout.split()[1]) is None


def test_a_token_and_a_bot_that_were_stored_in_two_spellings_are_one_team(enter):
    enter("Kappa.py")
    token = issue_tokens(LEAGUE, ["kappa"])["Kappa"]
    with arena.open_run(LEAGUE) as store:
        with store.transaction():  # as the first release stored it
            store.put("teams", {"kappa": store.get("teams", dict)["Kappa"]})
        assert team_of(store, token) == "Kappa"


def test_one_team_can_have_a_later_deadline(enter):
    issue_tokens(LEAGUE, ["red", "blue"])
    set_deadline(LEAGUE, "2020-01-31")
    set_deadline(LEAGUE, "2999-01-31", "RED")
    enter("red.py")
    with pytest.raises(arena.InputError, match="closed on 2020-01-31"):
        enter("blue.py")
    for when, team, cause in [("2019-01-01", "red", "later"), ("2999-01-01", "rde", "unknown")]:
        with pytest.raises(arena.InputError, match=cause):
            set_deadline(LEAGUE, when, team)


@pytest.mark.parametrize(
    "text",
    [
        "2030-01-31T18:00",
        "2030-01-31 18:00:00",
        "31.01.2030 18:00",
        "31/1/2030 18:00",
        "1/31/2030 6:00 PM",
        "Jan 31, 2030 18:00",
    ],
)
def test_a_deadline_is_read_as_spreadsheets_write_it(text):
    assert parse_deadline(text) == datetime.datetime(2030, 1, 31, 18).astimezone()


def test_a_deadline_with_two_readings_is_refused():
    with pytest.raises(arena.InputError, match="two readings"):
        parse_deadline("01/02/2030")


@pytest.mark.parametrize("lose", [shutil.rmtree, lambda home: (home / "red.py").unlink()])
def test_a_lost_copy_costs_no_game_and_holds_up_no_other_team(enter, lose):
    lose(LEAGUE / enter("red.py").entrant.home)
    enter("blue.py")
    with pytest.raises(HostError, match="copy is missing or altered for red"):
        play_league(LEAGUE, workers=1)
    assert [sorted(record.seats) for record in records(LEAGUE)] == [["blue", "random"]] * 2
    assert enter("red.py").number == 1
    assert play_league(LEAGUE, workers=1).games == 6
    assert {record.ending for record in records(LEAGUE)} == {"rules"}
    assert withdraw(LEAGUE, "Red") == "red"


def test_a_league_of_heuristics_plays_each_in_its_own_search(executor):
    create_league(LEAGUE, arena.Config(game="isolation", search="minimax:depth=1", time="5s"))
    mine = str(write("mine.py", "def evaluate(state, seat):\n    return state.mobility(seat)\n"))
    bot = submit(LEAGUE, mine, executor=executor)[0].entrant.bot
    assert (bot.search, bot.options) == ("minimax", (("depth", "1"),))
    for spec, cause in [(f"{mine}:depth=9", "no options"), (write("b.py", FIRST), "evaluate")]:
        with pytest.raises(arena.InputError, match=cause):
            submit(LEAGUE, str(spec), "mine", executor=executor)


@pytest.mark.parametrize("allow_agents", [None, True])
def test_a_bot_that_borrows_an_agent_is_entered_only_where_that_is_allowed(executor, allow_agents):
    create_league(LEAGUE, arena.Config(game="isolation", time="5s", allow_agents=allow_agents))
    source = """
        import arena
        agent = arena.load_agent("random", arena.load_game("isolation"))
        def choose(turn):
            return agent.choose(turn)
    """
    with contextlib.nullcontext() if allow_agents else pytest.raises(RejectedError) as refusal:
        submit(LEAGUE, str(write("mine.py", source)), executor=executor)
    assert len(entered()) == bool(allow_agents)
    assert allow_agents or "allow_agents" in refusal.value.check.faults[0][0].reason


def test_a_league_keeps_its_own_copy_of_a_game_in_a_file(executor):
    shutil.copy(ROOT / "examples/connect4.py", "game.py")
    create_league(LEAGUE, arena.Config(game="game.py", agents=["random"], games=2))
    Path("game.py").unlink()
    submit(LEAGUE, str(write("mine.py", FIRST)), executor=executor)
    assert play_league(LEAGUE, workers=1).games == 2
    [kept] = LEAGUE.glob("game/*/game.py")
    assert kept.read_bytes() == (ROOT / "examples/connect4.py").read_bytes()


def test_a_student_is_known_again_in_a_later_download(enter):
    for download, source in (("first", FIRST), ("second", LAST)):
        write(f"{download}/O'Neil, Al_101_assignsubmission_file/bot.py", source)
        write(f"{download}/Bo_102_assignsubmission_file/report.pdf", "")
        assert "Bo" in run_arena("submit", download, "--league", LEAGUE, status=1).stderr
    assert entered() == [("O'Neil, Al", 2)]
