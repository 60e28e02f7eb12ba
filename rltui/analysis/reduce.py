"""Many points into few, at a cost that does not grow with the series: a chart's columns, and the rules' blocks.

`summarise` takes any ranges, as a chart that is zoomed needs. Bundles of points, and bundles of bundles, are summarised
once, so a column is a few whole bundles and the loose points at its two ends. `blocks` is the same summary of fixed
ranges, of which an append changes only the last.
"""

from __future__ import annotations

import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rltui.model import Floats, Series
from rltui.model.series import SeriesMemo

Indices = NDArray[np.intp]
Flags = NDArray[np.bool_]

# Points a bundle. A column visits under 2 * BUNDLE entries a level, and the summaries take under 2 bytes a point.
BUNDLE = 32
# Up to this many entries, one pass over them costs less than another level's fixed numpy calls.
DIRECT = 4096
# Points summarised at once, which bounds the temporary arrays at about 15 MB.
CHUNK = 1 << 18
# Values are summed at this scale, so that a trillion of the largest floats do not overflow.
_SHRINK = 2.0**-40

# The rows of a summary. The first five combine by maximum, the others by sum.
_NEGATED_LOW, _HIGH, _NAN, _PLUS_INF, _MINUS_INF, _SUM, _COUNT = range(7)
_NOTHING = np.array([-np.inf, -np.inf, 0, 0, 0, 0, 0])[:, None]

MOST_BLOCKS = 512  # places an event to within 0.4 % of the run


class Growing:
    """Rows of results that only ever get longer, shared by the threads that hold a series' memo."""

    def __init__(self, rows: int) -> None:
        self._array = np.empty((rows, 0))
        self._size = 0
        self._lock = threading.Lock()

    def up_to(self, size: int, compute: Callable[[int, int], Floats], chunk: int = CHUNK) -> Floats:
        """The first `size` entries. Those not yet known come from `compute(start, stop)`, called in order."""
        with self._lock:
            if size > self._array.shape[1]:
                grown = np.empty((len(self._array), size + size // 4))
                grown[:, : self._size] = self._array[:, : self._size]
                self._array = grown
            while self._size < size:
                stop = min(size, self._size + chunk)
                self._array[:, self._size : stop] = compute(self._size, stop)
                self._size = stop
            return self._array[:, :size]


@dataclass(frozen=True, eq=False)
class Columns:
    """For each range of points: statistics of its finite values (NaN with none), and which others it holds."""

    low: Floats
    high: Floats
    mean: Floats
    count: Floats
    nan: Flags
    plus_inf: Flags
    minus_inf: Flags


def summarise(series: Series, starts: Indices, stops: Indices) -> Columns:
    """One column for each range of positions, from `starts[i]` up to but not including `stops[i]`."""
    total = np.repeat(_NOTHING, len(starts), axis=1)
    level, entries = 0, series.value
    while True:
        last = int((stops - starts).sum()) <= DIRECT
        inner_start = stops if last else np.minimum(-(-starts // BUNDLE) * BUNDLE, stops)
        inner_stop = np.maximum(stops // BUNDLE * BUNDLE, inner_start)
        for begin, end in ((starts, inner_start), (inner_stop, stops)):
            some = np.flatnonzero(end > begin)
            if len(some):
                lengths = (end - begin)[some]
                offsets = np.cumsum(lengths) - lengths
                picked = np.repeat(begin[some] - offsets, lengths) + np.arange(lengths.sum())
                part = _combine(entries[..., picked], offsets)
                total[:_SUM, some] = np.maximum(total[:_SUM, some], part[:_SUM])
                total[_SUM:, some] += part[_SUM:]
        if last:
            break
        level += 1
        entries = _level(series, level, entries)
        starts, stops = inner_start // BUNDLE, inner_stop // BUNDLE
    return Columns(*_figures(total), total[_COUNT], total[_NAN] > 0, total[_PLUS_INF] > 0, total[_MINUS_INF] > 0)


def _combine(entries: Floats, offsets: Indices) -> Floats:
    """The summary of each stretch from one offset to the next. The entries are values, or summaries themselves."""
    rows = np.zeros((len(_NOTHING), len(offsets)))
    if entries.ndim == 1 and np.isfinite(entries).all():
        rows[_NEGATED_LOW], rows[_HIGH] = -np.minimum.reduceat(entries, offsets), np.maximum.reduceat(entries, offsets)
        rows[_SUM] = np.add.reduceat(entries * _SHRINK, offsets)
        rows[_COUNT, :-1], rows[_COUNT, -1] = offsets[1:] - offsets[:-1], len(entries) - offsets[-1]
        return rows
    if entries.ndim == 1:
        value, finite = entries, np.isfinite(entries)
        entries = np.array([-value, value, np.isnan(value), value == np.inf, value == -np.inf, value * _SHRINK, finite])
        entries[:_NAN, ~finite], entries[_SUM, ~finite] = -np.inf, 0
    rows[:_SUM] = np.maximum.reduceat(entries[:_SUM], offsets, axis=1)
    rows[_SUM:] = np.add.reduceat(entries[_SUM:], offsets, axis=1)
    return rows


@np.errstate(all="ignore")
def _figures(rows: Floats) -> tuple[Floats, Floats, Floats]:
    """The low, high and mean of summaries. The bounds undo the rounding in a sum of equal values."""
    low, high = np.where(rows[_COUNT] > 0, (-rows[_NEGATED_LOW], rows[_HIGH]), np.nan)
    return low, high, np.minimum(np.maximum(rows[_SUM] / rows[_COUNT] / _SHRINK, low), high)


_LEVELS = SeriesMemo[Growing](most=8)  # enough for a trillion points


def _level(series: Series, level: int, below: Floats) -> Floats:
    def compute(start: int, stop: int) -> Floats:
        return _combine(below[..., start * BUNDLE : stop * BUNDLE], np.arange(stop - start) * BUNDLE)

    kept = _LEVELS.lasting(series, level, lambda: Growing(len(_NOTHING)))
    return kept.up_to(len(series) // BUNDLE**level, compute, CHUNK // BUNDLE)


class Blocks(NamedTuple):
    """Mean, low and high are of the finite points, and NaN in a block that has none."""

    size: int  # points in a block; the last may have fewer
    step: Floats  # of each block's first point
    mean: Floats
    low: Floats
    high: Floats


_TABLES = SeriesMemo[Floats]()


def blocks(series: Series) -> Blocks:
    """So that a long run costs no more to judge than a short one.

    Blocks hold 2^k points each. When they double in size all are made again, so the result is that of a fresh start.
    """
    length = len(series)
    if length <= MOST_BLOCKS:
        value = np.where(np.isfinite(series.value), series.value, np.nan)
        return Blocks(1, series.step, value, value, value)
    size = 1 << ((length - 1) // MOST_BLOCKS).bit_length()

    def extend(table: Floats, start: int) -> Floats:
        kept, chunk = start // size, max(CHUNK, size)
        pieces = (series.value[at : at + chunk] for at in range(kept * size, length, chunk))
        new = (_figures(_combine(piece, np.arange(0, len(piece), size))) for piece in pieces)
        return np.concatenate([table[:, :kept], *new], axis=1)

    low, high, level = _TABLES.extended(series, size, np.empty((3, 0)), extend)
    return Blocks(size, series.step[::size], level, low, high)


def mean(values: Floats) -> float:
    """A third of the cost of `values.mean()` on a short array."""
    return float(np.add.reduce(values)) / len(values)


def middle(values: Floats) -> float:
    """The lower median, in a tenth of the time that `np.median` needs for a short array."""
    return float(np.sort(values)[(len(values) - 1) // 2])
