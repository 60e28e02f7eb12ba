"""Untrained policies score alike on one task. So runs that start far apart are not known to share a reward."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from statistics import median

from rltui.analysis.compare.pooling import family_name, split
from rltui.analysis.expressions import series_of
from rltui.analysis.metrics import summary
from rltui.analysis.report import examination_of
from rltui.analysis.runs import per_run
from rltui.analysis.wording import number
from rltui.model import Run
from rltui.vocabulary import Kind, is_held_out, kind_of

NO_START = "start unknown"

_OPENING = 3  # points
_UNTRAINED = 0.03  # of a run's steps; later points show how fast it learns
_TIMES = 3.0  # as large; algorithms explore differently, but seldom by so much
_OF_SPAN = 0.1  # of the usual distance between a run's worst and best; 0.01 is not far from 0.05 on the way to 1


def unlike_starts(runs: Sequence[Run], metric: str) -> dict[Run, str]:
    """Empty unless a wide gap parts their first rewards. Then each run's side of it, or that its start is unknown.

    Runs that are named like repeats stay together, and their spread shows what chance can do.
    """
    if kind_of(metric) is not Kind.REWARD or is_held_out(metric):  # greedy play varies widely even before any training
        return {}
    families = {tuple(own): [x for run in own for x in _opening(run, metric)] for own in split(runs, family_name)}
    openings = sorted(filter(None, families.values()), key=median)
    if len(openings) < 2:
        return {}
    figures = (summary(series) for run in runs if (series := series_of(run, metric)))
    least = _OF_SPAN * median(one.max - one.min for one in figures)
    for below, above in pairwise(openings):
        low, high = median(below), median(above)
        if high - low > (1 - 1 / _TIMES) * max(-low, high) and min(above) - max(below) > max(least, (high - low) / 2):
            sides = f"starts at {number(low)} or below", f"starts at {number(high)} or above"
            found = {
                run: sides[median(opening) > low] if opening else NO_START
                for own, opening in families.items()
                for run in own
            }
            # A side on which nothing learns may have started from a trained model, or from a broken one.
            if all(any(_has_risen(run) for run in runs if found[run] == side) for side in sides):
                return found
    return {}


def _has_risen(run: Run) -> bool:
    course = examination_of(run).course
    return bool(course and course.risen)


@per_run
def _opening(run: Run, metric: str) -> list[float]:
    series = series_of(run, metric)
    if not series or len(series) <= _OPENING or series.step[_OPENING // 2] > _UNTRAINED * series.step[-1]:
        return []
    values: list[float] = series.value[:_OPENING].tolist()
    return values
