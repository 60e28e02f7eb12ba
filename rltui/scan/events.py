"""Change events from the operating system. They only make updates quick: polling finds the rest."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Any

# Another machine's writes to these raise no event here.
_SHARED = ("nfs", "lustre", "gpfs", "cifs", "smb", "fuse", "ceph", "beegfs", "panfs", "afs", "9p", "virtiofs", "weka")


class Events:
    def __init__(self, top: str, recursive: bool, on_change: Callable[[str, bool], None]) -> None:
        """`on_change(path, is_new_or_gone)` is called on watchdog's thread."""
        self._top, self._recursive, self._on_change = top, recursive, on_change
        self.appends = True  # whether the next `start` listens for writes too, or only for what comes and goes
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
            *([events.FileModifiedEvent] if self.appends else []),
            *(events.FileCreatedEvent, events.FileDeletedEvent, events.FileMovedEvent),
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
        return alive and self.appends and not path.startswith(self._shared)

    def stop(self) -> None:
        observer, self._observer = self._observer, None
        if observer is not None:
            observer.stop()
