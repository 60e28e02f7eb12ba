"""A line's numbers, reduced to the columns of a chart, and the y axis that holds them."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from rltui.analysis import traces
from rltui.analysis.reduce import Columns
from rltui.analysis.smoothing import smooth, trend
from rltui.analysis.traces import Cut, Trace
from rltui.charts.canvas import Entry, Reading
from rltui.charts.lines import Line
from rltui.charts.view import View
from rltui.model import DATED, Floats, Series

# Percentiles are taken over at most this many evenly spaced points, which puts them within about 0.3 of a percent.
SAMPLE = 8192
# Room beyond the 5th and 95th percentiles, as a share of the range between them; TensorBoard pads as well.
OUTLIER_MARGIN = 0.1
# A range below this share of the values is rounding error, and is drawn as a constant.
FLAT = 1e-12


@dataclass(frozen=True, eq=False)
class Placed:
    """A series on the view's x axis."""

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

    def x_of(self, step: float, view: View) -> float:
        """Where a step lies on the view's axis."""
        if view.x == "step":
            return step
        if self.trace.order is not None:
            return float(self.trace.x[np.argmin(np.abs(self.raw.step - step))]) - self.trace.origin
        for start, stop in reversed(self.trace.segments):
            if self.raw.step[start] <= step <= self.raw.step[stop - 1]:
                at = start + int(np.searchsorted(self.raw.step[start:stop], step))
                return float(self.trace.x[min(at, stop - 1)]) - self.trace.origin
        return self.trace.extent[0 if step < self.raw.step[0] else 1]


def place(series: Series, line: Line, view: View) -> Placed | None:
    """None if the series has nothing to show on this axis."""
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
    return Placed(trace, trace.arrange(series), trace.arrange(smooth(series, view.smoothing))) if trace else None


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
    entry: Entry
    placed: Placed
    pieces: list[Piece]
    band: Floats | None  # two rows, low and high, with a value for each column
    enveloped: bool = True  # whether its raw range is drawn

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
        return Reading(self.entry, step, time, value, smoothed, band)


def layer(line: Line, entry: Entry, placed: Placed, view: View, span: tuple[float, float], width: int) -> Layer:
    pieces = []
    for cut in traces.cut(placed.trace, span, width):
        raw = cut.of(placed.raw)
        pieces.append(Piece(cut, raw, *_course(cut, placed, view, raw)))
    return Layer(line, entry, placed, pieces, _band(line, view, span, width), line.envelope)


def _course(cut: Cut, placed: Placed, view: View, raw: Columns | None = None) -> tuple[Floats, float]:
    """The line's value in each column, as the view smooths it; and `Piece.averaged`."""
    if view.smoothing:
        return cut.of(placed.smoothed).mean, 1.0
    raw = raw or cut.of(placed.raw)
    return trend(cut, raw, view.log) if view.trend else (raw.mean, 1.0)


def _band(line: Line, view: View, span: tuple[float, float], width: int) -> Floats | None:
    def quarter(series: Series | None) -> Floats:
        result = np.full(width, np.nan)
        if placed := series and place(series, line, view):
            for cut in traces.cut(placed.trace, span, width):
                values = cut.spread(_course(cut, placed, view)[0] / 4)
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


def fit(layers: Sequence[Layer], view: View) -> Scale | None:
    """The y axis for what is in view; None with no finite value there. It is linear if nothing is above zero."""
    return (_fitted(layers, view, log=True) if view.log else None) or _fitted(layers, view, log=False)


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
        everything += [piece.raw.low[inside], piece.raw.high[inside]] if one.enveloped else []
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
