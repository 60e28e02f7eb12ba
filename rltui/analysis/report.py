"""Everything that is known about one run at one moment."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from rltui.analysis.findings import Finding, examine, with_status
from rltui.analysis.findings.course import Course, scaled_of
from rltui.analysis.findings.pace import time_limit
from rltui.analysis.findings.verdict import Learning, learning_of
from rltui.analysis.runs import per_run
from rltui.analysis.status.progress import Progress, measure
from rltui.analysis.status.state import ENDED, Status, judge
from rltui.analysis.status.timeline import Cadence, lay_out
from rltui.analysis.wording import amount
from rltui.model import Budget, Run
from rltui.model.choice import Choice


class Examination(NamedTuple):
    """What is known of a run whatever the time."""

    progress: Progress
    cadence: Cadence | None
    findings: tuple[Finding, ...]
    learning: Learning
    course: Course | None  # of the headline, by which it is compared with its seeds


# No value refers to its key, so an entry goes when its run does. Two threads at worst do the same work twice.
_examinations: WeakKeyDictionary[Run, Examination] = WeakKeyDictionary()


@dataclass(frozen=True)
class Sweep:
    """The runs that were launched together. None stands for unknown."""

    key: str
    name: str
    source: str  # how it is known
    started: int
    total: int | None
    live: int  # of the runs that are seen, those that have not ended
    open_until: float  # the Unix time up to which another run may start
    unstarted: int  # runs of its total that never appeared; 0 where some have started out of view
    ends_at: float | None = None

    def is_open(self, now: float) -> bool:
        return now < self.open_until

    def is_over(self, now: float) -> bool:
        return not (self.live or self.is_open(now))


class Standing(NamedTuple):
    """A run's place by its headline, among the rivals in its sweep that have come as far as `step`."""

    place: int
    among: int
    step: float
    unit: str

    @property
    def rank(self) -> str:
        """As in "2nd of 5"."""
        suffix = "th" if self.place % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(self.place % 10, "th")
        return f"{self.place}{suffix} of {self.among}"

    @property
    def words(self) -> str:
        return f"{self.rank} at {amount(self.step, self.unit)}"


@dataclass(frozen=True)
class Report:
    run: Run
    progress: Progress
    status: Status
    findings: tuple[Finding, ...]  # warnings first
    seeds_ended: str | None = None  # where the finished seeds of its setting ended; see seeds.py
    sweep: Sweep | None = None  # see sweeps.py
    placed: Standing | None = None  # see standing.py

    @property
    def standing(self) -> Standing | None:
        """Only while its sweep runs. After that, the final scores say more."""
        return self.placed if self.sweep and (self.sweep.live or self.sweep.open_until == math.inf) else None

    @property
    def total_source(self) -> str | None:
        return self.progress.lent_by or self.run.total_source

    @property
    def budget(self) -> Choice[Budget | None]:
        """The run's own, or else one that was lent to it."""
        progress = self.progress
        if progress.lent_by and progress.total:
            return Choice(Budget(progress.total, progress.unit), progress.lent_by, "inferred")
        return self.run.interpretation.budget

    @property
    def was_pruned(self) -> bool:
        """Its sweep ended it early, on purpose."""
        return bool(self.run.sweep and self.run.sweep.pruned) and self.status.state in ENDED

    @property
    def learning(self) -> Learning:
        return examination_of(self.run).learning

    @property
    def share_done(self) -> float:
        """A finished run's last point often lies just short of its total, which is not worth showing as 99%."""
        fraction = self.progress.fraction or 0.0
        return round(fraction, 2) if self.status.state == "finished" else fraction


def examination_of(run: Run) -> Examination:
    if run not in _examinations:
        _examinations[run] = _examine(run)
    return _examinations[run]


# Logs hold NaN, infinities and 1e308. The rules are written so that a NaN result finds nothing.
@np.errstate(all="ignore")
def _examine(run: Run) -> Examination:
    timeline = lay_out(run.track) if run.track else None
    scaled = scaled_of(run, run.primary) if run.primary and run.primary in run.metrics else None
    return Examination(
        progress=measure(run, timeline, run.total),
        cadence=timeline.cadence if timeline else None,
        findings=examine(run, timeline),
        learning=learning_of(run),
        course=scaled.course if scaled else None,
    )


def recall(run: Run, examination: Examination) -> None:
    """Take over what was found in an equal run."""
    _examinations[run] = examination


def assess(run: Run, now: float, sweep: Sweep | None = None, helped: Progress | None = None) -> Report:
    """What does not depend on `now` is worked out once for each Run object.

    `helped` is its progress with what its siblings tell. That gives the time left, but never the state.
    """
    progress, cadence, findings, *_ = examination_of(run)
    timed = replace(progress, remaining_seconds=helped.remaining_seconds) if helped else progress
    status = judge(run, timed, cadence, now)
    if helped and status.state not in ENDED:
        progress = helped
    if cut := time_limit(run, progress, status):
        findings = (cut, *findings)
    return Report(run, progress, status, with_status(findings, status, progress.done), sweep=sweep)


def state_at(now: float) -> Callable[[Run], str]:
    """Gives a run's status at that time, such as "crashed"."""
    return lambda run: assess(run, now).status.state


@per_run
def warning_kinds(run: Run) -> list[str]:
    """The warnings that cast doubt on its score. Those about its speed do not."""
    found = (one.kind for one in examination_of(run).findings if one.severity == "warning")
    return [kind for kind in dict.fromkeys(found) if kind != "slowdown"]


def last_end(reports: Iterable[Report]) -> float | None:
    """When the last running run will end, of those that have an estimate."""
    return max((report.status.ends_at for report in reports if report.status.ends_at is not None), default=None)
