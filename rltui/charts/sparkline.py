"""Sparklines: a series as a few rows of block characters. Cheap, and free of plotext."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from rltui.analysis.metrics import differ
from rltui.analysis.reduce import Flags, Indices
from rltui.analysis.traces import Trace, by_step, cut, fraction
from rltui.model import Floats, Series
from rltui.model.series import SeriesMemo

# From empty to full, and then NaN, infinity and minus infinity.
_BLOCKS = " ▁▂▃▄▅▆▇█×↑↓"
_ASCII = " _.-:=+*#x^v"
_LEVELS = 8
# A column's extreme is a spike or a dip if it passes the usual ones nearby by their whole spread, and by so many times
# the jitter of the columns' means, which tells more where a column has few points. Found on seeded noise.
JITTERS = 6
_NEARBY = np.arange(-4, 5)
_DRAWN = SeriesMemo[list[str]](most=4)  # the table, the preview and a panel


def sparkline(
    series: Series,
    width: int,
    height: int = 1,
    *,
    ascii: bool = False,
    span: tuple[float, float] | None = None,
    limits: tuple[float, float] | None = None,
    eighths: int = _LEVELS,
) -> list[str]:
    """`height` rows of `width` characters, top first, from the lowest value to the highest.

    Columns divide the steps evenly: those of `span`, or else all the series has. A column shows the mean of its
    points, or the spike or dip among them. A gap in the steps is blank, NaN is `×`, and infinities are arrows.
    `limits` are the values at the bottom and the top, and what lies beyond them is an arrow too. `eighths` is how much
    of the top row the highest value fills.
    """

    def make() -> list[str]:
        trace = by_step(series)
        if trace is None or width < 1 or height < 1:
            return [" " * width] * height
        rows = _draw(*_columns(trace, trace.arrange(series), span or trace.extent, width), height, limits, eighths)
        glyphs = _ASCII if ascii else _BLOCKS
        return ["".join([glyphs[cell] for cell in row]) for row in rows]

    return list(_DRAWN.get(series, (width, height, ascii, span, limits, eighths), make))


def _columns(trace: Trace, series: Series, span: tuple[float, float], width: int) -> tuple[Floats, Indices]:
    """Rows of low, mean and high; and for each column, 1 to 3 if it holds NaN, infinity or minus infinity."""
    result, odd = np.full((3, width), np.nan), np.zeros(width, np.intp)
    lowest, highest = np.full((2, width), np.nan)
    parts = cut(trace, span, width)
    for part in parts:
        columns, inside = part.of(series), part.inside
        at = part.position[inside].astype(int)
        # An eighth, so that no sum or difference of them overflows.
        own = np.repeat(part.spread(columns.mean / 8)[None], 3, axis=0)
        own[0, at], own[2, at] = columns.low[inside] / 8, columns.high[inside] / 8
        covered = ~np.isnan(own[1])
        result[:, covered], odd[covered] = own[:, covered], 0
        lowest, highest = np.fmin(lowest, own[0]), np.fmax(highest, own[2])
        kinds = np.where(columns.nan, 1, np.where(columns.plus_inf, 2, 3 * columns.minus_inf))
        if kinds.any():
            # A stretch from one NaN to the next is NaN all along, however few the points are.
            lasting = part.spread(np.where(columns.count == 0, kinds, np.nan))
            odd = np.where(np.isnan(lasting), odd, np.where(lasting % 1 == 0, lasting, 1)).astype(np.intp)
            odd[at] = kinds[inside]
    if len(parts) > 1 and not np.isnan(lowest).all():
        # A restart replaces what it goes over again, but for the extremes: often they are why it was restarted.
        for row, values, column in ((0, lowest, np.nanargmin(lowest)), (2, highest, np.nanargmax(highest))):
            if values[column] not in result[row]:
                result[row, column] = values[column]
    return result, odd


def _draw(
    values: Floats, odd: Indices, height: int, limits: tuple[float, float] | None, eighths: int
) -> list[list[int]]:
    low, mean, high = values
    drawn = ~np.isnan(mean)
    level = np.zeros(len(mean), int)
    marked = odd > 0
    if drawn.any():
        mean, low, high = mean[drawn], low[drawn], high[drawn]
        shown, striking = _representatives(low, mean, high)
        bottom, top = (limits[0] / 8, limits[1] / 8) if limits else (float(low.min()), float(high.max()))
        share = fraction(shown, (bottom, top if differ(bottom, top) else bottom))
        level[drawn] = 1 + np.floor(np.clip(share, 0, 1) * (_LEVELS * (height - 1) + eighths - 1) + 0.499)
        if height == 1:
            # One row has room for a value or a mark: values win where they stand out, or where NaN is everywhere.
            marked[drawn] &= ~striking if marked[drawn].mean() <= 0.5 else False
        if limits and differ(bottom, top):
            beyond, slack = np.zeros_like(odd), (top - bottom) / _LEVELS
            beyond[drawn] = 2 * (shown > top + slack) + 3 * (shown < bottom - slack)
            odd, marked = np.where(marked, odd, beyond), marked | (beyond > 0)
    rows = np.clip(level - _LEVELS * np.arange(height - 1, -1, -1)[:, None], 0, _LEVELS)
    rows[-1, marked] = _LEVELS + odd[marked]
    result: list[list[int]] = rows.tolist()
    return result


def _representatives(low: Floats, mean: Floats, high: Floats) -> tuple[Floats, Flags]:
    """The value to show for each column, and whether it is a spike or a dip."""
    count = len(mean)
    if count < 2 or not (high > low).any():
        return mean, np.zeros(count, bool)
    nearby = np.abs(np.arange(count)[:, None] + _NEARBY)
    nearby = np.clip(np.minimum(nearby, 2 * (count - 1) - nearby), 0, None)  # mirrored at both ends
    # The third largest of nine: what a third of the columns around have is no event.
    above, below = np.sort(np.stack([high - mean, mean - low])[:, nearby], axis=2)[:, :, -3]
    left, right = mean[nearby[:, 3]], mean[nearby[:, 5]]
    rise, fall = high - np.maximum(left, right) - above, np.minimum(left, right) - low - below
    jitter = np.sort(np.abs(mean - left / 2 - right / 2))[count // 2]
    margin = (above + below) / JITTERS + jitter  # divided here and below, so that nothing overflows
    spike, dip = rise / JITTERS > margin, fall / JITTERS > margin
    up = spike & (~dip | (rise > fall))
    shown = np.where(up, high, np.where(dip, low, mean))
    striking = spike | dip
    for column in np.flatnonzero(spike & dip):
        # A column cannot show both, so the lesser moves next door.
        for beside in (column + 1, column - 1):
            if 0 <= beside < count and not striking[beside]:
                shown[beside], striking[beside] = low[column] if up[column] else high[column], True
                break
    return shown, striking


def meter(readings: Sequence[float], full: float, width: int, ascii: bool = False) -> str:
    """The last `width` readings, oldest first, in exactly that many cells."""
    signs, shown = _ASCII if ascii else _BLOCKS, readings[-width:] if width else ()
    return "".join(signs[1 + round(7 * min(max(one / (full or 1), 0), 1))] for one in shown).ljust(width)
