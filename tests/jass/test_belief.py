"""Deals drawn by a belief, against a list of all possible deals."""

import math
from collections import Counter

import numpy as np
import pytest
from helpers import ask, random_position
from scipy.stats import chisquare

import arena
from agents import determinized
from agents.experts.jass_guided import QUICK_WORLDS, BelievedWorlds, next_world, take_belief
from gamekit.jit import Position, Rng, kernel, new_rng
from gamekit.rules import Rules
from jass.belief import Belief, deal_believed, empty_belief
from jass.cards import CARDS, card_list


@kernel
def deal(rules: Rules, view: Position, belief: Belief, rng: Rng) -> None:
    deal_believed(view, belief, rng)


def belief_of(state, chances):
    belief, view = empty_belief(), state.observed(state.seat)
    take_belief.bind(state.game.informed())(view, chances.astype(np.float32), belief)
    return belief


def believed_hands(state, chances, count):
    """[world]: the three hidden hands, from the viewer on."""
    belief, view, rng = belief_of(state, chances), state.observed(state.seat), new_rng(1)
    draw = deal.bind(state.game.informed())
    for _ in range(count):
        draw(view, belief, rng)
        yield hidden_hands(state, view)


def chain_hands(state, chances, count):
    """Likewise, from the expert's chain; or without `chances`, from that of `determinized`."""
    view = state.observed(state.seat)
    worlds = chain = determinized.Worlds(np.zeros(1, determinized.CHAIN), view, view[:], new_rng(1))
    step = determinized.next_world
    if chances is not None:
        step, chain = next_world, BelievedWorlds(worlds, belief_of(state, chances))
    draw = step.bind(state.game.informed())
    for _ in range(count):
        draw(chain)
        yield hidden_hands(state, worlds.world)


def hidden_hands(state, world):
    hands = state.game.record(world).hands.tolist()
    return tuple(hands[(state.seat + later) % 4] for later in (1, 2, 3))


def holders(hands):
    """[card, hand]"""
    return np.array(hands) >> np.arange(CARDS)[:, None] & 1


@pytest.mark.parametrize("seed", range(12))
def test_each_possible_deal_is_drawn_in_proportion_to_its_cards_weights(seed):
    state = random_position("jass", 28 + seed % 4, seed)
    turn, chances = state.turn(seed=seed), np.random.default_rng(seed).uniform(0.3, 1, (CARDS, 3))
    possible = sorted({hidden_hands(state, turn.sample().data) for _ in range(4000)})
    counts = Counter(believed_hands(state, chances, 60 * len(possible)))
    assert set(counts) == set(possible)
    unseen = sum(possible[0]).bit_count()
    weights = np.array([math.prod(chances[holders(hands) == 1]) for hands in possible])
    weights **= 1 - 1 / unseen
    expected = counts.total() * weights / weights.sum()
    assert len(possible) == 1 or chisquare([counts[h] for h in possible], expected).pvalue > 1e-4


def test_each_card_lies_in_each_hand_about_as_often_as_believed():
    state = arena.load_game("jass").start(1)
    unseen = card_list(sum(hidden_hands(state, state.data)))
    chances = np.zeros((CARDS, 3))
    chances[unseen] = [np.roll([0.7, 0.2, 0.1], turn) for turn in range(len(unseen))]
    found = np.mean([holders(hands) for hands in believed_hands(state, chances, 4000)], axis=0)
    assert found == pytest.approx(chances, abs=0.03)


def test_believed_deals_agree_with_the_weis_that_was_shown():
    spec, chances = "jass:target=1000,weis=true", np.ones((CARDS, 3))
    for seed in range(20):
        state = random_position(spec, 7, seed)
        shown = state.game.record(state.data).shown.tolist()
        for hands in chain_hands(state, chances, 10):
            dealt = state.game.record(state.data).laid.tolist()
            for later, hand in enumerate((sum(1 << c for c in state.turn().view.hand), *hands)):
                dealt[(state.seat + later) % 4] |= hand
            twin = state.game.start(hands=[*map(card_list, dealt)], dealer=state.view(0).dealer)
            for action in state.history:
                twin.play(action)
            assert twin.game.record(twin.data).shown.tolist() == shown


@pytest.mark.parametrize("seed", range(3))
def test_even_a_wrong_belief_leads_the_chain_to_the_deals_that_explain_the_play(seed):
    state = random_position("jass", 26, seed)
    chances = np.random.default_rng(seed).uniform(0.2, 1, (CARDS, 3))
    ours, plain, believed = (
        np.mean([holders(hands) for hands in worlds], axis=0)
        for worlds in (
            chain_hands(state, chances, 10_000),
            chain_hands(state, None, 10_000),
            believed_hands(state, chances, 2000),
        )
    )
    assert np.abs(ours - plain).max() < 0.06 < np.abs(believed - plain).max()


@pytest.mark.parametrize("spec", ["jass", "jass:target=1000,weis=true"])
def test_other_hidden_hands_do_not_change_the_guided_experts_choice(spec):
    expert = f"expert:playouts=true,nodes={QUICK_WORLDS + 20}"
    for seed in range(12):
        state = random_position(spec, 3 * seed, seed)
        other = state.turn(seed=seed).sample()
        assert hidden_hands(state, other.data) != hidden_hands(state, state.data) or seed > 9
        assert ask(expert, state) == ask(expert, other)


def action_values(spec, state):
    agent = arena.load_agent(spec, state.game)
    agent.choose(state.turn(seed=1))
    return np.array([agent.action_values()[action] for action in state.legal_actions()])


def test_actions_that_the_guided_expert_seldom_plays_out_keep_about_their_true_values():
    errors, spreads = [], []
    for seed in range(30):
        if len((state := random_position("jass", 2 + seed, seed)).legal_actions()) > 2:
            expected = action_values("determinized:worlds=3000", state)
            errors += [*action_values("expert:nodes=3000", state) - expected]
            spreads += [*expected - expected.mean()]
    assert abs(np.mean(errors)) < 0.015
    assert np.std(errors) < 0.6 * np.std(spreads)


def test_only_the_worlds_after_the_quick_ones_are_played_out_by_the_network():
    state = random_position("jass", 5, 1)
    for worlds in QUICK_WORLDS, QUICK_WORLDS + 5:
        on, off = (
            action_values(f"expert:playouts={x},nodes={worlds}", state) for x in ("true", "false")
        )
        assert np.array_equal(on, off) == (worlds == QUICK_WORLDS)
