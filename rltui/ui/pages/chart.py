"""One metric on the whole screen, for one run or several."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from rltui.charts.canvas import Drawing
from rltui.charts.view import AXES, View
from rltui.model import Run
from rltui.ui.parts.context import Context
from rltui.ui.parts.dialogs import Choice, Picker
from rltui.ui.parts.metric_page import MetricPage, explanation_height
from rltui.ui.parts.panels import ask_for_figure, view_of
from rltui.ui.parts.subjects import ManyRuns, Subject
from rltui.ui.rows import Row, fill, paragraph

ZOOM, WHEEL_ZOOM = 2.0, 1.25
PAN = 0.25  # of what is in view
MARGIN = 1  # cells at each side, which line the legend up with the text under it
LEAP = 10  # cursor stops for a page key


class ChartPage(MetricPage):
    name = "chart"
    legend = True

    def __init__(self, context: Context, subject: Subject, cursor: float | None = None) -> None:
        super().__init__(context, subject)
        self._view = View(cursor=cursor, legend=self.legend)
        self._drawing = Drawing(())

    def draw(self, width: int, height: int) -> list[Row]:
        found, chosen = self.subject.panels(), self.subject.chosen()
        if chosen is None:
            return [self.heading(width, self.subject.title()), [], *paragraph("No metric to draw.", width, "muted")]
        panel, metric = chosen
        below = self.below(metric, width, height)
        self._drawing, rows = self.chart(panel, metric, self._view, width - 2 * MARGIN, max(height - 1 - len(below), 1))
        rows = [[(" " * MARGIN, ""), *row] for row in rows]
        pin = "◆ " if panel.metric in self.state.pins else ""
        title = f"{pin}{metric or panel.title}" + ("" if self.of_a_run else f" · {self.subject.title()}")
        place = f"{self.subject.place(found) + 1} of {len(found)}" if width >= 60 else ""
        front = f"{self._view.highlight} in front" if self._view.highlight and not self.of_a_run else ""
        heading = self.heading(
            width, title, *self.settings(metric), front, "zoomed" if self._view.x_range else "", place
        )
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
            "" if self.of_a_run else "highlight",
            "" if self.of_a_run else "colour_by",
            "smooth_more/smooth_less",
            "zoom_in/zoom_out",
            "pan_left/pan_right" if self._view.x_range else "",
            "log_scale log",
            "member" if chosen and chosen[0].members[1:] else "",
            "x_axis" if self._view.x == "step" else "",
            "outliers",
            "next_run" if self.of_a_run else "groups",
            "" if self.of_a_run else "overlay_all",
        )

    def step_in_view(self) -> tuple[float, str] | None:
        chosen, cursor = self.subject.chosen(), self._view.cursor
        series = self.run.metrics.get(chosen[1]) if chosen and self.of_a_run and self._view.x == "step" else None
        return (cursor, series.unit) if series and cursor is not None else None

    def copied(self) -> str | None:
        readings = self._drawing.readout
        if not readings:
            return super().copied()
        return "\n".join(repr(one.value) + ("" if self.of_a_run else f"  {one.entry.label}") for one in readings)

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

    def _step(self, stops: int) -> None:
        self._view = self._view.move_cursor(self._drawing, stops)

    def do_left(self) -> None:
        self._step(-1)

    def do_right(self) -> None:
        self._step(1)

    def do_page_up(self) -> None:
        self._step(-LEAP)

    def do_page_down(self) -> None:
        self._step(LEAP)

    def do_first(self) -> None:
        if self._drawing.stops:
            self._view = replace(self._view, cursor=self._drawing.stops[0])

    def do_last(self) -> None:
        self._step(sys.maxsize)

    def do_zoom_in(self) -> None:
        self._view = self._view.zoom(self._drawing, ZOOM)

    def do_zoom_out(self) -> None:
        self._view = self._view.zoom(self._drawing, 1 / ZOOM)

    def do_pan_left(self) -> None:
        self._view = self._view.pan(self._drawing, -PAN)

    def do_pan_right(self) -> None:
        self._view = self._view.pan(self._drawing, PAN)

    def do_zoom_reset(self) -> None:
        self._view = self._view.along(self._view.x)

    def do_highlight(self) -> None:
        self._view = self._view.next_highlight(self._drawing)

    def do_figure(self) -> None:
        if chosen := self.subject.chosen():
            subject, view = self.subject, view_of(self.context, chosen[1], self._view)
            ask_for_figure(self.context, [[subject.subplot(*chosen, view)]], subject.caption(chosen[1]))

    def do_x_axis(self) -> None:
        def along(axis: str) -> None:
            self._view = self._view.along(axis)

        axes = [*AXES, *(name for panel in self.subject.every_panel() for name in panel.members if name)]
        notes = dict(zip(AXES, ("", "time since the start", "time of day"), strict=True))
        choices = [Choice(axis, notes.get(axis, "metric"), partial(along, axis)) for axis in axes]
        self.context.ask(Picker("The x axis", choices, axes.index(self._view.x) if self._view.x in axes else 0))

    def do_filter(self) -> None:
        def choose(name: str) -> None:
            self.subject.metric = name

        choices = [
            Choice(name or panel.title, "", partial(choose, name))
            for panel in self.subject.panels()
            for name in panel.members
        ]
        self.context.ask(Picker("Metric", choices))


class OverlayChartPage(ChartPage):
    """The selected runs on one chart."""

    name = "overlay"

    def __init__(self, context: Context) -> None:
        super().__init__(context, ManyRuns(context, context.metric_in_view()))

    def below(self, metric: str, width: int, height: int) -> list[Row]:
        return self.colour_key(width) + super().below(metric, width, height)
