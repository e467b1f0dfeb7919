"""The textbook's searches over complete Sudoku grids, as agents to race against each other."""

from collections.abc import Callable
from typing import Annotated, Any, ClassVar

import numpy as np
from msgspec import Meta

from agents.agent import Megabytes
from agents.puzzles import Nodes, Stepper
from agents.search.memory import resident
from gamekit.jit import rng_from
from gamekit.options import Options
from gamekit.turn import Turn
from sudoku.game import Sudoku
from sudoku.searches import annealing, astar, beam, genetic, hillclimb, tabu
from sudoku.searches.walk import most_swaps, new_walk

Steps = Annotated[int, Meta(ge=1, le=10**12, description="steps between restarts")]
Generations = Annotated[int, Meta(ge=2, le=10**9, description="generations between restarts")]


class WalkOptions(Options, frozen=True):
    nodes: Nodes | None = None


class _Walker(Stepper):
    """Runs one of the compiled searches in `sudoku.searches`, and notes its work."""

    bind: ClassVar[Any]
    """The `bind` method of the search's kernel."""

    def __init__(self, game: Sudoku, options: WalkOptions) -> None:
        super().__init__(game, options)
        self._run: Callable[..., bool] = self.bind(game.rules)

    def new_search(self) -> Any:
        """The kernel's settings and working memory, for a fresh puzzle."""
        raise NotImplementedError

    def plan(self, turn: Turn) -> np.ndarray:
        walk = new_walk(self.game.rules, self.game.record(turn.observed).grid, rng_from(turn.rng))
        search = self.new_search()
        self.run(turn, lambda done, more: self._run(walk, search, done, more))
        nodes, clashes, starts = walk.status[["nodes", "fewest_clashes", "starts"]].item()
        turn.note(nodes=nodes, clashes=clashes, restarts=starts - 1)
        return walk.best


class AnnealingOptions(WalkOptions, frozen=True):
    hottest: Annotated[float, Meta(ge=0.01, le=100, description="the first temperature")] = 0.5
    coldest: Annotated[float, Meta(ge=0.01, le=100, description="the last temperature")] = 0.3
    steps: Steps = 1_000_000


class Annealing(_Walker):
    """Sudoku: simulated annealing on swaps within a box, with restarts."""

    Options = AnnealingOptions
    bind = annealing.anneal.bind

    def new_search(self) -> annealing.Schedule:
        o = self.options
        return annealing.Schedule(o.hottest, (o.coldest / o.hottest) ** (1 / o.steps), o.steps)


class HillClimbingOptions(WalkOptions, frozen=True):
    sideways: Annotated[int, Meta(ge=0, le=10**9, description="most level moves in a row")] = 30
    restarts: Annotated[bool, Meta(description="start afresh at a local minimum")] = True


class HillClimbing(_Walker):
    """Sudoku: steepest-descent hill climbing, with sideways moves and random restarts."""

    Options = HillClimbingOptions
    bind = hillclimb.climb.bind

    def new_search(self) -> hillclimb.Climb:
        return hillclimb.Climb(np.zeros(1, np.int64), self.options.sideways, self.options.restarts)


class TabuOptions(WalkOptions, frozen=True):
    tenure: Annotated[int, Meta(ge=0, le=10**6, description="steps for which a move is tabu")] = 10
    aspiration: Annotated[bool, Meta(description="allow a tabu move to a new best")] = True
    steps: Steps = 2000


class TabuSearch(_Walker):
    """Sudoku: tabu search, which takes the best swap that it has not made lately."""

    Options = TabuOptions
    bind = tabu.search_with_tabu.bind

    def new_search(self) -> tabu.Tabu:
        o, moves = self.options, most_swaps(self.game.rules)
        return tabu.Tabu(np.zeros(moves, np.int64), o.tenure, o.steps, o.aspiration)


class BeamOptions(WalkOptions, frozen=True):
    width: Annotated[int, Meta(ge=1, le=1000, description="grids kept")] = 20
    generations: Generations = 100


class BeamSearch(_Walker):
    """Sudoku: local beam search, with restarts."""

    Options = BeamOptions
    bind = beam.search_beam.bind

    def new_search(self) -> beam.Beam:
        width = self.options.width
        grids = np.zeros((2 * width, self.game.rules.cells), np.uint8)
        return beam.Beam(
            grids, np.zeros(2 * width, beam.SUCCESSOR), width, self.options.generations
        )


class GeneticOptions(WalkOptions, frozen=True):
    population: Annotated[int, Meta(ge=2, le=100_000, description="grids in a generation")] = 100
    tournament: Annotated[int, Meta(ge=1, le=100, description="drawn to pick a parent")] = 2
    crossover: Annotated[float, Meta(ge=0, le=1, description="the chance of two parents")] = 0.9
    mutation: Annotated[float, Meta(ge=0, le=1, description="the chance of a swap")] = 0.5
    elitism: Annotated[bool, Meta(description="the fittest lives on")] = True
    generations: Generations = 200


class Genetic(_Walker):
    """Sudoku: a genetic algorithm whose genes are boxes, with restarts."""

    Options = GeneticOptions
    bind = genetic.evolve.bind

    def new_search(self) -> genetic.Population:
        o = self.options
        grids = np.zeros((2 * o.population, self.game.rules.cells), np.uint8)
        breeding = o.tournament, o.crossover, o.mutation, o.elitism, o.generations
        return genetic.Population(grids, np.zeros(len(grids), np.int64), o.population, *breeding)


class AStarOptions(WalkOptions, frozen=True):
    weight: Annotated[
        float, Meta(ge=0, le=1000, description="on the heuristic; 1 finds a shortest path")
    ] = 20.0
    memory: Megabytes = 8


class AStar(_Walker):
    """Sudoku: weighted A* over swaps, which starts afresh when its memory is full."""

    Options = AStarOptions
    bind = astar.search_astar.bind

    def __init__(self, game: Sudoku, options: AStarOptions) -> None:
        super().__init__(game, options)
        word = np.dtype(np.int64)
        capacity = (options.memory << 20) // (astar.NODE.itemsize + 2 * word.itemsize)
        self._graph = astar.Graph(
            np.zeros(1, astar.STATUS),
            np.zeros(game.rules.cells, np.uint8),
            resident(capacity, astar.NODE),
            resident(capacity, word),
            resident(capacity, word),
            capacity,
            options.weight,
        )

    def new_search(self) -> astar.Graph:
        self._graph.status[:], self._graph.explored[:] = 0, 0
        return self._graph

    def plan(self, turn: Turn) -> np.ndarray:
        grid = super().plan(turn)
        if turn.notes["clashes"] == 0:
            turn.note(swaps=int(self._graph.status["path"][0]))
        return grid
