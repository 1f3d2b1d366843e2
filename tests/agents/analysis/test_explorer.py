import json
from collections import Counter, defaultdict
from random import Random

import pytest

from agents.analysis import Explorer
from agents.analysis.openings import counts
from tafl_env import Game, GameRecord, IllegalMoveError, InputError, Move, Rules, Side
from tafl_env.rules.symmetry import transform_grid
from tools import openings

BRANDUBH = Rules.load("brandubh")
GAMES = """moves,winner
d2-e2 c4-c5 f4-f5,Black
d2-c2 e4-e5 b4-b5 d4-e4,White
f4-f5 c4-c5 d2-e2 d4-c4,Draw
d2-e2 d3-c3 e2-d2 c3-d3 d2-e2 d3-c3 e2-d2 c3-d3 d2-e2 c4-c5,Ongoing
d2-d7,Black
"""


def plain_key(game):
    return game.turn, min(transform_grid(game.board, s).tobytes() for s in game.rules.symmetries)


def random_records(rules, count):
    """Few choices a move, so that games meet."""
    random, records = Random(0), []
    for _ in range(count):
        game = Game(rules)
        while game.ply < 5 and not game.outcome:
            moves = game.legal_moves()
            game.play(random.choice([*moves[:2], *moves[-2:]]))
        game.resign(random.choice(list(Side)))
        records.append(GameRecord.from_game(game))
    return records


@pytest.mark.parametrize("layout", [BRANDUBH.layout, "/3t3/2t1t2/3T3/t1TKT1t/7/7/3t3/"])
def test_it_counts_as_a_plain_comparison_of_boards_does(layout):
    rules = BRANDUBH.replace(layout=layout)
    records, visits = random_records(rules, 60), defaultdict(dict)
    for index, record in enumerate(records):
        keys = [plain_key(record.to_game(ply)) for ply in range(len(record.moves) + 1)]
        for ply, (key, following) in enumerate(zip(keys, [*keys[1:], None], strict=True)):
            visits[key].setdefault(index, (ply, following))
    explorer = Explorer.from_records(rules, records)
    for game in (record.to_game(ply) for record in records[:8] for ply in range(6)):
        found, expected = explorer.ask(game), visits[plain_key(game)]
        assert found.reached == [(index, ply) for index, (ply, _) in expected.items()]
        wins = sum(records[index].result.winner is Side.DEFENDERS for index in expected)
        assert found.defenders_score == pytest.approx(wins / found.games)
        played, board = Counter(), Game(rules, game.position, game.turn)
        for each in found.moves:
            board.play(each.move)
            played[plain_key(board)] += each.games
            board.undo()
        assert played == Counter(following for _, following in expected.values() if following)


def test_the_command_merges_mirrors_and_transpositions_and_names_the_games(tafl, tmp_path):
    (path := tmp_path / "games.csv").write_text(GAMES)

    def ask(*options):
        return json.loads(tafl("explore", "brandubh", path, tmp_path, *options, "--json").out)

    assert ask()["moves"] == [{"move": "d2-e2", "games": 4, "defenders_score": 0.5}]
    found = ask("--moves", "1. d2-c2, e4e5 2. b4-b5")
    assert (found["games"], found["moves"]) == (
        3,
        [{"move": "d4-e4", "games": 2, "defenders_score": 0.75}],
    )
    assert [(game["game"], game["ply"]) for game in found["reached"]] == [(1, 3), (2, 3), (3, 3)]
    assert ask("--moves", "d2-e2 d3-c3")["moves"][0]["defenders_score"] is None
    assert ask("--turn", "defenders")["games"] == 0
    printed = tafl("explore", "brandubh", path, "--games", 1)
    assert "left out 1 of 5" in printed.err and "and 3 more" in printed.out
    assert "is illegal" in tafl("explore", "brandubh", path, "--moves", "d2-d7", status=2).err


def test_games_of_other_rules_are_not_counted_and_illegal_ones_are_refused():
    other = GameRecord(BRANDUBH.replace(king_range=1))
    explorer = Explorer.from_records(BRANDUBH, [other, GameRecord(BRANDUBH)])
    assert explorer.ask(Game(BRANDUBH)).reached == [(1, 0)]
    assert Explorer.from_records(BRANDUBH, []).ask(Game(BRANDUBH)).games == 0
    with pytest.raises(InputError, match="was made for"):
        explorer.ask(other.to_game())
    with pytest.raises(IllegalMoveError, match="move 1 of game 1"):
        Explorer.from_records(BRANDUBH, [GameRecord(BRANDUBH, moves=[Move.parse("d2-z2")])])


def test_counts_give_the_same_answers_as_their_games_where_enough_of_them_met():
    records = random_records(BRANDUBH, 60)
    whole = Explorer.from_records(BRANDUBH, records)
    counted = Explorer(BRANDUBH, openings.tally(whole.visits), "A credit")
    for game in (record.to_game(ply) for record in records[:5] for ply in range(6)):
        full, found = whole.ask(game), counted.ask(game)
        if full.games < counts.FEWEST_GAMES:
            assert found.games == 0
        else:
            assert (found.games, found.defenders_score) == (full.games, full.defenders_score)
            assert sorted(m.games for m in found.moves) == sorted(m.games for m in full.moves)


def test_the_shipped_counts_answer_at_once_with_their_credit(tafl):
    found = json.loads(tafl("explore", "copenhagen", "--json").out)
    assert found["games"] >= sum(move["games"] for move in found["moves"]) > 10_000
    assert "aagenielsen.dk" in found["credit"] and "differ" not in found["credit"]
    assert "differ from these in encirclement and repetition" in tafl("explore", "brandubh").out
    assert "no counts" in tafl("explore", "brandubh", "--set", "king_range=1", status=2).err
