"""The range of steps and of values that the sparklines of one task share."""

from __future__ import annotations

import math
from collections.abc import Sequence
from statistics import median_high, median_low
from typing import NamedTuple

from rltui.analysis.compare.tasks import Tasks
from rltui.analysis.metrics import summary
from rltui.analysis.runs import parted, per_run
from rltui.analysis.traces import by_step
from rltui.model import Run

# A run that passes the usual ones by so many times their range has diverged, and is left out of the scale. The only
# run that learned may well be a hundred times better than the others.
WORSE, BETTER = 3, 1000
LONGER = 4  # times the usual length; such a run would squeeze the others into a few cells
PARTS = 32  # ranges grow in about so many steps, so that a new point of one run seldom redraws the others

Range = tuple[float, float]


class Extent(NamedTuple):
    steps: Range
    values: Range


@per_run
def _extent(run: Run) -> Extent | None:
    series = run.metrics.get(run.primary or "")
    if series and (trace := by_step(series)) and math.isfinite((figures := summary(series)).min):
        return Extent(trace.extent, (figures.min, figures.max))
    return None


def shared_scales(runs: Sequence[Run], tasks: Tasks) -> dict[str, Extent]:
    """By run key. Runs share a scale if they have the same task and the same headline, counted in the same unit."""

    def kind(run: Run) -> object:
        task: object = tasks.of.get(run.name)
        if task is None and tasks.names:  # it may be of any task, so it shares only with its sweep or folder
            task = (run.sweep.key if run.sweep else run.name.rpartition("/")[0] or run.key,)
        return task, run.primary, run.metrics[run.primary or ""].unit

    extents = {run: extent for run in runs if (extent := _extent(run))}
    scales = {}
    for alike in parted(extents, kind).values():
        if len(alike) < 2:
            continue
        values = _rounded(_values([extents[run].values for run in alike], alike[0].lower_is_better))
        ends = [extents[run].steps[1] for run in alike]
        longest = LONGER * abs(median_high(ends))
        first = min(extents[run].steps[0] for run in alike)
        shared = Extent(_rounded((first, max(end for end in ends if end <= longest))), values)
        for run, end in zip(alike, ends, strict=True):
            scales[run.key] = shared if end <= longest else Extent((first, end), values)
    return scales


def _values(ranges: Sequence[Range], lower_is_better: bool) -> Range:
    lows, highs = zip(*ranges, strict=True)
    low, high = median_high(lows), median_low(highs)
    down, up = (BETTER, WORSE) if lower_is_better else (WORSE, BETTER)
    # The usual size counts too: runs that have hardly moved yet would otherwise make every other one look diverged.
    reach = max(abs(high - low), min(abs(low), abs(high))) or math.inf
    return min(one for one in lows if one >= low - down * reach), max(one for one in highs if one <= high + up * reach)


def _rounded(ends: Range) -> Range:
    """Outwards."""
    low, high = ends
    if not 0 < (part := (high - low) / PARTS) < math.inf:
        return ends
    part = 2.0 ** math.floor(math.log2(part))
    return low - low % part, high + -high % part
