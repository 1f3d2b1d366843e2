"""A study's figures in plain words."""

from collections.abc import Iterator, Mapping
from typing import Any

from training.studies.balance.comparisons import Finding
from training.studies.balance.ladder import Rung, climb, differ

_EVEN = 0.10  # a score this near one half is about even
_ONE_SIDED = 0.35
_MANY_DRAWS = 0.3
_MANY_CUT_OFF = 0.05
_FEW_DISTINCT = 0.8


def percent(rung: Mapping[str, Any], key: str = "defenders_score") -> str:
    return "{:.0%} ({:.0%} to {:.0%})".format(rung[key], *rung["interval"])


def leaning(rung: Rung) -> str:
    low, high = (end - 0.5 for end in rung["interval"])
    if low >= -_EVEN and high <= _EVEN:
        return "About even"
    if low <= 0 <= high:
        return "No clear favourite"
    side = "defenders" if low > 0 else "attackers"
    if abs(rung["defenders_score"] - 0.5) >= _ONE_SIDED:
        return f"One-sided for the {side}"
    return f"Favours the {side}"


def _trend(finding: Finding) -> Iterator[str]:
    *lower, top = climb(finding["rungs"])
    if not lower:
        yield "One strength was tried, and the balance may be different at another."
    elif differ(lower[-1], top):
        yield (
            f"The result has not settled: one rung lower, with {lower[-1]['agent']}, they score"
            f" {lower[-1]['defenders_score']:.0%}."
        )
    else:
        yield "The two strongest rungs agree, as far as these games can tell."
    last = finding["rungs"][-1]
    if "seeds" not in last:
        if not any("model" in rung for rung in finding["rungs"]):
            yield "No trained agent took part, and weak attackers flatter the defenders."
        return
    if last is not top:
        yield (
            f"The trained agents are left out of this, since they score only"
            f" {last['check']['score']:.0%} against {last['check']['opponent']}: train them longer."
        )
    if last["seeds_disagree"]:
        scores = " and ".join(f"{seed['defenders_score']:.0%}" for seed in last["seeds"])
        yield f"The seeds of training disagree ({scores}), so that rung has not settled."


def _cautions(top: Rung) -> Iterator[str]:
    if (share := top["draws"] / top["games"]) >= _MANY_DRAWS:
        yield f"{share:.0%} of its games are drawn."
    if (share := top["cut_off"] / top["games"]) >= _MANY_CUT_OFF:
        yield f"{share:.0%} were cut off by the ply limit, and count half."
    if top["distinct_games"] < _FEW_DISTINCT * top["games"]:
        yield f"Only {top['distinct_games']} of the {top['games']} games were distinct."


def describe_handicap(handicap: Mapping[str, Any]) -> str:
    if (extra := handicap["extra_attackers"]) is not None:
        return "{:+.1f} attackers ({:+.1f} to {:+.1f})".format(extra, *handicap["interval"])
    low, high = handicap["tried"]
    words = {"above": f"more than {high:+} attackers", "below": f"less than {low:+} attackers"}
    return words.get(handicap["beyond"], "not found in these games")


def describe_worth(worth: Mapping[str, Any]) -> str:
    if worth["attackers"] is None:
        return "not found in these games"
    return "{:.1f} attackers ({:.1f} to {:.1f})".format(worth["attackers"], *worth["interval"])


def describe_forecast(forecast: Mapping[str, Any]) -> str:
    text = (
        "Between people, the defenders should score about {:.0%}: nine times in ten, from {:.0%}"
        " to {:.0%}."
    ).format(forecast["defenders_score"], *forecast["interval"])
    if forecast["beyond_fit"]:
        text += " No variant in the fit is this one-sided, so take that as a guess."
    return text


def verdict(finding: Finding) -> str:
    top = climb(finding["rungs"])[-1]
    sentences = [
        f"{leaning(top)}: with {top['agent']} on both sides, the defenders score {percent(top)}.",
        *_cautions(top),
        *_trend(finding),
    ]
    if finding["handicap"]:
        sentences.append(f"Handicap for an even game: {describe_handicap(finding['handicap'])}.")
        sentences.append(f"A defender's worth: {describe_worth(finding['defender_worth'])}.")
    return " ".join(sentences)
