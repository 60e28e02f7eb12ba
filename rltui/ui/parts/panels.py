"""Charts on the screen: as rows, and as small framed panels that fill a space."""

from __future__ import annotations

import math
import re
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from rich.cells import cell_len

from rltui.analysis.metrics import Panel, summary, trend
from rltui.analysis.wording import count, duration, number
from rltui.charts.canvas import Drawing
from rltui.charts.sparkline import sparkline
from rltui.charts.view import AXES, View
from rltui.model import Series, printable
from rltui.ui.parts.baseline import baseline_note, baseline_of
from rltui.ui.parts.context import Context
from rltui.ui.parts.subjects import OneRun, Subject
from rltui.ui.rows import Row, box, cut, fill, shorten, width_of
from rltui.ui.theme import role_of

# For each density: a panel's usual width and height, and the columns and rows that a small screen squeezes in anyway.
DENSITIES = ((26, 3, 1, 1), (38, 8, 3, 2), (52, 11, 2, 1), (76, 16, 1, 1))
USUAL_DENSITY = 1
NARROWEST, LOWEST = 26, 3
CHART_HEIGHT = 6  # a line needs four rows inside its frame; a lower panel has a sparkline
_SHAPE = 4  # columns to a row in a panel that looks right: cells are twice as high as wide

_ARROWS = {1: "↑", 0: "→", -1: "↓"}
_NOT_FINITE = re.compile("([×↑↓x^v]+)")
_BRACED_FOLDERS = re.compile(r"\{[^{}]*/(?=[^{}*])")
_MEAN = re.compile(r"(?<=.)/mean(@\d+)?$")


def chart_rows(drawing: Drawing) -> list[Row]:
    return [[(stroke.text, role_of(stroke)) for stroke in row] for row in drawing.rows]


def view_of(context: Context, metric: str, base: View) -> View:
    """`base` with the settings that hold on every page."""
    state = context.state
    return replace(
        base,
        smoothing=state.smoothing,
        trend=state.auto_smoothing,
        log=metric in state.log_scale,
        ignore_outliers=state.ignore_outliers,
        ascii=context.ascii,
        tint=context.tinted,
    )


def smoothing_note(context: Context, in_view: float) -> str:
    """How the charts on a page are smoothed. `in_view` is the most of their `Drawing.smoothing`."""
    if context.state.smoothing:
        return f"smoothing {context.state.smoothing:g}"
    return "auto-smoothed" if in_view else ""


def drawn(
    subject: Subject, panel: Panel, metric: str, view: View, width: int, height: int
) -> tuple[Drawing, list[Row]]:
    """A chart of a panel's member. A small one may come a frame late, so that a grid of them holds up no key."""

    def make() -> tuple[Drawing, list[Row]]:
        from rltui.charts.chart import draw

        one = subject.subplot(panel, metric, view)
        drawing = draw(one.lines, one.view, width, height, one.notes)
        return drawing, chart_rows(drawing)

    cache, slot = subject.context.frame_cache, (type(subject).__name__, view.compact, metric)
    data = subject.data(panel, metric) if view.x in AXES else subject.runs()
    inputs = subject.look(), view, width, height, data, baseline_of(subject.context), baseline_note(subject.context)
    if view.compact:
        return cache.get_in_time(slot, inputs, make, (Drawing(()), list[Row]()))
    return cache.get(slot, inputs, make)


class Grid(NamedTuple):
    """All panels have one size, so that equal series look equal. Spare columns become gaps between them."""

    width: int  # of a panel
    height: int
    slots: tuple[int, ...]  # the width of each column, with its gap
    rows: int  # in view

    def beside_scrollbar(self) -> Grid:
        """The same columns, leaving at least the last cell free."""
        width = (sum(self.slots) - 1) // len(self.slots)
        return Grid(width, self.height, (width,) * len(self.slots), self.rows)


def grid(width: int, height: int, panels: int, density: int, *, charts: bool = False) -> Grid:
    """As many panels as the density lets fit, stretched to fill the space. With `charts`, none is too low."""
    wide, high, least_columns, least_rows = DENSITIES[max(0, min(density, len(DENSITIES) - 1))]
    lowest = CHART_HEIGHT if charts else LOWEST
    columns = max(width // wide, min(least_columns, width // NARROWEST), 1)
    rows = max(height // max(high, lowest), min(least_rows, height // lowest), 1)
    if panels <= columns * rows:
        fitting = [(across, math.ceil(panels / across)) for across in range(math.ceil(panels / rows), columns + 1)]
        columns, rows = max(fitting, key=lambda shape: min(width / shape[0] / _SHAPE, height / shape[1]))
    slots = tuple(width // columns + (index < width % columns) for index in range(columns))
    return Grid(slots[-1], min(height // rows, 3 * high), slots, rows)


class Face(NamedTuple):
    """What is inside a panel's frame."""

    body: list[Row]
    reach: str = ""  # the steps that the picture spans
    smoothing: float = 0.0  # as in `Drawing`
    remark: str = ""  # the subject's
    drawing: Drawing = Drawing(())  # of a chart


def face(subject: Subject, panel: Panel, metric: str, width: int, height: int) -> Face:
    """A chart; or for one run, a sparkline if the panel is low or the user has chosen those.

    A sparkline is always of the whole run by its steps, so with a cursor, a zoom or another axis it gives way.
    """
    context, rows, view = subject.context, max(height - 2, 1), subject.view_on(metric)
    if (
        isinstance(subject, OneRun)
        and view.x == "step"
        and not view.narrowed
        and (context.state.sparklines or height < CHART_HEIGHT)
    ):
        [run] = subject.runs()
        series = run.metrics[metric]
        body = context.frame_cache.get(
            ("sparkline", metric), (series, width, rows), lambda: _blocks(series, width - 2, rows, context.ascii)
        )
        steps = summary(series).first_step, summary(series).last_step
        return Face(body, _reach(steps, view), remark=subject.remark(metric))
    # A family's band is often many times as wide as its mean moves, and would flatten the line. The large chart has it.
    base = replace(view, compact=True, band="none" if isinstance(subject, OneRun) else "std")
    drawing, body = drawn(subject, panel, metric, view_of(context, metric, base), width - 2, rows)
    ends = _reach(drawing.span or (), view)
    # The point nearest to the cursor may lie far from it, so a panel says which one it reads out.
    read = drawing.readout if isinstance(subject, OneRun) else ()
    reach = f"at {count(read[0].step)}" if read else ends
    remark = ends if read and view.x_range else subject.remark(metric)
    return Face(fill(body, rows), reach, drawing.smoothing, remark, drawing)


def _reach(ends: Sequence[float], view: View) -> str:
    return " … ".join(dict.fromkeys(_place(x, view) for x in ends))


def _place(x: float, view: View) -> str:
    if view.x == "clock":
        return time.strftime("%H:%M", time.localtime(x))
    return {"step": count, "elapsed": duration}.get(view.x, number)(x)


def _blocks(series: Series, width: int, rows: int, ascii: bool) -> list[Row]:
    """A sparkline, with its highest and lowest value on the left as a chart has them."""
    figures = summary(series)
    tall = rows if figures.moves else 1  # a thin line says "flat" better than a slab
    labels = [number(figures.max), *[""] * (tall - 2), number(figures.min)] if tall > 1 else [""]
    margin = max(map(len, labels)) + 1
    lines = sparkline(series, width - margin - 1, tall, ascii=ascii)
    body = [
        [(f"{label} ".rjust(margin), "muted"), *spark_row(line, "run0 soft")]
        for label, line in zip(labels, lines, strict=True)
    ]
    return fill(fill([], (rows - tall + 1) // 2) + body, rows)


def last_value(subject: OneRun, metric: str) -> Row:
    """With an arrow for the recent trend."""
    [run] = subject.runs()
    series = run.metrics[metric]
    last = summary(series).last
    if not math.isfinite(last):
        return [(number(last), "bad bold")]
    arrow = subject.context.frame_cache.get(("arrow", metric), series, lambda: _ARROWS[trend(series)])
    return [(number(last), "bold"), (f" {arrow}" if len(series) > 1 else "", "")]


def framed(
    inside: Face, title: str, value: Row, width: int, signs: Row, note: str = "", *, chosen: bool = False
) -> list[Row]:
    """The name and the last value above; below, the start of a name that is too long, a note and the reach."""
    room = width - 4 - width_of(signs) - (width_of(value) + 1 if value else 0)
    start, name = _split_name(printable(title), room)
    below = [[(text, "muted")] if text else [] for text in (shorten(start, width - 4) or note, inside.reach)]
    if width_of(below[0]) + width_of(below[1]) + 6 > width:
        below[bool(below[0])] = []
    titled = [*signs, (name, "bold accent" if chosen else "")]
    if value and room - cell_len(name) < 2:  # no room for a piece of the frame between them
        titled, value = [*titled, (" " * (1 + room - cell_len(name)), ""), *value], []
    return box(inside.body, width, (titled, value), (below[0], below[1]), chosen=chosen)


def _split_name(name: str, room: int) -> tuple[str, str]:
    """The folders that do not fit, and the rest. A closing `/mean` goes first: it says the least."""
    if "{" in name:  # an expression's slashes may divide, and its end alone would be another expression
        short = name if cell_len(name) <= room else _BRACED_FOLDERS.sub("{", name)
        return "", "".join(text for text, _ in cut([(short, "")], room))
    bare = _MEAN.sub("", name)
    for start in (0, *(found.end() for found in re.finditer("/(?=.)", bare))):
        for rest in (name[start:], bare[start:]):
            if cell_len(rest) <= room:
                return name[:start], rest
    return name[:start], "".join(text for text, _ in cut([(bare[start:], "")], room))


def spark_row(line: str, role: str) -> Row:
    """With the marks for NaN and the infinities in the colour of trouble."""
    return [(part, "bad" if odd % 2 else role) for odd, part in enumerate(_NOT_FINITE.split(line))]
