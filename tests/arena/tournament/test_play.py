"""`arena play`, `list` and `export`, as a user runs them."""

import csv
import io
import json
import sys
from collections import Counter
from pathlib import Path

import pytest
from click.testing import CliRunner
from helpers import courses, play, records, run_arena, write
from hypothesis import given
from hypothesis import strategies as st

import arena
from arena.catalog import AGENTS, GAMES, parse_spec
from arena.cli import cli
from arena.config.config import read_config
from arena.config.entrants import resolve_entrants
from arena.config.toml import bundled
from arena.play.clocks import Clock

FIXED = "random", "minimax:depth=3", "alphabeta:depth=6", "mcts:simulations=200"


def test_a_round_robin_prints_standings_that_add_up_and_games_that_replay():
    done = run_arena("play", "isolation", *FIXED, "--games", 4, "--out", "run", "--json")
    result = json.loads(done.stdout)
    games = [json.loads(line) for line in run_arena("export", "run").stdout.splitlines()]
    assert (result["run"], result["games"], [game["id"] for game in games]) == (
        "run",
        24,
        [*range(1, 25)],
    )
    wins = Counter(game["seats"][game["scores"].index(1)] for game in games)
    for row in result["standings"]:
        assert (row["games"], row["wins"], row["losses"]) == (
            12,
            wins[row["name"]],
            12 - wins[row["name"]],
        )
        assert row["score"] == pytest.approx(row["wins"] / 12, abs=1e-6)
        assert row["elo_low"] < row["elo"] < row["elo_high"]
        assert row["forfeits"] == {"timeout": 0, "crash": 0, "illegal": 0, "memory": 0}
    assert [row["wins"] for row in result["standings"]] == sorted(
        (wins[n] for n in FIXED), reverse=True
    )
    for game in games:
        state = arena.load_game(game["game"]).start(**game["start"])
        for action in game["actions"]:
            state.play(action)
        assert (state.scores(), game["ending"]) == (game["scores"], "rules")
        assert len(game["cpu"]) == len(game["wall"]) == len(game["notes"]) == len(game["actions"])


@pytest.mark.parametrize("game", ["isolation", "jass"])
def test_one_seed_gives_the_same_games_whatever_the_workers(game):
    for folder, workers, seed in (("a", 1, 5), ("b", 3, 5), ("c", 1, 6)):
        play(folder, game, *FIXED, workers=workers, seed=seed)
    assert courses("a") == courses("b") != courses("c")


def test_each_opening_is_new_and_is_played_from_both_sides():
    standings = play("run", "golite:size=3", "a=greedy", "b=greedy", games=60)
    games = records("run")
    assert len({tuple(game.actions[:2]) for game in games}) == 30
    for first, second in zip(games[::2], games[1::2], strict=True):
        assert (first.actions[:2], first.seats) == (second.actions[:2], second.seats[::-1])
        assert 9 not in first.actions[:2]
    assert standings.distinct_games == 60


def test_repeated_games_are_counted_as_not_distinct():
    standings = play(
        "run", "isolation:rows=1,cols=2", "random", "random", games=40, opening_plies=0
    )
    assert (standings.games, standings.distinct_games) == (40, 4)


def test_three_players_share_every_seating_equally():
    play(
        "run",
        "isolation:rows=5,cols=6,players=3",
        "a=random",
        "b=random",
        "c=random",
        "d=random",
        games=5,
    )
    seatings = Counter(tuple(record.seats) for record in records("run"))
    assert (len(seatings), set(seatings.values())) == (24, {1})


def test_a_jass_deal_is_played_twice_and_decided_by_both_tables():
    standings = play("run", "jass", "greedy", "random", games=20)
    games, won = records("run"), 0
    for first, second in zip(games[::2], games[1::2], strict=True):
        assert (first.start, first.seats) == (second.start, second.seats[::-1])
        won += first.points[0] + second.points[1] > 157
    [row] = [row for row in standings.standings if row.name == "greedy"]
    mean = sum(game.points[game.seats.index("greedy")] for game in games) / 20
    assert (row.wins, row.points) == (2 * won, pytest.approx(mean))
    assert row.points_low < mean < row.points_high


def test_sudoku_entrants_meet_on_the_same_puzzles_and_the_faster_solver_wins():
    write("puzzles.txt", "1234341221434...\n.234341221434321\n")
    standings = play(
        "run",
        "sudoku:box=2x2",
        "random",
        "mcts:simulations=200000",
        puzzles="puzzles.txt",
        games=None,
    )
    assert [record.start["puzzle"][0] for record in records("run")] == ["1", "1", ".", "."]
    assert [(row.name, row.wins, row.score) for row in standings.standings] == [
        ("random", 2, 1),
        ("mcts:simulations=200000", 0, 1),
    ]


def test_only_agents_that_need_a_clock_have_one_unless_a_time_is_given():
    def clocks(folder, **settings):
        play(folder, "isolation:rows=3,cols=3", "a=alphabeta", "b=alphabeta:depth=2", **settings)
        with arena.open_run(folder) as run:
            return [entrant.clock and str(entrant.clock) for entrant in run.settings().entrants]

    assert clocks("1") == ["150ms", None]
    assert clocks("2", time=["1s+5ms", "a=20ms"]) == ["20ms", "1s+5ms"]


@pytest.mark.parametrize(
    ("game", "time"),
    [("isolation", "10ms"), ("isolation", "60ms+1ms"), ("sudoku", "40ms"), ("jass", "5ms")],
)
def test_built_in_agents_keep_short_clocks(game, time):
    play("run", game, "minimax", "alphabeta", "mcts", time=time)
    assert {record.ending for record in records("run")} == {"rules"}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("chess random random", 'unknown game "chess". Choose from: isolation, golite'),
        ("isolation alphabet random", 'Did you mean "alphabeta"?'),
        ("isolation:row=3 random random", 'Did you mean "rows"?'),
        (
            "isolation:rows=99 random random",
            'rows cannot be "99". It takes a whole number from 1 to 16.',
        ),
        ("isolation:piece=rook random random", "knight or queen"),
        ("isolation mcts:exploration=nan random", "a number from 0 to 100"),
        ("isolation alphabeta:heuristic=best random", "improved, open, centre"),
        ("isolation minimax:3 random", "key=value"),
        ("isolation random", "at least 2"),
        ("isolation random random --time 50", "such as 150ms"),
        ("isolation random random --time rnd=1s", "random#1, random#2"),
        ("isolation random random --games 0", "from 1 to"),
        ("isolation random random --format ladder", "gauntlet, knockout, round-robin or swiss"),
        ("isolation random random --opening-plies 60", "Lower --opening-plies"),
        ("isolation random nowhere.py", "no file or folder nowhere.py"),
        ("missing.toml", "demo.toml"),
    ],
)
def test_a_usage_error_exits_2_before_any_game_and_names_the_choices(arguments, cause):
    assert cause in run_arena("play", *arguments.split(), status=2).stderr
    assert not Path("runs").exists()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('game = "isolation"\nagnets = []', 'Did you mean "agents"?'),
        ('game = "isolation"\ngames = "many"', 'games cannot be "many"'),
        ('agents = ["random"]', '"game" is missing'),
        ("game = isolation", "line 1"),
    ],
)
def test_a_broken_config_is_refused_with_its_cause(text, cause):
    with pytest.raises(arena.InputError, match=f"bad.toml: .*{cause}"):
        read_config(str(write("bad.toml", text)))


def test_a_config_as_people_save_it_works_and_its_paths_start_from_its_folder():
    text = '\ufeffGame = "Isolation"\nagents = ["random", "greedy"]\ntime = "0.15s"\nopening-plies = 0\n'
    text += f'book = "book.txt"\nout = "run"\ngames = 50\nseed = {2**127}\n'
    Path("class").mkdir()
    Path("class/cup.toml").write_bytes(text.replace("\n", "\r\n").encode())
    Path("class/book.txt").write_bytes(b"\xef\xbb\xbf# openings\r\n1. D4, c2\r\n\r\na1 g7 b3\r\n")
    run_arena("play", "class/cup.toml", "--games", 4)
    openings = sorted(record.actions[: record.opening_plies] for record in records("class/run"))
    assert openings == [[0, 48, 15], [0, 48, 15], [24, 9], [24, 9]]


@pytest.mark.parametrize("name", bundled())
def test_every_bundled_config_names_real_agents(name):
    config = read_config(f"{name}.toml")
    game = arena.load_game(config.game)
    for spec in config.agents:
        arena.load_agent(spec.partition("=")[2] if "=" in spec.partition(":")[0] else spec, game)
    assert len(config.agents) > 1


@pytest.mark.parametrize(
    ("text", "clock"),
    [("150 ms", (0.15, None)), ("0.15s", (0.15, None)), ("60S + 1s", (60, 1)), ("2m+0s", (120, 0))],
)
def test_times_are_read_as_people_write_them(text, clock):
    assert Clock.parse(text) == Clock(*clock)


@pytest.mark.parametrize("command", ["gtp random", "analyze run", "positions isolation"])
def test_a_time_for_each_move_takes_no_increment(command):
    done = CliRunner().invoke(cli, f"{command} --time 60s+1s")
    assert isinstance(done.exception, arena.InputError)
    assert '"60s+1s" is not a time for --time' in str(done.exception)


@given(st.text("0123456789.+ msh-e", max_size=12))
def test_any_time_is_refused_clearly_or_reads_back(text):
    try:
        clock = Clock.parse(text)
    except arena.InputError:
        return
    assert Clock.parse(str(clock)).seconds == pytest.approx(clock.seconds, rel=1e-5)


@given(
    st.lists(
        st.sampled_from(["rows", "slip", "piece", "=", ",", "3", "-1", "1e9", "queen", " ", ":"])
    )
)
def test_any_options_are_refused_clearly_or_read_back(words):
    try:
        options = parse_spec("game", "isolation:" + "".join(words))[1]
    except arena.InputError:
        return
    assert parse_spec("game", f"isolation:{options}")[1] == options


def test_list_shows_every_game_and_agent_with_its_options():
    words = run_arena("list").stdout.split()
    assert {*GAMES, *AGENTS, "rows=7", "komi=7.5", "simulations="} <= set(words)


@pytest.mark.skipif(sys.platform == "win32", reason="no name there has a colon")
def test_a_class_whose_folder_has_a_colon_in_its_name_is_still_a_class():
    for team in ("ada", "bob"):
        write(f"Project 1: Bots/{team}/bot.py", "def choose(turn): return turn.legal[0]")
    config = arena.Config(game="isolation", agents=["Project 1: Bots"])
    entrants = resolve_entrants(config, arena.load_game("isolation"), Path("copies"))
    assert [entrant.name for entrant in entrants] == ["ada", "bob"]


def test_names_stay_text_in_the_terminal_and_in_a_spreadsheet():
    names = ['a[red]é,"x"', "+SUM(A1)", "007", "@me"]
    shown = run_arena(
        "play", "isolation", *(f"{n}=random" for n in names), "--games", 2, "--out", "run"
    )
    assert all(name in shown.stdout for name in names)
    expected = {names[0], "'+SUM(A1)", "'007", "'@me"}
    for kind, column, count in (("csv", "name", 4), ("games-csv", "seat_0", 12)):
        text = run_arena("export", "run", "--format", kind).stdout
        rows = list(csv.DictReader(io.StringIO(text.removeprefix("\ufeff"))))
        assert (text[0], len(rows), {row[column] for row in rows}) == ("\ufeff", count, expected)


def test_replay_shows_each_move_and_the_result():
    play("run", "isolation:rows=3,cols=4", "a=random", "b=minimax:depth=2")
    [_, record], text = records("run"), run_arena("replay", "run", 2).stdout
    assert f"3. b: {arena.load_game(record.game).action_name(record.actions[2])}  (" in text
    assert text.endswith(f"Result: b {record.scores[0]:g}, a {record.scores[1]:g}\n")
    assert "ids run from 1 to 2" in run_arena("replay", "run", 3, status=2).stderr
