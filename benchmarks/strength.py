"""The shipped networks against their yardsticks, on fresh seeds. It takes about 45 minutes."""

from benchmarks.matches import match

MATCHES = [
    ("golite", "alphazero", "mcts", 16, ["500ms"]),
    ("isolation:rows=9,cols=11", "alphazero", "mcts", 200, ["150ms"]),
    ("isolation", "alphazero:simulations=0", "mcts:simulations=1000", 400, []),
    ("jass", "alphazero:simulations=0", "random", 4000, []),
    ("jass", "mlp", "expert:net=false", 1000, ["20ms"]),
]


def run():
    return (match(*each) for each in MATCHES)
