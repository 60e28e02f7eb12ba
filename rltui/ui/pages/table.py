"""The table of all runs. Only the rows in view are drawn."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import partial

from rich.cells import cell_len

from rltui.analysis.compare.rivals import lowest_is_best
from rltui.analysis.metrics import lower_is_better
from rltui.analysis.query import HINT, Completer
from rltui.analysis.runs import parted
from rltui.analysis.shortening import short_names
from rltui.charts.sparkline import sparkline
from rltui.model import Run
from rltui.present.sweeps import outlook
from rltui.ui.data.columns import CONFIG, FIXED, GAIN, METRIC, Column, column
from rltui.ui.data.outline import folds_around
from rltui.ui.data.scales import Extent, shared_scales
from rltui.ui.data.state import has_unread
from rltui.ui.looks import plural
from rltui.ui.pages.against import differs, gain_cell
from rltui.ui.pages.fold_rows import fold_summary, speaker_of
from rltui.ui.pages.preview import no_runs, preview
from rltui.ui.pages.table_layout import WATCHED, any_running, lay_out, settings_of_listed, wanted_columns
from rltui.ui.parts.baseline import baseline_gone, baseline_of
from rltui.ui.parts.context import Context
from rltui.ui.parts.dialogs import Choice, Picker, Prompt
from rltui.ui.parts.expression_prompt import ExpressionPrompt
from rltui.ui.parts.list_page import Field, ListPage
from rltui.ui.parts.panels import spark_row
from rltui.ui.rows import Row, Span, fill, fit, join, paragraph, shorten, span, spread, width_of
from rltui.vocabulary.config_keys import is_seed

REVEALED = 4  # config keys that are scrolled into view beside the best run
PREVIEW_FROM = 16  # rows that the page needs to show a preview
AN_EXPRESSION = "An expression, such as best({eval/success})"
INDENT = 2  # cells for each fold that a row is in
CURVE_EIGHTHS = 5  # of a row that a sparkline may fill; taller ones run into the row above


class TablePage(ListPage[str]):
    """Its items are the keys of runs and folds. Its cursor is on the current run, or on a fold that holds it."""

    name = "table"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._empty_top = 0  # how far the text for no run is scrolled
        self._overflows = False  # whether that text is longer than the screen
        self._reveal: tuple[str, ...] = ()  # columns to scroll to, as far as they fit
        self._short: dict[str, str] = {}  # each run's label as it fits, by its key
        self._title_width = 0  # of the folds' rows, unless a title needs more
        self._left_on = ""  # the current run as this page last knew it
        self._scales: dict[str, Extent] = {}  # by run key

    def items(self) -> Sequence[str]:
        return self.run_list.rows

    def cursor_moved(self, item: str) -> None:
        run_list = self.run_list
        fold = run_list.lines[item].fold
        run_list.on_fold = item if fold else ""
        run_list.current = self._left_on = speaker_of(run_list, fold) if fold else item

    def _follow(self) -> None:
        """Put the cursor where the current run is. One that was reached elsewhere, as by Tab, has its folds opened."""
        run_list = self.run_list
        if run_list.keys and run_list.current not in run_list.outline.names:
            self.cursor_moved(run_list.rows[0])
        if self.state.baseline in run_list.outline.names and self.state.baseline not in run_list.lines:
            run_list.set_folds({})
        around = [fold.key for fold in folds_around(run_list.outline, run_list.current)]
        if run_list.current != self._left_on:
            run_list.on_fold, self._left_on = "", run_list.current
            if run_list.current not in run_list.lines:
                run_list.set_folds(dict.fromkeys(around, True))
        if run_list.on_fold not in around or run_list.on_fold not in run_list.lines:
            listed = [key for key in around if key in run_list.lines]
            run_list.on_fold = listed[-1] if listed and run_list.current not in run_list.lines else ""
        self.choose(run_list.on_fold or run_list.current)

    def show_top(self) -> None:
        super().show_top()
        run_list = self.run_list
        run_list.on_fold, self._left_on = "", run_list.current
        if run_list.rows and run_list.current not in run_list.lines:
            self.cursor_moved(run_list.rows[0])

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
            shared,
        )

    def _runs_of(self, item: str) -> Collection[str]:
        fold = self.run_list.lines[item].fold
        return fold.names if fold else [item]

    def _marks(self, item: str) -> Span:
        """Whether it is selected, or only some of its runs are, and whether it has news."""
        keys = self._runs_of(item)
        selected = sum(key in keys for key in self.state.selection)
        news = any(run.key in keys and has_unread(self.state, run) for run in self.run_list.eventful)
        return ("◆" if selected == len(keys) else "◇" if selected else " ") + ("•" if news else " "), "accent"

    def whole_row(self, item: str, width: int) -> Row | None:
        line = self.run_list.lines[item]
        if not line.fold:
            return None
        sign = " " * INDENT * line.depth + ("▾ " if line.is_open else "▸ ")
        title = [(sign, "accent"), (shorten(line.text, width // 2 - len(sign)), "bold")]
        room = max(self._title_width, width_of(title)) + 1
        return [self._marks(item), *fit(title, room), *fold_summary(self.run_list, line.fold, width - room - 2)]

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
        names, gap = self._names(width), 1 + (width >= 110)
        columns = lay_out(self.context, width - names.width - 2, gap, max(8, min(width // 8, 28)))
        if run_list.rows and not run_list.listed:  # only folds, which have no cells
            columns = []
        self._scales = {} if self.state.own_scales else self._shared_scales()
        fixed = sum(one.name in WATCHED for one in columns) if width >= 80 and any_running(self.context) else 0
        self.reveal([index for index, one in enumerate(columns[fixed:]) if one.name in self._reveal])
        self._reveal = ()
        rows = self.table([names, *map(self._field, columns)], 0, width, room, fixed=1 + fixed, gap=gap)
        for y, key in enumerate(self.in_view, 1):
            self.zone(0, y, 3, 1, partial(self._click_select, key))
            if (line := run_list.lines[key]).fold:
                self.zone(3 + INDENT * line.depth, y, 2, 1, partial(self._switch, key))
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
        if gone := baseline_gone(self.context):
            parts.append(span(gone, "warning"))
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
        if self.state.own_scales:
            parts.append(("each on its own scale", "accent"))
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
        return "\n".join(run.path for run in self.exported()[0]) if self.run_list.selected() else self._path()

    def _path(self) -> str | None:
        return self.run.path if self.run_list.keys else None

    def exported(self) -> tuple[Sequence[Run], Sequence[str]]:
        return [self.run_list.reports[key].run for key in self.run_list.selected() or self.run_list.keys], ()

    def _click_select(self, item: str) -> None:
        """A fold stands for all its runs."""
        if item in self.run_list.lines:
            self.cursor_moved(item)
            keys, selection = self._runs_of(item), self.state.selection
            added = [key for key in keys if key not in selection]
            selection[:] = [*selection, *added] if added else [key for key in selection if key not in keys]

    def _switch(self, fold: str) -> None:
        if line := self.run_list.lines.get(fold):
            self.run_list.set_folds({fold: not line.is_open})
            self.cursor_moved(fold)

    def _sort(self, name: str) -> None:
        name = "final" if name == GAIN else name
        if name != "sparkline":
            descending = column(name).descending
            if name.startswith(METRIC) and self.run_list.keys:
                descending = not lower_is_better(self.run, name.removeprefix(METRIC))
            self.run_list.set_sort(name, not self.state.descending if name == self.state.sort else descending)
            self._reveal = (name,)
            self._to_top()

    def _to_top(self) -> None:
        self.run_list.go_to(0)
        self.show_top()

    def move(self, by: int) -> None:
        if self.run_list.reports:
            self._follow()
            super().move(by)
        else:
            self._empty_top = max(self._empty_top + by, 0)

    def do_open(self) -> None:
        self._follow()
        if self.run_list.on_fold:
            self._switch(self.run_list.on_fold)
        elif self.run_list.keys:
            self.context.open_run(self.run_list.current)

    def do_fold(self) -> None:
        """Close or open the fold that the cursor is on or in. From any other order, go back to the one with folds."""
        self._follow()
        run_list = self.run_list
        line = run_list.lines.get(run_list.current)
        if fold := run_list.on_fold or (line and line.parent):
            self._switch(fold)
        elif self.state.filter:
            self.context.say(f"A filter lists the runs one by one. {self.key('back')} clears it.")
        elif not run_list.folding:
            run_list.set_sort("name", False)
        else:
            self.context.say("This run is in no fold.")

    def do_back(self) -> None:
        if self.state.filter:
            self.run_list.set_filter("")
        elif selected := self.run_list.selected():
            self.state.selection.clear()
            self.context.say(f"Unselected {plural(len(selected), 'run')}.")

    def do_select(self) -> None:
        self._follow()
        self._click_select(self.run_list.on_fold or self.run_list.current)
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
        settings = [CONFIG + key for key in settings_of_listed(self.context) if not is_seed(key)]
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
        offered = {name: texts for name, texts in self._every_column().items() if name not in ("sparkline", GAIN)}
        choices = [Choice(*texts, partial(self._sort, name)) for name, texts in offered.items()]
        choices.append(Choice(AN_EXPRESSION, "", partial(self._ask_expression, "sort by", self._sort)))
        self.context.ask(Picker("Sort by", choices, list(offered).index(column(self.state.sort).name)))

    def do_columns(self) -> None:
        def is_shown(name: str) -> bool:
            return name in wanted_columns(self.context)

        def switch(name: str) -> None:
            state = self.state
            if not is_shown(name):
                self._add_column(name)
                return
            state.columns = [one for one in state.columns if one != name]
            state.hidden_columns = list(dict.fromkeys([*state.hidden_columns, name]))
            if state.sort == name:
                self.run_list.set_sort("name", False)

        def reset() -> None:
            self.state.columns, self.state.hidden_columns, self.across = [], [], 0

        choices = [
            Choice(*texts, partial(switch, name), partial(is_shown, name))
            for name, texts in self._every_column().items()
            if name != "name"
        ]
        choices += [Choice(AN_EXPRESSION, "", self.do_expression), Choice("Back to the usual columns", "", reset)]
        self.context.ask(Picker("Columns", choices))

    def do_expression(self) -> None:
        self._ask_expression("column", self._add_column)

    def _ask_expression(self, label: str, take: Callable[[str], None]) -> None:
        if runs := self.exported()[0]:
            self.context.ask(ExpressionPrompt(self.context, label, runs, lambda text: take(METRIC + text)))

    def _add_column(self, name: str) -> None:
        state = self.state
        state.columns = list(dict.fromkeys([*state.columns, name]))
        state.hidden_columns = [one for one in state.hidden_columns if one != name]
        self._reveal = (name,)

    def do_shared_scale(self) -> None:
        self.state.own_scales = not self.state.own_scales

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
