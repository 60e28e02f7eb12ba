"""Slowdown, restart and a job's time limit: what the run's pace shows."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

import numpy as np

from rltui.analysis.findings.curve import curve_of
from rltui.analysis.findings.finding import Finding, finding
from rltui.analysis.reduce import middle
from rltui.analysis.status.progress import Knee, Progress, block_paces, knee
from rltui.analysis.status.state import Status
from rltui.analysis.status.timeline import Timeline
from rltui.analysis.wording import amount, count, duration, number
from rltui.model import Run
from rltui.vocabulary import Kind

SLOWER = 1.7  # healthy real runs drift by up to 1.4; sharing a device with one more job gives 2
SHORTEST_SPELL = 30.0  # seconds, at the old pace and at the new
ESTABLISHED = 0.15  # of the time so far; filling a replay buffer is quick, and over in less


def pace_findings(run: Run, timeline: Timeline, signals: Mapping[str, Kind], unit: str) -> Iterator[Finding]:
    # Episodes get longer as an agent gets better, so fewer of them a second is no slowdown.
    if unit != "episodes" and (slowdown := _slowdown(run, timeline, signals, unit)):
        yield slowdown
    if timeline.restarts:
        last, times = timeline.restarts[-1], len(timeline.restarts)
        message = f"resumed at {count(last.after)} {unit}"
        if last.after < last.before:
            message = f"restarted: went back from {count(last.before)} to {count(last.after)} {unit}"
        yield finding("restart", None, last.after, message + (f", the last of {times} restarts" if times > 1 else ""))


def _slowdown(run: Run, timeline: Timeline, signals: Mapping[str, Kind], unit: str) -> Finding | None:
    work, seconds, done = timeline.work, timeline.seconds, timeline.done
    bend: Knee | None
    while (bend := knee(work, seconds)) and max(bend.slowest / bend.before, bend.before / bend.fastest) > SLOWER:
        at = bend.index
        before, since = seconds[at] - seconds[0], seconds[-1] - seconds[at]
        usual = middle(block_paces(work[: at + 1], seconds[: at + 1]))
        established = at >= 4 and min(before, since) > SHORTEST_SPELL and before > ESTABLISHED * (before + since)
        if established and bend.fastest > SLOWER * usual and not _is_warm_up(run, signals, float(done[at])):
            now = float((work[-1] - work[at]) / since)
            message = (
                f"slowed from {number(np.reciprocal(usual))} to {number(now)} {unit}/s at {count(done[at])} {unit}"
            )
            return finding("slowdown", None, float(done[at]), message)
        work, seconds, done = work[at:], seconds[at:], done[at:]
    return None


def _is_warm_up(run: Run, signals: Mapping[str, Kind], done: float) -> bool:
    """Whether the quick start was play without learning: a named phase, or the time before the first loss."""
    losses = (curve_of(name, run.metrics[name]) for name, kind in signals.items() if kind is Kind.LOSS)
    unit = run.track.unit if run.track else None
    began = [curve.step[0] for curve in losses if len(curve.step) and curve.series.unit == unit]
    ends = np.array([*sorted(began)[:1], *(phase.stop for phase in run.phases)])
    return bool((np.abs(ends - done) < done / 4).any())


def time_limit(run: Run, progress: Progress, status: Status) -> Finding | None:
    job, ends_at = run.job, status.ends_at
    if not (job and job.deadline and ends_at and ends_at > job.deadline and progress.rate and progress.total):
        return None
    done, over = progress.done or 0.0, ends_at - job.deadline
    step = float(round(max(done, progress.total - over * progress.rate)))
    cut = f"at about {count(step)} of {amount(progress.total, progress.unit)}"
    message = f"job {job.id}'s time limit will cut it {cut}; it needs {duration(over)} more"
    return finding("time_limit", None, step, message)
