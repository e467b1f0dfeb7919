"""The ranges in a spec such as `mine.py:w=0.5..4.0,depth=3`, and the values within them."""

import ast
import contextlib
import functools
import math
import re
from collections.abc import Mapping
from pathlib import Path

import msgspec
import numpy as np
from msgspec.structs import replace

from arena.catalog import parse_spec
from arena.config.entrants import Entrant
from gamekit.errors import InputError
from gamekit.options import split_options

MAX_PARAMETERS = 20
_NUMBER = r"[-+]?(?:\d+(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d+)?"
_RANGE = re.compile(rf"({_NUMBER})\s*\.\.\s*({_NUMBER})")
_OPTIONS = re.compile(r"(.+?):(\s*\w+\s*=.*)")
_LEAST_RATIO_FOR_LOGARITHMS = 100
_STEPS_IN_A_RANGE = 1000

Values = dict[str, int | float]


class Range(msgspec.Struct, frozen=True):
    name: str
    low: float
    high: float
    is_whole: bool

    def __str__(self) -> str:
        scale = " in whole numbers" * self.is_whole
        return f"{self.name} from {self.low:g} to {self.high:g}{scale}"

    @property
    def is_logarithmic(self) -> bool:
        return 0 < _LEAST_RATIO_FOR_LOGARITHMS * self.low <= self.high

    def typed(self, value: float) -> int | float:
        return round(value) if self.is_whole else float(f"{value:.15g}")


class Cube:
    """Converts between parameters' values and points in the unit cube, both [..., parameter]."""

    def __init__(self, ranges: list[Range]) -> None:
        self._low, self._high = np.array([(each.low, each.high) for each in ranges]).T
        self._is_whole = np.array([each.is_whole for each in ranges])
        self._is_logarithmic = np.array([each.is_logarithmic for each in ranges])
        self._origin = self._scaled(self._low)
        self._width = self._scaled(self._high) - self._origin
        self._linear_unit = _power_of_ten_below((self._high - self._low) / _STEPS_IN_A_RANGE)

    def values_at(self, points: np.ndarray) -> np.ndarray:
        """Rounded to no more digits than can matter."""
        values, logs = self._origin + self._width * points, self._is_logarithmic
        units = np.broadcast_to(self._linear_unit, values.shape).copy()
        values[..., logs] = np.exp(values[..., logs])
        units[..., logs] = _power_of_ten_below(values[..., logs] * 10 / _STEPS_IN_A_RANGE)
        units = np.maximum(units, self._is_whole)
        return np.clip(np.round(values / units) * units, self._low, self._high)

    def points_at(self, values: np.ndarray) -> np.ndarray:
        return (self._scaled(values) - self._origin) / self._width

    def snap(self, points: np.ndarray) -> np.ndarray:
        """The nearest points whose values can be played."""
        return self.points_at(self.values_at(points))

    def _scaled(self, values: np.ndarray) -> np.ndarray:
        return np.log(values, out=values.astype(float), where=self._is_logarithmic)


def _power_of_ten_below(numbers: np.ndarray) -> np.ndarray:
    return 10 ** np.floor(np.log10(numbers))


class Space(msgspec.Struct, frozen=True, dict=True):
    """A spec with ranges in place of some of its values."""

    base: str
    """The spec without its options."""
    fixed: dict[str, str]
    ranges: list[Range]

    @classmethod
    def parse(cls, spec: str) -> "Space":
        match = _OPTIONS.fullmatch(spec.strip())
        options = list(split_options(match[2] if match else ""))
        fixed, ranges = {}, []
        for name, text in options:
            if [key for key, _ in options].count(name) > 1:
                raise InputError(f'the option "{name}" is given twice.')
            if ends := _RANGE.fullmatch(text):
                ranges.append(_range(name, *ends.groups()))
            elif re.fullmatch(r"[-+\d.\seE]*\.\.[-+\d.\seE]*", text) and text != "..":
                raise InputError(f'"{text}" is not a range. Write both ends, as in {name}=0.5..4.0')
            else:
                fixed[name] = text
        if not match or not ranges:
            raise InputError(
                f'{spec} has nothing to tune. Give a range, as in "mine.py:w=0.5..4.0"'
            )
        if len(ranges) > MAX_PARAMETERS:
            raise InputError(f"{len(ranges)} ranges are more than the limit of {MAX_PARAMETERS}.")
        return cls(match[1], fixed, ranges)

    def __str__(self) -> str:
        return ", ".join(map(str, self.ranges))

    def spec(self, values: Values) -> str:
        return f"{self.base}:{spell({**self.fixed, **values})}".removesuffix(":")

    @functools.cached_property
    def cube(self) -> Cube:
        return Cube(self.ranges)

    def values(self, point: np.ndarray) -> Values:
        pairs = zip(self.ranges, self.cube.values_at(point), strict=True)
        return {each.name: each.typed(value) for each, value in pairs}

    def points(self, settings: list[Values]) -> np.ndarray:
        """Where these settings lie in the cube, as [setting, parameter]."""
        rows = [[values[each.name] for each in self.ranges] for values in settings]
        return self.cube.points_at(np.reshape(rows, (-1, len(self.ranges))))

    def with_types_of(self, defaults: Values) -> "Space":
        """`w=1..4` runs over whole numbers, unless the default is such as `1.0`."""
        ranges = [
            replace(each, is_whole=False) if isinstance(defaults.get(each.name), float) else each
            for each in self.ranges
        ]
        return Space(self.base, self.fixed, ranges)


def spell(options: Mapping[str, object]) -> str:
    return ",".join(f"{name}={value}" for name, value in options.items())


def _range(name: str, low: str, high: str) -> Range:
    if not 0 < float(high) - float(low) < math.inf:
        raise InputError(f"{name}={low}..{high} is not a range. Write the smaller number first.")
    return Range(name, float(low), float(high), all(e.lstrip("+-").isdigit() for e in (low, high)))


def with_values(entrant: Entrant, values: Values) -> Entrant:
    """The same entrant, on the same copy of its files, with these options changed."""
    texts = {name: str(value) for name, value in values.items()}
    if entrant.bot:
        options = tuple((dict(entrant.bot.options) | texts).items())
        return replace(entrant, bot=replace(entrant.bot, options=options))
    agent, _, typed = entrant.spec.partition(":")
    return replace(entrant, spec=f"{agent}:{spell(dict(split_options(typed)) | texts)}")


def defaults_of(entrant: Entrant, copies: Path) -> Values:
    """The numbers that the entrant's options default to. A bot's source is read, and not run."""
    if entrant.bot is None:
        cls, _ = parse_spec("agent", entrant.spec)
        found = cls.Options().values()
    else:
        found = {}
        with contextlib.suppress(SyntaxError, ValueError, RecursionError, OSError):
            tree = ast.parse((copies / entrant.home / entrant.bot.file).read_bytes())
            found = _literal_defaults(tree, entrant.bot.player)
    return {name: value for name, value in found.items() if type(value) in (int, float)}


def _literal_defaults(tree: ast.Module, player: str) -> dict[str, object]:
    classes = (node for node in tree.body if isinstance(node, ast.ClassDef) and node.name == player)
    found = {}
    for node in next(classes, tree).body:
        if isinstance(node, ast.FunctionDef) and node.name in ("evaluate", "choose", "__init__"):
            names = node.args.args[len(node.args.args) - len(node.args.defaults) :]
            defaults = *node.args.defaults, *node.args.kw_defaults
            for name, default in zip([*names, *node.args.kwonlyargs], defaults, strict=False):
                with contextlib.suppress(ValueError):
                    found[name.arg.lower()] = default and ast.literal_eval(default)
    return found
