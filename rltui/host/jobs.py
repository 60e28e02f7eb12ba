"""SLURM's jobs: asking for all the user's in one call, and which of them is a run's."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple

from rltui.host.followed import LAST_WORDS, Followed
from rltui.host.search import in_event_files, same_host
from rltui.host.sighting import JobSighting, keep, kept, this_host, written_at
from rltui.model import Job, Membership, Run
from rltui.model.config import lookup
from rltui.model.text import regex
from rltui.scan.file_names import EVENT_FILE

TIMEOUT = 5.0  # seconds
# A name may hold the separator, so it comes last.
_FIELDS = (
    "JobID JobArrayID ArrayJobID ArrayTaskID State NodeList BatchHost TimeLeft StartTime EndTime UserName "
    "WorkDir STDOUT STDERR Name"
)
_SPAN = regex(r"(?:(\d+)-)?(?:(\d+):)?(\d+):(\d+)")
_TASKS = regex(r"(\d+)(?:-(\d+)(?::([1-9]\d*))?)?")  # one item of a list such as 1,4-10:2
_PATTERN = regex(r"%(\d{0,2})([%AajJNnstux])")
# A short number in a path may be anything, unless a word before it says that it is a job's.
_ID_IN_PATH = regex(r"(?:(?<=slurm[-_])|(?<=job[-_])|(?<=job)|(?<![\d.])(?=\d{5}))\d+(?:_\d+)?", re.IGNORECASE)
_SKEW = 60.0  # seconds by which the clocks of the file server and of SLURM may differ
_LISTED_AFTER_END = 300.0  # seconds for which squeue lists a job that has ended, by default
_RECENT = 7 * 86400.0  # seconds; SLURM is not asked on behalf of runs that have been silent for longer
_KILL_WAIT = 60.0  # seconds for which a job may go on writing after SLURM has told it to end
_LEAVING = 30.0  # seconds after its last point in which a job usually leaves the queue
BY_QUEUE = "SLURM"  # the source of an array's sweep
LEFT = "ENDED"  # the state of a job that has left the queue unseen
_OVER = "COMPLETED FAILED CANCELLED PREEMPTED TIMEOUT OUT_OF_MEMORY NODE_FAIL BOOT_FAIL DEADLINE"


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
    environment["SLURM_BITSTR_LEN"] = "0"  # or a long list of an array's tasks is cut short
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


class Listing:
    """One answer of squeue, arranged for looking up many runs."""

    def __init__(self, jobs: Sequence[Listed], asked_at: float) -> None:
        self.by_id = {job.id: job for job in jobs}
        self._by_number = {job.number: job for job in jobs}
        # One task of an array has the array's id as its number, so that id alone may mean any of the tasks.
        self._by_name = {job.number: job for job in jobs if not job.id.startswith(f"{job.number}_")} | self.by_id
        self.asked_at = asked_at
        self.arrays: defaultdict[str, list[Listed]] = defaultdict(list)
        for job in jobs:
            self.arrays[job.id.partition("_")[0]].append(job)
        self._started = [job for job in jobs if job.started and job.state != "PENDING"]
        self._by_path: defaultdict[str, list[Listed]] = defaultdict(list)
        for job in self._started:
            for path in job.own_files:
                self._by_path[path].append(job)

    def job_of(self, one: Followed) -> Listed | None:
        """A job that began after the run's last write is not its own."""
        run = one.run
        told = (one.sighting.job if one.sighting else "") or (run.launch.job if run.launch else "")
        stated = str(lookup(run.config, "slurm_job_id", "SLURM_JOB_ID", "slurm_jobid"))
        last = written_at(run)
        for jobs in (
            [self._by_number[told]] if told in self._by_number else [],
            self._with_ids([stated]),
            [job for path in one.logs for job in self._by_path.get(path, ())],
            self._with_ids(id if id in self.by_id else id.partition("_")[0] for id in _ids_in(run)),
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


def may_have_job(one: Followed, now: float) -> bool:
    """Whether SLURM is worth asking on its behalf."""
    unended = one.job_sighting is not None and one.job_sighting.ended_at is None
    array = one.job_sighting and kept(one.run, JobArray)
    recent = _LISTED_AFTER_END if one.run.end else _RECENT  # an ended run's array may have tasks to come
    return unended or bool(array and array.started is None) or now - (one.run.active_at or 0) < recent


def may_be_over(followed: Iterable[Followed], now: float) -> bool:
    """Whether the runs that jobs wrote lately have all just ended, so that the queue's next word may end a wait."""
    recent = (one for one in followed if now - (one.run.active_at or 0) < _LEAVING)
    of_jobs = [one for one in recent if one.job_sighting or (one.sighting and one.sighting.job) or _ids_in(one.run)]
    return bool(of_jobs) and all(map(_has_ended, of_jobs))


def _has_ended(one: Followed) -> bool:
    run = one.run
    return bool(one.exit or run.end or (run.total and run.track and run.track.reached >= run.total))


def _ids_in(run: Run) -> list[str]:
    return [id for origin in run.origins for id in _ID_IN_PATH.findall(EVENT_FILE.sub("", origin.path))]


@dataclass(frozen=True)
class JobArray:
    """Tasks leave the queue soon after they end, so what was counted is kept in the record."""

    KEY: ClassVar[str] = "array"

    id: str
    total: int = 0
    at_once: int | None = None
    started: int | None = None  # once it is over


def array_of(one: Followed, listing: Listing | None) -> Membership | None:
    """Where its job is a task of an array. News goes to its record."""
    if not ((seen := one.job_sighting) and "_" in seen.id) or _outlived(seen, one.run):
        return None
    if one.sighting and seen.seen_at < one.sighting.started:  # the job of an earlier launch
        return None
    id, stored = seen.id.partition("_")[0], kept(one.run, JobArray)
    array = stored if stored and stored.id == id else JobArray(id)
    started = array.started
    if listing and seen.cluster == _cluster() and seen.seen_at <= listing.asked_at:
        rows = listing.arrays.get(id, [])
        total = max(array.total, sum(map(_tasks, rows)))
        limit = next((int(found[1]) for row in rows if (found := re.search(r"%(\d+)", row.id))), array.at_once)
        if rows or started is None:
            started = total - sum(_tasks(row) for row in rows if row.state == "PENDING" or "[" in row.id)
        over = all(row.state in _OVER.split() for row in rows)
        array = JobArray(id, total, limit, started if over else None)
        if array != stored and one.run.metrics:
            keep(one.run, array)
    active = None if started is None else array.started is None
    return replace(array_sweep(id, array.total), started=started or None, at_once=array.at_once, active=active)


def array_sweep(id: str, total: int) -> Membership:
    return Membership(f"slurm:{_cluster()}:{id}", f"array {id}", BY_QUEUE, total or None)


def _tasks(row: Listed) -> int:
    """Those that have not started share one row, such as 4812345_[4-10%2]."""
    items = _TASKS.findall(row.id.partition("_")[2].partition("%")[0])
    return sum((int(last or first) - int(first)) // int(step or 1) + 1 for first, last, step in items)


def link(one: Followed, listing: Listing | None) -> tuple[JobSighting | None, Job | None]:
    """What is known of its job after this answer of squeue, and what to show of it. News goes to its record."""
    run, stored = one.run, kept(one.run, JobSighting)
    seen, listed = one.job_sighting or stored, None
    if listing:
        ours = seen is not None and seen.cluster == _cluster()
        listed = listing.job_of(one) if listing.by_id else None
        if seen and ours and not listed:
            listed = listing.by_id.get(seen.id)  # put back in the queue
        if listed:
            seen = _sighted(listed, listing.asked_at)
        elif seen and ours and seen.ended_at is None and seen.seen_at < listing.asked_at:
            seen = replace(seen, state=LEFT, ended_at=listing.asked_at)
        if seen and seen not in (one.job_sighting, stored) and run.metrics:
            keep(run, seen)
    if seen is None or not (listed or seen.ended_at) or _outlived(seen, run):
        return seen, None
    return seen, Job(seen.id, seen.state, seen.node or None, listed.deadline if listed else None, seen.ended_at)


def _cluster() -> str:
    """login1 and login2 are of one cluster."""
    return re.sub(r"\d+", "", this_host())


def _sighted(job: Listed, now: float) -> JobSighting:
    ended_at = (job.ended or now) if job.state in _OVER.split() else None
    return JobSighting(job.id, _cluster(), job.state, job.nodes, job.output, job.errors, ended_at, now)


def _outlived(seen: JobSighting, run: Run) -> bool:
    grace = LAST_WORDS if seen.state == LEFT else _KILL_WAIT
    return seen.ended_at is not None and written_at(run) > seen.ended_at + grace
