"""The game logs that the referee of the University of Bologna's Tablut contest writes."""

import re
from collections.abc import Iterator

from tafl_env.records.transcript import Transcript, Word

VARIANT = "ashton"

_SIZE = 9
_EVENT = re.compile(
    r"Players:[^\S\n]++(?P<players>[^\n]*+)"
    r"|(?P<start>Inizio\spartita)"
    r"|Pawn\sfrom\s(?P<origin>\w++)\sto\s(?P<target>\w++)"
    r"|Stato:\s*+(?P<board>(?:[OBWKT]{9}\s++){9})-\s++(?P<turn>WW|BW|W|B|D(?![a-z]))"
    r"|^[ \t]*+(?P<warning>WARNING|AVVERTENZA):",
    re.MULTILINE,
)
_RESULTS = {"WW": "defenders", "BW": "attackers", "D": "draw"}


def recognises(text: str) -> bool:
    return "Stato:" in text and any(event["board"] for event in _EVENT.finditer(text))


def _captures(before: str, after: str, origin: str) -> str:
    """The pieces that the referee's boards show a move to take, as a move lists them."""
    pairs = enumerate(zip(before, after, strict=False))
    emptied = (divmod(place, _SIZE) for place, (old, new) in pairs if old in "BW" and new in "OT")
    squares = (f"{chr(ord('a') + file)}{rank + 1}" for rank, file in emptied)
    return "".join(f"x{square}" for square in squares if square != origin)


def scan(text: str) -> Iterator[Transcript]:
    """A move counts once a changed board follows. A refused one forfeits, unless play goes on."""
    game: Transcript | None = None
    line, end = 1, 0
    board, turn, offered = "", "W", None
    for event in _EVENT.finditer(text):
        line, end = line + text.count("\n", end, event.start()), event.start()
        opens = event["players"] is not None or (event["start"] and board)
        if game is None or opens:
            if game and board:
                yield game
            game = Transcript(line, lists_captures=True, variant=VARIANT)
            board, turn, offered = "", "W", None
        if event["players"]:
            names = re.split(r"\svs\s", event["players"], maxsplit=1)
            for side, name in zip(("defenders", "attackers"), names, strict=False):
                game.tags[side] = re.sub("^(White|Black):", "", name.strip()).strip()
        elif event["origin"] and "null" not in (event["origin"], event["target"]):
            offered = Word(f"{event['origin']}-{event['target']}".lower(), line)
        elif event["origin"] or (event["warning"] and offered):
            offered = None
            game.closing = ["white" if turn == "W" else "black", "forfeits"]
        elif event["board"]:
            before, board = board, "".join(event["board"].split())
            if offered and board != before:
                taken = _captures(before, board, offered.text.partition("-")[0])
                game.moves.append(Word(offered.text + taken, offered.line))
                game.closing = []
            elif offered and event["turn"] in _RESULTS:
                game.closing = ["forfeit"]
            offered, turn = None, event["turn"]
            game.results = [_RESULTS[turn]] if turn in _RESULTS else []
    if game and board:
        yield game
