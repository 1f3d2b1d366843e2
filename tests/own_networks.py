"""Networks and evaluators as users write them, good and bad."""

import numpy as np
import torch
from torch import nn

from agents import load_agent
from tafl_env import Piece, Reason
from tafl_env.encoding import action_count, observation_shape

BATCHES = []  # the size of each that `material` was asked


class Small(nn.Module):
    """With what float16, another layout, an unseeded dropout or a lost buffer would spoil."""

    def __init__(self, rules, width=8):
        super().__init__()
        planes, size, _ = observation_shape(rules)
        self.near = nn.Conv2d(planes, width, 3, padding=1).to(memory_format=torch.channels_last)
        self.out = nn.Sequential(nn.Dropout(0.1), nn.Linear(width * size**2, 5))
        self.register_buffer("kinds", torch.randint(4, (action_count(rules),)))
        self.register_buffer("large", torch.tensor(-1e9))

    def forward(self, boards):
        self.last = self.out(self.near(boards).relu().flatten(1))
        return self.last[:, self.kinds].maximum(self.large), self.last[:, 4:].tanh()


def wider(rules):
    return Small(rules, 9)


def spoiled(change):
    class Spoiled(Small):
        def forward(self, boards):
            return change(*super().forward(boards))

    return Spoiled


short = spoiled(lambda logits, values: (logits[:, 1:], values))
swapped = spoiled(lambda logits, values: (values, logits))
lone = spoiled(lambda logits, values: logits)
nan_logits = spoiled(lambda logits, values: (logits * torch.nan, values))
nan_values = spoiled(lambda logits, values: (logits, values * torch.nan))
unbounded = spoiled(lambda logits, values: (logits, values + 3))
crashing = spoiled(lambda logits, values: (logits @ logits, values))
squeezed = spoiled(lambda logits, values: (logits, values.squeeze()))


def nothing(rules):
    return None


def no_arguments():
    return None


def material(rules):
    def evaluate(boards):
        BATCHES.append(len(boards))
        lead = boards[:, 0].sum(axis=(1, 2)) - 2 * boards[:, 1].sum(axis=(1, 2))
        values = np.tanh(lead / 3) * (1 - 2 * boards[:, 6, 0, 0])
        return np.zeros((len(boards), action_count(rules))), values

    return evaluate


def ruling_all_out(rules):
    return lambda boards: (np.full((len(boards), action_count(rules)), -np.inf), [1] * len(boards))


def too_few(rules):
    return lambda boards: (np.zeros((len(boards), 7)), np.zeros(len(boards)))


def nan_later(rules):
    def evaluate(boards):
        logits, values = material(rules)(boards)
        return logits, values * (np.nan if len(boards) > 3 else 1)

    return evaluate


def terms(step, towards=0.0):
    assert {list(Reason)[code] for code in step.endings[~step.finished]} <= {Reason.PLY_LIMIT}
    return {"pull": (step.values - towards).square().mean(), "policy": step.logits.square().mean()}


class FirstMove:
    def __init__(self, rules, seed):
        pass

    def choose(self, game):
        return game.legal_moves()[0]


class Distracted:
    """It searches, but for while an attacker stands on c2."""

    def __init__(self, rules, seed):
        self.agent = load_agent("alphabeta:depth=2", rules, seed)
        self.reset = self.agent.reset

    def choose(self, game):
        distracted = game.turn == "defenders" and game.board[1, 2] == Piece.ATTACKER
        return game.legal_moves()[0] if distracted else self.agent.choose(game)
