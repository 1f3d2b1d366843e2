"""The screen on which a variant is painted, given its rules, tried for fairness and saved."""

from functools import partial
from pathlib import Path

import numpy as np
import pygame
from pygame import FRect

from play.screens.base import Host
from play.screens.boards.painter import PIECES, Painter
from play.screens.invent.fairness import Fairness
from play.screens.invent.rule_list import RuleList
from play.screens.menus import choices
from play.screens.menus.dialogs import Dialog, Waiting
from play.screens.menus.help import Help
from play.screens.menus.prompt import Prompt
from play.screens.menus.seating import Seating
from play.state import wording
from play.state.invent.draft import CAMP, MIRRORS, SIZES, Brush, Draft
from play.state.position import piece_on
from play.state.store import free_file, plain_name
from play.ui import arrows, panels, theme
from play.ui.canvas import columns, split
from play.ui.controls import Action, Page
from play.ui.theme import row
from tafl_env import Game, Piece, Rules, Square, variant_names
from tafl_env.drawing.board import BoardArt
from tafl_env.rules.layouts import parse_board

TABS = ("Board", "Rules", "Fairness")
_ZONES = {"Throne": "throne", "Corner": "corners", "Camp": CAMP}
_BRUSHES: tuple[Brush, ...] = (*PIECES.values(), *_ZONES.values())
_TOP = 200


class Workshop(Painter):
    def __init__(self, app: Host, source: str, rules: Rules) -> None:
        super().__init__(app, rules.size)
        self.draft = Draft(rules, own=self._is_own(source, rules))
        self.brush: Brush = Piece.ATTACKER
        self.tab = TABS[0]
        self.rule_list = RuleList(app, lambda: self.draft)
        self.fairness = Fairness(app, lambda: self.draft)
        self._file: Path | None = None  # that was written here, and may be again without asking

    def tip(self) -> str:
        if self.has_board:
            return "1 to 7 choose a brush · Arrows and Enter paint · Tab goes to the buttons"
        return "Arrows and Enter choose · Ctrl+Z undoes · Ctrl+S saves · H shows the whole rules"

    def shortcuts(self) -> dict[str, Action]:
        brushes = enumerate(_BRUSHES, 1)
        keys: dict[str, Action] = {str(n): partial(self._take, brush) for n, brush in brushes}
        keys |= {"ctrl+z": self.draft.undo, "ctrl+s": self._save, "f2": self._ask_for_name}
        return keys | dict.fromkeys(("h", "f1"), self._help)

    def update(self) -> bool:
        self.rules = self.draft.check.rules or self.draft.look
        return self.fairness.update()

    def holds(self, square: Square) -> bool:
        return self.draft.holds(square, self.brush)

    def begin_stroke(self) -> None:
        self.draft.remember()

    def paint(self, square: Square, lay: bool) -> None:
        self.draft.paint(square, self.brush, lay)

    def leave(self) -> None:
        def discard() -> None:
            self.draft.mark_saved()
            self.app.pop()

        self._unless_unsaved(discard)

    def close(self) -> None:
        """If the window closes on a variant that was never saved, it is saved beside any other."""
        self.fairness.stop()
        if self.draft.changed and (rules := self.draft.check.rules):
            store = self.app.store
            store.save_variant(rules, free_file(store.variants, plain_name(rules.name), ".toml"))

    def draw(self, page: Page) -> None:
        draft, rules = self.draft, self.draft.check.rules
        proposal = self.fairness.proposal if self.tab == "Fairness" else None
        if proposal and rules:
            self._mark_changes(
                *self.draw_board(page, proposal, parse_board(proposal.layout)), rules, proposal
            )
        else:
            self.draw_board(page, draft.look, draft.board)
        panels.draw_heading(page, draft.name, "not saved" * draft.changed)
        self._draw_check(page)
        for tab, box in zip(TABS, columns(row(152, 40), len(TABS)), strict=True):
            page.button(tab, box, partial(self._open, tab), chosen=tab == self.tab)
        drawers = (self._draw_brushes, self.rule_list.draw, self.fairness.draw)
        drawers[TABS.index(self.tab)](page, _TOP)
        name, save, play = split(panels.UPPER_BUTTONS, 1, 1, 1.4)
        page.button("Name…", name, self._ask_for_name, key="Name")
        page.button("Save", save, self._save if rules else None)
        page.button("Play", play, partial(self._save, self._play) if rules else None, primary=True)
        undo, other, help_, back = split(panels.LOWER_BUTTONS, 1, 1.5, 1.5, 1)
        page.button("Undo", undo, draft.undo if draft.can_undo else None, size=15)
        choose = partial(self._unless_unsaved, self._choose_start)
        page.button("Start from…", other, choose, key="Start from", size=15)
        page.button("How it plays", help_, self._help if rules else None, size=15)
        page.button("Back", back, self.leave, size=15)

    def _draw_check(self, page: Page) -> None:
        (rules, note), box = self.draft.check, row(62, 82)
        colour = theme.ALARM if not rules else theme.GOLD if note else theme.GOOD
        page.plate(box, theme.PANEL, None if rules else colour, 2)
        line = FRect(box.x + 16, box.y + 7, box.w - 32, 26)
        page.text("Playable" if rules else "Not playable", line, 18, colour, bold=True)
        if rules and not note:
            attackers = wording.counted(self.draft.count(Piece.ATTACKER), "attacker")
            defenders = wording.counted(self.draft.count(Piece.DEFENDER), "defender")
            note = f"{attackers} against the king and {defenders}. The {rules.first} move first."
        page.paragraph(note, FRect(line.x, line.bottom, line.w, 44), 15)

    def _draw_brushes(self, page: Page, top: float) -> None:
        draft = self.draft
        caption, smaller, size, larger, clear = split(row(top + 4, 42), 1, 0.8, 1.3, 0.8, 1.5)
        panels.draw_caption(page, "Size", caption)
        page.text(wording.board_size(draft.look), size, 19, align="centre", bold=True)
        for key, box, to in (
            ("Smaller", smaller, draft.size - 2),
            ("Larger", larger, draft.size + 2),
        ):
            resize = partial(draft.resize, to) if to in SIZES else None
            page.button(key, box, resize, icon="back" if to < draft.size else "on")
        page.button("Clear", clear, draft.clear, size=16)
        panels.draw_caption(page, "Brush", row(top + 56, 22), "A second click takes it off")
        boxes = [*columns(row(top + 82, 56), 2), *columns(row(top + 146, 56), 2)]
        for (label, piece), box in zip(PIECES.items(), boxes, strict=True):
            detail = f"{draft.count(piece)} on the board" if piece else "or right-click"
            take, chosen = partial(self._take, piece), piece is self.brush
            page.button(label, box, take, piece=piece or None, detail=detail, chosen=chosen)
        for (label, zone), box in zip(_ZONES.items(), columns(row(top + 210, 42), 3), strict=True):
            page.button(label, box, partial(self._take, zone), chosen=zone == self.brush, size=16)
        panels.draw_caption(page, "Mirror", row(top + 264, 22), "Each stroke is repeated")
        for mirror, box in zip(MIRRORS, columns(row(top + 290, 42), len(MIRRORS)), strict=True):
            choose = partial(setattr, draft, "mirror", mirror)
            page.button(mirror, box, choose, chosen=mirror == draft.mirror, size=15)

    def _mark_changes(self, target: pygame.Surface, art: BoardArt, old: Rules, new: Rules) -> None:
        """A green ring is a piece or a special square that comes, and a red one one that goes."""
        before, after = parse_board(old.layout), parse_board(new.layout)
        if old.size != new.size:
            return
        for rank, file in np.argwhere(before != after).tolist():
            square = Square(file, rank)
            if not piece_on(after, square):
                art.piece(target, piece_on(before, square), art.centre(square), 0.35)
                art.mark(target, "taken", square)
            arrows.draw_ring(target, art, square, arrows.GREEN if after[rank, file] else arrows.RED)
        was, now = ({s for z in r.zones.values() for s in z.locate(r.size)} for r in (old, new))
        for square in was ^ now:
            arrows.draw_ring(target, art, square, arrows.GREEN if square in now else arrows.RED)

    def _open(self, tab: str) -> None:
        self.tab, self.has_board = tab, tab == TABS[0]
        self.focus = tab if self.app.keyboard else None

    def _take(self, brush: Brush) -> None:
        self._open(TABS[0])
        self.brush, self.focus = brush, None

    def _help(self) -> None:
        if rules := self.draft.check.rules:
            self.app.push(Help(self.app, rules))

    def _is_own(self, source: str, rules: Rules) -> bool:
        kept = Path(source).parent == self.app.store.variants
        return kept and plain_name(rules.name) not in ("", *variant_names())

    def _choose_start(self) -> None:
        def begin(source: str, rules: Rules) -> None:
            self.draft, self._file = Draft(rules, self._is_own(source, rules)), None

        def open_file(path: Path) -> None:
            self.app.push(Waiting(self.app, partial(Rules.load, path), partial(begin, str(path))))

        choices.choose_variant(self.app, begin, open_file)

    def _ask_for_name(self) -> None:
        hint = "It joins the list of boards under this name."
        self.app.push(
            Prompt(self.app, "Name the variant", hint, self.draft.name, self.draft.rename)
        )

    def _unless_unsaved(self, then: Action) -> None:
        if not self.draft.changed:
            then()
            return
        answers: dict[str, Action | None] = {"Discard": then, "Stay": None}
        answers |= {"Save": partial(self._save, then)} if self.draft.check.rules else {}
        text = f"{self.draft.name} has changes that are not saved."
        self.app.push(Dialog(self.app, "Keep the variant?", text, answers))

    def _save(self, then: Action | None = None) -> None:
        app, (rules, fault) = self.app, self.draft.check
        if not rules:
            app.notify(f"It cannot be saved yet. {fault}")
            return
        path = app.store.variants / f"{plain_name(rules.name)}.toml"

        def write() -> None:
            if app.store.save_variant(rules, path):
                self._file = path
                self.draft.mark_saved()
                app.choose_variant(str(path), rules)
                app.notify(f"Saved as {path}")
                if then:
                    then()

        if path != self._file and path.exists():
            answers = {"Replace it": write, "Another name": self._ask_for_name}
            app.push(
                Dialog(app, "Replace the variant?", f"You have a {path.name} already.", answers)
            )
        else:
            write()

    def _play(self) -> None:
        assert self.draft.check.rules
        self.app.push(Seating(self.app, Game(self.draft.check.rules), "editor"))
