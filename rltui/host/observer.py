"""What is known of the runs under the local paths from outside their files: their processes, jobs and consoles."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import cast

from rltui.host import jobs
from rltui.host.command import with_command
from rltui.host.consoles import Consoles, LastLines, Output
from rltui.host.followed import Followed
from rltui.host.probe import JOBS, LAST_JOBS, Probe
from rltui.host.sighting import written_at
from rltui.host.sweeps import Sweeps
from rltui.host.writers import Writers
from rltui.model import DATED, End, Outcome, Run, Writer
from rltui.model.process import MOVED_ON
from rltui.model.run import gravest
from rltui.runs.grouping import Link
from rltui.storage.guard import Guard, GuardedStore
from rltui.storage.store import Store
from rltui.userdata.code_store import kept_code

_SEARCH = 2.0  # seconds that a one-shot command gives the search for processes
_FIRST_LOOK = 0.5  # and that the interface gives it, so that old runs do not change their status on screen
_CONSOLE_PATIENCE = 2.0  # seconds for a console outside the runs' files, since all paths wait for it meanwhile


class Observer:
    def __init__(
        self, files_of: Callable[[Run], tuple[str, ...]], store: Store, guard: Guard, probe: Probe, slurm: bool
    ) -> None:
        """`files_of` gives the real paths of a run's logs, and `store` reads the consoles."""
        self._files_of, self._store, self._guard, self._probe = files_of, GuardedStore(store), guard, probe
        self._writers, self._consoles = Writers(probe), Consoles(self._store)
        self._sweeps = Sweeps(self._writers.followed)
        self._slurm = slurm
        self._answer: jobs.Listing | None = None  # the last good one of squeue
        self._listing: jobs.Listing | None = None  # the one that `look` has taken in
        self._outputs: dict[str, Output] = {}
        self._tails: Mapping[str, LastLines] = {}  # as `apply` last saw them
        self._shown: dict[Run, Run] = {}  # each run of the last `apply`, and the same with all that is known
        self._unshown: set[str] = set()  # the keys of the runs of which more is known since

    def poll(self, now: float) -> tuple[bool, list[str]]:
        """Whether there is news, and the keys of the runs whose process has just exited."""
        changed = self._writers.poll(now)
        self._unshown |= changed
        exited = [key for key in changed if not self._writers.followed[key].trainer]
        self._unshown |= (launched := self._sweeps.poll(now))
        return bool(changed or launched) or self._answer is not self._listing, exited

    def ask(self, now: float) -> None:
        """Hand the probe a look that is due, if it is free. The answer comes with a later `poll`."""
        self._writers.ask(now)
        self._ask_slurm(now)

    def look(self, runs: Sequence[Run], now: float, first: bool, patient: bool) -> Mapping[str, Link]:
        """Take in the runs, with their records, and say which write their output to which files.

        The `first` look waits a little; a `patient` one, for everything.
        """
        writers = self._writers
        writers.look(runs, self._files_of, now)
        if first and patient:
            self._link_jobs()
            if self._ask_slurm(now):
                self._probe.wait(jobs.TIMEOUT + 1)
        if first:
            writers.settle(_SEARCH if patient else _FIRST_LOOK, now, thorough=patient)
        writers.note_successions()
        self._link_jobs()
        changed, writers.changed = writers.changed, set()
        self._unshown |= changed
        self._unshown |= self._sweeps.look(changed, self._listing, now)
        self._follow_consoles(changed, now)
        return self._consoles.links

    def apply(self, runs: Sequence[Run]) -> list[Run]:
        """The runs with all that is known. Each stays the same object while it and that do."""
        if (tails := self._consoles.tails) is not self._tails:
            self._unshown |= {key for key in {*tails, *self._tails} if tails.get(key) != self._tails.get(key)}
            self._tails = tails
        shown, unshown = self._shown, self._unshown
        self._shown = {run: shown[run] if run in shown and run.key not in unshown else self._show(run) for run in runs}
        self._unshown = set()
        return list(self._shown.values())

    def _show(self, run: Run) -> Run:
        one = self._writers.followed.get(run.key) or Followed(run)
        shown, writer, job, tail = with_command(run, one.sighting), one.writer, one.job, self._tails.get(run.key)
        over = (writer and writer.state == "exited") or (job and job.ended_at)
        if one.moved_on:  # how its process or job ends is the fate of a later run
            writer = writer and Writer(writer.pid, "exited", inferred=MOVED_ON, doubtful=True)
            job, over = None if job and job.ended_at else job, False
        if writer or job or tail or one.usage:
            end = gravest([run.end, _ending(one, tail) if over else None])
            log = run.log or (tail.lines if tail else ())
            shown = replace(shown, writer=writer, job=job, usage=one.usage or shown.usage, log=log, end=end)
        if code := one.own_code:
            shown = replace(shown, code=kept_code(code.digest))
        one.save(shown, shown.end if run.key in self._outputs else None)
        return self._sweeps.with_sweep(shown, one)

    def _ask_slurm(self, now: float) -> bool:
        """Have squeue called, if it is time and some run may have a job. True if so."""

        def call() -> None:
            if (listed := jobs.list_jobs()) is not None:
                self._answer = jobs.Listing(listed, now)

        followed = self._writers.followed.values()
        soon = self._answer and self._probe.is_due(LAST_JOBS, now) and jobs.may_be_over(followed, now)
        due = self._slurm and (bool(soon) or self._probe.is_due(JOBS, now))
        if asking := due and any(jobs.may_have_job(one, now) for one in followed):
            self._probe.start(JOBS, now, call)
        return asking

    def _link_jobs(self) -> None:
        """Of the runs that have changed, or of all after a new answer."""
        if not self._slurm:
            return
        followed, changed, answer = self._writers.followed, self._writers.changed, self._answer
        keys = changed & followed.keys() if answer is self._listing else set(followed)
        for key in keys:
            one = followed[key]
            before = one.job_sighting, one.job
            one.job_sighting, one.job = jobs.link(one, answer)
            if (one.job_sighting, one.job) != before:
                changed.add(key)
        self._listing = answer

    def _follow_consoles(self, changed: set[str], now: float) -> None:
        followed = self._writers.followed
        outputs = self._outputs = dict(self._outputs)  # a stuck update may still be reading the old one
        for key in changed:
            if key in followed and (output := _output(followed[key])):
                outputs[key] = output
            else:
                outputs.pop(key, None)
        beginnings = [one.began for one in followed.values() if one.began] if outputs else []
        if self._consoles.is_outdated(outputs, beginnings, now):
            update = partial(self._consoles.update, outputs, beginnings, now)
            self._guard.finish(update, self._store, _CONSOLE_PATIENCE)


def _output(one: Followed) -> Output | None:
    if (seen := one.sighting) and seen.console:
        console, errors, start, living = seen.console, seen.errors, seen.errors_from, one.trainer is not None
    elif one.job and one.job_sighting:
        console, errors, start, living = one.job_sighting.output, one.job_sighting.errors, 0, one.job.ended_at is None
    else:
        return None
    log = next((origin.path for origin in one.run.origins if origin.path not in (console, errors)), None)
    until = math.inf if living else one.exit.at if one.exit else written_at(one.run)
    followed = {console, errors} <= set(one.logs)
    track = one.run.track
    since = float(track.time[0]) if track and track.time[0] >= DATED else one.run.active_at or 0.0
    return Output(log, console, errors, start, since, until, followed) if log else None


def _ending(one: Followed, tail: LastLines | None) -> End | None:
    """In a console that several share, a traceback is this run's only if its exit code bears that out."""
    exit = one.exit
    if exit and exit.outcome in ("crashed", "stopped"):
        return End(cast(Outcome, exit.outcome), exit.reason, exit.detail)
    code = exit.code if exit else None
    if tail is None or code == 0:
        return None
    return tail.end if not tail.shared or (code or 0) > 0 else None
