"""Finding the process that writes a run, and noticing that it left for the next. It may hang on a dead mount."""

from __future__ import annotations

import glob
import os
import posixpath
import re
import time
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache
from typing import NamedTuple

import psutil

from rltui.formats.base import Service
from rltui.formats.grammars.dates import local_date
from rltui.formats.registry import BUILT_IN, installed
from rltui.host import linux
from rltui.host.holders import Holders, runs_python
from rltui.host.sighting import SAME_START, Sighting, this_host
from rltui.host.trainer import UNSEEN, TrainerProcess, started_at
from rltui.scan.file_names import EVENT_FILE

# Seconds by which a file that was open at the first look must be ahead of the run, since both may be written in turns.
_LEFT_BEHIND = 60.0


class Clues(NamedTuple):
    paths: tuple[str, ...]
    sighting: Sighting | None  # from the record
    host: str  # as a tracker recorded it
    recent: bool  # it wrote so lately that a missing process is news
    active_at: float  # its last sign of life; infinite where unknown


class Named(NamedTuple):
    began: float  # when the process made the file
    path: str
    host: str  # empty where unknown
    pid: int  # 0 where unknown; inside a container it is of another namespace


def in_event_files(paths: Iterable[str]) -> Named | None:
    """Of several files, the newest speaks."""
    found = ((path, EVENT_FILE.fullmatch(posixpath.basename(path))) for path in paths)
    return max((Named(float(m[1]), path, m[2], int(m[3] or 0)) for path, m in found if m), default=None)


def _served(paths: Iterable[str]) -> dict[str, Service]:
    """The files that a tracker's own process writes in the trainer's place."""
    services = [one.service for one in (*installed()[0], *BUILT_IN) if one.service]
    return {path: service for path in paths for service in services if path.endswith(service.ending)}


def _trainer_log(served: Mapping[str, Service]) -> str:
    """Of several files, the newest speaks."""
    return posixpath.join(posixpath.dirname(max(served)), served[max(served)].trainer_log)


def _in_trainer_log(served: Mapping[str, Service], host: str) -> Named | None:
    path = _trainer_log(served)
    with suppress(OSError), open(path, encoding="utf-8", errors="replace") as file:
        if found := served[max(served)].trainer_pid.search(file.read(4096)):
            return Named(local_date(found[1]), path, host, int(found[2]))
    return None


def same_host(one: str, other: str) -> bool:
    """With or without its domain."""
    return f"{one}.".lower().startswith(f"{other}.".lower()) or f"{other}.".lower().startswith(f"{one}.".lower())


def search(wanted: Mapping[str, Clues]) -> Iterator[tuple[str, TrainerProcess | int]]:
    """Each key with its trainer, or else the pid of one that is gone from this machine, or else 0.

    It goes first by the pid that was seen before or that a run's files name, and for the others by their open files.
    """
    contained = cache(linux.pids_in_containers)
    unfound = {}
    for key, clues in wanted.items():
        found = _by_pid(clues)
        if isinstance(found, int):
            unfound[key] = clues
            # A container can share the host's name. Its trainer is then alive under another number.
            if found and not (clues.sighting and clues.sighting.pid == found) and found in contained():
                found = 0
        yield key, found
    if unfound:
        yield from _by_open_file(unfound)


def _by_pid(clues: Clues) -> TrainerProcess | int:
    seen, named, host = clues.sighting, in_event_files(clues.paths), this_host()
    if not (named and named.pid) and clues.recent and (served := _served(clues.paths)):
        named = _in_trainer_log(served, clues.host)
    if seen and seen.host == host and not (named and named.pid not in (0, seen.pid)):
        with suppress(*UNSEEN):
            if (process := _living(seen.pid)) and seen.is_of(process.pid, started_at(process)):
                return TrainerProcess(process)
        return seen.pid
    if not named or named.pid in (0, os.getpid()) or not named.host or not same_host(named.host, host):
        return 0
    with suppress(*UNSEEN):
        process, owner = _living(named.pid), os.stat(named.path).st_uid
        if process is None or started_at(process) > named.began + 1 + SAME_START:  # a later process has its number
            # /proc may be mounted to hide the processes of other users.
            return named.pid if clues.recent and owner == os.getuid() else 0
        # A pid from another namespace is the number of some unrelated process here.
        if process.uids().effective == owner and runs_python(process):
            return TrainerProcess(process)
    return 0


def _living(pid: int) -> psutil.Process | None:
    with suppress(psutil.NoSuchProcess):
        if (process := psutil.Process(pid)).status() != psutil.STATUS_ZOMBIE:
            return process
    return None


def _by_open_file(wanted: Mapping[str, Clues]) -> Iterator[tuple[str, TrainerProcess]]:
    """The runs with a file that a process has open for writing. Those of other users cannot be seen."""
    holders = Holders()
    for key, clues in wanted.items():
        with suppress(*UNSEEN, ValueError):
            served = _served(clues.paths)
            paths = [path for path in clues.paths if path not in served]
            if served:
                paths.append(os.path.realpath(_trainer_log(served)))
            process = holders.trainer_of(paths)
            # A database also holds the runs of earlier processes.
            if process and started_at(process) <= clues.active_at + SAME_START:
                yield key, TrainerProcess(process)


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
        name = f"*.{glob.escape(named.host)}.{named.pid}.*"
        latest = in_event_files(glob.glob(f"{glob.escape(above)}/*/{name}"))
        return latest is not None and latest.path not in logs and named.began < latest.began > last - 1


def _takes_the_place_of(path: str, log: str, closed: bool) -> bool:
    """It has the log's name but for numbers; or, once the log is closed, its ending."""
    if closed:
        return posixpath.splitext(path)[1] == posixpath.splitext(log)[1]
    return re.split(r"\d+", posixpath.basename(path)) == re.split(r"\d+", posixpath.basename(log))
