from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit

from tafl_env import InputError, Rules
from training import forecast_people
from training.studies.balance import forecast
from training.studies.balance.forecast import (
    RATINGS,
    Fit,
    Known,
    field_of,
    held_out,
    known_results,
    lean_of,
    people_score,
    play_people,
)

BRANDUBH = Rules.load("brandubh-2")


def games_of(random, level, trend, count):
    ratings = np.resize(RATINGS, count)
    return lean_of(
        ratings, 1.0 * (random.random(count) < expit(level + trend * (ratings - 1750) / 300))
    )


def test_on_simulated_people_the_lines_are_found_and_nine_intervals_in_ten_cover():
    random, covered, lines = np.random.default_rng(0), [], []
    for _ in range(25):
        known = []
        for level, trend, scatter in random.normal(0, (0.8, 0.3, 0.2), (36, 3)):
            people = games_of(random, 0.6 * level + 0.2 + scatter, trend, 100)
            known.append(Known("", "", 0, False, people, games_of(random, level, trend, 400)))
        fit = Fit(known[:24])
        lines.append((fit.level.slope, fit.level.constant, fit.trend.slope))
        for new in known[24:]:
            low, high = fit.predict(new.field).interval
            covered.append(low <= new.people.score <= high)
    assert np.mean(lines, axis=0) == pytest.approx([0.6, 0.2, 0.8], abs=0.1)
    assert 0.86 <= np.mean(covered) <= 0.96


def test_a_family_has_no_say_in_its_own_track_record(monkeypatch):
    before = {known.name: found for known, found in held_out()}
    family = next(known.family for known in known_results() if not known.seen)
    swept = lean_of([1750] * 500, [1.0] * 500)
    altered = [replace(k, people=swept) if k.family == family else k for k in known_results()]
    monkeypatch.setattr(forecast, "known_results", lambda: altered)
    assert not any(known.seen for known, _ in held_out())
    for known, found in held_out():
        assert (found == before[known.name]) == (known.family == family)


def test_a_forecast_rises_with_the_field_and_admits_what_it_does_not_know():
    fit, ratings = Fit(known_results()), np.resize(RATINGS, 400)
    found = [fit.predict(lean_of(ratings, [score] * 400)) for score in np.linspace(0, 1, 21)]
    assert (np.diff([f.defenders_score for f in found]) > 0).all()
    for at in (at for f in found for at in (f, *f.by_rating)):
        assert 0 < at.interval[0] < at.defenders_score < at.interval[1] < 1
    assert [found[place].beyond_fit for place in (0, 10, 20)] == [True, False, True]
    few = fit.predict(lean_of(ratings[:6], [0.5] * 6))
    assert np.ptp(few.interval) > 1.1 * np.ptp(found[10].interval)


@pytest.mark.parametrize("elo", [800, 1750, 2600])
def test_peoples_score_rises_with_the_models(elo):
    assert (np.diff([people_score(score, elo) for score in np.linspace(0, 1, 21)]) > 0).all()


def test_a_variants_own_result_does_not_enter_its_forecast():
    found = forecast_people(BRANDUBH, games=7, workers=1)
    rows = play_people(BRANDUBH, 0, range(4)) + play_people(BRANDUBH, 0, range(4, 7))
    others = [known for known in known_results() if known.fingerprint != BRANDUBH.fingerprint]
    assert found == Fit(others).predict(field_of(rows))
    assert found != Fit(known_results()).predict(field_of(rows))
    assert [at["elo"] for at in found["by_rating"]] == [1400, 1700, 2000]


@pytest.mark.parametrize("games", [0, 10_001])
def test_a_count_of_games_out_of_range_is_refused(games):
    with pytest.raises(InputError, match="from 1 to 10,000 games"):
        forecast_people("brandubh", games=games)
