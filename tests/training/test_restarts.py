from collections import Counter
from types import SimpleNamespace

import numpy as np
import pytest

from tafl_env import Game, InputError, Outcome, Reason, Rules, Side
from tafl_env.core import encode_move
from training.selfplay.restarts import Line, Restarts
from training.selfplay.settings import SelfPlaySettings

RULES = Rules.load("brandubh")


def finished(reason, length):
    outcome, moves = Outcome(Side.DEFENDERS, reason), np.arange(length)
    fresh = {"variant": 0, "first_ply": 0, "restarted": False}
    return SimpleNamespace(start=reason.value, moves=moves, outcome=outcome, **fresh)


def test_a_rare_ending_is_restarted_as_often_as_a_common_one():
    restarts, random = (
        Restarts(RULES, SelfPlaySettings(restart_share=0.5)),
        np.random.default_rng(0),
    )
    restarts.note([finished(Reason.KING_ESCAPED, 80)] * 95 + [finished(Reason.EXIT_FORT, 80)] * 15)
    restarts.note([finished(Reason.QUIET_LIMIT, 80)] * 50)
    lines = [restarts.draw(0, random) for _ in range(120)]
    counts = Counter(line and line.start for line in lines)
    assert set(counts) == {None, Reason.KING_ESCAPED.value, Reason.EXIT_FORT.value}
    assert counts[None] > 45 and 20 < counts[Reason.EXIT_FORT.value] < 40
    assert all(len(line.moves) <= 76 for line in lines if line)


def test_games_start_inside_those_of_a_file(tmp_path):
    moves = ["d2-e2", "d3-c3", "b4-b3", "c3-c2", "f4-f5", "c2-c1"]
    (tmp_path / "games.txt").write_text(" ".join(moves))
    settings = SelfPlaySettings(starts=str(tmp_path / "games.txt"), starts_share=1)
    line = Restarts(RULES, settings).draw(0, np.random.default_rng(0))
    assert 1 <= line.position(RULES, 100)["ply"] == len(line.moves) <= 2
    (tmp_path / "games.txt").write_text("a1-a2 a1-a2")
    with pytest.raises(InputError, match="no legal game"):
        Restarts(RULES, settings)


def test_a_line_stops_before_a_move_that_is_illegal():
    move = encode_move(Game(RULES).legal_moves()[0])
    assert Line(RULES.layout, [move, move]).position(RULES, 100)["ply"] == 1
