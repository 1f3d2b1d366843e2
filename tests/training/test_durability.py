"""Runs against kills, full disks, dead workers and mistaken resumes."""

import errno
import os
import signal
import sys

import numpy as np
import psutil
import pytest

from agents.models import read_tensors
from tafl_env import InputError, Rules
from tests.support import PATIENCE, has_ended, start_tafl, wait_until
from training import train
from training.learning.learner import Learner
from training.runs import trainer
from training.runs.folder import RUN_FORMAT, RunFolder
from training.runs.recipe import make_recipe, read_recipe
from training.selfplay.supply import Supply
from training.workers.pool import InlinePool, ProcessPool, WorkerError


def smoke(out, games, variant="brandubh", **options):
    return train(variant, config="smoke", out=out, games=games, workers=1, **options)


def saved_progress(run):
    return read_tensors(run / "checkpoint.safetensors", RUN_FORMAT)[1]["progress"]


@pytest.fixture
def start_run(tmp_path):
    """Starts a long run that saves often, and returns when it has a checkpoint."""
    started = []

    def start(workers):
        options = ("--config", "smoke", "--minutes", 30, "--set", "rating.every=200")
        run = start_tafl("train", "brandubh", "--out", tmp_path, "--workers", workers, *options)
        started.append(run)
        wait_until(lambda: (tmp_path / "snapshots").exists() or run.poll() is not None)
        assert run.poll() is None, run.stderr.read()
        return run

    yield start
    for run in started:
        if run.poll() is None:
            run.kill()
        run.communicate()


@pytest.mark.skipif(sys.platform == "win32", reason="it sends POSIX signals")
def test_ctrl_c_saves_and_a_second_process_is_refused(start_run, tmp_path):
    run = start_run(1)
    with pytest.raises(InputError, match="another process"):
        smoke(tmp_path, 5)
    run.send_signal(signal.SIGINT)
    out, err = run.communicate(timeout=PATIENCE)
    assert run.returncode == 130 and "Traceback" not in err
    assert f"{saved_progress(tmp_path)['games']:,} games" in out


def test_after_a_kill_the_workers_exit_and_the_run_resumes(start_run, tmp_path):
    run = start_run(2)
    family = run.children(recursive=True)
    run.kill()
    assert len(family) >= 2
    wait_until(lambda: all(map(has_ended, [run, *family])))
    saved = saved_progress(tmp_path)
    assert smoke(tmp_path, saved["games"] + 5).positions > saved["positions"] > 0
    assert saved_progress(tmp_path)["steps"] > saved["steps"]
    assert not list(tmp_path.rglob("*.partial"))


def test_a_checkpoint_holds_the_optimiser_and_the_buffer(tmp_path):
    result, recipe = smoke(tmp_path, 15), make_recipe(read_recipe("smoke"))
    progress, state, buffer = RunFolder(tmp_path).load(recipe.learner.buffer)
    assert len(buffer) == progress.positions == result.positions
    assert state["optimiser0/step"] == progress.steps > 0
    learner = Learner(Rules.load("brandubh"), recipe, seed=9)
    learner.load_state(state)
    np.testing.assert_equal(learner.state(), state)


def test_a_full_disk_leaves_the_last_checkpoint_whole(tafl, tmp_path, monkeypatch):
    smoke(tmp_path, 10)
    before, sync = saved_progress(tmp_path), os.fsync
    command = ("train", "brandubh", "--out", tmp_path, "--games", 20, "--workers", 1)

    def fills_up(file):
        if os.fstat(file).st_size > 2_000_000:  # room for a shard, and none for the checkpoint
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        sync(file)

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fills_up)
        assert "No space left on device" in tafl(*command, status=1).err
    assert saved_progress(tmp_path) == before
    assert "20 games" in tafl(*command).out


def test_a_dead_worker_is_a_clear_error_and_the_run_is_saved(tmp_path, monkeypatch):
    pools, take_in = [], trainer.Trainer._take_in

    def take_in_and_lose_a_worker(self, *arguments):
        take_in(self, *arguments)
        if not pools:
            pools.append(self._pool)
            psutil.Process(self._pool.submit(lambda _: os.getpid(), None)()).kill()

    monkeypatch.setattr(trainer.Trainer, "_take_in", take_in_and_lose_a_worker)
    with pytest.raises(WorkerError, match="worker process died"):
        train("brandubh", config="smoke", out=tmp_path, minutes=30, workers=2)
    assert isinstance(pools[0], ProcessPool) and saved_progress(tmp_path)["games"] > 0


def test_a_resume_as_another_run_is_refused_with_the_difference(tmp_path):
    smoke(tmp_path, 2)
    with pytest.raises(InputError, match="seed: 0 -> 1"):
        smoke(tmp_path, 4, seed=1)
    with pytest.raises(InputError, match="king_armed: yes -> no"):
        smoke(tmp_path, 4, Rules.load("brandubh").replace(king_armed="no"))
    assert smoke(tmp_path, 4, Rules.load("brandubh").replace(name="renamed")).games == 4


def test_a_damaged_shard_costs_only_samples_and_is_told_of(tmp_path, capsys):
    smoke(tmp_path, 10)
    for shard in tmp_path.glob("buffer/*"):
        shard.write_bytes(b"junk")
    run = smoke(tmp_path, 20)
    assert run.games == 20 and "the replay buffer starts after" in run.warnings["buffer"]
    assert run.warnings["buffer"] in capsys.readouterr().err


def test_a_slow_learner_drops_no_step(tmp_path, monkeypatch):
    """Nine rounds' results come at once, as they do if the workers are far quicker."""

    class Flood(Supply):
        def take(self):
            return [result for _ in range(9) for result in Supply.take(self)]

    monkeypatch.setattr(trainer, "FreeSupply", Flood)
    monkeypatch.setattr(InlinePool, "workers", 2)
    settings = {"rating": {"games": 0}}
    run = smoke(tmp_path, None, settings=settings, minutes=30, positions=500)
    assert run.positions > 800 and saved_progress(tmp_path)["steps"] == run.positions * 3 // 64


def test_a_folder_of_the_users_own_files_is_left_alone(tmp_path):
    (tmp_path / "config.toml").write_text("mine = true")
    with pytest.raises(InputError, match="would replace"):
        smoke(tmp_path, 2)
    assert (tmp_path / "config.toml").read_text() == "mine = true"


@pytest.mark.parametrize("lost", ["checkpoint.safetensors", "run.json"])
def test_a_run_that_cannot_resume_keeps_its_models(tmp_path, lost):
    best = smoke(tmp_path, 2).model.read_bytes()
    (tmp_path / lost).unlink()
    with pytest.raises(InputError, match="would replace"):
        smoke(tmp_path, 4)
    assert (tmp_path / "best.safetensors").read_bytes() == best


def test_turning_ratings_off_keeps_the_best_rated_model(tmp_path):
    options = {"config": "smoke", "out": tmp_path, "workers": 1}
    rated = train("brandubh", games=4, **options).model.read_bytes()
    run = train("brandubh", games=8, settings={"rating": {"games": 0}}, **options)
    assert run.rating is None and run.model.read_bytes() != rated
    assert [path.read_bytes() for path in tmp_path.glob("snapshots/best-*")] == [rated]
