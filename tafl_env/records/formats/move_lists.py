"""Plain lists of moves: numbered turns, a game a line, or a game a paragraph."""

import re
from collections.abc import Callable, Iterator

from tafl_env.records.transcript import (
    COMMENT,
    MOVE_LIKE,
    TURN_NUMBER,
    Transcript,
    Word,
    continues_game,
)

_BULLET = re.compile(r"^[-*\u2022>]\s+")
_ROW = re.compile(r"^((?:[^{#\n]++|\{[^{}]*+\}|\{)*+).*", re.MULTILINE)  # up to a remark


def _bare(text: str) -> str:
    return COMMENT.sub(" ", text).strip()


def _paragraphs(text: str) -> Iterator[list[Word]]:
    """The runs of rows with moves or an ending. Blank lines and titles part them.

    A comment may make a row run over several lines. Above a paragraph, it joins the first row.
    """
    paragraph: list[Word] = []
    begun, number, above = False, 0, ""
    for row in _ROW.finditer(text):
        first, number = number + 1, number + 1 + row[0].count("\n")
        if row[0].lstrip("\ufeff").lstrip().startswith(("#", "```")):
            continue
        line = _BULLET.sub("", row[1].lstrip("\ufeff").strip())
        bare = _bare(line)
        if line and not bare and not paragraph:
            above += line
        elif MOVE_LIKE.search(bare) or (
            line and begun and (continues_game(bare) or (paragraph and not bare))
        ):
            paragraph.append(Word(above + line, first - above.count("\n")))
            begun, above = True, ""
        elif paragraph:
            yield paragraph
            paragraph = []
    if above:
        paragraph.append(Word(above, number))
    if paragraph and begun:
        yield paragraph


def _split(lines: list[Word], starts_game: Callable[[str], object]) -> list[Transcript]:
    games: list[Transcript] = []
    for text, line in lines:
        if not games or (starts_game(bare := _bare(text)) and MOVE_LIKE.search(bare)):
            games.append(Transcript(line))
        games[-1].add_moves(text, line)
    return games


def _games_in(lines: list[Word], is_legal: Callable[[Transcript], bool]) -> list[Transcript]:
    """The games in a paragraph of unnumbered moves: a game a line, or one game in all."""
    likely, other = _split(lines, lambda text: True), _split(lines, lambda text: False)
    if all(len(game.moves) <= 2 for game in likely):
        likely, other = other, likely
    if len(likely) != len(other) and all(map(is_legal, other)) and not all(map(is_legal, likely)):
        return other
    return likely


def scan(text: str, is_legal: Callable[[Transcript], bool]) -> Iterator[Transcript]:
    """`is_legal` settles where the games of an unnumbered list end."""
    paragraphs: list[list[Word]] = []
    for paragraph in _paragraphs(text):
        if paragraphs and not any(MOVE_LIKE.search(_bare(line.text)) for line in paragraph):
            paragraphs[-1] += paragraph  # an ending below a blank line
        else:
            paragraphs.append(paragraph)
    if paragraphs and TURN_NUMBER.match(_bare(paragraphs[0][0].text)):
        lines = [line for paragraph in paragraphs for line in paragraph]
        yield from _split(lines, re.compile(r"1[.):\s,;]").match)
    else:
        for paragraph in paragraphs:
            yield from _games_in(paragraph, is_legal)
