"""Jass's policy network, beside torch's arithmetic and the symmetries of the game."""

import random
from array import array

import numpy as np
import pytest
import torch
from helpers import ask, play, random_position

import arena
from agents.neural.mlp import inputs
from agents.neural.mlp.network import (
    OUTPUT_SCALE,
    SHIPPED,
    WEIGHTS,
    Weights,
    action_inputs,
    logits_of,
    save_weights,
)
from agents.training.methods.mlp import add_gradient, first_weights
from arena.training.run import open_training, read_training_config
from gamekit.jit import Integers, Position, kernel, offset
from gamekit.rules import Actions, Rules, Scores
from jass.cards import CARDS, HAND, OBENABE, card_list

GAME = arena.load_game("jass")


@kernel
def list_inputs(rules: Rules, view: Position, action: int, out: Integers, appeal: Scores) -> int:
    evidence = inputs.evidence_of(view)
    shared = inputs.deal_inputs(view, evidence, out)
    own, appeal[0] = action_inputs(rules, view, evidence, action, offset(out, shared))
    return shared + own


@kernel
def gradient_of(
    rules: Rules,
    weights: Weights,
    view: Position,
    actions: Actions,
    slopes: Scores,
    count: int,
    gradient: Weights,
) -> None:
    add_gradient(rules, weights, view, actions, slopes, count, gradient)


@pytest.fixture(scope="module")
def rules():
    return GAME.informed()


def random_weights():
    weights = first_weights(1)
    for name in "second_bias", "output":
        weights[name] = np.random.default_rng(2).normal(0, 0.5, WEIGHTS[name].shape)
    return weights


def inputs_of(rules, state, action):
    out, appeal = np.zeros(2 * inputs.MOST_INPUTS, np.int64), np.zeros(1)
    count = list_inputs.bind(rules)(state.observed(state.seat), action, out, appeal)
    return out[:count].tolist(), appeal[0]


def logits(rules, weights, state, view=None):
    actions, out = array("h", state.legal_actions()), np.zeros(len(state.legal_actions()))
    logits_of.bind(rules)(weights, view or state.observed(state.seat), actions, len(out), out)
    return dict(zip(actions, out, strict=True))


@pytest.mark.parametrize("plies", [0, 1, 4, 11, 22, 30])
def test_its_logits_and_its_gradient_are_torchs(rules, plies):
    weights, state = random_weights(), random_position("jass", plies, plies)
    w = {name: torch.tensor(weights[name][0], requires_grad=True) for name in WEIGHTS.names}
    legal, expected = state.legal_actions(), []
    for action in legal:
        rows, appeal = inputs_of(rules, state, action)
        second = (w["first"][rows].sum(0).relu() @ w["second"] + w["second_bias"]).relu()
        expected.append(OUTPUT_SCALE * second @ w["output"] + np.log(appeal))
    found = list(logits(rules, weights, state).values())
    assert found == pytest.approx(torch.stack(expected).tolist(), abs=1e-4)

    slopes, gradient = np.random.default_rng(3).normal(size=len(legal)), np.zeros(1, WEIGHTS)
    (torch.stack(expected) * torch.tensor(slopes)).sum().backward()
    gradient_of.bind(rules)(weights, state.data, array("h", legal), slopes, len(legal), gradient)
    for name, weight in w.items():
        np.testing.assert_allclose(gradient[name][0], weight.grad, atol=1e-4)


def test_every_input_has_a_row_of_its_own_kind(rules):
    """Each kind's rows follow the last's, so a value too large would pass for the next kind."""
    starts = [getattr(inputs, name) for name in ("HOLDING", "SIGNS", "RANKS", "STAGE", "BIDDING")]
    for seed in range(400):
        state = random_position("jass", 2 + seed % 34, seed)
        for action in state.legal_actions():
            rows, _ = inputs_of(rules, state, action)
            assert min(rows) >= 0
            assert max(rows) < inputs.INPUTS
            assert np.histogram(rows, [*starts, inputs.TRICK])[0][[0, 1, 3, 4]].tolist() == [
                4,
                4,
                1,
                1,
            ]
            kinds = [inputs.OWN_HOLDING, inputs.OWN_RANKS, inputs.OWN_SIGNS, inputs.FACE]
            kinds += [inputs.NEIGHBOURS, inputs.CONTEST, inputs.BID_RANKS]
            assert np.histogram(rows, kinds)[0].tolist() == [1, 3, 3, 1, 1, 1]


@pytest.mark.parametrize("seed", range(20))
def test_the_logits_follow_the_cards_when_suits_are_renamed_and_seats_turned(rules, seed):
    state, rng = random_position("jass", 2 * seed - 6, seed), random.Random(seed)
    suits, turn = rng.sample(range(4), 4), rng.randrange(4)

    def renamed(action):
        if action < CARDS:
            return HAND * suits[action // HAND] + action % HAND
        return CARDS + suits[action - CARDS] if action < CARDS + OBENABE else action

    start = GAME.record(GAME.start(seed).data)
    hands = [[*map(renamed, card_list(int(start.hands[(s - turn) % 4])))] for s in range(4)]
    twin = GAME.start(hands=hands, dealer=(int(start.dealer) + turn) % 4)
    for action in state.history:
        twin.play(renamed(action))
    weights = random_weights()
    expected = {renamed(action): x for action, x in logits(rules, weights, state).items()}
    assert logits(rules, weights, twin) == pytest.approx(expected, abs=1e-4)


def test_it_reads_no_other_hand_even_where_they_are_there_to_read(rules):
    weights = random_weights()
    for seed in range(36):
        state = random_position("jass", seed, seed)
        assert logits(rules, weights, state, state.data) == logits(rules, weights, state)


def test_the_shipped_network_beats_the_patterns_that_it_corrects(tmp_path):
    first, _ = play(tmp_path / "run", "jass", "mlp", "patterns", games=1000).standings
    assert (first.name, first.points_low > 157 / 2) == ("mlp", True)


def train(out, iterations, stop=None):
    settings = ["learning.positions=20000", "learning.batch=500", "evaluation.times=0"]
    config = read_training_config(
        "jass", method="mlp", seed=1, iterations=iterations, start="spoilt", settings=settings
    )
    with open_training(config, out, threads=2, draws=False) as run:
        return [metrics for _, metrics in zip(range(stop or iterations), run, strict=False)]


def test_training_mends_a_spoilt_network_and_a_resumed_run_gives_the_same_one(tmp_path):
    weights = random_weights()
    weights["output"] *= 4
    save_weights(tmp_path / "spoilt", weights, 0)
    train("whole", 3), train("cut", 3, stop=2), train("cut", 3)
    whole, cut = (tmp_path / name / "net.safetensors" for name in ("whole", "cut"))
    assert whole.read_bytes() == cut.read_bytes()
    rivals = "trained=mlp:net=whole", "spoilt=mlp:net=spoilt"
    first, _ = play(tmp_path / "run", "jass", *rivals, games=400).standings
    assert (first.name, first.points_low > 157 / 2) == ("trained", True)


@pytest.mark.parametrize(
    ("spec", "settings", "complaint"),
    [("isolation", [], "only jass"), ("jass", ["learning.temperature=0"], "must be above 0")],
)
def test_training_refuses_what_it_cannot_learn(spec, settings, complaint):
    config = read_training_config(spec, method="mlp", settings=settings)
    with pytest.raises(arena.InputError, match=complaint), open_training(config, "run"):
        pass


def test_it_plays_a_match_too():
    state = random_position("jass:target=1000,weis=true", 50, 1)
    assert ask("mlp", state)[0] in state.legal_actions()


@pytest.mark.parametrize(
    ("agent", "spec", "complaint"),
    [
        ("mlp", "golite", "only jass"),
        (f"mlp:net={SHIPPED.parent.parent / 'nets' / 'jass.safetensors'}", "jass", "of this kind"),
    ],
)
def test_what_it_cannot_play_is_refused_with_the_reason(agent, spec, complaint):
    with pytest.raises(arena.InputError, match=complaint):
        arena.load_agent(agent, arena.load_game(spec))
