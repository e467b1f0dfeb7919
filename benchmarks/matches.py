"""Matches on fresh seeds, with 95% intervals."""

from arena.stats.quantiles import wilson_interval
from benchmarks.runs import tournament
from benchmarks.timing import Row

GNU_GO = (
    "gnugo=gtp:gnugo --mode gtp --level 10 --chinese-rules --capture-all-dead --positional-superko"
)


def match(game, ours, theirs, games, time, **settings):
    """A draw counts a half. In Jass the result is the points a deal."""
    rows = tournament(game, f"ours={ours}", theirs, games=games, time=time, **settings).standings
    row, other = sorted(rows.standings, key=lambda row: row.name != "ours")
    if row.points is None:
        won = round(row.wins + row.draws / 2)
        low, high = wilson_interval(won / games, games)
        result = f"{won / games:.0%} ({low:.0%} to {high:.0%}) of {games} games"
    else:
        interval = f"{row.points_low:.1f} to {row.points_high:.1f}"
        result = f"{row.points:.1f} points ({interval}) in {games // 2:,} deals"
    result += f"; {row.elo - other.elo:+} Elo ({2 * row.elo_low:+} to {2 * row.elo_high:+})"
    forfeits = sum(row.forfeits.values()) + sum(other.forfeits.values())
    rival, clock = theirs.partition("=gtp")[0], f" at {time[0]}" if time else ""
    work = f"`{game}`: `{ours}` against `{rival}`{clock}"
    return Row(work, result + f", {forfeits} forfeited" * bool(forfeits))
