"""Gumbel AlphaZero in torch, with a tree search over `States` for all the games at once.

    python -m examples.gumbel_zero
    tafl rate brandubh-2 policy:model=runs/gumbel.safetensors,network=examples.gumbel_zero:Network

The method is from Danihelka and others, "Policy improvement by planning with Gumbel" (2022).
"""

import argparse
import math
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from tafl_env import IllegalMoveError, Rules, States
from tafl_env.encoding import action_count, action_to_move, observation_shape
from training import save_model

ILLEGAL = -1e9  # the logit of an edge that is only padding


@dataclass
class Settings:
    variant: str = "brandubh-2"
    out: str = "runs/gumbel.safetensors"
    minutes: float = 5.0  # of processor time
    boards: int = 128
    steps: int = 16  # on each board, between updates
    simulations: int = 16
    considered: int = 8  # moves at the root, of which the better half goes on in each round
    edges: int = 64  # a node keeps this many of its likeliest legal moves
    scale: float = 0.5  # how far the search's values move the policy
    discount: float = 0.98  # so that a quick win is worth more
    trace: float = 0.8  # a value target's weight on the later plies, beside the search's value
    memory: int = 12  # rounds of play that are learnt from
    reuse: int = 4  # how often a position is learnt from, on average
    batch: int = 256
    rate: float = 3e-3  # of learning; it falls to 0 over the run
    seed: int = 0


class Network(nn.Module):
    """Gives a logit for each action, and the position's value for the side to move."""

    def __init__(self, rules: Rules, width: int = 32, matched: int = 8) -> None:
        super().__init__()
        planes, size, _ = observation_shape(rules)
        line = 2 * size - 1  # from any square to both ends of its rank or file
        self.near = nn.Conv2d(planes, width, 3, padding=1)
        self.ranks = nn.Conv2d(3, width, (1, line), padding=(0, size - 1))  # of the pieces' planes
        self.files = nn.Conv2d(3, width, (line, 1), padding=(size - 1, 0))
        self.blocks = nn.ModuleList(nn.Conv2d(width, width, 3, padding=1) for _ in range(2))
        self.ends = nn.Linear(width, 2 * 2 * matched)  # for each side: as origin, and as target
        self.value = nn.Sequential(nn.Linear(width * size**2, 32), nn.ReLU(), nn.Linear(32, 2))
        # A move's logit is how well its origin matches its target. This finds each action's pair.
        pairs = torch.zeros(action_count(rules), dtype=torch.long)
        for action in range(action_count(rules)):
            with suppress(IllegalMoveError):  # it slides off the board
                origin, target = (s.rank * size + s.file for s in action_to_move(action, rules))
                pairs[action] = origin * size**2 + target
        self.register_buffer("pairs", pairs, persistent=False)

    def forward(self, boards: Tensor) -> tuple[Tensor, Tensor]:
        boards = boards.contiguous(memory_format=torch.channels_last)
        rows, side, pieces = torch.arange(len(boards)), boards[:, 6, 0, 0].long(), boards[:, :3]
        features = (self.near(boards) + self.ranks(pieces) + self.files(pieces)).relu()
        for block in self.blocks:
            features = features + block(features).relu()
        squares = features.permute(0, 2, 3, 1).flatten(1, 2)
        as_attackers, as_defenders = self.ends(squares).chunk(2, dim=2)
        ends = torch.where(side[:, None, None] == 0, as_attackers, as_defenders)
        origins, targets = ends.chunk(2, dim=2)
        logits = (origins @ targets.mT).flatten(1).gather(1, self.pairs.expand(len(boards), -1))
        return logits, self.value(squares.flatten(1))[rows, side].tanh()


class Trees:
    """A tree for each game. Node 0 is its root, and simulation `n` adds node `n`."""

    def __init__(self, network: Network, roots: States, settings: Settings) -> None:
        self.network, self.settings, self.games = network, settings, torch.arange(len(roots))
        shape = (settings.simulations + 1, len(roots), settings.edges)  # [node, game, edge]
        self.states = roots[np.tile(np.arange(len(roots)), shape[0])]  # [node * games + game]
        self.values = torch.zeros(shape[:2])  # the network's, for the side to move
        self.actions, self.children = torch.zeros(2, *shape, dtype=torch.long)  # 0: no child yet
        self.logits, self.visits, self.totals = torch.zeros(3, *shape)
        self.add(0, roots)

    def add(self, node: int, states: States) -> None:
        self.states[node * len(states) : (node + 1) * len(states)] = states
        logits, self.values[node] = self.network(torch.from_numpy(states.observations()))
        logits.masked_fill_(torch.from_numpy(states.masks() == 0), ILLEGAL)
        self.logits[node], self.actions[node] = logits.topk(self.settings.edges, sorted=False)

    def improved(self, nodes: Tensor | int) -> tuple[Tensor, Tensor]:
        """The logits of a better policy at a node of each tree, and each edge's value."""
        at = (nodes, self.games)
        logits, visits = self.logits[at], self.visits[at]
        means, count = self.totals[at] / visits.clamp(min=1), visits.sum(1)
        # An edge that was never tried is worth a mix of the node's value and the tried edges'.
        tried = (logits.softmax(1) + 1e-9) * (visits > 0)
        of_tried = (tried * means).sum(1) / tried.sum(1).clamp(min=1e-9)
        mixed = (self.values[at] + count * of_tried) / (1 + count)
        values = torch.where(visits > 0, means, mixed[:, None])
        return logits + (50 + visits.amax(1, keepdim=True)) * self.settings.scale * values, values

    def best_at_root(self, noise: Tensor, visits: Tensor | int) -> Tensor:
        """The best edge of those that have had so many visits."""
        return (noise + self.improved(0)[0] - 1e4 * (self.visits[0] - visits).abs()).argmax(1)

    def simulate(self, new: int, edges: Tensor) -> None:
        """Go down from these edges of the roots, add a node, and carry its value back up."""
        nodes, going = torch.zeros_like(edges), torch.ones(len(edges), dtype=torch.bool)
        path = [(nodes, edges, going)]
        while (going := (children := self.children[nodes, self.games, edges]) > 0).any():
            nodes = torch.where(going, children, nodes)
            # Below the root, take the edge whose visits lag most behind the better policy.
            visits, policy = self.visits[nodes, self.games], self.improved(nodes)[0].softmax(1)
            lag = policy - visits / (1 + visits.sum(1, keepdim=True))
            edges = torch.where(going, lag.argmax(1), edges)
            path.append((nodes, edges, going))

        parents = self.states[(nodes * len(edges) + self.games).numpy()]
        leaves = parents.step(self.actions[nodes, self.games, edges].numpy())
        self.add(new, leaves)
        ended = torch.from_numpy(leaves.finished)
        self.children[nodes, self.games, edges] = new * ~ended  # an ending is never entered
        onward = -self.settings.discount  # what is good for the next mover is bad for this one
        values = torch.where(ended, torch.from_numpy(leaves.rewards), onward * self.values[new])
        for nodes, edges, passed in reversed(path):
            self.visits[nodes, self.games, edges] += passed
            self.totals[nodes, self.games, edges] += passed * values
            values = torch.where(passed, onward * values, values)


def halving(settings: Settings) -> list[int]:
    """Sequential halving: for each simulation, the visits that its edge has had before."""
    plan: list[int] = []
    left, rounds, visits = settings.considered, math.log2(max(settings.considered, 2)), 0
    while len(plan) < settings.simulations:
        for _ in range(max(1, int(settings.simulations / rounds / left))):
            plan, visits = plan + [visits] * left, visits + 1
        left = max(2, left // 2)
    return plan[: settings.simulations]


@torch.no_grad()
def search(network: Network, roots: States, settings: Settings) -> tuple[Tensor, ...]:
    """For each root: the action to play, its edges' actions, their better policy, and its value."""
    trees = Trees(network, roots, settings)
    noise = -torch.empty_like(trees.logits[0]).exponential_().clamp(min=1e-9).log()  # Gumbel's
    for new, visits in enumerate(halving(settings), 1):
        trees.simulate(new, trees.best_at_root(noise, visits))
    best = trees.best_at_root(noise, trees.visits[0].amax(1, keepdim=True))
    logits, values = trees.improved(0)
    actions, policy = trees.actions[0], logits.softmax(1)
    legal = torch.where(trees.logits[0] > ILLEGAL, actions, -1)
    return actions[trees.games, best], legal, policy, (policy * values).sum(1)


def train(rules: Rules, settings: Settings) -> Network:
    network = Network(rules)
    optimiser = torch.optim.Adam(network.parameters(), fused=True)
    first, states = States.start(rules, 1), States.start(rules, settings.boards)
    memory: deque[tuple[Tensor, ...]] = deque(maxlen=settings.memory * settings.steps)
    began, spent, updates, winners = time.process_time(), 0.0, 0, []
    while spent < 1:
        # 1. Play on every board, by search.
        played = []
        for _ in range(settings.steps):
            boards, sides = torch.from_numpy(states.observations()), 1 - 2 * states.turns
            actions, legal, policy, values = search(network, states, settings)
            states = states.step(actions.numpy())
            rewards, ended = torch.from_numpy(states.rewards), torch.from_numpy(states.finished)
            played.append((boards, legal, policy, values, rewards, ended))
            winners += (states.rewards * sides)[states.finished].tolist()
            states[states.finished] = first

        # 2. Work out the value targets, backwards, from the results and the searches' values.
        with torch.no_grad():
            _, target = network(torch.from_numpy(states.observations()))
        for boards, legal, policy, values, rewards, ended in reversed(played):
            later = torch.where(ended, rewards, -settings.discount * target)
            target = torch.lerp(values, later, settings.trace)
            memory.append((boards, legal, policy, target))

        # 3. Learn the better policy and the values.
        boards, legal, policy, target = map(torch.cat, zip(*memory, strict=True))
        optimiser.param_groups[0]["lr"] = settings.rate * (1 - spent)
        draws = torch.randint(len(boards), [settings.reuse * settings.steps * settings.boards])
        for rows in draws.split(settings.batch):
            logits, values = network(boards[rows])
            edges = legal[rows]
            logits = logits.gather(1, edges.clamp(min=0)).masked_fill(edges < 0, ILLEGAL)
            policy_loss = nn.functional.cross_entropy(logits, policy[rows])
            value_loss = (values - target[rows]).square().mean()
            optimiser.zero_grad()
            (policy_loss + value_loss).backward()
            nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimiser.step()

        updates, spent = updates + 1, (time.process_time() - began) / (60 * settings.minutes)
        if winners and (updates % 8 == 0 or spent >= 1):
            print(
                f"{spent:4.0%}  {updates * settings.steps * settings.boards:9,} plies  attackers'"
                f" score {(np.mean(winners) + 1) / 2:.2f}  policy loss {policy_loss:.2f}"
                f"  value loss {value_loss:.3f}",
                flush=True,
            )
            winners.clear()
    return network


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    for name, default in vars(Settings()).items():
        parser.add_argument(f"--{name}", type=type(default), default=default, help="%(default)s")
    settings = Settings(**vars(parser.parse_args(arguments)))
    rules = Rules.load(settings.variant)
    torch.manual_seed(settings.seed)
    torch.set_num_threads(1)  # the network is too small to gain from more
    save_model(train(rules, settings), rules, settings.out)
    spec = f"policy:model={settings.out},network=examples.gumbel_zero:Network"
    print(f"Saved {settings.out}. Now try:\ntafl match {settings.variant} {spec} random")


if __name__ == "__main__":
    main()
