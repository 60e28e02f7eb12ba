"""Which job writes a run."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

from rltui.model import Run
from rltui.model.config import lookup
from rltui.model.patterns import regex
from rltui.sources.process.naming import in_event_files, same_host
from rltui.sources.process.sighting import this_host, written_at
from rltui.sources.slurm.squeue import Listed

# A short number in a path may be anything, unless a word before it says that it is a job's.
_ID_IN_PATH = regex(r"(?:(?<=slurm[-_])|(?<=job[-_])|(?<=job)|(?<![\d.])(?=\d{5}))\d+(?:_\d+)?", re.IGNORECASE)
_SKEW = 60.0  # seconds by which the clocks of the file server and of SLURM may differ
_LISTED_AFTER_END = 300.0  # seconds for which squeue lists a job that has ended, by default


class Listing:
    """One answer of squeue, arranged for looking up many runs."""

    def __init__(self, jobs: Sequence[Listed], asked_at: float) -> None:
        self.by_id = {job.id: job for job in jobs}
        self._by_number = {job.number: job for job in jobs}
        # One task of an array has the array's id as its number, so that id alone may mean any of the tasks.
        self._by_name = {job.number: job for job in jobs if not job.id.startswith(f"{job.number}_")} | self.by_id
        self._asked_at = asked_at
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
        if written_at(run) < self._asked_at - _LISTED_AFTER_END:  # its own job may have left the list
            return []
        there = [
            job
            for job in self._started
            if same_host(job.host, named.host)
            and (job.started or 0) <= named.began + 1 <= (job.ended or named.began + 1)
        ]
        return there if len(there) == 1 and named.path.startswith(there[0].folder.rstrip("/") + "/") else []
