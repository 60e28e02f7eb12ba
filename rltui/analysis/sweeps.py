"""A sweep as a whole: how far it is, whether it is over, and when it ends. docs/reference/sweeps.md has the rules."""

from __future__ import annotations

import heapq
import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import replace
from statistics import fmean, median

from rltui.analysis.report import Report, Sweep
from rltui.analysis.runs import parted
from rltui.analysis.status.state import ENDED, GIVE_UP_SECONDS, GRACE, MISSED_POINTS
from rltui.model import Membership

SLOW_START = 300.0  # seconds; a simulator may take this long to log its first point
MOST_PLANNED = 10_000  # runs to come; an end that lies beyond so many is not worked out

Span = tuple[float, float]  # from a run's first point to its last, as Unix times


def with_sweeps(reports: Iterable[Report], now: float, possible: bool = False) -> list[Report]:
    """The same reports, each with its sweep. They must be of `now`, since a sweep goes by its runs' states.

    With `possible`, a lone run that may be the first of several gets one too.
    """
    reports = list(reports)
    members = parted((one for one in reports if one.run.sweep), lambda one: one.run.sweep and one.run.sweep.key)
    sweeps = {key: _sweep(own, now) for key, own in members.items() if possible or _is_evident(own)}
    for place, report in enumerate(reports):
        if report.run.sweep and (sweep := sweeps.get(report.run.sweep.key)) != report.sweep:
            reports[place] = replace(report, sweep=sweep)
    return reports


def sweeps_in(reports: Iterable[Report]) -> list[Sweep]:
    """Each once."""
    return list({report.sweep.key: report.sweep for report in reports if report.sweep}.values())


def _is_evident(members: Sequence[Report]) -> bool:
    known = members[0].run.sweep
    return len(members) > 1 or bool(known and ((known.total or 0) > 1 or (known.sure and known.active is not False)))


def _sweep(members: Sequence[Report], now: float) -> Sweep:
    known = _merged([report.run.sweep for report in members if report.run.sweep])
    latest = max(members, key=lambda report: report.run.active_at or 0.0).run.sweep
    if known.active is False and latest and latest.active is None:  # an unseen launcher may have taken it up
        known = replace(known, active=None)
    seen = len(members)
    # One job may log several runs, or none. A queue's count may be older than the latest job's first point.
    started = max(known.started or seen, len({report.run.job.id for report in members if report.run.job}))
    total = known.total if known.total and known.total >= started else None
    live = [report for report in members if report.status.state not in ENDED]
    spans = [span for report in members if (span := _span(report))]
    at_once = min(max(_most_at_once(spans), len(live), 1), known.at_once or seen)
    gaps = _gaps(spans, at_once)
    owed = total is not None and min(seen, started) < total
    retried = known.restarts and any(report.status.state == "crashed" for report in members)
    if known.active is False or not (known.active or total is None or owed or retried):
        open_until = 0.0
    elif known.active or live:
        open_until = math.inf
    else:
        patience = max(SLOW_START if owed or retried else GRACE, MISSED_POINTS * max(gaps, default=0.0))
        open_until = max(report.run.active_at or 0.0 for report in members) + min(patience, GIVE_UP_SECONDS)
    unstarted = total - started if total and seen >= started else 0
    sweep = Sweep(known.key, known.name, known.source, started, total, len(live), open_until, unstarted)
    # The runs that are seen speak for the rest only if each job has one, but for those that may be starting up.
    if sweep.is_over(now) or (sweep.is_open(now) and not (total and 0 <= started - seen <= at_once)):
        return sweep
    starting = min(started - seen, max(at_once - len(live), 0))
    to_come = total - started + starting if total and sweep.is_open(now) else 0
    return replace(sweep, ends_at=_end(members, at_once, to_come, median(gaps or [0.0]), now))


def _merged(parts: Sequence[Membership]) -> Membership:
    """The runs learned of their sweep at different times, and its numbers only grow."""
    seen = {part.active for part in parts} - {None}
    return replace(
        parts[0],
        total=max((part.total for part in parts if part.total), default=None),
        started=max((part.started for part in parts if part.started), default=None),
        at_once=max((part.at_once for part in parts if part.at_once), default=None),
        active=any(seen) if seen else None,
        restarts=any(part.restarts for part in parts),
    )


def _span(report: Report) -> Span | None:
    last, elapsed = report.run.active_at, report.progress.elapsed_seconds
    if not (last and elapsed):
        return None
    return last - elapsed, last if report.status.state in ENDED else math.inf


def _most_at_once(spans: Sequence[Span]) -> int:
    """Counted in the middle of each run that has ended, since a coarse clock makes neighbours overlap at their ends."""
    starts, ends = sorted(span[0] for span in spans), sorted(span[1] for span in spans)
    middles = ((start + end) / 2 for start, end in spans if end < math.inf)
    return max((bisect_right(starts, middle) - bisect_left(ends, middle) for middle in middles), default=0)


def _gaps(spans: Sequence[Span], at_once: int) -> list[float]:
    """From each run's last point to the first point of the run that took its place."""
    starts, ends = sorted(span[0] for span in spans), sorted(span[1] for span in spans)
    return [max(start - end, 0.0) for start, end in zip(starts[at_once:], ends, strict=False)]


def _end(members: Sequence[Report], at_once: int, to_come: int, gap: float, now: float) -> float | None:
    """Each run to come takes the place that is free first, and as long as the others took on average."""
    lengths = [length for report in members if (length := _length(report))]
    usual = fmean(lengths) if lengths else None
    free = [_own_end(report, usual, now) for report in members if report.status.state not in ENDED]
    ends = [end for end in free if end is not None]
    if len(ends) < len(free) or (to_come and not usual) or to_come > MOST_PLANNED:
        return None
    if to_come and usual:
        ended = sorted((one.run.active_at or now for one in members if one.status.state in ENDED), reverse=True)
        ends += [max(last, now - gap) for last in ended[: max(at_once - len(ends), 0)]]
        heapq.heapify(ends)
        for _ in range(to_come):
            heapq.heapreplace(ends, ends[0] + gap + usual)
    return max(ends, default=None)


def _length(report: Report) -> float | None:
    """How long it took or will take. One that failed says nothing of the runs to come; one that was pruned does."""
    progress, state = report.progress, report.status.state
    if state in ("finished", "ended") or report.was_pruned:
        return progress.elapsed_seconds
    if state == "running" and progress.elapsed_seconds and progress.remaining_seconds is not None:
        return progress.elapsed_seconds + progress.remaining_seconds
    return None


def _own_end(report: Report, usual: float | None, now: float) -> float | None:
    """A run with no estimate yet is taken to last as long as the others, until it has outlasted them."""
    if report.status.state != "running" or report.status.ends_at is not None or usual is None:
        return report.status.ends_at
    end = (report.run.active_at or now) + usual - (report.progress.elapsed_seconds or 0.0)
    return end if end > now else None
