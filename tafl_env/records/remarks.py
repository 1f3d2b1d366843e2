"""The text on a move: a mark, the user's own words, and a review's note, in that order."""

import re
from typing import NamedTuple

MARKS = ("!", "?", "!!", "??", "!?", "?!")  # in the order of PGN's $1 to $6
MARK_NAMES = {"?!": "slip", "?": "mistake", "??": "blunder"}  # those that a review gives

_MARK = re.compile(r"([!?]{1,2})(?: (?=.)|\Z)", re.DOTALL)
_NOTE = re.compile(
    r" ?\(Review( agrees)?: (Attackers \d{1,3}%, defenders \d{1,3}%(?:\. [^()]*+)?)\)"
)


def split_mark(text: str) -> tuple[str, str]:
    """The mark with which `text` begins, if any, and the rest."""
    found = _MARK.match(text)
    return (found[1], text[found.end() :]) if found else ("", text)


def joined(*parts: str) -> str:
    return " ".join(filter(None, parts))


class Remarks(NamedTuple):
    """As text, a review's mark stands in front only where the user has set none."""

    mark: str = ""
    comment: str = ""
    note: str = ""  # "Attackers 60%, defenders 40%", and perhaps ". Blunder: ..."

    @classmethod
    def parse(cls, text: str) -> "Remarks":
        if not (notes := list(_NOTE.finditer(text))):
            return cls(*split_mark(text))
        note = notes[-1]
        found = cls(*split_mark(text[: note.start()] + text[note.end() :]), note[2])
        is_the_reviews = found.mark == found.review_mark and not note[1]
        return found._replace(mark="") if is_the_reviews else found

    @property
    def review_mark(self) -> str:
        verdict = self.note.partition(". ")[2].lower()
        return next((mark for mark, name in MARK_NAMES.items() if verdict.startswith(name)), "")

    def __str__(self) -> str:
        mark, comment = (self.mark, self.comment) if self.mark else split_mark(self.comment)
        agrees = " agrees" if mark and mark == self.review_mark else ""
        note = self.note and f"(Review{agrees}: {self.note})"
        return joined(mark or self.review_mark, comment, note)
