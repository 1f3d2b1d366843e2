"""docs/findings.md shows the published figures, and those are what the studies give."""

import csv
import re
from pathlib import Path

import pytest

from training import study_balance
from training.studies.balance.plan import plan_study
from training.studies.plans import built_in

DOCS = Path(__file__).parents[3] / "docs"
CLASSIC = ["random", *(f"alphabeta:nodes={nodes}" for nodes in (200, 2000, 10000))]
GENERAL = "trained:nodes=400"


def published(*names):
    """Rows by variant and agent. A later file's take the place of an earlier one's."""
    found = {}
    for name in names:
        with (DOCS / "findings" / f"{name}.csv").open(encoding="utf-8-sig", newline="") as file:
            found |= {(row["variant"], row["agent"]): row for row in csv.DictReader(file)}
    return found


def shown(heading):
    """The figure that leads each cell of a section's tables, by the row's name."""
    section = (DOCS / "findings.md").read_text("utf-8").split(f"## {heading}\n")[1].split("\n#")[0]
    rows = ([cell.strip(" `") for cell in line.split("|")[1:-1]] for line in section.splitlines())
    return {
        row[0]: [float(found[0]) for cell in row[1:] if (found := re.match(r"[-+]?\d+", cell))]
        for row in rows
        if row and re.match(r"[-+]?\d+( |$)", row[1])
    }


def points(rows):
    scores = [100 * float(row["defenders_score"]) for row in rows]
    return sum(scores) / len(scores)


@pytest.mark.parametrize("name", sorted(built_in("studies").keys() - {"people"}))
def test_the_published_figures_are_of_the_study_as_it_stands(name):
    study, subjects, folder = plan_study([name], {}, {})
    assert study.title and folder == name
    rungs = [(agent, study.games) for agent in study.agents]
    trained_games = study.games * study.trained.seeds
    rungs += [(f"trained {minutes:g} min", trained_games) for minutes in study.trained.minutes]
    rows = [(r["fingerprint"], r["agent"], int(r["games"])) for r in published(name).values()]
    assert rows == [(subject.rules.fingerprint, *rung) for subject in subjects for rung in rungs]


def test_the_classic_scores_repeat(tmp_path):
    skipped = {key: {"games": 0} for key in ("handicap", "forecast", "first_moves")}
    options = {"agents": CLASSIC[:2], "games": 50, "settings": skipped, "workers": 1}
    rows = published("reconstructions")
    for rung in study_balance("ragnarr-7", out=tmp_path, **options).results:
        for key in ("defenders_score", "draws", "mean_plies"):
            assert rung[key] == pytest.approx(float(rows[rung.variant, rung.agent][key]))


def test_the_page_shows_the_published_scores():
    rows = published("reconstructions", "reconstructions-trained", "classics", "shipped-models")
    agents, table = [*CLASSIC, "trained:nodes=2000", "trained 2 min"], shown("Nineteen variants")
    assert len(table) == 19
    for variant, figures in table.items():
        scores = [points([rows[variant, agent]]) for agent in agents if (variant, agent) in rows]
        assert figures[: len(scores)] == pytest.approx(scores, abs=0.501), variant


def test_the_page_shows_the_first_moves_effect_with_one_model_for_both_orders():
    rows, table = published("first-move", "first-move-shipped"), shown("The first move")
    assert len(table) == 6
    for variant, figures in table.items():
        pairs = [
            [rows[f"{variant} (first={side})", agent] for side in ("attackers", "defenders")]
            for agent in (*CLASSIC[:3], GENERAL)
        ]
        effects = [points([changed]) - points([usual]) for usual, changed in pairs]
        assert figures == pytest.approx(effects, abs=0.501), variant
        assert pairs[-1][0]["model"] == pairs[-1][1]["model"] != ""


def test_the_page_shows_the_effect_of_arming_tallfwrdds_king():
    rows = published("tallfwrdd-sweep", "tallfwrdd-sweep-shipped").values()

    def score(agent, armed):
        return points(row for row in rows if (row["agent"], row["king_armed"]) == (agent, armed))

    effects = [score(agent, "yes") - score(agent, "no") for agent in (*CLASSIC[1:3], GENERAL)]
    assert shown("Tallfwrdd")["The king is armed"] == pytest.approx(effects, abs=0.501)
