"""Smoothing: TensorBoard's debiased moving average, and an automatic line through the middle of noisy values.

It works on a chart's columns, so its cost does not grow with the series, and zooming in brings the detail back. The
window is centred: unlike a moving average, the line does not lag behind a rise or a collapse.
"""

from __future__ import annotations

import math
import sys
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from rltui.analysis.reduce import Columns, Growing, Indices
from rltui.analysis.traces import Cut, between, fraction
from rltui.model import Floats, Series
from rltui.model.series import SeriesMemo

# TensorBoard's own slider stops here; at 1 the average would never leave zero.
MAX_WEIGHT = 0.999

FEWEST_POINTS = 16  # with fewer, noise cannot be told from shape
CALM = 0.008  # the noise left in the line, as a share of the values' range: under one dot of a tall chart
WIDEST = 0.025  # the bell's deviation at most, as a share of the columns; a wider one rounds off real turns
SPIKE = 8  # deviations of the noise by which a spike stands out from its neighbours
_NARROWEST = 0.5  # of the space between two points; a narrower bell changes nothing
_ALLOWED = 2.0  # columns of deviation that a small chart may have all the same, from 40 columns on
_BELL = 2 * math.sqrt(math.pi)  # a bell of deviation 1 calms noise as the mean of this many points does


@dataclass
class _Average:
    """The smoothed values so far, and the state to go on from."""

    values: Growing = field(default_factory=lambda: Growing(1))
    memo: dict[Any, Any] = field(default_factory=dict)
    average: float = 0.0
    debias: float = 0.0  # 1 - w**n


# Each weight costs 8 bytes a point. Two let a panel and a full chart of one series differ.
_AVERAGES = SeriesMemo[_Average](most=2)


def smooth(series: Series, weight: float) -> Series:
    """`s = w*s + (1-w)*y` from 0, shown as `s / (1 - w**n)`.

    Values that are not finite pass through and do not count. The average starts afresh where the steps go back.
    """
    weight = min(weight, MAX_WEIGHT)
    if not weight > 0:
        return series
    kept = _AVERAGES.lasting(series, weight, _Average)

    def compute(start: int, stop: int) -> Floats:
        value = series.value[start:stop]
        finite = np.isfinite(value)
        decay = np.where(finite, weight, 1.0)
        step = series.step[max(start - 1, 0) : stop]
        decay[0 if start else 1 :][step[1:] < step[:-1]] = 0.0
        # Halved, so that rounding cannot carry the largest floats over the edge.
        average, debias = np.where(finite, value, 0.0) * ((1 - weight) / 2), finite * (1 - weight)
        average[0] += decay[0] * kept.average
        debias[0] += decay[0] * kept.debias
        average, debias = _scan(decay, average), _scan(decay, debias)
        kept.average, kept.debias = average[-1], debias[-1]
        with np.errstate(all="ignore"):
            return np.where(finite, np.clip(average / debias * 2, -sys.float_info.max, sys.float_info.max), value)

    return Series(series.step, series.time, kept.values.up_to(len(series), compute)[0], series.unit, kept.memo)


def _scan(decay: Floats, term: Floats) -> Floats:
    """`s[i] = decay[i] * s[i-1] + term[i]`, by solving it for pairs of points and filling in between."""
    if len(term) < 2:
        return term
    result = term.copy()
    result[1::2] = _scan(decay[1::2] * decay[:-1:2], term[1::2] + decay[1::2] * term[:-1:2])
    result[2::2] += decay[2::2] * result[1:-1:2]
    return result


def trend(cut: Cut, raw: Columns, log: bool) -> tuple[Floats, float]:
    """A value for each column of `raw`, and about how many points each is the mean of."""
    known = cut.inside & (raw.count > 0)
    if not known.any():
        return raw.mean, 1.0
    at, values, points = cut.position[known].astype(int), raw.mean[known], float(raw.count[known].mean())
    log = log and values.min() > 0
    values = np.log(values) if log else values
    ends = float(values.min()), float(values.max())
    shares = fraction(values, ends)
    noise = _noise(shares)
    deviation = min((noise / CALM) ** 2 / _BELL, max(WIDEST * len(at), min(_ALLOWED, len(at) / 20)))
    if deviation < _NARROWEST:
        return raw.mean, points
    spacing = float(np.median(np.diff(at)))
    # A spike that towers over the whole curve is left standing. Smoothed, it would pass for a low hill that lasted.
    around = np.sort(sliding_window_view(np.pad(shares, 2, "reflect"), 5))[:, 2]
    spike = np.abs(shares - around) > max(SPIKE * noise, float(np.ptp(around)))
    calm = _local_lines(at - at[0], np.where(spike, around, shares), deviation * spacing)
    fitted = between(np.clip(np.where(spike, shares, calm), 0, 1), ends)
    line = np.interp(cut.position, at, np.exp(fitted) if log else fitted)
    return np.where(raw.count > 0, line, np.nan), points * deviation * _BELL


def _noise(values: Floats) -> float:
    """Their deviation about their own course. The sharpest tenth of the bends is left out: a spike is not noise."""
    if len(values) < FEWEST_POINTS:
        return 0.0
    bends = np.sort(np.abs(np.diff(values, 2)))
    return float(bends[: -max(len(bends) // 10, 3)].mean()) / 1.6  # which for white noise is its deviation


def _local_lines(at: Indices, values: Floats, deviation: float) -> Floats:
    """At each of the columns `at`, the height of a straight line fitted to the values under a bell around it."""
    reach = math.ceil(3 * deviation)
    offset = np.arange(-reach, reach + 1) / deviation
    bell = np.exp(-(offset**2) / 2)
    present, height = np.zeros((2, int(at[-1]) + 1 + 2 * reach))
    present[at + reach], height[at + reach] = 1, values
    weight, x, xx = (np.correlate(present, bell * offset**power)[at] for power in range(3))
    y, xy = (np.correlate(height, bell * offset**power)[at] for power in range(2))
    x, xx, y, xy = x / weight, xx / weight, y / weight, xy / weight
    # The slope is held back a little, or the last few noisy points would flick the line's end up or down.
    result: Floats = y - x * (xy - x * y) / (xx - x * x + 0.2)
    return result
