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
_FIRST_REST = 0.2  # seconds for drawing the first runs, which takes twice as long beside a thread that reads


class Watcher(Project):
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
        """`on_tick` follows every round, about once a second when idle."""
        super().__init__(paths, options, patient=patient, clock=clock, store=store)
        self._on_change, self._on_tick = on_change, on_tick
        self._watches = None if os.environ.get("RLTUI_POLL") else Watches(self.wake.set)
        self._hurry = threading.Event()  # ends a rest: the user waits to see a note that was just typed
        self._stopped = False
        self._shown = self._snapshot
        self._as_of = self._paid_at = time.monotonic()
        notify(self._hurry)
        notify(self.wake)

    def start(self) -> None:
        spawn(self._loop, JOB, report=self.report)

    def stop(self) -> None:
        self._stopped = True
        self._hurry.set()
        self.wake.set()
        if self._watches:
            self._watches.stop()

    def focus(self, key: str | None) -> None:
        """Read this run's files first."""
        self._focus = key

    def explain(self, wanted: bool) -> None:
        """Start or stop saying what became of every file, which costs time in each round."""
        if wanted != self._explain:
            self._explain = wanted
            for source in self.sources.all:
                source.explain = wanted
            self._hurry.set()
            self.wake.set()

    def lag(self) -> float:
        """Seconds since the last moment up to which all changes have been read and handed over."""
        return time.monotonic() - self._as_of

    def _loop(self) -> None:
        with closing(self):
            while not self._stopped:
                began, cpu, before = time.monotonic(), time.process_time(), self._snapshot
                self._hurry.clear()
                snapshot = self.refresh()
                if (changed := snapshot != before) and not self._stopped:
                    self._hand_over(snapshot)
                self._as_of = min(source.as_of for source in self.sources.all)
                self._listen()
                reporting(self._on_tick, JOB)()
                if snapshot.runs and not before.runs and snapshot.loaded < 1:
                    self._hurry.wait(_FIRST_REST)
                elif snapshot.loaded == before.loaded and not self.sources.behind:
                    self._rest(began, cpu, _REST[1] if changed else _REST[0])
                self.wait()

    def _hand_over(self, snapshot: Snapshot) -> None:
        """After a fault the runs that were last handed over stay, beside a message."""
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
        sources = self.sources.all
        if self._watches and all(source.read_at for source in sources):
            self._watches.add((source.real_top, source.root.open()) for source in sources if source.real_top)
