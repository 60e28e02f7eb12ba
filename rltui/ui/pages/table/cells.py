"""What the rows of the table of runs show: names, marks, figures and sparklines."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from rich.cells import cell_len

from rltui.analysis.runs import parted
from rltui.analysis.shortening import short_names
from rltui.charts.sparkline import sparkline
from rltui.model import Run
from rltui.ui.data.columns import CONFIG, FIXED, GAIN, Column, column
from rltui.ui.data.scales import Extent, shared_scales
from rltui.ui.data.state import has_unread
from rltui.ui.pages.table.against import differs, gain_cell
from rltui.ui.pages.table.fold_rows import fold_summary
from rltui.ui.parts.baseline import baseline_of
from rltui.ui.parts.context import Context
from rltui.ui.parts.list_page import Field
from rltui.ui.parts.panels import spark_row
from rltui.ui.rows import Row, Span, fit, shorten, width_of

INDENT = 2  # cells for each fold that a row is in
CURVE_EIGHTHS = 5  # of a row that a sparkline may fill; taller ones run into the row above


class Cells:
    def __init__(self, context: Context, sort: Callable[[str], None]) -> None:
        """`sort` is given the name of a column whose title is clicked."""
        self.context, self.run_list, self.state = context, context.run_list, context.state
        self._sort = sort
        self._short: dict[str, str] = {}  # each run's label as it fits, by its key
        self._title_width = 0  # of the folds' rows, unless a title needs more
        self._scales: dict[str, Extent] = {}  # by run key

    def stamp(self, item: str) -> object:
        run_list, line = self.run_list, self.run_list.lines[item]
        minute = self.context.clock() // 60  # as "today" becomes "yesterday"
        if line.fold:
            states = [
                (report.run, report.status.state) for report in map(run_list.reports.__getitem__, line.fold.names)
            ]
            return line, states, self._marks(item), minute, self._title_width
        report = run_list.reports[item]
        shared = self._short.get(item), self._scales.get(item), minute, self._place(item), baseline_of(self.context)
        return (
            report.run,
            report.status.state,
            report.status.left_seconds,
            self._marks(item),
            len(report.findings),
            report.standing,
            shared,
        )

    def _marks(self, item: str) -> Span:
        """Whether it is selected, or only some of its runs are, and whether it has news."""
        keys = self.run_list.runs_of(item)
        selected = sum(key in keys for key in self.state.selection)
        news = any(run.key in keys and has_unread(self.state, run) for run in self.run_list.eventful)
        return ("◆" if selected == len(keys) else "◇" if selected else " ") + ("•" if news else " "), "accent"

    def fold_row(self, item: str, width: int) -> Row | None:
        line = self.run_list.lines[item]
        if not line.fold:
            return None
        sign = " " * INDENT * line.depth + ("▾ " if line.is_open else "▸ ")
        title = [(sign, "accent"), (shorten(line.text, width // 2 - len(sign)), "bold")]
        room = max(self._title_width, width_of(title)) + 1
        return [self._marks(item), *fit(title, room), *fold_summary(self.run_list, line.fold, width - room - 2)]

    def names(self, width: int) -> Field[str]:
        most = width * 2 // 5 if width < 60 else width * 3 // 10 if width < 100 else width // 4
        run_list = self.run_list
        shared = run_list.outline.title + (run_list.outline.pattern or "*")
        title = "run" if shared == "*" else shared

        def fitted() -> tuple[int, int, dict[str, str]]:
            lines, short = run_list.lines, dict[str, str]()
            widths = {key: INDENT * line.depth + cell_len(line.text) for key, line in lines.items()}
            room = min(max((widths[key] for key in run_list.listed), default=0), most)
            spare = width // 2 if not run_list.listed else most if width >= 110 else most * 2 // 3  # for the title
            room = max(4, room, min(cell_len(title) + 1, spare))
            for keys in parted(run_list.listed, lambda key: lines[key].parent).values():
                indent = " " * INDENT * lines[keys[0]].depth
                found = short_names(tuple(lines[key].text for key in keys), max(room - len(indent), 4))
                short |= {key: indent + found[lines[key].text] for key in keys}
            closed = (widths[key] + 2 for key, line in lines.items() if line.fold and not line.is_open)
            return room, min(max([room, *closed]), width // 3), short

        room, self._title_width, self._short = self.context.frame_cache.get(
            "names", (run_list.lines, title, width), fitted
        )
        digits = len(str(len(self.run_list.keys))) + 1 if self.state.sort == "final" else 0

        def cell(key: str) -> Row:
            run = self.run_list.reports[key].run
            place = self._place(key).rjust(digits - 1).ljust(digits)
            role = "accent bold" if place.strip() == "1" else "muted"  # shows where a ranking begins
            style = "accent bold" if key == self.state.baseline else "muted" if run.hidden else ""
            return [self._marks(key), (place, role), (self._short[key], style)]

        header = "  " + ("# ".rjust(digits) if digits else "") + shorten(title, room - 1)
        return replace(self._field(replace(FIXED["name"], title=header, width=room + digits + 2)), cell=cell)

    def fields(self, columns: Sequence[Column]) -> list[Field[str]]:
        self._scales = {} if self.state.own_scales else self._shared_scales()
        return list(map(self._field, columns))

    def _field(self, one: Column) -> Field[str]:
        def cell(key: str) -> Row:
            report = self.run_list.reports[key]
            if one.name == "last written":  # only live runs' reports follow the clock
                return [one.cell(self.run_list.fresh(key))]
            if one.name == "sparkline":
                return spark_row(self._curve(report.run, one.width), "run0 soft")
            if one.name == GAIN:
                return [gain_cell(self.context, report.run)]
            if one.name.startswith(CONFIG) and (baseline := baseline_of(self.context)):
                text, role = one.cell(report)
                return (
                    [(f"{text}*", f"{role} bold")]
                    if differs(report.run, baseline, one.name.removeprefix(CONFIG))
                    else [(text, "muted")]
                )
            return [one.cell(report)]

        arrow = ("▼" if self.state.descending else "▲") if one.name == column(self.state.sort).name else ""
        title = shorten(one.title, one.width - len(arrow)) + arrow, "accent bold" if arrow else "muted bold"
        return Field([title], one.width, cell, one.right, partial(self._sort, one.name))

    def _shared_scales(self) -> dict[str, Extent]:
        run_list = self.run_list

        def make() -> dict[str, Extent]:
            return shared_scales([run_list.reports[key].run for key in run_list.keys], run_list.tasks)

        return self.context.frame_cache.get("scales", (run_list.keys, run_list.states), make)

    def _curve(self, run: Run, width: int) -> str:
        headline = run.metrics.get(run.primary or "")
        if headline is None or len(headline) < 2:
            return ""
        steps, values = self._scales.get(run.key, (None, None))
        ascii = self.context.ascii
        eighths = 8 if ascii else CURVE_EIGHTHS
        return sparkline(headline, width, ascii=ascii, span=steps, limits=values, eighths=eighths)[0]

    def _place(self, key: str) -> str:
        run = self.run_list.reports[key].run
        own = self.run_list.rivals.get(run)
        return str(own.places.get(run, "-")) if own and self.state.sort == "final" else ""
