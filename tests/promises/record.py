"""Writes the fixtures of a release: `PYTHONPATH=CHECKOUT python tests/promises/record.py`.

It is written for commit 938ee27, whose fixtures never change. A later release adds its own.
"""

import json
import os
import shutil
import tarfile
import tempfile
from pathlib import Path

import numpy as np
import surface
from play.session import HUMAN, Session
from play.store import Store
from training.recipe import recipe_names

from agents import load_agent
from agents.models import Model, read_tensors, write_tensors
from tafl_env import Game, GameRecord, Move, Rules, Side, write_records
from training import play_match, study_balance, train
from training.studies.balance.plan import study_names

RELEASE = Path(__file__).parent / "938ee27"
VARIANT = 'format = 1\nextends = "brandubh"\nlayout = "/1ttt1/t1T1t/tTKTt/t1T1t/1ttt1/"\n'
STUDY = """format = 1
variants = ["tiny.toml"]
agents = ["random", "alphabeta:nodes=50"]
games = 8
handicap.nodes = 50
trained = { minutes = 0.0001, seeds = 1, config = "recipe.toml", nodes = 20, check_games = 2 }
"""
RECIPE = """format = 1
extends = "smoke"
network.start_from = "blank.safetensors"
learner = { learning_rate = 0.005, average_steps = 1 }
"""
RESIDUAL = {
    "search": "mcts",
    "network": {"family": "residual", "blocks": 1, "channels": 4},
    "stages": [{"search": "mcts", "budget": 4}],
    "learner": {"batch_size": 16},
    "rating": {"budget": 4},
}


def blank_start(rules):
    """Random rows would not compress, so most of them start at zero."""
    model = Model.load(train(rules, config="smoke", out="first", games=1, workers=1).model)
    weights, random = model.weights, np.random.default_rng(0)
    weights["rows"][:], weights["bias"][:] = 0, 0.5
    for name, part in (("rows", slice(None, None, 16)), ("value_weights", slice(None))):
        weights[name][part] = random.normal(0, 0.2, weights[name][part].shape)
    model.save("blank.safetensors")
    shutil.rmtree("first")


def runs(rules):
    """The study's run goes on as the sparse one, so that the archive holds one large network."""
    (sparse,) = Path("study/agents").iterdir()
    rated = {"rating": {"games": 2}}
    results = [
        train(rules, out=sparse, settings=rated, games=10, workers=1),
        train(rules, out="residual", config="smoke", settings=RESIDUAL, games=4, workers=1),
    ]
    return {str(run.folder): [run.games, run.positions, run.minutes] for run in results}


def models(rules, sparse):
    weights, header = read_tensors(Path(sparse, "best.safetensors"), 2)
    write_tensors("format-1.safetensors", weights, header | {"format": 1})
    paths = [f"{sparse}/best.safetensors", "format-1.safetensors"]
    agent, values = load_agent(f"alphabeta:model={paths[0]},depth=1", rules), {}
    for record in play_match(rules, "random", "random", 12, workers=1).records():
        for plies in range(0, min(len(record.moves), 8), 2):
            game = Game(rules, record.to_game(plies).position)
            agent.reset(0)
            if abs(value := agent.analyse(game, 1)[0].value) < 1:
                values[game.position] = value
    assert len({round(value, 2) for value in values.values()}) > 5, values
    return {"paths": paths, "values": values}


def games(rules):
    records = play_match(rules, "easy", "random", 2, workers=1).records()
    game = Game(Rules.load("copenhagen").replace(king_range=3), turn="defenders")
    game.play("f4-c4")
    game.resign()
    records.append(GameRecord.from_game(game, attackers="Åse [the|Red]", defenders="Bjorn"))
    records[-1].comments |= {0: "Two\nlines.", 1: "3 ideas"}
    write_records("games.otg", records)
    return [
        {
            "rules": record.rules.fingerprint,
            "start": [record.position, record.turn],
            "moves": list(map(str, record.moves)),
            "tags": record.tags,
            "comments": sorted(record.comments.items()),
            "result": [record.result.winner, record.result.reason],
        }
        for record in records
    ]


def client():
    store = Store(Path("client"))
    store.settings.variant, store.settings.side = "tablut", Side.ATTACKERS
    store.settings.opponent, store.settings.sound = "normal", False
    store.save_settings()
    players = {Side.ATTACKERS: HUMAN, Side.DEFENDERS: "normal"}
    lost, unfinished = (Session(Game(Rules.load("brandubh")), players) for _ in range(2))
    for session in (lost, unfinished):
        for move in ("d2-e2", "c4-c5"):
            session.play(Move.parse(move))
    lost.resign(Side.ATTACKERS)
    for session in (lost, unfinished):
        store.keep(session)


def main():
    RELEASE.mkdir(exist_ok=True)
    public = {
        "names": surface.names(),
        "flags": surface.flags(),
        "variants": surface.variants(),
        "recipes": recipe_names(),
        "studies": study_names(),
    }
    lines = (
        f"{json.dumps(key)}: {json.dumps(value)}".replace('], "', '],\n "')
        for key, value in public.items()
    )
    (RELEASE / "surface.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        Path("tiny.toml").write_text(VARIANT)
        Path("study.toml").write_text(STUDY)
        rules = Rules.load("tiny.toml")
        Path("recipe.toml").write_text(RECIPE)
        blank_start(rules)
        study_balance("study.toml", out="study", workers=1)
        totals = runs(rules)
        facts = {"runs": totals, "models": models(rules, next(iter(totals))), "games": games(rules)}
        client()
        Path("facts.json").write_text(json.dumps(facts))
        with tarfile.open(RELEASE / "stored.tar.xz", "w:xz", preset=9) as archive:
            archive.add(".", filter=lambda entry: entry.replace(mtime=0, deep=False))


if __name__ == "__main__":
    main()
