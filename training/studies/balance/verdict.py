"""A study's figures in a designer's words."""

from collections.abc import Iterator, Sequence

from training.studies.balance.forecast import Forecast
from training.studies.balance.ladder import Rung, climb, differ
from training.studies.balance.material import Handicap, Worth
from training.studies.text import counted, left_out, percent, span

EVEN, UNCLEAR = "About even", "No clear favourite"
_NEAR = 0.10  # a score this near one half is about even
_ONE_SIDED = 0.35
_MANY_DRAWS = 0.3
_MANY_CUT_OFF = 0.05
_FEW_DISTINCT = 0.8


def leaning(rung: Rung) -> str:
    low, high = (end - 0.5 for end in rung.interval)
    if low >= -_NEAR and high <= _NEAR:
        return EVEN
    if low <= 0 <= high:
        return UNCLEAR
    side = "defenders" if low > 0 else "attackers"
    one_sided = abs(rung.defenders_score - 0.5) >= _ONE_SIDED
    return f"{'One-sided for' if one_sided else 'Favours'} the {side}"


def _cautions(top: Rung) -> Iterator[str]:
    if (share := top.draws / top.games) >= _MANY_DRAWS:
        yield f"{share:.0%} of those games are drawn."
    if (share := top.cut_off / top.games) >= _MANY_CUT_OFF:
        yield f"{share:.0%} were cut off as too long, and count half."
    if top.distinct_games < _FEW_DISTINCT * top.games:
        yield f"Only {top.distinct_games} of the {top.games} games were distinct."


def _trend(rungs: Sequence[Rung]) -> Iterator[str]:
    *lower, top = climb(rungs)
    if not lower:
        yield "One strength was tried, and the balance may be different at another."
    elif differ(lower[-1], top):
        yield (
            f"Between the next strongest they score {lower[-1].defenders_score:.0%}, so still"
            " better play may move the balance further."
        )
    else:
        yield "The next strongest players agree, as far as these games can tell."
    if (last := rungs[-1]).check and last is not top:
        yield (
            "The newly trained players are left out of this, since they score only"
            f" {last.check.score:.0%} against those: train them longer."
        )
    if last.seeds and last.seeds_disagree:
        scores = " and ".join(f"{seed.defenders_score:.0%}" for seed in last.seeds)
        yield f"Players that were trained apart disagree ({scores}), so their figure is unsure."
    if not any(rung.model or rung.seeds for rung in rungs):
        yield "No trained player took part, and weak attackers flatter the defenders."


def _material(handicap: Handicap, worth: Worth) -> Iterator[str]:
    low, high = handicap.tried
    if (extra := handicap.extra_attackers) is not None and handicap.interval:
        way, sign = ("more", 1) if extra >= 0 else ("fewer", -1)
        ends = span((sign * end for end in handicap.interval), "z.1f")
        yield f"With about {abs(extra):.1f} {way} attackers ({ends}), quick games would be even."
    elif handicap.beyond == "above":
        yield f"Even {counted(high, 'more attacker')} would not make quick games even."
    elif handicap.beyond == "below":
        yield f"Even {counted(-low, 'attacker')} fewer would not make quick games even."
    if worth.interval:
        ends = span(worth.interval, "z.1f")
        yield f"A defender is worth {worth.attackers:z.1f} attackers ({ends})."


def verdict(rungs: Sequence[Rung], handicap: Handicap | None, worth: Worth | None) -> str:
    top = climb(rungs)[-1]
    sentences = [
        f"{leaning(top)}: between the strongest players tried, the defenders score"
        f" {percent(top.defenders_score, top.interval)} in {counted(top.games, 'game')}.",
        *left_out(sum(rung.forfeits for rung in rungs)),
        *_cautions(top),
        *_trend(rungs),
        *(_material(handicap, worth) if handicap and worth else ()),
    ]
    return " ".join(sentences)


def describe_forecast(forecast: Forecast) -> str:
    text = (
        "Between people, the defenders should score about {:.0%}: nine times in ten, from {:.0%}"
        " to {:.0%}."
    ).format(forecast.defenders_score, *forecast.interval)
    if by_rating := [f"{at.defenders_score:.0%} at {at.elo}" for at in forecast.by_rating]:
        text += f" By the players' rating: {', '.join(by_rating)}."
    if forecast.beyond_fit:
        text += " No variant that people have played is this one-sided, so take that as a guess."
    return text
