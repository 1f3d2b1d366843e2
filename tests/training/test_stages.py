"""What changes from one stage of a recipe to the next."""

import pytest

from agents.models import Model
from training import train
from training.runs.recipe import make_recipe, read_recipe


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
