"""The settings of a training run. `docs/training.md` describes each."""

import json
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from agents.neural.shape import Shape


class SearchConfig(msgspec.Struct, frozen=True, kw_only=True):
    root: Literal["gumbel", "puct"] = "gumbel"
    simulations: Annotated[int, Meta(ge=2, le=10_000)] = 16
    considered: Annotated[int, Meta(ge=2, le=256)] = 8
    min_spread: Annotated[float, Meta(ge=0.001, le=1)] = 0.03
    exploration: Annotated[float, Meta(ge=0, le=100)] = 0.8
    playouts: Annotated[int, Meta(ge=0, le=10_000)] = 0
    mix: Annotated[float, Meta(ge=0, le=1)] = 0.5
    random_plies: Annotated[int, Meta(ge=0, le=100)] = 4
    td_lambda: Annotated[float, Meta(ge=0, le=1)] = 0.95
    decided: Annotated[float, Meta(ge=0.5, le=1)] = 1.0
    batch: Annotated[int, Meta(ge=1, le=65_536)] = 128
    nodes: Annotated[int, Meta(ge=1, le=10**7)] = 1000
    epsilon: Annotated[float, Meta(ge=0, le=1)] = 0.1


class LearningConfig(msgspec.Struct, frozen=True, kw_only=True):
    positions: Annotated[int, Meta(ge=16, le=10**7)] = 8192
    window: Annotated[int, Meta(ge=16, le=10**8)] = 200_000
    reuse: Annotated[float, Meta(ge=0.01, le=100)] = 2.5
    batch: Annotated[int, Meta(ge=1, le=65_536)] = 256
    learning_rate: Annotated[float, Meta(ge=0, le=1e30)] = 0.005
    weight_decay: Annotated[float, Meta(ge=0, le=1)] = 0.02
    value_weight: Annotated[float, Meta(ge=0, le=1000)] = 1.5
    temperature: Annotated[float, Meta(ge=0, le=1)] = 0.002
    outcome_weight: Annotated[float, Meta(ge=0, le=1000)] = 2.0
    averaging: Annotated[int, Meta(ge=1, le=10**6)] = 1
    overlap: bool | None = None


class EvaluationConfig(msgspec.Struct, frozen=True, kw_only=True):
    opponents: list[str] = msgspec.field(default_factory=lambda: ["random", "mcts:simulations=200"])
    games: Annotated[int, Meta(ge=1, le=100_000)] = 20
    times: Annotated[int, Meta(ge=0, le=1000)] = 8


class RecordsConfig(msgspec.Struct, frozen=True, kw_only=True):
    files: list[str] = []
    held_out: Annotated[float, Meta(ge=0.001, le=0.9)] = 0.1
    passes: Annotated[float, Meta(ge=0.01, le=10**6)] = 10.0


class PoolConfig(msgspec.Struct, frozen=True, kw_only=True):
    size: Annotated[int, Meta(ge=1, le=1000)] = 8
    every: Annotated[int, Meta(ge=1, le=10**6)] = 10
    sharpness: Annotated[float, Meta(ge=0.1, le=100)] = 3.0


class TableConfig(msgspec.Struct, frozen=True, kw_only=True):
    epsilon: Annotated[float, Meta(ge=0, le=1)] = 0.3
    step_size: Annotated[float, Meta(ge=0, le=1)] = 0.3
    memory: Annotated[int, Meta(ge=1, le=32_000)] = 256


MethodName = Literal[
    "self-play",
    "supervised",
    "playouts",
    "policy-gradient",
    "value",
    "patterns",
    "nnue",
    "mlp",
    "td",
    "sarsa",
    "q-learning",
    "value-iteration",
    "policy-iteration",
]
DEFAULT_MINUTES = 10.0


class TrainingConfig(msgspec.Struct, frozen=True, kw_only=True):
    game: str
    variants: Annotated[list[str], Meta(max_length=100)] = []
    method: MethodName = "self-play"
    start: str | None = None
    minutes: Annotated[float, Meta(ge=0.001, le=10**6)] | None = None
    iterations: Annotated[int, Meta(ge=1, le=10**9)] | None = None
    seed: int | None = None
    workers: Annotated[int, Meta(ge=1, le=1024)] | None = None
    keep_games: Annotated[int, Meta(ge=0, le=10**6)] = 0
    tensorboard: bool = False
    network: Shape | None = None
    search: SearchConfig = SearchConfig()
    learning: LearningConfig = LearningConfig()
    records: RecordsConfig = msgspec.field(default_factory=RecordsConfig)
    pool: PoolConfig = PoolConfig()
    table: TableConfig = TableConfig()
    evaluation: EvaluationConfig = msgspec.field(default_factory=EvaluationConfig)

    @property
    def shape(self) -> Shape:
        """The network's size. Opening a run sets it to that of `start`, if none is given."""
        return self.network or Shape()

    @property
    def seconds(self) -> float:
        return 60 * (self.minutes or DEFAULT_MINUTES)

    @property
    def sharpness(self) -> float:
        """The factor on the policy's logits in the games that are learned from."""
        return self.pool.sharpness if self.method in ("policy-gradient", "value") else 1.0

    @property
    def has_table(self) -> bool:
        return self.method in ("td", "sarsa", "q-learning", "value-iteration", "policy-iteration")

    @property
    def has_network(self) -> bool:
        """Whether it trains a policy and value network, with torch."""
        return not self.has_table and self.method not in ("patterns", "nnue", "mlp")

    def agent(self, net: str) -> str:
        """The spec of the agent that plays what is learned."""
        name = "alphazero" if self.has_network else "tabular" if self.has_table else self.method
        return f"{name}:net={net}"

    def bare_agent(self, net: str) -> str:
        """The spec of the agent that plays what is learned with no search."""
        limit = ",depth=1" if self.method == "nnue" else ",simulations=0" * self.has_network
        return self.agent(net) + limit


def flattened(config: TrainingConfig) -> dict[str, Any]:
    """Every setting, by a key such as `learning.batch`."""
    whole, flat = msgspec.to_builtins(config), dict[str, Any]()
    for name, value in whole.items():
        is_table = isinstance(value, dict)
        flat |= {f"{name}.{key}": v for key, v in value.items()} if is_table else {name: value}
    return flat


def as_toml(config: TrainingConfig) -> str:
    settings = flattened(config).items()
    return "".join(f"{key} = {_toml(value)}\n" for key, value in settings if value is not None)


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_toml(key)} = {_toml(v)}" for key, v in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_toml, value))}]"
    return repr(value) if isinstance(value, float) else json.dumps(value, ensure_ascii=False)
