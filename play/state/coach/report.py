"""`Report`: the analyst's verdict on each move of a game, as it comes in."""

from collections import Counter
from functools import partial
from itertools import pairwise

from agents.analysis import Analyst, MoveReview
from agents.analysis.chances import Ratings
from play.state.thinker import Thinker
from tafl_env import Game, Side, engine
from tafl_env.inputs.missing import describe

_EVEN = 0.5
_LOSING = 0.35
_GRAVE = ("?", "??")


def _drop(review: MoveReview) -> float:
    return review.chance - review.chance_after


def _for_defenders(side: Side, chance: float) -> float:
    return chance if side is Side.DEFENDERS else 1 - chance


class Report:
    def __init__(self, game: Game, spec: str | None = None, ratings: Ratings | None = None) -> None:
        self.reviews: list[MoveReview] = []  # by ply
        self.done = False
        self.failure = ""
        self._game, self._ratings = game.copy(), ratings
        self._loser = game.outcome and game.outcome.winner and game.outcome.winner.opponent
        self._found: list[MoveReview] = []  # the other thread adds to it
        self._thinker = Thinker(partial(Analyst, game.rules, spec))
        self._answer = self._thinker.ask(self._review)

    def follow(self) -> bool:
        """Take in what has been found, and say whether there was anything."""
        if self.done:
            return False
        self.done, known = self._answer.done(), len(self.reviews)
        self.reviews += self._found[known:]
        if self.done:
            error = self._answer.exception()
            self.failure = describe(error) if error else ""
            self._thinker.close()
        return self.done or len(self.reviews) > known

    def close(self) -> None:
        self.done = True
        self._thinker.close()

    def at(self, ply: int) -> MoveReview | None:
        """The review of the move that was made after `ply` others, if it has come."""
        return self.reviews[ply] if 0 <= ply < len(self.reviews) else None

    def chances(self) -> list[float]:
        """The defenders' chance in each position that has been judged, from the start."""
        chances = [_for_defenders(review.side, review.chance) for review in self.reviews]
        return chances + [_for_defenders(r.side, r.chance_after) for r in self.reviews[-1:]]

    def marks(self, side: Side) -> Counter[str]:
        return Counter(r.mark for r in self.reviews if r.side is side and r.mark)

    def turning_point(self) -> MoveReview | None:
        """The loser's costliest mistake, of those after which the game was never even again.

        Where the game only slipped away, it is the move that allowed a forced win.
        Where there is none such either, or no loser, it is the costliest of all.
        """
        if not self.done:
            return None
        loser = self._loser
        own = [review for review in self.reviews if loser in (None, review.side)]
        last_even = max((r.ply for r in own if loser and r.chance >= _EVEN), default=0)
        marked = [review for review in own if review.mark]
        final = [review for review in marked if review.ply >= last_even]
        if not any(review.mark in _GRAVE for review in final) and (last := self.last_chance()):
            return last
        on_board = loser and not engine.declared(self._game)
        worse = [r for r in own if on_board and r.best != r.move and _drop(r) > 0]
        return max(final or marked or worse, key=_drop, default=None)

    def last_chance(self) -> MoveReview | None:
        """The loser's last move that allowed a proved win, where a better one was found."""
        allowing = (
            review
            for review, reply in pairwise(self.reviews)
            if review.side is self._loser
            and reply.line.winner is reply.side
            and review.line.winner is not reply.side
            and review.best != review.move
        )
        return max(allowing, key=lambda review: review.ply, default=None)

    def lost_by(self, review: MoveReview) -> bool:
        """Whether this move threw away a fair chance, in a game that its side then lost."""
        grave = review.mark in _GRAVE and review.chance_after <= _LOSING
        fatal = bool(review.mark) and review is self.last_chance()
        return review.side is self._loser and (grave or fatal) and review is self.turning_point()

    def mistakes(self, side: Side | None = None) -> list[int]:
        """The plies of the marked moves and the turning point: `side`'s, if it has any."""
        turn = self.turning_point()
        found = [review for review in self.reviews if review.mark or review is turn]
        return [review.ply for review in [r for r in found if r.side is side] or found]

    def _review(self, analyst: Analyst) -> None:
        for review in analyst.review(self._game, self._ratings):
            if self.done:
                break
            self._found.append(review)
