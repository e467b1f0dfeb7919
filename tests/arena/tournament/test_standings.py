"""Standings say what is missing, who is level, and who had a bye."""

import csv
import io
import json
from pathlib import Path

import pytest
from helpers import needs_sandbox, play, run_arena, write

import arena
from arena.league.league import create_league
from arena.league.playing import play_league
from arena.records.export import export_run
from arena.tournament.run import Progress
from arena.tournament.standings import compute_standings

FIVE = [f"{name}=random" for name in "abcde"]
SECOND_WINS = "isolation:rows=1,cols=2"


def standings_of(folder):
    with arena.open_run(folder) as run:
        return compute_standings(run)


class Watcher(Progress):
    def __init__(self, stop_after=None):
        self.seen, self._stop_after = [], stop_after

    def finished(self, record):
        self.seen.append(standings_of("run").outstanding)
        if len(self.seen) == self._stop_after:
            raise KeyboardInterrupt


def watched(game, watcher, agents=FIVE, **settings):
    settings = {"games": 2, "seed": 1, "workers": 1, "out": "run"} | settings
    return arena.run_tournament(arena.Config(game=game, agents=agents, **settings), watcher)


@pytest.mark.parametrize(
    ("game", "name", "total"),
    [
        ("isolation", "round-robin", 10 * 2),
        ("isolation", "gauntlet", 4 * 2),
        ("isolation", "swiss", 3 * 2 * 2),
        ("isolation:rows=4,cols=4,players=3", "round-robin", 10 * 3),
        ("isolation:rows=4,cols=4,players=3", "gauntlet", 6 * 3),
        ("sudoku:box=2x2", "round-robin", 5 * 2),
        ("sudoku:box=2x2", "gauntlet", 4 * 4),
    ],
)
def test_outstanding_counts_down_to_nothing(game, name, total):
    standings = watched(game, watcher := Watcher(), format=name)
    assert (watcher.seen, standings.outstanding) == (list(reversed(range(total))), 0)


def test_a_knockouts_tie_breaks_are_outstanding_once_they_are_laid():
    standings = watched(
        SECOND_WINS, watcher := Watcher(), FIVE[:3], format="knockout", opening_plies=0
    )
    assert watcher.seen == [3, 2] * 6 + [1, 0] * 6
    assert [(row.name, row.byes) for row in standings.standings] == [("a", 1), ("b", 0), ("c", 0)]


def test_a_decided_sprt_has_nothing_outstanding():
    standings = play("run", "isolation", "alphabeta:depth=4", "random", games=1000, sprt="elo1=200")
    assert (standings.sprt.decision, standings.outstanding) == ("H1", 0)
    assert standings.games < 1000


def test_a_league_counts_the_pairings_that_have_not_begun():
    create_league(Path("run"), arena.Config(game="sudoku:box=2x2", agents=FIVE[:3], games=2))
    assert standings_of("run").outstanding == 3 * 4
    final = play_league(Path("run"), workers=1)
    assert (final.games, final.outstanding) == (12, 0)


def test_every_form_of_an_unfinished_run_says_so():
    with pytest.raises(KeyboardInterrupt):
        watched("isolation", Watcher(stop_after=7))
    assert "Not final: 13 of 20 games outstanding." in run_arena("standings", "run").stdout
    assert json.loads(run_arena("standings", "run", "--json").stdout)["outstanding"] == 13
    assert {row["outstanding"] for row in as_csv("run")} == {"13"}
    assert "13 of 20 games outstanding" in arena.write_report("run").path.read_text("utf-8")


def as_csv(folder):
    with arena.open_run(folder) as run:
        return list(csv.DictReader(io.StringIO("".join(export_run(run, "csv"))[1:])))


def test_level_entrants_share_a_place():
    standings = play("run", SECOND_WINS, *FIVE[:3], opening_plies=0)
    assert [row.place for row in standings.standings] == [1, 1, 1]
    assert [row["rank"] for row in as_csv("run")] == ["1", "1", "1"]
    assert "v 1a" in run_arena("standings", "run").stdout


def test_an_unfinished_swiss_has_the_points_of_its_complete_rounds():
    with pytest.raises(KeyboardInterrupt):
        watched(
            SECOND_WINS, Watcher(stop_after=9), FIVE[:4], format="swiss", rounds=3, opening_plies=0
        )
    assert [row.match_points for row in standings_of("run").standings] == [0.5 + 0.5] * 4


def test_each_swiss_bye_is_shown_as_one():
    rows = play("run", "isolation", *FIVE, format="swiss", rounds=3).standings
    assert sorted((row.byes, row.games) for row in rows) == [(0, 6)] * 2 + [(1, 4)] * 3
    assert "Byes" in run_arena("standings", "run").stdout


@needs_sandbox
def test_forfeits_replaced_moves_and_places_reach_the_standings():
    crash = write("crash.py", "def choose(turn): raise ValueError")
    game = "isolation:rows=4,cols=4,players=3"
    *_, last = play("run", game, crash, "a=random", "b=random", games=6, opening_plies=0).standings
    assert (last.name, last.place, last.wins, last.draws, last.losses) == ("crash", 3, 0, 0, 12)
    standings = play("lenient", "jass", crash, "random", on_fault="random", time="5s")
    [row] = [row for row in standings.standings if row.name == "crash"]
    assert sum(row.forfeits.values()) == 0
    assert 2 * 18 + 1 <= row.replaced_moves <= 2 * 18 + 2  # every card, and a bid or two
    assert "Replaced" in run_arena("standings", "lenient").stdout


@needs_sandbox
def test_a_bot_that_borrows_an_agent_is_marked_and_one_that_uses_playouts_is_not():
    source = (
        "import arena\ndef choose(turn): return arena.load_agent('random', turn.game).choose(turn)"
    )
    honest = write("honest.py", "def choose(turn): turn.sample().playouts(1); return turn.legal[0]")
    rows = play("run", "isolation", write("borrower.py", source), honest, time="30s").standings
    assert {row.name: row.uses_agents for row in rows} == {"borrower": True, "honest": False}
    assert "borrower (uses agents)" in run_arena("standings", "run").stdout
    assert "(uses agents)" in arena.write_report("run").path.read_text("utf-8")
