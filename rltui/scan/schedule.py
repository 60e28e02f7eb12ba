"""When to look at something again: the longer it has been as it is, the more seldom.

Events make updates quick; these intervals make them certain.
"""

from __future__ import annotations

import heapq

from rltui.model.limits import MIB

ACTIVE = 1.5  # seconds between looks at a file that is being written, to show it within two
TOGETHER = 0.25  # seconds; polls that fall due within this are made at once, to wake seldom
_STILL_ACTIVE = 600.0  # seconds of silence, or three of its own pauses, for which a file counts as active
_RAREST = 60.0
_RAREST_PARENT = 10.0  # a folder of folders, or a database, is where a new run appears
_RETRY = (1.0, 30.0)  # seconds between tries to reach a lost path, at first and at most
_WITH_EVENTS = 8  # times rarer where events can be relied on
_REMOTE_LISTING = 5.0  # listings cost a request each, and on S3 money
_COPY_RATE = MIB // 4  # bytes a second, on average, for a database that is fetched again at each change


def file_interval(silence: float, usual_pause: float, is_log: bool, holds_runs: bool) -> float:
    if silence < max(_STILL_ACTIVE, 3 * usual_pause) and (is_log or silence < 60):
        return ACTIVE
    return min(max(silence / (400 if is_log else 20), ACTIVE), _RAREST_PARENT if holds_runs else _RAREST)


def folder_interval(silence: float, is_top: bool, has_folders: bool, local: bool) -> float:
    least = ACTIVE if local else _REMOTE_LISTING
    return least if is_top else min(max(silence / 10, least), _RAREST_PARENT if has_folders and local else _RAREST)


def retry_interval(lost_for: float) -> float:
    return min(max(lost_for, _RETRY[0]), _RETRY[1])


def with_events(interval: float) -> float:
    return min(interval * _WITH_EVENTS, 2 * _RAREST)


def after_copy(size: int) -> float:
    return size / _COPY_RATE


class Agenda:
    """Paths by the time at which they are due."""

    def __init__(self) -> None:
        self._due: dict[str, float] = {}
        self._heap: list[tuple[float, str]] = []

    def put(self, path: str, due: float) -> None:
        """Look no later than `due`."""
        if due < self._due.get(path, float("inf")):
            self._due[path] = due
            heapq.heappush(self._heap, (due, path))

    def take(self, now: float) -> list[str]:
        taken = []
        while self._heap and self._heap[0][0] <= now:
            due, path = heapq.heappop(self._heap)
            if self._due.get(path) == due:
                del self._due[path]
                taken.append(path)
        return taken

    def next_due(self) -> float:
        return self._heap[0][0] if self._heap else float("inf")
