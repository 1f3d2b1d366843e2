from functools import partial

import numpy as np

from agents.networks.encoding import workbench
from agents.networks.samples import SAMPLE, record
from tafl_env import Game, Rules, engine
from training.learning.forced import are_forced
from training.learning.replay_buffer import ReplayBuffer


def test_forced_positions_are_drawn_at_the_square_of_their_share():
    rules, road = Rules.load("brandubh"), "/3K3/7/7/3t3/3t3/3T3/7/"
    games = [Game(rules, road, "attackers"), Game(rules, road, "defenders"), *[Game(rules)] * 2]
    samples, shun = np.zeros(4, SAMPLE), partial(are_forced, workbench([rules]))
    for sample, game in zip(samples, games, strict=True):
        record(sample, engine.position_of(game), 0, 0.0)
    assert shun(samples).tolist() == [True, True, False, False]
    buffer = ReplayBuffer(4)
    buffer.add(samples)
    assert 0.22 < shun(buffer.draw(2000, 1, np.random.default_rng(0), shun).samples).mean() < 0.28
