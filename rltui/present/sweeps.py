"""A sweep in words and as JSON."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from rltui.analysis.report import Report, Sweep, last_end
from rltui.analysis.wording import clock_time

_NAMED = 2  # sweeps in the table's summary; more are counted


def sweep_words(sweep: Sweep, now: float) -> str:
    """As in "3 of 12, ends about 16:05" or "3 started, more may follow"."""
    words = [f"{sweep.started} of {sweep.total}" if sweep.total else f"{sweep.started} started"]
    if sweep.is_over(now):
        words.append("over, cut short" if sweep.unstarted else "over")
    elif sweep.is_open(now) and not sweep.total:
        words.append("more may follow")
    else:
        words += ["cut short"] if sweep.unstarted and not sweep.is_open(now) else []
        end = sweep.ends_at and clock_time(max(sweep.ends_at, now), now).removeprefix("today ")
        words.append(f"ends about {end}" if end else "end not known")
    return ", ".join(words)


def sweep_line(sweep: Sweep, now: float) -> str:
    return f"sweep {sweep.name}: {sweep_words(sweep, now)}"


def sweep_json(sweep: Sweep | None, now: float) -> dict[str, Any] | None:
    if sweep is None:
        return None
    over = sweep.is_over(now)
    return {
        "name": sweep.name,
        "source": sweep.source,
        "started": sweep.started,
        "total": sweep.total,
        "over": over,
        "remaining_seconds": 0.0 if over else sweep.ends_at and max(sweep.ends_at - now, 0.0),
    }


def outlook(running: Sequence[Report], sweeps: Sequence[Sweep], now: float) -> list[str]:
    """When all that is under way will have ended, the runs that have not started included."""
    sweeps = [sweep for sweep in sweeps if not sweep.is_over(now)]
    alone = len(sweeps) == 1 and all(report.sweep for report in running)
    lines = [f"sweep {sweep_words(sweep, now)}" if alone else sweep_line(sweep, now) for sweep in sweeps]
    if len(lines) > _NAMED:
        lines = [f"{len(lines)} sweeps under way"]
    if alone and sweeps[0].ends_at:
        return lines
    if any(sweep.is_open(now) and not sweep.ends_at for sweep in sweeps):
        subject, end, untimed = "those running end", last_end(running), running
    else:
        ends = filter(None, [last_end(running), *(sweep.ends_at for sweep in sweeps)])
        subject, end = "the last ends", max(ends, default=None)
        untimed = [report for report in running if not (report.sweep and report.sweep.ends_at)]
    unknown = sum(report.status.ends_at is None for report in untimed)
    rest = f" ({unknown} with no ETA)" if unknown else ""
    return [*lines, f"{subject} {clock_time(end, now)}{rest}"] if end else lines
