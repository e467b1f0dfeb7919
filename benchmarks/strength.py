"""The shipped networks against their yardsticks, on fresh seeds. It takes about an hour."""

from scipy.stats import binomtest

from benchmarks.runs import tournament
from benchmarks.timing import Row

GNU_GO = (
    "gnugo=gtp:gnugo --mode gtp --level 10 --chinese-rules --capture-all-dead --positional-superko"
)
MATCHES = [
    ("golite", "alphazero", GNU_GO, 60, ["500ms", "gnugo=30s"], "70%"),
    ("golite", "alphazero", "mcts", 16, ["500ms"], "70%"),
    ("isolation:rows=9,cols=11", "alphazero", "mcts", 200, ["150ms"], "65%"),
    ("isolation", "alphazero:simulations=0", "mcts:simulations=1000", 400, [], ""),
    ("jass", "alphazero:simulations=0", "random", 4000, [], "108 points"),
]


def match(game, ours, theirs, games, time, target):
    standings = tournament(game, f"ours={ours}", theirs, games=games, time=time).standings
    [row] = (row for row in standings.standings if row.name == "ours")
    if row.points is None:
        low, high = binomtest(row.wins, games).proportion_ci(method="wilson")
        result = f"{row.wins / games:.0%} ({low:.0%} to {high:.0%}) of {games} games"
    else:
        interval = f"{row.points_low:.1f} to {row.points_high:.1f}"
        result = f"{row.points:.1f} points ({interval}) in {games // 2:,} deals"
    forfeits = sum(sum(each.forfeits.values()) for each in standings.standings)
    rival, clock = theirs.partition("=gtp")[0], f" at {time[0]}" if time else ""
    work = f"`{game}`: `{ours}` against `{rival}`{clock}"
    return Row(work, result + f", {forfeits} forfeited" * bool(forfeits), target=target)


def run():
    return (match(*each) for each in MATCHES)
