"""A rating stays put: the ladders are frozen, and a rating depends on its agent alone."""

import hashlib
import json
import os
import signal
from dataclasses import replace

import numpy as np
import pytest

from agents.base import ForfeitError
from agents.models import choosing
from agents.search.constants import CONSTANTS
from agents.simple import RandomAgent
from agents.specs import Spec, parse_spec
from tafl_env import Outcome, Reason, Rules, Side
from tools.ladder import calibrate, moves_of
from training import rate
from training.arena import games
from training.arena.ladder import rating, rungs
from training.arena.ladder.rungs import frozen_ladders, ladder_for, model_file
from training.stats.elo import expected_score
from training.workers.pool import InlinePool

BRANDUBH = Rules.load("brandubh")
CURE = "a ladder has moved: put the change behind a constant that is off at 0 (docs/ratings.md)"


@pytest.mark.parametrize("name", [ladder.name for ladder in frozen_ladders()])
def test_a_ladder_plays_as_it_did_when_it_was_frozen(name, monkeypatch, tmp_path):
    monkeypatch.setattr(choosing, "SHIPPED", tmp_path)  # no shipped model has a say
    rules = Rules.load(name)
    (ladder,) = (one for one in frozen_ladders() if one.fingerprint == rules.fingerprint)
    network = ladder.network
    assert network.sha256 == hashlib.sha256(model_file(network.variant).read_bytes()).hexdigest()
    assert (network.search_digest(), moves_of(ladder, rules)) == (network.probe, ladder.moves), CURE
    assert (ladder.rungs[0].agent, ladder.rungs[0].elo) == ("random", 0)
    assert all(np.diff([rung.elo for rung in ladder.rungs]) > 0)


def test_new_constants_and_new_defaults_leave_a_ladder_alone(monkeypatch):
    constants, network = CONSTANTS["alphabeta"], frozen_ladders()[0].network
    for name, constant in constants.items():
        if name in network.constants or constant.low == 0:
            monkeypatch.setitem(constants, name, replace(constant, default=constant.high))
    assert (
        replace(network, constants=network.constants | {"gone": 0}).search_digest() == network.probe
    )


def test_a_ladder_whose_learned_search_has_changed_loses_its_name(monkeypatch):
    ladder = frozen_ladders()[0]
    constants = ladder.network.constants | {"futility_margin": 80}
    changed = replace(ladder, network=replace(ladder.network, constants=constants))
    monkeypatch.setattr(rungs, "frozen_ladders", lambda: (changed,))
    with pytest.warns(UserWarning, match="no longer plays"):
        found = ladder_for.__wrapped__(Rules.load(ladder.name))
    assert not found.frozen and found.name.startswith("provisional")


def simulate(monkeypatch, attacking, defending):
    """Every game goes by the odds, for an agent of these ratings."""
    ladder, random = ladder_for(BRANDUBH), np.random.default_rng(0)

    def play(task):
        (rung,) = (r for r in ladder.rungs if r.agent == task.pairing.get().second.text)
        leads = (attacking - rung.elo - rung.starts.lean, defending - rung.elo + rung.starts.lean)
        for number in task.numbers:
            side, won = list(Side)[number % 2], random.random() < expected_score(leads[number % 2])
            outcome = Outcome(side if won else side.opponent, Reason.RESIGNATION)
            yield games.MatchGame(number, (), (), outcome)

    monkeypatch.setattr(Spec, "warm_up", lambda *_: None)
    monkeypatch.setattr(rungs.Ladder, "spec", lambda _, rung, rules: Spec(rung.agent, "random"))
    monkeypatch.setattr(rating, "play_task", lambda task: list(play(task)))


def rate_random(count, seed=0, near=None):
    spec = parse_spec("random", BRANDUBH)
    return rating.rate_spec(InlinePool(), BRANDUBH, spec, count, seed, near)


@pytest.mark.parametrize("place", [0.1, 0.9])
def test_the_games_go_to_the_nearest_rungs_and_the_interval_holds_the_truth(place, monkeypatch):
    truth = place * ladder_for(BRANDUBH).rungs[-1].elo
    simulate(monkeypatch, truth, truth)
    found = [rate_random(100, seed) for seed in range(12)]
    assert sum(r.interval[0] < truth < r.interval[1] for r in found) >= 10
    near = sum(o.games for r in found for o in r.opponents if abs(o.elo - truth) < 350)
    assert near > 0.8 * 1200


def test_a_lucky_start_sends_no_games_to_far_dearer_rungs(monkeypatch):
    ladder = ladder_for(BRANDUBH)
    place = next(n for n, rung in enumerate(ladder.rungs) if rung.agent == "trained:nodes=1600")
    simulate(monkeypatch, ladder.rungs[place].elo, ladder.rungs[place].elo)
    met = [opponent for seed in range(12) for opponent in rate_random(40, seed).opponents]
    assert sum(o.games for o in met if o.elo > ladder.rungs[place + 2].elo) <= 4


def test_a_short_rating_reaches_a_strong_agent(monkeypatch):
    truth = ladder_for(BRANDUBH).rungs[13].elo
    simulate(monkeypatch, truth, truth)
    assert np.mean([rate_random(20, seed).elo for seed in range(12)]) > truth - 100


def test_each_side_has_its_own_rating(monkeypatch):
    simulate(monkeypatch, 700, 1000)
    found = rate_random(2000)
    assert (found.attackers.value, found.defenders.value) == pytest.approx((700, 1000), abs=45)


def test_a_wrong_hint_has_no_say_in_the_rating(monkeypatch):
    simulate(monkeypatch, 500, 500)
    assert rate_random(1000, near=1200).elo == pytest.approx(500, abs=45)


def test_a_rating_is_the_same_in_any_company_and_says_what_was_rated(tafl):
    options = ("--games", 40, "--workers", 1)
    agents = (f"trained:model={model_file('brandubh')},nodes=50", "level:3", "random")
    result = json.loads(tafl("rate", "brandubh", *agents, *options, "--json").out)
    learned, level, random = result["agents"]
    assert (result["ladder"]["name"], result["ladder"]["frozen"]) == ("brandubh", True)
    assert learned["elo"] > level["elo"] > random["elo"] and "numba" in result["versions"]
    assert learned["identity"] == parse_spec(agents[0], BRANDUBH).with_even_draws().identity
    rung = next(r for r in result["ladder"]["rungs"] if r["agent"] == "level:3")
    assert abs(level["elo"] - rung["elo"]) < np.ptp(level["interval"]) < 300
    assert rate("brandubh", "level:3", 40, workers=1).agents[0].to_dict() == level
    assert f"{level['elo']:.0f} (" in tafl("rate", "brandubh", "level:3", *options).out


def test_rules_with_no_ladder_get_a_provisional_one_of_their_own(tafl):
    printed = tafl(
        "rate", "brandubh", "level:1", "--set", "first=defenders", "--games", 4, "--workers", 1
    ).out
    ladder = ladder_for(BRANDUBH.replace(first="defenders"))
    assert ladder.id in printed and "is provisional" in printed and not ladder.frozen
    assert ladder.id != ladder_for(Rules.load("murray-7")).id
    assert ladder_for(BRANDUBH.replace(name="mine")).id == ladder_for(BRANDUBH).id


def test_forfeits_give_no_rating(tafl, monkeypatch):
    def crash(self, game):
        raise ForfeitError("it died")

    monkeypatch.setattr(RandomAgent, "choose", crash)
    command = ("rate", "brandubh", "random", "--games", 4, "--workers", 1)
    (found,) = json.loads(tafl(*command, "--json").out)["agents"]
    assert (found["elo"], found["games"], found["forfeits"]) == (None, 0, {"it died": 4})
    assert "4  it died" in tafl(*command).out


def test_ctrl_c_leaves_the_ratings_that_were_finished(tafl, monkeypatch):
    monkeypatch.setattr(RandomAgent, "reset", lambda *_: os.kill(os.getpid(), signal.SIGINT))
    command = ("rate", "brandubh", "level:5", "random", "--games", 2, "--workers", 1, "--json")
    result = json.loads(tafl(*command, status=130).out)
    assert result["interrupted"] and [row["agent"] for row in result["agents"]] == ["level:5"]


@pytest.mark.parametrize("count", [0, 3, 10**7])
def test_a_bad_number_of_games_is_refused(tafl, count):
    assert "even number" in tafl("rate", "brandubh", "easy", "--games", count, status=2).err


def test_a_new_ladder_is_measured_and_then_extrapolated(monkeypatch):
    monkeypatch.setattr("tools.ladder.CLASSIC", ["random", "level:1", "level:4"])
    monkeypatch.setattr("tools.ladder._MEASURED", (1, 1))
    new = calibrate(InlinePool(), "brandubh", 2, {}, effort=0.1)
    assert [new.is_extrapolated(rung) for rung in new.rungs] == [False] * 4 + [True] * 9
    assert all(np.diff([rung.elo for rung in new.rungs]) > 0) and new.id == "brandubh v2"
