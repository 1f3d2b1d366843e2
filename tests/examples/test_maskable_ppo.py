import json
import shutil
import subprocess
import sys
from pathlib import Path

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_the_policy_trains_and_plays_a_match(tmp_path):
    def run(*words):
        return subprocess.check_output([sys.executable, "-m", *words], cwd=tmp_path, text=True)

    shutil.copytree(EXAMPLES, tmp_path / "examples")
    advice = run("examples.maskable_ppo", "--steps", "512").splitlines()[-1].split()
    assert advice[:2] == ["tafl", "match"]
    result = json.loads(run("tafl_cli", *advice[1:], "--games=4", "--workers=1", "--json"))
    for side in ("as_attackers", "as_defenders"):
        assert sum(result[side][kind] for kind in ("wins", "draws", "losses")) == 2
    assert result["forfeits"] == {}
