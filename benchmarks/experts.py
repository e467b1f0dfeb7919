"""`expert` against its yardsticks, on fresh seeds. It takes about three hours of CPU time."""

import random

import arena
from benchmarks.matches import GNU_GO, match
from benchmarks.timing import Row

WIDE = "isolation:rows=9,cols=11"
MATCHES = [
    (WIDE, "expert", "expert:net=false", 400, ["20ms"]),
    (WIDE, "expert", "expert:net=false", 400, ["150ms"]),
    (WIDE, "expert", "alphabeta:nodes=20000", 200, ["150ms"]),
    (WIDE, "expert", "alphabeta", 200, ["150ms"]),
    ("golite", "expert", GNU_GO, 100, ["500ms", "gnugo=30s"]),
    ("jass", "expert", "expert:net=false", 1000, ["20ms"]),
    ("jass", "expert:playouts=true", "expert:net=false", 1000, ["50ms"]),
    ("jass", "expert", "random", 4000, ["5ms"]),
    ("jass", "expert", "mcts", 200, ["100ms"]),
    ("sudoku-duel", "expert", "greedy", 200, ["100ms"]),
    ("sudoku-duel", "expert", "mcts", 200, ["100ms"]),
]


def won_positions(games=600, seconds=0.02):
    """Every position of random games from the empty board, judged by the solver with no clock."""
    game = arena.load_game("isolation")
    won = kept = slowest = 0
    for _ in range(games):
        state, expert = game.start(), arena.load_agent("expert", game)
        while not state.is_over:
            if arena.solve(state, memory=8).scores[state.seat] == 1:
                turn, after = state.turn(seconds=seconds), state.copy()
                after.play(expert.choose(turn))
                slowest = max(slowest, seconds - turn.time_left())
                won, kept = won + 1, kept + arena.solve(after, memory=8).scores[state.seat]
            state.play(random.choice(state.legal_actions()))
    result = f"{kept:,.0f} of {won:,}; the slowest took {slowest * 1000:.0f} ms"
    return Row(f"7x7 Isolation at {seconds * 1000:g} ms: a winning move in won positions", result)


def run():
    yield won_positions()
    yield from (match(*each) for each in MATCHES)
