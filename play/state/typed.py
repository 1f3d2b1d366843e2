"""`Typed`: text that is being typed, with its caret. It needs no display."""

import re


class Typed:
    """What is there at first may be `selected`, so that typing replaces it."""

    def __init__(self, text: str, limit: int, lines: bool = False, selected: bool = False) -> None:
        self.text, self.caret, self.selected = text, len(text), selected and bool(text)
        self.limit = max(limit, len(text))
        self._lines = lines

    def insert(self, text: str) -> bool:
        """False, with nothing changed, if there is no room for `text`."""
        text = ("\n" if self._lines else " ").join(re.split(r"\r\n?|\n", text))
        text = "".join(c if c.isprintable() or c == "\n" else " " * c.isspace() for c in text)
        start, end = (0, len(self.text)) if self.selected else (self.caret, self.caret)
        if fits := len(self.text) - (end - start) + len(text) <= self.limit:
            self._replace(start, end, text)
        return fits

    def erase(self, step: int, word: bool = False) -> None:
        """Delete a letter or a word: the one before the caret if `step` is -1, or after it if 1."""
        ends = (0, len(self.text)) if self.selected else (self.caret, self.beside(step, word))
        self._replace(min(ends), max(ends), "")

    def beside(self, step: int, word: bool = False) -> int:
        """The place a letter or a word away from the caret."""
        ahead = self.text[self.caret :] if step > 0 else self.text[: self.caret][::-1]
        passed = re.match(r"\s*\S*" if word else r"[\s\S]?", ahead)
        return self.caret + step * (passed.end() if passed else 0)

    def move_to(self, caret: int) -> None:
        self.caret, self.selected = caret, False

    def _replace(self, start: int, end: int, text: str) -> None:
        self.text = self.text[:start] + text + self.text[end:]
        self.move_to(start + len(text))
