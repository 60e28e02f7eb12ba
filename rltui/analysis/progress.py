"""How far a run has come, how fast it goes and how long it still needs."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from rltui.model import DATED, Run, Series


@dataclass(frozen=True)
class Progress:
    """None stands for unknown. `remaining_*` count from the last logged point; low and high bound an 80 % range."""

    done: float | None = None
    total: float | None = None
    unit: str = "steps"
    rate: float | None = None  # units a second
    elapsed_seconds: float | None = None
    remaining_seconds: float | None = None
    remaining_low: float | None = None
    remaining_high: float | None = None
    fraction: float | None = None  # 0 to 1
    interval_seconds: float | None = None  # the usual time from one point to the next


def measure(run: Run) -> Progress:
    track, total = run.track, run.total
    if track is None:
        return Progress(total=total)
    timed = np.isfinite(track.time)
    done, time = track.done[timed], track.time[timed]
    rate = elapsed = remaining = interval = None
    if len(time) and not track.watched:
        elapsed = float(time[-1] - (time[0] if time[0] >= DATED else 0))
    if len(time) > 1 and time[-1] > time[0] and done[-1] > done[0]:
        rate = float((done[-1] - done[0]) / (time[-1] - time[0]))
        interval = float(time[-1] - time[0]) / (len(time) - 1)
        remaining = max(0.0, total - track.reached) / rate if total else None
    fraction = min(1.0, track.reached / total) if total else None
    return Progress(
        track.reached, total, track.unit, rate, elapsed, remaining, remaining, remaining, fraction, interval
    )


def throughput(run: Run) -> Series | None:
    """Units a second along the run; the steps are the amount done."""
    if run.track is None:
        return None
    gain, spent = np.diff(run.track.done), np.diff(run.track.time)
    good = (gain > 0) & (spent > 0)
    if not good.any():
        return None
    return Series(run.track.done[1:][good], run.track.time[1:][good], gain[good] / spent[good], run.track.unit)
