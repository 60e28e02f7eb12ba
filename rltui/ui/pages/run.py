"""A run's tab: status and progress, its metrics, what was found in them, and its config where there is room."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from rltui.analysis.compare.differences import short_keys
from rltui.analysis.report import Report
from rltui.model import Config
from rltui.ui.looks import value_span
from rltui.ui.pages.config import config_row, in_sections, key_width
from rltui.ui.pages.findings import jump
from rltui.ui.pages.grid import GridPage
from rltui.ui.parts.context import Context
from rltui.ui.parts.metric_page import explanation_height
from rltui.ui.parts.panels import CHART_HEIGHT
from rltui.ui.parts.run_lines import finding_row, run_lines, status_box
from rltui.ui.parts.subjects import OneRun
from rltui.ui.rows import Row, beside, box, cut, fill, flow, paragraph, span, spread, width_of

_LONGEST = 48  # cells of one setting on a line
_NARROWEST, _WIDEST = 20, 42  # of the pane

CONFIG_FROM = 120  # the screen's width from which the config shows
FRAMED_FROM = 14  # rows from which the status gets a frame
TALL = 30  # rows from which a metric's explanation may take a second one from the grid
SIX_PANELS = 2 * CHART_HEIGHT + 1  # rows that the rest leaves to the grid and its line of figures


def config_lines(config: Config, differing: Sequence[str], width: int, most: int) -> list[Row]:
    """The whole config as `key=value`, or nothing if that takes more than `most` rows."""
    if len(config) > most * width // 8:
        return []
    names = short_keys(sorted(config, key=lambda key: key not in differing))
    settings = (
        cut([span(f"{name}=", "bold" if key in differing else "muted"), value_span(config[key])], _LONGEST)
        for key, name in names.items()
    )
    rows = [[(" ", ""), *row] for row in flow(settings, width - 2, ("  ", ""))]
    return rows if len(rows) <= most else []


def config_pane(config: Config, differing: Sequence[str], height: int, key: str) -> list[Row]:
    """No larger than what it holds. If not all keys fit, those in which the runs differ come first."""
    lines = in_sections(config)
    fits = len(lines) <= height - 2
    if not fits and differing:
        lines = [("Differs between runs", None), *((name.rpartition("/")[0], name) for name in differing), *lines]
    lines = lines[: height - 2]
    names = key_width(lines, _WIDEST // 2)
    body = [[(" ", ""), *config_row(config, section, name, names, differing)] for section, name in lines]
    # One long path or list is cut, and does not widen the pane for all.
    usual = sorted(map(width_of, body))[len(body) * 9 // 10] if body else 0
    more = [] if fits else [(f"{key} for all {len(config)}", "muted")]
    return box(body, min(max(usual + 3, _NARROWEST), _WIDEST), ([("Config", "")], ()), ((), more))


class RunPage(GridPage):
    name = "run"

    def __init__(self, context: Context) -> None:
        super().__init__(context, OneRun(context))

    def draw(self, width: int, height: int) -> list[Row]:
        context = self.context
        report = self.run_list.fresh(self.run_list.current)
        rows = status_box(context, report, width, framed=height >= FRAMED_FROM)
        rows += run_lines(context, report, width, height // 7)
        explained = min(explanation_height(width, height), 1 if height < TALL else 2)
        spare = height - len(rows) - explained
        most = max(min(spare - SIX_PANELS, height // 7), int(spare > 4))
        found = self._findings(report, width, most)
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
            listed = report.findings[index : index + 1]
            take = partial(jump, context, listed[0]) if listed else partial(context.act, "findings")
            self.zone(0, len(rows) + index, width, 1, take)
        rows += found
        return rows + self.last_rows(width, explained)

    def _findings(self, report: Report, width: int, most: int) -> list[Row]:
        rows = [finding_row(finding) for finding in report.findings]
        rows += [[(" !", "warning"), span(f" reading: {text}", "muted")] for text in report.run.warnings[:1]]
        most = min(most, len(rows))
        hidden = len(report.findings) + len(report.run.warnings) - most
        if hidden <= 0 and rows:
            rows[-1] = spread(rows[-1], [(f"{self.key('findings')} in full ", "accent")], width)
        elif hidden > 0 and most:
            unread = len(report.run.warnings) if len(report.findings) >= most else 0
            more = f"{hidden} more" + (f" ({unread} on reading)" if unread and width >= 80 else "")
            rows[most - 1] = spread(rows[most - 1], [(f"{self.key('findings')} for {more} ", "accent")], width)
        return rows[:most]

    def _config(self, report: Report, width: int, height: int) -> tuple[list[Row], list[Row]]:
        """The rows to go under the grid, and those to go beside it."""
        config = report.run.config
        if width < CONFIG_FROM or not config:
            return [], []
        differing = [key for key in self.run_list.update.config_columns if key in config]

        def make() -> tuple[list[Row], list[Row]]:
            under = config_lines(config, differing, width, height // 10)
            return under, [] if under else config_pane(config, differing, height, self.key("config"))

        return self.context.frame_cache.get("config", (config, differing, width, height), make)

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
            "open chart",
            "filter",
            "config",
            "log",
            "findings" if report.findings or report.run.warnings else "",
            "member" if chosen and chosen[0].members[1:] else "",
            "figures" if self.state.figures_open else "",
            "style",
            "zoom_in/zoom_out size",
            "pin",
            "palette",
        )
