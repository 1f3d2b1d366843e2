"""The product as a new process, or a new installation, meets it."""

import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

from tafl_env.inputs.missing import LEFT_OUT
from tests.support import PATIENCE, run_tafl
from training.benchmark import FIGURES

ROOT = Path(__file__).parents[2]


def imports_after(code):
    report = "import sys; print('', *{'numba', 'torch', 'pygame'} & set(sys.modules))"
    command = [sys.executable, "-c", f"try:\n {code}\nfinally:\n {report}"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE, check=True)
    return done.stdout.splitlines()[-1].split()


def test_help_imports_nothing_heavy():
    assert imports_after("from tafl_cli.main import main; main(['--help'])") == []


def test_a_shipped_model_plays_without_torch():
    match = ["match", "tablut", "trained:nodes=50", "mcts:sims=20", "--games=2", "--workers=1"]
    assert imports_after(f"from tafl_cli.main import main; main({match})") == ["numba"]


def test_what_make_play_installs_runs_the_client_and_says_how_to_get_the_rest(tmp_path):
    assert f"LEFT_OUT := {'|'.join(LEFT_OUT)}\n" in (ROOT / "Makefile").read_text()
    script = f"""if True:
        import importlib, pkgutil, sys
        sys.modules.update(dict.fromkeys({LEFT_OUT}))
        import play
        for module in pkgutil.walk_packages(play.__path__, "play."):
            importlib.import_module(module.name)
        from tafl_cli.main import main
        main(["train", "brandubh", "--games", "1", "--out", {str(tmp_path / "run")!r}])
    """
    command = [sys.executable, "-c", script]
    done = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE)
    assert done.returncode == 1 and "Traceback" not in done.stderr, done.stderr
    assert "`make install`" in done.stderr and not (tmp_path / "run").exists()


def test_a_second_process_compiles_nothing():
    command = ("match", "brandubh", "mcts:sims=20", "normal", "--games=2", "--workers=1", "--json")
    first, second = run_tafl(*command), run_tafl(*command)
    assert json.loads(first.stdout) == json.loads(second.stdout) and second.stderr == ""


def test_bench_measures_every_part(tafl):
    printed = tafl("bench", "brandubh", "--seconds", 0.001, "--workers", 1, "--json").out
    (speeds,) = json.loads(printed)["results"]
    assert all(speeds[figure] > 0 for figure in FIGURES)


def test_the_wheel_trains_studies_and_plays_away_from_the_checkout(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    (wheel,), site = tmp_path.glob("*.whl"), tmp_path / "site"
    install = ["install", "--no-deps", "--no-index", "--no-compile", "--target", site, wheel]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True, capture_output=True)
    assert not any(name.startswith("tests/") for name in zipfile.ZipFile(wheel).namelist())
    script = """if True:
        import os, sys
        import training
        from play import launch
        from play.app import open_app
        from play.screens.loading import Loading
        from play.screens.menus.dialogs import Waiting
        run = training.train("magpie", config="smoke", games=4, workers=1)
        rungs = [f"trained:model={run.folder},nodes=20"]
        training.study_balance("magpie", agents=rungs, games=2, workers=1)
        training.play_match("copenhagen", "trained:nodes=20", "random", 1, workers=1)
        app = open_app(launch.open_window(), launch.Request("tablut", opponent="trained"))
        while isinstance(app.screen, Loading | Waiting):
            app.frame()
        print(type(app.screen).__name__)
        for package in ("tafl_env", "agents", "training", "play"):
            print(os.path.dirname(os.path.dirname(sys.modules[package].__file__)))
        launch.leave()
    """
    settings = {"PYTHONPATH": str(site), "TAFL_DATA_DIR": str(tmp_path / "data")}
    settings |= {"SDL_VIDEODRIVER": "dummy", "SDL_AUDIODRIVER": "dummy"}
    done = subprocess.run(
        [sys.executable, "-u", "-c", script],
        cwd=tmp_path,
        env=os.environ | settings,
        capture_output=True,
        text=True,
        timeout=PATIENCE,
    )
    assert done.stdout.splitlines() == ["Table", *[str(site)] * 4], done.stderr
    assert (tmp_path / "studies" / "magpie" / "report.html").exists()
    assert (site / "bin" / "tafl").exists() or sys.platform == "win32"
