import csv
import json
import re
from types import SimpleNamespace

import pytest

from agents.base import ForfeitError
from agents.models import checksum, find_model
from agents.search.kind import Kind
from agents.simple import RandomAgent
from tafl_env import InputError, Rules, read_records
from tests.support import start_tafl, wait_until
from training import study_balance
from training.studies import games, trainees
from training.studies.balance.comparisons import against_people, ranking
from training.studies.balance.ladder import climb
from training.studies.players import player
from training.studies.quick import quick_verdict

QUICK = {"agents": ["random", "alphabeta:nodes=50"], "games": 12, "workers": 1}
LADDER_ONLY = {key: {"games": 0} for key in ("handicap", "forecast", "first_moves")}
HOSTILE = '=HYPERLINK("x"),<script>alert(1)</script>$\\a$'


def test_a_study_file_gives_a_table_json_csv_a_report_and_games(tafl, tmp_path):
    (tmp_path / "mine.toml").write_text(f"extends = 'brandubh'\nname = '{HOSTILE}'")
    text = """Title = "<b>Mine</b>"
        Variants = ["mine.toml", { Variant = "murray-7", human = 0.9 }]
        agents = "alphabeta:nodes=50"

        games = 12
        Forecast.games = 2
        first-moves = { games = 4 }
        [sweep]
        first = ["attackers", "defenders"]
        throne.hostile-empty = [[], ["all"]]
        [handicap]
        nodes = 50
    """
    (tmp_path / "study.toml").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    out = tmp_path / "out"
    command = ("balance", tmp_path / "study.toml", "--out", out, "--workers", 1)
    assert "first: attackers to defenders" in tafl(*command).out
    data = json.loads(tafl(*command, "--json").out)
    assert data["results"] == json.loads((out / "results.json").read_text())["results"]
    assert (len(data["results"]), len(data["ranking"]), len(data["effects"])) == (8, 8, 4)
    for variant in data["variants"]:
        low, high = variant["forecast"]["interval"]
        assert low < variant["forecast"]["defenders_score"] < high
    scores = [rung["defenders_score"] for rung in data["results"]]
    assert data["effects"][0]["effect"] == pytest.approx((sum(scores[2:4]) - sum(scores[:2])) / 2)
    for rung in data["results"]:
        assert (
            rung["defenders_wins"] + rung["draws"] + rung["attackers_wins"] + rung["cut_off"] == 12
        )
        assert rung["interval"][0] <= rung["defenders_score"] <= rung["interval"][1]
    with (out / "results.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    assert (
        rows[0]["variant"].startswith(f"'{HOSTILE}")
        and float(rows[7]["defenders_score"]) == scores[7]
    )
    report = (out / "report.html").read_text()
    assert "<script>alert" not in report and "<b>Mine" not in report and "&lt;script&gt;" in report
    assert (
        not re.search(r"\brungs?\b", report) and "alphabeta" not in data["variants"][0]["verdict"]
    )
    assert {link[:5] for link in re.findall('(?:src|href)="([^"]*)', report)} == {"data:"}
    for variant in data["variants"]:
        records = read_records(out / variant["samples"])
        assert len(records) == 4 and all(record.to_game().outcome for record in records)


def test_a_killed_study_resumes_to_the_result_of_any_number_of_workers(tmp_path):
    agents = ("--agent", "random", "--agent", "alphabeta:nodes=50")
    run = start_tafl("balance", "brandubh", *agents, "--games", 12, "--out", tmp_path / "a")
    wait_until(lambda: len(list(tmp_path.glob("a/played/*.json"))) > 1 or run.poll() is not None)
    run.kill()
    run.communicate()
    resumed, fresh = (study_balance("brandubh", out=tmp_path / name, **QUICK) for name in "ab")
    assert resumed.variants == fresh.variants


def test_games_on_file_are_not_played_again_unless_it_is_damaged(tmp_path, monkeypatch):
    played, play = [], games.play_games
    monkeypatch.setattr(games, "play_games", lambda *a: played.extend(a[2]) or play(*a))

    def study(count):
        played.clear()
        options = {"agents": ["easy"], "settings": LADDER_ONLY, "workers": 1}
        return study_balance("brandubh", games=count, out=tmp_path, **options).results

    first = study(6)
    assert study(9) != first and played == [6, 7, 8]
    assert study(6) == first and played == []
    for file in tmp_path.glob("played/*"):
        file.write_text('{"format": 1, "ro')
    assert study(6) == first and len(played) == 6


def test_games_cut_off_are_counted_apart_from_draws(tmp_path):
    result = study_balance("fetlar", out=tmp_path, settings=LADDER_ONLY | {"max_plies": 8}, **QUICK)
    assert (result.results[0]["cut_off"], result.results[0]["draws"]) == (12, 0)
    assert "cut off as too long" in result.variants[0]["verdict"]


def test_an_agent_is_trained_once_for_its_rules(tmp_path, monkeypatch):
    runs, train = [], trainees.train
    monkeypatch.setattr(trainees, "train", lambda *a, **k: runs.append(k["seed"]) or train(*a, **k))
    trained = {"minutes": 0.001, "config": "smoke", "nodes": 20, "check_games": 2}

    def study(rules):
        runs.clear()
        settings = LADDER_ONLY | {"trained": trained}
        return study_balance(rules, out=tmp_path, settings=settings, **QUICK).results[-1]

    rules = Rules.load("brandubh")
    rung = study(rules)
    assert runs == [0, 1] and (rung["games"], rung["check"]["games"]) == (24, 4)
    assert study(rules.replace(name="renamed"))["interval"] == rung["interval"] and runs == []
    trained["seeds"] = 1
    study(rules.replace(king_armed="no"))
    assert runs == [0]
    (tmp_path / "other.toml").write_text("extends = 'smoke'\nlearner.reuse = 1")
    trained |= {"config": str(tmp_path / "other.toml"), "seeds": 1}
    study(rules)
    assert runs == [0]


def test_a_sweep_in_few_distinct_games_is_called_one_sided(tmp_path):
    rules = Rules.load("brandubh").replace(layout="/7/7/3T3/3K3/3T3/7/3t3/")
    options = {"agents": ["alphabeta:depth=3"], "settings": LADDER_ONLY, "workers": 1}
    result = study_balance(rules, games=40, out=tmp_path, **options)
    (rung,) = result.results
    assert rung["defenders_wins"] == 40 and rung["distinct_openings"] < 5
    assert rung["interval"][0] > 0.88
    assert result.variants[0]["verdict"].startswith("One-sided for the defenders")


def test_a_shorter_training_that_is_added_later_is_no_copy_of_the_longer(tmp_path):
    def study(*minutes):
        trained = {"minutes": minutes, "config": "smoke", "nodes": 20, "seeds": 1}
        settings = LADDER_ONLY | {"trained": trained, "agents": [], "games": 2}
        rungs = study_balance("brandubh", out=tmp_path, settings=settings, workers=1).results
        return [rung.seeds[0].model for rung in rungs]

    (longer,) = study(0.01)
    both = study(0.01, 0.0001)
    assert both[0] != longer == both[1] and study(0.0001) == both[:1]
    assert len(list(tmp_path.glob("runs/*/seed-0"))) == 2


def test_one_model_plays_all_the_rules_that_are_compared(tmp_path):
    options = {"agents": ["trained:nodes=20"], "games": 2, "workers": 1, "out": tmp_path}
    brandubh = Rules.load("brandubh")
    own, general = (
        checksum(find_model(s, brandubh).weights) for s in ("shipped", "shipped:general")
    )
    assert study_balance(brandubh, settings=LADDER_ONLY, **options).results[0].model == own
    sweep = LADDER_ONLY | {"sweep": {"first": ["attackers", "defenders"]}}
    for variants, settings in (([brandubh], sweep), ([brandubh, "murray-7"], LADDER_ONLY)):
        assert study_balance(variants, settings=settings, **options).results[0].model == general


@pytest.mark.parametrize("agent", ["trained:nodes=20", "mcts:sims=8", "level:10"])
def test_players_value_a_draw_as_it_is_scored(agent):
    assert player(agent, Rules.load("copenhagen"), compares=False).model.style.draw_value == 0


def test_an_edited_agent_plays_again_and_its_old_games_are_kept(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def study(place, out):
        (tmp_path / "edited_agent.py").write_text(
            "class Mine:\n def __init__(self, rules, seed): ...\n"
            f" def choose(self, game): return game.legal_moves()[{place}]"
        )
        options = {"games": 6, "settings": LADDER_ONLY, "workers": 1, "out": out}
        return study_balance("brandubh", agents=["python:edited_agent:Mine"], **options).results

    first = study(0, "a")
    assert study(-1, "a") == study(-1, "b") != first
    assert len(list(tmp_path.glob("a/played/*"))) == len(list(tmp_path.glob("b/played/*"))) + 1


def test_forfeits_are_out_of_the_figures_and_said_beside_them(tmp_path, monkeypatch):
    choose, fragile = RandomAgent.choose, range(30, 1000)

    def crash(self, game):
        if game.ply in fragile:
            raise ForfeitError("it died")
        return choose(self, game)

    def study(out):
        settings = LADDER_ONLY | {"first_moves": {"games": 20}}
        options = {"agents": ["random"], "games": 20, "settings": settings, "workers": 1}
        return study_balance("brandubh", out=tmp_path / out, **options)

    monkeypatch.setattr(RandomAgent, "choose", crash)
    (rung,) = (result := study("some")).results
    assert 0 < rung.forfeits == 20 - rung.games and "forfeit" not in str(rung.endings)
    assert rung.defenders_score == (rung.defenders_wins + rung.draws / 2) / rung.games
    assert f"leave out {rung.forfeits} games" in result.variants[0].verdict
    fragile = range(1000)
    with pytest.raises(InputError, match="random forfeited every game: it died"):
        study("all")
    fragile = ()
    assert study("all").results[0].games == 20


def test_a_quiet_limit_that_a_player_cannot_know_is_lifted_in_the_name(tmp_path, monkeypatch):
    monkeypatch.setattr(Kind, "plays_by", lambda _, rules, __: rules.replace(quiet_limit=0))
    rules = Rules.load("brandubh").replace(quiet_limit=4, name="short")
    (found,) = study_balance(rules, out=tmp_path, settings=LADDER_ONLY, **QUICK).variants
    assert found.variant == "short (quiet_limit=0)" and "quiet" not in str(found.top.endings)


def test_a_changed_variant_is_named_apart_and_its_squares_are_marked(tafl, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    changes = ["layout=/3t3/3t3/3T3/ttTKTtt/3T3/3t3/2tt3/", *(f"{k}.games=0" for k in LADDER_ONLY)]
    words = ["--agent", "random", "--games", 2, "--workers", 1, *(f"--set={c}" for c in changes)]
    data = json.loads(tafl("balance", "brandubh", *words, "--json").out)
    (found,) = data["variants"]
    assert (found["variant"], found["changed_squares"]) == ("brandubh (layout changed)", ["c7"])
    assert "outlined" in (tmp_path / "studies/brandubh-layout-changed/report.html").read_text()


def test_a_quick_verdict_tells_its_progress_and_leaves_no_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shares = []
    found = quick_verdict(Rules.load("murray-7"), shares.append, games=8)
    assert found.fair is False and found.headline == "One-sided for the defenders"
    assert shares == sorted(shares) and shares[-1] == 1 and not list(tmp_path.iterdir())
    assert found.words.startswith("Between the strongest players tried")


def test_progress_can_cancel_a_study_which_keeps_its_games(tmp_path):
    def cancel(share):
        if share > 0.25:
            raise TimeoutError

    with pytest.raises(TimeoutError):
        study_balance("brandubh", out=tmp_path, settings=LADDER_ONLY, progress=cancel, **QUICK)
    (file,) = tmp_path.glob("played/*")
    assert len(json.loads(file.read_text())["rows"]) == 7


def test_escape_codes_in_a_name_do_not_reach_the_terminal(tafl, tmp_path):
    changes = ["name=a\x1b[31mb", *(f"{key}.games=0" for key in LADDER_ONLY)]
    words = ["--agent", "random", "--games", 2, "--workers", 1, *(f"--set={c}" for c in changes)]
    printed = tafl("balance", "brandubh", *words, "--out", tmp_path)
    assert "[31mb" in printed.out and "\x1b" not in printed.out + printed.err


def test_another_study_in_the_folder_keeps_the_earlier_results(tmp_path):
    options = {"games": 4, "settings": LADDER_ONLY, "workers": 1, "out": tmp_path}
    study_balance("brandubh", agents=["random"], **options)
    before = {name: (tmp_path / name).read_bytes() for name in ("results.json", "report.html")}
    study_balance("brandubh", agents=["random"], **options)
    assert not (tmp_path / "earlier").exists()
    study_balance("brandubh", agents=["easy"], **options)
    assert before == {name: (tmp_path / "earlier/1" / name).read_bytes() for name in before}
    assert len(list(tmp_path.glob("earlier/1/games/*.otg"))) == 1


def finding(name, score, handicap=0.0, human=None, draws=0):
    wins = {
        "defenders_wins": 100 * score - draws / 2,
        "attackers_wins": 100 - 100 * score - draws / 2,
    }
    top = SimpleNamespace(agent="a", player="a", defenders_score=score, games=100, **wins)
    extra = SimpleNamespace(extra_attackers=handicap)
    return SimpleNamespace(
        variant=name, rungs=[top], top=top, handicap=extra, human=human, forecast=None
    )


def test_the_handicap_ranks_variants_that_one_side_always_wins():
    findings = [finding("hopeless", 1, 9), finding("drawn", 0.5, draws=80)]
    findings += [finding("nearly", 1, 2), finding("fair", 0.55)]
    assert [row["variant"] for row in ranking(findings)] == ["fair", "drawn", "nearly", "hopeless"]


def test_scores_are_set_against_peoples():
    pairs = ((0.5, 0.4), (0.6, 0.6), (0.7, 0.5), (0.1, None))
    (row,) = against_people([finding("", ours, human=human) for ours, human in pairs])
    assert (row["mean_error"], row["rank_correlation"]) == pytest.approx((0.1, 0.5))


def test_trained_agents_that_lose_their_check_are_not_the_top_rung():
    classic = SimpleNamespace(seeds=None)
    lost, won = (SimpleNamespace(seeds=[1], check=SimpleNamespace(score=s)) for s in (0.4, 0.6))
    assert climb([classic, lost]) == [classic] and climb([classic, won]) == [classic, won]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("variants = ['brandub']", "did you mean"),
        ("variants = []", "from 1 to 512 variants, not 0"),
        ("varaints = ['tablut']\ngames = 5", "did you mean 'variants'"),
        ("variants = 'tablut'\ngames = 0", "games = 0"),
        ("variants = 'tablut'\nagents = ['hrad']", "did you mean 'hard'"),
        ("variants = 'tablut'\nsweep.first = 'attackers'", "two or more"),
        ("variants = 'tablut'\nsweep.goal = ['edge', 'sky']", "sweep of tablut with goal=sky"),
        (f"variants = 'tablut'\nsweep.quiet_limit = {list(range(600))}", "not 600"),
        ("variants = 'tablut'\ntrained = { minutes = 1, config = 'nope' }", "no recipe"),
        ("format = 2\nvariants = 'tablut'", "format 2"),
    ],
    ids=range(10),
)
def test_a_bad_study_is_refused_before_any_game(tmp_path, text, message):
    (tmp_path / "study.toml").write_text(text)
    with pytest.raises(InputError, match=message):
        study_balance(tmp_path / "study.toml", out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_folder_of_the_users_own_files_is_left_alone(tmp_path):
    (tmp_path / "results.csv").write_text("mine")
    with pytest.raises(InputError, match="would replace"):
        study_balance("brandubh", out=tmp_path, **QUICK)
