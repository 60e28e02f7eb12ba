"""A line's numbers, reduced to the columns of a chart, and the y axis that holds them."""

from __future__ import annotations

import math
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from rltui.analysis import traces
from rltui.analysis.reduce import Columns
from rltui.analysis.smoothing import smooth, trend
from rltui.analysis.traces import Cut, Trace
from rltui.charts import ticks
from rltui.charts.canvas import Reading
from rltui.charts.caption import SYMBOLS
from rltui.charts.lines import Line, Mark
from rltui.charts.view import View
from rltui.model import DATED, Floats, Series, printable

# Percentiles are taken over at most this many evenly spaced points, which puts them within about 0.3 of a percent.
SAMPLE = 8192
# Room beyond the 5th and 95th percentiles, as a share of the range between them; TensorBoard pads as well.
OUTLIER_MARGIN = 0.1
# A range below this share of the values is rounding error, and is drawn as a constant.
FLAT = 1e-12
# More lines than there are symbols cannot be told apart.
MAX_LINES = len(SYMBOLS)
# With more lines than these, raw ranges fill a chart or a small panel and hide the lines themselves.
UNCROWDED, _UNCROWDED_PANEL = 6, 2
_SMOOTHED_FROM = 1.5  # points that a line's values are the mean of, from which it is called smoothed
_NEAR_ZERO = 0.08  # an x axis starts at zero if its first point is within this share of its length from there


@dataclass(frozen=True, eq=False)
class Placed:
    """A line, or an edge of its band, on the view's x axis."""

    line: Line
    view: View
    trace: Trace
    raw: Series
    smoothed: Series

    def nearest(self, x: float) -> int:
        """The position of the point nearest to x, in the latest segment that reaches there if any does."""
        x += self.trace.origin
        candidates = []
        for start, stop in reversed(self.trace.segments):
            after = start + int(np.searchsorted(self.trace.x[start:stop], x, "right"))
            near = [max(after - 1, start), min(after, stop - 1)]
            if self.trace.x[start] <= x <= self.trace.x[stop - 1]:
                candidates = near
                break
            candidates += near
        return min(candidates, key=lambda at: abs(float(self.trace.x[at]) - x))

    def x_of(self, step: float) -> float:
        """Where a step lies on the view's axis."""
        if self.view.x == "step":
            return step
        if self.trace.order is not None:
            return float(self.trace.x[np.argmin(np.abs(self.raw.step - step))]) - self.trace.origin
        for start, stop in reversed(self.trace.segments):
            if self.raw.step[start] <= step <= self.raw.step[stop - 1]:
                at = start + int(np.searchsorted(self.raw.step[start:stop], step))
                return float(self.trace.x[min(at, stop - 1)]) - self.trace.origin
        return self.trace.extent[0 if step < self.raw.step[0] else 1]

    def marks(self) -> list[tuple[float, Mark]]:
        """The restarts and then the line's own marks, each with its x."""
        trace = self.trace
        restarts = [
            (float(trace.x[at]) - trace.origin, Mark(self.raw.step[at], "restart")) for at in trace.bounds[1:-1]
        ]
        # A crash is dated by the last step that any metric reached, which may lie a little past this one's.
        return restarts + [(min(self.x_of(mark.step), trace.extent[1]), mark) for mark in self.line.marks]


def place_all(lines: Sequence[Line], view: View) -> tuple[list[Placed], list[str]]:
    """The lines that have something to show on this axis, and notes on the others."""
    notes = [f"Only the first {MAX_LINES} of {len(lines)} lines are drawn."] if len(lines) > MAX_LINES else []
    filled = [line for line in lines[:MAX_LINES] if len(line.series)]
    placed = [found for line in filled if (found := _place(line.series, line, view))]
    if lacking := len(filled) - len(placed):
        notes.append(f"{lacking} of {len(lines)} lines not drawn: no {needed_for(view.x)}.")
    return placed, notes


def needed_for(x: str) -> str:
    return {"elapsed": "times", "clock": "clock times"}.get(x) or printable(x)


def _place(series: Series, line: Line, view: View) -> Placed | None:
    if view.x == "step":
        trace = traces.by_step(series)
    elif view.x in ("elapsed", "clock"):
        trace = traces.by_time(series)
        dated = trace is not None and trace.x[0] >= DATED
        if view.x == "clock" and not dated:
            return None
        if view.x == "elapsed" and trace and dated:
            trace = replace(trace, origin=trace.extent[0] if line.started is None else line.started)
    else:
        other = line.metrics.get(view.x)
        trace = traces.by_metric(series, other) if other and series else None
    if trace is None:
        return None
    return Placed(line, view, trace, trace.arrange(series), trace.arrange(smooth(series, view.smoothing)))


def extent_of(placed: Sequence[Placed]) -> tuple[float, float]:
    ends = [end for one in placed for end in one.trace.extent]
    return min(ends, default=0.0), max(ends, default=1.0)


def span_of(extent: tuple[float, float], view: View) -> tuple[float, float]:
    """The part of the x axis to show, of points that have this extent."""
    low, high = extent
    if view.x == "step" and 0 < low < _NEAR_ZERO * high:
        low = 0.0
    start, stop = view.x_range or (-math.inf, math.inf)
    if not start < stop:
        return low, high
    return start if math.isfinite(start) else min(low, stop), stop if math.isfinite(stop) else max(high, start)


@dataclass(frozen=True, eq=False)
class Piece:
    """One segment in view."""

    cut: Cut
    raw: Columns
    smoothed: Floats
    averaged: float = 1.0  # about how many points the automatic smoothing takes the mean of


@dataclass(frozen=True, eq=False)
class Layer:
    line: Line
    placed: Placed
    pieces: list[Piece]
    band: Floats | None  # two rows, low and high, with a value for each column

    def reading(self, x: float, span: tuple[float, float]) -> Reading:
        at, raw = self.placed.nearest(x), self.placed.raw
        band = None
        if self.band is not None:
            share = traces.fraction(float(self.placed.trace.x[at]) - self.placed.trace.origin, span)
            low, high = self.band[:, int(np.clip(share * self.band.shape[1], 0, self.band.shape[1] - 1))].tolist()
            band = (low, high) if low <= high and 0 <= share <= 1 else None
        step, time, value, smoothed = (
            float(a[at]) for a in (raw.step, raw.time, raw.value, self.placed.smoothed.value)
        )
        for piece in self.pieces:
            if piece.averaged > 1 and piece.cut.starts[0] <= at < piece.cut.stops[-1] and np.isfinite(value):
                smoothed = float(piece.smoothed[np.searchsorted(piece.cut.stops, at, "right")])
        return Reading(self.line.entry, step, time, value, smoothed, band)


def lay_out(placed: Sequence[Placed], view: View, span: tuple[float, float], width: int) -> list[Layer]:
    crowded = len(placed) > (_UNCROWDED_PANEL if view.compact else UNCROWDED)
    layers = []
    for one in placed:
        in_front = view.highlight is not None and one.line.symbol == view.highlight
        line = replace(one.line, envelope=False) if crowded and not in_front else one.line
        layers.append(Layer(line, one, _pieces(one, span, width), _band(line, view, span, width)))
    return layers


def _pieces(placed: Placed, span: tuple[float, float], width: int) -> list[Piece]:
    view, pieces = placed.view, []
    for cut in traces.cut(placed.trace, span, width):
        raw = cut.of(placed.raw)
        if view.smoothing:
            pieces.append(Piece(cut, raw, cut.of(placed.smoothed).mean))
        elif view.trend:
            pieces.append(Piece(cut, raw, *trend(cut, raw, view.log)))
        else:
            pieces.append(Piece(cut, raw, raw.mean))
    return pieces


def automatic_smoothing(layers: Sequence[Layer]) -> float:
    """The weight that would smooth about as much; 0 if that is too little to speak of."""
    averaged = max((piece.averaged for one in layers for piece in one.pieces), default=1.0)
    return (averaged - 1) / (averaged + 1) if averaged >= _SMOOTHED_FROM else 0.0


def _band(line: Line, view: View, span: tuple[float, float], width: int) -> Floats | None:
    def quarter(series: Series | None) -> Floats:
        result = np.full(width, np.nan)
        if placed := series and _place(series, line, view):
            for piece in _pieces(placed, span, width):
                values = piece.cut.spread(piece.smoothed / 4)
                result = np.where(np.isnan(values), result, values)
        return result

    band = line.band
    if band is None or view.band == "none":
        return None
    if band.uses_std(view.band):
        edges = quarter(line.series) + np.abs(quarter(band.std)) * np.array([[-1], [1]])
    else:
        edges = np.stack([quarter(band.low or line.series), quarter(band.high or line.series)])
    result: Floats = np.clip(edges, -sys.float_info.max / 4, sys.float_info.max / 4) * 4
    return result


@dataclass(frozen=True)
class Scale:
    low: float
    high: float
    log: bool
    constant: float | None = None  # the one value in view, if the axis is only room around it

    def share(self, values: Floats) -> Floats:
        """How far up the axis, 0 to 1 inside it. Far values are held near enough to do sums with; NaN stays NaN."""
        span = self.low, self.high
        if self.log:
            values = np.where(values <= 0, -np.inf, np.log10(np.where(values <= 0, 1, values)))
            span = float(np.log10(self.low)), float(np.log10(self.high))
        shares: Floats = np.clip(traces.fraction(values, span), -1e6, 1e6)
        return shares

    def round_ticks(self, most: int) -> ticks.Ticks:
        return (ticks.logarithmic if self.log else ticks.linear)(self.low, self.high, most)


def fit(layers: Sequence[Layer], view: View) -> tuple[Scale | None, list[str]]:
    """The y axis for what is in view, with notes; None with no finite value there."""
    scale = _fitted(layers, view, view.log)
    if view.log and not scale and (linear := _fitted(layers, view, log=False)):
        return linear, ["No value is above zero, so the scale is linear."]
    return scale, []


def _fitted(layers: Sequence[Layer], view: View, log: bool) -> Scale | None:
    ends = [end for one in layers for end in _range(one, view.ignore_outliers, log)]
    if not ends:
        return None
    low, high, constant = float(np.min(ends)), float(np.max(ends)), None
    if high - low <= FLAT * abs(high) or high - low < sys.float_info.min:
        room = abs(high) / 2 if abs(high) > 1e-300 or log else 1.0
        low, high, constant = high - room, high * 2 if log else high + room, high
    return Scale(max(low, -sys.float_info.max), min(high, sys.float_info.max), log, constant)


def _range(one: Layer, ignore_outliers: bool, log: bool) -> list[float]:
    def usable(arrays: list[Floats]) -> Floats:
        values: Floats = np.concatenate([np.empty(0), *arrays])
        return values[np.isfinite(values) & (values > (0 if log else -np.inf))]

    band = [] if one.band is None else list(one.band)
    everything = list(band)
    for piece in one.pieces:
        # Zoomed in between two points, the line from one to the other is all there is to see.
        inside = piece.cut.inside if piece.cut.inside.sum() > 1 else slice(None)
        everything.append(piece.smoothed[inside])
        everything += [piece.raw.low[inside], piece.raw.high[inside]] if one.line.envelope else []
    values = usable(everything)
    if not len(values):
        return []
    low, high = float(values.min()), float(values.max())
    if ignore_outliers:
        stride = 1 + sum(int(piece.cut.stops[-1] - piece.cut.starts[0]) for piece in one.pieces) // SAMPLE
        points = [one.placed.raw.value[piece.cut.starts[0] : piece.cut.stops[-1] : stride] for piece in one.pieces]
        samples = [usable(points), *(usable([edge]) for edge in band)]
        ends = [np.percentile(np.log(s) if log else s / 4, [5, 95]) for s in samples if len(s)]
        if ends:
            padded = traces.between(np.array([-OUTLIER_MARGIN, 1 + OUTLIER_MARGIN]), (np.min(ends), np.max(ends)))
            low, high = np.clip(np.exp(padded) if log else padded * 4, low, high).tolist()
    return [low, high]
