"""How far a run has come, how fast it goes and how long it still needs."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from rltui.analysis.eta import SHORTEST_WINDOW, expected_pace
from rltui.analysis.timeline import Timeline, lay_out
from rltui.model import Run, Series

THROUGHPUT_POINTS = 120  # a small plot has no more columns


@dataclass(frozen=True)
class Progress:
    """None stands for unknown. `remaining_*` count from the last logged point; low and high bound an 80 % range."""

    done: float | None = None
    total: float | None = None
    unit: str = "steps"
    rate: float | None = None  # units a second: the recent rate that the time left is based on
    elapsed_seconds: float | None = None
    remaining_seconds: float | None = None
    remaining_low: float | None = None
    remaining_high: float | None = None
    fraction: float | None = None  # 0 to 1
    interval_seconds: float | None = None  # the usual time from one point to the next


def measure(run: Run, timeline: Timeline | None) -> Progress:
    track, total = run.track, run.total
    if track is None or timeline is None:
        return Progress(total=total, unit=run.total_unit)
    done = float(track.reached)
    left = max(0.0, total - done) if total else math.nan
    pace = expected_pace(timeline, left if total else 0.0)
    remaining: float | None = None
    low = high = remaining
    if left == 0:
        remaining = low = high = 0.0
    elif pace and math.isfinite(left * pace.high):
        remaining, low, high = left * pace.expected, left * pace.low, left * pace.high
    return Progress(
        done=done,
        total=total,
        unit=track.unit,
        rate=1 / pace.expected if pace else None,
        elapsed_seconds=timeline.elapsed,
        remaining_seconds=remaining,
        remaining_low=low,
        remaining_high=high,
        fraction=min(1.0, max(0.0, done / total)) if total else None,
        interval_seconds=timeline.cadence.usual if timeline.cadence else None,
    )


def carried_on(progress: Progress, earlier: Run, run: Run) -> Progress:
    """The `progress` of an earlier form of the run, brought up to its last point at the same pace."""
    if run.track is None or earlier.track is None or progress.done is None:
        return progress
    done, total, elapsed = float(run.track.reached), progress.total, progress.elapsed_seconds
    passed = run.track.time.item(-1) - earlier.track.time.item(-1)
    share = max(0.0, total - done) / (total - progress.done) if total and total > progress.done else 0.0
    remaining, low, high = (
        None if seconds is None else seconds * share
        for seconds in (progress.remaining_seconds, progress.remaining_low, progress.remaining_high)
    )
    return replace(
        progress,
        done=done,
        elapsed_seconds=elapsed + passed if elapsed and passed > 0 else elapsed,
        remaining_seconds=remaining,
        remaining_low=low,
        remaining_high=high,
        fraction=min(1.0, max(0.0, done / total)) if total else None,
    )


@np.errstate(all="ignore")
def throughput(run: Run) -> Series | None:
    """Units a second along the run, against the amount done. Regular pauses count; one-off gaps do not."""
    if run.track is None:
        return None
    timeline = lay_out(run.track)
    if len(timeline.work) < 2:
        return None
    spent = timeline.seconds[-1]
    parts = int(np.clip(np.nan_to_num(spent / SHORTEST_WINDOW), 8, THROUGHPUT_POINTS))
    edges = np.unique(np.linspace(0, len(timeline.work) - 1, parts + 1).round().astype(int))
    rate = np.diff(timeline.work[edges]) / np.diff(timeline.seconds[edges])
    return Series(timeline.done[edges[1:]], timeline.seconds[edges[1:]], rate, run.track.unit)
