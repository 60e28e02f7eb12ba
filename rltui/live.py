"""The loop that keeps a project read: refresh, hand over, rest."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import closing

from rltui.project import JOB, Project
from rltui.runs.snapshot import Options, Snapshot
from rltui.scan.events import Watches
from rltui.sources import lost
from rltui.storage.store import Store
from rltui.threads import failure, reporting, spawn
from rltui.userdata import notify

_SHARE = 0.07  # of a core, for all that live runs cause: reading, analysing and drawing
_REST = (0.05, 3.9)  # seconds: enough for the drawing to begin, and little enough for figures under five seconds old
# Seconds of rest that may be owed, so that only a steady stream of appends is slowed and a burst shows at once. It is
# worth half a second of CPU time, which keeps any half minute under 10 % of a core.
_CREDIT = 8.0


class Watcher:
    """`on_change` is called on the loop's thread, and only when something changed. While it runs, changes merge."""

    def __init__(
        self,
        paths: Sequence[str],
        options: Options,
        on_change: Callable[[Snapshot], None],
        *,
        on_tick: Callable[[], None] = lambda: None,
        patient: bool = False,
        clock: Callable[[], float] = time.time,
        store: Store | None = None,
    ) -> None:
        """`on_tick` follows every round, about once a second when idle. The other arguments are those of `Project`."""
        self._project = Project(paths, options, patient=patient, clock=clock, store=store)
        self._on_change, self._on_tick = on_change, on_tick
        self._watches = None if os.environ.get("RLTUI_POLL") else Watches(self._project.wake.set)
        self._hurry = threading.Event()  # ends a rest: the user waits to see a note that was just typed
        self._stopped = False
        self._latest = self._shown = Snapshot(loaded=0.0)
        self._as_of = self._paid_at = time.monotonic()
        notify(self._hurry)
        notify(self._project.wake)

    def start(self) -> None:
        spawn(self._loop, JOB, report=self._project.report)

    def stop(self) -> None:
        self._stopped = True
        self._hurry.set()
        self._project.wake.set()
        if self._watches:
            self._watches.stop()

    def focus(self, key: str | None) -> None:
        """Read this run's files first."""
        self._project.focus = key

    def reconsider(self) -> None:
        """Have a change in what `Options.overrides` gives take effect."""
        self._project.reconsider()
        self._hurry.set()

    def explain(self, wanted: bool) -> None:
        """Have the snapshots say what became of every file, which costs time in each round."""
        self._project.explain(wanted)
        self._hurry.set()

    def lag(self) -> float:
        """Seconds since the last moment up to which all changes have been read and handed over."""
        return time.monotonic() - self._as_of

    def check_paths(self) -> None:
        """Raise FileNotFoundError for a path that was not there at the last look."""
        self._project.check_paths()

    def _loop(self) -> None:
        with closing(self._project) as project:
            while not self._stopped:
                began, cpu, loaded = time.monotonic(), time.process_time(), self._latest.loaded
                self._hurry.clear()
                snapshot = project.refresh()
                if (changed := snapshot != self._latest) and not self._stopped:
                    self._hand_over(snapshot)
                self._as_of = min(source.as_of for source in project.sources.all)
                self._listen()
                reporting(self._on_tick, JOB)()
                if snapshot.loaded == loaded and not project.sources.behind:
                    self._rest(began, cpu, _REST[1] if changed else _REST[0])
                project.wait()

    def _hand_over(self, snapshot: Snapshot) -> None:
        """After a fault the runs that were last handed over stay, beside a message."""
        self._latest = snapshot
        try:
            self._on_change(snapshot)
            self._shown = snapshot
        except Exception as error:
            reason = failure(JOB, error)
            reporting(self._on_change, JOB)(lost(self._shown, reason, reason))

    def _rest(self, began: float, cpu: float, longest: float) -> None:
        """Until all that the program has done since the round began comes to its share of a core."""
        seconds, latest, since = _REST[0], time.monotonic() + longest, max(began, self._paid_at)
        while seconds > 0.01 and not self._stopped and not self._hurry.wait(seconds):
            self._paid_at = min(since + (time.process_time() - cpu) / _SHARE, latest + _CREDIT)
            seconds = self._paid_at - _CREDIT - time.monotonic()

    def _listen(self) -> None:
        """Watches are planned for all paths together, so each must have had its first slice."""
        sources = self._project.sources.all
        if self._watches and all(source.read_at for source in sources):
            self._watches.add((source.real_top, source.root.open()) for source in sources if source.real_top)
