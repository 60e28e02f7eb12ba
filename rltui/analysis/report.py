"""Everything that is known about one run at one moment."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace

from rltui.analysis.findings import Finding
from rltui.analysis.progress import Progress, measure
from rltui.analysis.status import Status, judge
from rltui.model import Run

__all__ = ["Finding", "Progress", "Report", "Status", "assess", "last_end", "with_total"]


@dataclass(frozen=True)
class Report:
    run: Run
    progress: Progress
    status: Status
    findings: tuple[Finding, ...]


def assess(run: Run, now: float) -> Report:
    progress = measure(run)
    return Report(run, progress, judge(run, progress, now), ())


def with_total(run: Run, total: float | None) -> Run:
    """The run with a budget that the user gave."""
    return run if total is None or total == run.total else replace(run, total=total)


def last_end(reports: Iterable[Report]) -> float | None:
    """When the last running run will end, of those that have an estimate."""
    return max((report.status.ends_at for report in reports if report.status.ends_at is not None), default=None)
