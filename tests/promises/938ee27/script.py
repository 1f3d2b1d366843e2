"""A user's script that follows the released docs. Never edit it to make it pass."""

import copy
import json
import pickle
from pathlib import Path

import gymnasium

import tafl_env
from agents import Agent, AgentError, Candidate, load_agent
from tafl_env import (
    Game,
    IllegalMoveError,
    InputError,
    Move,
    NotationError,
    Outcome,
    Piece,
    Reason,
    Rules,
    RulesError,
    Side,
    Square,
)
from tafl_env.encoding import action_count, action_mask, action_to_move, move_to_action, observation
from tafl_env.records import GameRecord, read_records, write_records
from training import play_match, play_tournament, study_balance, train

SPECS = [
    "random",
    "easy",
    "normal",
    "hard",
    "alphabeta:depth=2",
    "alphabeta:nodes=500",
    "alphabeta:time=0.01",
    "alphabeta:model=shipped,nodes=100",
    "alphabeta:model=shipped:brandubh,time=0.01",
    "mcts:model=shipped,sims=16",
    "mcts:model=shipped,time=0.01",
    "trained",
    "trained:time=0.01",
    "trained:nodes=100",
    "trained:depth=1",
    "trained:sims=16",
    "python:first_mover:First",
]
FIRST_MOVER = """
class First:
    def __init__(self, rules, seed): ...
    def choose(self, game): return str(game.legal_moves()[0])
"""


def refuses(kind, action, *arguments):
    try:
        action(*arguments)
    except kind as error:
        return isinstance(error, InputError) and isinstance(error, ValueError)
    return False


def rules_and_games():
    rules = Rules.load("brandubh")
    assert rules.replace(first="defenders").first == "defenders" and rules.size == 7
    assert Rules.load(rules.replace(quiet_limit=0).to_opentafl()) == rules.replace(quiet_limit=0)
    assert Rules.from_dict(rules.to_dict()) == rules and "tablut" in tafl_env.variant_names()
    game = Game(rules)
    assert game.turn is Side.ATTACKERS and game.perft(2) == 960 and len(game.legal_moves()) == 40
    assert game.board[3, 3] == Piece.KING and isinstance(game.king, Square)
    for move in ("d2-e2", Move.parse("c4-c5"), "f4-f5", "d4-c4"):
        assert game.play(move) == []
    assert [str(square) for square in game.play("e2-d2")] == ["d3"]
    assert pickle.loads(pickle.dumps(game)).position == copy.deepcopy(game).position
    game.undo()
    assert Game(rules, position=str(game), turn="attackers").position == game.position
    assert refuses(IllegalMoveError, game.play, "a1-a2") and refuses(NotationError, game.play, "?")
    assert refuses(RulesError, Rules.load, "chess") and refuses(AgentError, load_agent, "x", rules)
    game.resign()
    assert game.outcome == Outcome(Side.DEFENDERS, Reason.RESIGNATION)
    record = GameRecord.from_game(game, attackers="Astrid")
    record.comments[1] = "A comment."
    write_records("games.otg", [record])
    assert read_records("games.otg") == [record] and record.to_game().outcome == game.outcome
    Path("games.csv").write_text("d2-e2 c4-c5 f4-f5 d4-c4 e2-d2xd3 timeout,1,0,Black\n")
    assert read_records("games.csv", rules)[0].result.winner == "attackers"


def agents():
    Path("first_mover.py").write_text(FIRST_MOVER)
    rules = Rules.load("brandubh")
    game = Game(rules, position="/7/3t3/7/K6/7/3t3/7/", turn="defenders")
    for spec in SPECS:
        agent = load_agent(spec, rules, seed=0)
        assert isinstance(agent, Agent) and agent.choose(game) in game.legal_moves(), spec
        agent.reset(1)
        agent.stop()
        agent.close()
    best, second = load_agent("trained:nodes=500", rules).analyse(Game(rules), 2)
    assert isinstance(best, Candidate) and -1 <= second.value <= best.value <= 1
    assert Candidate(best.move, 0.5).value == 0.5


def environments():
    rules = Rules.load("brandubh")
    assert move_to_action("d2-f2", rules) == 353 and str(action_to_move(353, rules)) == "d2-f2"
    assert action_mask(Game(rules)).sum() == 40 and action_count(rules) == 1176
    for opponent in ("easy", load_agent("random", rules), lambda game: game.legal_moves()[0], None):
        env = gymnasium.make(
            "tafl_env:Tafl-v0", variant="brandubh", opponent=opponent, side="attackers"
        )
        planes, info = env.reset(seed=0)
        assert (planes == observation(Game(rules))).all() and planes.shape == (11, 7, 7)
        assert (info["action_mask"] == env.unwrapped.action_masks()).all()
        _, reward, terminated, _, info = env.step(353)
        assert (reward, terminated, env.unwrapped.game.ply) == (0, False, 2 if opponent else 1)
    for options in ({}, {"opponent": "random", "side": "defenders"}):
        envs = gymnasium.make_vec("tafl_env:Tafl-v0", num_envs=3, variant="brandubh", **options)
        infos = envs.reset(seed=0)[1]
        assert envs.step(infos["action_mask"].argmax(axis=1))[0].shape == (3, 11, 7, 7)
    env = tafl_env.aec_env(variant="brandubh")
    env.reset(seed=0)
    env.step(353)
    assert env.agent_selection == "defenders" and env.last()[0]["action_mask"].any()


def matches_and_studies():
    match = play_match("brandubh", "easy", "random", games=4, seed=0, workers=1)
    assert match.interval[0] <= match.score and match.as_side("defenders")["wins"] == 2
    assert len(match.records()) == match.distinct_games == match.to_dict()["games"] == 4
    tournament = play_tournament("brandubh", ["random", "easy"], games=4, workers=1)
    easy = tournament.ratings["easy"]
    assert easy.low < easy.value < easy.high and len(tournament.matches) == 1
    settings = {"handicap": {"games": 0}}
    study = study_balance("brandubh", agents=["easy"], games=4, settings=settings, workers=1)
    assert study.results[0]["games"] == 4 and "defenders" in study.variants[0]["verdict"]
    assert (study.folder / "report.html").is_file()


def training():
    run = train("brandubh", config="smoke", settings={"learner": {"reuse": 2}}, games=2, workers=1)
    assert run.games == 2 and run.positions > 0 and not run.interrupted and run.rating
    assert run.folder.parent == Path("runs") and run.model.name == "best.safetensors"
    rules = Rules.load("brandubh")
    assert load_agent(f"trained:model={run.folder},nodes=20", rules).choose(Game(rules))


def commands(tafl):
    """`tafl(*words)` runs the command, and returns its standard output."""

    def keys(line):
        return json.loads(tafl(*line.split(), "--json")).keys()

    quick = "--games 2 --seed 1 --workers 1 --set first=defenders"
    assert "variants" in keys("variants") and "7x7" in tafl("variants", "brandubh")
    assert keys(f"match brandubh easy random {quick} --save match.otg") >= {
        *("score", "interval", "as_attackers", "as_defenders", "distinct_games", "games"),
        *("variant", "fingerprint", "agents", "classic_version", "seed", "truncated"),
        *("mean_plies", "endings", "forfeits"),
    }
    assert keys("replay brandubh match.otg --override --set first=defenders") >= {
        *("games", "legal", "results", "endings", "defenders_score", "mean_plies", "problems"),
        *("wrong_captures", "wrong_results", "past_repetition", "other_rules"),
    }
    assert keys(f"tournament brandubh easy random {quick}") >= {"ratings", "defenders_advantage"}
    assert keys(f"balance brandubh --agent random {quick} --set handicap.games=0 --out b") >= {
        *("results", "variants", "effects", "ranking", "against_people", "study", "versions"),
    }
    assert keys(f"train brandubh --config smoke {quick} --out t") >= {"model", "games", "positions"}
