"""One metric on the whole screen, for one run or several."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from rltui.analysis.expressions import series_of
from rltui.charts.view import View
from rltui.model import Run
from rltui.ui.parts.context import Context
from rltui.ui.parts.dialogs import Choice, Picker
from rltui.ui.parts.metric_page import MetricPage, explanation_height
from rltui.ui.parts.page import Figure
from rltui.ui.parts.panels import view_of
from rltui.ui.parts.subjects import Subject, Together
from rltui.ui.rows import Row, fill, paragraph

ZOOM, WHEEL_ZOOM = 2.0, 1.25
MARGIN = 1  # cells at each side, which line the legend up with the text under it
LEAP = 10  # cursor stops for a page key


class ChartPage(MetricPage):
    name = "chart"
    legend = True

    def __init__(self, context: Context, subject: Subject, cursor: float | None = None) -> None:
        super().__init__(context, subject)
        if cursor is not None:
            subject.set_view(View(cursor=cursor))

    def draw(self, width: int, height: int) -> list[Row]:
        found, chosen = self.subject.panels(), self.subject.chosen()
        if chosen is None:
            return [self.heading(width, self.subject.title()), [], *paragraph("No metric to draw.", width, "muted")]
        panel, metric = chosen
        below = self.below(metric, width, height)
        view = replace(self._view, legend=self.legend)
        self._drawing, rows = self.chart(panel, metric, view, width - 2 * MARGIN, max(height - 1 - len(below), 1))
        rows = [[(" " * MARGIN, ""), *row] for row in rows]
        pin = "◆ " if panel.metric in self.state.pins else ""
        title = f"{pin}{metric or panel.title}" + ("" if self.of_a_run else f" · {self.subject.title()}")
        place = f"{self.subject.place(found) + 1} of {len(found)}" if width >= 60 and found[1:] else ""
        front = f"{self._view.highlight} in front" if view.highlight and self._drawing.legend[1:] else ""
        zoomed = f"zoomed ({self.key('zoom_out')} zooms out)" if view.x_range else ""
        heading = self.heading(width, title, zoomed, *self.settings(metric), front, place)
        return [heading, *fill(rows, height - 1 - len(below)), *below]

    def below(self, metric: str, width: int, height: int) -> list[Row]:
        """What goes under the chart: the findings at the cursor, or else what the metric means."""
        if height < 14:
            return []
        cursor = self._view.cursor if self.of_a_run and self._view.x == "step" else None
        findings = () if cursor is None else self.run_list.reports[self.run_list.current].findings
        here = [one for one in findings if one.step == cursor and one.metric in (metric, None)]
        said: list[Row] = []
        for one in here:
            said += paragraph(one.message, width, "warning" if one.severity == "warning" else "")
        return said[:3] or self.explanation(metric, width, explanation_height(width, height))

    def hints(self) -> Sequence[str]:
        chosen = self.subject.chosen()
        return (
            "back",
            "x_axis" if self._view.x != "step" else "",  # the way back from an axis that has nothing to show
            "left/right cursor",
            "up/down metric",
            "" if self.of_a_run else "next_part next line",
            "" if self.of_a_run else "group_by colour by",
            "smooth_more/smooth_less",
            "zoom_in/zoom_out",
            "pan_left/pan_right" if self._view.x_range else "",
            "log_scale log",
            "metric member" if chosen and chosen[0].members[1:] else "",
            "x_axis" if self._view.x == "step" else "",
            "outliers",
            "expression",
            "next_run" if self.of_a_run else "",
        )

    def step_in_view(self) -> tuple[float, str] | None:
        chosen, cursor = self.subject.chosen(), self._view.cursor
        series = series_of(self.run, chosen[1]) if chosen and self.of_a_run and self._view.x == "step" else None
        return (cursor, series.unit) if series and cursor is not None else None

    def copied(self) -> str | None:
        readings = self._drawing.readout
        if not readings:
            return super().copied()
        named = readings[1:] or not self.of_a_run
        return "\n".join(repr(one.value) + (f"  {one.entry.label}" if named else "") for one in readings)

    def exported(self) -> tuple[Sequence[Run], Sequence[str]]:
        runs, chosen = self.subject.runs(), self.subject.chosen()
        headlines = list(dict.fromkeys(run.primary for run in runs if run.primary))
        return runs, chosen[0].members if chosen and chosen[1] else headlines

    def move(self, by: int) -> None:
        self.subject.move(by)

    def point(self, x: int) -> None:
        self._view = self._view.cursor_at(self._drawing, x - MARGIN)

    def wheel(self, x: int, direction: int) -> None:
        self._view = self._view.zoom(self._drawing, WHEEL_ZOOM**-direction, self._drawing.x_at(x - MARGIN))

    def do_left(self) -> None:
        self.move_cursor(-1)

    def do_right(self) -> None:
        self.move_cursor(1)

    def do_page_up(self) -> None:
        self.move_cursor(-LEAP)

    def do_page_down(self) -> None:
        self.move_cursor(LEAP)

    def do_first(self) -> None:
        if self._drawing.stops:
            self._view = replace(self._view, cursor=self._drawing.stops[0])

    def do_last(self) -> None:
        self.move_cursor(sys.maxsize)

    def do_zoom_in(self) -> None:
        self._view = self._view.zoom(self._drawing, ZOOM)

    def do_zoom_out(self) -> None:
        self._view = self._view.zoom(self._drawing, 1 / ZOOM)

    def do_next_part(self) -> None:
        self._view = self._view.next_highlight(self._drawing)

    def figure(self) -> Figure:
        if chosen := self.subject.chosen():
            subject, view = self.subject, view_of(self.context, chosen[1], self._view)
            return [[subject.subplot(*chosen, view)]], subject.caption(chosen[1])
        return (), ()

    def do_filter(self) -> None:
        def choose(name: str) -> None:
            self.subject.metric = name

        choices = [
            Choice(name or panel.title, "", partial(choose, name))
            for panel in self.subject.panels()
            for name in panel.members
        ]
        self.context.ask(Picker("Metric", choices))


class TogetherPage(ChartPage):
    """Several metrics of a run on one chart. It takes the cursor and zoom of the run's panels, and hands them back."""

    subject: Together

    def __init__(self, context: Context, source: Subject, metrics: Sequence[str]) -> None:
        super().__init__(context, Together(context, metrics))
        self._source = source
        self.subject.view, self.subject.unit = source.view, source.unit

    def hints(self) -> Sequence[str]:
        return (
            "back",
            "up/down chart" if self.subject.panels()[1:] else "",
            "left/right cursor",
            "next_part next line",
            "zoom_in/zoom_out",
            "log_scale log",
            "export",
            "next_run",
        )

    def below(self, metric: str, width: int, height: int) -> list[Row]:
        return []

    def metric_in_view(self) -> str | None:
        return self._source.metric

    def exported(self) -> tuple[Sequence[Run], Sequence[str]]:
        return self.subject.runs(), self.subject.selected

    def do_back(self) -> None:
        self._source.view, self._source.unit = replace(self.subject.view, highlight=None), self.subject.unit
        super().do_back()

    def do_pin(self) -> None:
        self.context.say("That is for one metric, and this chart has several.")

    do_headline = do_metric = do_expression = do_pin
