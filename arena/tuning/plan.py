"""What is to be tuned, checked before any game."""

from pathlib import Path
from typing import Annotated

import msgspec
import numpy as np
from msgspec import Meta

from arena.catalog import vet_game
from arena.config.config import MAX_GAMES, Config
from arena.config.entrants import Entrant, resolve_entrants
from arena.play.seeds import fresh_seed
from arena.play.starts import draw_starts
from arena.tuning.space import Space, Values, defaults_of
from gamekit.errors import InputError, unknown
from gamekit.game import Game
from gamekit.options import split_options

FORMAT_VERSION = 1


class TuningOptions(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    """What `arena tune` takes beyond a `Config`, whose one agent is the spec with the ranges."""

    against: str | None = None
    start: str = ""
    match_games: Annotated[int, Meta(ge=1, le=MAX_GAMES)] | None = None


class Plan(msgspec.Struct, kw_only=True):
    format: int = FORMAT_VERSION
    game: str
    space: Space
    start: dict[str, int | float | None]
    """The values to beat. None stands for a default that the bot's source does not spell out."""
    tuned: Entrant
    untuned: Entrant
    """The same entrant with the starting values."""
    against: Entrant | None
    opening_plies: int
    seed: str


def make_plan(config: Config, options: TuningOptions, game: Game, copies: Path) -> Plan:
    def resolved(spec: str) -> Entrant:
        only = msgspec.structs.replace(config, agents=[spec])
        entrant, *others = resolve_entrants(only, game, copies)
        if others or entrant.is_human:
            raise InputError(f"{spec} is not one bot or agent.")
        return entrant

    vet_game(game)
    game.load_all()
    [spec] = config.agents
    space = Space.parse(spec)
    lowest, highest = (space.values(np.full(len(space.ranges), end)) for end in (0.0, 1.0))
    resolved(space.spec(highest))  # so that a range that goes too high is refused now
    tuned = resolved(space.spec(lowest))
    defaults = defaults_of(tuned, copies)
    space = space.with_types_of(defaults)
    given = _starting_values(options.start, space)
    try:
        untuned = resolved(space.spec(given))
    except InputError as error:
        raise InputError(f"{error} Starting values can be given with --start.") from None
    plies = game.opening_plies if config.opening_plies is None else config.opening_plies
    next(draw_starts(game, 0, plies, []))
    return Plan(
        game=game.spec,
        space=space,
        start={each.name: (defaults | given).get(each.name) for each in space.ranges},
        tuned=msgspec.structs.replace(tuned, name=tuned.name.partition(":")[0]),
        untuned=msgspec.structs.replace(untuned, name="the starting values"),
        against=resolved(options.against) if options.against else None,
        opening_plies=plies,
        seed=str(fresh_seed() if config.seed is None else config.seed),
    )


def _starting_values(text: str, space: Space) -> Values:
    ranges, values = {each.name: each for each in space.ranges}, {}
    for name, value in split_options(text):
        if name not in ranges:
            raise unknown("parameter in --start", name, ranges)
        try:
            values[name] = ranges[name].typed(float(value))
        except (ValueError, OverflowError):
            raise InputError(f'--start: {name} cannot be "{value}". It takes a number.') from None
    return values
