"""Game clocks, on a pretended time in which every search stops late."""

import itertools

import pytest

from agents import load_agent
from agents.alphabeta import agent as alphabeta
from agents.base import share_of_clock
from tafl_env import Game, Rules, engine

RULES = Rules.load("tablut")
LATE = 0.008


@pytest.fixture
def pretend(monkeypatch):
    """An agent whose searches give these values in turn, and a list of the seconds they took."""

    def make(values):
        agent, game, spent = load_agent("trained", RULES), Game(RULES), []
        code, values = engine.check_move(game, game.legal_moves()[0]), iter(values)

        def search(position, place, seconds):
            spent.append(seconds + LATE)
            return code, next(values)

        agent.seconds = None
        monkeypatch.setattr(agent, "_best_from", search)
        monkeypatch.setattr(alphabeta, "monotonic", lambda: sum(spent))
        return agent, game, spent

    return make


def falling():
    return itertools.cycle([0.3, 0.2, 0.1, 0.0])


@pytest.mark.parametrize(
    ("remaining", "increment", "moves"), [(1, 0.01, 300), (10, 0.1, 300), (60, 0, 75)]
)
def test_the_flag_stays_up_though_every_move_is_in_doubt(pretend, remaining, increment, moves):
    agent, game, spent = pretend(falling())
    for _ in range(moves):
        spent.clear()
        agent.choose_on_clock(game, remaining, increment)
        assert sum(spent) < remaining
        remaining += increment - sum(spent)


@pytest.mark.parametrize(("values", "shares"), [(itertools.repeat(0.1), 0.7), (falling(), 2.6)])
def test_it_thinks_longer_while_its_value_falls(pretend, values, shares):
    agent, game, spent = pretend(values)
    agent.choose_on_clock(game, 30)
    assert sum(spent) - LATE * len(spent) == pytest.approx(shares)


def test_late_spells_count_against_the_time_for_a_move(pretend):
    agent, game, spent = pretend(falling())
    agent.seconds = 2
    agent.choose_on_clock(game, 30)
    assert sum(spent) == pytest.approx(2 + LATE)


def test_the_last_fifth_of_a_second_is_kept():
    assert share_of_clock(0.3, 5, None) == pytest.approx(0.1)
    assert share_of_clock(0.2, 5, None) == share_of_clock(0, 0, 1) == 0.001


def test_a_move_in_doubt_leaves_the_reserve_alone(pretend):
    agent, game, spent = pretend(falling())
    agent.choose_on_clock(game, 0.23, 0.05)
    assert sum(spent) <= 0.03 + LATE
