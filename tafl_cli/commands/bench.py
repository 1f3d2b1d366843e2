from typing import Annotated

import typer

from tafl_cli.options import Changes, Json, Ray, Workers, load_rules, report

BOARDS = ["brandubh", "hnefatafl", "alea-evangelii"]
MAX_SECONDS = 600


def bench(
    variants: Annotated[
        list[str] | None, typer.Argument(help=f"Default: {', '.join(BOARDS)}.")
    ] = None,
    seconds: Annotated[
        float, typer.Option(help="For each figure; ten times this for each training run.")
    ] = 0.5,
    signature: Annotated[
        bool, typer.Option("--signature", help="Print only a fingerprint of the searches.")
    ] = False,
    workers: Workers = None,
    ray: Ray = None,
    changes: Changes = None,
    as_json: Json = False,
) -> None:
    """Measure the speed of the rules, searches, networks, environments and self-play."""
    from tafl_env import InputError

    if signature:
        from agents.signature import search_signatures

        parts = search_signatures()
        whole = "-".join(parts.values())
        report({"signature": whole, "searches": parts}, whole, as_json)
        return
    if not 0 < seconds <= MAX_SECONDS:
        raise InputError(f"--seconds must be above 0 and at most {MAX_SECONDS}, not {seconds}")
    boards = [load_rules(variant, changes) for variant in variants or BOARDS]

    from tqdm import tqdm

    from training.arena.versions import versions
    from training.benchmark import FIGURES, measure_speeds

    results = []
    for rules in boards:
        speeds = measure_speeds(rules, seconds, workers, ray)
        results.append(dict(iter(tqdm(speeds, rules.name, len(FIGURES), False, disable=None))))
    width = max(map(len, FIGURES.values()))
    lines = [f"{'A second':{width}}" + "".join(f"{rules.name[:15]:>16}" for rules in boards)]
    lines += [
        f"{label:{width}}" + "".join(f"{speeds[key]:16,.0f}" for speeds in results)
        for key, label in FIGURES.items()
    ]
    named = [{"variant": r.name, **speeds} for r, speeds in zip(boards, results, strict=True)]
    report({"results": named, "versions": versions()}, "\n".join(lines), as_json)
