"""Seeing what a run does: its games, TensorBoard, and its checkpoints beside other runs'."""

import re
from pathlib import Path

import pytest
from click.testing import CliRunner
from helpers import records
from training_helpers import TINY, train

import arena
from arena.cli import cli
from arena.pages.report import write_comparison
from arena.pages.results import read_results


@pytest.mark.parametrize("game", [TINY, "jass"])
def test_kept_games_are_an_ordinary_run(game):
    for iterations in (1, 2):
        train("run", "keep_games=3", "search.simulations=2", game=game, iterations=iterations)
        with arena.open_run("run/games") as store:
            results = read_results(store)
        assert list(results.ids) == list(range(1, 3 * iterations + 1))
        assert {row.games for row in results.standings.standings} == {3 * iterations}
    kept = records("run/games")
    assert [r.id for r in kept] == [1, 2, 3, 4, 5, 6]
    assert [r.notes[-1]["iteration"] for r in kept] == [1, 1, 1, 2, 2, 2]
    for record in kept:
        *_, before, end = arena.replay(record)
        assert end.scores() == record.scores
        assert before.game.action_name(record.actions[-1]) in record.notes[-1]["policy"]
    assert arena.write_report("run/games").left_out == ""
    for command in ("replay run/games 3", "standings run/games", "export run/games"):
        done = CliRunner().invoke(cli, command)
        assert done.exit_code == 0
    Path("a.jsonl").write_bytes(done.stdout_bytes)
    assert len(list(arena.read_records("a.jsonl"))) == 6


def test_tensorboard_reads_each_iteration_once_however_often_the_run_resumed():
    events = pytest.importorskip("tensorboard.backend.event_processing.event_accumulator")
    train("run", iterations=1)
    for iterations in (2, 3):
        history = train("run", "tensorboard=true", "evaluation.times=1", iterations=iterations)
    read = events.EventAccumulator("run/tensorboard").Reload()
    assert [(e.step, e.value) for e in read.Scalars("loss/policy")] == [
        (m.iteration, pytest.approx(m.policy_loss)) for m in history
    ]
    assert read.Scalars("strength/random")[-1].value == pytest.approx(
        history[-1].strength["random"]
    )


def test_a_comparison_rates_a_run_that_learned_above_one_that_did_not():
    measured = "evaluation={times=2, games=2}"
    train("runs/a,<b>/net", measured, "learning.positions=1024", iterations=10)
    train("runs/idle/net", measured, "learning.learning_rate=0", iterations=2)
    page = write_comparison([*Path("runs").glob("*/net")], workers=1).path.read_text("utf-8")
    rows = re.findall(r'<td class="name">([^<]*/net)</td><td>(\d+)</td>', page)
    assert {*rows[:2]} == {("a,&lt;b&gt;/net", "5"), ("a,&lt;b&gt;/net", "10")}
    assert {*rows[2:]} == {("idle/net", "1"), ("idle/net", "2")}
    assert ("learning.learning_rate" in page, "learning.batch" in page) == (True, False)
    with pytest.raises(arena.InputError, match="nowhere holds no training run"):
        write_comparison(["runs/idle/net", "nowhere"])
