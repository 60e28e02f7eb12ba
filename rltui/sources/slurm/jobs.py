"""Keeping up with the job of each run."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar

from rltui.model import Job, Run
from rltui.sources.process.sighting import keep, kept, this_host, written_at
from rltui.sources.slurm.linking import Listing
from rltui.sources.slurm.squeue import Listed, Queue

LEFT = "ENDED"
_OVER = {"COMPLETED", "FAILED", "CANCELLED", "TIMEOUT", "OUT_OF_MEMORY", "NODE_FAIL", "BOOT_FAIL", "DEADLINE"}
_OVER |= {"PREEMPTED"}
_RECENT = 7 * 86400.0  # seconds; SLURM is not asked on behalf of runs that have been silent for longer
_KILL_WAIT = 60.0  # seconds for which a job may go on writing after SLURM has told it to end
_LAST_WORDS = 3.0


@dataclass(frozen=True)
class JobSighting:
    """What is kept of a job in its run's record."""

    KEY: ClassVar[str] = "job"

    id: str
    cluster: str  # one home may serve several, and another's queue says nothing about this job
    state: str
    node: str
    output: str
    errors: str
    ended_at: float | None = None
    seen_at: float = field(default=0.0, compare=False)  # an answer from before this cannot know of the job


@dataclass
class _Linked:
    run: Run
    sighting: JobSighting | None = None
    job: Job | None = None


class Jobs:
    def __init__(self, queue: Queue) -> None:
        self.linked: dict[str, _Linked] = {}  # by run key
        self._queue = queue
        self._answer: tuple[float, tuple[Listed, ...]] | None = None
        self._listing: Listing | None = None
        self._wanted = False

    def poll(self, now: float) -> bool:
        """True if there is an answer that `look` has not yet taken in."""
        if self._wanted:
            self._queue.ask(now)
        return self._wanted and self._queue.answer is not self._answer

    def wait(self) -> None:
        self._queue.wait()

    def look(
        self, runs: Sequence[Run], files: Callable[[Run], Collection[str]], told: Callable[[Run], str], now: float
    ) -> None:
        """`files` are a run's real paths, and `told` the job id that its process or tracker gave."""
        if fresh := (answer := self._queue.answer) is not self._answer:
            self._answer, self._listing = answer, Listing(answer[1], answer[0]) if answer else None
        before, self.linked = self.linked, {}
        for run in runs:
            known = before.get(run.key)
            one = self.linked[run.key] = known or _Linked(run)
            if fresh or known is None or known.run is not run:
                one.run = run
                self._update(one, files, told)
        self._wanted = any(
            (one.sighting and one.sighting.ended_at is None)
            or (not one.run.end and now - (one.run.active_at or 0) < _RECENT)
            for one in self.linked.values()
        )
        self.poll(now)

    def _update(self, one: _Linked, files: Callable[[Run], Collection[str]], told: Callable[[Run], str]) -> None:
        run, stored = one.run, kept(one.run, JobSighting)
        seen, listed = one.sighting or stored, None
        if self._answer and self._listing:
            ours = seen is not None and seen.cluster == _cluster()
            listed = self._listing.job_of(run, files(run), told(run)) if self._listing.by_id else None
            if seen and ours and not listed:
                listed = self._listing.by_id.get(seen.id)  # put back in the queue
            if listed:
                seen = _sighted(listed, self._answer[0])
            elif seen and ours and seen.ended_at is None and seen.seen_at < self._answer[0]:
                seen = replace(seen, state=LEFT, ended_at=self._answer[0])
            if seen and seen != one.sighting and seen != stored and run.metrics:
                keep(run, seen)
        one.sighting = seen
        if seen is None or not (listed or seen.ended_at) or _outlived(seen, run):
            one.job = None
        else:
            one.job = Job(seen.id, seen.state, seen.node or None, listed.deadline if listed else None, seen.ended_at)


def _cluster() -> str:
    """login1 and login2 are of one cluster."""
    return re.sub(r"\d+", "", this_host())


def _sighted(job: Listed, now: float) -> JobSighting:
    ended_at = (job.ended or now) if job.state in _OVER else None
    return JobSighting(job.id, _cluster(), job.state, job.nodes, job.output, job.errors, ended_at, now)


def _outlived(seen: JobSighting, run: Run) -> bool:
    grace = _LAST_WORDS if seen.state == LEFT else _KILL_WAIT
    return seen.ended_at is not None and written_at(run) > seen.ended_at + grace
