"""Ordinary Python in rules. What compiles must agree with Python's own run of the same code."""

import re
import textwrap

import numpy as np
import pytest
from helpers import write

from gamekit.errors import CodeError
from gamekit.jit import Compiled, Position, kernel
from gamekit.modules import SourceFile

FILE = """\
import itertools
import math
import random

import numpy as np

from gamekit.jit import Compiled, select

STEPS = [(0, 1), (1, 0), (1, -1)]
WEIGHTS = [[3, 4, 5, 7], [4, 6, 8, 10], [5, 8, 11, 13]]
NEIGHBOURS = [[1], [0, 2], [], [2, 0, 1]]
LINES = [((0, 0), (1, 1), (2, 2)), ((0, 3), (1, 2), (2, 1))]
PRIZES = [(0, 0.5), (2, 1.5)]
POWERS = np.array([[1, 2], [4, 200]], np.uint8)
CORNERS = {0, 3, 8, 11}
WORTH = {-1: 0.5, 1: 3, 2: 10}


def inside(board, row, col):
    return 0 <= row < len(board) and 0 <= col < len(board[0])


def scaled(value, by=3):
    return value * by


def falls(n):
    return n and falls(n - 1)


class Base(Compiled):
    SIZE = 4
    ORDER = (2, 0, 1)

    def __init__(self):
        self.state_layout = np.dtype([("board", "i1", (3, 4)), ("at", "u1", (2, 2)), ("ply", "i2")])
        self.pairs, self.width = [(1, 2), (0, 3)], np.int32(4)

    def bonus(self, n):
        return n + 1

    @staticmethod
    def twice(n):
        return 2 * n


class Mine(Base):
    def bonus(self, n):
        return super().bonus(n) * 10

    def answer(self, state, n):
"""
FIRST_LINE = FILE.count("\n") + 1


@kernel
def answer(rules: Compiled, state: Position, n: int) -> float:
    return rules.answer(state, n)


def load(body):
    path = write("mine.py", FILE + textwrap.indent(textwrap.dedent(body).strip(), " " * 8) + "\n")
    rules = SourceFile.read(path).load().Mine()
    state = np.zeros(1, np.dtype((np.record, rules.state_layout)))
    state[0].board[:], state[0].at[:] = [[0, 1, 2, 0], [2, 2, 0, 1], [1, 0, 0, 2]], [[2, 1], [0, 3]]
    return rules, state


ORDINARY = {
    "indexes": """
        row, col = divmod(5 + n, 4)
        where = (row, col)
        state.board[row, col] += 2
        state.board[-1][-n] = 7
        r, c = state.at[0]
        state.at[1] = (c, r)
        total = state.board[where] + 3 * state.board[-n, -2] + (0 <= row < col <= 3)
        return total + 5 * state.board[r, c] + (10, 20, 30)[-n] + select(n & 1, 0.5, 4)
    """,
    "loops and slices": """
        total = 0
        for r, row in enumerate(state.board):
            for cell, weight in zip(row, WEIGHTS[r]):
                total = 2 * total % 1009 + cell * weight
        for cell in state.board[:, n]:
            total = 3 * total + cell
        for i in reversed(range(1, 8, 3)):
            total = 2 * total + i
        for cell in reversed(state.board[1, n:]):
            total = 2 * total + cell
        state.board[0, 1:] = state.board[0, :-1]
        state.board[1:, ::2] = n
        return total + state.board[:2, n - 1 : n + 5].sum() + state.board.shape[1]
    """,
    "tables": """
        total = WEIGHTS[n][-1] + int(POWERS[1, n - 1]) + (n in CORNERS) + ((n, 0) in STEPS)
        for down, right in STEPS:
            total += inside(state.board, 1 + n * down, n * right) * (2 + down)
        for other in NEIGHBOURS[n + 1]:
            total = 2 * total + other
        for cell, prize in PRIZES:
            total += state.board[1][cell] * prize
        total += state.board[LINES[n - 1][1]] + self.SIZE * self.ORDER[n] + self.pairs[-n][1]
        return total + self.width + scaled(n) + scaled(n, by=5) + self.twice(n) + self.bonus(n)
    """,
    "dicts, literals and calls": """
        total = WORTH[n] + WORTH.get(n + 1, 7) + (n - 1 in WORTH) + sum(WORTH.values())
        for down, right in ((0, 1), (1, -1), (n, 0)):
            total += inside(state.board, *(down, right)) + float(down == 1)
        for key, worth in WORTH.items():
            total += key * worth
        counts = [n, 2, 3]
        saved = counts[:]
        counts[0] = 9
        return total + saved[0] + self.bonus(n=n) + (n in [2, 5]) + abs(round(-n * 1.3))
    """,
    "inner products": """
        total = np.dot(state.board[n], WEIGHTS[n]) + np.dot([n, 0.5, 2], state.board[:, 1])
        return total + state.board[0] @ state.board[1] + np.dot((1, n), state.at[0])
    """,
    "generators": """
        board = state.board
        total = sum(WEIGHTS[r][c] for r in range(3) for c in range(4) if board[r, c] == n)
        total += 100 * any(all(board[cell] == n - 1 for cell in line[::2]) for line in LINES)
        total += max(c / 2 for c in board[n]) + min((c for c in board[0] if c > 5), default=9)
        total += len([c for c in range(4) if board[0, c]]) + next(c for c in board[2] if c != n)
        total += (board == n).sum() + np.count_nonzero(board) + max(board[0]) + board.max()
        return total + 7 * (n + 1 in board) + min(float("inf"), math.sqrt(4 * n * n))
    """,
    "assignment expressions": """
        total = k = 0
        while (k := k + 1) < 4:
            total += k + (k := k + n - 1) * k
        if n > 1 and (cell := state.board[n, 0]) > 0:
            total += 10 * cell
        total += sum(m for c in state.board[1] if (m := scaled(c)) > 3 * n - 3)
        total += any((m := c - n) > 0 and m < 2 for c in state.board[2])
        total += (row := state.board[n])[0] + row[1] + ((a := n + 1) if n > 1 else (a := 7)) * a
        return -(last := total + (b := (d := scaled(n)) + 1) * d * b)
    """,
    "local lists": """
        counts, shares = [0] * self.width, [0.5, n]
        seen = np.zeros((3, 4), dtype=bool)
        stack, size = [(0, 0)] * 12, 1
        while size:
            size -= 1
            r, c = stack[size]
            counts[state.board[r, c]] += 1
            for down, right in [(0, 1), (1, 0)]:
                if inside(seen, r + down, c + right) and not seen[r + down, c + right]:
                    seen[r + down, c + right] = True
                    stack[size] = (r + down, c + right)
                    size += 1
        before = state.board.copy()
        state.board[0, 1] = 9
        return counts[n] + 10 * counts.count(0) + shares[-n] + seen.sum() + 100 * before[0, 1]
    """,
}


@pytest.mark.parametrize("body", ORDINARY.values(), ids=ORDINARY)
def test_ordinary_python_compiles_and_does_what_python_does(body):
    rules, start = load(body)
    for n in (1, 2):
        ours, pythons = start.copy(), start.copy()
        wide = np.dtype((np.record, [("board", "i8", (3, 4)), ("at", "i8", (2, 2)), ("ply", "i8")]))
        pythons = pythons.astype(wide)
        assert answer.bind(rules)(ours, n) == rules.answer(pythons[0], n)
        assert ours.astype(wide).tobytes() == pythons.tobytes()


def test_a_mistake_that_shows_only_at_run_time_names_its_line():
    rules, state = load("""
        if n == 0: return state.board[n + 3, 0]
        if n == 1: return state.board[0][-5 * n]
        if n == 2: return NEIGHBOURS[n][0]
        if n == 3: return 1 / (n - 3)
        if n == 4: return max(c for c in state.board[0] if c > n)
        if n == 5: return STEPS[0][n]
        assert n != 6
        if n == 7: return len([0] * (n * 1000))
        if n == 8: return WORTH[n]
        if n == 9: return state.board[0] @ state.board[:, 0]
        while n != 0: n |= state.ply
        return 0
    """)
    complaints = [
        "index 1 into `state.board` is out of range: it has 3 places",
        r"the index into `state.board\[0\]` is out of range: it has 4 places",
        "out of range",
        "division by zero: `n - 3` is 0",
        "`max` has no items",
        "it has 2 places",
        "assertion failed",
        "from 0 to 4,096 items",
        "`WORTH` has no such key",
        "differ in length",
        "has not ended",
    ]
    for n, complaint in enumerate(complaints):
        with pytest.raises(CodeError, match=f"^mine.py, line {FIRST_LINE + n}: .*{complaint}"):
            answer.bind(rules)(state, n)


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("moves = []", r"cannot grow.*\[0\] \* 42"),
        ("moves = [c for c in range(n)]", "Write a for loop"),
        ("n = {0: 1}[n]", "Use a list, indexed by the key"),
        ("for r, c in itertools.product(range(n), range(n)): n += r", "Write nested for loops"),
        ("counts = [0] * 4; return counts[:n]", "Let the caller make it"),
        ("n = len(set(state.board[0]))", "bits of an int"),
        ("n = random.randrange(4)", r"below\(rng, n\)"),
        ("n = sorted(state.board[0])[0]", "Loop in the order"),
        ("print(f'{n}')", "text does not compile"),
        ("n = state.bord[0, 0]", "no field `bord`. Did you mean `board`"),
        ("state.plyy = 1", "no field `plyy`. Did you mean `ply`"),
        ("state.board = 0", r"\[:\] = 0"),
        ("n = self.bonnus(n)", "Did you mean `bonus`"),
        ("n = STEP[0]", "`STEP` is not defined. Did you mean `STEPS`"),
        ("n = state.board[n / 2, 0]", "is a float. Divide with //"),
        ("n = state.board[0, 0, 0]", r"takes 2 index\(es\) in one bracket, not 3"),
        ("n = (state.board + 1)[0, 0]", "Loop over its cells"),
        ("n = np.argsort(state.board[0])[0]", "Loop over its cells"),
        ("n = scaled()", "does not fit its function"),
        ("self.width = n", "keep what changes in the state"),
        ("WEIGHTS[0][0] = n", "cannot change a global"),
        ("totals = [0, 0]; totals[0] += 0.5", "is an int, and this is a float"),
        ("return state.copy()", "Let the caller make it"),
        ("for i in range(n): now = [i, n]; last = now", "Copy its items"),
        ("if any((m := c) > n for c in state.board[0]): n = m", "`m` here cannot be used outside"),
        ("n += WORTH[(m := n)] + m", "`m` here cannot be used outside"),
        ("return (counts := [0] * 4)", "Let the caller make it"),
        ("x = (1, 2) if n else 3", "different types"),
        ("return self.answer(state, n - 1)", "recursion does not compile"),
    ],
)
def test_what_cannot_compile_is_one_message_with_the_line_and_a_way_out(line, advice):
    rules, _ = load(f"n += 1\n{line}\nreturn n")
    with pytest.raises(CodeError) as caught:
        answer.bind(rules)
    message, code = str(caught.value).split("\n")
    assert message.startswith(f"mine.py, line {FIRST_LINE + 1}: ")
    assert re.search(advice, message), message
    assert code.strip() == line


def test_a_mistake_in_a_helper_is_named_there_and_not_at_its_call():
    rules, _ = load("return falls(n)")
    with pytest.raises(CodeError, match=r"line 28: recursion.*\n +return n and falls"):
        answer.bind(rules)


def test_a_class_that_is_defined_again_as_in_a_notebook_is_compiled_again():
    def define(factor):
        class Mine(Compiled):
            state_layout = np.dtype([("ply", "i8")])

            def answer(self, state, n):
                return factor * n

        return Mine()

    assert [answer.bind(define(factor))(bytearray(8), 5) for factor in (2, 3)] == [10, 15]
