"""The given paths of one machine, kept read.

A watch costs several threads, and may cost one of the 128 inotify instances that Linux allows a user. So many paths are
watched through a folder that holds them all, as `runs` holds `runs/*`.
"""

from __future__ import annotations

import math
import os
import posixpath
import threading
import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from typing import NamedTuple

from rltui.host.consoles import Link
from rltui.host.observer import Observer
from rltui.host.squeue import Queue
from rltui.model import Run
from rltui.runs.root import Root
from rltui.runs.snapshot import Verdict
from rltui.scan.events import Events
from rltui.storage.guard import Abandoned, GuardedStore
from rltui.storage.store import UnreachableError
from rltui.threads import failure, reporting, spawn
from rltui.userdata import RecordReader

_RETRY = (1.0, 30.0)  # seconds between tries to reach a lost source, at first and at most
_VERDICTS = 2000  # that are gathered unasked, for the screen that says why no run was found

WATCHES = 4  # at the most; paths that get none are polled
_OTHER_FOLDERS = 2000  # that nobody asked for may be watched along; Linux allows a user 8,192 or more
# An event costs watchdog about 0.4 ms, so the writes of a whole sweep are cheaper to poll for. That begins when so many
# files have changed between looks, twice in a row, and ends when twice in a row half as many have not.
CROWD, CROWD_LOOK = 32, 3.0  # files, and seconds
_JOB = "to listen for changes"

_SLOW = 0.05  # seconds; a healthy disk or mount answers one call well within this

_SLICE = 0.05  # seconds of reading between looks at events
_POST = 0.2  # seconds between snapshots at the least; an append waits half of it on average
_POST_SHARE = 8  # ... and so many times what the last one cost, so that thousands of runs load in linear time
_LONGEST_POST = 1.0  # ... but once all is loaded no more than this, however slow the machine
_PROGRESS_SHARE = 0.01  # of a one-shot command's time, for working out how far it is
_TICK = 0.5  # polls that fall due within this are made together, to wake seldom
_OBSERVER_REST = 1.0  # seconds between looks at the runs' processes and jobs, since each goes through all runs
_CONSOLE_PATIENCE = 2.0  # seconds for a console outside the runs' files, since all paths wait for it meanwhile
_FAULTS = 5  # that are kept; one that recurs may word itself anew each time


class GivenPath:
    """`read` and `gather` touch files, one thread at a time. All else may be used meanwhile."""

    def __init__(self, root: Root, clock: Callable[[], float], one_of_many: bool) -> None:
        self.root = root
        self.runs: dict[str, Run] = {}  # by key
        self.loaded = 0.0
        self.problems: tuple[str, ...] = ()
        self.verdicts: tuple[Verdict, ...] = ()
        self.explain = False  # gather all verdicts
        self.error: Exception | None = None  # why it could not be opened or reached
        self.real_top: str | None = None  # its folder with links followed, once a local path is open
        self.read_at = 0.0  # when its last turn began
        self.unread_since = math.inf  # as in `Scanner`, after its last turn
        self.ungathered = False  # it has been read since it was last gathered
        self.news = False  # there is something to post, for the worker to clear
        self._clock, self._one_of_many = clock, one_of_many
        self._announced: set[str] = set()
        self._lock = threading.Lock()
        self._links: Mapping[str, Link] = {}
        self._retry_at, self._pause = 0.0, _RETRY[0]

    @property
    def busy(self) -> bool:
        """Whether there is work that waits for nothing."""
        scanner = self.root.scanner
        if self._retry_at:
            return not self.root.once and time.monotonic() >= self._retry_at
        return scanner is None or scanner.busy

    def due_at(self) -> float:
        """When it next needs a turn, by the clock."""
        if self.busy or (self._announced and not self._retry_at):
            return -math.inf
        return self.root.scanner.agenda.next_due() if self.root.scanner and not self._retry_at else math.inf

    def announce(self, places: Iterable[str]) -> None:
        """Have these files and folders looked at."""
        with self._lock:
            self._announced.update(places)

    def on_event(self, path: str, new_or_gone: bool) -> bool:
        """True if the event is about something that is followed."""
        tree = self.root.open().tree
        places = (path, posixpath.dirname(path))[: 1 + new_or_gone]
        if known := [place for place in places if place in tree.files or place in tree.folders]:
            self.announce(known)
        return bool(known)

    def files_of(self, key: str | None) -> list[str]:
        planned = list(self.root.planned.values()) if key in self.runs else ()
        return next((one.paths for one in planned if any(run.key == key for run in one.runs)), [])

    def link_consoles(self, links: Mapping[str, Link]) -> None:
        if links != self._links:
            self._links, self.ungathered = links, self.ungathered or not self._retry_at

    def read(self, seconds: float, early: float, focus: str | None) -> None:
        """One slice of work, with the polls that fall due within `early` seconds, and the run `focus` first."""
        self.read_at = time.monotonic()
        try:
            scanner = self.root.open()
            scanner.one_of_many = self._one_of_many
            if self.real_top is None and self.root.store.local:
                self.real_top = os.path.realpath(scanner.tree.top)
            with self._lock:
                announced, self._announced = self._announced, set()
            scanner.touch(announced)
            scanner.touch(scanner.agenda.take(self._clock() + early * (not announced)), announced=False)
            if self.error:
                scanner.touch([scanner.tree.top])
            scanner.work(self._clock, seconds, self.files_of(focus) if scanner.busy else ())
        except Exception as error:  # whatever it is, the user must hear of it, and the other paths go on
            return self.fail(error)
        self._retry_at, self._pause, self.ungathered = 0.0, _RETRY[0], True
        self.unread_since = scanner.unread_since
        self.news |= bool(scanner.changed or self.error) or self.loaded < 1
        return None

    def gather(self) -> None:
        """Put together the runs from what has been read."""
        if not self.ungathered:
            return
        root, scanner, self.ungathered = self.root, self.root.open(), False
        try:
            if root.once and scanner.busy and self.loaded < 1:  # runs are put together once, at the end
                self.loaded = scanner.share_done()
                return
            root.link_consoles(self._links)
            changed = root.refresh()
            loaded = scanner.share_done() if self.loaded < 1 and scanner.loading else 1.0
            self.runs = {run.key: run for planned in root.planned.values() for run in planned.runs}
            verdicts = root.verdicts() if loaded == 1 and (self.explain or not self.runs) else ()
            self.verdicts = tuple(verdicts if self.explain else islice(verdicts, _VERDICTS))
            self.news |= changed or loaded != self.loaded or bool(self.error)
            self.problems, self.error, self.loaded = tuple(root.problems()), None, loaded
        except Exception as error:
            self.fail(error)
        return

    def fail(self, error: Exception) -> None:
        """Its runs stay as they were, and it is tried again after a pause."""
        self.problems, self.verdicts = (f"{self.root.given}: {reason_of(error)}",), ()
        self.error, self.loaded, self.ungathered, self.news = error, 1.0, False, True
        self._retry_at, self.unread_since = time.monotonic() + self._pause, math.inf
        self._pause = min(2 * self._pause, _RETRY[1] if isinstance(error, UnreachableError) else _RETRY[0])


def reason_of(error: Exception) -> str:
    if isinstance(error, FileNotFoundError):
        return "no such file or folder"
    return (error.strerror or str(error)) if isinstance(error, OSError) else failure("on it", error)


class Listener:
    def __init__(self, wake: Callable[[], None]) -> None:
        self._wake = wake
        self._known: set[GivenPath] = set()
        self._events: list[Events] = []
        self._standing: dict[Events, list[GivenPath]] = {}  # those that are not being started
        self._doubted: set[Events] = set()  # at the last look
        self._looked_at = 0.0
        self._stopped = False

    def add(self, paths: Sequence[GivenPath]) -> None:
        """Listen for those of the paths that are open and new."""
        if new := [path for path in paths if path.real_top and path not in self._known]:
            self._known.update(new)
            spawn(self._plan, _JOB, new)

    def mind_crowds(self, now: float) -> None:
        """Stop listening for writes where very many files are live, and start again when they are not."""
        if abs(now - self._looked_at) < CROWD_LOOK:
            return
        self._looked_at, before, self._doubted = now, self._doubted, set()
        for events, paths in list(self._standing.items()):
            files = (file for path in paths for file in list(path.root.open().tree.files.values()))
            live = sum(now - file.changed_at < CROWD_LOOK for file in files)
            if (live >= (CROWD if events.appends else CROWD / 2)) != events.appends:
                continue
            if events in before:
                events.appends = not events.appends
                spawn(self._listen, _JOB, events, self._standing.pop(events))
            else:
                self._doubted.add(events)

    def stop(self) -> None:
        self._stopped = True
        for events in self._events:
            events.stop()

    def _plan(self, paths: list[GivenPath]) -> None:
        room = WATCHES - len(self._events)
        groups = [(_top(path), [path]) for path in paths] if len(paths) <= room else list(_grouped(paths))
        for folder, some in sorted(groups, key=lambda group: -len(group[1]))[: max(room, 0)]:
            by_top = defaultdict(list)
            for path in some:
                by_top[_top(path)].append(path)
            recursive = any(_top(path) != folder or not _is_file(path) for path in some)
            events = Events(folder, recursive, reporting(partial(self._on_event, dict(by_top)), _JOB))
            self._events.append(events)
            spawn(self._listen, _JOB, events, some)

    def _listen(self, events: Events, paths: list[GivenPath]) -> None:
        events.stop()
        events.start()
        if self._stopped:
            return events.stop()
        for path in paths:
            scanner = path.root.open()
            scanner.has_events = partial(_covers, events, scanner.tree.top, _top(path))
            path.announce([*list(scanner.tree.files), *list(scanner.tree.folders)])  # changed before the watch stood
        self._standing[events] = paths
        return self._wake()

    def _on_event(self, by_top: dict[str, list[GivenPath]], real: str, new_or_gone: bool) -> None:
        top, below = real, None
        while top != below:
            for path in by_top.get(top, ()):
                if path.on_event(_moved(real, top, path.root.open().tree.top), new_or_gone):
                    self._wake()
            top, below = posixpath.dirname(top), top


def _top(path: GivenPath) -> str:
    return path.real_top or ""


def _is_file(path: GivenPath) -> bool:
    return bool(path.root.open().tree.only)


def _moved(place: str, top: str, other_top: str) -> str:
    """The same place, below another name of its top folder."""
    return other_top if place == top else posixpath.join(other_top, place[len(top) :].lstrip("/"))


def _covers(events: Events, top: str, real_top: str, place: str) -> bool:
    return events.covers(_moved(place, top, real_top))


def _grouped(paths: list[GivenPath]) -> Iterator[tuple[str, list[GivenPath]]]:
    """The fewest folders that hold these paths and little else."""
    tops = {_top(path) for path in paths}
    common = posixpath.commonpath(list(tops))
    if len(tops) == 1 or (common != "/" and _holds_little_else(common, {_top(p) for p in paths if not _is_file(p)})):
        yield common, paths
        return
    branches = defaultdict(list)
    for path in paths:
        branches[_top(path)[len(common) :].lstrip("/").partition("/")[0]].append(path)
    for some in branches.values():
        yield from _grouped(some)


def _holds_little_else(folder: str, given: set[str]) -> bool:
    others = 0
    for parent, names, _ in os.walk(folder) if folder not in given else ():
        names[:] = [name for name in names if posixpath.join(parent, name) not in given]
        if (others := others + len(names)) > _OTHER_FOLDERS:
            return False
    return True


@dataclass
class _Round:
    waiting: deque[GivenPath]
    work: Callable[[GivenPath], None]
    deadline: float
    in_hand: set[GivenPath] = field(default_factory=set)
    over: threading.Event = field(default_factory=threading.Event)


class Crew:
    """The work is done on a helper thread while the caller waits, so that the caller is never the one that hangs."""

    def __init__(self, wake: Callable[[], None], helpers: bool) -> None:
        """Without `helpers` the caller does the work: where there is one path, or one connection for all."""
        self.helpers = helpers
        self.out: dict[GivenPath, _Round] = {}  # in a helper's hands, and to be left alone until it is back
        self._wake = wake
        self._lock = threading.Lock()

    def each(self, paths: Iterable[GivenPath], work: Callable[[GivenPath], None], seconds: float = math.inf) -> None:
        """Work on the paths in order, for about this long. When all helpers are stuck, as many again join in.

        `work` keeps its faults to itself.
        """
        round = _Round(deque(path for path in paths if path not in self.out), work, time.monotonic() + seconds)
        if not self.helpers:
            while round.waiting:
                work(round.waiting.popleft())
                if time.monotonic() >= round.deadline:
                    break
            return
        while round.waiting and not round.over.is_set():
            for _ in range(min(len(round.in_hand) or 1, len(round.waiting))):
                spawn(self._help, "to read the given paths", round)
            self._wait_until_stuck(round)
        with self._lock:
            round.over.set()

    def take_back(self, path: GivenPath) -> None:
        """Its helper has been given up."""
        with self._lock:
            if round := self.out.pop(path, None):
                round.over.set()
        self._wake()

    def _wait_until_stuck(self, round: _Round) -> None:
        calls: list[object] = []
        while not round.over.wait(_SLOW):
            before, calls = calls, [path.root.store.call for path in list(round.in_hand)]
            if calls and all(call is not None and any(call is old for old in before) for call in calls):
                return

    def _help(self, round: _Round) -> None:
        with suppress(Abandoned):  # its path has been taken back by then
            while path := self._take(round):
                round.work(path)
                if late := round.over.is_set():
                    path.gather()  # a path that is always slow would never be in when the others are gathered
                with self._lock:
                    round.in_hand.discard(path)
                    del self.out[path]
                    late |= round.over.is_set()
                if late:
                    self._wake()
                if time.monotonic() >= round.deadline:
                    break
            round.over.set()

    def _take(self, round: _Round) -> GivenPath | None:
        with self._lock:
            if round.over.is_set() or not round.waiting:
                return None
            path = round.waiting.popleft()
            round.in_hand.add(path)
            self.out[path] = round
            return path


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
        self._records = RecordReader(self._wake)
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
        self._unposted |= self._records.refresh() or (self._look_due and time.monotonic() >= self._look_at)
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
        problems = (*(line for path in self.paths for line in path.problems), *filter(None, [self._records.problem]))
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
        return self._records.apply(runs.values()), shares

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
