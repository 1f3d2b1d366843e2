"""The baseline of every strength claim. If these counts change, so must `CLASSIC_VERSION`."""

import pytest

from agents.alphabeta.agent import AlphaBeta
from agents.tactics.weights import CLASSIC_VERSION
from tafl_env import Game, Rules, variant_names

# The nodes that a search of depth 5 visits in the first 12 plies of a game, and its last move.
PINNED = {
    "brandubh": (49_193, "c4-c2"),
    "hnefatafl": (129_710, "j10-i10"),
    "copenhagen": (144_637, "f8-i8"),
    "tablut": (73_524, "d7-f7"),
    "gwyddbwyll": (26_434, "f4-f3"),
    "ragnarr-9": (66_509, "b6-b5"),
    "alea-evangelii": (205_696, "k5-k6"),
}


def play(variant):
    rules = Rules.load(variant)
    game, agent, nodes = Game(rules), AlphaBeta(rules, seed=0, depth=5), 0
    while game.ply < 12 and not game.outcome:
        game.play(agent.choose(game))
        nodes += agent.nodes
    return nodes, str(game.moves[-1])


@pytest.mark.parametrize("variant", PINNED)
def test_version_1_visits_the_same_nodes(variant):
    assert CLASSIC_VERSION == 1
    assert play(variant) == PINNED[variant]


@pytest.mark.parametrize("variant", variant_names())
def test_the_start_counts_as_even_so_that_neither_side_runs_for_a_draw(variant):
    rules = Rules.load(variant)
    most = 0.36 if variant == "historical-13x13" else 0.35  # it came after the search was frozen
    assert abs(AlphaBeta(rules, depth=2).analyse(Game(rules), 1)[0].value) < most
