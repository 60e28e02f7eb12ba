"""Which of the processes around an open log is its trainer, told by what each does and not by its name.

Filters and launchers hold logs too, and exit with code 0 after the training has crashed. Without Linux's /proc they
cannot be told from it, so no process is found this way.
"""

from __future__ import annotations

import os
import time
from collections import defaultdict
from collections.abc import Collection, Iterable
from contextlib import suppress

import psutil

from rltui.formats.text.arguments import is_python
from rltui.host import linux
from rltui.host.trainer import SPAWNED, UNSEEN, children_of, started_at

_OUTPUTS = (1, 2)
_SOME_LINES = 4096  # bytes; an appended log may be mostly older than its trainer, who need not have written more
# Copying text takes next to no computing. A training takes at least this share of a core, and these seconds.
_BUSY_SHARE, _BUSY_SECONDS = 0.25, 1.0


def runs_python(process: psutil.Process) -> bool:
    return any(map(is_python, process.cmdline()[:1])) or is_python(process.exe())


class Holders:
    """One look at what all of the user's processes have open."""

    def __init__(self) -> None:
        self._open = {pid: linux.descriptors(pid) for pid in psutil.pids() if pid != os.getpid()}
        self._by_target: defaultdict[str, list[tuple[int, int]]] = defaultdict(list)
        for pid, descriptors in self._open.items():
            for number, target in descriptors.items():
                self._by_target[target].append((pid, number))

    def trainer_of(self, paths: Iterable[str]) -> psutil.Process | None:
        """The one process behind a run's logs. None where there are several, or only ones that pass text on."""
        found = {author for path in paths if (author := self._author(path))}
        if len(found) > 1:  # such as a log from each environment's worker
            found = {_owner(process) for process in found}
        if len({tuple(process.cmdline()) for process in found}) != 1:
            return None
        return min(found, key=lambda process: (process.create_time(), process.pid))  # of several ranks, the first

    def _author(self, path: str) -> psutil.Process | None:
        """Of those whose output reaches the file, the only one that could be training and has written enough."""
        holding = [(pid, number) for pid, number in self._by_target.get(path, ()) if linux.writes(pid, number)]
        if not holding:
            return None
        enough = os.path.getsize(path) // 2
        if any(linux.appends(pid, number) for pid, number in holding):
            enough = min(enough, _SOME_LINES)
        sources = []
        for pid in self._with_upstream({pid for pid, _ in holding}):
            with suppress(*UNSEEN):
                process = psutil.Process(pid)
                if _could_train(process) and not self._passes_on(process, enough) and not self._launches(process):
                    sources.append(process)
        authors = [process for process in sources if _has_written(process.pid, enough)]
        authors = [process for process in authors if _owner(process) == process or _owner(process) not in authors]
        if len(authors) != 1:
            return None
        # In a young log, a launcher's banner can outweigh the first lines of the program that it started.
        started = [one for one in sources if _owner(one) == one and authors[0] in one.parents()]
        return None if any(_has_written(one.pid, 1) for one in started) else authors[0]

    def _with_upstream(self, pids: Collection[int]) -> set[int]:
        """With the processes that are piped into these, through any number of filters."""
        found, waiting = set(pids), list(pids)
        while waiting:
            new = self._piped_into(waiting.pop(), 0) - found
            found |= new
            waiting += new
        return found

    def _piped_into(self, pid: int, number: int) -> set[int]:
        """The processes whose output this one reads through that descriptor."""
        target = self._open[pid].get(number, "")
        ends = {other for other, end in self._by_target.get(target, ()) if end in _OUTPUTS and other != pid}
        return ends if ends and linux.reads_pipe(pid, number) else set()

    def _passes_on(self, process: psutil.Process, enough: int) -> bool:
        """Whether what it writes may be another program's output, which it reads from a pipe or a growing file."""
        pid = process.pid
        if self._piped_into(pid, 0):
            return True
        piped = {other for number in self._open[pid] for other in self._piped_into(pid, number)}
        if any(_has_written(other, enough) and _owner(psutil.Process(other)) != process for other in piped):
            return True
        files, started = process.open_files(), started_at(process)
        own = {file.path for file in files if file.mode != "r"}
        return any(file.position and os.path.getmtime(file.path) > started for file in files if file.path not in own)

    def _launches(self, process: psutil.Process) -> bool:
        """Whether it has opened a file for a child's output. It may hold such files long after the child has gone."""
        own = self._open[process.pid]
        opened = {target for target in own.values() if target not in (own.get(1), own.get(2))}
        outputs = (self._open.get(child, {}).get(1, "") for child in children_of(process))
        return any(output in opened and os.path.isfile(output) for output in outputs)


def _could_train(process: psutil.Process) -> bool:
    """A program that is not Python must show by its work that it is no `ssh`, `docker logs` or shell."""
    if runs_python(process):
        return True
    age = time.time() - started_at(process)
    return process.cpu_times().user >= max(_BUSY_SECONDS, _BUSY_SHARE * age)


def _has_written(pid: int, size: int) -> bool:
    """A kernel that keeps no count rules out no process."""
    written = linux.bytes_written(pid)
    return written is None or written >= size


def _owner(process: psutil.Process) -> psutil.Process:
    """The process that it is a worker of, being forked or spawned by multiprocessing; or else itself."""
    with suppress(*UNSEEN):
        command, parent = process.cmdline(), process.parent()
        if parent and (command == parent.cmdline() or SPAWNED.search(" ".join(command))):
            return _owner(parent)
    return process
