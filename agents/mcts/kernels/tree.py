"""Monte Carlo tree search: PUCT with proven results, and a Gumbel root for self-play.

The network stays outside. `descend` walks the position to a leaf and says what it needs, and
`expand` and `back_up` take the answers, so that a caller may batch leaves across many games.
"""

import math
from typing import Any, TypeAlias

import numpy as np

from agents.simd.planes import PLANE, mark_strikes
from agents.tactics.forcing import generate_candidates, generate_replies, is_threatened
from tafl_env.kernels.bits import next_uniform
from tafl_env.kernels.board import file_of, rank_of, target_of
from tafl_env.kernels.jit import inline, kernel
from tafl_env.kernels.movegen import generate_moves
from tafl_env.kernels.play import make_move, play_move, unmake_move
from tafl_env.kernels.state import (
    ATTACKERS,
    MAX_MOVES,
    MOVE_LIST,
    NO_MOVE,
    NOBODY,
    ONGOING,
    SEARCH_PLIES,
    Position,
    Tables,
)
from tafl_env.kernels.threats import winning_move

MAX_PATH = SEARCH_PLIES - 8
UNPROVEN, WON, LOST, DRAWN = range(4)  # for the side to move
FINISHED, NEEDS_VALUE, NEEDS_PRIORS = range(3)

# Gumbel's sigma: a value counts (_VISIT_OFFSET + most visits) * tree.value_scale logits.
_VISIT_OFFSET = 50
_FARTHEST_CENTRE = 2.0  # logits
_NEARLY_ONE = 1 - 1e-6
_JITTER = 0.05  # seeded noise on each logit, which chooses between equal moves

Nodes: TypeAlias = Any
NODE = np.dtype(
    [
        ("total", "f8"),  # of the values backed up, for the side to move
        ("drawn", "f4"),  # what its draw is worth to that side, if one is proven
        ("best_score", "i4"),  # alpha-beta's, of the best child that was a leaf
        ("visits", "i4"),
        ("first_edge", "i4"),
        ("edge_count", "i2"),  # 0 until it is expanded
        ("tried", "i2"),  # the first edges have children; the next has the highest prior left
        ("proof", "i2"),
        ("distance", "i2"),  # plies to the proven end
    ],
    align=True,
)
Edges: TypeAlias = Any
EDGE = np.dtype([("move", "i4"), ("child", "i4"), ("prior", "f4")])  # child 0 is none

Tree: TypeAlias = Any
TREE = np.dtype(
    [
        ("exploration", "f8"),
        ("urgency", "f8"),  # how far below its parent an unvisited move is valued
        ("centring", "f8"),  # see `centred`
        ("leaf_plies", "i8"),  # how far a sparse network's leaves follow captures and threats
        ("leaf_margin", "i8"),  # see `agents.mcts.kernels.leaves`
        ("plain", "i8"),  # without tactics: the rules only list the moves and end the game
        ("draw_logit", "f8"),  # for the attackers
        ("value_scale", "f8"),
        ("flattening", "f8"),  # the share of the priors' logits that a Gumbel root leaves out
        ("blurring", "f8"),  # and the share that it leaves out when it samples its moves
        ("capture_logits", "f8"),  # what it adds to a capture then
        ("cheap_share", "f8"),  # self-play: how often the budget is the first of these two
        ("budgets", "i8", 2),
        ("considered", "i8"),  # the moves that a Gumbel root samples; 0 for a PUCT root
        ("simulations", "i8"),  # the budget of this search
        ("seed", "i8"),
        ("interrupt", "u1"),
        ("done", "i8"),  # simulations so far
        ("root", "i8"),
        ("centre", "f8"),  # the logit that counts as 0, for the side to move at the root
        ("node_count", "i8"),
        ("edge_count", "i8"),
        ("depth", "i8"),
        ("contenders", "i8"),  # Gumbel: the first entries of `ranking` are still in the race
        ("quota", "i8"),  # Gumbel: the visits that each is due before the next halving
        ("found", MOVE_LIST),
        ("logits", "f4", MAX_MOVES),
        ("ranking", "i4", MAX_MOVES),  # Gumbel: the root's edges, counted from its first
        ("noisy_logits", "f4", MAX_MOVES),
        ("scores", "f4", MAX_MOVES),  # Gumbel: scratch
        ("strikes", "i4", PLANE),  # Gumbel: scratch
        ("path", "i4", MAX_PATH + 1),
    ],
    align=True,
)


@inline
def _new_node(tree: Tree, nodes: Nodes) -> int:
    node = nodes[tree.node_count]
    node.total = node.visits = node.edge_count = node.tried = node.proof = node.distance = 0
    tree.node_count += 1
    return tree.node_count - 1


@kernel
def plant(tree: Tree, nodes: Nodes) -> None:
    """Start an empty tree."""
    tree.node_count, tree.edge_count, tree.done, tree.contenders = 1, 0, 0, 0
    tree.root = _new_node(tree, nodes)
    if tree.cheap_share:
        tree.simulations = tree.budgets[0 if next_uniform(tree) < tree.cheap_share else 1]


@kernel
def follow(tree: Tree, nodes: Nodes, edges: Edges, move: int) -> bool:
    """Make the child under `move` the root, if that child has been expanded."""
    root = nodes[tree.root]
    for index in range(root.first_edge, root.first_edge + root.edge_count):
        child = edges[index].child
        if edges[index].move == move and child and nodes[child].edge_count:
            tree.root, tree.done, tree.centre = child, 0, -tree.centre
            return True
    return False


@inline
def node_value(node: Any) -> float:
    """For the side to move there."""
    if node.proof == UNPROVEN:
        return node.total / node.visits
    return 1.0 if node.proof == WON else -1.0 if node.proof == LOST else node.drawn


@inline
def centred(tree: Tree, depth: int, logit: float) -> float:
    """A position's logit as a value in the tree, which is measured from the root's own logit.

    Near a win or a loss tanh is flat, and all moves would look alike to the search.
    """
    if depth == 0:
        tree.centre = tree.centring * min(max(logit, -_FARTHEST_CENTRE), _FARTHEST_CENTRE)
    return math.tanh(logit + (tree.centre if depth % 2 else -tree.centre))


@inline
def _queue_next(node: Any, edges: Edges) -> None:
    """Bring the untried edge with the highest prior to the front of the untried ones."""
    first = best = node.first_edge + node.tried
    for index in range(first + 1, node.first_edge + node.edge_count):
        if edges[index].prior > edges[best].prior:
            best = index
    edges[first].move, edges[best].move = edges[best].move, edges[first].move
    edges[first].prior, edges[best].prior = edges[best].prior, edges[first].prior


@kernel
def _pick_puct(tree: Tree, nodes: Nodes, edges: Edges, node: Any) -> int:
    scale = tree.exploration * math.sqrt(node.visits)
    best, best_score, seen = node.first_edge, -np.inf, 0.0
    for index in range(node.first_edge, node.first_edge + node.tried):
        child = nodes[edges[index].child]
        seen += edges[index].prior
        if child.proof != WON:
            score = scale * edges[index].prior / (1 + child.visits) - node_value(child)
            if score > best_score:
                best, best_score = index, score
    if node.tried < node.edge_count:
        index = node.first_edge + node.tried
        guess = node.total / node.visits - tree.urgency * math.sqrt(seen)
        if guess + scale * edges[index].prior > best_score:
            node.tried += 1
            if node.tried < node.edge_count:
                _queue_next(node, edges)
            return index
    return best


@inline
def _sigma(tree: Tree) -> float:
    return (_VISIT_OFFSET + tree.quota) * tree.value_scale


@inline
def _root_logit(tree: Tree, edge: Any) -> float:
    """A policy that is taught its own logits plus the values would grow sharper without end."""
    return (1 - tree.flattening) * math.log(edge.prior)


@kernel
def _keep_best(tree: Tree, keep: int) -> None:
    """Bring the `keep` contenders with the highest `tree.scores` to the front of the ranking."""
    scores = tree.scores
    for place in range(keep):
        best, highest = place, scores[place]
        for index in range(place + 1, tree.contenders):
            if scores[index] > highest:
                best, highest = index, scores[index]
        tree.ranking[place], tree.ranking[best] = tree.ranking[best], tree.ranking[place]
        scores[best] = scores[place]
    tree.contenders = keep


@kernel
def _rank_contenders(tree: Tree, nodes: Nodes, edges: Edges, keep: int) -> None:
    root = nodes[tree.root]
    for index in range(tree.contenders):
        child = edges[root.first_edge + tree.ranking[index]].child
        value = -node_value(nodes[child]) if child else node_value(root)
        tree.scores[index] = tree.noisy_logits[tree.ranking[index]] + _sigma(tree) * value
    _keep_best(tree, keep)


@kernel
def _sample_contenders(
    tree: Tree, root: Any, edges: Edges, position: Position, tables: Tables, count: int
) -> None:
    """Draw moves from the priors without replacement."""
    mark_strikes(position, tables, tree.strikes)
    for index in range(root.edge_count):
        edge, noise = edges[root.first_edge + index], -math.log(-math.log(next_uniform(tree)))
        target, logit = target_of(edge.move), math.log(edge.prior)
        captures = tree.strikes[rank_of(target)] >> file_of(target) & 1
        tree.noisy_logits[index] = (1 - tree.flattening) * logit + noise
        tree.scores[index] = (1 - tree.blurring) * logit + noise + captures * tree.capture_logits
        tree.ranking[index] = index
    tree.contenders = root.edge_count
    _keep_best(tree, count)


@kernel
def _pick_gumbel(tree: Tree, nodes: Nodes, edges: Edges, position: Position, tables: Tables) -> int:
    """Sequential halving over a sample of the root's moves."""
    root = nodes[tree.root]
    considered = min(tree.considered, root.edge_count, tree.simulations)
    rounds = max(1, math.ceil(math.log2(considered)))
    if tree.contenders == 0:
        _sample_contenders(tree, root, edges, position, tables, considered)
        tree.quota = max(1, tree.simulations // (rounds * tree.contenders))
    while True:
        for place in range(tree.contenders):
            index = root.first_edge + tree.ranking[place]
            if not edges[index].child or nodes[edges[index].child].visits < tree.quota:
                return index
        _rank_contenders(tree, nodes, edges, max(min(2, tree.contenders), tree.contenders // 2))
        tree.quota += max(1, tree.simulations // (rounds * tree.contenders))


@kernel
def _prove_leaf(tree: Tree, node: Any, position: Position, tables: Tables) -> None:
    if position.ending != ONGOING:
        winner = position.winner
        node.proof = DRAWN if winner == NOBODY else WON if winner == position.turn else LOST
        logit = tree.draw_logit if position.turn == ATTACKERS else -tree.draw_logit
        node.drawn = centred(tree, tree.depth + 1, logit)
    elif tree.plain:
        return
    elif winning_move(position, tables) != NO_MOVE:
        node.proof, node.distance = WON, 1
    elif is_threatened(position, tables) and not generate_replies(position, tables, tree.found):
        node.proof, node.distance = LOST, 2


@kernel
def _prove_parent(node: Any, nodes: Nodes, edges: Edges) -> None:
    """A side wins if one move leaves the other lost, and else gets the best of all its moves."""
    proof, longest, complete = LOST, 0, True
    for index in range(node.first_edge, node.first_edge + node.edge_count):
        child = nodes[edges[index].child]
        if not edges[index].child or child.proof == UNPROVEN:
            complete = False
        elif child.proof == LOST:
            node.proof, node.distance = WON, child.distance + 1
            return
        elif child.proof == DRAWN:
            proof, node.drawn = DRAWN, -child.drawn
        else:
            longest = max(longest, child.distance)
    if complete:
        node.proof, node.distance = proof, longest + 1


@kernel
def back_up(
    tree: Tree, nodes: Nodes, edges: Edges, position: Position, tables: Tables, value: float
) -> None:
    """Credit the leaf's `value` along the path, and bring the position back to the root."""
    proven = False
    for depth in range(tree.depth, -1, -1):
        node = nodes[tree.path[depth]]
        if proven and not tree.plain:
            _prove_parent(node, nodes, edges)
        proven = node.proof != UNPROVEN
        if proven:
            value = node_value(node)
        node.visits += 1
        node.total += value
        value = -value
        if depth:
            unmake_move(position, tables)
    tree.depth = 0
    tree.done += 1


@kernel
def descend(tree: Tree, nodes: Nodes, edges: Edges, position: Position, tables: Tables) -> int:
    """Walk on from `tree.depth` until the network is needed, or finish the simulation."""
    tree.path[0] = tree.root
    while True:
        node = nodes[tree.path[tree.depth]]
        if node.proof != UNPROVEN or (tree.depth == MAX_PATH and node.visits):
            back_up(tree, nodes, edges, position, tables, node_value(node))
            return FINISHED
        if node.visits == 0:
            return NEEDS_VALUE
        if node.edge_count == 0:
            return NEEDS_PRIORS
        if tree.depth == 0 and tree.considered:
            edge = edges[_pick_gumbel(tree, nodes, edges, position, tables)]
        else:
            edge = edges[_pick_puct(tree, nodes, edges, node)]
        if edge.child:
            make_move(position, tables, edge.move)
        else:
            play_move(position, tables, edge.move)
            edge.child = _new_node(tree, nodes)
            _prove_leaf(tree, nodes[edge.child], position, tables)
        tree.depth += 1
        tree.path[tree.depth] = edge.child


@kernel
def list_leaf_moves(tree: Tree, position: Position, tables: Tables) -> int:
    """Put in `tree.found` the moves that need `tree.logits` before `expand`."""
    if tree.plain:
        return generate_moves(position, tables, tree.found)
    return generate_candidates(position, tables, tree.found)


@kernel
def expand(tree: Tree, nodes: Nodes, edges: Edges) -> None:
    """Give the leaf its edges, with the softmax of `tree.logits` as their priors."""
    node, count = nodes[tree.path[tree.depth]], tree.found.count
    highest, total = tree.logits[0], 0.0
    for index in range(count):
        tree.logits[index] += _JITTER * next_uniform(tree)
        highest = max(highest, tree.logits[index])
    for index in range(count):
        tree.logits[index] = math.exp(max(tree.logits[index] - highest, np.float32(-20)))
        total += tree.logits[index]
    node.first_edge, node.edge_count = tree.edge_count, count
    for index in range(count):
        edge = edges[tree.edge_count + index]
        edge.move, edge.child, edge.prior = tree.found.moves[index], 0, tree.logits[index] / total
    tree.edge_count += count
    _queue_next(node, edges)


@kernel
def is_finished(tree: Tree, nodes: Nodes, edges: Edges) -> bool:
    """Whether the budget is spent, the root is proven, or another simulation might not fit."""
    return (
        tree.done > tree.simulations
        or nodes[tree.root].proof != UNPROVEN
        or tree.node_count == len(nodes)
        or tree.edge_count + 2 * MAX_MOVES > len(edges)
    )


@kernel
def rate_root_moves(tree: Tree, nodes: Nodes, edges: Edges) -> None:
    """List the root's moves in `tree.found`, and in `tree.logits` how much each is preferred.

    Under a Gumbel root those are the logits of the improved policy.
    """
    root = nodes[tree.root]
    tree.found.count = root.edge_count
    for index in range(root.edge_count):
        edge = edges[root.first_edge + index]
        child = nodes[edge.child]
        value = -node_value(child) if edge.child else root.total / root.visits
        if edge.child and (child.proof == WON or child.proof == LOST):
            rating = value * (1e6 - child.distance)
        elif tree.considered:
            rating = _root_logit(tree, edge) + _sigma(tree) * value
        elif edge.child:
            rating = 1e5 if root.proof == DRAWN else math.log(child.visits + (1 + value) / 2)
        else:
            rating = math.log(edge.prior)
        tree.found.moves[index], tree.logits[index] = edge.move, rating


@kernel
def choose_edge(tree: Tree, nodes: Nodes, edges: Edges) -> int:
    """The root's edge to play. It also rates the root's moves."""
    root = nodes[tree.root]
    rate_root_moves(tree, nodes, edges)
    if tree.contenders and root.proof == UNPROVEN:
        _rank_contenders(tree, nodes, edges, 1)
        index = root.first_edge + tree.ranking[0]
        if not edges[index].child or nodes[edges[index].child].proof != WON:
            return index
    best = 0
    for index in range(root.edge_count):
        if tree.logits[index] > tree.logits[best]:
            best = index
    return root.first_edge + best


@kernel
def edge_value(tree: Tree, nodes: Nodes, edges: Edges, index: int) -> float:
    """What the search expects of one of the root's edges, for the side to move."""
    child = edges[index].child
    value = -node_value(nodes[child]) if child else node_value(nodes[tree.root])
    return value if abs(value) > _NEARLY_ONE else math.tanh(math.atanh(value) + tree.centre)
