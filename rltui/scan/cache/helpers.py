"""Further processes for a large first read. They parse the files at the end of the queue into the cache.

Nothing waits for them: a file that a helper has not reached is read as if there were none.
"""

from __future__ import annotations

import json
import os
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress

from rltui.formats.base import Format
from rltui.model.limits import MIB
from rltui.scan.cache.folder import CacheFolder
from rltui.threads import spawn

MOST = 3  # the training owns the machine
WORTH = 48 * MIB  # left to read; in the quickest format that takes as long as a helper needs to start
_MISSES = 4  # files in a row that the cache lacks, which show that it is a first read
LOWEST = 19  # priority
# With `-m`, the current folder would come first in the search for modules, and it may be a run's.
_START = """import gc, sys
gc.disable()  # imports make many objects and no garbage
sys.path[:] = sys.argv[1:]
from rltui.scan.cache.helper import serve
serve()"""


def spare_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores - 1, MOST)


class Helpers:
    def __init__(self, folder: CacheFolder, formats: Sequence[Format], edition: str) -> None:
        self._folder, self._edition = folder, edition
        self._own_formats = {format.name: format.definition for format in formats if format.definition}
        self._queue: dict[str, int] = {}  # the sizes of the quiet files that are still to be read, in turn
        self._bytes = self._misses = 0
        self._given: set[str] = set()  # those of them that helpers have
        self._done = threading.Event()

    def expect(self, path: str, size: int) -> None:
        self._bytes += size - self._queue.get(path, 0)
        self._queue[path] = size

    def reached(self, path: str, kept: bool) -> None:
        """The file's turn has come, and it was or was not in the cache."""
        self._bytes -= self._queue.pop(path, 0)
        self._given.discard(path)
        self._misses = 0 if kept else self._misses + 1
        if not self._given:
            self._done.set()
            if self._misses >= _MISSES and self._bytes >= WORTH and self._folder.takes_more:
                self._start()

    def _start(self) -> None:
        paths, count = list(reversed(self._queue)), min(spare_cores(), len(self._queue) // _MISSES)
        if not count or not os.path.basename(sys.executable or "").startswith("python"):
            return
        self._given, self._done, self._folder.writers = set(paths), threading.Event(), count + 1
        for first in range(count):
            job = [self._folder.path, self._folder.cap, count + 1, self._own_formats, self._edition]
            spawn(_employ, "to read on another core", [*job, paths[first::count]], self._done)


def _employ(job: list[object], done: threading.Event) -> None:
    """The helper's standard input stays open while it is needed, and closes however this process ends."""
    import subprocess

    with (
        suppress(OSError),
        subprocess.Popen(
            [sys.executable, "-c", _START, *sys.path],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env={**os.environ, "OPENBLAS_NUM_THREADS": "1"},
        ) as helper,
    ):
        assert helper.stdin
        try:
            os.setpriority(os.PRIO_PROCESS, helper.pid, LOWEST)
            helper.stdin.write(json.dumps(job).encode() + b"\n")
            helper.stdin.flush()
            while helper.poll() is None and not done.wait(1):
                pass
        finally:
            helper.kill()
