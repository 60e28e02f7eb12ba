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

from rltui.formats.grammars.dates import local_date
from rltui.formats.trackers.wandb import TRAINER_PID, is_held_by_service, trainer_log
from rltui.host import linux
from rltui.host.holders import Holders, runs_python
from rltui.host.sighting import SAME_START, Sighting, this_host
from rltui.host.trainer import UNSEEN, TrainerProcess
from rltui.scan.file_names import EVENT_FILE

# Seconds by which a file that was open at the first look must be ahead of the run, since both may be written in turns.
_LEFT_BEHIND = 60.0


class Clues(NamedTuple):
    paths: tuple[str, ...]
    sighting: Sighting | None  # from the record
    host: str  # as a tracker recorded it
    recent: bool  # it wrote so lately that a missing process is news
    active_at: float  # its last sign of life; infinite where unknown


class Answer(NamedTuple):
    key: str
    trainer: TrainerProcess | None
    gone: int  # the pid that it had, if that is no longer there


class Named(NamedTuple):
    began: float  # when the process made the file
    path: str
    host: str  # empty where unknown
    pid: int  # 0 where unknown; inside a container it is of another namespace


def in_event_files(paths: Iterable[str]) -> Named | None:
    """Of several files, the newest speaks."""
    found = ((path, EVENT_FILE.fullmatch(posixpath.basename(path))) for path in paths)
    return max((Named(float(m[1]), path, m[2], int(m[3] or 0)) for path, m in found if m), default=None)


def in_trainer_log(path: str, host: str) -> Named | None:
    with suppress(OSError), open(path, encoding="utf-8", errors="replace") as file:
        if found := TRAINER_PID.search(file.read(4096)):
            return Named(local_date(found[1]), path, host, int(found[2]))
    return None


def same_host(one: str, other: str) -> bool:
    """With or without its domain."""
    return f"{one}.".lower().startswith(f"{other}.".lower()) or f"{other}.".lower().startswith(f"{one}.".lower())


def search(wanted: Mapping[str, Clues]) -> Iterator[Answer]:
    """First by the pid that was seen before or that a run's files name, and for the others by their open files."""
    contained = cache(linux.pids_in_containers)
    unfound = {}
    for key, clues in wanted.items():
        trainer, gone = _by_pid(clues)
        # A container can share the host's name. Its trainer is then alive under another number.
        if gone and not (clues.sighting and clues.sighting.pid == gone) and gone in contained():
            gone = 0
        yield Answer(key, trainer, gone)
        if not trainer:
            unfound[key] = clues
    if unfound:
        yield from _by_open_file(unfound)


def _by_pid(clues: Clues) -> tuple[TrainerProcess | None, int]:
    """The living trainer, or else the pid of one that is gone from this machine."""
    seen, named, host = clues.sighting, in_event_files(clues.paths), this_host()
    if not (named and named.pid) and clues.recent and (log := trainer_log(clues.paths)):
        named = in_trainer_log(log, clues.host)
    if seen and seen.host == host and not (named and named.pid not in (0, seen.pid)):
        with suppress(*UNSEEN):
            if (process := _living(seen.pid)) and seen.is_of(process.pid, _started(process)):
                return TrainerProcess(process), 0
        return None, seen.pid
    if not named or named.pid in (0, os.getpid()) or not same_host(named.host or host, host):
        return None, 0
    with suppress(*UNSEEN):
        process = _living(named.pid)
        if process is None or _started(process) > named.began + 1 + SAME_START:  # a later process has its number
            return None, named.pid if named.host and clues.recent and _is_mine(named.path) else 0
        if named.host and _could_have_written(process, named):
            return TrainerProcess(process), 0
    return None, 0


def _living(pid: int) -> psutil.Process | None:
    with suppress(psutil.NoSuchProcess):
        if (process := psutil.Process(pid)).status() != psutil.STATUS_ZOMBIE:
            return process
    return None


def _started(process: psutil.Process) -> float:
    return linux.started_at(process.pid) or process.create_time()


def _is_mine(path: str) -> bool:
    """Only then does a missing process mean something: /proc may be mounted to hide those of other users."""
    return os.stat(path).st_uid == os.getuid()


def _could_have_written(process: psutil.Process, named: Named) -> bool:
    """A pid from another namespace is the number of some unrelated process here."""
    if process.uids().effective != os.stat(named.path).st_uid:
        return False
    return runs_python(process)


def _by_open_file(wanted: Mapping[str, Clues]) -> Iterator[Answer]:
    """The runs with a file that a process has open for writing. Those of other users cannot be seen."""
    holders = Holders()
    for key, clues in wanted.items():
        with suppress(*UNSEEN, ValueError):
            paths = [path for path in clues.paths if not is_held_by_service(path)]
            if log := trainer_log(clues.paths):
                paths.append(os.path.realpath(log))
            process = holders.trainer_of(paths)
            # A database also holds the runs of earlier processes.
            if process and _started(process) <= clues.active_at + SAME_START:
                yield Answer(key, TrainerProcess(process), 0)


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
