"""Finding the process that writes a run. Any of this may hang on a dead mount."""

from __future__ import annotations

import os
import posixpath
from collections.abc import Iterable, Iterator, Mapping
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
