"""A scrolling grid of panels, of which only those in view are drawn."""

from __future__ import annotations

import math
import sys
from functools import partial

from rltui.analysis.metrics import Panel, PanelFolder
from rltui.analysis.wording import number
from rltui.charts.view import View
from rltui.ui.data.state import toggle
from rltui.ui.parts.context import Context
from rltui.ui.parts.folds import Folded, TermsFolder, figure_rows, folded, folder_tile, folds, panels_of
from rltui.ui.parts.metric_page import MetricPage
from rltui.ui.parts.page import Figure
from rltui.ui.parts.panels import (
    CHART_HEIGHT,
    DENSITIES,
    face,
    framed,
    grid,
    last_value,
    view_of,
)
from rltui.ui.parts.subjects import OneRun, Subject
from rltui.ui.rows import Row, Scroll, beside, fill, paragraph, position, span, spread

# With more lines than this, a screen of this width has fewer and larger panels, which are easier to read.
_CROWD, _WIDE = 12, 120
_FEW = 6  # panels; so few are better seen all at once


class GridPage(MetricPage):
    def __init__(self, context: Context, subject: Subject) -> None:
        super().__init__(context, subject)
        self._scroll = Scroll()  # over rows of panels
        self._columns = 1
        self._position = ""
        self._folders: list[str] = []  # the prefixes that have been opened, outermost first
        self._charts = False  # whether the panels in view are charts

    def tiles(self) -> tuple[Folded, int]:
        """What is on the grid, and which tile is chosen. A folder closes when the choice has moved out of it."""
        while True:
            found = folded(self.subject, self._folders[-1] if self._folders else "")
            place = found.place(self.subject.metric)
            if self.subject.metric is None and found.tiles and self.subject.panels()[0] in found.figures:
                self._choose(found.tiles[0])  # or else the keys would act on a figure
            if place is not None or not self._folders:
                return found, place or 0
            self._folders.pop()

    def grid_rows(self, y: int, width: int, height: int) -> list[Row]:
        found, place = self.tiles()
        tiles, self._position, self.smoothing_in_view = found.tiles, "", 0.0
        run = self.run if self.of_a_run else None
        if found.figures and not tiles:
            self.zone(0, y, width, height, self.do_fold)
            heading: Row = [(" Each metric has one point:", "muted")]
            return fill([heading, *figure_rows(found.figures, run, self.key("fold"), width, height - 1)], height)
        if not tiles:
            nothing = "No metric matches." if self.search else "No metric has been logged."
            return fill([[], *paragraph(nothing, width, "muted")], height)
        crowded = len(self.subject.runs()) > _CROWD and width >= _WIDE and len(tiles) > _FEW
        density = self.state.density + crowded
        figures = figure_rows(found.figures, run, self.key("fold"), width, 2 if height > 24 else int(height > 3))
        layout = grid(width, height - len(figures), len(tiles), density, charts=not self.of_a_run)
        self._charts = not self.of_a_run or (layout.height >= CHART_HEIGHT and not self.state.sparklines)
        self._columns = columns = len(layout.slots)
        self.page_size = layout.rows
        self._scroll.cursor = place // columns
        lines = math.ceil(len(tiles) / columns)
        shown = self._scroll.window(lines, layout.rows)
        layout = layout.beside_scrollbar() if len(shown) < lines else layout
        self._position = position(range(shown.start * columns, min(shown.stop * columns, len(tiles))), len(tiles))
        rows: list[Row] = []
        for line in shown:
            blocks, x = [], 0
            for index, slot in zip(range(line * columns, len(tiles)), layout.slots, strict=False):
                blocks.append(self._tile(tiles[index], layout.width, layout.height, chosen=index == place))
                self.zone(x, y + len(rows), slot, layout.height, partial(self._click, tiles[index], index == place))
                x += slot
            rows += beside(blocks, layout.slots)
        self.zone(0, y + height - len(figures), width, len(figures), self.do_fold)
        return fill(self.scrollbar(rows, y, width, shown, lines), height - len(figures)) + figures

    def _tile(self, tile: Panel | PanelFolder, width: int, height: int, *, chosen: bool) -> list[Row]:
        subject = self.subject
        if isinstance(tile, PanelFolder):
            return folder_tile(subject, tile, width, height, chosen=chosen)
        metric = subject.shown(tile)
        value: Row = []
        signs = [("◆ ", "accent")] if tile.metric in self.state.pins else []
        if metric in subject.selected:
            signs.insert(0, ("■ ", "accent bold"))
        if isinstance(subject, OneRun):
            value, findings = last_value(subject, metric), self.run_list.reports[self.run_list.current].findings
            if any(one.severity == "warning" and one.metric in tile.members for one in findings):
                signs.append(("! ", "warning bold"))
        inside = face(subject, tile, metric, width, height)
        if chosen:
            self._drawing = inside.drawing
        if self.of_a_run and inside.drawing.readout:
            value = [(number(inside.drawing.readout[0].value), "accent bold")]
        self.smoothing_in_view = max(self.smoothing_in_view, inside.smoothing)
        family = f"{tile.members.index(metric) + 1} of {len(tile.members)}" if tile.members[1:] and chosen else ""
        return framed(inside, metric or tile.title, value, width, signs, family or inside.remark, chosen=chosen)

    def last_rows(self, width: int, height: int) -> list[Row]:
        """What the chosen metric means, and which part of the grid is in view."""
        found, place = self.tiles()
        tile = found.tiles[place] if found.tiles else None
        metric = self.subject.shown(tile) if isinstance(tile, Panel) else ""
        notes = [
            *self._looking(),
            f"/{self.search}" if self.search else "",
            *(f"in {prefix}" for prefix in self._folders[-1:]),
            *(self.settings(metric) if self._charts else ()),
            self._position,
        ]
        noted = " · ".join(filter(None, notes))
        rows = self.explanation(metric, width, height)
        if isinstance(tile, PanelFolder):
            told = f" {self.key('open')} opens the folder, and {self.key('back')} closes it."
            if isinstance(tile, TermsFolder):
                told = f" Each term's share now, of their sum without signs. {self.key('open')} ranks them all."
            rows = fill([[(told, "muted")]], height)
        return rows[:-1] + [spread(row, [span(f" {noted} ", "accent")] if noted else [], width) for row in rows[-1:]]

    def _looking(self) -> list[str]:
        """How the panels differ from the whole run by its steps, and the way back."""
        view, selected = self.subject.view, self.subject.selected
        notes = [f"x is {view.x}"] if view.x != "step" else []
        if view.x_range:
            notes.append("zoomed")
        if view.cursor is not None:
            notes.append("cursor")
        if notes and self.of_a_run:
            notes.append(f"{self.key('back')} resets")
        if selected:
            notes.append(f"{self.key('together')} draws {len(selected)} together")
        return notes

    def _choose(self, tile: Panel | PanelFolder) -> None:
        self.subject.metric = self.subject.shown(panels_of(tile)[0])

    def _click(self, tile: Panel | PanelFolder, again: bool) -> None:
        self._choose(tile)
        if again:
            self.do_open()

    def _step(self, by: int) -> None:
        found, place = self.tiles()
        if found.tiles:
            self._choose(found.tiles[max(0, min(place + by, len(found.tiles) - 1))])

    def move(self, by: int) -> None:
        found, place = self.tiles()
        line = max(0, min(place // self._columns + by, (len(found.tiles) - 1) // self._columns))
        self._step((line - place // self._columns) * self._columns)

    def do_left(self) -> None:
        self._step(-1)

    def do_right(self) -> None:
        self._step(1)

    def do_first(self) -> None:
        self._step(-sys.maxsize)

    def do_last(self) -> None:
        self._step(sys.maxsize)

    def do_open(self) -> None:
        from rltui.ui.pages.chart import ChartPage

        found, place = self.tiles()
        for tile in found.tiles[place : place + 1]:
            self._choose(tile)
            if isinstance(tile, TermsFolder):
                self.context.act("terms")
            elif isinstance(tile, PanelFolder):
                self._folders.append(tile.prefix)
            else:
                self.context.show(ChartPage(self.context, self.subject))

    def do_select(self) -> None:
        found, place = self.tiles()
        for tile in found.tiles[place : place + 1]:
            for panel in panels_of(tile):
                toggle(self.subject.selected, self.subject.shown(panel))

    def do_together(self) -> None:
        """The selected panels; or else those that the search finds, or those of the open folder."""
        from rltui.ui.pages.chart import TogetherPage

        subject = self.subject
        tiles = self.tiles()[0].tiles if self.search or self._folders else []
        if metrics := subject.selected or [subject.shown(panel) for tile in tiles for panel in panels_of(tile)]:
            self.context.show(TogetherPage(self.context, subject, metrics))
        else:
            self.context.say(f"First select panels with {self.key('select')}, or search with {self.key('filter')}.")

    def do_previous_part(self) -> None:
        self.move_cursor(-1)

    def do_next_part(self) -> None:
        self.move_cursor(1)

    def do_back(self) -> None:
        subject = self.subject
        if self.of_a_run and subject.view.narrowed:
            subject.view = subject.view.along(subject.view.x)
        elif self.of_a_run and subject.view.x != "step":
            subject.view = View()
        elif subject.selected and not self.search:
            subject.selected.clear()
        elif self._folders and not self.search:
            self._folders.pop()
        else:
            super().do_back()

    def do_fold(self) -> None:
        """Unfolding goes to the first of the new panels, which may lie beyond the screen."""
        figures = self.tiles()[0].figures
        if self.state.figures_open:
            self.state.figures_open = False
            chosen = self.subject.chosen()
            if chosen and folds(chosen[0], self.subject.runs()):
                self.subject.metric = None
        elif figures:
            self.state.figures_open = True
            self._choose(figures[0])
        else:
            self.context.say("No counter, clock or constant is folded here.")

    def figure(self) -> Figure:
        """Of every panel on the grid, in view or not, but for those that are folded."""
        subject = self.subject
        shown = [(tile, subject.shown(tile)) for tile in self.tiles()[0].tiles if isinstance(tile, Panel)]
        return [[subject.subplot(*one, view_of(self.context, one[1], subject.view_on(one[1]))) for one in shown]], ()

    def do_style(self) -> None:
        self.state.sparklines = not self.state.sparklines

    def do_zoom_in(self) -> None:
        self.state.density = min(max(self.state.density, 0) + 1, len(DENSITIES) - 1)

    def do_zoom_out(self) -> None:
        self.state.density = max(min(self.state.density, len(DENSITIES) - 1) - 1, 0)
