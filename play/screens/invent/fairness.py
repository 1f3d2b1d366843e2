"""The editor's two questions: is it fair, and what would make it so?"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from pygame import FRect

from play.screens.base import Host
from play.state import wording
from play.state.invent.draft import Draft
from play.state.invent.study import Finding, Running, Study
from play.ui import theme
from play.ui.canvas import LEADING, columns
from play.ui.controls import Page
from play.ui.theme import row
from tafl_env import Rules

JUDGE, MEND = "Is it fair?", "Make it fair"
_DOING = {JUDGE: "Playing games…", MEND: "Trying changes…"}
_ABOUT = (
    "The computer plays the variant against itself, to see whether either side has the better of"
    " it. Make it fair looks for a small change that evens it, which takes a few minutes."
)
_ADOPTED = "Undo takes the change back. Is it fair? puts it to a test of its own."
_ELSEWHERE = "The studies come with the command. Start the client as: tafl play"


class Fairness:
    def __init__(self, app: Host, draft: Callable[[], Draft]) -> None:
        self.app, self._draft = app, draft
        self.running: Running | None = None
        self._asked = JUDGE
        self._findings: dict[Rules, Finding] = {}

    @property
    def finding(self) -> Finding | None:
        rules = self._draft().check.rules
        return self._findings.get(rules) if rules else None

    @property
    def proposal(self) -> Rules | None:
        return self.finding.proposal if self.finding and not self.running else None

    def update(self) -> bool:
        if not (running := self.running):
            return False
        news = running.follow()
        if running.finding:
            self._findings[running.rules] = running.finding
            self.app.sound("call")
        elif running.failure:
            self.app.notify(f"The study failed: {running.failure}")
        if running.finding or running.failure or running.rules != self._draft().check.rules:
            self.stop()
        return news or not self.running

    def stop(self) -> None:
        if self.running:
            self.running.close()
        self.running = None

    def draw(self, page: Page, top: float) -> None:
        rules, studies, finding = self._draft().check.rules, self.app.studies, self.finding
        first, second = columns(row(top, 46), 2)
        box = row(top + 54, 324)
        page.plate(box)
        inner = box.inflate(-32, -24)
        if self.proposal:
            page.button("Keep mine", first, partial(self._findings.pop, rules))
            page.button("Use this change", second, self._adopt, key=MEND, primary=True)
        else:
            judge = mend = None
            if studies and rules and not self.running:
                judge = partial(self._start, studies.judge, rules, JUDGE)
                mend = partial(self._start, studies.mend, rules, MEND)
            unfair = bool(finding and finding.fair is False)
            idle = "idle" * bool(self.running)  # Stop has their key, and so keeps the focus
            page.button(JUDGE, first, judge, key=idle, primary=not finding)
            page.button(MEND, second, mend, key=idle, primary=unfair)
        if self.running:
            self._draw_progress(page, inner, self.running.share)
        elif finding:
            self._draw_finding(page, inner, finding)
        else:
            page.paragraph(_ABOUT if studies else _ELSEWHERE, inner, 16, theme.MUTED)

    def _draw_progress(self, page: Page, box: FRect, share: float) -> None:
        line = FRect(box.topleft, (box.w, 30))
        page.text(_DOING[self._asked], line, 21, bold=True)
        page.text(f"{share:.0%}", line, 17, theme.GOLD, "right")
        page.bar(FRect(box.x, box.y + 44, box.w, 16), share, theme.GOLD)
        text = "You can look at the rules meanwhile. A change to the variant stops the study."
        page.paragraph(text, FRect(box.x, box.y + 76, box.w, 70), 16, theme.MUTED)
        page.button("Stop", FRect(box.x, box.bottom - 44, box.w, 44), self.stop, key=self._asked)

    def _draw_finding(self, page: Page, box: FRect, finding: Finding) -> None:
        colour = {True: theme.GOOD, False: theme.ALARM, None: theme.GOLD}[finding.fair]
        page.text(finding.headline, FRect(box.topleft, (box.w, 30)), 21, colour, bold=True)
        score, (low, high) = finding.defenders_score, finding.interval
        labels, bar = FRect(box.x, box.y + 34, box.w, 20), FRect(box.x, box.y + 57, box.w, 16)
        page.text(f"Defenders {score:.0%}", labels, 14, theme.MUTED)
        page.text(wording.counted(finding.games, "game"), labels, 14, theme.FAINT, "centre")
        page.text(f"Attackers {1 - round(score, 2):.0%}", labels, 14, theme.MUTED, "right")
        page.bar(bar, score, theme.PALE, theme.DARK)
        page.bar(FRect(bar.centerx - 1, bar.y - 3, 2, bar.h + 6), 1, theme.GOLD)
        page.bar(FRect(bar.x + low * bar.w, bar.bottom + 4, (high - low) * bar.w, 3), 1, colour)
        rest = FRect(box.x, box.y + 92, box.w, box.h - 88)
        if changes := " ".join(f"{change.rstrip('.')}." for change in finding.changes):
            height = min(len(page.wrap(changes, box.w, 17)), 4) * 17 * LEADING + 1
            page.paragraph(changes, FRect(rest.topleft, (rest.w, height)), 17, theme.GOLD)
            rest = FRect(rest.x, rest.y + height + 8, rest.w, rest.h - height - 8)
        page.paragraph(finding.words, rest, 16)

    def _start(self, study: Study, rules: Rules, asked: str) -> None:
        self.running, self._asked = Running(study, rules), asked

    def _adopt(self) -> None:
        draft = self._draft()
        assert draft.check.rules
        finding = self._findings[draft.check.rules]
        assert finding.proposal
        self._findings[finding.proposal] = replace(
            finding, headline="After the change", words=_ADOPTED, proposal=None
        )
        draft.adopt(finding.proposal)
