"""`Examiner`: proves a position to be a puzzle, plays its defence, and judges a solver's moves."""

import threading
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from itertools import islice

from agents.analysis.puzzles.puzzle import Puzzle, Verdict, theme_of_win
from agents.human import HIGHEST_ELO, Predictor
from agents.prover.prover import UNLIMITED, Answer, Prover
from agents.prover.solver import wins_in
from tafl_env import Game, Move, Rules, Side

DEFENCE_PLIES = 6  # within which every move but the only defence loses
_FOUND_BY = (0.6, 0.35, 0.15, 0.05)  # below each share of people who solve it, a grade harder

_SPOTTING_NODES = 1200  # to see a win in a position of a game
_WINNING_NODES = 60_000  # to see it afresh
_GLANCE, _LONG_LOOK = (4, 20_000), (30, 400_000)  # plies more, and nodes, to see a slower win
_PROOF_NODES = 1_000_000  # to prove that no other move is as quick
_REPLIES = 12  # the likeliest that suit, among which one is chosen
_TABLE_MEGABYTES = 8


def _after(game: Game, move: Move) -> Game:
    after = game.copy()
    after.play(move)
    return after


class Examiner:
    """For one variant. Only `stop` may cross threads: it ends a call with `InterruptedError`."""

    def __init__(self, rules: Rules | str, should_stop: Callable[[], bool] = lambda: False) -> None:
        self.rules = Rules.load(rules)
        self._prover, self._people = Prover(self.rules, _TABLE_MEGABYTES), Predictor(self.rules)
        self._stopped = threading.Event()
        self._prover.should_stop = lambda: self._stopped.is_set() or should_stop()
        # On larger boards, that no other move wins so quickly is seldom proved for longer wins.
        self._longest = {5: 11, 7: 11, 9: 9}.get(self.rules.size, 7)

    def win_at(self, game: Game, themes: Collection[str]) -> Puzzle | None:
        """The puzzle, if one first move alone wins in the fewest plies, by one of the `themes`."""
        side, prover = game.turn, self._prover
        prover.aim(game, side, by_repetition=False)
        win = prover.ask(self._longest, _SPOTTING_NODES)
        if not win.won and self._may_be_shut_in(game):
            win = prover.ask(3, _WINNING_NODES)
        if win.plies < 3 or len(game.legal_moves()) == 1:
            return None
        while (quicker := prover.ask(win.plies - 1, _WINNING_NODES)).plies > 1:
            win = quicker
        if quicker.won or theme_of_win(game, prover.line(win.plies, False)) not in themes:
            return None
        if win.plies % 2 == 0 or self._finds_win(game, side, win.plies, _GLANCE, win.move):
            return None
        for plies, without in ((win.plies, win.move), (win.plies - 1, None)):
            if not self._ask(game, side, plies, _PROOF_NODES, without).failed:
                return None
        if self._finds_win(game, side, win.plies, _LONG_LOOK, win.move):
            return None
        solution = self._play_out(game, side, win.plies)
        theme = theme_of_win(game, solution)
        return self._graded(game, solution, theme) if theme in themes else None

    def defence_at(self, game: Game) -> Puzzle | None:
        """The puzzle, if every move but one loses, and not all of them at once."""
        enemy, passed = game.turn.opponent, Game(self.rules, game.position, game.turn.opponent)
        if passed.outcome or not self._ask(passed, enemy, DEFENCE_PLIES - 1, _SPOTTING_NODES).won:
            return None
        held = self.threat_to(game, DEFENCE_PLIES)
        if not (held.failed and held.move) or self._ask(game, enemy, 2, without=held.move).won:
            return None
        if not self._ask(game, enemy, DEFENCE_PLIES, _WINNING_NODES, held.move).won:
            return None
        if (after := _after(game, held.move)).outcome:
            return None
        looks = (game.turn, _GLANCE), (enemy, _LONG_LOOK)
        if any(self._finds_win(after, side, DEFENCE_PLIES, look) for side, look in looks):
            return None
        return self._graded(game, (held.move,), "defence")

    def threat_to(self, game: Game, plies: int) -> Answer:
        """Whether the side to move loses within `plies`, and if not, a move that holds."""
        return self._ask(game, game.turn.opponent, plies, _WINNING_NODES)

    def judge(self, puzzle: Puzzle, game: Game, move: Move | str) -> Verdict:
        """On `move` in `game`, which began at the puzzle's position. Any win in time is right."""
        self._stopped.clear()
        self._prover.make_room()
        (after := game.copy()).play(move)
        move, side, left = after.moves[-1], puzzle.turn, puzzle.plies - after.ply
        if puzzle.theme == "defence" and move == puzzle.solution[0]:
            return Verdict(True, (move,))
        if after.outcome:
            right = after.outcome.winner is side
            return Verdict(right, (move,), "" if right else f"That ends the game: {after.outcome}.")
        if left > 0 and self._ask(after, side, left).won:
            return Verdict(True, (move, *self._play_out(after, side, left)))
        nodes = UNLIMITED if puzzle.theme == "defence" else _WINNING_NODES
        if (loss := self._ask(after, side.opponent, DEFENCE_PLIES - 1, nodes)).won:
            line = self._play_out(after, side.opponent, loss.plies)
            text = f"It loses: the {side.opponent} play {line[0]}, and win in {wins_in(len(line))}."
            return Verdict(False, (move, *line), text)
        reply, slower = self._holding_reply(after, side, left)
        missed = f"the win in {wins_in(left + 1)}" if left else "the win at once"
        text = f"The {side.opponent} answer {reply}, and {missed} is gone."
        return Verdict(False, (move, reply), text + " A slower one is left." * slower)

    def stop(self) -> None:
        self._stopped.set()

    close = stop

    def _ask(
        self,
        game: Game,
        side: Side,
        plies: int,
        nodes: int = UNLIMITED,
        without: Move | None = None,
    ) -> Answer:
        self._prover.aim(game, side)
        answer = self._prover.ask(plies, nodes, without)
        if self._prover.should_stop():
            raise InterruptedError("the examiner was stopped")
        return answer

    def _finds_win(
        self, game: Game, side: Side, plies: int, look: tuple[int, int], without: Move | None = None
    ) -> bool:
        """Whether such a look finds a win, be it slower than `plies`."""
        self._prover.aim(game, side, by_repetition=False)
        return self._prover.ask(plies + look[0], look[1], without).won

    def _may_be_shut_in(self, game: Game) -> bool:
        """A fort takes more nodes to see than a run of threats."""
        on_edge = {*(game.king or ())} & {0, self.rules.size - 1}
        return bool(self.rules.exit_fort and on_edge and game.turn is Side.DEFENDERS)

    def _quickest(self, game: Game, side: Side, plies: int) -> Answer:
        """Of a position that `side` is known to win within `plies`."""
        win = self._ask(game, side, plies)
        while win.plies > 1 and (quicker := self._ask(game, side, win.plies - 1)).won:
            win = quicker
        return win

    def _replies(self, game: Game) -> Iterator[tuple[Move, Game]]:
        """Each move and where it leads, in the order in which people would think of them."""
        return ((move, _after(game, move)) for move in self._people.likelihoods(game))

    def _most_testing(self, game: Game, side: Side, plies: int) -> Move | None:
        """The likeliest of the longest defences to a win in `plies`, or the likeliest of those
        that leave a single answer."""
        longest = (
            (move, after)
            for move, after in self._replies(game)
            if not (after.outcome or (plies > 2 and self._ask(after, side, plies - 2).won))
        )
        likeliest = None
        for move, after in islice(longest, _REPLIES if plies > 2 else None):
            answer = self._ask(after, side, plies - 1).move
            if self._ask(after, side, plies - 1, _WINNING_NODES, answer).failed:
                return move
            likeliest = likeliest or move
        return likeliest

    def _play_out(self, game: Game, side: Side, plies: int) -> tuple[Move, ...]:
        """The quickest win to its end, against the most testing defence."""
        game, start = game.copy(), game.ply
        while not game.outcome:
            win = self._quickest(game, side, plies)
            assert win.move
            reply = game.turn is not side and self._most_testing(game, side, win.plies)
            game.play(reply or win.move)
            plies = win.plies - 1
        return tuple(game.moves[start:])

    def _holding_reply(self, game: Game, side: Side, left: int) -> tuple[Move, bool]:
        """The likeliest reply that stops a win in `left` plies, if it can be one that stops a
        slower win too. And whether a slower win is proved."""
        more, nodes = _GLANCE
        slower = self._ask(game, side, left + more, _WINNING_NODES).won

        def loses(after: Game, plies: int, nodes: int) -> bool:
            if after.outcome:
                return after.outcome.winner is side
            return plies > 0 and self._ask(after, side, plies, nodes).won

        holding = (pair for pair in self._replies(game) if not loses(pair[1], left - 1, UNLIMITED))
        tried = []
        for move, after in islice(holding, _REPLIES):
            if slower or not loses(after, left + more - 1, nodes):
                return move, slower
            tried.append(move)
        return [*tried, *game.legal_moves()][0], slower

    def _graded(self, game: Game, solution: tuple[Move, ...], theme: str) -> Puzzle:
        found_by = self._people.line_chance(game, solution)
        difficulty = 1 + sum(found_by < share for share in _FOUND_BY)
        rating = self._people.grade(game, solution)
        puzzle = Puzzle(game.position, game.turn, solution, difficulty, theme=theme)
        tempting = next(move for move in self._people.likelihoods(game) if move != solution[0])
        trap = self.judge(puzzle, game, tempting)
        return replace(puzzle, rating=rating if rating < HIGHEST_ELO else None, trap=trap)
