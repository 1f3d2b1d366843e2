"""`tafl variants`."""

import textwrap
import warnings
from typing import Annotated

import typer

from tafl_cli.options import VARIANT_HELP, Changes, Json, load_rules, report

WIDTH = 88


def variants(
    variant: Annotated[str | None, typer.Argument(help=VARIANT_HELP, show_default=False)] = None,
    changes: Changes = None,
    as_json: Json = False,
) -> None:
    """List the variants, or those of a file, or show one's board and its rules in words."""
    from tafl_env import InputError, variant_names
    from tafl_env.rules.variant import variants_in

    several = [] if variant is None else variants_in(variant)
    if variant is not None and not (several and not changes):
        _show(variant, changes, as_json)
    elif changes:
        raise InputError("--set needs a variant to change, as in: tafl variants brandubh --set ...")
    else:
        _list(several or variant_names(), as_json)


def _list(names: list[str], as_json: bool) -> None:
    from agents.models import shipped_name
    from tafl_env import Rules, RulesError
    from tafl_env.inputs.settings import printable

    refused = {}
    trained = {}
    rows = [["VARIANT", "BOARD", "PIECES", "GOAL", "FIRST", "KING CAPTURE", "TRAINED"]]
    for name in names:
        try:
            rules = Rules.load(name)
        except RulesError as error:
            refused[name] = str(error)
            continue
        trained[name] = shipped_name(rules)
        board = f"{rules.size}x{rules.size}"
        pieces = f"{rules.layout.count('t')}:{rules.layout.count('T')}+K"
        rows.append(
            [name, board, pieces, rules.goal, rules.first, rules.king_capture, trained[name] or "-"]
        )
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    lines += [f"{name} cannot be played: {cause}" for name, cause in refused.items()]
    lines += [
        "",
        "TRAINED is the shipped model that the agent `trained` plays.",
        "`tafl variants NAME` shows one's board and rules.",
    ]
    data = {"variants": list(trained), "trained": trained, "refused": refused}
    report(data, printable("\n".join(lines)), as_json)


def _describe_model(name: str | None) -> str:
    from agents.models.choosing import GENERAL

    if name is None:
        return "`trained` has no shipped model for these rules; `tafl train` makes one."
    if name == GENERAL:
        return "`trained` plays the general model, which reads the rules as part of its input."
    return f"`trained` plays the {name} model, which was trained for exactly these rules."


def _show(variant: str, changes: list[str] | None, as_json: bool) -> None:
    from agents.models import shipped_name
    from tafl_env import Game, RulesError
    from tafl_env.rules.describe import describe_rules
    from tafl_env.rules.opentafl import write_as_played

    rules = load_rules(variant, changes)
    words, model = describe_rules(rules), shipped_name(rules)
    try:
        with warnings.catch_warnings(action="ignore"):  # the note below says more
            rules_string = rules.to_opentafl()
        note = f"OpenTafl rules string: {rules_string}"
    except RulesError as error:
        rules_string, note = None, f"{error}."
    nearest, lost = write_as_played(rules)
    if lost or nearest != rules_string:
        differs = f", which then differs in {', '.join(lost)}" if lost else ""
        note += f"\nThe nearest for OpenTafl 0.4.8.0b itself{differs}:\n{nearest}"
    parts = [
        f"{rules.name}\n{textwrap.fill(rules.description, WIDTH)}".strip(),
        f"{Game(rules)}\n\nt attacker   T defender   K king   + special square",
        "\n".join(
            textwrap.fill(w, WIDTH, initial_indent="- ", subsequent_indent="  ") for w in words
        ),
        _describe_model(model),
        f"Fingerprint: {rules.fingerprint}\n{note}",
    ]
    data = {
        "variants": [rules.name],
        "trained": {rules.name: model},
        "fingerprint": rules.fingerprint,
        "switches": rules.to_dict(),
        "rules": words,
        "opentafl": rules_string,
        "opentafl_as_played": {"rules": nearest, "differs_in": lost},
    }
    report(data, "\n\n".join(parts), as_json)
