"""PPO by self-play on the vector environment. One network plays both sides.

    python -m examples.ppo
    tafl rate brandubh-2 policy:model=runs/ppo.safetensors,network=examples.ppo:Network

It differs from PPO for one player in a sign: the next position's value is the opponent's.
"""

import argparse
import time
from contextlib import suppress
from dataclasses import dataclass

import gymnasium
import numpy as np
import torch
from torch import Tensor, nn

from tafl_env import IllegalMoveError, Rules
from tafl_env.encoding import action_count, action_to_move, observation_shape
from training import save_model


@dataclass
class Settings:
    variant: str = "brandubh-2"
    out: str = "runs/ppo.safetensors"
    minutes: float = 5.0  # of processor time
    boards: int = 128
    steps: int = 16  # on each board, between updates
    epochs: int = 2
    batch: int = 256
    rate: float = 2e-3  # of learning; it falls to 0 over the run
    discount: float = 0.98  # so that a quick win is worth more
    trace: float = 0.8  # GAE's lambda
    clip: float = 0.2
    entropy: float = 0.03  # the weight of its bonus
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


def legal_actions(masks: np.ndarray) -> tuple[Tensor, Tensor]:
    """Few actions are legal, so list them: [board, place], and which places are only padding."""
    boards, actions = np.divmod(np.flatnonzero(masks.view(bool)), masks.shape[1])
    counts = np.bincount(boards)
    padding = np.arange(counts.max()) >= counts[:, None]
    listed = np.zeros(padding.shape, np.int64)
    listed[~padding] = actions
    return torch.from_numpy(listed), torch.from_numpy(padding)


def judge(
    network: Network, boards: Tensor, legal: Tensor, padding: Tensor
) -> tuple[Tensor, Tensor]:
    """The log-probability of each listed action, and the values."""
    logits, values = network(boards)
    return logits.gather(1, legal).masked_fill(padding, -1e9).log_softmax(1), values


def train(rules: Rules, settings: Settings) -> Network:
    envs = gymnasium.make_vec(
        "tafl_env:Tafl-v0", settings.boards, variant=rules, autoreset_mode="same_step"
    )
    network = Network(rules)
    optimiser = torch.optim.Adam(network.parameters(), fused=True)
    planes, infos = envs.reset(seed=settings.seed)
    began, spent, updates, winners = time.process_time(), 0.0, 0, []
    while spent < 1:
        # 1. Play on every board. A reward belongs to the side that moved.
        played, results = [], []
        with torch.no_grad():
            for _ in range(settings.steps):
                boards, masks = torch.from_numpy(planes), infos["action_mask"]
                legal, padding = legal_actions(masks)
                policy, values = judge(network, boards, legal, padding)
                places = policy.exp().multinomial(1)
                actions = legal.gather(1, places)[:, 0].numpy()
                planes, rewards, terminated, truncated, infos = envs.step(actions)
                ended = terminated | truncated
                played.append((boards, torch.from_numpy(masks), places, policy.gather(1, places)))
                results.append((values, torch.tensor(rewards).float(), torch.tensor(ended)))
                winners += (rewards * (1 - 2 * boards[:, 6, 0, 0].numpy()))[ended].tolist()
            _, next_values = network(torch.from_numpy(planes))

        # 2. Work out the advantages, backwards. What is good for the next mover is bad for this.
        advantage, estimates = torch.zeros(settings.boards), []
        for values, rewards, ended in reversed(results):
            onward = -settings.discount * ~ended
            surprise = rewards + onward * next_values - values
            advantage, next_values = surprise + onward * settings.trace * advantage, values
            estimates.insert(0, (advantage, advantage + values))
        boards, masks, places, old = map(torch.cat, zip(*played, strict=True))
        advantages, returns = map(torch.cat, zip(*estimates, strict=True))
        advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
        legal, padding = legal_actions(masks.numpy())

        # 3. Learn, with the clipped objective.
        optimiser.param_groups[0]["lr"] = settings.rate * (1 - spent)
        for _ in range(settings.epochs):
            for rows in torch.randperm(len(boards)).split(settings.batch):
                policy, values = judge(network, boards[rows], legal[rows], padding[rows])
                ratio = (policy.gather(1, places[rows]) - old[rows]).exp()[:, 0]
                clipped = ratio.clamp(1 - settings.clip, 1 + settings.clip)
                gain = torch.min(ratio * advantages[rows], clipped * advantages[rows]).mean()
                entropy = -(policy.exp() * policy).sum(1).mean()
                value_loss = (values - returns[rows]).square().mean()
                optimiser.zero_grad()
                (value_loss - gain - settings.entropy * entropy).backward()
                nn.utils.clip_grad_norm_(network.parameters(), 1.0)
                optimiser.step()

        updates, spent = updates + 1, (time.process_time() - began) / (60 * settings.minutes)
        if winners and (updates % 25 == 0 or spent >= 1):
            print(
                f"{spent:4.0%}  {updates * len(boards):9,} plies  attackers' score"
                f" {(np.mean(winners) + 1) / 2:.2f}  entropy {entropy:.2f}"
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
    spec = f"policy:model={settings.out},network=examples.ppo:Network"
    print(f"Saved {settings.out}. Now try:\ntafl match {settings.variant} {spec} random")


if __name__ == "__main__":
    main()
