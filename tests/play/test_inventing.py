"""The variant editor."""

import multiprocessing

import pytest

from play.launch import Studies
from play.screens.invent import fairness
from play.state.invent.draft import CAMP, SIZES, Draft
from play.state.invent.study import Finding, Running
from tafl_env import InputError, Piece, Rules, Square, variant_names
from tafl_env.rules.switches import SWITCHES


def draft_of(name="brandubh"):
    return Draft(Rules.load(name))


def paint(draft, brush, squares, lay=True):
    for name in squares.split():
        draft.paint(Square.parse(name), brush, lay)


@pytest.mark.parametrize("name", variant_names())
def test_each_built_in_variant_is_a_playable_draft_under_another_name(name):
    rules, note = draft_of(name).check
    assert rules == Rules.load(name) and rules.name.startswith("My "), note


@pytest.mark.parametrize(
    ("mirror", "count"), [("All round", 8), ("Both ways", 4), ("Sideways", 2), ("Off", 1)]
)
def test_a_stroke_is_mirrored_and_undone_whole(mirror, count):
    draft = draft_of()
    draft.mirror = mirror
    draft.remember()
    paint(draft, Piece.ATTACKER, "c1")
    assert draft.count(Piece.ATTACKER) == 8 + count
    draft.undo()
    assert not (draft.changed or draft.can_undo)


def test_a_new_size_keeps_the_attackers_at_the_edges():
    draft = draft_of()
    draft.resize(9)
    assert draft.check.rules.layout == "/4t4/4t4/9/4T4/tt1TKT1tt/4T4/9/4t4/4t4/"
    draft.resize(7)
    assert draft.check.rules == Rules.load("brandubh")
    draft = draft_of("ashton")
    for size in SIZES:
        draft.resize(size)
        assert draft.look.size == size and (draft.check.rules or draft.check.note)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda d: d.clear(), "no attackers"),
        (lambda d: paint(d, Piece.KING, "d4", lay=False), "no king"),
        (lambda d: paint(d, Piece.KING, "a1"), "over at the start"),
        (lambda d: paint(d, "corners", "a1", lay=False), "Paint one"),
        (lambda d: d.set("defenders_win_at", 8), "only 8"),
        (lambda d: d.set("corners.may_stop", []), "never reach"),
        (lambda d: (paint(d, CAMP, "b1"), d.set(f"{CAMP}.may_pass", [])), "never reach"),
        (lambda d: (paint(d, Piece.KING, "b1"), d.set("first", "defenders")), "first move, b1-a1"),
    ],
)
def test_rules_that_cannot_be_played_say_why(change, reason):
    draft = draft_of()
    change(draft)
    assert draft.check.rules is None and reason in draft.check.note


@pytest.mark.parametrize("name", ["Brandubh", " sea battle", "?!", ""])
def test_a_variant_cannot_take_a_built_in_name_or_none(name):
    with pytest.raises(InputError):
        draft_of().rename(name)


def test_a_variant_is_painted_ruled_named_saved_and_played(start, data):
    user, switch = start(), SWITCHES["king_capture"]
    user.click("Invent", "Larger", "d1", "Rules", switch.topic.capitalize(), switch.title)
    user.check_controls()
    user.click(switch.options["sandwich"], "Name")
    user.answer('Raven "9"/..')
    user.click("Play", "A friend", "Play")
    expected = Rules.load("brandubh").replace(
        layout="/3ttt3/4t4/9/t3T3t/tt1TKT1tt/t3T3t/9/4t4/3ttt3/", king_capture="sandwich"
    )
    saved = Rules.load(data / "variants" / "raven-9.toml")
    assert user.game.rules == saved == expected and saved.name == 'Raven "9"/..'
    user = start()
    user.click("Invent")
    user.press("left", "left", "2", "return")
    user.click("Back", "Save", "Another name", "Cancel", "Back", "Discard")
    assert user.screen.rules == Rules.load(data / "variants" / "raven-9.toml") == expected


def test_closing_the_window_keeps_a_variant_beside_its_namesake(start, data):
    for square in ("c1", "b1"):
        user = start()
        user.click("Invent", square)
        user.quit()
    assert len({Rules.load(path) for path in (data / "variants").iterdir()}) == 2


def test_a_verdict_and_a_repair_are_shown_and_the_repair_is_taken(start, monkeypatch):
    class InProcess:
        failure, share, finding = "", 0.5, None

        def __init__(self, study, rules):
            self.study, self.rules = study, rules

        def follow(self):
            return True

        def close(self):
            closed.append(self)

    def finish():
        running = user.screen.fairness.running
        running.finding = running.study(running.rules)
        user.settle()

    mended, closed = Rules.load("brandubh").replace(layout="gwyddbwyll"), []
    monkeypatch.setattr(fairness, "Running", InProcess)
    studies = Studies(
        lambda rules: Finding("One-sided", "", False, 0.9, (0.8, 1), 50),
        lambda rules: Finding("A change", "", True, 0.5, (0.4, 0.6), 50, mended, ["Move them"]),
    )
    user = start(studies=studies)
    user.click("Invent", "Fairness", "Is it fair?")
    finish()
    before = user.picture()[:400]
    assert user.screen.fairness.finding.headline == "One-sided"
    user.click("Make it fair")
    finish()
    assert (user.picture()[:400] != before).any() and not user.screen.draft.changed
    user.click("Make it fair")  # which has become "Use this change"
    assert user.screen.draft.check.rules == mended and user.screen.fairness.finding.fair
    user.click("Is it fair?", "Undo")
    assert user.screen.fairness.running is None and len(closed) == 3


def test_a_study_that_fails_says_why_and_leaves_no_process(until):
    running = Running(divmod, Rules.load("brandubh"))
    until(lambda: running.failure, running.follow)
    running.close()
    assert "divmod" in running.failure and not multiprocessing.active_children()
