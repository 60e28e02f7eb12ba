"""A study's curves over all tasks: the normalised IQM along the steps, and performance profiles."""

from __future__ import annotations

from functools import partial

import numpy as np

from rltui.analysis.compare import statistics
from rltui.analysis.compare.groups import Curve, on_grid
from rltui.analysis.compare.ranking import SAME_LENGTH
from rltui.analysis.expressions import series_of
from rltui.analysis.study.results import Study, TaskResult
from rltui.analysis.traces import standing
from rltui.model import Floats, Series
from rltui.model.series import SeriesMemo

POINTS = 50  # each takes a bootstrap of its own
POINT_RESAMPLES = 400
LEVELS = 201
SHARE_OF_STEPS = "% of each task's steps"

_CURVES = SeriesMemo[Curve]()
_HELD = SeriesMemo[Floats]()


def normalised_curves(study: Study) -> dict[str, Curve]:
    """For each drawn setting. Where tasks run for different lengths, steps are a percentage of the task's longest run.

    Dropping a run that ends early would change the mix of tasks, so it keeps its final score, as in the ranking. The
    curve ends where some task has no run left.
    """
    members = {one.name: [_series(task, one.name) for task in study.counted] for one in study.drawn if one.overall}
    if not members:
        return {}
    by_task = [[series for own in cells for series in own] for cells in zip(*members.values(), strict=True)]
    lengths = np.array([max(max(series.step[-1] for series in own), 1e-300) for own in by_task])
    units = {series.unit for own in by_task for series in own}
    alike = len(units) == 1 and lengths.min() >= SAME_LENGTH * lengths.max()
    unit, scales = (min(units), np.ones(len(lengths))) if alike else (SHARE_OF_STEPS, lengths / 100)
    curves = {}
    for name, own in members.items():
        inputs = tuple(map(tuple, own)), scales.tobytes(), unit, tuple(task.scale for task in study.counted)
        curves[name] = _CURVES.get(own[0][0], inputs, partial(_curve, study.counted, name, own, scales, unit))
    return curves


def _series(task: TaskResult, setting: str) -> list[Series]:
    return [series for run in task.cells[setting].scored if (series := series_of(run, task.metric))]


def _curve(
    tasks: tuple[TaskResult, ...], setting: str, members: list[list[Series]], scales: Floats, unit: str
) -> Curve:
    ends = [
        np.array([(one.step.min(), one.step[-1]) for one in own]) / at for own, at in zip(members, scales, strict=True)
    ]
    stop = min(own[:, 1].max() for own in ends)
    grid = np.unique(np.linspace(min(max(own[:, 0].min() for own in ends), stop), stop, POINTS))
    strata = [
        task.normalise(np.array([_held(*pair, grid * scale) for pair in zip(own, task.finals(setting), strict=True)]))
        for task, own, scale in zip(tasks, members, scales, strict=True)
    ]
    band = statistics.iqm_interval(strata, POINT_RESAMPLES)
    going = (np.concatenate(ends)[:, 1:] >= grid).sum(axis=0)
    return _as_curve(grid, statistics.iqm(strata), band, unit, going.astype(float))


def _held(series: Series, final: float, steps: Floats) -> Floats:
    """Its values at these steps: before its first, that one, and after its last, its final score."""

    def make() -> Floats:
        values = on_grid(*standing(series), steps)
        there = np.isfinite(values)
        return np.interp(steps, steps[there], values[there], right=final) if there.any() else np.full(len(steps), final)

    return _HELD.get(series, steps.tobytes(), make)


def profiles(study: Study) -> dict[str, Curve]:
    """For each drawn setting, the share of its runs above each normalised score, which stands in for the step."""
    strata = {one.name: study.strata(one.name) for one in study.drawn if one.overall}
    if not strata:
        return {}
    every = np.concatenate([scores for own in strata.values() for scores in own])
    # Human-normalised scores reach the hundreds on a few games, which would squeeze all the rest into a corner.
    low, high = np.percentile(every, [5, 95])
    levels = np.linspace(min(low, 0), max(high, 1), LEVELS)
    return {
        name: _as_curve(levels, *statistics.profile(own, levels), "", np.full(LEVELS, float(sum(map(len, own)))))
        for name, own in strata.items()
    }


def _as_curve(x: Floats, values: Floats, band: Floats | None, unit: str, count: Floats) -> Curve:
    unknown = np.full(len(x), np.nan)
    middle, low, high = (Series(x, unknown, row, unit) for row in (values, *((unknown,) * 2 if band is None else band)))
    return Curve(middle, low, high, count)
