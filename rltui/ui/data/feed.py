"""From snapshots to reports, off the interface's thread, so that no key press waits for analysis."""

from __future__ import annotations

import threading
import time
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Protocol

from rltui.analysis.compare.differences import columns
from rltui.analysis.compare.seeds import Seeds, with_seeds_of
from rltui.analysis.report import Report, assess, stand_in
from rltui.analysis.status.state import State
from rltui.model import Run
from rltui.runs.snapshot import Snapshot
from rltui.ui.data.judging import Turns
from rltui.ui.data.pacing import LONGEST_PAUSE, ReadingPace, Timers

MOST = 10  # a fault that recurs with a new message each time must not fill the memory

SLICE_SECONDS = 0.25  # once analysis has taken this long, the runs that are ready are shown without the rest
SEEDS_REST = 400  # while no status changes, seeds are compared again after this many times as long as it took
QUIET_SECONDS = LONGEST_PAUSE + 1  # without a change, after which all that was put off is done
BEHIND_SECONDS = 3.0  # by which the figures may lag before the screen says so
CONFIG_COLUMNS = 12


class Faults:
    def __init__(self, on_fault: Callable[[], None]) -> None:
        self._on_fault = on_fault
        self.tracebacks: dict[str, str] = {}  # by the message for the screen; replaced whole, as threads share it

    def report(self, doing: str, error: BaseException) -> None:
        message = f"rltui failed {doing} ({type(error).__name__}: {error}); quit to see the traceback"
        if message not in self.tracebacks and len(self.tracebacks) < MOST:
            self.tracebacks = {**self.tracebacks, message: "".join(traceback.format_exception(error))}
            self._on_fault()

    @contextmanager
    def watching_threads(self) -> Iterator[None]:
        """Report any thread that dies. Python would print to standard error, which the interface is drawn over."""

        def died(fault: threading.ExceptHookArgs) -> None:
            if fault.exc_value and not isinstance(fault.exc_value, SystemExit):
                self.report(f"in its thread {fault.thread.name!r}" if fault.thread else "in a thread", fault.exc_value)

        before, threading.excepthook = threading.excepthook, died
        try:
            yield
        finally:
            threading.excepthook = before


class SnapshotMaker(Protocol):
    def start(self) -> None: ...
    def stop(self) -> None: ...
    def focus(self, key: str | None, /) -> None: ...
    def lag(self) -> float: ...
    def has_unread(self) -> bool: ...


@dataclass(frozen=True)
class Update:
    reports: Mapping[str, Report] = field(default_factory=dict)  # by run key, in the snapshot's order
    snapshot: Snapshot = field(default_factory=lambda: Snapshot(loaded=0.0))
    config_columns: tuple[str, ...] = ()

    @property
    def behind(self) -> bool:
        """Whether some file has not been read to its end."""
        return self.snapshot.loaded < 1 or any(run.loading for run in self.snapshot.runs)


class Feed:
    """`open_source(on_change, wait_for_turn=...)` makes the source. Without `timers`, nothing waits for real time."""

    def __init__(
        self,
        open_source: Callable[..., SnapshotMaker],
        clock: Callable[[], float] = time.time,
        timers: Timers | None = None,
    ) -> None:
        self.clock, self.timers = clock, timers
        self.latest = Update()
        self.listener: Callable[[], None] = lambda: None  # called on any thread when there is something new to show
        self.faults = Faults(lambda: self.listener())
        self._assessed: dict[str, tuple[Run, Report]] = {}
        self._plain: dict[str, Report] = {}  # before each was set beside its seeds
        self._seeds, self._seeds_due, self._compared_states = Seeds(), 0.0, list[State]()
        self._columns_due = self._seeds_owed = self._stopped = False
        self._snapshot = self.latest.snapshot  # as the source gave it
        self._judging_as_of: float | None = None  # while it lasts, up to when the snapshot in hand was read
        self._busy = threading.Lock()
        self._when_quiet: threading.Timer | None = None
        self._turns = Turns(timers) if timers else None
        self._pace = ReadingPace(timers) if timers else None
        self.source = open_source(self._changed, wait_for_turn=self._pace.wait_for_turn if self._pace else lambda: None)

    @property
    def streaming(self) -> bool:
        return bool(self._pace and self._pace.streaming)

    @property
    def crowded(self) -> bool:
        return bool(self._pace and self._pace.crowded)

    @property
    def behind_by(self) -> float:
        """Seconds by which the figures lag behind the files, or zero while that is no more than usual."""
        if not self.timers:
            return 0.0
        as_of = self._judging_as_of
        lag = max(self.source.lag(), 0.0 if as_of is None else self.timers.wall() - as_of)
        return lag if lag > BEHIND_SECONDS else 0.0

    def shown(self) -> None:
        """A metric is on screen."""
        if self._pace:
            self._pace.shown()

    def stop(self) -> None:
        self._stopped = True
        if self._when_quiet:
            self._when_quiet.cancel()
        if self._pace:
            self._pace.stop()
        self.source.stop()

    def _report(self, run: Run) -> Report:
        try:
            return assess(run, self.clock())
        except Exception as error:  # one run that cannot be analysed must not cost the others
            warning = f"rltui failed to analyse this run ({type(error).__name__}: {error}); please report this"
            bare = replace(run, metrics={}, primary=None, track=None, warnings=(warning, *run.warnings))
            return assess(bare, self.clock())

    def _changed(self, snapshot: Snapshot) -> None:
        before = {run.key: run.active_at for run in self._snapshot.runs}
        grown = sum(before.get(run.key) != run.active_at for run in snapshot.runs)
        if self._pace and self.timers:
            self._pace.before_change(has_metrics=any(run.metrics for run in snapshot.runs))
            self._judging_as_of = self.timers.wall() - self.source.lag()
        self._update(snapshot)
        self._judging_as_of = None
        if self._pace:
            only_appended = len(snapshot.runs) == len(before) and not (self.latest.behind or self.source.has_unread())
            self._pace.after_change(only_appended=only_appended, grown=grown)

    def settle(self) -> None:
        """Do all that was put off beside a stream, so that the reports are those of a fresh start."""
        self._update(None)

    def _update(self, new: Snapshot | None) -> None:
        with self._busy:
            snapshot = self._snapshot = new or self._snapshot
            if self._when_quiet:
                self._when_quiet.cancel()
            try:
                self._assess(snapshot, thorough=new is None)
            except Exception as error:  # show what is ready, and try again with the next snapshot
                self.faults.report("to compare the runs", error)
                self._publish(snapshot, self.latest.config_columns)
            if new and self._turns and (self._turns.waiting or self._seeds_owed) and not self._stopped:
                self._when_quiet = threading.Timer(QUIET_SECONDS, self.settle)
                self._when_quiet.daemon = True
                self._when_quiet.start()

    def _assess(self, snapshot: Snapshot, thorough: bool) -> None:
        shown_at, runs = time.monotonic(), {run.key: run for run in snapshot.runs}
        if self._assessed.keys() - runs.keys():
            self._assessed = {key: known for key, known in self._assessed.items() if key in runs}
            self._plain, self._columns_due = {key: self._plain[key] for key in self._assessed}, True
            if self._turns:
                self._turns.keep(runs)
        changed = [run for run in snapshot.runs if not (known := self._assessed.get(run.key)) or known[0] is not run]
        new = sum(run.key not in self._assessed for run in changed)
        changed.sort(key=lambda run: run.key not in self._assessed)  # a live run does not wait for those that load
        for left, run in zip(range(len(changed) - 1, -1, -1), changed, strict=True):
            known = self._assessed.get(run.key)
            if self._stopped:
                return
            self._columns_due |= not known or known[0].config != run.config
            # One that could not be analysed has no judgement to keep.
            self._take(run, self._turns.put_off(run) if self._turns and known and known[1].run.metrics else None)
            if self.timers and left and (left == new or time.monotonic() - shown_at > SLICE_SECONDS):
                loaded = max(self.latest.snapshot.loaded, snapshot.loaded * (1 - left / len(runs)))
                self._publish(replace(snapshot, loaded=loaded), self.latest.config_columns)
                shown_at = time.monotonic()
        if self._turns:
            self._turns.take(lambda key: self._take(runs[key]), everyone=thorough, crowded=self.crowded)
        keys = self.latest.config_columns
        if self._columns_due and snapshot.loaded >= 1:
            keys, self._columns_due = tuple(columns(snapshot.runs, CONFIG_COLUMNS)), False
        if snapshot.loaded >= 1:
            self._compare_seeds(snapshot, thorough)
        self._publish(snapshot, keys)

    def _take(self, run: Run, earlier: Run | None = None) -> None:
        """Judge the run, or let the judgement of an `earlier` form of it stand."""
        known = self._assessed.get(run.key)
        report = self._plain[run.key] = self._report(stand_in(run, earlier) if earlier else run)
        self._assessed[run.key] = run, with_seeds_of(report, known[1]) if known else report
        if self._turns and not earlier:
            self._turns.judged(run)

    def _compare_seeds(self, snapshot: Snapshot, thorough: bool) -> None:
        states = [self._assessed[run.key][1].status.state for run in snapshot.runs]
        start, cpu = time.monotonic(), time.thread_time()
        resting = bool(self.timers) and states == self._compared_states and start < self._seeds_due
        self._seeds_owed = resting and not thorough
        if self._seeds_owed:
            return
        reports = [self._plain[run.key] for run in snapshot.runs]
        for run, report in zip(snapshot.runs, self._seeds.compare(reports), strict=True):
            self._assessed[run.key] = run, report
        self._compared_states, self._seeds_due = states, start + SEEDS_REST * (time.thread_time() - cpu)

    def _publish(self, snapshot: Snapshot, config_columns: tuple[str, ...]) -> None:
        reports = {run.key: known[1] for run in snapshot.runs if (known := self._assessed.get(run.key))}
        if self._turns and (waiting := set(self._turns.waiting)):  # or the watch for alerts would judge them all
            runs = (reports[run.key].run if run.key in waiting else run for run in snapshot.runs)
            snapshot = replace(snapshot, runs=tuple(runs))
        self.latest = Update(reports, snapshot, config_columns)
        self.listener()
