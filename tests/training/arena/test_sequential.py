"""The sequential test and the Elo interval, on simulated pairs and on real games."""

import json

import numpy as np
import pytest
from scipy.optimize import brentq, minimize

from training.stats.elo import expected_score, lead
from training.stats.sprt import ERROR_RATE, Sprt

POINTS = np.arange(5) / 2
SHAPES = {
    "decisive": [1, 0, 2, 0, 1],
    "drawish": [1, 8, 22, 8, 1],
    "one-sided": [1, 2, 20, 2, 1],  # most pairs are a win each for the same side
}


def pair_chances(shape, elo):
    """The shape, tilted so that its mean is that of `elo`."""

    def tilted(tilt):
        chances = SHAPES[shape] * np.exp(tilt * POINTS)
        return chances / chances.sum()

    return tilted(brentq(lambda t: tilted(t) @ POINTS / 2 - expected_score(elo), -9, 9))


def error_rates(shape, elo0, elo1, trials):
    """How often H1 is accepted where H0 is true, and the reverse."""
    random, rates = np.random.default_rng(0), []
    for truth, wrong in ((elo0, "H1"), (elo1, "H0")):
        chances, errors = pair_chances(shape, truth), 0
        for _ in range(trials):
            test = Sprt(elo0, elo1)
            while test.verdict == "undecided":
                for points in random.choice(POINTS, 32, p=chances).tolist():
                    test.add(points)
                    if test.verdict != "undecided":
                        break
            errors += test.verdict == wrong
        rates.append(errors / trials)
    return rates


@pytest.mark.parametrize("shape", SHAPES)
def test_it_errs_no_more_often_than_it_says(shape):
    rates = error_rates(shape, 0, 100, 200)
    assert max(rates) <= ERROR_RATE + 0.025
    assert shape != "decisive" or min(rates) > 0.01  # and it is not merely timid


@pytest.mark.parametrize("pairs", [[3, 10, 30, 17, 6], [0, 0, 12, 5, 0], [0, 0, 0, 0, 9]])
def test_the_ratio_is_that_of_the_likeliest_distributions(pairs):
    def likeliest(elo):
        fixed = {"type": "eq", "fun": lambda p: [p.sum() - 1, p @ POINTS / 2 - expected_score(elo)]}
        loss = lambda p: -np.log(p) @ pairs  # noqa: E731
        return -minimize(loss, np.full(5, 0.2), bounds=[(1e-9, 1)] * 5, constraints=fixed).fun

    test = Sprt(-10, 30)
    for points in np.repeat(POINTS, pairs).tolist():
        test.add(points)
    assert test.pairs == pairs
    assert test.llr == pytest.approx(likeliest(30) - likeliest(-10), abs=1e-3)


@pytest.mark.parametrize("shape", SHAPES)
def test_the_elo_interval_holds_the_truth(shape):
    random, chances, held = np.random.default_rng(1), pair_chances(shape, 60), 0
    for _ in range(300):
        scores = random.choice(POINTS / 2, 50, p=chances)
        estimate = lead(scores.repeat(2).tolist())
        held += estimate.low <= 60 <= estimate.high
    assert held / 300 >= 0.925


def test_it_accepts_more_nodes_and_rejects_fewer(tafl):
    def match(*agents):
        options = ("--sprt", "0,50", "--balanced", "--workers", 1, "--json")
        printed = tafl("match", "brandubh", *agents, *options)
        assert "LLR" in printed.err
        return json.loads(printed.out)

    deep, shallow = "alphabeta:nodes=4000", "alphabeta:nodes=500"
    gain, loss = match(deep, shallow), match(shallow, deep)
    assert (gain["sprt"]["verdict"], loss["sprt"]["verdict"]) == ("H1", "H0")
    assert gain["sprt"]["llr"] > 2.94 and loss["sprt"]["llr"] < -2.94
    assert gain["games"] == 2 * sum(gain["sprt"]["pairs"])
    assert loss["elo_interval"][1] < 0 < gain["elo_interval"][0] < gain["elo"]


def test_a_short_sweep_is_undecided_and_its_elo_is_finite(tafl):
    command = ("match", "brandubh", "normal", "random", "--games", 4, "--workers", 1, "--json")
    result = json.loads(tafl(*command, "--sprt", "-5,5").out)
    assert (result["games"], result["score"], result["sprt"]["verdict"]) == (4, 1, "undecided")
    assert result["elo_interval"][0] < result["elo"] < result["elo_interval"][1] == 1200


@pytest.mark.parametrize("bounds", ["5", "5,0", "0,0", "a,b", "0,nan", "0,5,10", "0,1e9", ""])
def test_bad_bounds_are_refused(tafl, bounds):
    assert "ELO0,ELO1" in tafl("match", "brandubh", "easy", "easy", "--sprt", bounds, status=2).err


if __name__ == "__main__":  # the table in docs/matches.md
    for name in SHAPES:
        print(name, error_rates(name, 0, 50, 1000))
