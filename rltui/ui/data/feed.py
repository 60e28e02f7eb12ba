"""From snapshots to reports, off the interface's thread, so that no key press waits for analysis."""

from __future__ import annotations

import threading
import time
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Protocol

from rltui.analysis.compare.differences import columns
from rltui.analysis.peers import Peers
from rltui.analysis.report import Report, assess
from rltui.memo import Memo
from rltui.model import Run
from rltui.runs.snapshot import Snapshot
from rltui.threads import failure

MOST = 10  # a fault that recurs with a new message each time must not fill the memory
BEHIND_SECONDS = 5.0  # by which the figures may lag before the screen says so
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


class Source(Protocol):
    def start(self) -> None: ...
    def stop(self) -> None: ...
    def focus(self, key: str | None, /) -> None: ...
    def explain(self, wanted: bool, /) -> None: ...
    def lag(self) -> float: ...


@dataclass(frozen=True)
class Update:
    reports: Mapping[str, Report] = field(default_factory=dict)  # by run key, in the snapshot's order
    snapshot: Snapshot = field(default_factory=lambda: Snapshot(loaded=0.0))
    config_columns: tuple[str, ...] = ()


class Feed:
    """Analyses each snapshot on the thread that brings it, and leaves the result in `latest` for the next frame."""

    def __init__(
        self, open_source: Callable[[Callable[[Snapshot], None]], Source], clock: Callable[[], float] = time.time
    ) -> None:
        self.clock = clock
        self.latest = Update()
        self.listener: Callable[[], None] = lambda: None  # called on any thread when there is something new to show
        self.faults = Faults(lambda: self.listener())
        self._reports, self._columns, self._peers = Memo[Report](), Memo[tuple[str, ...]](), Peers()
        self.source = open_source(self._on_change)

    @property
    def behind_by(self) -> float:
        """Seconds by which the figures lag behind the files, or zero while that is no more than usual."""
        lag = self.source.lag()
        return lag if lag > BEHIND_SECONDS else 0.0

    def _on_change(self, snapshot: Snapshot) -> None:
        self._reports.next_round()
        reports = [self._reports.get(run.key, run, partial(self._report, run)) for run in snapshot.runs]
        config_columns = self.latest.config_columns
        if snapshot.loaded >= 1:
            try:
                config_columns = self._config_columns(snapshot.runs)
                reports = self._peers.compare(reports)
            except Exception as error:  # show what is ready, and try again with the next snapshot
                self.faults.report("to compare the runs", error)
        self.latest = Update({report.run.key: report for report in reports}, snapshot, config_columns)
        self.listener()

    def _report(self, run: Run) -> Report:
        try:
            return assess(run, self.clock())
        except Exception as error:  # one run that cannot be analysed must not cost the others
            bare = replace(run.without_points(), warnings=(failure("to analyse this run", error), *run.warnings))
            return assess(bare, self.clock())

    def _config_columns(self, runs: Sequence[Run]) -> tuple[str, ...]:
        configs = [run.config for run in runs]
        return self._columns.get("columns", configs, lambda: tuple(columns(runs, CONFIG_COLUMNS)))
