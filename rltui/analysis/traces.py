"""A series laid along an x axis: its segments, and what each of them puts into each column."""

from __future__ import annotations

import math
import sys
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from rltui.analysis.reduce import Columns, Flags, Indices, summarise
from rltui.model import Floats, Series
from rltui.model.series import SeriesMemo

# More turns than any chain of resumed jobs makes: such points are interleaved, and are sorted into one segment.
MAX_SEGMENTS = 64
# A stretch this many times the usual spacing on both sides of it is a gap. Episode lengths seldom differ by as much.
GAP = 10
FINAL_SHARE = 0.1
_AROUND = np.array([[-5, -4, -3, -2, -1], [1, 2, 3, 4, 5]])


@dataclass(frozen=True, eq=False)
class Trace:
    """Points whose x never falls within a segment. Never empty."""

    x: Floats
    bounds: tuple[int, ...]  # where each segment starts, and then the length
    order: Indices | None = None  # the position in the series of each point, unless they are the same
    origin: float = 0.0  # subtracted from x on the way out, which saves copying it

    @property
    def segments(self) -> list[tuple[int, int]]:
        return list(pairwise(self.bounds))

    @property
    def extent(self) -> tuple[float, float]:
        first, last = min(self.x[a] for a, _ in self.segments), max(self.x[b - 1] for _, b in self.segments)
        return float(first) - self.origin, float(last) - self.origin

    def arrange(self, series: Series) -> Series:
        """The series that this trace was made from, or one with the same points, in the order of `x`."""
        order = self.order
        if order is None:
            return series

        def arranged() -> tuple[Indices, Series]:
            return order, Series(series.step[order], series.time[order], series.value[order], series.unit)

        return _ARRANGED.get(series, id(order), arranged)[1]  # the entry holds the array, so its id is not used again


_ARRANGED = SeriesMemo[tuple[Indices, Series]]()
_BREAKS = SeriesMemo[Indices](most=2)
_SORTED = SeriesMemo[Trace | None](most=3)


def _breaks(series: Series, axis: str) -> Indices:
    """The positions at which an axis falls back or is unknown."""
    x: Floats = getattr(series, axis)

    def extend(found: Indices, start: int) -> Indices:
        start = max(start, 1)
        return np.concatenate([found, start + np.flatnonzero(~(x[start:] >= x[start - 1 : -1]))])

    return _BREAKS.extended(series, axis, np.empty(0, np.intp), extend)


def by_step(series: Series) -> Trace | None:
    breaks = _breaks(series, "step")
    if len(breaks) >= MAX_SEGMENTS:
        return _SORTED.get(series, "step", lambda: _sorted(series, series.step))
    return Trace(series.step, (0, *breaks.tolist(), len(series))) if len(series) else None


def by_time(series: Series) -> Trace | None:
    """Without the points whose time is unknown."""
    if not len(series):
        return None
    turns, restarts = _breaks(series, "time"), _breaks(series, "step")
    if len(turns) < MAX_SEGMENTS:
        breaks = np.union1d(turns, restarts) if len(restarts) < MAX_SEGMENTS else turns
        if np.isfinite(series.time[[0, -1, *breaks, *(breaks - 1)]]).all():
            return Trace(series.time, (0, *breaks.tolist(), len(series)))
    return _SORTED.get(series, "time", lambda: _sorted(series, series.time))


def by_metric(series: Series, other: Series) -> Trace | None:
    """Against another metric's value at the same step, without the points that lie outside its steps."""
    return _SORTED.get(series, other, lambda: _sorted(series, _values_at(series.step, other)))


def _values_at(steps: Floats, series: Series) -> Floats:
    if np.array_equal(steps, series.step):
        return series.value
    points = standing_points(series)
    return np.interp(steps, points.step, points.value, np.nan, np.nan)


def _sorted(series: Series, x: Floats) -> Trace | None:
    """The points with a finite x, in rising order from each restart to the next."""
    order, restarts = np.flatnonzero(np.isfinite(x)), _breaks(series, "step")
    if not len(order):
        return None
    segment = np.searchsorted(restarts if len(restarts) < MAX_SEGMENTS else restarts[:0], order, "right")
    order = order[np.lexsort((x[order], segment))]
    return Trace(x[order], (0, *(1 + np.flatnonzero(np.diff(segment))).tolist(), len(order)), order)


def standing(series: Series) -> tuple[Series, list[tuple[int, int]]]:
    """The points, and the ranges of them that no later restart has gone over again, in the order of their steps."""
    trace = by_step(series)
    if trace is None:
        return series, []
    ranges, limit = [], np.inf
    for start, stop in reversed(trace.segments):
        if (end := start + int(np.searchsorted(trace.x[start:stop], limit))) > start:
            ranges.append((start, end))
            limit = trace.x[start]
    return trace.arrange(series), ranges[::-1]


def standing_points(series: Series, until: float = np.inf) -> Series:
    """A copy of those points alone, up to a step."""
    points, ranges = standing(series)
    kept = np.concatenate([np.arange(start, stop) for start, stop in ranges])
    kept = kept[points.step[kept] <= until]
    return Series(points.step[kept], points.time[kept], points.value[kept], series.unit)


def final_mean(series: Series) -> float:
    """Of the finite values in the last tenth of the steps."""
    points, ranges = standing(series)
    span = float(points.step[ranges[0][0]]), float(points.step[ranges[-1][1] - 1])
    since = min(float(between(1 - FINAL_SHARE, span)), span[1])
    starts = np.array([start + np.searchsorted(points.step[start:stop], since) for start, stop in ranges])
    parts = summarise(points, starts, np.array([stop for _, stop in ranges]))
    count = parts.count.sum()
    return float(np.nansum(parts.mean * (parts.count / count))) if count else math.nan


def fraction(x: Floats | float, span: tuple[float, float]) -> Floats:
    """How far along the span, from 0 to 1; the middle if it has no length."""
    low, high = span[0] / 2, span[1] / 2  # halved, as the span from -1e308 to 1e308 is no float
    with np.errstate(over="ignore"):
        result: Floats = (np.asarray(x) / 2 - low) / (high - low) if high > low else np.full(np.shape(x), 0.5)
    return result


def between(share: Floats | float, span: tuple[float, float]) -> Floats:
    """The inverse of `fraction`."""
    with np.errstate(over="ignore"):
        result: Floats = (span[0] / 2 + np.asarray(share) * (span[1] / 2 - span[0] / 2)) * 2
    return np.minimum(np.maximum(result, -sys.float_info.max), sys.float_info.max)


@dataclass(frozen=True, eq=False)
class Cut:
    """One segment cut into columns. Only columns with points are listed, with the nearest point beyond each edge."""

    position: Floats  # the column; for a point beyond an edge, how far out it lies
    starts: Indices
    stops: Indices
    joined: Flags  # whether a line leads on to the next, or there is a gap
    width: int

    @property
    def inside(self) -> Flags:
        return (self.position >= 0) & (self.position < self.width)

    def of(self, series: Series) -> Columns:
        return summarise(series, self.starts, self.stops)

    def spread(self, values: Floats) -> Floats:
        """A value for every column: on straight lines between the given ones, and NaN in gaps or beside a NaN."""
        columns = np.arange(self.width)
        result = np.interp(columns, self.position, values, np.nan, np.nan)
        for index in np.flatnonzero(~self.joined):
            result[(columns > self.position[index]) & (columns < self.position[index + 1])] = np.nan
        return result


def cut(trace: Trace, span: tuple[float, float], width: int) -> list[Cut]:
    """The segments that reach into the span, oldest first."""
    low, high = span[0] + trace.origin, span[1] + trace.origin
    edges = np.clip(between(np.arange(width + 1) / width, (low, high)), low, high)
    edges[0] = low
    cuts = []
    for start, stop in trace.segments:
        x = trace.x[start:stop]
        if x[0] > high or x[-1] < low:
            continue
        at = np.searchsorted(x, edges)
        at[width if high > low else width // 2 + 1 :] = np.searchsorted(x, high, "right")
        at = np.concatenate([[max(at[0] - 1, 0)], at, [min(at[-1] + 1, len(x))]])
        position = np.arange(-1.0, width + 1)
        beyond = np.clip(fraction(x[[at[0], at[-1] - 1]], (low, high)) * width - 0.5, -1e12, 1e12)
        position[0], position[-1] = min(beyond[0], -0.5), max(beyond[1], width)
        held = at[1:] > at[:-1]
        position, starts, stops = position[held], at[:-1][held], at[1:][held]
        cuts.append(Cut(position, start + starts, start + stops, _joined(x, position, starts[1:]), width))
    return cuts


def _joined(x: Floats, position: Floats, following: Indices) -> Flags:
    joined = np.diff(position) <= 1
    if joined.all():
        return joined
    after = following[~joined]
    around = after[:, None, None] + _AROUND
    there = (around >= 1) & (around < len(x))
    around = np.clip(around, 1, len(x) - 1)
    spacing = np.sort(np.where(there, x[around] / 2 - x[around - 1] / 2, 0), axis=2)
    usual = spacing[:, :, _AROUND.shape[1] // 2].max(axis=1)
    # With too few points, or many at each step, there is no usual spacing to judge by.
    joined[~joined] = (usual == 0) | ((x[after] / 2 - x[after - 1] / 2) / GAP <= usual)
    return joined
