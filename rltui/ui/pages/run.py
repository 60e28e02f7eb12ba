"""A run's tab: status and progress, its metrics, what was found in them, and its config where there is room."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial

from rltui.analysis.findings.finding import Finding
from rltui.analysis.report import Report
from rltui.model import Config
from rltui.ui.pages.findings import jump
from rltui.ui.pages.grid import GridPage
from rltui.ui.parts.config_tree import Block, fitted
from rltui.ui.parts.context import Context
from rltui.ui.parts.metric_page import explanation_height
from rltui.ui.parts.panels import CHART_HEIGHT, DENSITIES, NARROWEST, USUAL_DENSITY
from rltui.ui.parts.run_lines import finding_row, run_lines, status_box
from rltui.ui.parts.subjects import OneRun
from rltui.ui.rows import Row, beside, fill, paragraph, rule, span, spread, width_of

_NARROWEST, _WIDEST = 26, 42  # of the config beside the grid, when it takes room from the panels
_FEWEST_KEYS = 6  # of a longer config; fewer would be a haphazard pick
_STRIP = 3  # rows of config that go under the grid although all of it would fit beside

CONFIG_FROM = 120  # the screen's width from which the config shows even if some panels are then out of view
FRAMED_FROM = 14  # rows from which the status gets a frame
TALL = 30  # rows from which a metric's explanation may take a second one from the grid
SIX_PANELS = 2 * CHART_HEIGHT + 1  # rows that the rest leaves to the grid and its line of figures


def config_places(
    config: Config, differing: Sequence[str], key: str, under: tuple[int, int], aside: tuple[int, int]
) -> tuple[list[Row], list[Row]]:
    """The rows to go under the grid and those to go beside it, given the width and height that each may have.

    The place that shows more keys gets them. If not all fit, those in which the runs differ come first.
    """

    def titled(shown: Block, width: int) -> list[Row]:
        more = [(f"{key} for all {len(config)}", "muted")] if shown.keys < len(config) else []
        return [rule(width, [("Config", "")], more), *shown.rows] if shown.keys else []

    below = fitted(config, differing, under[0], under[1] - 1)
    pane = fitted(config, differing, aside[0] - 1, aside[1] - 1, tall=True)
    if below.keys < min(_FEWEST_KEYS, len(config)) and pane.keys < _FEWEST_KEYS:
        below = Block([], 0)
    crowded = under[1] <= aside[1] // 4  # a pane would then push panels out of view
    if below.keys > pane.keys or (below.keys == pane.keys and (crowded or len(below.rows) <= _STRIP)):
        return titled(below, under[0]), []
    width = max(_NARROWEST, *map(width_of, pane.rows), 0)
    return [], [[(" ", ""), *row] for row in titled(pane, min(width, aside[0] - 1))]


class RunPage(GridPage):
    name = "run"

    def __init__(self, context: Context) -> None:
        super().__init__(context, OneRun(context))

    def draw(self, width: int, height: int) -> list[Row]:
        context = self.context
        report = self.run_list.fresh(self.run_list.current)
        rows = status_box(context, report, width, framed=height >= FRAMED_FROM)
        explained = min(explanation_height(width, height), 1 if height < TALL else 2)
        # A mere note of a plateau would repeat the verdict word for word.
        findings = [one for one in report.findings if one.kind != "plateau" or one.severity == "warning"]
        left = height - len(rows) - explained - SIX_PANELS - bool(findings or report.run.warnings)
        rows += run_lines(context, report, width, min(max(left, 1), height // 7))
        spare = height - len(rows) - explained
        most = max(min(spare - SIX_PANELS, height // 7), int(spare > 4))
        found = self._findings(findings, report.run.warnings, width, most)
        room = max(spare - len(found), 3)
        under, pane = self._config(report, width, room)
        room, aside = room - len(under), width_of(pane[0]) if pane else 0
        if report.run.metrics or not report.run.log:
            middle = self.grid_rows(len(rows), width - aside, room)
        else:
            tail = [row for line in report.run.log[-room:] for row in paragraph(line, width - aside)][1 - room :]
            middle = fill([[(" No metric has been logged. The log ends:", "muted")], *tail], room)
        if explained < explanation_height(width, height) and [] in middle and not aside:
            middle.remove([])  # a row that the grid has left over
            explained += 1
        if aside:
            self.zone(width - aside, len(rows), aside, room, partial(context.act, "config"))
            middle = beside([middle, pane], [width - aside, aside])
        rows += middle
        self.zone(0, len(rows), width, len(under), partial(context.act, "config"))
        rows += under
        for index in range(len(found)):
            listed = findings[index : index + 1]
            take = partial(jump, context, listed[0]) if listed else partial(context.act, "findings")
            self.zone(0, len(rows) + index, width, 1, take)
        rows += found
        return rows + self.last_rows(width, explained)

    def _findings(self, findings: Sequence[Finding], warnings: Sequence[str], width: int, most: int) -> list[Row]:
        rows = [finding_row(finding) for finding in findings]
        rows += [[(" !", "warning"), span(f" reading: {text}", "muted")] for text in warnings[:1]]
        most = min(most, len(rows))
        hidden = len(findings) + len(warnings) - most
        if hidden <= 0 and rows:
            rows[-1] = spread(rows[-1], [(f"{self.key('findings')} in full ", "accent")], width)
        elif hidden > 0 and most:
            unread = len(warnings) if len(findings) >= most else 0
            more = f"{hidden} more" + (f" ({unread} on reading)" if unread and width >= 80 else "")
            rows[most - 1] = spread(rows[most - 1], [(f"{self.key('findings')} for {more} ", "accent")], width)
        return rows[:most]

    def _config(self, report: Report, width: int, height: int) -> tuple[list[Row], list[Row]]:
        """The rows to go under the grid, and those to go beside it."""
        config = report.run.config
        differing = [key for key in self.run_list.update.config_columns if key in config]
        rows, columns = self._spare(width, height)
        if width >= CONFIG_FROM:
            rows, columns = max(rows, height // 10), max(columns, _WIDEST)
        room = (width, rows), (min(columns, width // 2 if width < CONFIG_FROM else width // 3), height)
        make = partial(config_places, config, differing, self.key("config"), *room)
        return self.context.frame_cache.get("config", (config, differing, room), make)

    def _spare(self, width: int, height: int) -> tuple[int, int]:
        """The rows, or else the columns, that the grid can give up and still show every panel as a chart."""
        found = self.tiles()[0]
        if self.search or self.state.density > USUAL_DENSITY or (self.run.log and not self.run.metrics):
            return 0, 0
        wide, high = (NARROWEST, CHART_HEIGHT) if width < CONFIG_FROM else DENSITIES[USUAL_DENSITY][:2]
        panels, height = max(len(found.tiles), 1), height - bool(found.figures)
        across, down = max(width // wide, 1), max(height // high, 1)
        return height - high * math.ceil(panels / across), width - wide * math.ceil(panels / down)

    def do_open(self) -> None:
        if self.tiles()[0].tiles:
            super().do_open()
        elif chosen := self.subject.chosen():  # there are only figures
            self.context.open_metric(chosen[1])

    def settings_changed(self) -> None:
        if not self._charts and (chosen := self.subject.chosen()):
            now = ", ".join(filter(None, self.settings(chosen[1]))) or "plain values"
            self.context.say(f"Charts: {now}. Sparklines stay raw.")

    def hints(self) -> Sequence[str]:
        report, chosen = self.run_list.reports[self.run_list.current], self.subject.chosen()
        return (
            *(["traceback"] if report.run.end and report.run.end.detail and report.status.state == "crashed" else []),
            *(["reading", "headline"] if report.run.doubts else []),
            "next_run",
            "open chart" if chosen else "",
            "filter",
            "config",
            "media" if report.run.media else "",
            "log",
            "findings" if report.findings or report.run.warnings else "",
            "metric member" if chosen and chosen[0].members[1:] else "",
            "fold" if self.state.figures_open else "",
            "style",
            "zoom_in/zoom_out size",
            "pin",
            "palette",
        )
