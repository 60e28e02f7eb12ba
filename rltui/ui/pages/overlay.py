"""The compared runs, each as a line of its own: on one chart, or on the grid of all metrics."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from functools import partial

from rltui.analysis.compare.code import CODE, changed_files
from rltui.analysis.compare.ranking import comparability
from rltui.analysis.metrics import Panel
from rltui.charts.canvas import Drawing, DrawnRow, Entry
from rltui.charts.caption import SYMBOLS, colour_key, legend_rows
from rltui.charts.lines import by_setting
from rltui.ui.looks import plural
from rltui.ui.pages.chart import ChartPage
from rltui.ui.pages.grid import GridPage
from rltui.ui.parts.baseline import baseline_note
from rltui.ui.parts.dialogs import Choice, Picker
from rltui.ui.parts.grouped import differing_keys
from rltui.ui.parts.metric_page import MetricPage, explanation_height
from rltui.ui.parts.panels import chart_rows
from rltui.ui.parts.subjects import ManyRuns
from rltui.ui.rows import Row, plain, span

_FEW = 8  # runs whose legend has room for long labels


class Overlaid(ManyRuns):
    def colouring(self) -> tuple[list[int], list[str]] | None:
        """Each run's colour and each colour's value, while the lines are coloured by a setting or a file of code."""
        runs, key = self.runs(), self.context.state.colour_by
        if key.startswith(CODE) and (versions := dict(changed_files(runs)).get(key)):
            own = [versions.get(run.name, "unknown") for run in runs]
            meanings = sorted(set(own))
            return [meanings.index(version) for version in own], meanings
        return by_setting(runs, key) if any(key in run.config for run in runs) else None

    def colours(self) -> list[int]:
        found = self.colouring()
        return found[0] if found else super().colours()

    def labels(self) -> list[str]:
        """In a legend of many columns, short names say more than settings that are cut off."""
        settings = super().labels()
        if len(settings) <= _FEW or max(map(len, settings)) <= self.context.size[0] // 5:
            return settings
        names = [self.context.run_list.labels[run.name] for run in self.runs()]
        return min(settings, names, key=lambda labels: max(map(len, labels)))

    def look(self) -> Hashable:
        return super().look(), tuple(self.colours())


class Colouring(MetricPage):
    subject: Overlaid

    def do_group_by(self) -> None:
        choose = partial(setattr, self.state, "colour_by")
        choices = [Choice(key, note, partial(choose, key)) for key, note in differing_keys(self.subject.runs()).items()]
        self.context.ask(
            Picker("Colour the lines by", [Choice("the run", "as at first", partial(choose, "")), *choices])
        )

    def colour_key(self, width: int) -> list[Row]:
        """A row that says what the colours stand for, if that is not the run."""
        found = self.subject.colouring()
        return _indented([colour_key(self.state.colour_by, found[1], width - 2, self.context.ascii)]) if found else []


def _indented(rows: Sequence[DrawnRow]) -> list[Row]:
    return [[(" ", ""), *row] for row in chart_rows(Drawing(tuple(rows)))]


class OverlayPage(Colouring, ChartPage):
    name = "overlay"

    def below(self, metric: str, width: int, height: int) -> list[Row]:
        return self.colour_key(width) + [row for row in super().below(metric, width, height) if plain(row).strip()]

    def hints(self) -> Sequence[str]:
        return "back", "next_view", *super().hints()[1:]

    def do_open(self) -> None:
        self.context.open_view("grid")


class OverlayGridPage(Colouring, GridPage):
    name = "overlay_all"

    def draw(self, width: int, height: int) -> list[Row]:
        subject = self.subject
        entries = [Entry(*parts) for parts in zip(subject.labels(), SYMBOLS, subject.colours(), strict=False)]
        below = _indented(legend_rows(entries, width - 2, height // 5, self.context.ascii))
        below += self.colour_key(width)
        below += [[span(f" {note}", "warning")] for note in comparability(subject.runs(), None, self.run_list.tasks)]
        explained = min(explanation_height(width, height), 1)
        rows = self.grid_rows(1, width, max(height - 1 - explained - len(below), 3))
        title = f"{plural(len(subject.every_panel()), 'metric')} of {subject.title()}"
        heading = self.heading(width, title, baseline_note(self.context))
        return [heading, *rows, *below, *self.last_rows(width, explained)]

    def hints(self) -> Sequence[str]:
        fold = "fold" if self.state.figures_open else ""
        return "back", "next_view", "open chart", "filter", "group_by colour by", "zoom_in/zoom_out size", fold, "pin"

    def do_open(self) -> None:
        found, place = self.tiles()
        if found.tiles and isinstance(tile := found.tiles[place], Panel):
            self.subject.metric = self.subject.shown(tile)
            self.context.open_view("overlay")
        else:
            super().do_open()
