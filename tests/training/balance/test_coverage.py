"""On simulated results, where the truth is known, each 95% interval holds it about that often."""

import numpy as np
import pytest

from tafl_env import Rules
from training.stats.intervals import score_interval
from training.studies.balance.comparisons import contrast
from training.studies.balance.ladder import (
    grouped,
    has_settled,
    play_to_precision,
    pool_seeds,
    summarise,
)
from training.studies.balance.material import measure_material

TRIALS = 400
LEAST = 0.925  # 95%, less 2.3 standard errors of so many trials


def games(random, count, score, draws=0.0, openings=None):
    """With `openings`, each game draws one of that many, and each favours one side strongly."""
    chances, groups = np.full(count, score), np.arange(count)
    if openings:
        groups = random.integers(openings, size=count)
        chances = np.clip(score * openings - groups, 0, 1)  # their mean is `score`
    scores = np.where(random.random(count) < draws, 0.5, random.random(count) < chances)
    return [
        {"score": score, "number": number, "group": group, "reason": "", "plies": 1, "game": group}
        for number, (score, group) in enumerate(zip(scores.tolist(), groups.tolist(), strict=True))
    ]


def rung(rows):
    return summarise(rows, variant="", agent="", player="")


def coverage(intervals, truth):
    return np.mean([low <= truth <= high for low, high in intervals])


@pytest.mark.parametrize(
    ("count", "score", "draws", "openings"),
    [
        (200, 0.5, 0, None),
        (20, 0.7, 0, None),
        (100, 0.98, 0, None),
        (100, 0.8, 0.6, None),
        (200, 0.6, 0.1, 25),
        (200, 0.9, 0, 10),
        (200, 0.5, 0, 2),
    ],
)
def test_a_score(count, score, draws, openings):
    random = np.random.default_rng(0)
    found = [
        score_interval(grouped(games(random, count, score, draws, openings))) for _ in range(TRIALS)
    ]
    assert coverage(found, draws / 2 + (1 - draws) * score) >= LEAST


def test_an_interval_is_no_wider_than_it_need_be_and_notices_games_that_share_a_draw():
    rows = games(np.random.default_rng(0), 400, 0.5)
    width = np.ptp(score_interval(grouped(rows)))
    assert width == pytest.approx(2 * 1.96 * 0.5 / 20, rel=0.02)
    assert np.ptp(score_interval(grouped(rows * 4))) == pytest.approx(width)
    assert score_interval(grouped(games(np.random.default_rng(0), 200, 1, openings=1)))[0] > 0.97


@pytest.mark.parametrize("score", [0.5, 0.9])
def test_a_score_that_stopped_at_a_wanted_precision(score):
    random, found = np.random.default_rng(1), []
    for _ in range(TRIALS):
        rows = games(random, 200, score)
        played = play_to_precision(lambda count, rows=rows: rows[:count], 200, 0.08)
        found.append(score_interval(grouped(played)))
        assert len(played) < 200 and np.ptp(found[-1]) <= 0.16
    assert coverage(found, score) >= LEAST


def test_a_switchs_effect():
    random = np.random.default_rng(2)

    def rungs(*scores):
        return [rung(games(random, 60, score)) for score in scores]

    found = [contrast(rungs(0.5, 0.95), rungs(0.3, 0.85))[1] for _ in range(TRIALS)]
    assert LEAST <= coverage(found, 0.15) < 0.99


def test_a_defenders_worth():
    random, rules, trials = np.random.default_rng(3), Rules.load("tablut"), 150

    def play(count, extra, most_off):
        off = random.integers(np.add(most_off, 1), size=(count, 2))
        won = random.random(count) < 1 / (1 + np.exp(-0.4 * (3.3 - extra + off @ [1, -2])))
        return [{"score": float(won[n]), "off": off[n]} for n in range(count)]

    found = [measure_material(rules, 200, play) for _ in range(trials)]
    assert np.median([handicap.extra_attackers or 0 for handicap, _ in found]) == pytest.approx(
        3.3, abs=0.2
    )
    intervals = [worth.interval for _, worth in found if worth.interval]
    assert len(intervals) > 0.9 * trials and coverage(intervals, 2) >= 0.91


def test_seeds_and_rungs_are_said_to_differ_when_they_do_and_seldom_otherwise():
    random = np.random.default_rng(4)

    def alarms(*scores):
        rows = [games(random, 150, score) for score in scores]
        rungs = list(map(rung, rows))
        return pool_seeds(rungs, rung(rows[0] + rows[1])).seeds_disagree, not has_settled(rungs)

    assert max(np.mean([alarms(0.6, 0.6) for _ in range(200)], axis=0)) < 0.08
    assert min(np.mean([alarms(0.45, 0.7) for _ in range(50)], axis=0)) > 0.9
