"""The report of a training run: its curves, and what its network looks at."""

from pathlib import Path
from typing import Any

import numpy as np

from agents.neural.net import Net
from agents.training.checkpoint import RunFolder
from agents.training.curves import charts, thinned
from arena.catalog import load_game, recall_game
from arena.nets import load_net
from arena.pages.rendering import packed, render, script, style
from arena.pages.replays import camera_for
from gamekit.state import State

SAMPLES = 6


def training_page(folder: Path, module: str | None) -> str:
    """The page's HTML. `module` is the Python file of a network's own architecture."""
    run = RunFolder(folder)
    state = run.state()
    recall_game(folder)
    game, history, config = load_game(state.config.game), run.history(state), state.config
    samples, remark = [], ""
    if config.shape.module and not module:
        remark = "To see what this network looks at, name its Python file with --module."
    elif config.has_network:
        samples = _samples(load_net(game, folder, module=module))
    return render(
        "training.html",
        title=folder.resolve().name,
        config=config,
        latest=history[-1],
        charts=[*map(thinned, charts(history))],
        has_samples=bool(samples),
        remark=remark,
        data=packed({"game": camera_for(game).description, "samples": samples}),
        style=style(),
        script=script([game], "training"),
    )


def _samples(net: Net) -> list[dict[str, Any]]:
    """Positions from all through one game that the policy plays against itself."""
    game, rng = net.game, np.random.default_rng(0)
    state, movers, choices = game.start(0), list[int](), list[State]()
    while not state.is_over:
        if state.is_chance:
            action = state.roll(len(movers))
        else:
            [policy] = net.evaluate([state]).policy
            if len(state.legal_actions()) > 1:
                choices.append(state.copy())
            action = int((np.log(policy + 1e-30) + rng.gumbel(size=len(policy)) / 4).argmax())
        movers.append(state.seat)
        state.play(action)
    del choices[game.typical_plies :]
    places = np.linspace(0, len(choices), SAMPLES + 2)[1:-1].astype(int).tolist()
    return [_inspect(net, choices[place], movers) for place in dict.fromkeys(places) if choices]


def _inspect(net: Net, state: State, movers: list[int]) -> dict[str, Any]:
    """A position with the net's value, policy and saliency.

    A cell's saliency is how far the favourite move's log-probability shifts when it is blanked.
    """
    [policy], [values] = net.evaluate([state])
    [planes] = net.inputs([state]).planes
    cells = planes.shape[0] * planes.shape[1]
    kept = 1 - np.eye(cells + 1, cells, dtype=np.uint8).reshape(-1, *planes.shape[:2], 1)
    logits = np.concatenate([net.outputs(planes * mask[None]) for mask in kept])
    leads = logits[:, policy.argmax()] - np.logaddexp.reduce(logits[:, state.legal_actions()], 1)
    sway = np.abs(leads[:-1] - leads[-1]).astype(float)
    return {
        "frame": camera_for(net.game).still(state, state.seat, movers[: len(state.history)]),
        "seat": state.seat,
        "value": float(values[state.seat]),
        "policy": policy.astype(float).round(3).tolist(),
        "saliency": (sway / (sway.max() or 1)).round(2).tolist(),
    }
