"""The lessons: each variant gets those of its own rules, and each can be played."""

import pytest

from play.screens.menus.help import Help
from play.state.coach.lessons import Exercise, lessons_for
from tafl_env import Reason, Rules, variant_names


def titles(rules):
    return [lesson.title for lesson in lessons_for(rules)]


@pytest.mark.parametrize("name", variant_names())
def test_a_variant_is_taught_what_its_switches_say(name):
    rules = Rules.load(name)
    taught = {lesson.title: Exercise(lesson) for lesson in lessons_for(rules)}
    for exercise in taught.values():
        exercise.play(exercise.lesson.move)
        assert exercise.done
    assert taught["Escape"].game.outcome.reason is Reason.KING_ESCAPED
    assert taught["Take the king"].game.outcome.reason is Reason.KING_CAPTURED
    assert len(taught["Capture"].position.last.taken) == 1
    switched = {
        "Shieldwall": rules.shieldwall != "off",
        "Exit fort": rules.exit_fort,
        "Encirclement": rules.encirclement,
        "The lone king": rules.lone_king_loses,
        "Too few attackers": rules.defenders_win_at > 0,
    }
    assert {title: title in taught for title in switched} == switched


@pytest.mark.parametrize(
    ("changes", "gained", "lost"),
    [
        ({"linnaean_capture": True}, {"The last guard"}, set()),
        ({"king_armed": "waiting"}, {"The king helps"}, {"The king fights"}),
        ({"moving_in": "forbidden"}, set(), {"Moving in"}),
        ({"throne": {"squares": []}}, set(), {"The throne", "On the throne", "By the throne"}),
        ({"exit_fort": True, "goal": "edge"}, set(), set()),  # he would have escaped already
    ],
)
def test_the_lessons_follow_a_changed_switch(changes, gained, lost):
    rules = Rules.load("brandubh")
    before, after = set(titles(rules)), set(titles(rules.replace(**changes)))
    assert (after - before, before - after) == (gained, lost)


def test_a_miss_is_taken_back_and_the_lessons_are_played_to_the_end(start):
    user = start()
    user.click("How to play", "Capture")
    exercise = user.screen.exercise
    user.play(str(next(move for move in user.game.legal_moves() if move != exercise.lesson.move)))
    user.until(lambda: exercise.human_to_move)
    assert user.screen.status()[0] == "Not quite" and user.game.ply == 0
    user.check_controls()
    user.type_move(exercise.lesson.move)
    user.press("return")
    while not isinstance(user.screen, Help):
        user.play(str(user.screen.exercise.lesson.move))
        assert user.screen.status()[0] == "Well done!"
        user.click("Next")
