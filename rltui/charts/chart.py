"""The chart: `draw(lines, view, width, height)`."""

from __future__ import annotations

import math
import textwrap
from collections.abc import Sequence
from dataclasses import replace
from itertools import cycle

import numpy as np
from rich.cells import cell_len

from rltui.analysis.shortening import elide
from rltui.charts import axes
from rltui.charts.canvas import BASELINE, Canvas, Drawing, DrawnRow, Entry, Reading, Stroke, in_ascii
from rltui.charts.caption import SYMBOLS, fitted, legend_rows, margin_for_names, names_at_ends, readout_rows
from rltui.charts.layers import Layer, automatic_smoothing, extent_of, fit, lay_out, needed_for, place_all, span_of
from rltui.charts.lines import Line
from rltui.charts.paint import Key, Plot
from rltui.charts.raster import DOTS_ACROSS
from rltui.charts.view import View
from rltui.model import printable

# Columns for the y labels and the axis. Most labels fit, so the plot does not shift as the values change.
GUTTER = 6
# The plot area keeps at least this size: labels, axes and captions give way first.
_MIN_ROWS, _MIN_COLUMNS = 3, 8
_FURNITURE = 3  # rows under the plot area: the x axis, its labels and the key
_WIDE_PANEL = 34  # columns from which a compact chart can spare one more for its labels


@np.errstate(all="ignore")  # NaN, overflow and the log of zero are all expected, and marked
def draw(lines: Sequence[Line], view: View, width: int, height: int, notes: Sequence[str] = ()) -> Drawing:
    """A chart of exactly this size, for any numbers. Safe to call from any thread.

    Unless the view is compact, the rows end with a key to the marks, the `notes`, and the legend of several lines
    or the cursor's read-out. So a widget only has to colour the spans.
    """
    if width < 1 or height < 1:
        return Drawing(((),) * max(height, 0))
    own = [line for line in lines if line.symbol != BASELINE]
    lettered = len(own) > 1 or any(line.symbol for line in own)
    dash = "-" if view.ascii else "━"
    symbols = cycle(SYMBOLS if lettered else dash)
    lines = [replace(line, symbol=line.symbol or symbol) for line, symbol in zip(lines, symbols, strict=False)]
    placed, left_out = place_all(lines, view)
    notes = [printable(note) for note in notes]
    if not placed:
        filled = any(len(line.series) for line in lines)
        message = f"no {needed_for(view.x)} to plot against" if filled else "no points yet"
        rows = [[Stroke(message.center(width), "label")] if row == (height - 1) // 2 else [] for row in range(height)]
        return Drawing(tuple(fitted(row, width) for row in rows), notes=(*notes, message))
    notes += left_out
    extent = extent_of(placed)
    wanted = span_of(extent, view)

    left = GUTTER + (view.compact and width >= _WIDE_PANEL) if width >= GUTTER + _MIN_COLUMNS else 0
    legend = [one.line.entry for one in placed if one.line.symbol != BASELINE]
    named = lettered and bool(legend) and not view.compact
    right = margin_for_names(legend, width - left, height - _FURNITURE - len(notes)) if named else 0
    span, columns, x_labels = axes.x_labels(wanted, view, width - left - right)
    layers = lay_out(placed, view, span, columns * DOTS_ACROSS)
    scale, on_scale = fit(layers, view)
    notes += on_scale
    readout = [] if view.cursor is None else [one.reading(view.cursor, span) for one in layers]
    readout.sort(
        key=lambda one: (one.entry.symbol == BASELINE, math.inf if math.isnan(one.smoothed) else -one.smoothed)
    )
    listed = legend if lettered and view.legend and not right else []
    caption = [] if view.compact else _caption(listed, readout, notes, view, width, height)

    room = height - len(caption)
    labelled, axis, keyed = (room > _MIN_ROWS + more and not view.compact for more in (0, 1, 3))
    area = room - labelled - axis - keyed
    scale, y_labels = axes.y_labels(scale, area, view, left - 1) if scale and left else (scale, {})
    widest = max(map(len, y_labels.values()), default=0) + 1
    if widest > left > 0 and width - right >= widest + _MIN_COLUMNS:
        left = widest
        span, columns, x_labels = axes.x_labels(wanted, view, width - left - right)
        layers = lay_out(placed, view, span, columns * DOTS_ACROSS)

    rest = width - left - columns
    plot = Plot(columns, area, axis, span, view)
    canvas = Canvas(left + columns, area + axis + labelled)
    if labelled:
        axes.x_axis(canvas, plot, left, x_labels, axis)
    plot.paint(layers, scale, named=right > 0)
    canvas.paste(plot.canvas, left)
    if left:
        axes.y_axis(canvas, left, area, y_labels, ruled=not view.compact, corner=axis)
    drawn = canvas.rows(view.ascii)
    # A line with nothing in view is named at the bottom.
    beside = names_at_ends({one: plot.ends.get(one, area) for one in legend}, area, view.highlight) if right else {}
    drawn = [(*row, *fitted(beside.get(y, ()), rest)) for y, row in enumerate(drawn)]
    smoothing = view.smoothing or automatic_smoothing(layers)
    signs: Key = {Stroke(dash, "label"): ["smoothed"]} if smoothing else {}
    for one in placed:
        if one.line.symbol == BASELINE:
            signs = {Stroke(BASELINE, "label"): [elide(one.line.label, width // 2)]} | signs
    key = [_key_row(signs | plot.key, layers, view, left, rest, width)] if keyed else []
    whole = *drawn, *key, *caption
    return Drawing(whole, (*legend,), (*readout,), (*notes,), extent, span, left, columns, _stops(layers), smoothing)


def _caption(
    legend: list[Entry], readout: list[Reading], notes: list[str], view: View, width: int, height: int
) -> list[DrawnRow]:
    spare = max(min(height // 2, height - _MIN_ROWS - 2), 0)
    rows = [fitted([Stroke(text, "warning")], width) for text in textwrap.wrap(" ".join(notes), width)[: spare // 2]]
    if readout:
        return rows + readout_rows(readout, width, spare - len(rows), view.ascii)
    return rows + legend_rows(legend, width, min(spare - len(rows), height // 3), view.ascii)


def _key_row(key: Key, layers: list[Layer], view: View, left: int, right: int, width: int) -> DrawnRow:
    """What the marks mean and, on the right, what the x axis is."""
    spans = [Stroke(" " * left, "text")]
    for sign, meanings in key.items():
        spans.append(sign._replace(text=in_ascii(sign.text)) if view.ascii else sign)
        spans.append(Stroke(printable(f" {', '.join(meanings)}  "), "label"))
    title = printable(" / ".join(sorted({one.line.series.unit for one in layers})) if view.x == "step" else view.x)
    size = min(cell_len(title), width // 2)
    used = sum(cell_len(span.text) for span in spans)
    if used + size > width:
        spans, used = spans[1:], used - left
    # Under the end of the axis, or further right if the signs need the room.
    start = max(min(max(width - right - size, used), width - size) - 1, 0)
    return (*fitted(spans, start), *fitted([Stroke(f" {title}", "label")], width - start))


def _stops(layers: list[Layer]) -> tuple[float, ...]:
    stops: dict[int, float] = {}
    outer = []
    for one in layers:
        trace = one.placed.trace
        for cut in (piece.cut for piece in one.pieces if piece.cut.inside.any()):
            last = (trace.x[cut.stops[cut.inside] - 1] - trace.origin).tolist()
            stops.update(zip((cut.position[cut.inside].astype(int) // DOTS_ACROSS).tolist(), last, strict=True))
            outer += [float(trace.x[cut.starts[cut.inside][0]]) - trace.origin, last[-1]]
    return tuple(sorted({*stops.values(), min(outer), max(outer)})) if outer else ()
