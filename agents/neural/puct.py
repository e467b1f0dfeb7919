"""PUCT, AlphaZero's tree search, for one tree in a match or for many in self-play.

Trees grow a leaf at a time, so that a network can evaluate several leaves together. Where cards are
hidden, every node is what the root's seat would know there: planes are always drawn from its view,
and the other seats play the policy that it expects of them.
"""

from typing import Annotated, Any, NamedTuple

import numpy as np

from agents.neural.evaluator import Evaluator
from agents.search.memory import resident
from agents.search.recycling import RECYCLING_FIELDS, ROOT, has_room
from gamekit.game import Game
from gamekit.jit import (
    RNG,
    Floats,
    Integers,
    Position,
    Positions,
    RowType,
    clear,
    duplicate,
    hash_bytes,
    inline,
    offset,
    scratch,
    uniform,
)
from gamekit.rules import Planes, Rules
from gamekit.seats import MAX_SEATS, OVER

MAX_PATH = 128
NEW, WAITING, READY = range(3)
SETTLED, NEEDS_NETWORK, BLOCKED = range(3)
FIRST_PLAY_DISCOUNT = 0.1
_SHARE_SCALED = 0.85  # of the exploration; the rest goes on where all values agree

NODE = np.dtype(
    [
        ("total", "f8"),  # of the scores of the seat that moved here
        ("squares", "f8"),  # of the same
        ("prior", "f4"),
        ("value", "f4"),  # the network's, for the seat to move here
        ("visits", "i4"),
        ("first", "i4"),
        ("count", "i2"),
        ("action", "i2"),
        ("pending", "i2"),  # leaves below that await the network
        ("status", "i2"),
    ],
    align=True,
)
TREE = np.dtype([*RECYCLING_FIELDS, ("depth", "i8"), ("rng", RNG)], align=True)
LEAF = np.dtype(
    [
        ("playouts", "f8", (MAX_SEATS,)),  # [seat] their mean scores
        ("key", "i8"),
        ("tree", "i4"),
        ("depth", "i4"),
        ("viewer", "i4"),
        ("path", "i4", (MAX_PATH + 1,)),  # nodes, from the root
        ("movers", "i1", (MAX_PATH + 1,)),  # the seat to move at each
    ],
    align=True,
)


class Settings(NamedTuple):
    """`AlphaZeroOptions` describes each."""

    exploration: float
    playouts: int
    mix: float
    sharpness: float = 1.0
    deviation: float = 0.0
    confidence: float = 0.0


class Search(NamedTuple):
    """The trees, the leaves that await the network in its slots, and its recent answers."""

    trees: Annotated[Any, RowType(TREE)]
    views: Positions  # [tree] the position at the root
    nodes: Annotated[Any, RowType(NODE)]  # [tree * nodes_per_tree + node]
    root_scores: Annotated[Any, RowType(np.float64)]  # [(tree * max_legal + child) * seats + seat]
    leaves: Annotated[Any, RowType(LEAF)]  # [slot]
    planes: Planes  # [slot * plane_bytes + i]
    outputs: Floats  # [slot * width + i]
    cache_keys: Integers
    cache: Floats  # [entry * width + i]
    cache_size: int
    slots: int
    nodes_per_tree: int
    plane_bytes: int
    action_count: int
    settings: Settings


def new_search(
    game: Game,
    evaluator: Evaluator,
    settings: Settings,
    *,
    trees: int,
    nodes_per_tree: int,
    cache_size: int,
) -> Search:
    records = np.zeros(trees, TREE)
    records["capacity"] = nodes_per_tree
    slots, width = evaluator.outputs.shape
    return Search(
        trees=records,
        views=np.zeros(trees, game.rules.state_layout),
        nodes=resident(trees * nodes_per_tree, NODE),
        root_scores=np.zeros(trees * game.rules.max_legal * game.seats),
        leaves=np.zeros(slots, LEAF),
        planes=evaluator.planes,
        outputs=evaluator.outputs,
        cache_keys=np.zeros(cache_size, np.int64),
        cache=resident(cache_size * width, np.dtype(np.float32)),
        cache_size=cache_size,
        slots=slots,
        nodes_per_tree=nodes_per_tree,
        plane_bytes=evaluator.planes[0].size,
        action_count=game.action_count,
        settings=settings if settings.playouts else settings._replace(mix=0.0),
    )


@inline
def nodes_of(search: Search, number: int) -> Any:
    """The nodes of tree `number`, with its root first."""
    return offset(search.nodes, number * search.nodes_per_tree)


@inline
def set_position(rules: Rules, search: Search, number: int, view: Position) -> None:
    """Let the root of tree `number` stand for an observed state."""
    search.views[number], search.trees[number].depth = view, 0
    if not rules.hidden:
        rules.sample(search.views[number], search.trees[number].rng)


@inline
def clear_tree(rules: Rules, search: Search, number: int) -> None:
    tree = search.trees[number]
    tree.size, tree.is_full = 0, False
    add_node(tree, nodes_of(search, number), 0)
    first = number * rules.max_legal * rules.seats
    for i in range(first, first + rules.max_legal * rules.seats):
        search.root_scores[i] = 0.0


@inline
def add_node(tree: Any, nodes: Any, action: int) -> None:
    clear(nodes[tree.size])
    nodes[tree.size].action = action
    tree.size += 1


@inline
def descend(rules: Rules, search: Search, number: int, slot: int, first_step: int) -> int:
    """Walk to a leaf, by way of the root's child `first_step` unless that is negative.

    `NEEDS_NETWORK` means that its planes are in `slot`. A finished game or a cached evaluation is
    `SETTLED` at once. A leaf that is already waiting leaves the walk `BLOCKED`, and undone.
    """
    tree, nodes, leaf = search.trees[number], nodes_of(search, number), search.leaves[slot]
    world = duplicate(search.views[number])
    root_seat = rules.seat(world)
    if rules.hidden:
        rules.sample(world, tree.rng)
    leaf.tree, leaf.depth, leaf.path[0] = number, 0, ROOT
    while True:
        node, seat = nodes[leaf.path[leaf.depth]], rules.seat(world)
        leaf.movers[leaf.depth] = max(seat, 0)
        is_drawn = rules.is_chance(world) or (rules.hidden and seat != root_seat)
        if seat != OVER and node.count == 0 and node.status != WAITING:
            expand(rules, search, number, node, world, is_drawn)
        if seat == OVER or node.status != READY or node.count == 0 or leaf.depth == MAX_PATH:
            break
        if is_drawn:
            child = draw_child(rules, nodes, node, world, tree.rng)
        elif leaf.depth == 0 and first_step >= 0:
            child = first_step
        else:
            child = select(search, nodes, node)
        leaf.depth += 1
        leaf.path[leaf.depth] = child
        rules.apply(world, nodes[child].action)
    if node.status == WAITING:
        return BLOCKED
    for step in range(leaf.depth + 1):
        nodes[leaf.path[step]].pending += 1
    tree.depth = max(tree.depth, leaf.depth)
    if seat == OVER:
        rules.scores(world, leaf.playouts)
        back_up(rules, search, leaf, leaf.playouts)
        return SETTLED
    leaf.viewer = root_seat if rules.hidden else max(seat, 0)
    return prepare(rules, search, slot, world)


@inline
def expand(
    rules: Rules, search: Search, number: int, node: Any, world: Position, is_drawn: bool
) -> None:
    """Give a node its children, unless the tree is full. Their priors come with the evaluation."""
    tree, nodes = search.trees[number], nodes_of(search, number)
    if not has_room(tree, search.action_count):
        return
    node.first = tree.size
    if is_drawn:
        for action in range(search.action_count):
            add_node(tree, nodes, action)
    else:
        actions = scratch(np.int16, rules.max_legal)
        for i in range(rules.sensible(world, actions)):
            add_node(tree, nodes, actions[i])
    node.count = tree.size - node.first
    node.status = READY if rules.is_chance(world) else NEW


@inline
def select(search: Search, nodes: Any, node: Any) -> int:
    """The child with the highest PUCT bound.

    Each pending leaf counts as a loss for now (virtual loss), which spreads a batch over the tree.
    An untried child is valued a little below the tried ones (first-play urgency).
    """
    bonus = exploration_at(search.settings, node) * np.sqrt(node.visits + node.pending)
    total, visits = node.value, 1
    best, best_bound, untried, untried_prior = node.first, -np.inf, -1, -1.0
    for index in range(node.first, node.first + node.count):
        child = nodes[index]
        tries = child.visits + child.pending
        if tries:
            total += child.total
            visits += child.visits
            bound = child.total / tries + bonus * child.prior / (1 + tries)
            if bound > best_bound:
                best, best_bound = index, bound
        elif child.prior > untried_prior:
            untried, untried_prior = index, child.prior
    first_play = total / visits - FIRST_PLAY_DISCOUNT
    return untried if untried >= 0 and first_play + bonus * untried_prior > best_bound else best


@inline
def squared_errors(node: Any) -> float:
    """The sum of the squared differences between a node's values and their mean."""
    return max(node.squares - node.total**2 / max(node.visits, 1), 0.0)


@inline
def exploration_at(settings: Settings, node: Any) -> float:
    """PUCT's constant, scaled by how widely the node's values vary, as in KataGo."""
    usual = settings.deviation
    if not usual:
        return settings.exploration
    deviation = np.sqrt((squared_errors(node) + 2 * usual**2) / (node.visits + 1))
    return settings.exploration * (1 + _SHARE_SCALED * (deviation / usual - 1))


@inline
def draw_child(rules: Rules, nodes: Any, node: Any, world: Position, rng: Any) -> int:
    if rules.is_chance(world):
        return node.first + rules.roll(world, rng)
    actions = scratch(np.int16, rules.max_legal)
    drawn = 0
    total = 0.0
    for i in range(rules.legal(world, actions)):
        prior = nodes[node.first + actions[i]].prior
        total += prior
        if uniform(rng) * total <= prior:
            drawn = actions[i]
    return node.first + drawn


@inline
def prepare(rules: Rules, search: Search, slot: int, world: Position) -> int:
    """Write a leaf's planes, run its playouts, and settle it if the cache knows those planes."""
    leaf = search.leaves[slot]
    node = nodes_of(search, leaf.tree)[leaf.path[leaf.depth]]
    if node.status == NEW:
        node.status = WAITING
    if rules.hidden:
        rules.observe(world, leaf.viewer)
    planes = offset(search.planes, slot * search.plane_bytes)
    for i in range(search.plane_bytes):
        planes[i] = 0
    rules.planes(world, leaf.viewer, planes)
    run_playouts(rules, search, leaf, world)
    leaf.key = hash_bytes(planes, search.plane_bytes)
    entry = leaf.key % search.cache_size
    if search.cache_keys[entry] != leaf.key:
        return NEEDS_NETWORK
    settle(rules, search, leaf, offset(search.cache, entry * (search.action_count + rules.seats)))
    return SETTLED


@inline
def run_playouts(rules: Rules, search: Search, leaf: Any, view: Position) -> None:
    clear(leaf.playouts)
    scores = scratch(np.float64, MAX_SEATS)
    for _ in range(search.settings.playouts):
        world = duplicate(view)
        if rules.hidden:
            rules.sample(world, search.trees[leaf.tree].rng)
        rules.playout(world, search.trees[leaf.tree].rng, scores)
        for seat in range(rules.seats):
            leaf.playouts[seat] += scores[seat] / search.settings.playouts


@inline
def absorb(rules: Rules, search: Search, slot: int) -> None:
    """Take in the network's answer for one slot."""
    leaf = search.leaves[slot]
    width = search.action_count + rules.seats
    outputs = offset(search.outputs, slot * width)
    entry = leaf.key % search.cache_size
    search.cache_keys[entry] = leaf.key
    for i in range(width):
        search.cache[entry * width + i] = outputs[i]
    settle(rules, search, leaf, outputs)


@inline
def settle(rules: Rules, search: Search, leaf: Any, outputs: Floats) -> None:
    """Give a leaf its value and its children their priors, and back the value up."""
    nodes, scores = nodes_of(search, leaf.tree), scratch(np.float64, MAX_SEATS)
    for seat in range(rules.seats):
        value = outputs[search.action_count + (seat + rules.seats - leaf.viewer) % rules.seats]
        scores[seat] = value + search.settings.mix * (leaf.playouts[seat] - value)
    node = nodes[leaf.path[leaf.depth]]
    if node.status == WAITING:
        node.status = READY
        node.value = scores[leaf.movers[leaf.depth]]
        set_priors(offset(nodes, node.first), node.count, outputs, search.settings.sharpness)
    back_up(rules, search, leaf, scores)


@inline
def set_priors(children: Any, count: int, logits: Floats, sharpness: float) -> None:
    """A softmax over the children's actions, in which none has a prior of zero."""
    top, total = -np.inf, 0.0
    for i in range(count):
        top = max(top, logits[children[i].action])
    for i in range(count):
        logit = max(sharpness * (logits[children[i].action] - top), -30.0)
        children[i].prior = np.exp(np.float32(logit))
        total += children[i].prior
    for i in range(count):
        children[i].prior *= 1 / total


@inline
def back_up(rules: Rules, search: Search, leaf: Any, scores: Any) -> None:
    nodes = nodes_of(search, leaf.tree)
    for step in range(leaf.depth + 1):
        node = nodes[leaf.path[step]]
        node.pending -= 1
        node.visits += 1
        score = scores[leaf.movers[max(step - 1, 0)]]
        node.total += score
        node.squares += score * score
    if leaf.depth:
        sums = scores_through(rules, search, leaf.tree, leaf.path[1])
        for seat in range(rules.seats):
            sums[seat] += scores[seat]


@inline
def scores_through(rules: Rules, search: Search, number: int, child: int) -> Any:
    """[seat]: the summed scores of the simulations that went through a child of the root."""
    index = child - nodes_of(search, number)[ROOT].first
    return offset(search.root_scores, (number * rules.max_legal + index) * rules.seats)


@inline
def most_visited(nodes: Any) -> int:
    """The root's most visited child; before any visit, the one with the highest prior."""
    root = nodes[ROOT]
    best = root.first
    for child in range(root.first + 1, root.first + root.count):
        this, that = nodes[child], nodes[best]
        if (this.visits, this.total, this.prior) > (that.visits, that.total, that.prior):
            best = child
    return best
