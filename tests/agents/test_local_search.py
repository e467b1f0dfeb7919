"""The textbook's searches over complete Sudoku grids."""

import itertools

import numpy as np
import pytest

import arena
from gamekit.jit import Integers, kernel, new_rng
from sudoku.rules import SoloRules
from sudoku.searches.walk import Walk, cost_after, make_move, new_walk, restart

SEARCHES = ["annealing", "hillclimb", "tabu", "beam", "genetic", "astar"]


def play_out(spec, state, seed=0):
    """The score, and the notes of the move at which it searched."""
    agent, notes = arena.load_agent(spec, state.game), []
    while not state.is_over:
        turn = state.turn(seed=seed)
        state = state.after(agent.choose(turn))
        notes.append(turn.notes)
    return state.scores()[0], notes[0]


def clashes(grid):
    lines = [*grid, *grid.T, grid.diagonal(), np.fliplr(grid).diagonal()]
    return sum(len(line) - len(set(line)) for line in lines)


@kernel
def look_around(rules: SoloRules, walk: Walk, costs: Integers) -> None:
    restart(rules, walk)
    make_move(rules, walk, 0)
    for move in range(walk.status.swaps):
        costs[move] = cost_after(rules, walk, move)


def test_a_neighbours_cost_is_what_a_recount_gives():
    game = arena.load_game("sudoku:diagonal=true")
    for seed in range(5):
        clues = game.start(seed).board.ravel().astype(np.uint8)
        walk, costs = new_walk(game.rules, clues, new_rng(seed)), np.zeros(400, np.int64)
        look_around.bind(game.rules)(walk, costs)
        assert (walk.grid == clues)[clues > 0].all()
        for (a, b), cost in zip(walk.swaps, costs, strict=False):
            grid = walk.grid.copy()
            grid[[a, b]] = grid[[b, a]]
            assert cost == clashes(grid.reshape(9, 9))


@pytest.mark.parametrize("search", SEARCHES)
def test_each_solves_small_puzzles_and_notes_its_work(search):
    for spec, seed in itertools.product(
        ("sudoku:box=2x3", "sudoku:box=2x3,diagonal=true"), range(5)
    ):
        score, notes = play_out(f"{search}:nodes=5000000", arena.load_game(spec).start(seed))
        assert (score, notes["clashes"]) == (1, 0)
        assert notes["nodes"] > notes["restarts"] >= 0


@pytest.mark.parametrize("search", SEARCHES)
def test_each_plays_on_when_it_fails_and_fills_a_grid_with_no_swaps(search):
    game = arena.load_game("sudoku:box=2x3")
    score, notes = play_out(f"{search}:nodes=1", game.start(1))
    assert score < 1 and notes["clashes"] > 0
    last = game.start(puzzle=".23456456123231564564231312645645312")
    assert play_out(f"{search}:nodes=10", last)[0] == 1


def test_plain_hill_climbing_sticks_and_sideways_moves_help():
    states = [arena.load_game("sudoku:box=2x3").start(seed) for seed in range(40)]
    plain, level = (
        [play_out(f"hillclimb:restarts=false,sideways={n},nodes=9999", s)[1] for s in states]
        for n in (0, 100)
    )
    assert {notes["restarts"] for notes in plain + level} == {0}
    assert sum(notes["clashes"] for notes in plain) > 1.5 * sum(n["clashes"] for n in level)


def test_a_tenure_gets_tabu_search_out_of_local_minima():
    states = [arena.load_game("sudoku:box=2x3").start(seed) for seed in range(30)]
    without, tabu = (
        sum(play_out(f"tabu:tenure={n},nodes=500", state)[0] == 1 for state in states)
        for n in (0, 10)
    )
    assert tabu > without + 5


def test_astar_with_weight_1_finds_as_short_a_path_as_uniform_cost_search():
    puzzle = "...456...1232315645642313126456453.."
    state, saved = arena.load_game("sudoku:box=2x3").start(puzzle=puzzle), 0
    for seed in range(12):
        blind, guided = (play_out(f"astar:weight={w},nodes=999999", state, seed)[1] for w in (0, 1))
        assert guided["swaps"] == blind["swaps"]
        saved += blind["nodes"] - guided["nodes"]
    assert saved > 0
