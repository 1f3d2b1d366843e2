"""The engine against OpenTafl's counts and traces, and against games that people played."""

import gzip
import json
from collections import Counter
from functools import cache

import pytest

from tafl_env import Game, Reason, Rules

load = cache(Rules.load)


def test_perft(reference):
    cases = [json.loads(line) for line in (reference / "perft.jsonl").read_text().splitlines()]
    assert len(cases) == 427
    for case in cases:
        game = Game(load(case["rules"]), case["position"], case["turn"])
        counts = case["counts"][:3]
        assert [game.perft(depth + 1) for depth in range(len(counts))] == counts, case


def test_traces(reference):
    with gzip.open(reference / "traces.jsonl.gz", "rt") as lines:
        traces = [json.loads(line) for line in lines]
    assert len(traces) == 2280
    for trace in traces:
        game = Game(load(trace["rules"]))
        plies = zip(trace["moves"], trace["legal_counts"], trace["captures"], strict=True)
        for move, count, captures in plies:
            assert game.perft(1) == count, (trace["rules"], game)
            assert set(map(str, game.play(move))) == set(captures), (trace["rules"], game, move)
        assert game.position == trace["final"]
        assert (game.outcome.winner if game.outcome else "unfinished") == trace["result"]


@pytest.mark.parametrize(
    ("variant", "games", "ended", "forts", "rings"),
    [("brandubh", 525, 105, 0, 0), ("copenhagen", 1752, 370, 48, 24)],
)
def test_human_games(reference, variant, games, ended, forts, rings):
    rules = load(variant).replace(repetition="ignored")
    lines = (reference / f"{variant}.csv").read_text().splitlines()
    reasons = Counter()
    for line in lines:
        moves, _, _, result = line.split(",")
        game, seen = Game(rules), Counter()
        for text in moves.removesuffix("timeout").split():
            seen[game._state["key"]] += 1
            move, *captures = text.split("x")
            king = game.king
            assert {str(square) for square in game.play(move) if square != king} == set(captures)
        if game.outcome:
            assert game.outcome.winner == {"Black": "attackers", "White": "defenders"}[result]
            # The site let some games go on past a third repetition, where the rules end them.
            reasons[game.outcome.reason] += max(seen.values()) < 3
    assert len(lines) == games
    assert reasons.total() == ended
    assert (reasons[Reason.EXIT_FORT], reasons[Reason.ENCIRCLEMENT]) == (forts, rings)
