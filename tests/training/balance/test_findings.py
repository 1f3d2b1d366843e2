import csv
from pathlib import Path

import pytest

from training.studies.balance.forecast import known_results
from training.studies.balance.plan import plan_study
from training.studies.plans import built_in

FIGURES = Path(__file__).parents[3] / "docs" / "findings"


@pytest.mark.parametrize("name", built_in("studies"))
def test_the_published_figures_are_of_the_study_as_it_stands(name):
    study, subjects, folder = plan_study([name], {}, {})
    assert study.title and folder == name
    rungs = [(agent, study.games) for agent in study.agents]
    trained_games = study.games * study.trained.seeds
    rungs += [(f"trained {minutes:g} min", trained_games) for minutes in study.trained.minutes]
    with (FIGURES / f"{name}.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = [(r["fingerprint"], r["agent"], int(r["games"])) for r in csv.DictReader(file)]
    assert rows == [(subject.rules.fingerprint, *rung) for subject in subjects for rung in rungs]


def test_the_forecast_is_fitted_to_the_published_field_of_the_people_study():
    people = {s.rules.fingerprint: s.human for s in plan_study(["people"], {}, {})[1]}
    with (FIGURES / "people.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = {row["fingerprint"]: row for row in csv.DictReader(file)}
    assert {k.fingerprint: (k.people, k.field, k.field_games) for k in known_results()} == {
        key: (people[key], pytest.approx(float(row["field_score"])), int(row["field_games"]))
        for key, row in rows.items()
    }
