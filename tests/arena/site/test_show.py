"""A run's show, scene by scene and with no clock."""

import contextlib
import itertools
import re
import shutil
import sqlite3
from pathlib import Path

import pytest
from helpers import KUHN, courses, play, records, run_arena, wait_until, write
from sites import new_league, serving, stepped_run

import arena
from arena.site.board import NoticeBoard
from arena.site.show import MOST_GAMES_BEHIND, Show
from arena.tournament.earlier import EarlierStandings
from arena.tournament.feed import is_in_play, on_air
from arena.tournament.run import Progress
from arena.tournament.standings import compute_standings

RUN, PACE = Path("run"), 7


@contextlib.contextmanager
def showing(first=None):
    with (
        contextlib.closing(NoticeBoard(RUN)) as board,
        contextlib.closing(Show(board, PACE, first).cues()) as cues,
    ):
        yield cues


def until(cues, condition):
    """The scenes up to the first that meets the condition."""
    scenes = []
    wait_until(lambda: scenes.append(next(cues)[0]) or condition(scenes[-1]))
    return scenes


def is_final(scene):
    return scene.title == "Final standings"


def games_in(scenes):
    return list(dict.fromkeys(scene.replay.id for scene in scenes if scene.replay))


def stop_after(game_id, game, *agents, **settings):
    class Stop(Progress):
        def finished(self, record):
            if record.id == game_id:
                raise KeyboardInterrupt

    config = arena.Config(game=game, agents=list(agents), seed=1, workers=1, out="run", **settings)
    with pytest.raises(KeyboardInterrupt):
        arena.run_tournament(config, Stop())


@pytest.mark.parametrize(
    "game", ["isolation", "isolation:rows=5,cols=5,piece=queen,players=4,slip=0.1", "jass", KUHN]
)
def test_a_finished_run_is_shown_move_by_move_and_no_scene_holds_a_later_move(game):
    play(RUN, game, *[f"{name}=random" for name in "abcd"[: 4 if "players" in game else 2]])
    expected = [
        (record.id, record.actions[:ply], record.scores * is_last, PACE * (4 if is_last else 1))
        for record in records(RUN)
        for ply in range(record.opening_plies, len(record.actions) + 1)
        for is_last in [ply == len(record.actions)]
    ]
    with showing() as cues:
        shown = itertools.islice(cues, len(expected))
        assert [(s.replay.id, s.replay.actions, s.replay.scores, t) for s, t in shown] == expected
        assert is_final(next(cues)[0])


def test_the_bracket_gives_away_no_result_before_its_game_is_shown():
    play(
        RUN, "isolation", "a=random", "b=random", "c=alphabeta:depth=6", format="knockout", games=4
    )
    with showing(first=5) as cues:
        *final, last, end = until(cues, is_final)
    assert (games_in(final), final[0].title) == ([5, 6, 7, 8], "Final, game 5")

    def winners(scene):
        return re.findall(r'class="won"><span>(\w)', scene.tables)

    assert all(winners(scene) == ["a", "c"] for scene in final)
    assert (winners(last), last.news, end.news) == (["a", "c", "c"], "c wins", "First place: c")


@pytest.mark.parametrize("kind", ["round-robin", "swiss", "knockout"])
def test_earlier_standings_are_those_of_a_run_that_was_stopped_there(kind):
    field, terms = [f"{name}=random" for name in "abcd"], {"games": 4, "format": kind}
    play("whole", "isolation", *field, **terms)
    stop_after(10, "isolation", *field, **terms)

    def rows(standings):
        return [(r.name, r.wins, r.losses, r.elo, r.match_points) for r in standings.standings]

    with arena.open_run("whole") as whole, arena.open_run(RUN) as stopped:
        earlier = EarlierStandings(whole).before(12)  # game 11 is only half of a set
        assert (earlier.games, rows(earlier)) == (10, rows(compute_standings(stopped)))


def test_a_game_in_play_is_shown_as_its_moves_are_made_and_ends_as_it_would_unwatched():
    with stepped_run("isolation", opening_plies=0) as allow, showing() as cues:
        allow(2)
        *_, scene = until(cues, lambda scene: scene.replay and len(scene.replay.actions) == 4)
        assert (scene.is_live, scene.mover, scene.replay.scores) == (True, 0, [])
        # Two moves have added two seconds, and then the clock runs down.
        until(cues, lambda later: later.clocks[0] < "5:01.0")
        allow(999)
        assert games_in(until(cues, is_final)) == [1, 2]
    assert records(RUN)[0].actions[:4] == scene.replay.actions
    assert not Path("run/in-play").exists()
    first_legal = ("a", lambda turn: turn.legal[0])
    terms = {"games": 2, "seed": 1, "workers": 1, "opening_plies": 0, "time": "10s", "out": "alone"}
    arena.run_tournament(arena.Config(game="isolation", agents=[first_legal, "b=random"], **terms))
    assert courses(RUN) == courses("alone")


def test_no_card_is_shown_until_the_deal_has_been_played_at_both_tables():
    with stepped_run("jass") as allow:
        allow(25)  # all of the first table, at which it has 18 cards, and some of the second
        wait_until(Path("run/in-play/2.jsonl").exists)
        with serving(0, "--pace", "1ms", folder=RUN) as site:
            assert [record.id for record in records(RUN)] == [1]
            wait_until(lambda: site.request("/api/scene")[0] == 200)
            scene = site.json("/api/scene")["scene"]
            assert scene["replay"] is None and "all of its tables" in scene["news"]
            assert [site.request(f"/api/games/{number}")[0] for number in (1, 2)] == [404, 404]
            allow(999)
            wait_until(lambda: site.json("/api/scene")["scene"]["title"] == "Final standings")
            assert site.request("/api/games/1")[0] == 200


def test_a_hidden_deal_from_a_book_is_not_shown_while_another_pairing_has_it_to_play():
    field, book = [f"{name}=random" for name in "abc"], str(write("book.txt", "J K\n"))
    stop_after(4, KUHN, *field, games=2, book=book)
    with showing() as cues:
        assert "has stopped" in next(cues)[0].news
        play(RUN, KUHN, *field, book=book)
        assert games_in(until(cues, is_final)) == [1, 2, 3, 4, 5, 6]


def test_a_show_that_falls_behind_skips_to_the_games_in_play_and_at_last_to_the_closing_ones():
    stop_after(10, "isolation", "a=random", "b=random", games=30)
    with showing() as cues:
        with on_air(RUN):
            assert next(cues)[0].title == "Next: game 11"
        play(RUN, "isolation", "a=random", "b=random", games=30)
        assert games_in(until(cues, is_final)) == [11, *range(31 - MOST_GAMES_BEHIND, 31)]


def test_what_a_killed_run_has_left_is_not_taken_for_play():
    with stepped_run("isolation", opening_plies=0) as allow:
        allow(1)
        wait_until(Path("run/in-play/1.jsonl").exists)
        shutil.copytree(RUN, "copy")
    shutil.rmtree(RUN)
    Path("copy").rename(RUN)
    assert not is_in_play(RUN)
    with showing() as cues:
        assert "has stopped" in next(cues)[0].news


def test_a_damaged_game_is_passed_over():
    play(RUN, "isolation", "a=random", "b=random", games=4)
    with contextlib.closing(sqlite3.connect("run/results.sqlite")) as db, db:
        db.execute("UPDATE games SET record = '{' WHERE id = 2")
    with showing() as cues:
        assert games_in(until(cues, is_final)) == [1, 3, 4]


def test_options_that_do_not_fit_are_refused():
    play(RUN, "isolation", "a=random", "b=random")
    new_league()
    assert "run from 1 to 2" in run_arena("serve", RUN, "--first", 3, "--port", 0, status=2).stderr
    assert "is not a time" in run_arena("serve", RUN, "--pace", "slow", status=2).stderr
    assert "belong to a run" in run_arena("serve", "class", "--pace", "2s", status=2).stderr
