"""A metric's finite level, block by block, and the measures that the rules share."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from rltui.analysis.reduce import Indices, blocks, mean
from rltui.analysis.wording import count
from rltui.model import Floats, Series


@dataclass(slots=True)
class Curve:
    """The blocks that hold a finite point."""

    name: str
    series: Series
    size: int  # points in a block
    index: Indices  # which blocks these are
    step: Floats
    level: Floats
    low: Floats
    high: Floats

    def points(self, block: int) -> slice:
        """Where a block lies in the series."""
        start = self.size * int(self.index[block])
        return slice(start, start + self.size)

    def last_launch(self) -> tuple[Floats, Floats]:
        """The levels and steps since the last launch from scratch. The drop to a new attempt is no fall."""
        back = np.flatnonzero(self.step[1:] < self.step[:-1] / 2)
        first = int(back[-1]) + 1 if len(back) else 0
        return self.level[first:], self.step[first:]

    def place(self, step: float) -> str:
        """`step 840k`, or `episode 120`."""
        return f"{self.series.unit.removesuffix('s')} {count(step)}"


def curve_of(name: str, series: Series) -> Curve:
    size, step, level, low, high = blocks(series)
    index = np.flatnonzero(~np.isnan(level))
    if len(index) < len(level):
        step, level, low, high = step[index], level[index], low[index], high[index]
    return Curve(name, series, size, index, step, level, low, high)


def running_mean(values: Floats, width: int) -> Floats:
    """The mean of every `width` values in a row."""
    total = np.zeros(len(values) + 1)
    values.cumsum(out=total[1:])
    return (total[width:] - total[:-width]) / width


def without_strays(values: Floats, keep_first: bool = False) -> Floats:
    """The median of each value and its neighbours: a lone outlier goes, a step stays where it is."""
    left, centre, right = values[:-2], values[1:-1], values[2:]
    result = np.empty(len(values))
    np.maximum(np.minimum(left, centre), np.minimum(np.maximum(left, centre), right), out=result[1:-1])
    result[0], result[-1] = values[0] if keep_first else result[1], result[-2]
    return result


def scatter(*stretches: Floats) -> tuple[float, float]:
    """The deviation of values from a line through each stretch, and how many in a row count as one sample.

    A reward is often a mean over the last hundred episodes. It then wanders smoothly, and the differences between
    neighbours would make its noise look far smaller than it is.
    """
    squares = products = 0.0
    freedom = 0
    for values in stretches:
        if len(values) > 2:
            offset = np.arange(len(values)) - (len(values) - 1) / 2
            residual = values - mean(values) - offset * (values.dot(offset) / offset.dot(offset))
            squares += residual.dot(residual)
            products += residual[1:].dot(residual[:-1])
            freedom += len(values) - 2
    if not squares > 0:
        return 0.0, 1.0
    correlation = min(0.99, max(0.0, products / squares))
    return math.sqrt(squares / freedom), (1 + correlation) / (1 - correlation)
