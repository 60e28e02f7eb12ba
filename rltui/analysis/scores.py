"""A run's result as three numbers: last, best and final."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from rltui.analysis.metrics import summary
from rltui.analysis.reduce import summarise
from rltui.analysis.traces import between, standing
from rltui.model import Run, Series
from rltui.model.series import SeriesMemo
from rltui.vocabulary import is_cost

FINAL_SHARE = 0.1
_FINALS = SeriesMemo[float]()


class Scores(NamedTuple):
    """`best` and `final` count finite values only, and are NaN where there is none."""

    last: float  # the most recently written
    best: float
    final: float  # the mean over the last tenth of the steps


def lower_is_better(run: Run, metric: str | None = None) -> bool:
    """The run says so of its headline. Any other metric goes by its name: a loss or an error should be low."""
    if metric is None or metric == run.primary:
        return run.lower_is_better
    return is_cost(metric)


def scores(run: Run, metric: str | None = None) -> Scores | None:
    """Of the metric, or else the headline; None if the run lacks it, or mixes two trainings. Cheap to call again."""
    series = run.metrics.get(metric or run.primary or "")
    if not series or run.mixed:
        return None
    figures = summary(series)
    best = figures.min if lower_is_better(run, metric) else figures.max
    return Scores(figures.last, best, _FINALS.get(series, (), lambda: _final(series)))


def _final(series: Series) -> float:
    points, ranges = standing(series)
    span = float(points.step[ranges[0][0]]), float(points.step[ranges[-1][1] - 1])
    since = min(float(between(1 - FINAL_SHARE, span)), span[1])
    starts = np.array([start + np.searchsorted(points.step[start:stop], since) for start, stop in ranges])
    parts = summarise(points, starts, np.array([stop for _, stop in ranges]))
    count = parts.count.sum()
    return float(np.nansum(parts.mean * (parts.count / count))) if count else math.nan
