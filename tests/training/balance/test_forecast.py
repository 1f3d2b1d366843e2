from collections import Counter

import numpy as np
import pytest
from scipy.special import expit

from tafl_env import InputError, Rules
from training import forecast_people, study_balance
from training.studies.balance.forecast import Fit, Known, forecast, known_results, track_record
from training.studies.games import FIELD, field_pairing


def test_the_track_record_is_the_published_one():
    record = track_record()
    assert (record["variants"], record["covered"]) == (13, 11)
    assert record["mean_error"] == pytest.approx(0.044, abs=0.0005)


def test_a_variants_own_result_does_not_enter_its_forecast():
    rules, scores = Rules.load("brandubh-2"), [1.0] * 280 + [0.0] * 120
    others = [known for known in known_results() if known.fingerprint != rules.fingerprint]
    assert len(others) == 12 and forecast(rules, scores) == Fit(others).predict(0.7, 400)
    assert forecast(rules, scores) != Fit(known_results()).predict(0.7, 400)


def test_on_simulated_people_the_slopes_are_found_and_nine_intervals_in_ten_cover():
    random, covered, slopes = np.random.default_rng(0), [], []
    for _ in range(100):
        odds = random.uniform(-1.5, 2, 18)
        people = expit(np.where(odds > 0, 0.4, 0.9) * odds + random.normal(0, 0.2, 18))
        seen = random.binomial(200, people) / 200, random.binomial(400, expit(odds)) / 400
        known = [Known("", own, 200, field, 400) for own, field in zip(*seen, strict=True)]
        slopes.append((fit := Fit(known[:13])).slopes)
        for new in known[13:]:
            low, high = fit.predict(new.field, 400)["interval"]
            covered.append(low <= new.people <= high)
    assert np.mean(slopes, axis=0) == pytest.approx([0.9, 0.4], abs=0.05)
    assert 0.86 <= np.mean(covered) <= 0.96


def test_a_forecast_rises_with_the_field_and_admits_what_it_does_not_know():
    fit = Fit(known_results())
    found = [fit.predict(score, 400) for score in np.linspace(0, 1, 41)]
    assert (np.diff([f["defenders_score"] for f in found]) > 0).all()
    assert all(f["interval"][0] < f["defenders_score"] < f["interval"][1] for f in found)
    assert [found[place]["beyond_fit"] for place in (0, 20, 40)] == [True, False, True]
    assert np.ptp(fit.predict(0.5, 8)["interval"]) > 1.5 * np.ptp(found[20]["interval"])


def test_every_strength_meets_every_other_on_both_sides():
    assert Counter(map(field_pairing, range(32))) == {(a, d): 2 for a in FIELD for d in FIELD}


def test_the_forecast_is_the_same_whatever_the_studys_agents(tmp_path):
    settings = {"handicap": {"games": 0}, "first_moves": {"games": 0}, "max_plies": 8}
    options = {"agents": ["random"], "games": 4, "out": tmp_path, "workers": 1}
    study = study_balance("brandubh", settings=settings, **options)
    assert study.variants[0]["forecast"] == forecast_people("brandubh", games=8, workers=1)
    with pytest.raises(InputError, match="from 1 to 10,000 games"):
        forecast_people("brandubh", games=0)
