"""The cache of compiled code, tried in real processes on a game from outside Arena."""

import subprocess
import sys
from pathlib import Path

import pytest
from helpers import ENVIRONMENT, run_arena, write

RULES = """
import numpy as np
from gamekit.jit import Compiled, kernel, nth_member
from limits import MOST

class Pile(Compiled):
    def __init__(self):
        self.state_layout, self.sizes = np.dtype([]), np.arange(4)

    def most(self, index):
        return MOST + self.sizes[index] * 100 + nth_member(0b1011001, 2) * 1000

@kernel
def most(rules: Pile, index: int) -> int:
    return rules.most(index)
"""
PROGRAM = """
import sys, pile
from gamekit.notices import compiling
compiling.set(lambda name: print("compiled"))
print(pile.most.bind(pile.Pile())(int(sys.argv[1])))
"""


def ask(index=0, program=PROGRAM, **environment):
    environment = ENVIRONMENT | {"ARENA_CACHE": "cache"} | environment
    command = [sys.executable, "-B", "-c", program, str(index)]
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=False)


@pytest.fixture(autouse=True)
def _write_the_game(_work_in_a_scratch_folder):
    Path("pile.py").write_text(RULES)
    Path("limits.py").write_text("MOST = 3")


def test_a_second_run_compiles_nothing_and_an_edit_in_any_file_takes_effect():
    assert ask().stdout.split() == ["compiled", "4003"]
    assert ask().stdout.split() == ["4003"]
    Path("limits.py").write_text("MOST = 5")
    assert ask().stdout.split() == ["compiled", "4005"]
    Path("pile.py").write_text(RULES.replace("MOST +", "2 * MOST +"))
    assert ask().stdout.split() == ["compiled", "4010"]


def test_an_import_for_type_checkers_alone_costs_no_second_compilation():
    write("hints.py", "")
    write("pile.py", "from typing import TYPE_CHECKING\nif TYPE_CHECKING: import hints\n" + RULES)
    assert ask().stdout.split() == ["compiled", "4003"]
    assert ask(program="import hints" + PROGRAM).stdout.split() == ["4003"]


def test_a_helper_is_compiled_once_for_all_kinds_of_caller():
    callers = """
        from numba.core import event
        from pile import Pile, most
        from gamekit.jit import brief_kernel

        class Stack(Pile):
            def twice(self, index):
                return 2 * self.most(index)

        @brief_kernel
        def thrice(rules: Stack, index: int) -> int:
            return rules.most(index) + rules.twice(index)

        with event.install_recorder("numba:compile") as recorder:
            print(most.bind(Stack())(1), thrice.bind(Stack())(1))
        started = [each.data["dispatcher"] for _, each in recorder.buffer if each.is_start]
        print([function.py_func.__qualname__ for function in started].count("Pile.most"))
    """
    write("callers.py", callers)
    assert ask(program="import callers").stdout.split() == ["4103", "12309", "1"]


def test_a_processor_without_special_instructions_gets_the_same_answer():
    assert ask(2, NUMBA_CPU_NAME="generic", NUMBA_CPU_FEATURES="").stdout.split()[-1] == "4203"


def test_a_bad_index_names_its_line_also_when_the_code_comes_from_the_cache():
    for compiles in (["compiled"], []):
        done = ask(4)
        assert done.stdout.split() == compiles
        assert "pile.py, line 11: the index into `self.sizes` is out of range" in done.stderr


def test_our_own_indexes_can_be_checked():
    as_ours = "from gamekit.jit import sources; sources.UNCHECKED_PACKAGES.add('pile')\n"
    write("pile.py", as_ours + RULES)
    assert "IndexError" in ask(4, NUMBA_BOUNDSCHECK="1").stderr


def test_a_damaged_file_in_the_cache_is_compiled_again():
    ask()
    [path] = Path("cache").glob("*.code")
    whole = path.read_bytes()
    machine_code = whole.index(b"ELF") + 200 if b"ELF" in whole else len(whole) // 2
    for damaged in (whole[:machine_code] + bytes(400) + whole[machine_code + 400 :], whole[:-9]):
        path.write_bytes(damaged)
        assert ask().stdout.split() == ["compiled", "4003"]
    assert ask().stdout.split() == ["4003"]


LINEAR = """
import sys, numpy as np, arena
from agents.heuristics.function import UsersHeuristic
import linear
game = arena.load_game("isolation")
compiled = UsersHeuristic(linear, game, {})
print("scipy.linalg" in sys.modules, compiled(game.start(), 0))
"""


def test_linear_algebra_imports_scipy_before_the_clock_and_only_matrices_need_it():
    pytest.importorskip("scipy")
    source = "import numpy as np\ndef evaluate(state, seat):\n    v = np.array([3.0, 4.0])\n"
    without_scipy = "import sys; sys.modules['scipy'] = None" + LINEAR
    write("linear.py", source + "    return (np.eye(2) @ v)[0] + np.linalg.norm(v)")
    refusal = ask(program=without_scipy).stderr
    assert "CodeError: linear.py, line 4" in refusal
    assert "pip install scipy" in refusal
    for _ in ("compiled", "loaded"):
        assert ask(program=LINEAR).stdout.split() == ["True", "8.0"]
    write("linear.py", source + "    return v @ v + np.dot([1, 2], np.arange(2))")
    assert ask(program=without_scipy).stdout.split() == ["False", "27.0"]


def test_a_cache_that_cannot_be_written_is_one_clear_error():
    environment = ENVIRONMENT | {"ARENA_CACHE": "limits.py"}
    done = run_arena("play", "isolation", "random", "random", env=environment, status=2)
    assert "Set ARENA_CACHE" in done.stderr


def test_help_imports_neither_numba_nor_torch():
    done = run_arena("--help", env=ENVIRONMENT | {"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "click" in imported
    assert not imported & {"numba", "torch", "numpy"}
