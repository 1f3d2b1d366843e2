"""What a sparse network has learned a soldier to be worth."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from agents.alphabeta.kernels.state import SCORE_SCALE
from agents.models import Model
from agents.networks.encoding import square_images
from agents.networks.samples import restore
from agents.networks.sparse.compiled import compile_network
from agents.networks.sparse.kernels.forward import network_logit
from tafl_env import Rules, engine
from tafl_env.kernels.board import remove_piece
from tafl_env.kernels.state import ATTACKER, DEFENDER, POSITION, new_record


def soldier_worths(
    model: Model, rules: Rules, samples: NDArray[Any], random: np.random.Generator
) -> tuple[float, float]:
    """How much worse the attackers, and the defenders, think they stand without a random soldier.

    Each is a mean over the samples, in the searches' units.
    """
    network, tables = compile_network(model.for_rules(rules)), engine.tables_of(rules)
    position, unturned = new_record(POSITION), square_images(rules.size)[0]
    losses = np.zeros((len(samples), 2))
    for row, sample in enumerate(samples):
        for side, piece in enumerate((ATTACKER, DEFENDER)):
            restore(sample, unturned, position, tables)
            if len(squares := np.flatnonzero(position["board"] == piece)):
                before = network_logit(network, position, tables)
                remove_piece(position, tables, int(random.choice(squares)))
                loss = before - network_logit(network, position, tables)
                losses[row, side] = loss if position["turn"] == side else -loss
    attacker, defender = SCORE_SCALE * losses.mean(axis=0)
    return float(attacker), float(defender)
