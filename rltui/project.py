"""The pipeline from the given paths to a snapshot of their runs."""

from __future__ import annotations

import re
import threading
import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import replace
from functools import lru_cache, partial

from rltui.derived import unmet, with_expressions
from rltui.formats.registry import installed
from rltui.host.observer import Observer
from rltui.host.probe import Probe
from rltui.memo import Memo
from rltui.model import Run
from rltui.runs.snapshot import Options, Snapshot
from rltui.runs.trainings import Trainings
from rltui.runs.trainings.resumes import APART, decision
from rltui.scan import schedule
from rltui.sources import Source, Sources, lost
from rltui.storage.guard import Guard
from rltui.storage.store import LocalStore, Store
from rltui.threads import failure
from rltui.userdata.corrections import Corrections
from rltui.userdata.records import RecordReader

# Seconds that one refresh may read: while runs load on screen, and otherwise. The first grows with the runs, since
# every refresh goes through them all.
_SLICE, _SLICE_PER_RUN = (0.05, 1.0), 0.00015
_LONGEST_WAIT = 1.0  # seconds; no event tells of a process's exit, of another rltui's notes, or of a call that hangs
_FAULTS = 5  # that are kept; one that recurs may word itself anew each time
JOB = "to bring the runs up to date"


class Project:
    """For one thread. Every stage hands on the same run object for as long as nothing about that run changes."""

    def __init__(
        self,
        paths: Sequence[str],
        options: Options,
        *,
        once: bool = False,
        patient: bool = False,
        explain: bool = False,
        clock: Callable[[], float] = time.time,
        store: Store | None = None,
    ) -> None:
        """A URL that cannot be served raises ValueError. `store` stands in for the local file system.

        With `once`, files are taken as they are and not followed. With `patient`, the runs count as loaded only when
        their processes and jobs are known too. With `explain`, a snapshot says what became of every file.
        """
        self.wake = threading.Event()  # set by whatever has news for the next refresh
        self._focus: str | None = None  # the key of the run to read first
        self._clock, self._once, self._patient, self._explain = clock, once, once or patient, explain
        self._guard, self._probe = Guard(self.wake.set, self.report), Probe(self.wake.set, self.report)
        self._corrections = Corrections(options.overrides)
        self._options = options = replace(options, overrides=self._corrections.of)
        self._settings_fault = ""
        self.sources = Sources(paths, options, self._guard, clock, store, once, explain)
        self._records = RecordReader()
        self._observer = Observer(self._files_of, store or LocalStore(), self._guard, self._probe, options.slurm)
        self._names: Memo[Run] = Memo()
        self._trainings = Trainings()
        self._derived: Memo[Run] = Memo()
        self._owners: dict[str, Source] = {}  # by run key; of several paths that hold a run, the first
        self._parts: dict[Source, Snapshot] = {}  # what `_snapshot` was made from
        self._snapshot = Snapshot(loaded=0.0)
        self._faults: tuple[str, ...] = ()  # of other threads
        self._stale = False  # `_snapshot` is to be made anew, whatever the files say
        self._observed = 0  # how many paths were loaded at the observer's last look

    def refresh(self) -> Snapshot:
        """Read one slice. The snapshot is the same object as before if there was no news."""
        self.wake.clear()
        try:
            if self._scan():
                self._snapshot = self._build()
            if not self._once:
                self._observer.ask(self._clock())
        except Exception as error:  # the last runs stay, beside a message, and the next change is tried anew
            reason, self._trainings = failure(JOB, error), Trainings()
            self._snapshot = lost(self._snapshot, reason, reason)
        return self._snapshot

    def _build(self) -> Snapshot:
        """The stages after the scan."""
        runs = self._runs()
        if self._once and self._loaded() < 1:
            return Snapshot(loaded=self._loaded())
        runs = self._records.apply(runs)
        if self.sources.split(frozenset(run.key for run in runs if decision(run) == APART)):
            runs = self._records.apply(self._runs())
        if self._find_processes(runs):  # a console has joined its run, or left it
            runs = self._records.apply(self._runs())
        runs = self._observer.apply(runs)
        runs = self._told_apart(runs)
        runs = sorted(self._with_expressions(self._trainings.of(runs)), key=lambda run: natural(run.name))
        parts = self._parts.values()
        problems = [*installed()[1], *(line for part in parts for line in part.problems), self._records.problem]
        if self._loaded() == 1 and not self._options.trial.said:
            problems += unmet(runs)
        problems = list(dict.fromkeys([self._settings_fault, *problems, *self._corrections.problems]))
        verdicts = [verdict for part in parts for verdict in part.verdicts] if self._explain or not runs else []
        verdicts.sort(key=lambda verdict: natural(verdict.path))
        unread = tuple(dict.fromkeys(file for part in parts for file in part.unread))
        return Snapshot(tuple(runs), self._loaded(), (*filter(None, problems), *self._faults), tuple(verdicts), unread)

    def wait(self) -> None:
        """Until the next refresh may have something to do."""
        seconds = self.sources.due_at() - self._clock()
        if seconds > 0:
            self.wake.wait(min(max(seconds, schedule.TOGETHER), _LONGEST_WAIT))

    def reconsider(self) -> None:
        """Have a change in what `Options.overrides` gives take effect. Any thread may call it."""
        for source in self.sources.all:
            source.reconsider = True
        self.wake.set()

    def report(self, fault: str) -> None:
        """Show a fault of another thread beside the runs."""
        self._faults, self._stale = tuple(dict.fromkeys((*self._faults, fault)))[:_FAULTS], True
        self.wake.set()

    def check_paths(self) -> None:
        """Raise FileNotFoundError for a path that was not there at the last look."""
        for source in self.sources.all:
            if isinstance(source.error, FileNotFoundError | NotADirectoryError):
                raise FileNotFoundError(f"{source.root.typed_path}: no such file or folder")

    def close(self) -> None:
        self._guard.close()
        self._probe.close()

    def _scan(self) -> bool:
        """Read the files that are due, and have each path put its runs together. True if there is any news."""
        stale, self._stale = self._stale, False
        if self._corrections.refresh():
            self.reconsider()
            stale = True
        if not self._once:
            stale |= self._follow_settings()
        moved, exited = self._observer.poll(self._clock())
        for key in self._owners.keys() & exited:  # its last words may hold the verdict
            self._owners[key].reread.add(key)
        seconds = _SLICE[1]
        if self._snapshot.loaded < 1 and not self._once:
            seconds = min(_SLICE[0] + _SLICE_PER_RUN * len(self._owners), seconds)
        self.sources.read(seconds, self._focus, self._owners.get(self._focus or ""))
        read = any(source.snapshot is not self._parts.get(source) for source in self.sources.all)
        return self._records.refresh() or read or moved or stale

    def _follow_settings(self) -> bool:
        """Settings with a fault leave the last good ones in force. True if the fault is another than before."""
        before, self._settings_fault = self._settings_fault, ""
        try:
            if newer := self._options.newer():
                self._options = replace(newer, overrides=self._options.overrides, cache=self._options.cache)
                for source in self.sources.all:
                    source.options = self._options
                self.reconsider()
        except ValueError as error:
            self._settings_fault = f"{error}; the settings stay as they were"
        return self._settings_fault != before

    def _runs(self) -> list[Run]:
        self._parts = {source: source.snapshot for source in self.sources.all}
        self._owners, runs = {}, []
        for source, part in self._parts.items():
            for run in part.runs:
                if run.key not in self._owners:
                    self._owners[run.key] = source
                    runs.append(run)
        return runs

    def _loaded(self) -> float:
        return sum(part.loaded for part in self._parts.values()) / len(self._parts)

    def _files_of(self, run: Run) -> tuple[str, ...]:
        return self._owners[run.key].root.files_of(run)

    def _find_processes(self, runs: list[Run]) -> bool:
        """One search serves all local paths, so it waits until those that answer are loaded."""
        loaded = sum(part.loaded == 1 for source, part in self._parts.items() if source.root.store.local)
        if not loaded or any(self._parts[one].loaded < 1 for one in self.sources.at_hand() if one.root.store.local):
            return False
        first, self._observed = loaded > self._observed, loaded
        local = [run for run in runs if self._owners[run.key].root.store.local]
        return self.sources.link(self._observer.look(local, self._clock(), first, self._patient))

    def _with_expressions(self, runs: list[Run]) -> list[Run]:
        self._derived.next_round()
        options = self._options
        return [self._derived.get(run, options, partial(with_expressions, run, options)) for run in runs]

    def _told_apart(self, runs: list[Run]) -> list[Run]:
        """Runs of one name under different paths go by those paths."""
        if len(self._parts) == 1:
            return runs
        self._names.next_round()
        names = Counter(run.name for run in runs)
        return [self._names.get(run.key, run, partial(_by_path, run)) if names[run.name] > 1 else run for run in runs]


def _by_path(run: Run) -> Run:
    return replace(run, name=run.path if run.path.endswith(run.name) else f"{run.path}/{run.name.rpartition('/')[2]}")


def read_once(
    paths: Sequence[str],
    options: Options,
    *,
    explain: bool = False,
    on_progress: Callable[[float], None] = lambda share: None,
    store: Store | None = None,
) -> Snapshot:
    """Read everything as it is now. A path that is not there raises FileNotFoundError; other faults are `problems`."""
    with closing(Project(paths, options, once=True, explain=explain, store=store)) as project:
        while (snapshot := project.refresh()).loaded < 1 or project.sources.waiting:
            on_progress(snapshot.loaded)
            project.wait()
        project.check_paths()
    return snapshot


@lru_cache(maxsize=1 << 16)
def natural(name: str) -> tuple[str, ...]:
    """A sort key that puts `seed2` before `seed10`, and `lr0.0003` before `lr0.001`."""
    return re.sub(r"(?<!\d\.)(?<!\d)\d+", lambda digits: digits[0].zfill(20), name.lower()), name
