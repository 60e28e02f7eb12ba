"""Untrained policies score alike on one task. So runs that start far apart may not share a task or a reward."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from statistics import median

from rltui.analysis.expressions import series_of
from rltui.analysis.metrics import summary
from rltui.analysis.runs import per_run
from rltui.model import Run
from rltui.vocabulary import Kind, is_held_out, kind_of

_OPENING = 3  # points
_UNTRAINED = 0.03  # of a run's steps; later points show how fast it learns
_TIMES = 3.0  # as large; algorithms explore differently, but seldom by so much
_OF_SPAN = 0.1  # of the usual distance between a run's worst and best; 0.01 is not far from 0.05 on the way to 1


def unlike_starts(groups: Sequence[Sequence[Run]], metric: str) -> tuple[float, float] | None:
    """The levels on either side of a wide gap that parts the groups' first rewards, if there is one."""
    if kind_of(metric) is not Kind.REWARD or is_held_out(metric):  # greedy play varies widely even before any training
        return None
    openings = [own for runs in groups if (own := [value for run in runs for value in _opening(run, metric)])]
    if len(openings) < 2:
        return None
    figures = (summary(series) for runs in groups for run in runs if (series := series_of(run, metric)))
    least = _OF_SPAN * median(one.max - one.min for one in figures)
    for below, above in pairwise(sorted(openings, key=median)):
        low, high = median(below), median(above)
        if high - low > (1 - 1 / _TIMES) * max(-low, high) and min(above) - max(below) > max(least, (high - low) / 2):
            return low, high
    return None


@per_run
def _opening(run: Run, metric: str) -> list[float]:
    series = series_of(run, metric)
    if not series or len(series) <= _OPENING or series.step[_OPENING // 2] > _UNTRAINED * series.step[-1]:
        return []
    values: list[float] = series.value[:_OPENING].tolist()
    return values
