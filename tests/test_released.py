"""What a released Arena stored opens whole, and can be carried on.

The archive was written by release 0.1.0. Its `expected` folder holds what that release printed.
"""

import contextlib
import json
import sqlite3
import tarfile
from pathlib import Path

import msgspec
import pytest
from helpers import DATA, after, ask, json_lines, needs_sandbox, play, records, run_arena, write

import arena
from arena.league.playing import play_league
from arena.league.submitting import submit
from arena.league.tokens import team_of
from arena.records.export import export_run
from arena.site.uploads import Uploads
from arena.tournament.rerun import rerun
from arena.tournament.standings import compute_standings
from arena.tournament.void import void_games

RUNS = ["isolation", "golite", "jass", "sudoku", "duel", "league"]


@pytest.fixture(autouse=True)
def _in_the_released_files(tmp_path, monkeypatch):
    with tarfile.open(DATA / "released-format-1.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path / "format-1")


def as_far_as(old, new):
    """`new` without the keys that `old` lacks, since a later release may add some."""
    if isinstance(old, dict):
        return {key: as_far_as(value, new[key]) for key, value in old.items()}
    if isinstance(old, list):
        return [as_far_as(*pair) for pair in zip(old, new, strict=True)]
    return new


@pytest.mark.parametrize("run", RUNS)
def test_standings_and_games_are_those_that_the_release_printed(run):
    with arena.open_run(run) as store:
        standings = msgspec.to_builtins(compute_standings(store))
        games = [json.loads(line) for line in export_run(store, "jsonl")]
    expected = json.loads(Path(f"expected/{run}.standings.json").read_text())
    assert as_far_as(expected, standings) == expected
    expected = json_lines(Path(f"expected/{run}.jsonl"))
    assert as_far_as(expected, games) == expected


@pytest.mark.parametrize("run", RUNS)
def test_the_rules_play_each_game_to_its_stored_scores_and_a_report_shows_them_all(run):
    for record in records(run):
        *_, end = arena.replay(record)
        assert end.scores() == pytest.approx(record.scores)
    report = arena.write_report(run)
    assert (report.left_out, 'id="chunk-0"' in report.path.read_text("utf-8")) == ("", True)


def test_stored_analyses_are_read_and_not_made_again():
    with contextlib.closing(sqlite3.connect("isolation/analysis.sqlite")) as database:
        rows = database.execute("SELECT analysis FROM analyses ORDER BY id").fetchall()
    stored = [json.loads(text) for (text,) in rows]
    found = arena.analyze("isolation", [each["id"] for each in stored], workers=1)
    assert stored
    assert as_far_as(stored, [msgspec.to_builtins(analysis) for _, analysis in found]) == stored


@needs_sandbox
def test_a_run_is_extended_with_its_bot(caplog):
    before = records("isolation")
    [bot] = Path("isolation/bots").glob("*/first.py")
    field = write("first.py", bot.read_text()), "greedy", "minimax:depth=2"
    assert play("isolation", "isolation", *field, games=6, seed=None).games == 18
    assert "Arena 0.1.0 began this run." in caplog.text
    assert records("isolation")[:12] == before
    assert {record.ending for record in records("isolation")} == {"rules"}
    versions = [
        r.versions[r.seats.index("greedy")] for r in records("isolation") if "greedy" in r.seats
    ]
    assert versions == ["0.1.0"] * 8 + [arena.__version__] * 4
    assert all(list(rerun(Path("isolation"), game_id, None, None)) for game_id in (1, 13))
    assert len(void_games(Path("isolation"), entrant="greedy")) == 12


@needs_sandbox
def test_a_league_keeps_its_tokens_and_versions_and_its_bots_meet_a_new_one():
    before = records("league")
    with arena.open_run("league") as store:
        assert team_of(store, Path("token.txt").read_text().split()[1]) == "first"
        entries = [(s.entrant.name, s.number, s.entrant.active) for s in store.submissions()]
    assert sorted(entries) == [("first", 1, False), ("first", 2, True), ("last", 1, True)]
    submit(Path("league"), str(write("new.py", "def choose(turn): return turn.legal[0]")))
    assert play_league(Path("league"), workers=1).games == 24
    assert records("league")[:20] == before
    assert {record.ending for record in records("league")} == {"rules"}


def test_an_upload_that_was_left_waiting_is_still_found():
    """The archive holds no upload, so this is one as the release wrote them."""
    stored = {
        "number": 1,
        "team": "first",
        "file": "bot.py",
        "options": "class=Mine",
        "received": "2027-01-04T18:30:40.123456+01:00",
        "status": "waiting",
        "report": "",
        "format": 1,
    }
    write("league/uploads/first/1.json", json.dumps(stored))
    source = write("league/uploads/first/1/bot.py", "class Mine: ...")
    uploads = Uploads(Path("league"))
    [upload] = uploads.waiting()
    assert as_far_as(stored, msgspec.to_builtins(upload)) == stored
    assert (uploads.of("first"), uploads.file_of(upload)) == ([upload], source.resolve())


@pytest.mark.parametrize("net", ["training", "training/nets/000007.safetensors"])
def test_a_net_gives_the_moves_and_values_that_it_gave_in_the_release(net):
    for moves, best, value in [
        ("", "C3", 0.3693),
        ("c3 c2 b2 d3", "D2", 0.3956),
        ("b2 d4 c3 c4 b4 d2", "D3", 0.3355),
        ("a1 c3 e5 b3 d3 c2 c4 b4", "B2", 0.0737),
    ]:
        state = after("golite:size=5", moves, seed=0)
        action, notes = ask(f"alphazero:net={net},simulations=0", state)
        assert state.game.action_name(action) == best
        assert notes["value"] == pytest.approx(value, abs=0.01)


def test_training_goes_on_from_a_checkpoint():
    before = json_lines(Path("training/metrics.jsonl"))
    assert "Score without search" in arena.write_report("training").path.read_text("utf-8")
    run_arena("train", "train.toml", "--minutes", 0.001, "--out", "training", "--workers", 1)
    history = json_lines(Path("training/metrics.jsonl"))
    assert as_far_as(before, history[:7]) == before
    assert (history[7]["iteration"], history[7]["positions"] > before[6]["positions"]) == (8, True)
    # Fresh weights would start near the first iteration's loss.
    assert history[7]["policy_loss"] < (before[0]["policy_loss"] + before[6]["policy_loss"]) / 2
