"""Whether a run is alive, and the evidence."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from rltui.analysis.progress import Progress
from rltui.analysis.wording import duration
from rltui.model import Run

State = Literal["running", "stalled", "inactive", "finished", "crashed", "stopped", "unreachable"]


@dataclass(frozen=True)
class Status:
    state: State
    evidence: str  # reads on from the state, as in "stalled: no point for 14m, usually every 20s"; safe to show
    silent_seconds: float | None = None
    left_seconds: float | None = None  # counts down between points; only while running
    ends_at: float | None = None  # Unix time
    next_point_in: float | None = None  # None where unknown or overdue


def judge(run: Run, progress: Progress, now: float) -> Status:
    silent = max(0.0, now - (run.active_at or now))
    if run.end and run.end.outcome in ("finished", "crashed"):
        return Status("finished" if run.end.outcome == "finished" else "crashed", run.end.reason, silent)
    if progress.fraction == 1:
        return Status("finished", "reached its budget", silent)
    if run.end:
        return Status("stopped", run.end.reason, silent)
    limit = 5 * (progress.interval_seconds or 120) + 60 + run.slack
    if silent > limit:
        return Status("inactive" if silent > 10 * limit else "stalled", f"no point for {duration(silent)}", silent)
    left = None if progress.remaining_seconds is None else max(0.0, progress.remaining_seconds - silent)
    return Status("running", f"wrote {duration(silent)} ago", silent, left, None if left is None else now + left)
