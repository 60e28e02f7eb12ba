"""The table of all runs. Only the rows in view are drawn."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from rich.cells import cell_len

from rltui.analysis.compare.rivals import lowest_is_best
from rltui.analysis.query import HINT, Completer
from rltui.charts.sparkline import sparkline
from rltui.model import Run
from rltui.present.sweeps import outlook
from rltui.ui.data.columns import CONFIG, FIXED, METRIC, Column, Extent, column, shared_scales
from rltui.ui.data.state import has_unread, toggle
from rltui.ui.looks import plural
from rltui.ui.pages.preview import no_runs, preview
from rltui.ui.pages.table_layout import lay_out, wanted_columns
from rltui.ui.parts.context import Context
from rltui.ui.parts.dialogs import Choice, Picker, Prompt
from rltui.ui.parts.list_page import Field, ListPage
from rltui.ui.parts.panels import spark_row
from rltui.ui.rows import Row, Span, fill, join, paragraph, shorten, span, spread
from rltui.vocabulary.config_keys import is_seed

REVEALED = 4  # config keys that are scrolled into view beside the best run
PREVIEW_FROM = 16  # rows that the page needs to show a preview
CURVE_EIGHTHS = 5  # of a row that a sparkline may fill; taller ones run into the row above


class TablePage(ListPage[str]):
    """Its items are run keys, and its cursor is the run list's current run."""

    name = "table"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._empty_top = 0  # how far the text for no run is scrolled
        self._overflows = False  # whether that text is longer than the screen
        self._reveal: tuple[str, ...] = ()  # columns to scroll to, as far as they fit
        self._short: dict[str, str] = {}  # each run's label as it fits, by its name
        self._scales: dict[str, Extent] = {}  # by run key

    def items(self) -> Sequence[str]:
        return self.run_list.keys

    def cursor_moved(self, item: str) -> None:
        self.run_list.current = item

    def stamp(self, item: str) -> object:
        report = self.run_list.reports[item]
        marks = item in self.state.selection, self.state.news_read.get(item), len(report.findings)
        minute = self.context.clock() // 60  # as "today" becomes "yesterday"
        shared = self._short.get(report.run.name), self._scales.get(item), minute, self._place(item)
        return report.run, report.status.state, report.status.left_seconds, marks, shared

    def draw(self, width: int, height: int) -> list[Row]:
        run_list = self.run_list
        if not run_list.reports:
            rows = no_runs(self.context, width)
            self._overflows = len(rows) > height
            self._empty_top = min(self._empty_top, max(len(rows) - height, 0))
            return rows[self._empty_top :]
        if run_list.current not in run_list.keys and run_list.keys:
            run_list.go_to(0)
        self.choose(run_list.current)
        below = (
            0 if height < PREVIEW_FROM or not run_list.keys else max(height // 3, height - 3 - len(run_list.reports))
        )
        room = max(height - 1 - below, 2)
        names, gap = self._names(width), 1 + (width >= 110)
        columns = lay_out(self.context, width - names.width - 2, gap, max(8, min(width // 8, 28)))
        self._scales = self._shared_scales() if self.state.shared_scale else {}
        self.reveal([index for index, one in enumerate(columns) if one.name in self._reveal])
        self._reveal = ()
        rows = self.table([names, *map(self._field, columns)], 0, width, room, gap=gap)
        for y, key in enumerate(self.in_view, 1):
            self.zone(0, y, 3, 1, partial(self._click_select, key))
        if not run_list.keys and not self.state.filter:
            rows += [[], *paragraph(f"All runs are hidden. {self.key('show_hidden')} shows them.", width, "muted", 3)]
        elif not run_list.keys:
            problem = run_list.query.problem(run_list.runs)
            rows += [[], *paragraph(f"No run matches.\n{problem or ''}", width, "warning", 3)]
            rows += paragraph(f"A filter takes {HINT}. {self.key('back')} clears it.", width, "muted", 3)
        rows = [*fill(rows, room), self._summary(self.position, width)]
        return rows + (preview(self.context, width, below) if below else [])

    def _names(self, width: int) -> Field[str]:
        most = width * 2 // 5 if width < 60 else width * 3 // 10 if width < 100 else width // 4

        def fitted() -> tuple[int, dict[str, str]]:
            room = max(4, min(max(map(cell_len, self.run_list.names)), most))
            return room, self.run_list.short_names(room)

        room, self._short = self.context.frame_cache.get("names", (self.run_list.labels, most), fitted)

        digits = len(str(len(self.run_list.keys))) + 1 if self.state.sort == "final" else 0

        def cell(key: str) -> Row:
            run = self.run_list.reports[key].run
            marks = ("◆" if key in self.state.selection else " ") + ("•" if has_unread(self.state, run) else " ")
            place = self._place(key).rjust(digits - 1).ljust(digits)
            role = "accent bold" if place.strip() == "1" else "muted"  # shows where a ranking begins
            return [(marks, "accent"), (place, role), (self._short[run.name], "muted" if run.hidden else "")]

        title = "  " + ("# ".rjust(digits) if digits else "") + "run"
        return replace(self._field(replace(FIXED["name"], title=title, width=room + digits + 2)), cell=cell)

    def _field(self, one: Column) -> Field[str]:
        def cell(key: str) -> Row:
            report = self.run_list.reports[key]
            if one.name == "last written":  # only live runs' reports follow the clock
                return [one.cell(self.run_list.fresh(key))]
            if one.name == "sparkline":
                return spark_row(self._curve(report.run, one.width), "run0 soft")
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
        if not (headline := run.metrics.get(run.primary or "")):
            return ""
        steps, values = self._scales.get(run.key, (None, None))
        ascii = self.context.ascii
        eighths = 8 if ascii else CURVE_EIGHTHS
        return sparkline(headline, width, ascii=ascii, span=steps, limits=values, eighths=eighths)[0]

    def _summary(self, place: str, width: int) -> Row:
        run_list, parts = self.run_list, list[Span]()
        if self.state.filter:
            parts += [
                span(f"/{self.state.filter}", "accent"),
                (f"{len(run_list.keys)} of {len(run_list.reports)} match", ""),
            ]
            parts += [span(f"left out {run_list.query.error}", "warning")] if run_list.query.error else []
        else:
            parts.append((plural(len(run_list.reports), "run"), "muted"))
        parts += self._about_rank()
        if files := len(run_list.update.snapshot.unread):
            parts.append((f"{plural(files, 'file')} of results not read ({self.key('reading')})", "warning"))
        if hidden := run_list.hidden:
            parts.append(
                (f"{hidden} hidden ({self.key('show_hidden')})", "accent" if run_list.shows_hidden else "muted")
            )
        if folded := len(run_list.false_starts):
            words = f"{plural(folded, 'false start')} ({self.key('show_hidden')})"
            parts.append((words, "accent" if run_list.shows_hidden else "muted"))
        if unread := sum(has_unread(self.state, run) for run in run_list.eventful):
            parts.append((f"• {unread} with news ({self.key('news')})", "accent bold"))
        if self.state.shared_scale:
            parts.append(("one scale for each task" if run_list.tasks.differ else "one scale", "accent"))
        if selected := run_list.selected():
            parts.append((f"{len(selected)} selected", "accent"))
        running = [report for key in run_list.live if (report := run_list.reports[key]).status.state == "running"]
        parts += map(span, outlook(running, run_list.sweeps, self.context.clock()))
        return spread([("   ", ""), *join([part] for part in parts)], [(f"{place} ", "muted")], width)

    def _about_rank(self) -> list[Span]:
        """While the order is by a score: why the current run has no rank, or which of several rankings it is in."""
        rivals, found = self.run_list.rivals, self.run_list.reports.get(self.run_list.current)
        if not found or not (own := rivals.get(found.run)):
            return []
        if reason := own.unranked.get(found.run):
            return [(f"no rank: {reason}", "warning")]
        return [(f"ranked within {own.title}", "accent")] if len(own.runs) < len(rivals) else []

    def _place(self, key: str) -> str:
        run = self.run_list.reports[key].run
        own = self.run_list.rivals.get(run)
        return str(own.places.get(run, "-")) if own and self.state.sort == "final" else ""

    def hints(self) -> Sequence[str]:
        if not self.run_list.reports:
            return ["up/down scroll"] if self._overflows else []
        compare = "diff", "groups", "overlay"
        return (
            "open",
            "filter",
            "select",
            *compare,
            "best",
            "sort",
            "columns",
            "news",
            "tag",
            "shared_scale",
            "overlay_all",
            "left/right more",
            "palette",
        )

    def copied(self) -> str | None:
        return "\n".join(run.path for run in self.exported()[0]) if self.run_list.selected() else self._path()

    def _path(self) -> str | None:
        return self.run.path if self.run_list.keys else None

    def exported(self) -> tuple[Sequence[Run], Sequence[str]]:
        return [self.run_list.reports[key].run for key in self.run_list.selected() or self.run_list.keys], ()

    def _click_select(self, key: str) -> None:
        if key in self.run_list.keys:
            self.run_list.current = key
            toggle(self.state.selection, key)

    def _sort(self, name: str) -> None:
        if name != "sparkline":
            self.run_list.set_sort(
                name, not self.state.descending if name == self.state.sort else column(name).descending
            )
            self._reveal = (name,)
            self._to_top()

    def _to_top(self) -> None:
        self.run_list.go_to(0)
        self.show_top()

    def move(self, by: int) -> None:
        if self.run_list.reports:
            self.run_list.go_to(self.run_list.place + by)
        else:
            self._empty_top = max(self._empty_top + by, 0)

    def do_open(self) -> None:
        if self.run_list.keys:
            self.context.open_run(self.run_list.current)

    def do_back(self) -> None:
        if self.state.filter:
            self.run_list.set_filter("")
        elif selected := self.run_list.selected():
            self.state.selection.clear()
            self.context.say(f"Unselected {plural(len(selected), 'run')}.")

    def do_select(self) -> None:
        self._click_select(self.run_list.current)
        self.move(1)

    def do_select_all(self) -> None:
        keys = self.run_list.keys
        self.state.selection[:] = [] if set(self.run_list.selected()) == set(keys) else keys

    def do_best(self) -> None:
        """Of several rankings, the best run of the one that the cursor is in."""
        run_list = self.run_list
        before = run_list.reports.get(run_list.current)
        run_list.set_sort("final", True)
        if lowest_is_best(list(set(run_list.rivals.values()))):
            run_list.set_sort("final", False)
        settings = [CONFIG + key for key in run_list.update.config_columns if not is_seed(key)]
        self._reveal = ("final", *settings[:REVEALED])
        self._to_top()
        if before and (own := run_list.rivals.get(before.run)) and own.places:
            run_list.current = own.runs[0].key

    def _every_column(self) -> dict[str, tuple[str, str]]:
        """The text and the note to offer each column by, with those of the table first."""
        runs = self.run_list.runs
        names = [
            "name",
            *wanted_columns(self.context),
            *FIXED,
            *(CONFIG + key for key in dict.fromkeys(key for run in runs for key in run.config)),
            *(METRIC + name for name in dict.fromkeys(name for run in runs for name in run.metrics)),
        ]
        return {name: _offered(name) for name in names}

    def do_sort(self) -> None:
        offered = {name: texts for name, texts in self._every_column().items() if name != "sparkline"}
        choices = [Choice(*texts, partial(self._sort, name)) for name, texts in offered.items()]
        self.context.ask(Picker("Sort by", choices, list(offered).index(column(self.state.sort).name)))

    def do_columns(self) -> None:
        def is_shown(name: str) -> bool:
            return name in wanted_columns(self.context)

        def switch(name: str) -> None:
            state, shown = self.state, is_shown(name)
            state.columns = [one for one in state.columns if one != name]
            state.hidden_columns = [one for one in state.hidden_columns if one != name]
            (state.hidden_columns if shown else state.columns).append(name)
            if shown and state.sort == name:
                self.run_list.set_sort("name", False)
            self._reveal = (name,)

        def reset() -> None:
            self.state.columns, self.state.hidden_columns, self.across = [], [], 0

        choices = [
            Choice(*texts, partial(switch, name), partial(is_shown, name))
            for name, texts in self._every_column().items()
            if name != "name"
        ]
        self.context.ask(Picker("Columns", [*choices, Choice("Back to the usual columns", "", reset)]))

    def do_shared_scale(self) -> None:
        self.state.shared_scale = not self.state.shared_scale

    def do_reverse(self) -> None:
        self._sort(self.state.sort)

    def do_filter(self) -> None:
        run_list = self.run_list

        def counted() -> str:
            if not self.state.filter:
                return HINT
            problem = run_list.query.error or (None if run_list.keys else run_list.query.problem(run_list.runs))
            return " · ".join(filter(None, [problem, f"{len(run_list.keys)} of {len(run_list.reports)} match"]))

        complete, history = Completer(run_list.runs, run_list.update.config_columns), self.state.filters
        self.context.ask(
            Prompt(
                "filter", self.state.filter, run_list.set_filter, counted, live=True, complete=complete, history=history
            )
        )


def _offered(name: str) -> tuple[str, str]:
    if name in FIXED:
        title = FIXED[name].title
        return name, "" if title == name else f"shown as {title}"
    kind, _, own = name.partition(":")
    return own, kind
