"""Knight Isolation and alpha-beta in plain Python, as a careful student would write them.

It stands in for the Udacity course's board, which is not a package, and is no slower.
"""

JUMPS = [(-2, -1), (-2, 1), (-1, -2), (-1, 2), (1, -2), (1, 2), (2, -1), (2, 1)]


class Board:
    def __init__(self, size=7):
        self.size = size
        self.closed = [False] * (size * size)
        self.pieces = [None, None]
        self.mover = 0

    def is_open(self, row, col):
        return (
            0 <= row < self.size and 0 <= col < self.size and not self.closed[row * self.size + col]
        )

    def moves(self, player):
        if self.pieces[player] is None:
            cells = range(self.size)
            return [(row, col) for row in cells for col in cells if self.is_open(row, col)]
        row, col = self.pieces[player]
        return [(row + a, col + b) for a, b in JUMPS if self.is_open(row + a, col + b)]

    def play(self, move):
        self.closed[move[0] * self.size + move[1]] = True
        self.pieces[self.mover] = move
        self.mover ^= 1

    def copy(self):
        board = Board(self.size)
        board.closed, board.pieces, board.mover = self.closed[:], self.pieces[:], self.mover
        return board


def search(board, depth, alpha=-100, beta=100):
    """The value for the mover by the improved heuristic, and the number of moves applied."""
    moves = board.moves(board.mover)
    if not moves:
        return -100, 0
    if depth == 0:
        return len(moves) - len(board.moves(1 - board.mover)), 0
    nodes = 0
    for move in moves:
        child = board.copy()
        child.play(move)
        value, below = search(child, depth - 1, -beta, -alpha)
        nodes += below + 1
        alpha = max(alpha, -value)
        if alpha >= beta:
            break
    return alpha, nodes


def playout(board, rng):
    board = board.copy()
    while moves := board.moves(board.mover):
        board.play(rng.choice(moves))
    return 1 - board.mover
