"""Which other metrics moved at the time of a finding."""

from __future__ import annotations

from collections import defaultdict

import numpy as np

from rltui.analysis.blocks import blocks
from rltui.analysis.findings.finding import Finding
from rltui.analysis.metrics import summary
from rltui.model import Floats, Run

MOST_RELATED = 5  # what fits on a line
MOVED = 3.0  # times the metric's own spread; a steady trend scores 2, and white noise under 1
VISIBLE = 0.05  # of the metric's range; a smaller move cannot be seen on its chart
FEWEST_POINTS = 4


def moved_with(run: Run, event: Finding, names: list[str]) -> tuple[str, ...]:
    """Those of the metrics that changed level at the event's step, or left their range there, the clearest first."""
    if event.metric is None or event.step is None:
        return ()
    unit = run.metrics[event.metric].unit
    # Windows of one shape are judged in one stack, and the metrics of a run mostly share their steps.
    stacks: defaultdict[tuple[int, int], dict[str, Floats]] = defaultdict(dict)
    for name in names:
        if name != event.metric and run.metrics[name].unit == unit:
            size, step, level, *_ = blocks(run.metrics[name])
            # The last pass through this step, where a restart has made several.
            at = len(step) - int((step[::-1] < event.step).argmax()) - (size > 1)
            reach = max(2 * FEWEST_POINTS, len(step) // 12)
            if FEWEST_POINTS <= at < len(step) and step[at - 1] < event.step:
                window = level[max(0, at - reach) : at + reach]
                stacks[min(at, reach), len(window)][name] = window
    scores: dict[str, float] = {}
    for (split, _), windows in stacks.items():
        visible = VISIBLE * np.array([(figures := summary(run.metrics[name])).max - figures.min for name in windows])
        stack = np.array(list(windows.values()))
        scores.update(zip(windows, _scores(stack, split, visible, event.kind == "spike").tolist(), strict=True))
    return tuple(sorted((name for name in scores if scores[name] > MOVED), key=lambda name: -scores[name]))


def _scores(windows: Floats, split: int, visible: Floats, brief: bool) -> Floats:
    """Each row's move at `split`, against its own spread."""
    floor = visible / MOVED
    # A loss is logged one record after the rollout that it was computed from, so the neighbours count too.
    before, after = np.sort(windows[:, : split - 1]).T, np.sort(windows[:, split:]).T
    usual, whole_range = before[len(before) // 2], before[-1] - before[0]
    burst = np.abs(windows[:, split - 1 : split + 2].T - usual).max(axis=0)
    score: Floats = burst / np.maximum(whole_range, floor)
    if brief:
        return score
    quartiles = sum(side[-1 - len(side) // 4] - side[len(side) // 4] for side in (before, after)) / 2
    shift = np.abs(after[len(after) // 2] - usual)
    np.fmax(score, shift / np.maximum(np.minimum(quartiles, whole_range), floor), out=score)
    return score
