import json
import re

import numpy as np
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from agents.models import Model, checksum, find_model
from agents.models.choosing import FROZEN
from tafl_env import InputError, Rules, Side, read_records
from training import play_match, train
from training.runs.rating import is_best, stalled_sides
from training.runs.recipe import make_recipe, read_recipe, recipe_names

UNRATED = {"rating": {"games": 0}}


def smoke(out, variant="brandubh", **options):
    return train(variant, out=out, **{"config": "smoke", "games": 12, "workers": 1} | options)


def test_training_from_zero_improves_both_sides(tmp_path):
    shrunk = {"network": {"width": 64}, "selfplay": {"task_positions": 500}}
    options = {
        "config": "from-zero",
        "settings": UNRATED | shrunk | {"learner": {"batch_size": 256}},
    }
    before = smoke(tmp_path / "before", games=1, **options).model
    after = smoke(tmp_path / "after", games=800, **options).model
    old, new = (
        play_match(
            "brandubh", *(f"mcts:model={m},sims=32" for m in (model, before)), 120, workers=1
        )
        for model in (before, after)
    )
    assert new.as_side("attackers")["score"] > old.as_side("attackers")["score"] + 0.15
    assert new.as_side("defenders")["score"] >= max(old.as_side("defenders")["score"], 0.9)


def test_the_command_fills_a_run_folder_and_resumes(tafl, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    command = ("train", "brandubh", "--config", "smoke", "--workers", 1)
    command += ("--set", "rating.ladder=true")
    assert "tafl play brandubh --opponent trained:model=" in tafl(*command, "--games", 10).out
    result = json.loads(tafl(*command, "--games", 25, "--json").out)
    run = tmp_path / "runs" / "brandubh-0"
    assert result["games"] == 25 and (tmp_path / result["model"]).parent == run
    assert Model.load(run / "latest.safetensors").provenance["positions"] == result["positions"]
    assert Rules.load(run / "variant.toml") == Rules.load("brandubh")
    assert make_recipe(read_recipe(run / "config.toml")) == make_recipe(
        read_recipe("smoke"), {"rating": {"ladder": True}}
    )
    assert all(record.to_game().outcome for record in read_records(run / "games.otg"))
    curves = EventAccumulator(str(run / "tensorboard")).Reload()
    assert len(curves.Scalars("rating/attackers_vs_random")) == 2
    elos = curves.Scalars("rating/elo")
    assert [point.step for point in elos] == [point["positions"] for point in result["elos"]]
    assert len(elos) == 3 and elos[0].step == 0
    assert curves.Scalars("learner/reuse")[-1].value == pytest.approx(3, abs=0.5)
    groups = {tag.partition("/")[0] for tag in curves.Tags()["scalars"]}
    assert groups >= {"loss", "throughput", "results", "endings", "selfplay", "seen", "unseen"}


def test_a_seeded_run_repeats_exactly(tmp_path):
    first, again, other = (
        checksum(Model.load(smoke(tmp_path / name, seed=seed).model).weights)
        for name, seed in (("first", 3), ("again", 3), ("other", 4))
    )
    assert first == again != other


def test_the_residual_network_trains_and_plays(tmp_path):
    settings = {
        "search": "mcts",
        "network": {"family": "residual", "blocks": 1, "channels": 8},
        "stages": [{"search": "mcts", "budget": 4}],
        "rating": {"budget": 4},
    }
    result = smoke(tmp_path, settings=settings)
    assert Model.load(result.model).provenance["steps"] > 0 and result.rating["games"] == 2
    with pytest.raises(InputError, match="sparse models only"):
        play_match("brandubh", f"alphabeta:model={tmp_path}", "random")


def test_a_run_starts_from_another_variants_model(tmp_path):
    source = Model.load(smoke(tmp_path / "a").model)
    settings = {"network": {"start_from": str(tmp_path / "a")}, "learner": {"reuse": 0.001}}
    copy = Model.load(smoke(tmp_path / "b", "magpie", settings=settings).model)
    assert copy.fingerprint == Rules.load("magpie").fingerprint
    np.testing.assert_allclose(copy.weights["rows"], source.weights["rows"], atol=1e-3)
    with pytest.raises(InputError, match="7x7 board"):
        smoke(tmp_path / "c", "tablut", settings=settings)


def test_a_run_takes_its_starting_models_shape_and_resumes_without_it(tmp_path):
    source = smoke(tmp_path / "a", settings={"network": {"width": 192, "folded": True}}).model
    network = {"start_from": str(source), "width": 128}
    with pytest.raises(InputError, match=r"asks for a sparse one with .'width': 64"):
        smoke(tmp_path / "b", settings={"network": network | {"width": 64}})
    first = smoke(tmp_path / "b", settings={"network": network})
    source.unlink()
    second = smoke(tmp_path / "b", games=first.games + 2, settings={"network": network})
    assert second.games == first.games + 2
    assert Model.load(second.model).architecture == {"width": 192, "folded": 1}


def test_a_setting_changes_one_stage_of_a_run(tmp_path, tafl):
    options = "--config", "smoke", "--games", "1", "--workers", "1", "--set", "rating.games=0"
    for _ in range(2):  # the second call resumes
        tafl("train", "brandubh", "--out", tmp_path / "a", *options, "--set", "stages.1.budget=7")
        stages = Model.load(tmp_path / "a").provenance["recipe"]["stages"]
        assert [stage["budget"] == 7 for stage in stages] == [False, True, False]
    tafl("train", "brandubh", "--out", tmp_path / "a", *options, "--set", "stages.1.budget=9")
    assert Model.load(tmp_path / "a").provenance["history"][0]["changes"] == [
        "stages.1.budget: 7 -> 9"
    ]


def test_a_teacher_plays_the_games_of_its_stage(tmp_path):
    def moves(name, **settings):
        stages = [{"search": "alphabeta", "budget": 1, "teacher": "shipped"}]
        smoke(tmp_path / name, games=4, settings=UNRATED | {"stages": stages} | settings)
        return [record.moves for record in read_records(tmp_path / name / "games.otg")]

    pupil = {"search": "mcts", "network": {"family": "residual", "blocks": 1, "channels": 8}}
    assert moves("sparse") == moves("residual", **pupil) != []
    stages = [{"search": "alphabeta", "teacher": str(tmp_path / "residual")}]
    with pytest.raises(InputError, match="cannot run the teacher"):
        smoke(tmp_path / "refused", settings={"stages": stages})
    assert not (tmp_path / "refused").exists()


def test_from_zero_folds_no_lopsided_board(tmp_path):
    def folded(name, games, variant="brandubh", **settings):
        options = {"config": "from-zero", "games": games, "settings": UNRATED | settings}
        run = smoke(tmp_path / name, variant, **options)
        return "folded" in Model.load(run.model).architecture

    assert folded("new", 1)
    lopsided = Rules.load("brandubh").replace(corners={"squares": ["a1", "g1"]})
    assert not folded("lopsided", 1, lopsided)
    uneven = Rules.load("brandubh").replace(layout="/3t3/3t3/3T3/ttTKTt1/3T3/3t3/3t3/")
    assert folded("uneven", 1, uneven)  # the layout decides nothing about how a position plays


@pytest.mark.parametrize("family", ["sparse", "general"])
def test_a_folded_model_starts_a_run_that_cannot_fold(tmp_path, family):
    lopsided = Rules.load("brandubh").replace(corners={"squares": ["a1", "g1"]})
    source = find_model("shipped", Rules.load("brandubh"))
    network = {"family": family, "width": 256, "start_from": "shipped:brandubh"}
    run = smoke(tmp_path, lopsided, games=1, settings=UNRATED | {"network": network})
    model = Model.load(run.model)
    assert "folded" in source.architecture and model.architecture == {"width": 256}
    assert np.allclose(model.weights["square_keys"], source.weights["square_keys"], atol=0.02)


def test_a_learned_bonus_is_the_networks_own_worth_of_a_soldier(tmp_path):
    def trained(name, share):
        network = {"start_from": str(FROZEN / "copenhagen.safetensors"), "width": 128}
        settings = {"network": network, "learner": {"learned_bonus": share}}
        run = smoke(tmp_path / name, "copenhagen", games=2, settings=UNRATED | settings)
        return Model.load(run.model)

    none, once, twice = (trained(str(share), share) for share in (0, 1, 2))
    assert checksum(none.weights) == checksum(twice.weights)
    for name in ("attacker_bonus", "defender_bonus"):
        own, single, double = (getattr(model.style, name) for model in (none, once, twice))
        assert 10 < single - own < 150 and double - own == pytest.approx(2 * (single - own), abs=1)


def test_old_snapshots_and_samples_are_pruned(tmp_path):
    settings = {"rating": {"every": 100, "keep": 2}, "learner": {"buffer": 64}}
    smoke(tmp_path, games=40, settings=settings)
    assert len(list(tmp_path.glob("snapshots/*"))) == 2
    assert len(list(tmp_path.glob("buffer/*"))) <= 3


@pytest.mark.parametrize("name", recipe_names())
def test_a_built_in_recipe_fits_in_two_hours(name):
    assert make_recipe(read_recipe(name)).minutes <= 120


def test_a_recipe_as_people_save_it(tmp_path):
    path = tmp_path / "mine.toml"
    path.write_bytes(
        'Extends = "Smoke"\r\n\r\n[Learner]\r\nBatch-Size = 32\r\n'.encode("utf-8-sig")
    )
    assert make_recipe(read_recipe(path)).learner.batch_size == 32


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--set learner.reus=2", "did you mean 'reuse'"),
        ("--set lerner.reuse=2", "did you mean 'learner'"),
        ("--set network.width=100", "multiple of 64"),
        ("--set network.family=residual", "sparse models only"),
        ("--config cpu-smal", "did you mean 'cpu-small'"),
        ("--minutes -1", "above 0"),
    ],
)
def test_bad_settings_are_refused_before_a_folder_is_made(tafl, tmp_path, arguments, message):
    error = tafl("train", "tablut", "--out", tmp_path / "run", *arguments.split(), status=2).err
    assert re.search(message, error) and not (tmp_path / "run").exists()


def test_a_recipe_is_read_in_any_case_and_nothing_is_guessed(tmp_path):
    path = tmp_path / "recipe.toml"
    path.write_text('[[Stages]]\nSearch = "Classic"\n[learner]\ndevice = "CPU"')
    recipe = make_recipe(read_recipe(path))
    assert (recipe.stages[0].search, recipe.learner.device) == ("classic", "cpu")
    for text, message in (("", "no settings"), ("[[stages]]\nbudget = 9", "search")):
        path.write_text(text)
        with pytest.raises(InputError, match=message):
            make_recipe(read_recipe(path))


def rating(attackers, defenders):
    score = (attackers + defenders) / 2
    return {
        "games": 100,
        "score": score,
        "attackers": {"a": attackers},
        "defenders": {"a": defenders},
    }


def test_a_side_that_stops_learning_is_noticed():
    assert stalled_sides([rating(0.1, d) for d in (0.5, 0.7, 0.9)]) == [Side.ATTACKERS]
    assert stalled_sides([rating(a, 0.9) for a in (0.0, 0.1, 0.2)]) == []


def test_a_clearly_worse_checkpoint_is_not_kept_as_best():
    assert is_best(rating(0.58, 0.9), [rating(0.6, 0.9)])
    assert not is_best(rating(0.3, 0.9), [rating(0.6, 0.9)])


def test_a_loss_term_steers_the_network_and_a_callback_hears_of_checkpoints(tmp_path):
    steps, heard, results = [], [], set()

    def gloom(step):
        steps.append(step.values.mean().item())
        results.update(step.results.tolist())
        assert step.observations.shape == (64, 11, 7, 7)
        return 10 * step.values.mean()

    run = smoke(tmp_path, games=None, positions=1000, loss=gloom, callback=heard.append)
    assert steps[-1] < min(steps[0], -0.5) and {-1, 1} <= results <= {-1, 0, 1}
    assert heard[-1] == run and 1000 <= run.positions < 1500
    with pytest.raises(InputError, match="one finite number"):
        smoke(tmp_path, games=run.games + 9, loss=lambda step: step.values)
