"""Where each run of a sweep stands among its rivals at the same step."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from rltui.analysis.compare.rivals import PRUNED, SHORT, find_rivals
from rltui.analysis.compare.tasks import Tasks
from rltui.analysis.report import Report, Standing
from rltui.analysis.runs import per_run
from rltui.analysis.traces import standing_points
from rltui.model import Floats, Run

# Runs are compared at round steps, so that each is measured once and its place does not change with every point.
STEPS = np.outer(10.0 ** np.arange(13), (10, 12, 15, 20, 25, 30, 40, 50, 60, 70, 80, 90)).ravel() / 10
STEPS = STEPS[STEPS % 1 == 0]
RECENT = 0.8  # a level is the mean over the last fifth of the steps


def standings(members: Sequence[Report], tasks: Tasks) -> Iterator[tuple[Run, Standing]]:
    """Each at the last step that it and half of its rivals have reached."""
    states = {report.run: report.status.state for report in members}
    for rivals in find_rivals(list(states), states.__getitem__, tasks):
        # Being short is no flaw where all are cut to one length.
        runs = [run for run in rivals.runs if rivals.unranked.get(run) in (None, SHORT, PRUNED) and not run.doubts]
        if rivals.metric is None or len(runs) < 2:
            continue
        levels = np.array([_levels(run, rivals.metric) for run in runs]) * (-1 if rivals.lower_is_better else 1)
        known = np.isfinite(levels)
        counts = known.sum(axis=0)
        usable = known & (counts >= max(2, len(runs) / 2))
        chosen = len(STEPS) - 1 - usable[:, ::-1].argmax(axis=1)
        places = 1 + (levels[:, chosen] > levels[np.arange(len(runs)), chosen]).sum(axis=0)
        for run, at, place, placed in zip(runs, chosen, places.tolist(), usable.any(axis=1), strict=True):
            if placed:
                yield run, Standing(place, counts.item(at), STEPS.item(at), rivals.unit)


@per_run
@np.errstate(all="ignore")
def _levels(run: Run, metric: str) -> Floats:
    """At each of STEPS; NaN outside its curve."""
    points = standing_points(run.metrics[metric])
    step, value = points.step, points.value
    first, last = step.searchsorted(RECENT * STEPS, "right"), step.searchsorted(STEPS, "right")
    levels = np.interp(STEPS, step, value, left=np.nan, right=np.nan)  # for a stretch with no point
    for at in np.flatnonzero((first < last) & (step[-1] >= STEPS)):
        levels[at] = value[first[at] : last[at]].mean()
    return levels
