"""Measuring a curve's move from one level to another."""

from __future__ import annotations

import math
from typing import NamedTuple

from rltui.analysis.findings.curve import mean, scatter
from rltui.model import Floats

EDGE = 0.15  # a move is taken to run from this share of its way to as much before its end


class Shift(NamedTuple):
    """Places are in blocks, and sizes on the curve's own scale."""

    start: int  # the first that has left the old level
    stop: int  # the first that is at the new one
    old: slice
    new: slice
    size: float
    deviation: float  # of single blocks
    error: float  # of the size

    @property
    def onset(self) -> int:
        """Where a gradual move began, had it kept its speed."""
        return max(0, self.start - round((self.stop - self.start) * EDGE / (1 - 2 * EDGE)))


def shift_at(raw: Floats, clean: Floats, at: int, reach: int) -> Shift | None:
    """The move whose middle is at about `at`, measured on up to `reach` blocks on each side.

    `clean` is `raw` without its lone outliers.
    """
    start = stop = at
    for _ in range(3):  # the levels and the bounds of the move each depend on the other
        if start < 2 or stop > len(raw) - 2:
            return None
        old, new = mean(raw[max(0, start - reach) : start]), mean(raw[stop : stop + reach])
        if old == new:
            return None
        way = (clean - old) / (new - old)
        near = max(0, at - reach // 2)
        at = near + int((way[near : at + reach // 2] - 0.5).cumsum().argmin()) + 1
        before, after = way[at - 1 :: -1] < EDGE, way[at:] > 1 - EDGE
        if not before.any() or not after.any():
            return None
        bounds = at - int(before.argmax()), at + int(after.argmax())
        if bounds == (start, stop):
            break
        start, stop = bounds
    earlier, later = slice(max(0, start - reach), start), slice(stop, stop + reach)
    deviation, run = scatter(raw[earlier], raw[later])
    error = deviation * math.sqrt(sum(min(1, run / len(raw[part])) for part in (earlier, later)))
    return Shift(start, stop, earlier, later, mean(raw[later]) - mean(raw[earlier]), deviation, error)


def slope(values: Floats) -> float:
    """The change for each block, from the means of the two halves."""
    half = len(values) // 2
    return (mean(values[-half:]) - mean(values[:half])) / (len(values) - half)
