"""Works a real Ray instance, and prints what happened. `test_ray` runs it cut off from networks."""

import json
import sys
import time
from pathlib import Path

import psutil
import ray

from agents.models import Model, checksum
from tafl_env import InputError, Rules
from training import play_match, study_balance, train
from training.runs import trainer
from training.runs.sources import run_task
from training.workers.pool import open_pool

FOLDER = Path(sys.argv[1])


def play_or_die(task):
    """The worker that first gets the tenth game is killed."""
    if 10 in task.games and not (FOLDER / "killed").exists():
        (FOLDER / "killed").touch()
        psutil.Process().kill()
    return run_task(task)


def span(_):
    began = time.time()
    time.sleep(0.1)
    return began, time.time()


def outcomes(name, **pool):
    match = play_match("brandubh", "trained:nodes=100", "easy", 12, **pool)
    run = train("brandubh", config="smoke", out=FOLDER / name, games=30, **pool)
    study = study_balance("brandubh", agents=["easy"], games=12, out=FOLDER / f"{name}s", **pool)
    return {
        "match": [str(game) for game in match.games],
        "run": [run.games, run.positions, checksum(Model.load(run.model).weights)],
        "study": study.variants,
    }


def main():
    seen = {"local": outcomes("local", workers=2)}
    ray.init(address="local", num_cpus=2, include_dashboard=False, object_store_memory=80 << 20)
    address = ray.get_runtime_context().gcs_address
    trainer.run_task = play_or_die
    seen["ray"] = outcomes("ray", ray_address=address)
    seen["killed"] = (FOLDER / "killed").exists()
    with open_pool(1, address) as pool:
        first, second = pool.map(span, range(2))
        seen["one_at_a_time"] = first[1] <= second[0]
        handle = pool.share([bytes(200_000)])
        seen["shared"] = list(pool.map(lambda task: len(task[0].get()[0]), [[handle]] * 2))
        try:
            pool.submit(Rules.load, "brandubb")()
        except InputError as error:
            seen["error"] = str(error)
    ray.shutdown()
    (FOLDER / "seen.json").write_text(json.dumps(seen))


if __name__ == "__main__":
    main()
