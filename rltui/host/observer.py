"""What is known of the runs under the local paths from outside their files: their processes, jobs and consoles."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, cast

from rltui.host.command import with_command
from rltui.host.consoles import Consoles, LastLines, Link, Output
from rltui.host.jobs import Jobs
from rltui.host.sighting import written_at
from rltui.host.squeue import Queue
from rltui.host.writers import Followed, Writers
from rltui.model import End, Outcome, Run
from rltui.model.run import gravest
from rltui.storage.store import Store

_SEARCH = 2.0  # seconds that a one-shot command gives the search for processes
_FIRST_LOOK = 0.5  # and that the interface gives it, so that old runs do not change their status on screen


class Observer:
    def __init__(
        self, files_of: Callable[[Run], tuple[str, ...]], store: Store, queue: Queue | None, wake: Callable[[], None]
    ) -> None:
        """`files_of` gives the real paths of a run's logs, and `store` reads the consoles."""
        self._files_of = files_of
        self._writers, self._consoles = Writers(wake), Consoles(store)
        self._jobs = Jobs(queue) if queue else None
        self._outputs: dict[str, Output] = {}
        self._dressed: dict[str, tuple[Run, tuple[Any, ...], Run]] = {}
        if queue:
            queue.listeners.append(wake)

    def poll(self, now: float) -> tuple[bool, list[str]]:
        """Whether there is news, and the keys of the runs whose process has just exited."""
        changed, followed = self._writers.poll(now), self._writers.followed
        exited = [key for key in changed if not followed[key].trainer]
        for key in self._outputs.keys() & exited:
            self._consoles.forget(self._outputs[key])
        return bool(self._jobs and self._jobs.poll(now)) or bool(changed), exited

    def look(self, runs: Sequence[Run], now: float, first: bool, patient: bool) -> Mapping[str, Link]:
        """Take in the runs, with their records, and say which write their output to which files.

        The `first` look waits a little; a `patient` one, for everything.
        """
        self._writers.look(runs, self._files_of, now)
        self._look_at_jobs(runs, now)
        if first:
            self._writers.settle(_SEARCH if patient else _FIRST_LOOK, now, thorough=patient)
        if first and patient and self._jobs:
            self._jobs.wait()
            self._look_at_jobs(runs, now)
        followed = self._writers.followed
        self._outputs = {key: output for key, one in followed.items() if (output := self._output(one))}
        self._consoles.link(self._outputs.values(), [one.began for one in followed.values() if one.began], now)
        return self._consoles.links

    def dress(self, runs: Sequence[Run], now: float) -> list[Run]:
        """The runs with all that is known. Each stays the same object while nothing about it changes."""
        before, self._dressed = self._dressed, {}
        for run in runs:
            one = self._writers.followed.get(run.key) or Followed(run)
            linked = self._jobs and self._jobs.linked.get(run.key)
            job, writer, tail = linked.job if linked else None, one.shown, self._tail(run, now)
            if one.moved_on and job and job.ended_at:  # that is the fate of a later run
                job = None
            facts = (writer, one.usage, one.sighting, one.exit, one.departure, job, tail)
            plain, known, shown = before.get(run.key, (None, (), run))
            if plain is not run or known != facts:
                shown = with_command(run, one.sighting)
                over = (writer and writer.state == "exited" and not one.moved_on) or (job and job.ended_at)
                end = self._ending(one, tail) if over else None
                if any(facts):
                    usage, log = one.usage or shown.usage, run.log or (tail.lines if tail else ())
                    shown = replace(shown, writer=writer, job=job, usage=usage, log=log, end=gravest([run.end, end]))
                self._writers.save(one, shown, shown.end if run.key in self._outputs else None)
            self._dressed[run.key] = run, facts, shown
        return [shown for _, _, shown in self._dressed.values()]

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
        return Output(log, console, errors, start, until) if log else None

    def _tail(self, run: Run, now: float) -> LastLines | None:
        """The end of a console that is not read as one of the run's files."""
        output = self._outputs.get(run.key)
        if output is None or {output.console, output.errors} <= set(self._files_of(run)):
            return None
        return self._consoles.tail(output, now)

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
