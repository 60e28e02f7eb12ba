"""The one way in which a run's report gets what depends on other runs."""

from __future__ import annotations

from collections.abc import Sequence

from rltui.analysis.compare.seeds import Seeds, with_seeds_of
from rltui.analysis.report import Report, assess
from rltui.analysis.sweeps import with_sweeps
from rltui.model import Run


class Peers:
    """Keeps what it worked out, so that a change to one run costs only that run's group."""

    def __init__(self) -> None:
        self._seeds = Seeds()

    def compare(self, reports: Sequence[Report]) -> list[Report]:
        """All that changes only when a run does. `with_sweeps` comes after it, since time alone can end a sweep."""
        return self._seeds.compare(reports)


def assess_all(runs: Sequence[Run], now: float) -> list[Report]:
    """Whole reports, for a caller that asks once."""
    return with_sweeps(Peers().compare([assess(run, now) for run in runs]), now)


def as_of(report: Report, now: float) -> Report:
    """The report at a later time, with what it had from other runs."""
    return with_seeds_of(assess(report.run, now, report.sweep), report)
