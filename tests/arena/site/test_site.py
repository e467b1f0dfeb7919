"""A league's site, as a real server on loopback."""

import base64
import contextlib
import datetime
import io
import json
import subprocess
import textwrap
import zipfile
from array import array
from pathlib import Path

import pytest
from helpers import (
    ENVIRONMENT,
    needs_sandbox,
    records,
    run_arena,
    start_arena,
    stored_count,
    wait_until,
    write,
)
from sites import BOT, new_league, serving

import arena
from arena.league.league import set_deadline
from arena.league.playing import play_league
from arena.league.tokens import revoke_tokens
from arena.site.uploads import MAX_BYTES, MOST_AN_HOUR, TooOftenError, Uploads
from arena.site.visitors import Choice, Sitting, advance
from arena.store import is_locked
from arena.tournament.run import Progress
from arena.tournament.void import void_games
from gamekit.files import exclusive

pytestmark = needs_sandbox


def test_a_visitor_is_offered_only_games_that_can_be_played_and_sees_one_hand():
    new_league()
    with serving() as site:
        for choice in (
            {"game": "jass", "agent": "alphazero:net=class"},
            {"game": "jass", "agent": "solver"},
            {"game": "bot.py", "agent": "random"},
            {"game": "jass", "agent": "random", "seat": 9},
            [],
        ):
            assert site.request("/api/play", "", json.dumps(choice))[0] == 400
        shown = site.json(
            "/api/play", "", json.dumps({"game": "jass", "agent": "random", "seat": 1})
        )
        for frame in [*shown["before"], shown["frame"]]:
            changes = array("i", base64.b64decode(frame["changes"]))
            assert {change >> 8 >> 3 for change in changes if 0 <= change >> 8 < 32} == {1}
        assert "illegal" in site.json(f"/api/play/{shown['key']}", "", "99")["error"]
        assert site.json(f"/api/play/{shown['key']}")["frame"] == shown["frame"]


def test_a_team_reaches_only_its_own_bot_source_and_logs():
    tokens = new_league(agents=[])
    assert not any(
        token.encode() in path.read_bytes()
        for token in tokens.values()
        for path in Path("class").glob("*")
    )
    with serving() as site:
        assert site.url.startswith("http://127.0.0.1:")
        write("red/bot.py", "from helper import choose\n")
        write("red/helper.py", BOT.format(name="red"))
        entered = run_arena(
            "submit", "red", "--league", site.url, env=ENVIRONMENT | {"ARENA_TOKEN": tokens["red"]}
        )
        assert "red is entered as number 1" in entered.stdout
        assert (
            "not a team's token"
            in run_arena(
                "submit", "red", "--league", site.url, "--token", "0" * 32, status=2
            ).stderr
        )
        assert (site.upload("", BOT), site.upload(tokens["blue"], BOT.format(name="blue"))) == (
            401,
            202,
        )
        site.wait_for_games(2)
        for team, token in [*tokens.items(), ("nobody", "")]:
            shown = site.request("/api/games/1", token)[1].decode()
            assert [name for name in tokens if f"secret of {name}" in shown] == [team] * bool(token)
            assert '"seed"' not in shown
        source = zipfile.ZipFile(io.BytesIO(site.request("/api/team/source/1", tokens["blue"])[1]))
        assert b"secret of blue" in source.read("bot.py")
        assert site.request("/api/team/source/1")[0] == 401
        for name in ("../red/1/bot.py", "bot.sh", "exec:sh.py", "bot.py&options=/etc"):
            assert site.request(f"/api/team/uploads?name={name}", tokens["blue"], b"")[0] == 400
        assert (
            site.request("/api/team/uploads?name=big.zip", tokens["blue"], bytes(MAX_BYTES + 1))[0]
            == 413
        )
        run_arena("league", "token", "class", "blue")
        assert site.request("/api/team", tokens["blue"])[0] == 401
        assert "replaced by a newer one" in site.json("/api/team", tokens["blue"])["error"]
        revoke_tokens(Path("class"), ["RED"])
        assert "has been revoked" in site.json("/api/team", tokens["red"])["error"]


def test_a_kill_loses_no_upload_and_no_result():
    tokens = new_league(games=12, time="20ms", agents=["alphabeta"])
    with serving() as site:
        assert site.upload(tokens["red"], BOT) == 202
        wait_until(lambda: stored_count("class") > 0)
        assert site.upload(tokens["blue"], BOT) == 202
    before = records("class")
    with serving() as site:
        site.wait_for_games(36)
        assert site.json("/api/team", tokens["blue"])["uploads"][0]["status"] == "entered"
    assert [record for record in records("class") if record in before] == before


def test_a_deal_is_hidden_until_both_its_tables_have_finished():
    new_league("jass", agents=["a=random", "b=random"], games=4)

    class Stop(Progress):
        def finished(self, record):
            if record.id == 3:
                raise KeyboardInterrupt

    with contextlib.suppress(KeyboardInterrupt):
        play_league(Path("class"), Stop(), workers=1)
    with exclusive(Path("class")), serving() as site:  # the lock keeps the site from playing on
        assert [record.id for record in records("class")] == [1, 2, 3]
        assert [site.request(f"/api/games/{number}")[0] for number in (1, 2, 3)] == [200, 200, 404]
        assert [game["id"] for game in site.json("/api/games")["games"]] == [1, 2]


def test_uploads_are_limited_to_one_at_a_time_and_so_many_an_hour():
    uploads = Uploads(Path())
    for _ in range(MOST_AN_HOUR):
        uploads.add(upload := uploads.admit("red", "bot.py", ""), b"")
        with pytest.raises(TooOftenError, match="still being checked"):
            uploads.admit("red", "bot.py", "")
        uploads.settle(upload, False, "")
    with pytest.raises(TooOftenError, match="an hour"):
        uploads.admit("red", "bot.py", "")
    assert uploads.admit("blue", "bot.py", "").number == 1


def test_a_league_without_the_sandbox_is_not_served():
    new_league(sandbox=False)
    assert "sandbox off" in run_arena("serve", "class", status=2).stderr


def test_nobody_waits_for_the_check_of_a_bot_that_hangs():
    tokens = new_league(agents=[])
    with serving() as site:
        assert (
            site.upload(tokens["red"], "import time\ntime.sleep(600)\n" + textwrap.dedent(BOT))
            == 202
        )
        wait_until(lambda: "being checked" in site.json("/api/team", tokens["red"])["status"])
        assert site.upload(tokens["blue"], BOT) == 202
        wait_until(lambda: "is entered" in site.json("/api/team", tokens["blue"])["status"])
        [red] = site.json("/api/team", tokens["red"])["uploads"]
        assert (red["status"], red["is_being_checked"]) == ("waiting", True)


def test_a_waiting_upload_knows_its_place():
    uploads = Uploads(Path())
    for team in "abc":
        uploads.add(uploads.admit(team, "bot.py", ""), b"")
    first, *others = uploads.waiting()
    uploads.update(first, is_being_checked=True)
    assert list(map(uploads.place_of, others)) == [1, 2]


def test_arena_submit_outlasts_a_restart_of_the_site():
    tokens = new_league(agents=[])
    write("bot.py", "import time\ntime.sleep(0.5)\n" + textwrap.dedent(BOT))
    with contextlib.ExitStack() as stack:
        with serving() as site:
            command = ["submit", "bot.py", "--league", site.url, "--token", tokens["red"]]
            client = stack.enter_context(start_arena(*command, stdout=subprocess.PIPE))
            stack.callback(client.kill)
            assert client.stderr.readline() == "Sent.\n"
        assert any("Reconnecting" in line for line in client.stderr)
        with serving(site.port) as site:
            assert "red is entered as number 1" in client.stdout.read()
            assert len(site.json("/api/team", tokens["red"])["uploads"]) == 1


def test_a_passed_deadline_and_a_replaced_game_have_their_own_messages():
    tokens = new_league()
    with serving() as site:
        site.upload(tokens["red"], BOT)
        site.wait_for_games(2)
        site.upload(tokens["red"], BOT.format(name="the second"))
        wait_until(lambda: site.request("/api/games/3")[0] == 200)
        assert "replaced or withdrawn" in site.json("/api/games/1")["error"]
        assert site.json("/api/games/99")["error"] == "there is no game 99."
        set_deadline(Path("class"), "2020-01-31")
        set_deadline(Path("class"), "2999-01-31", "blue")
        late = site.json("/api/team/uploads?name=bot.py", tokens["red"], b"")
        assert "closed on 2020-01-31" in late["error"]
        assert site.upload(tokens["blue"], BOT) == 202


def test_a_visitor_is_told_why_a_duel_move_was_not_written():
    game = arena.load_game("sudoku-duel")
    start = game.start(1)
    is_written = {
        action: bool(game.record(start.after(action).data).grid[action // 9])
        for action in start.legal_actions()
    }
    for written in (True, False):
        action = next(action for action in is_written if is_written[action] == written)
        _, shown = advance(Sitting(Choice("sudoku-duel", "random"), 1, []), action)
        said = [remark for remark in shown["remarks"] if game.action_name(action) in remark]
        assert ["no solution" in remark for remark in said] == [True] * (not written)


def test_an_upload_waits_out_a_fault_of_the_host_and_counts_though_the_deadline_has_passed():
    tokens = new_league(agents=[])
    obstacle = write("class/submissions", "a file where the bots' copies should go")
    with serving() as site:
        assert site.upload(tokens["red"], BOT) == 202
        wait_until(lambda: "fault of its own" in site.json("/api/team", tokens["red"])["status"])
        set_deadline(Path("class"), datetime.datetime.now().isoformat())
        obstacle.unlink()
        wait_until(lambda: "is entered" in site.json("/api/team", tokens["red"])["status"])
        assert site.upload(tokens["blue"], BOT) == 400


def test_the_site_plays_voided_games_again():
    new_league(agents=["random", "greedy"])
    play_league(Path("class"), workers=1)
    before = records("class")
    with serving() as site:
        assert void_games(Path("class"), [1]) == [1]
        wait_until(lambda: stored_count("class") == 2)
        assert records("class")[0].actions == before[0].actions
        wait_until(lambda: not is_locked(Path("class")))
        assert "The league's site will play" in run_arena("void", "class", 2).stderr
        wait_until(lambda: stored_count("class") == 2)
        site.wait_for_games(2)
