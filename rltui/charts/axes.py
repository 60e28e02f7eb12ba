"""The axes of a chart: which rows and columns get a label, and drawing them."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from rltui.analysis.wording import count, number
from rltui.charts import ticks
from rltui.charts.canvas import Canvas
from rltui.charts.layers import Scale
from rltui.charts.paint import Plot
from rltui.charts.raster import level
from rltui.charts.view import View

_CLOSEST = 6  # columns between x ticks, below which making them even would cost too much of the plot
TICKED_FROM = 12  # rows from which a compact chart has round ticks, and not just its lowest and highest value


def y_labels(scale: Scale, rows: int, view: View, room: int) -> tuple[Scale, dict[int, str]]:
    """Labels by row, and the scale widened so that they are evenly spaced. `room` is the width they should keep to."""
    if view.compact and scale.constant is not None:
        return scale, {rows - 1 - int(level(scale.share(np.array(scale.constant)), rows)): number(scale.constant)}
    if view.compact and rows < TICKED_FROM:
        low, high = _ends(scale, room)
        return scale, {rows - 1: low, 0: high}
    if even := ticks.even(scale.low, scale.high, rows, scale.log):
        bottom, top, found = even
        scale = replace(scale, low=bottom, high=top)
    else:
        found = scale.round_ticks(min(max(rows // 2, 3), 8))
    at = rows - 1 - level(scale.share(np.array([value for value, _ in found])), rows).astype(int)
    return scale, dict(zip(at.tolist(), (label for _, label in found), strict=True))


def _ends(scale: Scale, room: int) -> tuple[str, str]:
    """Each in as many digits as fit, or in as many as tell the two apart."""

    def brief(value: float) -> str:
        if not scale.log and abs(value) < (scale.high - scale.low) / 1000:
            return "0"
        texts = [number(value), count(value), number(value, 2), count(float(f"{value:.2g}"))]
        texts += [text.replace("0.", ".") for text in (number(value, 2), number(value, 1)) if abs(value) < 1]
        texts = [text for text in texts if "e" not in text] + texts
        return next((text for text in texts if len(text) <= room), min(texts, key=len))

    longer = [(number(scale.low, digits), number(scale.high, digits)) for digits in range(3, 8)]
    return next((pair for pair in [(brief(scale.low), brief(scale.high)), *longer] if pair[0] != pair[1]), longer[0])


def y_axis(canvas: Canvas, left: int, rows: int, labels: dict[int, str], *, ruled: bool, corner: bool) -> None:
    if ruled:
        canvas.put((slice(rows), left - 1), "│", "axis")
    if corner:
        canvas.put((rows, left - 1), "└", "axis")
    for row, label in labels.items():
        if len(label) < left:
            canvas.write(row, left - 1 - len(label), label, "label")
            if ruled:
                canvas.put((row, left - 1), "┤", "axis")


def x_labels(span: tuple[float, float], view: View, columns: int) -> tuple[tuple[float, float], int, ticks.Ticks]:
    """Ticks, with a span and a number of columns that put them a whole number of columns apart.

    The plot gives up a few columns for that, and its span grows by less than one.
    """
    most = min(max(math.ceil(columns / 10), 3), 8)
    found = [] if view.compact else ticks.along_x(view.x, span, most, most * 3 // 4)
    if len(found) > 2:
        step = (found[-1][0] - found[0][0]) / (len(found) - 1)
        steps = (span[1] - span[0]) / step if step > 0 else math.nan
        if 1 < steps < (columns - 1) / _CLOSEST:
            apart = int((columns - 1) / steps)
            used = int(steps * apart + 1e-6) + 1
            if span[1] < (end := span[0] + used * (step / apart)) < math.inf:
                return (span[0], end), used, found
    return span, columns, found


def x_axis(canvas: Canvas, plot: Plot, left: int, found: ticks.Ticks, ruled: bool) -> None:
    free = 0
    for value, label in found:
        if (column := plot.column(value)) is None:
            continue
        start = min(max(left + column - len(label) // 2, 0), canvas.width - len(label))
        if start >= free:
            canvas.write(canvas.height - 1, start, label, "label")
            free = start + len(label) + 1
            if ruled:
                plot.canvas.put((-1, column), "┬", "axis")
