"""What changes from one stage of a recipe to the next."""

import pytest

from agents.models import Model, find_model
from tafl_env import Rules
from training import train
from training.runs.recipe import make_recipe, read_recipe
from training.selfplay.games import SelfPlayTask
from training.selfplay.settings import SelfPlaySettings, Stage
from training.studies.trainees import make_arm


def test_a_fresh_stage_learns_from_its_own_games():
    recipe = make_recipe(read_recipe("long"))
    held = [recipe.window_at(n) * n for n in (10**7, 12_010_000, 14_000_000, 50_000_000)]
    assert held == pytest.approx([7_000_000, 300_000, 2_000_000, 35_000_000])
    borrowed = make_recipe(read_recipe("long"), {"network": {"start_from": "shipped"}})
    assert borrowed.window_at(14_000_000) == borrowed.learner.window


def test_a_stages_bonus_goes_with_the_stage(tmp_path):
    first = {"search": "alphabeta", "budget": 1, "soldier_bonus": [70, 110], "until": 1500}
    settings = {"stages": [first, {"search": "alphabeta", "budget": 1}], "rating": {"games": 0}}
    settings["style"] = {"attacker_bonus": 5, "defender_bonus": 0}
    for positions, bonuses in ((100, (70, 110)), (1500, (5, 0))):
        limits = {"positions": positions, "workers": 1}
        run = train("brandubh", config="smoke", out=tmp_path, settings=settings, **limits)
        style = Model.load(run.model).style
        assert (style.attacker_bonus, style.defender_bonus) == bonuses


def test_many_workers_play_deeper_games():
    rules = Rules.load("brandubh")

    def values(workers, **budgets):
        stage, settings = Stage("alphabeta", **budgets), SelfPlaySettings(max_plies=12)
        task = rules, find_model("shipped", rules), stage, settings, 0, range(1), 0.0, "cpu"
        return SelfPlayTask(*task, workers=workers).run().samples["value"].tolist()

    shallow, deep = values(32, budget=300), values(1, budget=1600)
    assert values(6, budget=300, budget_per_worker=50) == shallow
    assert values(32, budget=300, budget_per_worker=50) == deep != shallow


def test_a_run_tells_its_tasks_how_many_workers_it_has(tmp_path):
    def games(name, **budgets):
        settings = {"stages": [{"search": "classic", **budgets}], "rating": {"games": 0}}
        limits = {"games": 2, "workers": 2}
        return train("brandubh", config="smoke", out=tmp_path / name, settings=settings, **limits)

    runs = games("a", budget=2, budget_per_worker=400), games("b", budget=800)
    assert (runs[0].folder / "games.otg").read_text() == (runs[1].folder / "games.otg").read_text()


def test_an_experiments_arm_trains_alike_on_any_machine():
    arm = make_arm("long", "long", [{"stages.2.budget": 200}], "")
    assert [stage.for_workers(64).budget for stage in arm.recipe.stages] == [200, 1, 200, 1200]
