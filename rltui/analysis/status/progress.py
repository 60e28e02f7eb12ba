"""How far a run has come, how fast it goes and how long it still needs. docs/reference/status.md has the method."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rltui.analysis.status.timeline import Timeline, lay_out
from rltui.model import Floats, Run, Series

# The constants were chosen on 41 public runs, and checked by leaving out one repository at a time.
WINDOWS = np.array([0.1, 0.25, 0.5, 1.0])  # the last shares of the work over which a pace is taken
QUANTILE = 0.25  # of those paces: most slow spells pass, so the faster ones foretell more
SHORTEST_WINDOW = 10.0  # seconds; a whole-second clock is then off by a tenth at most
CHANGE = 1.3  # a new pace differs from the old one by this factor,
STEADY = 0.5  # varies by less than this share of the difference,
LASTING = 0.1  # and has held for this share of the time or the work
FEWEST_POINTS = 4
# The 80 % range, as the logarithm of a ratio: a floor, a share of the pace's scatter, and a term for few points.
FLOOR = 0.01
SCATTER = 1.2
FEW = 0.3
HALF_TICK = 0.5  # seconds by which a whole-second clock is typically off
# A steady slowing, as when a language model's responses grow. None of the 41 runs passes for one.
DRIFT = 1.1  # the last eighth of the work is slower than the first by this factor,
DRIFT_RISES = 6  # so many eighths are slower than the one before,
DRIFT_FIT = 0.9  # and their paces correlate this well with a straight line
DRIFT_POINTS = 16  # two for each eighth

_THIRDS = np.linspace(0, 1, 4)
_BLOCKS = np.linspace(0, 1, 9)

THROUGHPUT_POINTS = 120  # a small plot has no more columns


class Pace(NamedTuple):
    """Seconds for one unit of work, with an 80 % range."""

    expected: float
    low: float
    high: float


@dataclass(frozen=True)
class Knee:
    """The point at which the pace changed most."""

    index: int
    before: float  # the mean pace up to it
    fastest: float  # of the three thirds of the work since
    slowest: float


def block_paces(work: Floats, seconds: Floats, edges: Floats = _BLOCKS) -> Floats:
    """The pace in each of some equal parts of the work."""
    span = work[-1] - work[0]
    at = np.interp(work[0] + span * edges, work, seconds)
    paces: Floats = (at[1:] - at[:-1]) * ((len(edges) - 1) / span)
    return paces


def knee(work: Floats, seconds: Floats) -> Knee | None:
    """Where time against work lies farthest from a straight line, if enough has happened since."""
    if len(work) <= FEWEST_POINTS:
        return None
    work, seconds = work - work[0], seconds - seconds[0]
    index = int(np.abs(seconds - work * (seconds[-1] / work[-1])).argmax())
    since = 1 - min(seconds[index] / seconds[-1], work[index] / work[-1])
    if not 0 < index <= len(work) - FEWEST_POINTS or since < LASTING:
        return None
    paces = block_paces(work[index:], seconds[index:], _THIRDS).tolist()
    before = float(seconds[index] / work[index])
    return Knee(index, before, min(paces), max(paces)) if before > 0 and min(paces) > 0 else None


def expected_pace(timeline: Timeline, left: float = 0.0) -> Pace | None:
    """For the work that is `left`."""
    work, seconds = timeline.work, timeline.seconds
    if len(work) < 2:
        return None
    while (bend := knee(work, seconds)) and _is_new_pace(bend):
        work, seconds = work[bend.index :], seconds[bend.index :]
    span, spent = work[-1] - work[0], seconds[-1] - seconds[0]
    windows = span * np.maximum(WINDOWS, min(1.0, SHORTEST_WINDOW / spent))
    paces = sorted(((seconds[-1] - np.interp(work[-1] - windows, work, seconds)) / windows).tolist())
    rank, between = divmod(QUANTILE * (len(paces) - 1), 1)
    pace = paces[int(rank)] * (1 - between) + paces[int(rank) + 1] * between
    if not (0 < pace < math.inf and 1 / pace < math.inf):
        return None
    scatter = float(np.abs(np.log(block_paces(work, seconds) / pace)).sum()) / (len(_BLOCKS) - 1)
    width = min(1.0, FLOOR + SCATTER * scatter + FEW / len(work) + HALF_TICK / spent)
    # What has happened once may happen again, though hardly for longer than the rest takes.
    mishaps = min(timeline.lost / float(timeline.work[-1]) / 2, pace / 4)
    # A drift may go on or level off: the range holds both, and the estimate lies between them.
    drifted = max(pace, _drifted_pace(work, seconds, left))
    return Pace((pace + drifted) / 2, pace * math.exp(-width), drifted * math.exp(width) + mishaps)


def _drifted_pace(work: Floats, seconds: Floats, left: float) -> float:
    """The mean pace over the work that is left, if it has slowed steadily and goes on so; else 0."""
    paces, middles = block_paces(work, seconds), (_BLOCKS[:-1] + _BLOCKS[1:]) / 2
    rises = np.count_nonzero(np.diff(paces) > 0)
    if len(work) < DRIFT_POINTS or rises < DRIFT_RISES or paces[-1] < DRIFT * paces[0]:
        return 0.0
    if np.corrcoef(middles, paces)[0, 1] < DRIFT_FIT:
        return 0.0
    slope, start = np.polyfit(middles, paces, 1)
    return float(start + slope * (1 + left / (work[-1] - work[0]) / 2))


def _is_new_pace(bend: Knee) -> bool:
    changed = bend.fastest > bend.before * CHANGE or bend.slowest < bend.before / CHANGE
    before, fastest, slowest = map(math.log, (bend.before, bend.fastest, bend.slowest))
    return changed and slowest - fastest < STEADY * abs((fastest + slowest) / 2 - before)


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
    lent_by: str | None = None  # where `total` is from, if the run has none of its own; see siblings.py
    shaped_by: str | None = None  # the runs whose shape is in `remaining_*`, such as "3 finished seeds"


def measure(run: Run, timeline: Timeline | None, total: float | None) -> Progress:
    track = run.track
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
