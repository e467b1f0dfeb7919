"""The agents that look a fixed number of plies ahead: greedy, minimax, alpha-beta, expectimax."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from msgspec import Meta, structs

from agents.agent import Agent, Heuristic, Informed, Megabytes
from agents.search.alphabeta import MAX_DEPTH, TABLE_DEPTH, UNGUIDED, DepthSearch, Guidance
from agents.search.budget import Budget
from agents.search.evaluation import USERS_UNIT, Evaluation, built_in, score_of_value
from agents.search.maxn import MaxnSearch
from agents.search.root_moves import sift, without_mirror_images
from gamekit.calls import Calls
from gamekit.errors import InputError
from gamekit.game import Game
from gamekit.jit import rng_from
from gamekit.modules import SourceFile
from gamekit.options import Option, Options, split_options
from gamekit.rules import Rules
from gamekit.turn import Turn

_UNSEARCHED = 1e-9  # of the way from a loss to a win: better only than what is known to lose

Depth = Annotated[int, Meta(ge=1, le=MAX_DEPTH, description="plies to look ahead")]
Nodes = Annotated[int, Meta(ge=1, le=10**12, description="most nodes a move")]
Killers = Annotated[bool, Meta(description="killer moves: what refuted a sibling first")]
History = Annotated[bool, Meta(description="the history heuristic breaks ties")]
Symmetry = Annotated[bool, Meta(description="search one of two mirror images")]


class GreedyOptions(Options, frozen=True):
    heuristic: Heuristic | None = None
    worlds: Annotated[
        int, Meta(ge=1, le=10_000, description="sampled worlds to average, where cards are hidden")
    ] = 16
    parameters: tuple[tuple[str, str], ...] = ()
    """With a file as the heuristic, all other options. They go to its function."""

    @classmethod
    def parse(cls, text: str) -> Self:
        pairs = list(split_options(text))
        if not names_a_file(dict(pairs).get("heuristic")):
            return super().parse(text)
        own = {option.name for option in cls.describe()}
        options = super().parse(",".join(f"{key}={value}" for key, value in pairs if key in own))
        others = tuple((key, value) for key, value in pairs if key not in own)
        if len(dict(others)) < len(others):
            raise InputError("an option is given twice.")
        return structs.replace(options, parameters=others)

    @classmethod
    def describe(cls) -> Iterator[Option]:
        return (option for option in super().describe() if option.name != "parameters")


def names_a_file(heuristic: str | None) -> bool:
    return heuristic is not None and heuristic.lower().endswith(".py")


class MinimaxOptions(GreedyOptions, frozen=True):
    depth: Depth | None = None
    nodes: Nodes | None = None


class AlphaBetaOptions(MinimaxOptions, frozen=True):
    table: Annotated[bool, Meta(description="keep a transposition table")] = True
    ordering: Annotated[bool, Meta(description="try promising actions first")] = True
    killers: Killers = True
    history: History = False
    symmetry: Symmetry = False
    informed: Informed = False
    memory: Megabytes = 8


class AlphaBeta(Agent):
    """Alpha-beta with iterative deepening, a transposition table and move ordering."""

    Options: ClassVar[Any] = AlphaBetaOptions
    prunes = True

    def __init__(
        self,
        game: Game,
        options: AlphaBetaOptions,
        rules: Rules | None = None,
        heuristic: Evaluation | None = None,
        guidance: Guidance = UNGUIDED,
    ) -> None:
        super().__init__(game, options)
        self._guidance = guidance
        self._function = heuristic or _from_file(game, options)
        if self._function and options.informed:
            raise InputError("informed=true brings a heuristic of its own, so it takes no file.")
        evaluator = (
            self._function.evaluator
            if self._function
            else built_in(game.heuristic_kind(options.heuristic))
        )
        self._loss, self._win = float(evaluator["loss"][0]), float(evaluator["win"][0])
        self.needs_clock = options.depth is None and options.nodes is None
        rules = rules or (game.informed() if options.informed else game.rules)
        self._candidates = sift.bind(rules)
        self._search = self._new_search(rules, evaluator)
        self._sample = Calls(rules).sample

    @classmethod
    def files(cls, options: Any, game: Game, folder: Path) -> dict[str, Path]:
        """Refuse a heuristic's file: built-in agents run in the referee, outside the sandbox."""
        if names_a_file(getattr(options, "heuristic", None)):
            raise InputError("a heuristic's file is entered as a bot, and not as a built-in agent.")
        return {}

    def _new_search(self, rules: Rules, evaluator: np.ndarray) -> DepthSearch | MaxnSearch:
        options = self.options
        uses_table = options.table and (options.depth or MAX_DEPTH) > TABLE_DEPTH
        return DepthSearch(
            rules,
            self.game.action_count,
            evaluator=evaluator,
            prune=self.prunes,
            ordering=options.ordering,
            table_bytes=uses_table * options.memory << 20,
            killers=options.killers,
            history=options.history,
            guidance=self._guidance,
        )

    def think(self, turn: Turn) -> int:
        budget = Budget.for_move(turn, bounded=not self.needs_clock, limit=self.options.nodes)
        count = self.options.worlds if self.game.rules.hidden else 1
        worlds = [turn.observed for _ in range(count)]
        for world in worlds:
            self._sample(world, rng_from(turn.rng))
        actions, deepest = self.plan_search(turn, worlds[0])
        turn.rng.shuffle(actions)
        if self.options.symmetry:
            actions = without_mirror_images(turn, actions)
        status = self._search.status
        self._search.restart(turn.seat)
        if self._function:
            self._function.seed(turn.rng)
        unsearched = self._loss + _UNSEARCHED * (self._win - self._loss)
        turn.note(depth=0)
        for depth in range(1, deepest + 1):
            guesses = status["guesses"]
            values = self._values(worlds, actions, depth, budget)
            # The sort is stable: when every action loses, the one that held out longest is first.
            actions.sort(key=lambda action: -values.get(action, unsearched))
            if len(values) < len(actions):
                break
            best = values[actions[0]]
            turn.propose(actions[0])
            is_certain = best in (self._loss, self._win) or status["guesses"] == guesses
            if len(actions) == 1 and self.needs_clock and not is_certain:
                break  # a forced move gets no time, and so has no value worth noting
            turn.note(depth=depth, **self._described(best))
            if is_certain:
                break
        turn.note(nodes=int(status["nodes"]))
        return actions[0]

    def _described(self, value: float) -> dict[str, float]:
        """The notes for a value: a score as `value`, or a user's own number as `evaluation`."""
        if not self._function:
            return {"value": round(value, 6)}
        if abs(value) < self._win * _UNSEARCHED:
            score = self._function.score(value / USERS_UNIT)
            return (
                {"evaluation": value / USERS_UNIT} if score is None else {"value": round(score, 6)}
            )
        return {"value": round(score_of_value(self.game.seats, value), 6)}

    def plan_search(self, turn: Turn, world: bytearray) -> tuple[list[int], int]:
        """The actions to choose among, and how deep to look at most."""
        return self._candidates(world), self.options.depth or MAX_DEPTH

    def _values(
        self, worlds: list[bytearray], actions: list[int], depth: int, budget: Budget
    ) -> dict[int, float]:
        """Each action's mean value over the worlds, for as many actions as the budget allows."""
        values: dict[int, float] = {}
        floor = self._loss
        for action in actions:
            total = 0.0
            for world in worlds:
                value = self._search.value(world, action, depth, (floor, self._win), budget)
                if self._function:
                    self._function.raise_any_failure(self._search.failure)
                if value is None:
                    return values
                total += value
            values[action] = total / len(worlds)
            if self.prunes and total == self._win * len(worlds):
                return dict.fromkeys(actions, self._loss) | {action: self._win}
            if len(worlds) == 1:
                floor = max(floor, total)
        return values


class Minimax(AlphaBeta):
    """Minimax with iterative deepening and no pruning."""

    Options: ClassVar[Any] = MinimaxOptions
    prunes = False

    def __init__(
        self,
        game: Game,
        options: MinimaxOptions,
        rules: Rules | None = None,
        heuristic: Evaluation | None = None,
    ) -> None:
        plain = AlphaBetaOptions(**options.values(), table=False, ordering=False)
        super().__init__(game, plain, rules, heuristic)


class Expectimax(Minimax):
    """Each seat maximises its own expected score: max-n, with chance nodes averaged."""

    def _new_search(self, rules: Rules, evaluator: np.ndarray) -> MaxnSearch:
        return MaxnSearch(rules, evaluator)


class Greedy(Minimax):
    """Plays the action that the heuristic likes best, one ply ahead."""

    Options = GreedyOptions

    def __init__(
        self, game: Game, options: GreedyOptions, heuristic: Evaluation | None = None
    ) -> None:
        super().__init__(game, MinimaxOptions(**options.values(), depth=1), heuristic=heuristic)


def _from_file(game: Game, options: GreedyOptions) -> Evaluation | None:
    """The file runs here, unconfined. A tournament runs it as a bot, in a process of its own."""
    if not options.heuristic or not names_a_file(options.heuristic):
        return None
    from agents.heuristics.function import UsersHeuristic  # noqa: PLC0415 (slow to import)

    module = SourceFile.read(os.path.expanduser(options.heuristic)).load()
    return UsersHeuristic(module, game, dict(options.parameters))
