"""Which SLURM job writes each run, and keeping up with it."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import ClassVar, NamedTuple

from rltui.host.probe import JOBS, Probe
from rltui.host.search import in_event_files, same_host
from rltui.host.sighting import keep, kept, this_host, written_at
from rltui.host.squeue import Listed, list_jobs
from rltui.memo import Memo
from rltui.model import Job, Run
from rltui.model.config import lookup
from rltui.model.text import regex

# A short number in a path may be anything, unless a word before it says that it is a job's.
_ID_IN_PATH = regex(r"(?:(?<=slurm[-_])|(?<=job[-_])|(?<=job)|(?<![\d.])(?=\d{5}))\d+(?:_\d+)?", re.IGNORECASE)
_SKEW = 60.0  # seconds by which the clocks of the file server and of SLURM may differ
_LISTED_AFTER_END = 300.0  # seconds for which squeue lists a job that has ended, by default

LEFT = "ENDED"
_OVER = {"COMPLETED", "FAILED", "CANCELLED", "TIMEOUT", "OUT_OF_MEMORY", "NODE_FAIL", "BOOT_FAIL", "DEADLINE"}
_OVER |= {"PREEMPTED"}
_RECENT = 7 * 86400.0  # seconds; SLURM is not asked on behalf of runs that have been silent for longer
_KILL_WAIT = 60.0  # seconds for which a job may go on writing after SLURM has told it to end
_LAST_WORDS = 3.0


class Listing:
    """One answer of squeue, arranged for looking up many runs."""

    def __init__(self, jobs: Sequence[Listed], asked_at: float) -> None:
        self.by_id = {job.id: job for job in jobs}
        self._by_number = {job.number: job for job in jobs}
        # One task of an array has the array's id as its number, so that id alone may mean any of the tasks.
        self._by_name = {job.number: job for job in jobs if not job.id.startswith(f"{job.number}_")} | self.by_id
        self.asked_at = asked_at
        self._started = [job for job in jobs if job.started and job.state != "PENDING"]
        self._by_path: defaultdict[str, list[Listed]] = defaultdict(list)
        for job in self._started:
            for path in job.own_files:
                self._by_path[path].append(job)

    def job_of(self, run: Run, files: Collection[str], told: str) -> Listed | None:
        """`told` is the id that its process or tracker gave. A job that began after its last write is not its own."""
        stated = str(lookup(run.config, "slurm_job_id", "SLURM_JOB_ID", "slurm_jobid"))
        named = [id for origin in run.origins for id in _ID_IN_PATH.findall(origin.path.partition(".tfevents.")[0])]
        last = written_at(run)
        for jobs in (
            [self._by_number[told]] if told in self._by_number else [],
            self._with_ids([stated]),
            [job for path in files for job in self._by_path.get(path, ())],
            self._with_ids(id if id in self.by_id else id.partition("_")[0] for id in named),
            self._on_its_node(run),
        ):
            if begun := [job for job in jobs if job.state != "PENDING" and (job.started or 0) <= last + _SKEW]:
                return max(begun, key=lambda job: ((job.started or 0) <= last, job.started or 0))
        return None

    def _with_ids(self, ids: Iterable[str]) -> list[Listed]:
        return [self._by_name[id] for id in ids if id in self._by_name]

    def _on_its_node(self, run: Run) -> list[Listed]:
        """An event file names its host. On another machine than this, the user's only job there must have made it."""
        named = in_event_files(origin.path for origin in run.origins) if self._started else None
        if not named or same_host(named.host, this_host()):
            return []
        if written_at(run) < self.asked_at - _LISTED_AFTER_END:  # its own job may have left the list
            return []
        there = [
            job
            for job in self._started
            if same_host(job.host, named.host)
            and (job.started or 0) <= named.began + 1 <= (job.ended or named.began + 1)
        ]
        return there if len(there) == 1 and named.path.startswith(there[0].folder.rstrip("/") + "/") else []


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


class _Linked(NamedTuple):
    sighting: JobSighting | None = None
    job: Job | None = None


class Jobs:
    def __init__(self, probe: Probe) -> None:
        self.linked: dict[str, _Linked] = {}  # by run key
        self._probe = probe
        self._memo: Memo[_Linked] = Memo()
        self._answer: Listing | None = None  # the last good one
        self._listing: Listing | None = None  # the one that `look` has taken in
        self._wanted = False

    @property
    def has_news(self) -> bool:
        return self._answer is not self._listing

    def ask(self, now: float) -> bool:
        """Have squeue called, if it is time and some run may have a job. True if so."""

        def call() -> None:
            if (jobs := list_jobs()) is not None:
                self._answer = Listing(jobs, now)

        if asking := self._wanted and self._probe.is_due(JOBS, now):
            self._probe.start(JOBS, now, call)
        return asking

    def look(
        self, runs: Sequence[Run], files: Callable[[Run], Collection[str]], told: Callable[[Run], str], now: float
    ) -> None:
        """`files` are a run's real paths, and `told` the job id that its process or tracker gave."""
        listing = self._listing = self._answer
        self._memo.next_round()
        self.linked = {
            run.key: self._memo.get(run.key, (run, listing, told(run)), partial(self._link, run, files, told))
            for run in runs
        }
        unended = any(one.sighting and one.sighting.ended_at is None for one in self.linked.values())
        self._wanted = unended or any(not run.end and now - (run.active_at or 0) < _RECENT for run in runs)

    def _link(self, run: Run, files: Callable[[Run], Collection[str]], told: Callable[[Run], str]) -> _Linked:
        known, stored = self.linked.get(run.key, _Linked()).sighting, kept(run, JobSighting)
        seen, listed = known or stored, None
        if listing := self._listing:
            ours = seen is not None and seen.cluster == _cluster()
            listed = listing.job_of(run, files(run), told(run)) if listing.by_id else None
            if seen and ours and not listed:
                listed = listing.by_id.get(seen.id)  # put back in the queue
            if listed:
                seen = _sighted(listed, listing.asked_at)
            elif seen and ours and seen.ended_at is None and seen.seen_at < listing.asked_at:
                seen = replace(seen, state=LEFT, ended_at=listing.asked_at)
            if seen and seen not in (known, stored) and run.metrics:
                keep(run, seen)
        if seen is None or not (listed or seen.ended_at) or _outlived(seen, run):
            return _Linked(seen)
        deadline = listed.deadline if listed else None
        return _Linked(seen, Job(seen.id, seen.state, seen.node or None, deadline, seen.ended_at))


def _cluster() -> str:
    """login1 and login2 are of one cluster."""
    return re.sub(r"\d+", "", this_host())


def _sighted(job: Listed, now: float) -> JobSighting:
    ended_at = (job.ended or now) if job.state in _OVER else None
    return JobSighting(job.id, _cluster(), job.state, job.nodes, job.output, job.errors, ended_at, now)


def _outlived(seen: JobSighting, run: Run) -> bool:
    grace = _LAST_WORDS if seen.state == LEFT else _KILL_WAIT
    return seen.ended_at is not None and written_at(run) > seen.ended_at + grace
