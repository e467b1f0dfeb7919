"""The host's faults are never stored, and games that were stored wrongly can be played again."""

import contextlib
import json
import shutil
import sqlite3
from pathlib import Path

import pytest
from helpers import courses, needs_sandbox, one_game, play, records, run_arena, write

import arena
from arena.league.league import create_league
from arena.league.playing import play_league
from arena.play.seat import HostError
from arena.tournament import fixture
from arena.tournament.run import Progress, resume_run
from arena.tournament.void import void_games

FIELD = "random", "greedy", "minimax:depth=2"


def resumed(folder):
    return resume_run(Path(folder), arena.Config(game="", workers=1), Progress())


def failing_host(monkeypatch, times):
    open_seat, failures = fixture.Fixture._open_seat, iter(range(times))

    def unreliable(*arguments):
        if next(failures, None) is not None:
            raise HostError("the temporary folder is full")
        return open_seat(*arguments)

    monkeypatch.setattr(fixture.Fixture, "_open_seat", unreliable)


def test_a_passing_fault_of_the_host_costs_nobody_the_game(monkeypatch):
    undisturbed = one_game("random")
    failing_host(monkeypatch, 2)
    record = one_game("random")
    assert (record.ending, record.actions) == ("rules", undisturbed.actions)


def test_a_lasting_fault_of_the_host_gives_no_record(monkeypatch):
    failing_host(monkeypatch, 3)
    with pytest.raises(HostError, match="no bot is to blame: the temporary folder is full"):
        one_game("random")


@needs_sandbox
def test_a_league_whose_copy_of_a_bot_is_missing_stops_and_later_goes_on():
    bot = write("mine.py", "def choose(turn): return turn.legal[0]")
    config = arena.Config(game="isolation", agents=[str(bot), "random"], games=2, time="5s")
    create_league(Path("league"), config)
    shutil.move("league/bots", "aside")
    errors = run_arena("league", "play", "league", "--workers", 1, status=1).stderr
    assert ("is missing" in errors, records("league")) == (True, [])
    shutil.move("aside", "league/bots")
    play_league(Path("league"), workers=1)
    assert [record.ending for record in records("league")] == ["rules"] * 2


def test_voided_games_are_kept_aside_and_played_again_from_the_same_starts():
    before = play("run", "isolation", *FIELD, games=6)
    games, old = courses("run"), records("run")
    list(arena.analyze("run", [2, 3], workers=1))
    after = json.loads(run_arena("void", "run", 2, 9, "--workers", 1, "--json").stdout)
    assert courses("run") == games
    assert [new.id for new, was in zip(records("run"), old, strict=True) if new != was] == [2, 9]
    assert (after["outstanding"], after["cross_table"]) == (0, before.cross_table)
    for file, table, ids in (("results", "voided", [2, 9]), ("analysis", "analyses", [3])):
        with contextlib.closing(sqlite3.connect(f"run/{file}.sqlite")) as database:
            assert [row[0] for row in database.execute(f"SELECT id FROM {table}")] == ids


def test_a_void_that_was_cut_off_can_be_repeated_and_names_what_it_cannot_find():
    play("run", "isolation", *FIELD)
    assert void_games(Path("run"), entrant="random") == [1, 2, 3, 4]
    assert void_games(Path("run"), [1]) == []
    assert resumed("run").games == 6
    for arguments, cause in [({"ids": [7]}, "from 1 to 6"), ({"entrant": "gredy"}, '"greedy"')]:
        with pytest.raises(arena.InputError, match=cause):
            void_games(Path("run"), **arguments)
    with pytest.raises(arena.InputError, match="holds no run"):
        void_games(Path("nowhere"), [1])
    assert not Path("nowhere").exists()


@needs_sandbox
@pytest.mark.parametrize("name", ["knockout", "swiss"])
def test_a_replay_that_changes_a_result_changes_the_later_rounds(name):
    """The bot stands in for one that the host let down: it fails while a file is there."""
    trouble = Path("trouble").absolute()
    bot = write(
        "strong.py",
        f"""
        import os, arena
        assert not os.path.exists({str(trouble)!r})
        def choose(turn): return arena.load_agent("minimax:depth=3", turn.game).choose(turn)
        """,
    )
    field = bot, "a=random", "b=random", "c=random"
    terms = {"format": name, "games": 4, "sandbox": False, "time": "strong=60s"}
    play("clean", "isolation", *field, **terms)
    trouble.touch()
    play("run", "isolation", *field, **terms)
    assert [seats for _, seats, *_ in courses("run")] != [s for _, s, *_ in courses("clean")]
    trouble.unlink()
    run_arena("void", "run", "--forfeits", "--no-sandbox", "--workers", 1)
    assert courses("run") == courses("clean")


def test_a_league_replays_too():
    create_league(Path("league"), arena.Config(game="isolation", agents=list(FIELD), games=4))
    before = play_league(Path("league"), workers=1)
    done = run_arena("void", "league", "--entrant", "greedy", "--workers", 1, "--json")
    assert "Voided 8 games" in done.stderr
    assert json.loads(done.stdout)["cross_table"] == before.cross_table
