"""What is folded on a grid: figures for single points and bookkeeping, and a tile for each folder of metrics."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from rltui.analysis.metrics import Panel, PanelFolder, fold, is_figure, summary
from rltui.analysis.terms import terms_of
from rltui.analysis.wording import count, number
from rltui.charts.sparkline import sparkline
from rltui.model import Run
from rltui.ui.looks import plural
from rltui.ui.parts.panels import spark_row
from rltui.ui.parts.subjects import OneRun, Subject
from rltui.ui.parts.term_bars import terms_tile
from rltui.ui.rows import DOT, Row, box, fill, fit, flow, shorten, span, spread, width_of
from rltui.vocabulary import STATISTICS, Kind, kind_of

_VALUE, _SPARKLINE = 9, 8  # cells that each takes on a folder's row
_EIGHTHS = 6  # of a row that a sparkline fills at most, which keeps it off the one above
_SPARKLINES_FROM = 36  # a folder's width
_FEWEST_TERMS = 4  # fewer keep their panels
_TERMS_PLACE = 2  # among the tiles: in the first row of the smallest grid


class TermsFolder(PanelFolder):
    """The terms of one run's reward. It shows as their breakdown, and opens the page of that."""


class Folded(NamedTuple):
    tiles: list[Panel | PanelFolder]
    figures: list[Panel]  # those that are not among the tiles

    def place(self, metric: str | None) -> int | None:
        """Of the tile that holds a metric."""
        holding = (any(metric in one.members for one in panels_of(tile)) for tile in self.tiles)
        return next((index for index, holds in enumerate(holding) if holds), None)


def panels_of(tile: Panel | PanelFolder) -> Sequence[Panel]:
    return tile.panels if isinstance(tile, PanelFolder) else [tile]


def is_one_point(panel: Panel, runs: Sequence[Run]) -> bool:
    """Of several runs, single points are still worth a chart: it compares them."""
    return len(runs) == 1 and all(len(runs[0].metrics.get(name, ())) == 1 for name in panel.members)


def folds(panel: Panel, runs: Sequence[Run]) -> bool:
    return is_one_point(panel, runs) or is_figure(panel, runs)


def folded(subject: Subject, within: str = "") -> Folded:
    """The subject's panels under a prefix. What is searched for, pinned, chosen or warned about is never a figure."""
    context, runs = subject.context, subject.runs()
    warned = [
        one.metric for run in runs for one in context.run_list.reports[run.key].findings if one.severity == "warning"
    ]
    pins, unfolded = tuple(context.state.pins), context.state.figures_open
    wanted = {*pins, subject.metric, *warned}

    def make() -> Folded:
        found = [one for one in subject.panels() if one.metric.startswith(within)]
        if subject.search:
            return Folded(list(found), [])
        terms = terms_of(runs[0]) if isinstance(subject, OneRun) else None
        labels = terms.labels if terms and len(terms.labels) >= _FEWEST_TERMS else {}
        ranked = {one: None for one in found if one.metric in labels and one.metric not in (*pins, runs[0].primary)}
        found = [one for one in found if one not in ranked]
        figures = {one: None for one in found if not unfolded and wanted.isdisjoint(one.members) and folds(one, runs)}
        if len(figures) == len(found):
            figures = {one: None for one in figures if is_one_point(one, runs)}
        results_first = sorted(figures, key=partial(is_figure, runs=runs))
        tiles = fold([one for one in found if one not in figures], within, pins)
        if ranked and not within:
            tiles.insert(max(_TERMS_PLACE, len(pins)), TermsFolder("", tuple(ranked)))
        return Folded(tiles, results_first)

    inputs = runs, subject.every_panel(), subject.search, within, unfolded, pins, wanted
    return context.frame_cache.get("folded", inputs, make)


def figure_rows(figures: Sequence[Panel], run: Run | None, key: str, width: int, most: int) -> list[Row]:
    """Each one's name with its last value, if there is one run to have it; and the key that unfolds them."""
    if not figures or most < 1:
        return []
    hint: Row = [(f" {key}", "accent bold"), (f" unfolds {len(figures)} ", "muted")] if key else []
    shown = [one.metric for one in figures[: most * width // 8]]
    leaves = Counter(name.rpartition("/")[2] for name in shown)

    def figure(name: str) -> Row:
        leaf = name.rpartition("/")[2]
        # The `step` of `timing_s/step` would read as a count of steps.
        clear = leaves[leaf] == 1 and leaf not in STATISTICS and kind_of(leaf) == kind_of(name)
        label = span(leaf if clear else name, "muted")
        wording = count if kind_of(name) >= Kind.COUNTER else number
        return [label, (f" {wording(summary(run.metrics[name]).last)}", "")] if run else [label]

    rows = flow(map(figure, shown), width - 2 - width_of(hint), DOT)[:most]
    return [spread([(" ", ""), *row], hint if row is rows[-1] else [], width) for row in rows]


def folder_tile(subject: Subject, folder: PanelFolder, width: int, height: int, *, chosen: bool) -> list[Row]:
    """Its first metrics, each on a row with its sparkline and last value."""
    run = subject.runs()[0] if isinstance(subject, OneRun) else None
    ascii = subject.context.ascii
    if run and isinstance(folder, TermsFolder) and (terms := terms_of(run)):
        return subject.context.frame_cache.get(
            "terms tile",
            (run, width, height, chosen),
            lambda: terms_tile(run, terms, width, height, chosen=chosen, ascii=ascii),
        )
    listed = [one.metric for one in folder.panels[: max(height - 2, 1)]]

    def row(metric: str) -> Row:
        figures: Row = []
        if run and width >= _SPARKLINES_FROM:
            [line] = sparkline(run.metrics[metric], _SPARKLINE, ascii=ascii, eighths=8 if ascii else _EIGHTHS)
            figures = spark_row(line, "run0 faded")
        figures += fit([(f"{number(summary(run.metrics[metric]).last)} ", "")], _VALUE, right=True) if run else []
        name = shorten(metric.removeprefix(folder.prefix), width - 4 - width_of(figures))
        return spread([(f" {name}", "muted")], figures, width - 2)

    data = [run.metrics[metric] for metric in listed] if run else None
    body = subject.context.frame_cache.get(
        ("folder", folder.prefix), (listed, width, data), lambda: [row(one) for one in listed]
    )
    name = (f"› {shorten(folder.prefix, width - 6)}", "bold accent" if chosen else "bold")
    size = [(plural(len(folder.panels), "panel"), "muted")]
    return box(fill(body, max(height - 2, 1)), width, ([name], ()), ((), size), chosen=chosen)
