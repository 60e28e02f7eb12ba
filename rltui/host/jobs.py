"""SLURM's jobs: asking for all the user's in one call, and which of them is a run's."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import ClassVar, NamedTuple

from rltui.host.probe import JOBS, Probe
from rltui.host.search import in_event_files, same_host
from rltui.host.sighting import keep, kept, this_host, written_at
from rltui.memo import Memo
from rltui.model import Job, Run
from rltui.model.config import lookup
from rltui.model.text import regex

TIMEOUT = 5.0  # seconds
# A name may hold the separator, so it comes last.
_FIELDS = "JobID JobArrayID ArrayJobID ArrayTaskID State NodeList BatchHost TimeLeft StartTime EndTime UserName"

# A short number in a path may be anything, unless a word before it says that it is a job's.
_ID_IN_PATH = regex(r"(?:(?<=slurm[-_])|(?<=job[-_])|(?<=job)|(?<![\d.])(?=\d{5}))\d+(?:_\d+)?", re.IGNORECASE)
_SKEW = 60.0  # seconds by which the clocks of the file server and of SLURM may differ
_LISTED_AFTER_END = 300.0  # seconds for which squeue lists a job that has ended, by default

LEFT = "ENDED"
_OVER = {"COMPLETED", "FAILED", "CANCELLED", "TIMEOUT", "OUT_OF_MEMORY", "NODE_FAIL", "BOOT_FAIL", "DEADLINE"}

_FIELDS += " WorkDir STDOUT STDERR Name"
_SPAN = regex(r"(?:(\d+)-)?(?:(\d+):)?(\d+):(\d+)")
_PATTERN = regex(r"%(\d{0,2})([%AajJNnstux])")


class Listed(NamedTuple):
    """One line of the queue."""

    id: str  # as people know it: 4812345, or 4812345_7 in an array
    number: str  # its own number, which an array's task has too
    state: str
    nodes: str
    host: str  # the node that runs its script
    deadline: float | None
    started: float | None
    ended: float | None  # foretold, while it runs
    folder: str
    output: str
    errors: str
    own_files: tuple[str, ...]  # of these two, those that no other task of its array writes to


def list_jobs() -> list[Listed] | None:
    """None without a whole answer, since part of one could make a running job seem to have left."""
    if not (program := shutil.which("squeue")):
        return None
    # Jobs that ended in the last few minutes are listed too, and say how. SQUEUE_* would narrow the list.
    words = [program, "--noheader", "--all", "--states=all", f"--user={os.getuid()}"]
    words.append("--Format=" + ",".join(f"{field}:|" for field in _FIELDS.split()))
    environment = {name: value for name, value in os.environ.items() if not name.startswith("SQUEUE_")}
    environment["SLURM_TIME_FORMAT"] = "%s"
    with suppress(OSError, subprocess.TimeoutExpired, ValueError):
        done = subprocess.run(words, stdin=subprocess.DEVNULL, capture_output=True, timeout=TIMEOUT, env=environment)
        if done.returncode == 0 and (done.stdout or b"error" not in done.stderr):
            lines = filter(str.strip, os.fsdecode(done.stdout).split("\n"))
            return [_listed(line, time.time()) for line in lines if not line.startswith("CLUSTER:")]
    return None


def _listed(line: str, now: float) -> Listed:
    cells = (cell.strip() for cell in line.removesuffix("|").split("|", len(_FIELDS.split()) - 1))
    number, known_as, array, task, state, nodes, host, left, started, ended, user, folder, output, errors, name = cells
    if not re.fullmatch(r"[A-Z_]+", state):
        raise ValueError(line)
    in_array = task.isdigit()
    fills = {"%": "%", "A": array if in_array else number, "a": task, "j": number, "J": number, "N": host}
    fills |= {"n": "0", "s": "batch", "t": "0", "u": user, "x": name}

    def path(pattern: str) -> str:
        """squeue may print the pattern as it was given."""
        filled = _PATTERN.sub(lambda found: fills[found[2]].zfill(int(found[1] or 0)), pattern)
        return os.path.realpath(os.path.join(folder, filled))

    default = "slurm-%A_%a.out" if in_array else "slurm-%j.out"
    # Where no output was asked for, squeue 22.05 gives a task the default of a plain job, which is not its file.
    unasked = output == os.path.join(folder, f"slurm-{number}.out") and not os.path.exists(output)
    output = default if unasked or output in ("", "N/A", "(null)") else output
    errors = output if errors in ("", "N/A", "(null)") else errors
    own = tuple(path(one) for one in {output, errors} if known_as == number or _names_task(one, array, task, number))
    span = _SPAN.fullmatch(left) if state == "RUNNING" else None
    deadline = span and now + sum(
        int(n or 0) * size for n, size in zip(span.groups(), (86400, 3600, 60, 1), strict=True)
    )
    start, end = (float(text) if text.isdigit() else None for text in (started, ended))
    places = os.path.realpath(folder), path(output), path(errors)
    return Listed(known_as, number, state, nodes, host, deadline, start, end, *places, own)


def _names_task(pattern: str, array: str, task: str, number: str) -> bool:
    """Whether an output's name differs from task to task, be it given as a pattern or filled in."""
    if fields := {found[2] for found in _PATTERN.finditer(pattern)}:
        return bool(fields & {"a", "j", "J"})
    numbers = {digits.lstrip("0") or "0" for digits in re.findall(r"\d+", os.path.basename(pattern))}
    return bool(numbers & ({task, number} - {array}))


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
