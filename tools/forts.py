"""How many forts in three moves an agent sees: `python -m tools.forts GAMES [SPEC...]`.

The positions come from the ends of a file's Copenhagen games, and the prover vouches for each.
"""

import argparse
from collections.abc import Iterator

import numpy as np

from agents import load_agent
from agents.prover.solver import Solver
from tafl_env import Game, GameRecord, Piece, Reason, Rules, Side
from tafl_env.records import check_records
from tafl_env.rules.layouts import parse_board

PLIES = 5
SURE = 0.9  # a value that counts as seeing the win
_PROOF_NODES = 3_000_000
_LAST_PLIES = 12


def _near_a_fort(game: Game) -> bool:
    """The king is on the edge or beside it, with three soldiers near. It saves many proofs."""
    grid = parse_board(game.position)
    rank, file = np.argwhere(grid == Piece.KING)[0]
    near = grid[max(rank - 2, 0) : rank + 3, max(file - 2, 0) : file + 3]
    inward = min(rank, file, len(grid) - 1 - rank, len(grid) - 1 - file)
    return bool(inward <= 1 and (near == Piece.DEFENDER).sum() >= 3)


def forts_in(record: GameRecord, solver: Solver) -> Iterator[Game]:
    """Back from the end of a game, for as long as the defenders' win is proved."""
    result, plies = record.result, len(record.moves)
    if not result or result.winner is not Side.DEFENDERS or result.reason is Reason.KING_ESCAPED:
        return
    built = result.reason is Reason.EXIT_FORT
    for ply in range(plies - 1 - plies % 2 - 2 * built, max(plies - _LAST_PLIES, 0), -2):
        game = Game(record.rules, record.to_game(ply).position, Side.DEFENDERS)
        if not (built or _near_a_fort(game)):
            return
        proof = solver.solve(game, plies=PLIES, side="defenders", nodes=_PROOF_NODES)
        if not proof.winner:
            return
        end = game.copy()
        for move in proof.line:
            end.play(move)
        if proof.plies == PLIES and end.outcome and end.outcome.reason is Reason.EXIT_FORT:
            yield game


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("games")
    parser.add_argument("specs", nargs="*", default=["trained:nodes=20000"])
    arguments, rules = parser.parse_args(), Rules.load("copenhagen")
    solver, readings = Solver(rules, 16), check_records(arguments.games, rules)
    games = [game for one in readings if one.record for game in forts_in(one.record, solver)]
    for spec in arguments.specs:
        agent, seen = load_agent(spec, rules), 0
        for game in games:
            agent.reset(0)
            seen += agent.analyse(game, 1)[0].value >= SURE
        print(f"{spec}: {seen} of {len(games)}")


if __name__ == "__main__":
    main()
