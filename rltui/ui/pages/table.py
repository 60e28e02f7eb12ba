"""The table of all runs. Only the rows in view are drawn."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import TYPE_CHECKING

from rltui.analysis.differences import short_keys
from rltui.analysis.query import HINT
from rltui.analysis.report import Report, last_end
from rltui.analysis.wording import clock_time
from rltui.charts.sparkline import sparkline
from rltui.model import Run
from rltui.ui.columns import CONFIG, FIXED, Column, column
from rltui.ui.dialogs import Choice, Picker, Prompt
from rltui.ui.looks import STATES, lowest_is_best, plural
from rltui.ui.pages.page import Page
from rltui.ui.pages.preview import no_runs, preview
from rltui.ui.panels import spark_row
from rltui.ui.rows import Row, Span, fill, fit, join, paragraph, shorten, span, spread, tint, width_of
from rltui.ui.scroll import Scroll, position

if TYPE_CHECKING:
    from rltui.ui.session import Session

CONFIG_WIDTH = 16  # at most, for a config key's column
REVEALED = 4  # config keys that are scrolled into view beside the best run
PREVIEW_FROM = 16  # rows
STATUS_SIGN = replace(FIXED["status"], title="", width=1, cell=lambda report: STATES[report.status.state])


class TablePage(Page):
    name = "table"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._scroll = Scroll()
        self._keys: list[str] = []
        self._across = 0  # columns scrolled out on the left
        self._gap = " "  # between columns
        self._more = False  # whether there are columns beyond the right edge
        self._overflows = False  # whether the text for no run is longer than the screen
        self._reveal: tuple[str, ...] = ()  # columns to scroll to, as far as they fit
        self._cells: dict[str, tuple[object, Row]] = {}

    def _columns(self, width: int) -> list[Column]:
        """All but the name."""
        board = self.board

        def make() -> list[Column]:
            fixed = dict(FIXED)
            fixed["sparkline"] = replace(FIXED["sparkline"], width=max(8, min(width // 8, 28)))
            if width < 60:
                fixed["status"] = STATUS_SIGN
            elif board.counts["unreachable"]:
                fixed["status"] = replace(FIXED["status"], width=len("? unreachable"))
            order = ["status", "findings", "progress", "time left", "sparkline", "last", "best", "final"]
            if width < 60:
                order = ["status", "sparkline", "last", "progress", "time left", "findings", "best", "final"]
            settings = []
            for key, title in short_keys(board.update.config_columns).items():
                one = column(CONFIG + key)
                widest = max(width_of([one.cell(report)]) for report in board.reports.values())
                settings.append(replace(one, title=title, width=min(max(widest, len(title)) + 1, CONFIG_WIDTH)))
            columns = [*(fixed[name] for name in order), *settings, fixed["headline"], fixed["last written"]]
            # With one space between them, a column set to the right and the next set to the left would read as one.
            return columns[:1] + [
                replace(one, width=one.width + 1, indent=1) if before.right > one.right and self._gap == " " else one
                for before, one in pairwise(columns)
            ]

        look = width, board.update.config_columns, len(board.reports), bool(board.counts["unreachable"])
        return self.session.costly.get("columns", look, None, make)

    def _in_view(self, columns: list[Column], room: int) -> list[Column]:
        def fitting() -> list[Column]:
            spare = room - (1 + len(self._gap)) * bool(self._across)
            return [one for one in columns[self._across :] if (spare := spare - one.width - len(self._gap)) >= 0]

        if wanted := [index for index, one in enumerate(columns) if one.name in self._reveal]:
            self._across = min(self._across, wanted[0])
            while self._across < wanted[0] and self._across + len(fitting()) <= wanted[-1]:
                self._across += 1
        self._reveal, self._across = (), min(self._across, len(columns) - 1)
        self._more = self._across + len(fitting()) < len(columns)
        return [STATUS_SIGN, *fitting()] if self._across else fitting()

    def draw(self, width: int, height: int) -> list[Row]:
        board = self.board
        if not board.reports:
            rows = no_runs(self.session, width)
            self._more, self._overflows = False, len(rows) > height
            self._scroll.top = min(self._scroll.top, max(len(rows) - height, 0))
            return rows[self._scroll.top :]
        if board.current not in board.keys and board.keys:
            board.go_to(0)
        below = 0 if height < PREVIEW_FROM or not board.keys else max(height // 3, height - 3 - len(board.reports))
        self.page_size = room = max(height - 2 - below, 1)
        if board.keys != self._keys:
            self._keys = board.keys
            self._scroll.follow(board.place)
        self._scroll.cursor = board.place
        shown = self._scroll.window(len(board.keys), room)

        self._gap = "  " if width >= 110 else " "
        most = width * 2 // 5 if width < 60 else width * 3 // 10 if width < 100 else width // 4
        names = max(4, min(max(map(len, board.names)), most))
        short = board.short_names(names)
        columns = self._in_view(self._columns(width), width - names - 4)
        selected, kept, self._cells = set(self.state.selection), self._cells, {}
        layout = columns, names, self._gap, self.session.clock() // 60  # the minute, as "today" becomes "yesterday"
        rows = [self._header(columns, names, width)]
        curve_width = next((one.width - one.indent for one in columns if one.name == "sparkline"), 0)
        for key in board.keys[shown.start : shown.stop]:
            report = board.fresh(key)
            name, curve = short[report.run.name], self._curve(report.run, curve_width)
            look = report.run, report.status.state, report.status.left_seconds, name, curve, layout
            same = key in kept and kept[key][0] == look
            cells = kept[key][1] if same else [*fit([(name, "")], names), *self._row(report, columns, curve)]
            self._cells[key] = look, cells
            here = key == board.current
            row = [("›" if here else " ", "accent bold"), ("◆ " if key in selected else "  ", "accent"), *cells]
            self.zone(0, len(rows), width, 1, partial(self._click, key))
            self.zone(0, len(rows), 3, 1, partial(self._click_select, key))
            rows.append(tint(fit(row, width), "cursor") if here else row)
        if not board.keys:
            problem = board.query.problem(board.runs)
            rows += [[], *paragraph(f"No run matches.\n{problem or ''}", width, "warning", 3)]
            rows += paragraph(f"A filter takes {HINT}. {self.key('back')} clears it.", width, "muted", 3)
        rows = [*fill(rows, room + 1), self._summary(position(shown, len(board.keys)), width)]
        return rows + (preview(self.session, width, below) if below else [])

    def _header(self, columns: list[Column], names: int, width: int) -> Row:
        row: Row = [("‹  " if self._across else "   ", "accent")]
        for one in [replace(FIXED["name"], width=names), *columns]:
            arrow = ("▼" if self.state.descending else "▲") if one.name == column(self.state.sort).name else ""
            text = " " * one.indent + shorten(one.title, one.width - one.indent - len(arrow)) + arrow
            title = text, "accent bold" if arrow else "muted bold"
            self.zone(width_of(row), 0, one.width, 1, partial(self._sort, one.name))
            row += [*fit([title], one.width, right=one.right), (self._gap, "")]
        return [*fit(row[:-1], width - 1), ("›" if self._more else " ", "accent")]

    def _curve(self, run: Run, width: int) -> str:
        if not width or not (headline := run.metrics.get(run.primary or "")):
            return ""

        def make() -> str:
            # Short of the full block, which would run into the row above.
            return sparkline(headline, width, ascii=self.session.ascii)[0].replace("█", "▇")

        return self.session.costly.get(("curve", run.key), (width, run.primary), headline, make)

    def _row(self, report: Report, columns: list[Column], curve: str) -> Row:
        row: Row = []
        for one in columns:
            cell = spark_row(curve, "run0 soft") if one.name == "sparkline" and curve else [one.cell(report)]
            row += [(self._gap + " " * one.indent, ""), *fit(cell, one.width - one.indent, right=one.right)]
        return row

    def _summary(self, place: str, width: int) -> Row:
        board, parts = self.board, list[Span]()
        if self.state.filter:
            parts += [span(f"/{self.state.filter}", "accent"), (f"{len(board.keys)} of {len(board.reports)} match", "")]
            parts += [span(f"left out {board.query.error}", "warning")] if board.query.error else []
        else:
            parts.append((plural(len(board.reports), "run"), "muted"))
        if selected := board.selected():
            parts.append((f"{len(selected)} selected", "accent"))
        running = [report for report in board.reports.values() if report.status.state == "running"]
        if (end := last_end(running)) is not None:
            unknown = sum(report.status.ends_at is None for report in running)
            rest = f" ({unknown} with no ETA)" if unknown else ""
            parts.append((f"the last ends {clock_time(end, self.session.clock())}{rest}", ""))
        return spread([("   ", ""), *join([part] for part in parts)], [(f"{place} ", "muted")], width)

    def hints(self) -> Sequence[str]:
        if not self.board.reports:
            return ["up/down scroll"] * self._overflows
        compare = "diff", "groups", "overlay"
        return "open", "filter", "select", *compare, "best", "sort", "overlay_all", "left/right columns", "palette"

    def copied(self) -> str | None:
        return "\n".join(run.path for run in self.exported()[0]) if self.board.selected() else self._path()

    def _path(self) -> str | None:
        return self.run.path if self.board.keys else None

    def exported(self) -> tuple[Sequence[Run], Sequence[str]]:
        return [self.board.reports[key].run for key in self.board.selected() or self.board.keys], ()

    def _click(self, key: str) -> None:
        if key == self.board.current:
            self.do_open()
        self.board.current = key

    def _click_select(self, key: str) -> None:
        self.board.current = key
        self.session.commands.do_select()

    def _sort(self, name: str) -> None:
        if name != "sparkline":
            self.board.set_sort(name, not self.state.descending if name == self.state.sort else column(name).descending)
            self._reveal = (name,)
            self._to_top()

    def _to_top(self) -> None:
        self.board.go_to(0)
        self.show_top()

    def show_top(self) -> None:
        self._scroll, self._keys = Scroll(), self.board.keys

    def move(self, by: int) -> None:
        if self.board.reports:
            self.board.go_to(self.board.place + by)
        else:
            self._scroll.top = max(self._scroll.top + by, 0)

    def do_left(self) -> None:
        self._across = max(self._across - 1, 0)

    def do_right(self) -> None:
        self._across += self._more

    def do_open(self) -> None:
        if self.board.keys:
            self.session.open_run(self.board.current)

    def do_back(self) -> None:
        if self.state.filter:
            self.board.set_filter("")
        elif selected := self.board.selected():
            self.state.selection.clear()
            self.session.say(f"Unselected {plural(len(selected), 'run')}.")

    def do_select(self) -> None:
        self.session.commands.do_select()
        self.move(1)

    def do_select_all(self) -> None:
        keys = self.board.keys
        self.state.selection[:] = [] if set(self.board.selected()) == set(keys) else keys

    def do_best(self) -> None:
        board = self.board
        board.set_sort("final", not lowest_is_best([board.reports[key].run for key in board.keys]))
        self._reveal = ("final", *(CONFIG + key for key in board.update.config_columns[:REVEALED]))
        self._to_top()

    def do_sort(self) -> None:
        names = [name for name in FIXED if name != "sparkline"] + [CONFIG + k for k in self.board.update.config_columns]
        choices = [
            Choice(name.removeprefix(CONFIG), "config" * name.startswith(CONFIG), partial(self._sort, name))
            for name in names
        ]
        self.session.dialog = Picker(
            "Sort by", choices, names.index(self.state.sort) if self.state.sort in names else 0
        )

    def do_reverse(self) -> None:
        self._sort(self.state.sort)

    def do_filter(self) -> None:
        board = self.board

        def counted() -> str:
            if not self.state.filter:
                return HINT
            problem = board.query.error or (None if board.keys else board.query.problem(board.runs))
            return " · ".join(filter(None, [problem, f"{len(board.keys)} of {len(board.reports)} match"]))

        self.session.dialog = Prompt("filter", self.state.filter, board.set_filter, counted, live=True)
