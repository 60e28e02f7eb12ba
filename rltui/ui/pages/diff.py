"""Configs side by side, best run first: which run is best, and what was different about it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from rich.cells import cell_len

from rltui.analysis.differences import Difference, comparable, differences, short_keys
from rltui.analysis.ranking import comparability
from rltui.analysis.scores import scores
from rltui.analysis.shortening import short_names
from rltui.analysis.wording import config_text, number
from rltui.model import Run
from rltui.ui.looks import STATES, best_first, plural, state_span, value_span
from rltui.ui.pages.config import full_text
from rltui.ui.pages.page import Page
from rltui.ui.pages.text import TextPage
from rltui.ui.rows import Row, Span, fit, paragraph, shorten, tint
from rltui.ui.scroll import Scroll, position

if TYPE_CHECKING:
    from rltui.ui.session import Session

NARROWEST, WIDEST = 14, 24  # a run's column, as far as its name and values decide how many fit
SAMPLE = 20  # runs whose values are measured for a key's width


@dataclass(frozen=True)
class _Compared:
    runs: list[Run]  # best first
    found: list[Difference]
    short: dict[str, str]


class DiffPage(Page):
    """A column for each run; or a row for each, where runs are many and keys are few, as in a sweep."""

    name = "diff"
    of_a_run = False

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._scroll = Scroll()
        self._across = 0  # columns scrolled out on the left
        self._by_run: bool | None = None  # settled when first drawn, so that no update turns the table over

    def _compared(self) -> _Compared:
        runs, costly = self.board.compared(), self.session.costly
        known = {run.key: run.name for run in runs}
        found = costly.get("differences", known, [run.config for run in runs], lambda: differences(runs))
        ranked = costly.get("best first", known, runs, lambda: best_first(runs))
        found = [one for one in found if self.finds(one.key)]
        found.sort(key=lambda one: (one.noise is not None, ranked[0].name not in one.values, -len(one.values)))
        return _Compared(ranked, found, short_keys([one.key for one in found]))

    def draw(self, width: int, height: int) -> list[Row]:
        compared = self._compared()
        runs, found = compared.runs, compared.found
        if len(runs) < 2:
            return [self.heading(width, "Differences"), [], *paragraph("Two runs are needed.", width, "muted")]
        if self._by_run is None:
            settings = [one for one in found if not one.noise]
            room = width - min(max(len(run.name) for run in runs), width // 3) - 18
            few_keys = sum(_needs(one, compared.short[one.key]) for one in settings) <= room
            self._by_run = few_keys and self._run_columns(compared, width)[1] < len(runs)
        bare = sum(not run.config for run in runs)
        said = comparability(runs) + [f"{plural(bare, 'run')} with no config."] * bool(bare)
        notes = [row for note in said for row in paragraph(note, width, "warning")][: height // 6]
        if not found and bare < len(runs):
            notes += paragraph("No key matches." if self.search else "No config key differs.", width, "muted")
        rows, across, down = (self._rows_of_runs if self._by_run else self._rows_of_keys)(
            compared, width, height - 1 - len(notes)
        )
        title = f"{plural(len(found), 'difference')} in {len(runs)} runs" + "; * unlike the best" * bool(found)
        return [self.heading(width, title, across, down), *rows, *notes]

    def _run_columns(self, compared: _Compared, width: int) -> tuple[int, int, int]:
        """The width of the keys, how many runs fit beside them, and the width of each."""
        first = max(10, min(max(map(len, compared.short.values()), default=0) + 4, width // 3))
        values = max([NARROWEST, *(_needs(one, "") for one in compared.found if not one.noise)])
        count = min(len(compared.runs), max(2, (width - first) // min(values, WIDEST)))
        wanted = max(values, *(len(run.name) + 2 for run in compared.runs))
        return first, count, max(4, min((width - first) // count, wanted))

    def _rows_of_keys(self, compared: _Compared, width: int, height: int) -> tuple[list[Row], str, str]:
        first, count, wide = self._run_columns(compared, width)
        self._across = max(0, min(self._across, len(compared.runs) - count))
        places = [0, *range(1 + self._across, self._across + count)]  # the best stays in view
        runs = [compared.runs[place] for place in places]
        labels = short_names(tuple(run.name for run in compared.runs), wide - 2)
        widths = [first] + [wide] * count
        rows = [
            _line([("", ""), *(_rank(compared.runs[place], place) for place in places)], widths),
            _line([("  run", "muted"), *((labels[run.name], "bold") for run in runs)], widths),
            _line([("  final", "muted"), *map(_final, runs)], widths),
            _line([("  status", "muted"), *(state_span(self._state(run)) for run in runs)], widths),
            [("─" * width, "border")],
        ][slice(None) if height >= 11 else slice(1, 3)]
        for at, run in enumerate(runs):
            self.zone(first + at * wide, 1, wide, len(rows), partial(self.session.open_run, run.key))
        shown = self._scroll.window(len(compared.found), height - len(rows))
        for index in shown:
            one = compared.found[index]
            title = ("  " + shorten(compared.short[one.key], first - 3), "muted" if one.noise else "")
            row = _line([title, *(_cell(one, run, runs[0], wide - 1) for run in runs)], widths)
            rows.append(self._pointed(row, index, 1 + len(rows), width))
        across = f"{count} runs in view" if count < len(compared.runs) else ""
        return rows, across, position(shown, len(compared.found))

    def _rows_of_runs(self, compared: _Compared, width: int, height: int) -> tuple[list[Row], str, str]:
        runs = compared.runs
        labels = short_names(tuple(run.name for run in runs), max(width // 3, 4))
        widths = [10 if width >= 60 else 6, max(map(cell_len, labels.values())) + 1, 2, 8]
        self._across = max(0, min(self._across, len(compared.found) - 1))
        keys: list[Difference] = []
        for one in compared.found[self._across :]:
            wide = min(_needs(one, compared.short[one.key]), WIDEST)
            if keys and sum(widths) + wide > width + 2:
                break
            keys.append(one)
            widths.append(wide)
        titles = ["", "run", "", "final", *(compared.short[one.key] for one in keys)]
        rows = [_line([(shorten(text, w - 1), "muted bold") for text, w in zip(titles, widths, strict=True)], widths)]
        shown = self._scroll.window(len(runs), height - 1)
        for place in shown:
            run = runs[place]
            rank, role = _rank(run, place)
            cells = [("  " + (rank if width >= 60 else rank.partition(" ")[0]), role), (labels[run.name], "")]
            cells += [STATES[self._state(run)], _final(run)]
            cells += [_cell(one, run, runs[0], wide - 1) for one, wide in zip(keys, widths[4:], strict=True)]
            rows.append(self._pointed(_line(cells, widths), place, 1 + len(rows), width))
        across = f"{plural(len(keys), 'key')} in view" if len(keys) < len(compared.found) else ""
        return rows, across, position(shown, len(runs))

    def _pointed(self, row: Row, index: int, y: int, width: int) -> Row:
        self.zone(0, y, width, 1, partial(self._click, index))
        if index != self._scroll.cursor:
            return row
        return tint(fit([("›", "accent"), (row[0][0][1:], row[0][1]), *row[1:]], width), "cursor")

    def _state(self, run: Run) -> str:
        return self.board.reports[run.key].status.state

    def hints(self) -> Sequence[str]:
        return "back", "left/right more", "open in full", "style turn", "groups", "overlay", "filter", "copy"

    def _click(self, index: int) -> None:
        if index == self._scroll.cursor:
            self.do_open()
        self._scroll.cursor = index

    def move(self, by: int) -> None:
        compared = self._compared()
        self._scroll.move(by, len(compared.runs if self._by_run else compared.found))

    def copied(self) -> str | None:
        """The values in the cursor's row, in full."""
        compared, at = self._compared(), self._scroll.cursor

        def text(one: Difference, run: Run) -> str:
            return full_text(one.values[run.name]) if run.name in one.values else "(not set)"

        if self._by_run and compared.runs[at:]:
            run = compared.runs[at]
            return "\n".join([run.name, *(f"{one.key}: {text(one, run)}" for one in compared.found)])
        if not self._by_run and compared.found[at:]:
            one = compared.found[at]
            return "\n".join([one.key, *(f"{run.name}: {text(one, run)}" for run in compared.runs)])
        return None

    def do_left(self) -> None:
        self._across = max(self._across - 1, 0)

    def do_right(self) -> None:
        self._across += 1

    def do_style(self) -> None:
        self._by_run, self._scroll, self._across = not self._by_run, Scroll(), 0

    def do_open(self) -> None:
        if text := self.copied():
            self.session.show(TextPage(self.session, "Values in full", text))

    def do_filter(self) -> None:
        self.ask_search("keys with", lambda: plural(len(self._compared().found), "key"))


def _line(cells: Sequence[Span], widths: Sequence[int]) -> Row:
    return [piece for cell, wide in zip(cells, widths, strict=True) for piece in [*fit([cell], wide - 1), (" ", "")]]


def _needs(difference: Difference, title: str) -> int:
    """The cells for a key's title and values, their mark and the gap."""
    values = list(difference.values.values())[:SAMPLE]
    return max(len(title), len("not set") + 2, *(cell_len(config_text(value)) + 2 for value in values)) + 2


def _rank(run: Run, place: int) -> Span:
    if not (result := scores(run)) or not math.isfinite(result.final):
        return "", ""
    return (f"#{place + 1}", "muted") if place else ("#1 best", "good bold")


def _final(run: Run) -> Span:
    return number(result.final if (result := scores(run)) else None), "bold"


def _cell(difference: Difference, run: Run, best: Run, width: int) -> Span:
    values = difference.values
    text, role = value_span(values[run.name]) if run.name in values else ("not set" if run.config else "?", "muted")
    own, its = ((one.name in values, comparable(values.get(one.name))) for one in (run, best))
    if difference.noise or not run.config:
        return shorten(text, width), "muted"
    return (shorten(text, width), role) if own == its else (shorten(text, width - 2) + " *", "warning bold")
