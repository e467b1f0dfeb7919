"""What each of `expert`'s switches is worth: on against off, with the rest at their defaults."""

from benchmarks.matches import match
from benchmarks.runs import tournament
from benchmarks.timing import Row

# A switch whose worth is in doubt gets more games.
GROUPS = [
    ("isolation:rows=9,cols=11", "net", 400, "20ms", {}),
    ("isolation:rows=9,cols=11", "selective", 400, "5ms", {}),
    ("isolation", "knights", 400, "2ms", {}),
    ("isolation:rows=9,cols=11", "territory quiescence history separation", 400, "5ms", {}),
    ("isolation:rows=9,cols=11", "killers", 1600, "5ms", {}),
    ("isolation", "book solver symmetry", 400, "5ms", {}),
    ("isolation:rows=8,cols=8", "mirror", 100, "5ms", {"opening_plies": 0}),
    ("golite:size=7", "rave captures patterns priors proofs passing", 300, "10ms", {}),
    ("golite:size=7", "escapes reuse", 800, "10ms", {}),
    ("golite", "net", 20, "30ms", {}),
    ("jass", "net", 1000, "5ms", {}),
    ("jass", "patterns play", 600, "5ms", {}),
    ("jass", "solver trumps bidding", 2400, "5ms", {}),
    ("sudoku-duel", "passing parity", 60, "5ms", {}),
]


def run():
    for game, switches, games, time, settings in GROUPS:
        for name in switches.split():
            has_net = game.startswith(("golite", "isolation", "jass"))
            rest = ",net=false" * (has_net and name not in ("net", "selective", "knights"))
            on, off = (f"expert:{name}={value}{rest}" for value in ("true", "false"))
            yield match(game, on, off, games, [time], **settings)
    unaided = (f"expert:net={value},book=false,solver=false" for value in ("true", "false"))
    yield match("isolation", *unaided, 400, ["2ms"])
    three = "on=expert:maxn=true", "off=expert:maxn=false", "alphabeta"
    rows = tournament("isolation:players=3", *three, games=600, time="5ms").standings.standings
    result = ", ".join(
        f"{row.name} {row.elo:+} ({row.elo_low:+} to {row.elo_high:+})" for row in rows
    )
    yield Row("`isolation:players=3`: `maxn` at 5ms, Elo in 600 games", result)
