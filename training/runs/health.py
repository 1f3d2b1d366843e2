"""Reads a run's figures, and says what is wrong with it. docs/curves.md gives each limit."""

from collections import defaultdict, deque
from collections.abc import Mapping
from statistics import fmean

from training.runs.progress import Progress
from training.runs.rating import stalled_sides

_RECENT = 3  # readings of each figure; a fault must show in them all
_SETTLED_STEPS = 250  # before which a healthy network looks sick too
_LONGEST_STEP = 0.06  # of the weights' own size; the default rate gives about 0.01
_LEAST_SPREAD = 0.03
_OVERFIT = 3.0  # times the error on seen games
_COLLAPSED_ENTROPY, _FAR_TARGET = 0.1, 1.0
_ONE_SIDED_PIECES = 2


class Health:
    def __init__(self) -> None:
        self._recent = defaultdict[str, deque[float]](lambda: deque(maxlen=_RECENT))

    def add(self, figures: Mapping[str, float]) -> None:
        for name, figure in figures.items():
            self._recent[name].append(figure)

    def faults(self, progress: Progress) -> dict[str, str]:
        """What to say of each fault, by its name. A cause hides the faults that it brings."""
        if progress.steps < _SETTLED_STEPS:
            return self._of_sides(progress)
        return self._of_steps() or self._of_network() or self._of_sides(progress)

    def _range(self, name: str) -> tuple[float, float]:
        """The lowest and the highest recent reading. Too few pass no comparison."""
        found = self._recent[name]
        return (min(found), max(found)) if len(found) == _RECENT else (float("nan"),) * 2

    def _of_steps(self) -> dict[str, str]:
        if not (step := self._range("learner/step_size")[0]) > _LONGEST_STEP:
            return {}
        return {
            "rate": f"the learning rate is too high: each step moves the weights by {step:.0%} of"
            " their size (learner/step_size), so they keep nothing, however low the loss is. Lower"
            " learner.learning_rate, and start again"
        }

    def _of_network(self) -> dict[str, str]:
        found = {}
        if self._range("unseen/value_spread")[1] < _LEAST_SPREAD:
            found["value"] = (
                "the network gives all positions nearly the same value (unseen/value_spread), so"
                " the search has nothing to go by. If one side wins every game, raise"
                " selfplay.handicap_share; if not, look at the network and at the loss"
            )
        if self._range("unseen/value_error")[0] > _OVERFIT * self._range("seen/value_error")[1]:
            unseen, seen = (fmean(self._recent[f"{k}/value_error"]) for k in ("unseen", "seen"))
            found["memory"] = (
                f"the network learns its games by heart: its value's error is {seen:.2g} on them"
                f" and {unseen:.2g} on unseen ones. Lower learner.reuse, raise learner.window or"
                " learner.weight_decay, or give it more games"
            )
        sure = self._range("unseen/policy_entropy")[1] < _COLLAPSED_ENTROPY
        if sure and self._range("unseen/policy_distance")[0] > _FAR_TARGET:
            found["policy"] = (
                "the policy has collapsed: it is sure of one move (unseen/policy_entropy), and that"
                " is not the search's (unseen/policy_distance). Look at the loss"
            )
        return found

    def _of_sides(self, progress: Progress) -> dict[str, str]:
        found = {}
        for side in stalled_sides(progress.ratings):
            needed = progress.handicap * (1 if side == "attackers" else -1)
            cause = (
                f"They need {needed:.1f} pieces for an even game, so the variant may be one-sided"
                if needed >= _ONE_SIDED_PIECES
                else "Self-play is even, so the opponents may be too strong for rating.budget"
            )
            found[side.value] = (
                f"the {side} lose to the fixed opponents, and are not improving. {cause};"
                " docs/curves.md lists what to try"
            )
        return found
