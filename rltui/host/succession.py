"""Noticing that a process has left a run for the next one, as a loop over seeds does."""

from __future__ import annotations

import glob
import os
import posixpath
import re
import time
from collections.abc import Collection

from rltui.host import linux
from rltui.host.search import in_event_files

# Seconds by which a file that was open at the first look must be ahead of the run, since both may be written in turns.
_LEFT_BEHIND = 60.0


class Succession:
    """Looks for the next run's log, which may lie outside the opened folder. It may hang on a dead mount."""

    def __init__(self, pid: int, files: Collection[str]) -> None:
        """`files` are those that the process had open for writing when it was found."""
        self._pid = pid
        self._first_look = time.time()
        self._open_since = dict.fromkeys(files, self._first_look)
        self._held = set(files)
        self._folder_time = 0.0

    def left_at(self, logs: Collection[str]) -> float | None:
        """The time of the run's last write, if the process has begun another log since. Raises OSError."""
        now = time.time()
        files = set(linux.files_written(self._pid))
        self._open_since = {path: self._open_since.get(path, now) for path in files}
        self._held |= files.intersection(logs)
        # Its console goes on through all of its runs.
        console = {linux.target(self._pid, 1), linux.target(self._pid, 2)}
        if not (own := set(logs) - console):
            return None
        last = max(map(os.path.getmtime, own))
        closed = not files & own
        for path in files - console - own:
            since = self._open_since[path]
            lead = _LEFT_BEHIND if since == self._first_look else 0.0
            alike = any(_takes_the_place_of(path, log, closed) for log in self._held & own)
            if alike and last < since and os.path.getmtime(path) > last + lead:
                return last
        return last if self._has_later_event_file(own, last) else None

    def _has_later_event_file(self, logs: Collection[str], last: float) -> bool:
        """Event files are not kept open, but name their process. The next one is looked for beside the run's folder."""
        if not (named := in_event_files(logs)) or named.pid != self._pid:
            return False
        above = posixpath.dirname(posixpath.dirname(named.path))
        if os.path.getmtime(above) <= max(last, self._folder_time):
            return False
        self._folder_time = time.time() - _LEFT_BEHIND  # a new folder gets its event file a little later
        name = f"events.out.tfevents.*.{glob.escape(named.host)}.{named.pid}.*"
        latest = in_event_files(glob.glob(f"{glob.escape(above)}/*/{name}"))
        return latest is not None and latest.path not in logs and named.began < latest.began > last - 1


def _takes_the_place_of(path: str, log: str, closed: bool) -> bool:
    """It has the log's name but for numbers; or, once the log is closed, its ending."""
    if closed:
        return posixpath.splitext(path)[1] == posixpath.splitext(log)[1]
    return re.split(r"\d+", posixpath.basename(path)) == re.split(r"\d+", posixpath.basename(log))
