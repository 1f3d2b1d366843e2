"""The search on simulated games, where the truth is known."""

import numpy as np
import pytest
from scipy.special import expit

from tafl_env import Game, InputError, Rules
from training.studies.design.changes import apply, possible_changes, read_locks
from training.studies.design.fairness import DesignSettings, Tally, faults
from training.studies.design.search import Search

RULES = Rules.load("brandub-strict")
LOCKS = ["layout", "throne", "corners", "attacker_range", "defender_range"]


def searched(effects, drawn=(), rounds=30, seed=0, rating=None):
    """`effects` are in log-odds, from a start at 4. A change in `drawn` draws most games."""
    search = Search(RULES, possible_changes(RULES, LOCKS), DesignSettings(rating=rating), seed)
    random = np.random.default_rng(seed)
    for _ in range(rounds):
        for batch in search.next_round():
            words = search.words(batch.choice)
            odds = (4 + sum(effects.get(w, 0) for w in words)) * (
                0.8 if batch.kind == "weak" else 1
            )
            scores = (random.random(batch.games) < expit(odds)).astype(float)
            scores[random.random(batch.games) < 0.8 * bool({*words} & {*drawn})] = 0.5
            search.tallies[batch.choice, batch.kind].add(Tally(scores.tolist(), 40 * batch.games))
    return search


ONE, THREE = "A lone king loses", "The defenders move first"
TWO = "The king takes no part in captures"


def test_one_change_is_preferred_to_two_and_gets_the_games():
    search = searched({ONE: -4, TWO: -2, THREE: -2})
    best = search.ranked()[0]
    assert search.words(best) == [ONE]
    assert (
        search.games(best, "strong") == max(search.games(c, "strong") for c in search.tried) > 100
    )


def test_a_design_for_a_rating_aims_at_the_forecast_and_not_at_the_programs(monkeypatch):
    def people(score, elo):  # their defenders do far better than the programs'
        return score / (score + np.exp(-2 * elo / 1500) * (1 - score))

    monkeypatch.setattr("training.studies.design.fairness.people_score", people)
    search = searched({ONE: -4, TWO: -6}, rounds=15, rating=1500)
    best = search.ranked()[0]
    assert search.words(best) == [TWO]
    found = search.tallies[best, "strong"].figures("strong", DesignSettings(rating=1500))
    assert found.interval[0] < 0.5 < found.interval[1]


def test_two_changes_are_combined_where_one_only_draws():
    search = searched({ONE: -4, TWO: -2, THREE: -2}, drawn=[ONE])
    assert {*search.words(search.ranked()[0])} == {TWO, THREE}


def test_a_leader_that_fails_its_fresh_games_gives_way():
    search = searched({ONE: -4, TWO: -4}, rounds=10)
    first, second = search.ranked()[:2]
    search.setbacks = {(first, "strong"): Tally([0.5, 0.5, 0.0, 1.0] * 50, 40 * 200)}
    assert search.ranked()[0] == second


def test_a_fair_variant_is_left_alone_and_the_search_ends():
    search = searched({}, rounds=0)
    for kind in ("weak", "strong"):
        search.tallies[(), kind].add(Tally([0.0, 1.0] * 160, 40 * 320))
    for place in range(len(search.changes)):
        search.tallies[(place,), "weak"].add(Tally([0.0, 1.0] * 3, 240))
    assert search.ranked()[0] == () and search.next_round() == []


@pytest.mark.parametrize("name", ["murray-9", "ashton"])
def test_changes_keep_the_symmetry_and_the_locks(name):
    rules = Rules.load(name)
    changes = possible_changes(rules, read_locks(["Defenders, king-capture", "throne", "first"]))
    assert len({change.words for change in changes}) == len(changes)
    changed = list(filter(None, (apply(rules, [change]) for change in changes)))
    assert len(set(changed)) == len(changed) > 30 and rules not in changed
    for other in changed:
        assert other.symmetries == rules.symmetries
        assert ((Game(other).board == 2) == (Game(rules).board == 2)).all()
        for key in ("king_capture", "throne", "first", "camps"):
            assert getattr(other, key) == getattr(rules, key)


def test_a_wrong_lock_is_named():
    with pytest.raises(InputError, match="did you mean 'layout'"):
        read_locks(["layuot"])


@pytest.mark.parametrize(
    ("kind", "scores", "plies", "fault"),
    [
        ("strong", [1, 1, 1, 0, 0], 40, None),
        ("strong", [1, 1, 0], 40, "strong play favours the defenders"),
        ("weak", [1, 0, 0], 40, "weak play favours the attackers"),
        ("strong", [1, 0.5, 0], 40, "too many games are drawn"),
        ("strong", [1, 0], 9, "games are too short"),
        ("strong", [1, 0], 300, "games are too long"),
        ("skill", [1, 0], 40, "the stronger player does not win often enough"),
    ],
)
def test_each_fault_is_told(kind, scores, plies, fault):
    tallies = {"strong": Tally([1, 0], 80), "weak": Tally([1, 0], 80), "skill": Tally([1], 40)}
    tallies[kind] = Tally(scores, plies * len(scores))
    figures = {key: tally.figures(key, DesignSettings()) for key, tally in tallies.items()}
    assert faults(figures, DesignSettings(), 7) == ([fault] if fault else [])
