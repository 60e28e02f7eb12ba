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
from rltui.host.jobs import Jobs
from rltui.host.probe import Probe
from rltui.host.sighting import written_at
from rltui.host.writers import Followed, Writers
from rltui.memo import Memo
from rltui.model import DATED, End, Job, Outcome, Run
from rltui.model.run import gravest
from rltui.runs.grouping import Link
from rltui.storage.guard import Guard, GuardedStore
from rltui.storage.store import Store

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
        self._jobs = Jobs(probe) if slurm else None
        self._outputs: dict[str, Output] = {}
        self._memo: Memo[Run] = Memo()

    def poll(self, now: float) -> tuple[bool, list[str]]:
        """Whether there is news, and the keys of the runs whose process has just exited."""
        changed = self._writers.poll(now)
        exited = [key for key in changed if not self._writers.followed[key].trainer]
        return bool(changed or (self._jobs and self._jobs.has_news)), exited

    def ask(self, now: float) -> None:
        """Hand the probe a look that is due, if it is free. The answer comes with a later `poll`."""
        self._writers.ask(now)
        if self._jobs:
            self._jobs.ask(now)

    def look(self, runs: Sequence[Run], now: float, first: bool, patient: bool) -> Mapping[str, Link]:
        """Take in the runs, with their records, and say which write their output to which files.

        The `first` look waits a little; a `patient` one, for everything.
        """
        self._writers.look(runs, self._files_of, now)
        if first and patient and self._jobs:
            self._look_at_jobs(runs, now)
            if self._jobs.ask(now):
                self._probe.wait(jobs.TIMEOUT + 1)
        if first:
            self._writers.settle(_SEARCH if patient else _FIRST_LOOK, now, thorough=patient)
        self._look_at_jobs(runs, now)
        followed = self._writers.followed
        self._outputs = {key: output for key, one in followed.items() if (output := self._output(one))}
        if self._outputs or self._consoles.links:
            beginnings = [one.began for one in followed.values() if one.began]
            update = partial(self._consoles.update, self._outputs, beginnings, now)
            self._guard.finish(update, self._store, _CONSOLE_PATIENCE)
        return self._consoles.links

    def apply(self, runs: Sequence[Run]) -> list[Run]:
        """The runs with all that is known."""
        self._memo.next_round()
        return [self._with_facts(run) for run in runs]

    def _with_facts(self, run: Run) -> Run:
        one = self._writers.followed.get(run.key) or Followed(run)
        linked = self._jobs and self._jobs.linked.get(run.key)
        job, tail = linked.job if linked else None, self._consoles.tails.get(run.key)
        if one.moved_on and job and job.ended_at:  # that is the fate of a later run
            job = None
        inputs = (run, one.shown, one.usage, one.sighting, one.exit, one.departure, job, tail)
        return self._memo.get(run.key, inputs, partial(self._combine, run, one, job, tail))

    def _combine(self, run: Run, one: Followed, job: Job | None, tail: LastLines | None) -> Run:
        shown, writer = with_command(run, one.sighting), one.shown
        if writer or job or tail or one.usage:
            over = (writer and writer.state == "exited" and not one.moved_on) or (job and job.ended_at)
            end = gravest([run.end, self._ending(one, tail) if over else None])
            log = run.log or (tail.lines if tail else ())
            shown = replace(shown, writer=writer, job=job, usage=one.usage or shown.usage, log=log, end=end)
        self._writers.save(one, shown, shown.end if run.key in self._outputs else None)
        return shown

    def _look_at_jobs(self, runs: Sequence[Run], now: float) -> None:
        def told(run: Run) -> str:
            sighting = self._writers.followed[run.key].sighting
            return (sighting.job if sighting else "") or (run.launch.job if run.launch else "")

        if self._jobs:
            self._jobs.look(runs, self._files_of, told, now)

    def _output(self, one: Followed) -> Output | None:
        linked = self._jobs and self._jobs.linked.get(one.run.key)
        if (seen := one.sighting) and seen.console:
            console, errors, start, living = seen.console, seen.errors, seen.errors_from, one.trainer is not None
        elif linked and linked.job and linked.sighting:
            console, errors, start = linked.sighting.output, linked.sighting.errors, 0
            living = linked.job.ended_at is None
        else:
            return None
        log = next((origin.path for origin in one.run.origins if origin.path not in (console, errors)), None)
        until = math.inf if living else one.exit.at if one.exit else written_at(one.run)
        followed = {console, errors} <= set(one.logs)
        track = one.run.track
        since = float(track.time[0]) if track and track.time[0] >= DATED else one.run.active_at or 0.0
        return Output(log, console, errors, start, since, until, followed) if log else None

    def _ending(self, one: Followed, tail: LastLines | None) -> End | None:
        """In a console that several share, a traceback is this run's only if its exit code bears that out."""
        exit = one.exit
        if exit and exit.outcome in ("crashed", "stopped"):
            return End(cast(Outcome, exit.outcome), exit.reason, exit.detail)
        code = exit.code if exit else None
        if not (tail and tail.end) or code == 0:
            return None
        alone = len(self._consoles.links[self._outputs[one.run.key].errors].owners) == 1
        return tail.end if alone or (code or 0) > 0 else None
