"""Measures the human model: `python -m tools.people.measure moves|strength ...`."""

import argparse
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from statistics import fmean

import numpy as np

from agents.human import Human, Predictor
from agents.human.predictor import AT_ONCE, softmax
from agents.human.weights import SHIPPED_WEIGHTS, read_arrays
from tafl_env import Game, Rules, Side
from tools.people.games import Played, evenly, read_games, read_site
from training.arena.games import play_out
from training.stats.intervals import score_interval

_OPENING_PLIES, _MAX_PLIES = 10, 600


def first_choices(games: Sequence[Played], weights: Path) -> tuple[float, str]:
    """How often a move after the opening is the model's first choice, and more in words."""
    predictor, hits, parries = Predictor(games[0].rules, weights), [], []
    for game in games:
        for position, move in game.replay():
            if position["ply"] >= _OPENING_PLIES:
                opinion = predictor.opinion(position, [game.elo(position["turn"])])
                hits.append((game.number, float(opinion.codes[opinion.logits.argmax()] == move)))
                if 0 < (safe := opinion.values > -AT_ONCE).mean() < 0.5:
                    parries.append(
                        [safe @ (opinion.codes == move), softmax(opinion.logits[0]) @ safe]
                    )
    share, (low, high) = fmean(hit for _, hit in hits), score_interval(hits)
    people, model = np.mean(parries, axis=0) if parries else (np.nan, np.nan)
    return share, (
        f"{share:.1%} ({low:.1%} to {high:.1%}) of {len(hits)} moves in {len(games)} games."
        f" Of {len(parries)} threats people parried {people:.1%}, and it would {model:.1%}"
    )


def moves(source: Path, weights: Path, positions: int, variants: Sequence[str]) -> None:
    """In a variant that the model has seen, only the test games count."""
    site = read_site(source) if source.is_dir() else {source.stem: read_games(source)}
    seen, unseen = read_arrays(weights)[1]["variants"], []
    for name in variants or site:
        games = [game for game in site[name] if game.for_test or name not in seen]
        share, words = first_choices(evenly(games, positions), weights)
        unseen += [share] * (name not in seen)
        print(f"{name}{'' if name in seen else ', unseen'}: {words}", flush=True)
    if unseen:
        print(f"The mean of {len(unseen)} unseen variants: {fmean(unseen):.1%}")


def duel(rules: Rules, weaker: Human, stronger: Human, games: int) -> str:
    """The stronger's score from the start of the game, with each side in turn."""
    scores, sides = [], list(Side)
    for number in range(games):
        side = sides[number % 2]
        winner = play_out(Game(rules), {side: stronger, side.opponent: weaker}, _MAX_PLIES)[
            0
        ].winner
        scores.append(0.5 if winner is None else float(winner is side))
    low, high = score_interval(enumerate(scores))
    by_side = ", ".join(f"{side} {fmean(scores[place::2]):.2f}" for place, side in enumerate(sides))
    return f"{fmean(scores):.2f} ({low:.2f} to {high:.2f}; {by_side})"


def strength(variants: Sequence[str], weights: Path, ratings: Sequence[int], games: int) -> None:
    for rules in map(Rules.load, variants):
        for weaker, stronger in pairwise(Human(rules, n, elo=n, weights=weights) for n in ratings):
            score = duel(rules, weaker, stronger, games)
            print(f"{rules.name}, {stronger.elo} against {weaker.elo}: {score}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--weights", type=Path, default=SHIPPED_WEIGHTS)
    jobs = parser.add_subparsers(required=True)
    job = jobs.add_parser("moves", help="how often it predicts people's moves")
    job.add_argument("source", type=Path, help="a folder with an index.csv, or a file of games")
    job.add_argument("variants", nargs="*")
    job.add_argument("--positions", type=int, default=10_000, help="of each variant at most")
    job.set_defaults(job=moves)
    job = jobs.add_parser("strength", help="each rating against the next")
    job.add_argument("variants", nargs="+")
    job.add_argument("--ratings", type=int, nargs="+", default=[1200, 1500, 1800, 2100])
    job.add_argument("--games", type=int, default=200)
    job.set_defaults(job=strength)
    arguments = vars(parser.parse_args())
    arguments.pop("job")(**arguments)


if __name__ == "__main__":
    main()
