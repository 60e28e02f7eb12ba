"""The thread that keeps the given paths of one machine read, and posts what they hold."""

from __future__ import annotations

import math
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from rltui.model import Run
from rltui.records import Book
from rltui.sources.crew import Crew
from rltui.sources.given import GivenPath, reason_of
from rltui.sources.guard import Abandoned, GuardedStore
from rltui.sources.listening import WATCHES, Listener
from rltui.sources.observer import Observer
from rltui.sources.root import Root
from rltui.sources.slurm.squeue import Queue
from rltui.sources.snapshot import Verdict
from rltui.sources.store import UnreachableError
from rltui.sources.threads import spawn

_SLICE = 0.05  # seconds of reading between looks at events
_POST = 0.2  # seconds between snapshots at the least; an append waits half of it on average
_POST_SHARE = 8  # ... and so many times what the last one cost, so that thousands of runs load in linear time
_LONGEST_POST = 1.0  # ... but once all is loaded no more than this, however slow the machine
_PROGRESS_SHARE = 0.01  # of a one-shot command's time, for working out how far it is
_TICK = 0.5  # polls that fall due within this are made together, to wake seldom
_OBSERVER_REST = 1.0  # seconds between looks at the runs' processes and jobs, since each goes through all runs
_CONSOLE_PATIENCE = 2.0  # seconds for a console outside the runs' files, since all paths wait for it meanwhile
_FAULTS = 5  # that are kept; one that recurs may word itself anew each time


class Posted(NamedTuple):
    runs: tuple[Run, ...] = ()
    loaded: float = 0.0
    problems: tuple[str, ...] = ()
    verdicts: tuple[Verdict, ...] = ()


class Worker:
    def __init__(
        self,
        roots: Sequence[Root],
        on_post: Callable[[], None],
        clock: Callable[[], float],
        events: bool,
        patient: bool,
        queue: Queue | None = None,
    ) -> None:
        """The roots are all local, or all behind one connection."""
        self.paths = [GivenPath(root, clock, one_of_many=len(roots) > WATCHES) for root in roots]
        self.local, self.posted = roots[0].store.local, Posted()
        self.as_of = time.monotonic()  # every change that was noticed before then has been posted
        self.focus: str | None = None
        self.wait_for_turn: Callable[[], None] = lambda: None
        self.faults: tuple[str, ...] = ()  # of its threads
        self._on_post, self._clock, self._patient, self._once = on_post, clock, patient, roots[0].once
        self._wake, self._stopped = threading.Event(), threading.Event()
        self._listener = Listener(self._wake.set) if events and self.local and not self._once else None
        self._crew = Crew(self._wake.set, helpers=self.local and len(roots) > 1)
        self._owners: dict[str, GivenPath] = {}  # by run key; of several paths that hold a run, the first
        self._consoles = GuardedStore(roots[0].store.unguarded)
        self._observer = Observer(self._files_of, self._consoles, queue, self._wake.set)
        self._book = Book(self._wake)
        self._lost: dict[Run, Run] = {}  # each run as it is shown while its path is out of reach
        self._post_at = self._look_at = 0.0
        self._looked_at = 0  # how many paths were loaded at the observer's last look
        self._unposted, self._look_due, self._favour_focus = True, False, False

    def start(self) -> None:
        spawn(self._work, f"to follow {self._name}", report=self._note_fault)

    def stop(self) -> None:
        self._stopped.set()
        self._wake.set()
        if self._listener:
            self._listener.stop()

    @property
    def unread_since(self) -> float:
        return min(path.unread_since for path in self.paths)

    def give_up(self, patience: float, now: float) -> None:
        """Replace each thread whose call has hung for this long."""
        for path in self.paths:
            if not path.root.store.give_up(patience, now):
                continue
            if self._crew.helpers:
                self._crew.take_back(path)
            else:
                self.start()
        if self._consoles.give_up(patience if self._once else min(patience, _CONSOLE_PATIENCE), now):
            self.start()

    @property
    def _name(self) -> str:
        return self.paths[0].root.given + (f" and {len(self.paths) - 1} more" if self.paths[1:] else "")

    def _note_fault(self, message: str) -> None:
        self.faults = tuple(dict.fromkeys((*self.faults, message)))[:_FAULTS]
        self._on_post()

    def _work(self) -> None:
        with suppress(Abandoned):
            while not self._stopped.is_set():
                try:
                    idle = self._turn()
                except Exception as error:  # whatever it is, the user must hear of it
                    self._post_failure(reason_of(error))
                    idle = 2 * _TICK
                if self._once and self.posted.loaded == 1:
                    return
                if idle:
                    self._wake.wait(idle)
                    self._stopped.wait(max(min(self._post_at - time.monotonic(), _POST), 0))
                    self._wake.clear()

    def _turn(self) -> float:
        """One slice of work. Returns the seconds for which there is nothing to do."""
        self.wait_for_turn()
        now, began = self._clock(), time.monotonic()
        moved, exited = self._observer.poll(now)
        for key in self._owners.keys() & exited:  # its last words may hold the verdict
            self._owners[key].announce(self._owners[key].files_of(key))
        self._crew.each(self._due(now), self._read, _SLICE)
        if self._listener and all(path.read_at for path in self.paths):
            self._listener.add(self.paths)
            self._listener.mind_crowds(now)
        self._unposted |= self._book.refresh() or (self._look_due and time.monotonic() >= self._look_at)
        self._unposted |= moved or any(path.news for path in self.paths)
        # The new points of a sweep take several slices to read, and are best posted together.
        gathering = self.posted.loaded == 1 and 0 <= time.monotonic() - self.unread_since < _POST
        if self._unposted and (self._due_at() > now or (time.monotonic() >= self._post_at and not gathering)):
            self._post(now)
        if not self._unposted:
            self.as_of = min(began, self.unread_since)
        due_at = self._due_at()
        return 0.0 if due_at <= now else min(max(due_at - self._clock(), _TICK / 2), 2 * _TICK)

    def _at_hand(self) -> list[GivenPath]:
        return [path for path in self.paths if path not in self._crew.out]

    def _due_at(self) -> float:
        return min((path.due_at() for path in self._at_hand()), default=math.inf)

    def _due(self, now: float) -> list[GivenPath]:
        """Those that have waited longest come first, and every other time the one with the run on screen."""
        self._favour_focus = not self._favour_focus
        first = self._owners.get(self.focus or "") if self._favour_focus else None
        due = [path for path in self._at_hand() if path.due_at() <= now + _TICK / 2]
        return sorted(due, key=lambda path: (path is not first, path.read_at))

    def _read(self, path: GivenPath) -> None:
        if path.error and not path.busy and not path.ungathered:  # it has failed with another path in this turn
            return
        before = path.error
        path.read(_SLICE, _TICK / 2, self.focus)
        if not self.local and path.error is not before and isinstance(path.error, UnreachableError):
            # One attempt speaks for all, since a host bans those who keep failing to log in. Paths that were read
            # while this one stayed out of reach are left alone.
            for other in self.paths:
                affected = before is None or (other.error and not other.ungathered)
                if other is not path and affected and not (self._once and other.loaded == 1):
                    other.fail(path.error)

    def _post(self, now: float) -> None:
        start = time.monotonic()
        runs, shares = self._gather()
        loaded, done = sum(shares) / len(shares), shares.count(1)
        if self._once and loaded < 1:
            self.posted, self._unposted = Posted(loaded=loaded), False
            self._post_at = start + max(_POST, (time.monotonic() - start) / _PROGRESS_SHARE)
            return self._on_post()
        self._look_due = self.local and (loaded == 1 or (done > 0 and all(p.loaded == 1 for p in self._at_hand())))
        if self._look_due and (done > self._looked_at or time.monotonic() >= self._look_at):
            links = self._observer.look(runs, now, done > self._looked_at, self._patient)
            self._look_due, self._look_at, self._looked_at = False, time.monotonic() + _OBSERVER_REST, done
            for path in self.paths:
                path.link_consoles(links)
            if any(path.ungathered for path in self._at_hand()):  # a console may have joined its run
                runs = self._gather()[0]
        problems = (*(line for path in self.paths for line in path.problems), *filter(None, [self._book.problem]))
        verdicts = tuple(verdict for path in self.paths for verdict in path.verdicts)
        self.posted, self._unposted = Posted(self._dress(runs), loaded, problems, verdicts), False
        if runs:
            rest = max(_POST, _POST_SHARE * (time.monotonic() - start))
            self._post_at = time.monotonic() + (rest if loaded < 1 else min(rest, _LONGEST_POST))
        return self._on_post()

    def _post_failure(self, reason: str) -> None:
        runs, self.as_of = tuple(replace(run, unreachable=reason) for run in self.posted.runs), time.monotonic()
        self.posted, self._unposted = Posted(runs, 1.0, (f"{self._name}: {reason}",)), True
        self._on_post()

    def _gather(self) -> tuple[list[Run], list[float]]:
        """The runs of all the paths, with their records, and how far each path was loaded when they were taken."""
        self._crew.each([path for path in self.paths if path.ungathered], GivenPath.gather)
        runs: dict[str, Run] = {}
        self._owners, shares = {}, []
        for path in self.paths:
            path.news = False
            shares.append(path.loaded)
            for key, run in path.runs.items():
                if key not in runs:
                    runs[key], self._owners[key] = run, path
        return self._book.apply(runs.values()), shares

    def _files_of(self, run: Run) -> tuple[str, ...]:
        return self._owners[run.key].root.files_of(run)

    def _dress(self, runs: list[Run]) -> tuple[Run, ...]:
        """Add what is not in the files, and keep each run the same object while nothing about it changes."""
        dressed, before, self._lost = self._observer.dress(runs, self._clock()), self._lost, {}
        for run in dressed:
            if error := self._owners[run.key].error:
                known, lost = before.get(run), reason_of(error)
                self._lost[run] = known if known and known.unreachable == lost else replace(run, unreachable=lost)
        return tuple([self._lost.get(run, run) for run in dressed] if self._lost else dressed)
