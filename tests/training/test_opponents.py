"""Training against fixed opponents and a league, and `tafl exploit`."""

import csv
import json

import numpy as np
import pytest

from agents.models import Model
from agents.specs import parse_spec
from tafl_env import Game, InputError, Outcome, Reason, Rules, Side, read_records
from tafl_env.core import decode_move
from tests.support import made_up_model
from training import train
from training.learning.learner import Learner
from training.learning.replay_buffer import Drawn
from training.runs.folder import RunFolder
from training.runs.league import League
from training.runs.progress import Progress
from training.runs.recipe import SelfPlaySettings, Stage, make_recipe
from training.selfplay.games import PlayedGame, Rival, SelfPlayTask, play_games
from training.selfplay.restarts import Line
from training.workers.pool import InlinePool
from training.workers.shared import Shared

RULES = Rules.load("brandubh")
FIRST = "python:tests.own_networks:FirstMove"


@pytest.mark.parametrize("search", ["alphabeta", "mcts"])
def test_the_opponent_plays_one_side_of_each_game_and_the_network_the_other(search):
    residual = {"search": "mcts", "network": {"family": "residual", "blocks": 1, "channels": 4}}
    model = made_up_model(RULES)
    if search == "mcts":
        model = Learner(RULES, make_recipe(residual), 0).model({})
    rival = Rival(FIRST, Shared(parse_spec(FIRST, RULES)), dict.fromkeys(Side, 1.0))
    settings, stage = (
        SelfPlaySettings(max_plies=20),
        Stage(search, 4, opponents=(FIRST,), afterstates=True),
    )
    given = play_games(SelfPlayTask(RULES, None, Stage("classic"), settings, 0, range(1), 0, ""))
    lines = {2: Line(given.games[0].start, given.games[0].moves[:3].tolist())}
    task = SelfPlayTask(RULES, model, stage, settings, 0, range(4), 0, "cpu", 0, lines, rival)
    result = play_games(task)
    assert [game.side for game in result.games] == [*Side, *Side]
    assert [game.restarted for game in result.games] == [False, False, True, False]
    for number, played in enumerate(result.games):
        game, firsts = Game(RULES, played.start), {side: [] for side in Side}
        for move in map(decode_move, played.moves.tolist()):
            if game.ply >= played.first_ply:
                firsts[game.turn].append(move == game.legal_moves()[0])
            game.play(move)
        assert all(firsts[played.side.opponent]) and not all(firsts[played.side])
        samples = result.samples[result.samples["game"] == number]
        assert samples["played"].tolist() == played.moves[played.first_ply :].tolist()
    drawn = Drawn.of(result.samples).buffer.draw(200, 1, np.random.default_rng(0)).samples
    assert (drawn["turn"] != drawn["game"] % 2).all() and len(set(drawn["game"])) == 4


def test_a_league_keeps_its_past_and_its_payoffs_through_a_resume(tmp_path):
    stage = {"search": "alphabeta", "budget": 1, "league": True, "opponents": "random"}
    settings = {"stages": [stage], "league": {"every": 200, "keep": 2}, "rating": {"games": 0}}
    settings |= {"learner": {"reuse": 0.5}, "selfplay": {"handicap_share": 0}}
    for games in (30, 60):
        train(RULES, config="smoke", settings=settings, out=tmp_path, games=games, workers=1)
    rows = list(csv.DictReader((tmp_path / "payoffs.csv").read_text().splitlines()))
    names = {row["opponent"] for row in rows}
    assert sum(int(row["games"]) for row in rows) == 60 and len(names) > 3 and "random" in names
    assert len(RunFolder(tmp_path).league_models()) == 2
    assert "the network" in read_records(tmp_path / "games.otg")[-1].tags.values()


def test_a_league_meets_most_those_that_beat_it(tmp_path):
    fixed, stage = {name: parse_spec(name, RULES) for name in ("random", "easy")}, Stage("mcts")
    rest = RunFolder(tmp_path), InlinePool(), Progress()
    league = League(stage, make_recipe({}), RULES, fixed, *rest)
    for side in Side:
        for name, winner in (("random", side), ("easy", side.opponent)):
            outcome = Outcome(winner, Reason.NO_LEGAL_MOVE)
            league.note(name, [PlayedGame("", None, outcome, False, 0, side=side)] * 2)
    league.admit(None)
    assert (league.score("random"), league.score("easy")) == pytest.approx((5 / 6, 1 / 6))
    drawn = [league.draw(np.random.default_rng(n))[0] for n in range(500)]
    assert drawn.count("random") / 500 == pytest.approx(1 / 26, abs=0.02)


@pytest.mark.parametrize(
    ("stage", "message"),
    [
        ({"search": "classic", "opponents": "easy"}, "not a teacher or the classic search"),
        ({"search": "mcts", "side": "attackers"}, "with opponents or a league"),
        ({"search": "mcts", "games": "a.otg"}, "has no search"),
        ({"games": "absent.otg"}, "there is none"),
        ({"search": "mcts", "opponents": "esy"}, "did you mean 'easy'"),
    ],
)
def test_a_stage_that_cannot_be_played_is_refused(tmp_path, stage, message):
    with pytest.raises(InputError, match=message):
        train(RULES, settings={"stages": [stage]}, out=tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_exploit_gains_on_an_agent_with_a_weakness(tafl, tmp_path):
    made_up_model(RULES, 0.01).save(start := tmp_path / "start.safetensors")
    command = ["exploit", "brandubh", "python:tests.own_networks:Distracted", "--positions", 6000]
    command += ["--games", 100, "--workers", 1, "--out", tmp_path / "run"]
    untrained = "learner={batch_size=64, learning_rate=0.02, epsilon=1e-8, average_steps=20}"
    command += ["--set", f"network.start_from={start}", "--set", untrained]
    found = json.loads(tafl(*command, "--json").out)
    assert found["score"] > found["score_before"] + 0.1 and found["gain_interval"][0] > 0
    assert found["interval"][0] < found["score"] <= found["interval"][1]
    assert [sum(row[key] for row in found["endings"]) for key in ("before", "after")] == [100, 100]
    assert Model.load(found["model"]).provenance["positions"] >= 6000
