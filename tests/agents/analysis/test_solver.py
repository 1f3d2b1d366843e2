import threading
from random import Random

import pytest

from agents.analysis import Proof, ProofError, Solver
from agents.prover.prover import Prover
from agents.prover.verifier import verify_win
from tafl_env import Game, InputError, Move, Reason, Rules, Side
from tests.support import wait_until
from tests.tafl_env.random_rules import random_game, random_rules


def wins(game, side, plies):
    """The plain exhaustive search."""
    if game.outcome or plies == 0:
        return bool(game.outcome) and game.outcome.winner is side
    proves = game.turn is side
    for move in game.legal_moves():
        game.play(move)
        won = wins(game, side, plies - 1)
        game.undo()
        if won == proves:
            return proves
    return not proves


def check(solver, game, side, plies):
    """The solver finds the quickest win that there is, its line is real, and its proof holds."""
    expected = next((n for n in range(1, plies + 1) if wins(game, side, n)), None)
    proof = solver.solve(game, plies=plies, side=side)
    assert proof.plies == expected, (game, game.moves, side)
    if expected is None:
        assert (proof.winner, proof.no_win_within) == (None, {side: plies})
        return None
    end = game.copy()
    for move in proof.line:
        end.play(move)
    assert (end.outcome.winner, len(proof.line), proof.shortest) == (side, expected, True)
    assert solver.verify(game, proof) > expected
    return end.outcome.reason, expected


def affordable(game, budget):
    """The plies that the plain search can look ahead in about `budget` moves."""
    own = max(len(game.legal_moves()), 2)
    trial = game.copy()
    trial.play(trial.legal_moves()[0])
    widest = max(own, len(trial.legal_moves()))
    return max([2, *(n for n in range(3, 12) if widest ** (n // 2 + 1) <= budget)])


def cramped_game(seed):
    """Few slow pieces in a maze: the plain search sees far, and history ends many lines."""
    random = Random(seed)
    while True:
        squares = list("K" + "t" * random.randint(1, 3) + "T" * random.randint(0, 1))
        squares += "1" * (25 - len(squares))
        random.shuffle(squares)
        rows = ["".join(squares[at : at + 5]).replace("1", ".") for at in range(0, 25, 5)]
        empty = [f"{'abcde'[at % 5]}{5 - at // 5}" for at in range(25) if squares[at] == "1"]
        walls = {"squares": random.sample(empty, random.randint(4, 11)), "may_enter": []}
        try:
            rules = Rules.load("brandubh").replace(
                layout="\n".join(rows),
                camps={"walls": walls},
                attacker_range=1,
                defender_range=1,
                king_range=1,
                king_warning=random.random() < 0.2,
                repetition=random.choice(("draw", "attackers-win", "mover-wins", "mover-loses")),
                repetition_count=random.choice((2, 2, 3)),
                quiet_limit=random.choice((0, 0, 7, 10)),
            )
        except InputError:
            continue
        game = Game(rules)
        for _ in range(random.randrange(9)):
            moves, back = game.legal_moves(), game.ply > 1 and Move(*game.moves[-2][::-1])
            game.play(back if back in moves and random.random() < 0.7 else random.choice(moves))
            if game.outcome:
                game.undo()
        return game


def random_cases(seeds, budget):
    for seed in seeds:
        if random_rules(seed).size <= 9:
            games = [game.copy() for game in random_game(seed) if not game.outcome]
            solver = Solver(games[0].rules, 1)
            for game in (games[len(games) // 2], *games[-2:]):
                yield from (check(solver, game, side, affordable(game, budget)) for side in Side)


def cramped_cases(seeds, budget):
    for game in map(cramped_game, seeds):
        solver = Solver(game.rules, 1)
        yield from (check(solver, game, side, affordable(game, budget)) for side in Side)


@pytest.mark.bounds
def test_it_agrees_with_a_plain_search_under_random_rules():
    found = list(filter(None, random_cases(range(40), 1000)))
    assert len({reason for reason, _ in found}) >= 5
    assert max(plies for _, plies in found) >= 4


@pytest.mark.bounds
def test_it_agrees_with_a_plain_search_where_history_matters():
    found = list(filter(None, cramped_cases(range(60), 600)))
    assert any(reason is Reason.REPETITION and plies > 2 for reason, plies in found)
    assert max(plies for _, plies in found) >= 5


# The king can only step to and fro, and to shut him in would be a draw.
CELL = "/11/11/11/t10/Kt9/1t9/t10/11/11/5t5/11/"
# The king reaches the edge, from where he sees two corners.
FORK = "/7/7/3t3/2K4/3t3/7/7/"


def test_a_win_by_repetition_is_found_only_where_the_rules_give_one():
    rules = Rules.load("copenhagen").replace(no_move="draw", encirclement=False, exit_fort=False)
    game = Game(rules, CELL)
    assert check(Solver(rules, 1), game, Side.ATTACKERS, 1) is None
    for move in ("f10-g10", "a5-a6", "g10-f10", "a6-a5", "f10-g10"):
        game.play(move)
    assert check(Solver(rules, 1), game, Side.ATTACKERS, 3) == (Reason.REPETITION, 3)
    assert Solver(rules).solve(Game(rules, CELL), nodes=10**7, side="attackers").winner

    drawn = rules.replace(repetition="draw")
    assert not Solver(drawn).solve(Game(drawn, CELL), nodes=100_000).winner


def test_a_position_that_would_repeat_is_no_way_to_win():
    rules = Rules.load("brandub-strict")
    game, solver = Game(rules, FORK, "defenders"), Solver(rules, 1)
    assert solver.answer(game, "c4-a4", 3)
    for move in ("c4-a4", "d3-d2", "a4-b4", "d2-d3"):
        game.play(move)
    assert solver.answer(Game(rules, game.position, game.turn), "b4-a4", 3)
    assert not solver.answer(game, "b4-a4", 3)
    assert str(solver.solve(game, plies=3).line[0]) in ("b4-b1", "b4-b7", "b4-g4")


@pytest.mark.parametrize(("limit", "winner"), [(2, None), (3, Side.DEFENDERS)])
def test_the_quiet_limit_comes_before_a_later_escape(limit, winner):
    rules = Rules.load("brandubh").replace(quiet_limit=limit)
    assert Solver(rules, 1).solve(Game(rules, FORK, "defenders"), plies=3).winner is winner


@pytest.mark.parametrize("variant", ["hnefatafl", "copenhagen", "corner-13", "alea-evangelii"])
def test_a_short_win_takes_few_nodes_on_any_board(variant):
    rules = Rules.load(variant)
    ranks = rules.layout.replace("K", "T").split("/")
    ranks[3] = f"2K{rules.size - 3}"
    ranks[1] = ranks[2] = str(rules.size)
    proof = Solver(rules, 1).solve(Game(rules, "/".join(ranks), "defenders"), nodes=20_000)
    assert (proof.winner, proof.plies, proof.shortest) == (Side.DEFENDERS, 3, True)


def test_a_table_that_is_far_too_small_still_gives_a_true_proof():
    game = Game(Rules.load("murray-7"), "/t6/3t3/3T3/ttTKTtt/3T3/3t3/3t3/", "defenders")
    prover = Prover(game.rules, 1)
    prover._table = prover._table[:256]
    prover.aim(game, Side.DEFENDERS)
    answer = prover.ask(31, 2_000_000)
    assert answer.won
    assert verify_win(game, Side.DEFENDERS, answer.plies, prover, False, 1) > 10_000


def test_the_verifier_refuses_false_claims():
    game = Game(Rules.load("brandubh"), FORK, "defenders")
    solver = Solver(game.rules, 1)
    assert solver.verify(game, Proof(Side.DEFENDERS, 3)) > 20
    for claim in (Proof(Side.DEFENDERS, 2), Proof(Side.ATTACKERS, 4)):
        with pytest.raises(ProofError):
            solver.verify(game, claim)


def test_the_verifier_believes_nothing_in_the_solvers_table():
    game, prover = Game(Rules.load("brandubh")), Prover(Rules.load("brandubh"), 1)
    prover.aim(game, Side.ATTACKERS)
    assert not prover.ask(9, 20_000).won
    prover.lend()[1]["won_in"] = 4
    assert prover.ask(9).won
    with pytest.raises(ProofError, match="breaks down at d"):
        verify_win(game, Side.ATTACKERS, 9, prover, False, 1)


def test_the_verifier_minds_the_game_so_far():
    """The prover is not told that its fork would be a repetition, and so a draw."""
    rules = Rules.load("brandub-strict")
    game, prover = Game(rules, "/7/7/3t3/1t5/K1t4/1t5/7/", "attackers"), Prover(rules, 1)
    for move in ("d3-e3", "a5-b5", "e3-d3"):
        game.play(move)
    fresh = Game(rules, game.position, game.turn)
    prover.aim(fresh, Side.DEFENDERS)
    assert verify_win(fresh, Side.DEFENDERS, 3, prover, False, 1) > 20
    with pytest.raises(ProofError, match=r"breaks down at b5-a5$"):
        verify_win(game, Side.DEFENDERS, 3, prover, False, 1)


def test_murray_7_is_a_win_for_the_defenders():
    game, solver = Game(Rules.load("murray-7")), Solver("murray-7", 16)
    proof = solver.solve(game, nodes=6_000_000, side="defenders")
    assert proof.winner is Side.DEFENDERS
    assert solver.verify(game, proof) > 10_000


def test_it_stops_from_another_thread_and_leaves_the_game_alone():
    game = Game(Rules.load("copenhagen"))
    game.resign()
    solver, proofs = Solver(game.rules, 1), []
    thread = threading.Thread(target=lambda: proofs.append(solver.solve(game, seconds=1000)))
    thread.start()
    wait_until(lambda: proofs, solver.stop)
    assert (proofs[0].winner, proofs[0].line) == (None, ())
    assert (game.ply, game.outcome.reason) == (0, Reason.RESIGNATION)
