"""From the source's snapshots to reports, on the source's own thread, so that no key press waits for analysis."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Protocol

from rltui.analysis.differences import columns
from rltui.analysis.report import Report, assess, with_total
from rltui.model import Run
from rltui.sources.snapshot import Snapshot

# Five pictures a second look live, keep an append within 0.3 s of the screen, and halve the work of ten.
PAUSE_SECONDS = 0.2
# The longest that reading stands still for the first screen; more only if that screen never comes.
FIRST_SCREEN_SECONDS = 2.0
CONFIG_COLUMNS = 12


class Source(Protocol):
    def start(self) -> None: ...
    def stop(self) -> None: ...
    def focus(self, key: str | None, /) -> None: ...


@dataclass(frozen=True)
class Update:
    reports: Mapping[str, Report] = field(default_factory=dict)  # by run key, in the snapshot's order
    snapshot: Snapshot = field(default_factory=lambda: Snapshot(loaded=0.0))
    config_columns: tuple[str, ...] = ()


class Feed:
    def __init__(
        self,
        open_source: Callable[[Callable[[Snapshot], None]], Source],
        totals: Mapping[str, float],
        clock: Callable[[], float] = time.time,
        *,
        paced: bool = True,
    ) -> None:
        self.clock = clock
        self.latest = Update()
        self.listener: Callable[[], None] = lambda: None
        self.on_screen = threading.Event()
        self._totals, self.paced = totals, paced
        self._assessed: dict[str, tuple[Run, float | None, Report]] = {}
        self._columns_due = False
        self._stopped = threading.Event()
        self.source = open_source(self._changed)

    def stop(self) -> None:
        self._stopped.set()
        self.on_screen.set()
        self.source.stop()

    def reassess(self, key: str) -> Report:
        """The report of a run whose total has just been typed, ahead of the next snapshot."""
        return assess(with_total(self._assessed[key][0], self._totals.get(key)), self.clock())

    def _changed(self, snapshot: Snapshot) -> None:
        shown_at = time.monotonic()
        for done, run in enumerate(snapshot.runs, 1):
            known, total = self._assessed.get(run.key), self._totals.get(run.key)
            if known and known[0] is run and known[1] == total:
                continue
            if self._stopped.is_set():
                return
            self._columns_due |= not known or known[0].config != run.config
            self._assessed[run.key] = run, total, assess(with_total(run, total), self.clock())
            if self.paced and done < len(snapshot.runs) and time.monotonic() - shown_at > PAUSE_SECONDS:
                share = 1.0 if self.latest.snapshot.loaded >= 1 else done / len(snapshot.runs)
                self._publish(replace(snapshot, loaded=max(self.latest.snapshot.loaded, snapshot.loaded * share)))
                shown_at = time.monotonic()
        removed = len(self._assessed) > len(snapshot.runs)
        config_columns = None
        if (self._columns_due or removed) and snapshot.loaded >= 1:
            config_columns, self._columns_due = tuple(columns(snapshot.runs, CONFIG_COLUMNS)), False
        self._publish(snapshot, config_columns)
        if removed:
            self._assessed = {run.key: self._assessed[run.key] for run in snapshot.runs}
        if self.paced and snapshot.loaded >= 1:
            self._stopped.wait(PAUSE_SECONDS)

    def _publish(self, snapshot: Snapshot, config_columns: tuple[str, ...] | None = None) -> None:
        reports = {run.key: known[2] for run in snapshot.runs if (known := self._assessed.get(run.key))}
        self.latest = Update(
            reports, snapshot, self.latest.config_columns if config_columns is None else config_columns
        )
        self.listener()
        if self.paced and any(report.run.metrics for report in reports.values()):
            # Importing Textual lets go of the interpreter at every file, and would wait for a busy reader each time.
            self.on_screen.wait(FIRST_SCREEN_SECONDS)
