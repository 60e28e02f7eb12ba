"""Configs side by side, best run first: which run is best, and what was different about it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from rich.cells import cell_len

from rltui.analysis import names
from rltui.analysis.differences import Difference, comparable, differences, short_keys
from rltui.analysis.ranking import comparability
from rltui.analysis.scores import scores
from rltui.analysis.wording import config_text, number
from rltui.model import Run
from rltui.ui.looks import best_first, plural, state_span, value_span
from rltui.ui.pages.config import full_text
from rltui.ui.pages.page import Page
from rltui.ui.pages.text import TextPage
from rltui.ui.rows import Row, Span, fit, paragraph, shorten, span, tint
from rltui.ui.scroll import Scroll, position

if TYPE_CHECKING:
    from rltui.ui.session import Session

NARROWEST, WIDEST = 12, 36  # a run's column


@dataclass(frozen=True)
class _Compared:
    runs: list[Run]  # best first
    found: list[Difference]
    notes: list[str]


class DiffPage(Page):
    name = "diff"
    of_a_run = False

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._scroll = Scroll()
        self._across = 0  # how many of the runs after the best are scrolled out on the left

    def _compared(self) -> _Compared:
        runs, costly = self.board.compared(), self.session.costly
        keys = {run.key for run in runs}
        found = costly.get("differences", keys, [run.config for run in runs], lambda: differences(runs))
        ranked = costly.get("best first", keys, runs, lambda: best_first(runs))
        bare = sum(not run.config for run in runs)
        notes = comparability(runs) + [f"{plural(bare, 'run')} with no config."] * bool(bare)
        return _Compared(ranked, [one for one in found if self.finds(one.key)], notes)

    def draw(self, width: int, height: int) -> list[Row]:
        compared = self._compared()
        if len(compared.runs) < 2:
            return [self.heading(width, "Differences"), [], *paragraph("Two runs are needed.", width, "muted")]
        best, *others = compared.runs
        short = short_keys([one.key for one in compared.found])
        first = max(10, min(max(map(len, short.values()), default=0) + 3, width // 3))
        settings = [one for one in compared.found if not one.noise][:height]
        needs = [len(run.name) for run in compared.runs]
        needs += [cell_len(config_text(value)) for one in settings for value in list(one.values.values())[:20]]
        count = min(len(compared.runs), max(2, (width - first) // (min(max(NARROWEST, *needs), WIDEST // 2 + 2) + 2)))
        wide = max(4, min((width - first) // count, max(NARROWEST, *needs) + 2))
        self._across = max(0, min(self._across, len(others) - count + 1))
        places = [0, *range(1 + self._across, self._across + count)]
        runs = [compared.runs[place] for place in places]
        labels = names.shorten([run.name for run in compared.runs], wide - 2)

        def line(title: Span, cells: Sequence[Row]) -> Row:
            return [*fit([title], first), *(piece for cell in cells for piece in [*fit(cell, wide - 1), (" ", "")])]

        finals = [result.final if (result := scores(run)) else None for run in runs]
        ranks = [[(f"#{place + 1}", "muted")] if place else [("#1 best", "good bold")] for place in places]
        top = [
            line(("", ""), ranks if finals[0] is not None and math.isfinite(finals[0]) else []),
            line(("  run", "muted"), [[(labels[place], "bold")] for place in places]),
            line(("  final", "muted"), [[(number(final), "bold")] for final in finals]),
            line(("  status", "muted"), [[state_span(self.board.reports[run.key].status.state)] for run in runs]),
            [("─" * width, "border")],
        ][slice(None) if height >= 12 else slice(1, 3)]
        for at, run in enumerate(runs):
            self.zone(first + at * wide, 1, wide, len(top), partial(self.session.open_run, run.key))
        notes = [row for note in compared.notes for row in paragraph(note, width, "warning")][: height // 6]
        rows: list[Row] = []
        shown = self._scroll.window(len(compared.found), height - 1 - len(top) - len(notes))
        for index in shown:
            one, here = compared.found[index], index == self._scroll.cursor
            title = ("› " if here else "  ") + shorten(short[one.key], first - 3), "muted" if one.noise else ""
            row = line(title, [_cell(one, run, best, wide - 1) for run in runs])
            self.zone(0, 1 + len(top) + len(rows), width, 1, partial(self._click, index))
            rows.append(tint(fit(row, width), "cursor") if here else row)
        nothing = "No key matches." if self.search else "No config key differs between these runs."
        across = f"{count} of {len(labels)} runs" if count < len(labels) else ""
        title_text = f"{plural(len(compared.found), 'difference')}; * unlike the best run"
        heading = self.heading(width, title_text, across, position(shown, len(compared.found)))
        return [heading, *top, *(rows or paragraph(nothing, width, "muted", 2)), *notes]

    def hints(self) -> Sequence[str]:
        return "back", "left/right more runs", "open full values", "filter", "overlay", "groups", "copy"

    def _click(self, index: int) -> None:
        if index == self._scroll.cursor:
            self.do_open()
        self._scroll.cursor = index

    def move(self, by: int) -> None:
        self._scroll.move(by, len(self._compared().found))

    def copied(self) -> str | None:
        compared = self._compared()
        for one in compared.found[self._scroll.cursor :][:1]:
            texts = {name: full_text(value) for name, value in one.values.items()}
            return "\n".join([one.key, *(f"{run.name}: {texts.get(run.name, '(not set)')}" for run in compared.runs)])
        return None

    def do_left(self) -> None:
        self._across = max(self._across - 1, 0)

    def do_right(self) -> None:
        self._across += 1

    def do_open(self) -> None:
        if text := self.copied():
            self.session.show(TextPage(self.session, "Values in full", text))

    def do_filter(self) -> None:
        self.ask_search("keys with", lambda: plural(len(self._compared().found), "key"))


def _cell(difference: Difference, run: Run, best: Run, width: int) -> Row:
    values = difference.values
    text, role = value_span(values[run.name]) if run.name in values else ("not set" if run.config else "?", "muted")
    same = (run.name in values, comparable(values.get(run.name))) == (
        best.name in values,
        comparable(values.get(best.name)),
    )
    if difference.noise or not run.config:
        return [span(shorten(text, width), "muted")]
    return [(shorten(text, width), role)] if same else [(shorten(text, width - 2) + " *", "warning bold")]
