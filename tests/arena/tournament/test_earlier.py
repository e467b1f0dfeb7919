"""A run's standings as they were before some game."""

from pathlib import Path

from helpers import needs_sandbox, play, run_arena, write

import arena
from arena.store import Store
from arena.tournament.earlier import EarlierStandings

GAME = "isolation:rows=5,cols=5"


def results(standings):
    return standings.games, standings.cross_table


def test_they_equal_those_of_a_shorter_run_and_going_forward_reads_each_game_once(monkeypatch):
    field, read, records = ("a=random", "b=random", "c=random"), [], Store.records
    play("long", GAME, *field, games=20)
    short = play("short", GAME, *field, games=6)
    monkeypatch.setattr(Store, "records", lambda *given: read.extend(given[1]) or records(*given))
    with arena.open_run("long") as store:
        earlier = EarlierStandings(store)
        found = [results(earlier.before(game_id)) for game_id in range(1, 51)]
        assert sorted(read) == list(range(1, 49))
        assert found[18] == found[19] == results(short)  # game 19 is only half of a set
        assert results(earlier.before(19)) == results(short)


@needs_sandbox
def test_a_game_that_was_played_again_counts_with_its_new_result():
    trouble = write("trouble", "").absolute()
    source = f"import os\nassert not os.path.exists({str(trouble)!r})\n"
    bot = write("bot.py", source + "def choose(turn): return turn.legal[0]")
    play("run", GAME, bot, "random", games=4, sandbox=False, time="60s")

    def crashes():
        return sum(row.forfeits["crash"] for row in earlier.before(3).standings)

    with arena.open_run("run") as store:
        earlier = EarlierStandings(store)
        assert crashes() == 2
        Path(trouble).unlink()
        run_arena("void", "run", 1, "--no-sandbox", "--workers", 1)
        assert crashes() == 1
