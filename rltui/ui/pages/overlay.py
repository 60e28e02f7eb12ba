"""The compared runs, each as a line of its own: on one chart, or on the grid of all metrics."""

from __future__ import annotations

from collections.abc import Sequence

from rltui.analysis.compare.ranking import comparability
from rltui.ui.looks import plural
from rltui.ui.pages.chart import ChartPage
from rltui.ui.pages.grid import GridPage
from rltui.ui.parts.context import Context
from rltui.ui.parts.metric_page import explanation_height
from rltui.ui.parts.panels import chart_rows
from rltui.ui.parts.subjects import ManyRuns
from rltui.ui.rows import Row, span


class OverlayChartPage(ChartPage):
    """The selected runs on one chart."""

    name = "overlay"

    def __init__(self, context: Context) -> None:
        super().__init__(context, ManyRuns(context, context.metric_in_view()))

    def below(self, metric: str, width: int, height: int) -> list[Row]:
        return self.colour_key(width) + super().below(metric, width, height)


class OverlayPage(GridPage):
    """Several runs on every metric."""

    name = "overlay_all"
    subject: ManyRuns

    def __init__(self, context: Context) -> None:
        super().__init__(context, ManyRuns(context, context.metric_in_view()))

    def draw(self, width: int, height: int) -> list[Row]:
        from rltui.charts.canvas import Drawing, Entry
        from rltui.charts.caption import SYMBOLS, legend_rows

        subject = self.subject
        entries = [Entry(*parts) for parts in zip(subject.labels(), SYMBOLS, subject.colours(), strict=False)]
        legend = legend_rows(entries, width - 2, height // 5, self.context.ascii)
        below = [[(" ", ""), *row] for row in chart_rows(Drawing(tuple(legend)))]
        below += self.colour_key(width)
        below += [[span(f" {note}", "warning")] for note in comparability(subject.runs(), None, self.run_list.tasks)]
        explained = min(explanation_height(width, height), 1)
        rows = self.grid_rows(1, width, max(height - 1 - explained - len(below), 3))
        title = f"{plural(len(subject.every_panel()), 'metric')} of {subject.title()}"
        return [self.heading(width, title), *rows, *below, *self.last_rows(width, explained)]

    def hints(self) -> Sequence[str]:
        return (
            "back",
            "open chart",
            "filter",
            "smooth_more/smooth_less",
            "zoom_in/zoom_out size",
            "colour_by",
            "figures" if self.state.figures_open else "",
            "pin",
            "groups",
            "diff",
        )
