"""The one thread that asks the system about processes, GPUs and jobs, and how often it does."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import NamedTuple

from rltui.threads import Report, Worker, reporting

_STUCK = 10.0  # seconds after which a look, such as one at a script on a dead mount, no longer holds up the others


class Look(NamedTuple):
    """It is repeated after `seconds`, or after `times` the CPU time that it took if that is longer."""

    job: str  # for a fault's message, as in `spawn`
    seconds: float
    times: float


SEARCH = Look("to look for the runs' processes", 0.0, 30)
CODE = Look("to keep the runs' code", 0.0, 0)  # once for each process
USAGE = Look("to measure the runs' processes", 5.0, 30)
FIRST_USAGE = USAGE._replace(seconds=1.0)  # only the second reading tells of the CPU
SUCCESSORS = Look("to look for the runs that follow these", 1.0, 200)  # goes on for as long as a process lives
JOBS = Look("to ask SLURM", 60.0, 0)  # a controller serves thousands
LAST_JOBS = JOBS._replace(seconds=5.0)  # for a short while after the last run has ended


class Probe:
    def __init__(self, wake: Callable[[], None], report: Report) -> None:
        """`wake` is called after each look."""
        self._wake, self._report = wake, report
        self._worker: Worker | None = None
        self._busy_since = 0.0
        self._under_way: set[str] = set()
        self._last: dict[str, tuple[float, float]] = {}  # by job: when it began, by the clock, and its CPU time

    def is_due(self, look: Look, now: float) -> bool:
        if look.job in self._under_way or not self.wait(0):
            return False
        if look.job not in self._last:
            return True
        began, cost = self._last[look.job]
        return abs(now - began) >= max(look.seconds, look.times * cost)  # the clock may have been set back

    def start(self, look: Look, now: float, work: Callable[[], None]) -> None:
        """For a probe that is free."""

        def timed() -> None:
            before = time.thread_time()  # on a busy machine the clock would count the others' work too
            try:
                work()
            finally:
                self._last[look.job] = now, time.thread_time() - before
                self._under_way.discard(look.job)

        self._under_way.add(look.job)
        self._busy_since = time.monotonic()
        self._worker = self._worker or Worker("to look at processes", self._report)
        self._worker.start(reporting(timed, look.job, self._report), self._wake)

    def wait(self, seconds: float) -> bool:
        """True once it is free."""
        if self._worker is None or self._worker.is_idle(max(seconds, 0)):
            return True
        if time.monotonic() - self._busy_since > _STUCK:
            self.close()
        return self._worker is None

    def close(self) -> None:
        if self._worker:
            self._worker.close()
        self._worker = None
