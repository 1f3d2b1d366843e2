"""A fingerprint of what the searches do. A change that means to alter nothing leaves it alone."""

import hashlib
import json

from agents.alphabeta.agent import AlphaBeta
from agents.mcts.agent import Mcts
from agents.models import find_model
from tafl_env import Game, Rules

# Each search looks at the start of each variant, and at these plies of one game from it.
_VARIANTS = ("brandubh", "tablut", "copenhagen")
_PLIES = (0, 7, 16)
_GAME_NODES = 300
_CLASSIC_NODES, _LEARNED_DEPTH, _SIMULATIONS = 20_000, 3, 300


def _positions(rules: Rules) -> list[Game]:
    game, agent, games = Game(rules), AlphaBeta(rules, nodes=_GAME_NODES), []
    while not game.outcome and game.ply <= _PLIES[-1]:
        if game.ply in _PLIES:
            games.append(game.copy())
        game.play(agent.choose(game))
    return games


def _digest(data: object) -> str:
    return hashlib.sha256(json.dumps(data).encode()).hexdigest()[:8]


def search_signatures() -> dict[str, str]:
    """For each search, a hash of its moves and of the nodes that it visited to find them."""
    traces: dict[str, list[object]] = {"classic": [], "learned": [], "mcts": []}
    for name in _VARIANTS:
        rules = Rules.load(name)
        model = find_model("shipped", rules)
        for game in _positions(rules):
            for kind, agent in (
                ("classic", AlphaBeta(rules, depth=5, nodes=_CLASSIC_NODES)),
                ("learned", AlphaBeta(rules, model=model, depth=_LEARNED_DEPTH)),
            ):
                traces[kind].append([str(agent.choose(game)), agent.nodes])
            tree = Mcts(rules, model=model, sims=_SIMULATIONS)
            traces["mcts"].append([(str(c.move), c.visits) for c in tree.analyse(game)])
    return {kind: _digest(trace) for kind, trace in traces.items()}
