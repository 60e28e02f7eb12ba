"""Which other metrics moved at the time of a finding."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from rltui.analysis.blocks import blocks
from rltui.analysis.findings.finding import Finding
from rltui.analysis.roles import Role, role_of
from rltui.model import Floats, Run

MOST_RELATED = 5  # what fits on a line
# A steady trend scores 2 and white noise well under 1, in units of the spread between the quartiles.
MOVED = 3.0
FEWEST_POINTS = 4


def moved_with(run: Run, event: Finding) -> tuple[str, ...]:
    """Signals and schedules that changed level at the event's step, or left their range there, the clearest first."""
    if event.metric is None or event.step is None:
        return ()
    unit = run.metrics[event.metric].unit
    # Windows of one shape are judged in one stack, and the metrics of a run mostly share their steps.
    stacks: defaultdict[tuple[int, int], dict[str, Floats]] = defaultdict(dict)
    for name, series in run.metrics.items():
        if name != event.metric and series.unit == unit and role_of(name) <= Role.SCHEDULE:
            size, step, level, *_ = blocks(series)
            # The last pass through this step, where a restart has made several.
            at = len(step) - int((step[::-1] < event.step).argmax()) - (size > 1)
            reach = max(2 * FEWEST_POINTS, len(step) // 12)
            if FEWEST_POINTS <= at < len(step) and step[at - 1] < event.step:
                window = level[max(0, at - reach) : at + reach]
                stacks[min(at, reach), len(window)][name] = window
    scores = [
        pair
        for (split, _), windows in stacks.items()
        for pair in zip(_scores(np.array(list(windows.values())), split, event.kind == "spike"), windows, strict=True)
    ]
    return tuple(name for score, name in sorted(pair for pair in scores if -pair[0] > MOVED)[:MOST_RELATED])


def _scores(windows: Floats, split: int, brief: bool) -> Iterable[float]:
    """Minus each row's move, against its own spread."""
    before, after = np.sort(windows[:, :split]), np.sort(windows[:, split:])
    (low, centre, high), (later_low, later, later_high) = (
        (side[:, side.shape[1] // 4], side[:, side.shape[1] // 2], side[:, -1 - side.shape[1] // 4])
        for side in (before, after)
    )
    burst = np.abs(windows[:, split - 1 : split + 2] - centre[:, None]).max(axis=1)
    calm = np.sort(windows[:, : split - 1])
    score = burst / (calm[:, -1] - calm[:, 0])
    if not brief:
        score = np.fmax(score, np.abs(later - centre) / ((high - low + later_high - later_low) / 2))
        score = np.fmax(score, np.abs(later - centre) / (before[:, -1] - before[:, 0]))
    result: list[float] = (-score).tolist()
    return result
