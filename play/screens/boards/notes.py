"""`Notes`: what a user does to an analysis, from a comment on a move to saving and sharing it."""

from collections.abc import Callable
from functools import partial

from pygame import FRect

from play.screens.base import Host
from play.screens.menus import sharing
from play.screens.menus.dialogs import Command, Dialog, Menu
from play.screens.menus.prompt import Prompt, ask_for_title
from play.state import wording
from play.state.coach.notebook import Notebook
from play.state.session import Saved
from play.ui.canvas import split
from play.ui.controls import Action, Page
from tafl_env import GameRecord

TOOLBAR_HEIGHT = 30
_LONGEST_COMMENT = 4000
_MARKS = {
    "!": "A good move",
    "!!": "A brilliant move",
    "!?": "An interesting move",
    "?!": "A doubtful move",
    "?": "A mistake",
    "??": "A blunder",
    "": "No mark",
}


class Notes:
    """`whole` gives the record with the review's notes. Saving replaces the file `saved`."""

    def __init__(
        self, app: Host, notebook: Notebook, whole: Callable[[], GameRecord], saved: Saved | None
    ) -> None:
        self.app, self.notebook, self._whole, self._saved = app, notebook, whole, saved
        self.browsing = False  # whether moves alone are too little to be worth keeping

    @property
    def unsaved(self) -> bool:
        return self.notebook.written or (self.notebook.grown and not self.browsing)

    def tools(self) -> dict[str, tuple[str, Action | None]]:
        """Each button of the toolbar, with its key and what it does here."""
        node = self.notebook.node
        return {
            "Comment": ("c", self._comment),
            "Mark": ("k", self._mark if node.parent else None),
            "Promote": ("t", None if node.is_main else self.notebook.promote),
            "Delete": ("delete", self._delete if node.parent else None),
            "Save": ("ctrl+s", self.save),
            "Share": ("ctrl+e", self._share),
        }

    def commands(self) -> list[Command]:
        notebook = self.notebook
        name = partial(ask_for_title, self.app, notebook.title, notebook.rename)
        main = Command("Make this the main line", "", partial(notebook.promote, True))
        return [
            *[main] * (not notebook.node.is_main),
            Command("Go to the next side line", "l", notebook.other_line),
            Command("Name the game…", "f2", name),
            Command("Copy the game", "ctrl+shift+c", self._copy),
        ]

    def draw(self, page: Page, box: FRect) -> None:
        tools = self.tools()
        places = split(box, *(len(label) + 3 for label in tools), gap=5)
        for (label, (_, action)), place in zip(tools.items(), places, strict=True):
            page.button(label, place, action, primary=label == "Save" and self.unsaved, size=14)

    def save(self) -> bool:
        if not (saved := self.app.store.save_notes(self._whole(), self._saved)):
            return False
        self._saved = saved
        self._settle()
        self.app.notify(f"Saved in Your games, as {saved.path}")
        return True

    def leave(self) -> None:
        """Close the screen, asking first if anything would be lost."""

        def discard() -> None:
            self._settle()
            self.app.pop()

        def keep() -> None:
            if self.save():
                self.app.pop()

        if self.unsaved:
            text = "It has lines or comments that are not saved. The game itself stays as it is."
            answers = {"Discard": discard, "Stay": None, "Save": keep}
            self.app.push(Dialog(self.app, "Keep the analysis?", text, answers))
        else:
            self.app.pop()

    def _settle(self) -> None:
        self.notebook.grown = self.notebook.written = False

    def _move(self) -> str:
        node = self.notebook.node
        number = f"{wording.move_number(node.ply)}{'.' if node.ply % 2 else '…'}"
        return f"{number} {node.move}" if node.move else "the game"

    def _comment(self) -> None:
        title, notebook = f"Comment on {self._move()}", self.notebook
        hint = "It is saved and shared with the game, and no review changes it."
        text, limit = notebook.node.comment, _LONGEST_COMMENT
        self.app.push(Prompt(self.app, title, hint, text, notebook.write, rows=6, limit=limit))

    def _mark(self) -> None:
        marks = [Command(text, m, partial(self.notebook.mark, m)) for m, text in _MARKS.items()]
        self.app.push(Menu(self.app, marks))

    def _delete(self) -> None:
        node = self.notebook.node
        if not (node.children or node.comment or node.is_main):
            self.notebook.delete()
            return
        text = f"{self._move()} goes, with every move and comment after it."
        answers = {"Keep it": None, "Yes, delete": self.notebook.delete}
        self.app.push(Dialog(self.app, "Delete from here?", text, answers))

    def _share(self) -> None:
        sharing.share(self.app, self._whole(), self.notebook.game)

    def _copy(self) -> None:
        sharing.copy_game(self.app, self.notebook.record())
