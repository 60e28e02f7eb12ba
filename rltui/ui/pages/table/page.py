"""The table of all runs. Only the rows in view are drawn."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from rltui.analysis.query import HINT, Completer
from rltui.model import Run
from rltui.ui.looks import plural
from rltui.ui.pages.table.cells import INDENT, Cells
from rltui.ui.pages.table.empty import no_runs, none_listed
from rltui.ui.pages.table.layout import WATCHED, any_running, lay_out
from rltui.ui.pages.table.preview import preview
from rltui.ui.pages.table.sorting import ColumnActions
from rltui.ui.pages.table.summary import summary_row
from rltui.ui.parts.context import Context
from rltui.ui.parts.dialogs import Prompt
from rltui.ui.rows import Row, fill

PREVIEW_FROM = 16  # rows that the page needs to show a preview


class TablePage(ColumnActions):
    name = "table"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._cells = Cells(context, self._sort)
        self._empty_top = 0  # how far the text for no run is scrolled
        self._overflows = False  # whether that text is longer than the screen

    def stamp(self, item: str) -> object:
        return self._cells.stamp(item)

    def whole_row(self, item: str, width: int) -> Row | None:
        return self._cells.fold_row(item, width)

    def draw(self, width: int, height: int) -> list[Row]:
        run_list = self.run_list
        if not run_list.reports:
            rows = no_runs(self.context, width)
            self._overflows = len(rows) > height
            self._empty_top = min(self._empty_top, max(len(rows) - height, 0))
            return rows[self._empty_top :]
        self._follow()
        listed = len(run_list.rows if run_list.folding and not run_list.hidden else run_list.reports)
        below = 0 if height < PREVIEW_FROM or not run_list.keys else max(height // 3, height - 3 - listed)
        room = max(height - 1 - below, 2)
        names, gap = self._cells.names(width), 1 + (width >= 110)
        columns = lay_out(self.context, width - names.width - 2, gap, max(8, min(width // 8, 28)))
        if run_list.rows and not run_list.listed:  # only folds, which have no cells
            columns = []
        fixed = sum(one.name in WATCHED for one in columns) if width >= 80 and any_running(self.context) else 0
        self.reveal([index for index, one in enumerate(columns[fixed:]) if one.name in self._reveal])
        self._reveal = ()
        rows = self.table([names, *self._cells.fields(columns)], 0, width, room, fixed=1 + fixed, gap=gap)
        for y, key in enumerate(self.in_view, 1):
            self.zone(0, y, 3, 1, partial(self._click_select, key))
            if (line := run_list.lines[key]).fold:
                self.zone(3 + INDENT * line.depth, y, 2, 1, partial(self._switch, key))
        if not run_list.keys:
            rows += none_listed(self.context, width)
        rows = [*fill(rows, room), summary_row(self.context, self.position, width)]
        return rows + (preview(self.context, width, below) if below else [])

    def hints(self) -> Sequence[str]:
        if not self.run_list.reports:
            return ["up/down scroll"] if self._overflows else []
        compare = "diff", "groups", "overlay"
        folds = ["fold"] if len(self.run_list.listed) < len(self.run_list.rows) else []
        return (
            "open",
            *folds,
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
        if self.run_list.selected():
            return "\n".join(run.path for run in self.exported()[0])
        return self.run.path if self.run_list.keys else None

    def exported(self) -> tuple[Sequence[Run], Sequence[str]]:
        return [self.run_list.reports[key].run for key in self.run_list.selected() or self.run_list.keys], ()

    def move(self, by: int) -> None:
        if self.run_list.reports:
            super().move(by)
        else:
            self._empty_top = max(self._empty_top + by, 0)

    def do_back(self) -> None:
        if self.state.filter:
            self.run_list.set_filter("")
        elif selected := self.run_list.selected():
            self.state.selection.clear()
            self.context.say(f"Unselected {plural(len(selected), 'run')}.")

    def do_shared_scale(self) -> None:
        self.state.own_scales = not self.state.own_scales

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
