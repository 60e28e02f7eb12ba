"""A series as at most 512 blocks, so that a long run costs no more to judge than a short one.

Blocks hold 2^k points each. Those that are complete are kept in the series' memo, so an append reads only the last.
When the blocks double in size all are made again, which keeps the result the same as that of a fresh start.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from rltui.model import Floats, Series
from rltui.model.series import SeriesMemo

MOST_BLOCKS = 512  # places an event to within 0.4 % of the run


class Blocks(NamedTuple):
    """Mean, low and high are of the finite points, and NaN in a block that has none."""

    size: int  # points in a block; the last may have fewer
    step: Floats  # of each block's first point
    mean: Floats
    low: Floats
    high: Floats
    gapless: bool  # every block has a finite point


_TABLES = SeriesMemo[Floats]()


def blocks(series: Series) -> Blocks:
    """So that a long run costs no more to judge than a short one.

    Blocks hold 2^k points each. When they double in size all are made again, so the result is that of a fresh start.
    """
    length = len(series)
    if length <= MOST_BLOCKS:
        finite = np.isfinite(series.value)
        value = np.where(finite, series.value, np.nan)
        return Blocks(1, series.step, value, value, value, bool(finite.all()))
    size = 1 << ((length - 1) // MOST_BLOCKS).bit_length()

    def extend(table: Floats, start: int) -> Floats:
        kept, whole = start // size, length - length % size
        parts = [table[:, :kept]]
        if whole > kept * size:
            parts.append(_of_rows(series.value[kept * size : whole].reshape(-1, size)))
        if whole < length:
            parts.append(_of_rows(series.value[None, whole:]))
        return np.concatenate(parts, axis=1)

    table = _TABLES.extended(series, size, np.empty((3, 0)), extend)
    return Blocks(size, series.step[::size], table[0], table[1], table[2], not np.isnan(table[0]).any())


@np.errstate(all="ignore")
def _of_rows(rows: Floats) -> Floats:
    """The mean, low and high of each row."""
    finite = np.isfinite(rows)
    if np.count_nonzero(finite) == rows.size:
        mean = np.add.reduce(rows / rows.shape[1], axis=1)
    else:
        mean = np.where(finite, rows / finite.sum(axis=1, keepdims=True), 0).sum(axis=1)
        rows = np.where(finite, rows, np.nan)
    low, high = np.fmin.reduce(rows, axis=1), np.fmax.reduce(rows, axis=1)
    # The bounds undo the rounding in the sum of equal values, and pass on the NaN of an empty block.
    return np.array((np.minimum(np.maximum(mean, low), high), low, high))
