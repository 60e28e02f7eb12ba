"""Change events from the operating system. They only mark files as changed, and polling finds the rest.

A watch costs several threads, and may cost one of the 128 inotify instances that Linux allows a user. So many paths are
watched through a folder that holds them all, as `runs` holds `runs/*`.
"""

from __future__ import annotations

import os
import posixpath
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple

from rltui.scan.scanner import Scanner
from rltui.threads import reporting, spawn

WATCHES = 4  # at the most; paths that get none are polled
_OTHER_FOLDERS = 2000  # that nobody asked for may be watched along; Linux allows a user 8,192 or more
_JOB = "to listen for changes"
# Another machine's writes to these raise no event here.
_SHARED = ("nfs", "lustre", "gpfs", "cifs", "smb", "fuse", "ceph", "beegfs", "panfs", "afs", "9p", "virtiofs", "weka")


class Events:
    def __init__(self, top: str, recursive: bool, on_change: Callable[[str, bool], None]) -> None:
        """`on_change(path, is_new_or_gone)` is called on watchdog's thread."""
        self._top, self._recursive, self._on_change = top, recursive, on_change
        self._observer: Any = None
        self._shared: tuple[str, ...] = ()  # the folders at or below the top that are on a shared file system

    def start(self) -> None:
        """Takes as long as a walk of the tree. At the user's limit of watches or descriptors there are no events."""
        import psutil
        from watchdog import events
        from watchdog.observers import Observer

        on_change = self._on_change

        class Handler(events.FileSystemEventHandler):
            def dispatch(self, event: events.FileSystemEvent) -> None:
                for path in filter(None, (event.src_path, event.dest_path)):
                    on_change(os.fsdecode(path), event.event_type != events.EVENT_TYPE_MODIFIED)

        kinds: list[type[events.FileSystemEvent]] = [
            *(events.FileModifiedEvent, events.FileCreatedEvent, events.FileDeletedEvent, events.FileMovedEvent),
            *(events.DirCreatedEvent, events.DirDeletedEvent, events.DirMovedEvent),
        ]
        observer = Observer()
        try:
            real = os.path.realpath(self._top)
            mounts = {mount.mountpoint.rstrip("/") + "/": mount.fstype for mount in psutil.disk_partitions(all=True)}
            own = max((point for point in mounts if f"{real}/".startswith(point)), key=len, default="")
            self._shared = tuple(
                self._top + "/" + ("" if point == own else point.removeprefix(f"{real}/"))
                for point, kind in mounts.items()
                if kind.startswith(_SHARED) and (point == own or point.startswith(f"{real}/"))
            )
            observer.schedule(Handler(), self._top, recursive=self._recursive, event_filter=kinds)
            observer.start()
        except OSError:
            return
        self._observer = observer

    def covers(self, path: str) -> bool:
        observer = self._observer
        alive = observer is not None and any(emitter.is_alive() for emitter in observer.emitters)
        return alive and not path.startswith(self._shared)

    def stop(self) -> None:
        observer, self._observer = self._observer, None
        if observer is not None:
            observer.stop()


class _Watched(NamedTuple):
    top: str  # with links followed, as events name it
    scanner: Scanner


class Watches:
    """The fewest watches that serve the scanners of the local paths."""

    def __init__(self, wake: Callable[[], None]) -> None:
        self._wake = wake
        self._known: set[Scanner] = set()
        self._events: list[Events] = []
        self._stopped = False

    def add(self, tops: Iterable[tuple[str, Scanner]]) -> None:
        """Listen for those scanners that are new. Each comes with the real path of its top folder."""
        if new := [_Watched(top, scanner) for top, scanner in tops if scanner not in self._known]:
            self._known.update(one.scanner for one in new)
            spawn(self._plan, _JOB, new)

    def stop(self) -> None:
        self._stopped = True
        for events in self._events:
            events.stop()

    def _plan(self, paths: list[_Watched]) -> None:
        room = max(WATCHES - len(self._events), 0)
        groups = [(path.top, [path]) for path in paths] if len(paths) <= room else list(_grouped(paths))
        for folder, some in sorted(groups, key=lambda group: -len(group[1]))[:room]:
            by_top = defaultdict(list)
            for top, scanner in some:
                by_top[top].append(scanner)
            recursive = any(top != folder or not scanner.tree.only for top, scanner in some)
            events = Events(folder, recursive, reporting(partial(self._on_event, dict(by_top)), _JOB))
            self._events.append(events)
            spawn(self._listen, _JOB, events, some)

    def _listen(self, events: Events, paths: list[_Watched]) -> None:
        events.start()
        if self._stopped:
            return events.stop()
        for top, scanner in paths:
            scanner.has_events = partial(_covers, events, scanner.tree.top, top)
            scanner.announce([*list(scanner.tree.files), *list(scanner.tree.folders)])  # changed before the watch stood
        return self._wake()

    def _on_event(self, by_top: dict[str, list[Scanner]], real: str, new_or_gone: bool) -> None:
        top, below = real, None
        while top != below:
            for scanner in by_top.get(top, ()):
                tree = scanner.tree
                path = _moved(real, top, tree.top)
                places = {path, path.removesuffix("-wal")}  # a database's new rows may go there alone
                if new_or_gone:
                    places.add(posixpath.dirname(path))
                if followed := [place for place in places if place in tree.files or place in tree.folders]:
                    scanner.announce(followed)
                    self._wake()
            top, below = posixpath.dirname(top), top


def _moved(place: str, top: str, other_top: str) -> str:
    """The same place, below another name of its top folder."""
    return other_top if place == top else posixpath.join(other_top, place[len(top) :].lstrip("/"))


def _covers(events: Events, top: str, real_top: str, place: str) -> bool:
    return events.covers(_moved(place, top, real_top))


def _grouped(paths: list[_Watched]) -> Iterator[tuple[str, list[_Watched]]]:
    """The fewest folders that hold these paths and little else."""
    tops = {path.top for path in paths}
    common = posixpath.commonpath(list(tops))
    folders = {top for top, scanner in paths if not scanner.tree.only}
    if len(tops) == 1 or (common != "/" and _holds_little_else(common, folders)):
        yield common, paths
        return
    branches = defaultdict(list)
    for path in paths:
        branches[path.top[len(common) :].lstrip("/").partition("/")[0]].append(path)
    for some in branches.values():
        yield from _grouped(some)


def _holds_little_else(folder: str, given: set[str]) -> bool:
    if folder in given:
        return True
    others = 0
    for parent, names, _ in os.walk(folder):
        names[:] = [name for name in names if posixpath.join(parent, name) not in given]
        others += len(names)
        if others > _OTHER_FOLDERS:
            return False
    return True
