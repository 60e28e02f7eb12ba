"""The paths that the user gave, read in slices. One that is slow, lost or hung holds up no other."""

from __future__ import annotations

import math
import os
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice

from rltui.runs.grouping import Link
from rltui.runs.root import Root
from rltui.runs.root.verdicts import unread, verdicts
from rltui.runs.snapshot import Options, Snapshot
from rltui.scan import schedule
from rltui.scan.events import WATCHES
from rltui.scan.scanner import Scanner
from rltui.storage.guard import Guard
from rltui.storage.store import Store, UnreachableError
from rltui.threads import failure

PATIENCE = 10.0  # seconds after which a call to a local file system is taken to hang
_REMOTE_PATIENCE = 120.0  # their own time-outs come first
_VERDICTS = 2000  # that are gathered unasked, for the screen that says why no run was found


class Source:
    """One given path. `read` runs on a thread of the guard, and hands over its result by replacing `snapshot`."""

    def __init__(self, root: Root, clock: Callable[[], float], explain: bool, one_of_many: bool) -> None:
        self.root = root
        self.snapshot = Snapshot(loaded=0.0)
        self.error: Exception | None = None  # why it could not be opened or reached
        self.links: Mapping[str, Link] = {}  # which runs write their output to which files
        self.splits: frozenset[str] = frozenset()  # the keys of the runs that the user has cut at every restart
        self.reread: set[str] = set()  # the keys of runs whose files are to be looked at now
        self.reconsider = False  # the overrides may have changed
        self.options = root.options  # replaced when the settings are edited
        self.real_top: str | None = None  # its folder with links followed, once a local path is open
        self.read_at = 0.0  # when its last slice began
        self.as_of = time.monotonic()  # every change that was noticed before then is in `snapshot`
        self.explain = explain  # whether to say what became of every file
        self._clock, self._one_of_many = clock, one_of_many
        self._told: object = self.links, self.splits, explain  # those that `snapshot` was made with
        self._unfinished = True  # the last slice did not get to its end
        self._rereading = False  # by other formats; the runs stay as they were until that is done
        self._lost_at = self._retry_at = 0.0

    @property
    def _has_news(self) -> bool:
        return (self.links, self.splits, self.explain) != self._told

    def due_at(self) -> float:
        """When it next needs a slice, by the clock."""
        if self.error:
            return -math.inf if not self.root.once and time.monotonic() >= self._retry_at else math.inf
        if self._unfinished or self.reread or self.reconsider or self._has_news:
            return -math.inf
        due_at = self.root.open().due_at()
        return due_at if self.root.once else min(due_at, self.root.project_file.due_at)

    def read(self, seconds: float, focus: str | None) -> None:
        """Scan for about this long, the run `focus` first, and put together the runs."""
        self.read_at, self._unfinished = time.monotonic(), True
        try:
            scanner = self._scan(seconds, focus)
            if self.root.once and scanner.busy and self.snapshot.loaded < 1:  # runs are put together at the end
                self.snapshot = Snapshot(loaded=scanner.share_done())
            elif self._rereading and scanner.loading:
                self._told = self.links, self.splits, self.explain
            elif scanner.has_news or self.error or self.snapshot.loaded < 1 or self._has_news:
                self._rereading = False
                self.snapshot = self._assemble(scanner)
        except Exception as error:  # whatever it is, the user must hear of it, and the other paths go on
            return self.fail(error)
        self.error, self._unfinished = None, False
        self.as_of = min(self.read_at, scanner.unread_since)
        return None

    def fail(self, error: Exception) -> None:
        """Its runs stay as they were, and it is tried again after a pause."""
        now = self.as_of = time.monotonic()
        if not (self.error and isinstance(error, UnreachableError)):  # only a host minds being asked often
            self._lost_at = now
        self.error, self._retry_at = error, now + schedule.retry_interval(now - self._lost_at)
        reason = reason_of(error)
        self.snapshot = lost(self.snapshot, reason, f"{self.root.typed_path}: {reason}")

    def _scan(self, seconds: float, focus: str | None) -> Scanner:
        scanner = self.root.open()
        scanner.one_of_many = self._one_of_many
        if self.real_top is None and self.root.store.local:
            self.real_top = os.path.realpath(scanner.tree.top)
        if self.root.project_file.look(self._clock() + schedule.TOGETHER, self._one_of_many) or self.reconsider:
            self.reconsider = False
            if self.options is not self.root.options:
                self._rereading |= self.root.use(self.options)
            scanner.reconsider(self._clock())
            scanner.changed.add(scanner.tree.top)  # with no file, there may still be a fault to tell
        while self.reread:
            scanner.announce(self.root.paths_of(self.reread.pop()))
        scanner.take_due(self._clock())
        if self.error:
            scanner.touch([scanner.tree.top])
        scanner.work(self._clock, seconds, self.root.paths_of(focus) if focus and scanner.busy else ())
        return scanner

    def _assemble(self, scanner: Scanner) -> Snapshot:
        root, links, splits, explain = self.root, self.links, self.splits, self.explain
        root.link_consoles(links)
        root.split(splits)
        root.refresh()
        self._told = links, splits, explain
        loaded = scanner.share_done() if self.snapshot.loaded < 1 and scanner.loading else 1.0
        runs = tuple(root.runs.values())
        found = verdicts(root) if loaded == 1 and (explain or not runs) else ()
        told = tuple(islice(found, None if explain else _VERDICTS))
        return Snapshot(runs, loaded, tuple(root.problems()), told, unread(root) if loaded == 1 else ())


def lost(snapshot: Snapshot, reason: str, problem: str) -> Snapshot:
    """The same runs, marked as out of reach."""
    runs = (run if run.unreachable == reason else replace(run, unreachable=reason) for run in snapshot.runs)
    return Snapshot(tuple(runs), 1.0, (problem,))


def reason_of(error: Exception) -> str:
    if isinstance(error, FileNotFoundError):
        return "no such file or folder"
    return (error.strerror or str(error)) if isinstance(error, OSError) else failure("on it", error)


Group = tuple[Source, ...]  # read by one thread at a time: a local path, or all the paths behind one connection


class Sources:
    def __init__(
        self,
        paths: Sequence[str],
        options: Options,
        guard: Guard,
        clock: Callable[[], float],
        store: Store | None,
        once: bool,
        explain: bool,
    ) -> None:
        """Touches no file. A URL that cannot be served raises ValueError."""
        hosts: dict[str, Store] = {}
        roots = [Root(path, options, once, store, hosts) for path in paths]
        self.all = [Source(root, clock, explain, len(roots) > WATCHES) for root in roots]
        groups: defaultdict[object, list[Source]] = defaultdict(list)
        for source in self.all:
            groups[source.root.store.unguarded if "://" in source.root.typed_path else source].append(source)
        self._groups = [tuple(group) for group in groups.values()]
        self._guard, self._clock = guard, clock
        self._away: dict[Group, threading.Event] = {}  # still being read, and to be left alone until that ends

    @property
    def waiting(self) -> bool:
        """Whether a slice was still under way at the last look."""
        return bool(self._away)

    @property
    def behind(self) -> bool:
        """Whether the last slice left something unread."""
        return any(source.root.scanner and source.root.scanner.busy for source in self.at_hand() if not source.error)

    def at_hand(self) -> Iterator[Source]:
        return (source for group in self._groups if group not in self._away for source in group)

    def due_at(self) -> float:
        """When there is next something to read, by the clock."""
        return min((source.due_at() for source in self.at_hand()), default=math.inf)

    def read(self, seconds: float, focus: str | None, focused: Source | None) -> None:
        """Read what is due for about this long: the source `focused`, then those that have waited longest."""
        self._take_back()
        began, soon = time.monotonic(), self._clock() + schedule.TOGETHER
        due = {source for source in self.at_hand() if source.due_at() <= soon}
        for source in self.at_hand():
            if source not in due:
                source.as_of = began
        groups = [group for group in self._groups if not due.isdisjoint(group)]
        groups.sort(key=lambda group: (focused not in group, max(source.read_at for source in group)))
        share = seconds if len(groups) == 1 else seconds / 2  # so that the focused one leaves time for another
        for group in groups:
            sources = sorted((source for source in group if source in due), key=lambda source: source.read_at)
            self._start(group, partial(_read_in_turn, group, sources, share, focus))
            if time.monotonic() - began >= seconds:
                break

    def link(self, links: Mapping[str, Link]) -> bool:
        """Let consoles join the runs that write to them. True if the links are new."""
        stale = [source for source in self.all if source.root.store.local and source.links != links]
        for source in stale:
            source.links = links
        return self._rebuild(stale)

    def split(self, keys: frozenset[str]) -> bool:
        """Have these runs cut at every restart. True if that is new."""
        stale = [source for source in self.all if source.splits != keys]
        for source in stale:
            source.splits = keys
        return self._rebuild(stale)

    def _rebuild(self, stale: Sequence[Source]) -> bool:
        for group in self._groups:
            for source in group:
                if source in stale and group not in self._away and not source.error:
                    self._start(group, partial(source.read, 0, None))
        return bool(stale)

    def _start(self, group: Group, work: Callable[[], None]) -> None:
        ended = self._guard.run(work, group[0].root.store)
        if not ended.is_set():
            self._away[group] = ended

    def _take_back(self) -> None:
        """Those whose slice has ended, or whose call has hung for too long."""
        for group, ended in list(self._away.items()):
            patience = PATIENCE if group[0].root.store.local else _REMOTE_PATIENCE
            if ended.is_set() or any(source.root.store.give_up(patience, self._clock()) for source in group):
                del self._away[group]


def _read_in_turn(group: Group, due: Sequence[Source], seconds: float, focus: str | None) -> None:
    deadline = time.monotonic() + seconds
    for source in due:
        before = source.error
        if before and source.due_at() == math.inf:  # it has just failed along with another
            continue
        source.read(max(deadline - time.monotonic(), 0), focus)
        if isinstance(source.error, UnreachableError):
            # One attempt speaks for all, since a host bans those who keep failing to log in. Paths that were read
            # while this one stayed out of reach are left alone.
            for other in group:
                finished = other.root.once and other.snapshot.loaded == 1
                if other is not source and (other.error or not before) and not finished:
                    other.fail(source.error)
        if time.monotonic() >= deadline:
            break
