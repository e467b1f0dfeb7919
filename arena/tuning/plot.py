"""A picture of a tuning: for each parameter, the values that were tried and what they are worth."""

import io

import numpy as np

from arena.tuning.journal import Duel
from arena.tuning.match import Match
from arena.tuning.model import Model
from arena.tuning.plan import Plan
from arena.tuning.space import Values

_MOST_DOTS = 2000


def draw_tuning(plan: Plan, duels: list[Duel], model: Model, best: Values, match: Match) -> bytes:
    """The picture, as the bytes of a PNG file."""
    from matplotlib.figure import Figure  # noqa: PLC0415 (slow to import)

    space = plan.space
    [peak] = space.points([best])
    figure = Figure(figsize=(11, 0.6 + 3 * len(space.ranges)), layout="constrained")
    title = f"{space.base} in {plan.game}\nAgainst the starting values: {match}"
    figure.suptitle(title, parse_math=False)
    rows = figure.subplots(len(space.ranges), 2, squeeze=False)
    shown = list(enumerate(duels, 1))[:: len(duels) // _MOST_DOTS + 1]
    for index, (each, (tried, worth)) in enumerate(zip(space.ranges, rows, strict=True)):
        dots = [(n, side[each.name]) for n, d in shown for side in (d.first, d.second) if side]
        tried.plot(*zip(*dots, strict=True), ".", alpha=0.4)
        tried.set(title="Values tried", xlabel="duel", ylabel=each.name)
        line = np.tile(peak, (101, 1))
        line[:, index] = np.linspace(0, 1, len(line))
        line = np.unique(space.cube.snap(line), axis=0)
        values, (leads, errors) = space.cube.values_at(line)[:, index], model.leads(line, peak)
        percent = 100 * np.clip(0.5 + leads + np.outer([0, -2, 2], errors), 0, 1)
        worth.plot(values, percent[0], marker="o" * (len(line) < 20))
        worth.fill_between(values, *percent[1:], alpha=0.2)
        worth.set(title="Expected score against the best values", xlabel=each.name, ylabel="%")
        marks = ("best", best[each.name], "C2", "-"), ("start", plan.start[each.name], "C1", "--")
        for label, value, colour, style in marks:
            if value is not None:
                tried.axhline(value, color=colour, linestyle=style)
                worth.axvline(value, color=colour, linestyle=style, label=f"{label}: {value}")
        if each.is_logarithmic:
            tried.set_yscale("log")
            worth.set_xscale("log")
        worth.legend()
        worth.grid(alpha=0.3)
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=100)
    return picture.getvalue()
