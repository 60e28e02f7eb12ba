"""The study: one ranking over several tasks, above a chart for each task or the table of their scores."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence

from rich.cells import cell_len

from rltui.analysis.shortening import short_names
from rltui.analysis.study.caveats import UNRELATED
from rltui.analysis.study.results import Study
from rltui.charts import subplots
from rltui.charts.subplots import Estimates, Subplot
from rltui.model import Run
from rltui.present import rankings
from rltui.present.typesetting import SIGNS, Datum, Sheet
from rltui.ui.looks import plural
from rltui.ui.pages.chart import ChartPage
from rltui.ui.pages.grid import GridPage
from rltui.ui.pages.text import TextPage
from rltui.ui.parts.baseline import baseline_note
from rltui.ui.parts.context import Context
from rltui.ui.parts.expression_prompt import ExpressionPrompt
from rltui.ui.parts.folds import Folded
from rltui.ui.parts.grouped import GroupActions
from rltui.ui.parts.list_page import Field, ListPage
from rltui.ui.parts.metric_page import pin_expression
from rltui.ui.parts.page import Figure
from rltui.ui.parts.panels import view_of
from rltui.ui.parts.studied import OVERALL, Studied, letter, ranking_rows
from rltui.ui.rows import Row, join, paragraph, plain, span, table, width_of

_ROLES = {"best": "good bold", "close": "bold"}


class Scoring(GroupActions):
    """What holds for each view of a study."""

    subject: Studied

    def exported(self) -> tuple[Sequence[Run], Sequence[str]]:
        return self.subject.exported()

    def do_metric(self) -> None:
        words = {"headline": "each run's own, as at first"}
        self.context.ask(ExpressionPrompt(self.context, "score by", self.subject.runs(), self._score_by, words=words))

    do_expression = do_metric

    def _score_by(self, text: str) -> None:
        self.subject.scored = None if text == "headline" else text
        pin_expression(self.context, text)


class Ranked(Scoring):
    """The views that have the study's ranking at the top."""

    def above(self, width: int, height: int, *notes: str) -> list[Row]:
        """The heading, the ranking, how scores were normalised, and the first of the warnings."""
        found, most = self.subject.study(), max(height // 4, 1)
        cut = "at the common step" if self.state.common_step else ""
        title, said = self.subject.title(), [*notes, f"tasks by {self.run_list.tasks.source}"]
        while said and cell_len(" · ".join(filter(None, [title, cut, *said]))) + 4 > width:
            said.pop()  # the title ends in the metric, which matters more
        heading = self.heading(width, title, cut, *said)
        if found.unrelated:
            more = f", and {plural(len(found.notes) - 1, 'warning')}" if found.notes[1:] else ""
            return [heading, *paragraph(f"{UNRELATED} {self.key('report')} shows each task's{more}.", width, "muted")]
        rows = ranking_rows(self.context, found, width, most) if found.ranked else []
        if rows and (hidden := len(found.entrants) - len(rows) + 1) > 0:
            rows.append([(f" and {hidden} more; {self.key('report')} lists all", "muted")])
        scale = "the baselines" if self.run_list.baselines else "each task's worst and best final score"
        if rows and height >= 14:
            rows.append([(f" Normalised from 0 to 1 by {scale}.", "muted")])
        warned = paragraph(" ".join(found.notes), width, "warning") if found.notes else []
        if len(warned) > (room := max(height // 10, 1)):
            told = "the warning" if len(found.notes) == 1 else f"all {len(found.notes)} warnings"
            warned[room - 1 :] = [[(f" ! {self.key('report')} shows {told}", "warning bold")]]
        return [heading, *rows, *warned]

    def copied(self) -> str | None:
        return self._in_full(sys.maxsize)

    def _in_full(self, width: int) -> str:
        found = self.subject.study()
        blocks = [block for sheet in rankings.sheets(found) for block in _blocks(sheet, width)]
        return "\n\n".join([*filter(None, ["\n".join(found.notes)]), *blocks, "\n".join(rankings.plain_method(found))])

    def do_report(self) -> None:
        text = self._in_full(self.context.size[0] - TextPage.MARGINS)
        self.context.show(TextPage(self.context, "The study in full", text))

    def study_in_view(self) -> Study | None:
        return self.subject.study()

    def figure(self) -> Figure:
        subject = self.subject
        made = {
            one.metric: subject.subplot(one, one.metric, view_of(self.context, one.metric, subject.view_on(one.metric)))
            for one in subject.panels()
        }
        overall = [made.pop(title) for title in OVERALL if title in made]
        charts: list[list[Subplot | Estimates]] = [[*made.values()]]
        if overall:
            charts.append([subplots.ranking(subject.study()), *overall])
        return charts, subplots.caption(subject.study())


class StudyPage(Ranked, GridPage):
    name = "study"
    subject: Studied

    def tiles(self) -> tuple[Folded, int]:
        found = self.subject.panels()
        return Folded(list(found), []), self.subject.place(found)

    def draw(self, width: int, height: int) -> list[Row]:
        y = len(self.above(width, height))
        rows = self.grid_rows(y, width, max(height - y, 3))
        notes = self._position, *self._looking(), baseline_note(self.context), *self.settings(self.subject.metric or "")
        return [*self.above(width, height, *notes), *rows]

    def hints(self) -> Sequence[str]:
        return "back", "next_view", "open chart", "report", "metric", "group_by", "export", "common_step", "x_axis"

    def do_open(self) -> None:
        self.context.open_view("task")

    def do_filter(self) -> None:
        self.ask_search("tasks", lambda: plural(len(self.subject.panels()), "chart"))


class TaskPage(Scoring, ChartPage):
    """One chart of a study on the whole screen."""

    name = "task"
    subject: Studied

    def below(self, metric: str, width: int, height: int) -> list[Row]:
        return paragraph(self.subject.caption(metric)[metric in OVERALL], width, "muted")[: height // 10]

    def hints(self) -> Sequence[str]:
        return "back", "next_view", "up/down task", "left/right cursor", "next_part next line", "export", "x_axis"

    def do_open(self) -> None:
        self.context.open_view("study")


class ScoresPage(Ranked, ListPage[str]):
    """A row for each task, with the score of each setting."""

    name = "scores"
    of_a_run = False

    def __init__(self, context: Context, subject: Studied) -> None:
        super().__init__(context)
        self.subject = subject

    def items(self) -> list[str]:
        return [task.name for task in self.subject.study().tasks if self.finds(task.name)]

    def draw(self, width: int, height: int) -> list[Row]:
        found = self.subject.study()
        sheet = self.context.frame_cache.get("scores", found, lambda: rankings.by_task(found))
        rows = {row[0].text: row for row in sheet.rows}
        names = short_names(tuple(rows), max(width // 4, 8))

        def field(at: int) -> Field[str]:
            one = found.entrants[at - 1]
            figures = max(len(row[at].figure) for row in rows.values())
            wide = max(len(plain(_cell(row[at], figures))) for row in rows.values())
            sign, role = letter(self.context, found, one)
            title = short_names(tuple(sheet.header[1:]), max(wide - 2, 16))[one.name]
            return Field(
                [(f"{sign} {title}", role)], max(wide, cell_len(title) + 2), lambda task: _cell(rows[task][at], figures)
            )

        def scored(task: str) -> Row:
            own = {one.name: (one, cell) for one, cell in zip(found.entrants, rows[task][1:], strict=True)}
            best_first = next(one.verdicts for one in found.tasks if one.name == task)
            settings = short_names(tuple(best_first), max(width // 4, 8))
            parts = [
                [letter(self.context, found, one), span(f" {settings[one.name]} "), *_cell(cell, 0)]
                for one, cell in map(own.__getitem__, best_first)
            ]
            shown = join(parts, width=room - 2) or [("no score", "muted")]
            return [*shown, (" …" if width_of(shown) < width_of(join(parts)) else "", "muted")]

        first = Field[str]("task", max(map(cell_len, ["task", *names.values()])), lambda task: [(names[task], "")])
        # With no task in common, a column for each setting would be all but empty.
        room = width - first.width - 5
        listed = Field[str]("settings, best first", room, scored)
        fields = list(map(field, range(1, len(sheet.header)))) if found.counted else [listed]
        below = paragraph(rankings.key(found, SIGNS["best"], SIGNS["close"], "!"), width, "muted")[: height // 10]
        y = len(self.above(width, height))
        self.choose(self.subject.metric or "")
        body = self.table([first, *fields], y, width, height - y - len(below), gap=2)
        return [*self.above(width, height, self.position), *body, *below]

    def hints(self) -> Sequence[str]:
        return "back", "next_view", "open chart", "report", "metric", "group_by", "export", "centre", "common_step"

    def cursor_moved(self, item: str) -> None:
        self.subject.metric = item

    def set_search(self, text: str) -> None:
        self.search = self.subject.search = text

    def do_open(self) -> None:
        if self.chosen is not None:
            self.subject.metric = self.chosen
            self.context.open_view("task")

    def do_filter(self) -> None:
        self.ask_search("tasks", lambda: plural(len(self.items()), "task"))


def _blocks(sheet: Sheet, width: int) -> Iterator[str]:
    """A table as text. Where its columns are settings and too many, it comes in blocks that each repeat the first."""
    header, rows = sheet.plain()
    cells = [list(map(span, row)) for row in (header, *rows)]
    widths = [max(cell_len(row[at][0]) for row in cells) + 2 for at in range(len(header))]
    start, whole = 1, len(sheet.words) > 1
    while start < len(header):
        stop = start + 1
        while stop < len(header) and (whole or widths[0] + sum(widths[start : stop + 1]) - 2 <= width):
            stop += 1
        yield "\n".join(plain(row)[1:].rstrip() for row in table([row[:1] + row[start:stop] for row in cells]))
        start = stop


def _cell(one: Datum, figures: int) -> Row:
    role = "muted" if one.value is None else _ROLES.get(one.verdict or "", "")
    mark = SIGNS.get(one.verdict or "", " ")
    return [
        (one.figure.rjust(figures) + mark, role),
        ("!" if one.flagged else " ", "warning bold"),
        (one.interval, "muted"),
    ]
