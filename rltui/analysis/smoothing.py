"""TensorBoard's smoothing: a debiased exponential moving average."""

from __future__ import annotations

import sys
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from rltui.analysis.reduce import Growing
from rltui.model import Floats, Series

# TensorBoard's own slider stops here; at 1 the average would never leave zero.
MAX_WEIGHT = 0.999
# Each weight costs 8 bytes a point. Two let a panel and a full chart of one series differ.
WEIGHTS_KEPT = 2


@dataclass
class _Kept:
    values: Growing = field(default_factory=lambda: Growing(1))
    memo: dict[Any, Any] = field(default_factory=dict)
    average: float = 0.0
    debias: float = 0.0  # 1 - w**n


def smooth(series: Series, weight: float) -> Series:
    """`s = w*s + (1-w)*y` from 0, shown as `s / (1 - w**n)`.

    Values that are not finite pass through and do not count. The average starts afresh where the steps go back.
    """
    weight = min(weight, MAX_WEIGHT)
    if not weight > 0:
        return series
    known: dict[float, _Kept] = series.memo.get("smoothed", {})
    kept = known.get(weight) or _Kept()
    series.memo["smoothed"] = dict(
        [*(pair for pair in known.items() if pair[0] != weight), (weight, kept)][-WEIGHTS_KEPT:]
    )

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
