"""Further processes for a large first read. They parse the files at the end of the queue into the cache.

Nothing waits for them: a file that a helper has not reached is read as if there were none.
"""

from __future__ import annotations

import json
import os
import sys
import time
import weakref
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from rltui.formats.base import Format
from rltui.formats.custom import define
from rltui.formats.registry import BUILT_IN, installed
from rltui.model.choice import Overrides
from rltui.model.limits import MIB
from rltui.scan.cache.files import Parsed, ParsedFiles
from rltui.scan.cache.folder import CacheFolder
from rltui.scan.follow import FollowedFile
from rltui.scan.followed import Setup
from rltui.storage.store import Info, LocalStore

if TYPE_CHECKING:
    from subprocess import Popen

MOST = 3  # the training owns the machine
WORTH = 48 * MIB  # left to read; in the quickest format that takes as long as a helper needs to start
LOWEST = 19  # priority
_MISSES = 4  # files in a row that the cache lacks, which show that it is a first read
_SLICE = 2 * MIB  # read between two looks at whether rltui is still there
_DYING = 0.05  # seconds to wait for a killed helper, which at its priority can take long on a busy machine
# With `-m`, the current folder would come first in the search for modules, and it may be a run's.
_START = """import gc, sys
gc.set_threshold(500_000)  # as in the commands
sys.path[:] = sys.argv[1:]
from rltui.scan.cache.helpers import serve
serve()"""


def spare_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores - 1, MOST)


class HelpedFiles(ParsedFiles):
    """The entries of local files, which helpers make ahead of time when many are missing."""

    def __init__(self, folder: CacheFolder, formats: Sequence[Format]) -> None:
        super().__init__(folder, formats, local=True)
        self._queue: dict[str, int] = {}  # the sizes of the files that are still to be read and that no helper has
        self._handed_over: set[str] = set()  # the files that are still to be read and that a helper has
        self._misses = 0
        self._helpers: list[Popen[bytes]] = []
        weakref.finalize(self, _stop, self._helpers)

    def expect(self, path: str, info: Info) -> None:
        self._queue[path] = info.size

    def get(self, path: str, info: Info, overrides: Overrides, wanted: bool = False) -> Parsed | None:
        parsed = super().get(path, info, overrides, wanted)
        self._queue.pop(path, None)
        self._handed_over.discard(path)
        self._misses = 0 if parsed else self._misses + 1
        if not self._handed_over:
            _stop(self._helpers)
            if self._misses >= _MISSES and sum(self._queue.values()) >= WORTH and self.folder.takes_more:
                self._start()
        return parsed

    def _start(self) -> None:
        paths = list(reversed(self._queue))
        count = min(spare_cores(), len(paths) // _MISSES)
        if not count or not os.path.basename(sys.executable or "").startswith("python"):
            return
        self._queue, self._handed_over = {}, set(paths)
        self.folder.writers = count + 1
        own_formats = {format.name: format.definition for format in self.formats if format.definition}
        job = [os.getpid(), self.folder.path, self.folder.cap, self.folder.writers, own_formats, self.edition]
        with suppress(OSError):  # a limit on processes or memory
            for first in range(count):
                self._helpers.append(_helper([*job, paths[first::count]]))


def _helper(job: list[object]) -> Popen[bytes]:
    """The job goes by a file, since writing to a pipe would wait for the helper."""
    import subprocess
    import tempfile

    with tempfile.TemporaryFile() as file:
        file.write(json.dumps(job).encode())
        file.seek(0)
        helper = subprocess.Popen(
            [sys.executable, "-c", _START, *sys.path],
            stdin=file,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env={**os.environ, "OPENBLAS_NUM_THREADS": "1"},
        )
    os.setpriority(os.PRIO_PROCESS, helper.pid, LOWEST)
    return helper


def _stop(helpers: list[Popen[bytes]]) -> None:
    for helper in helpers:
        helper.kill()
    while helpers:
        from subprocess import TimeoutExpired

        with suppress(TimeoutExpired):
            helpers.pop().wait(_DYING)


def serve() -> None:
    """What runs in a helper's process."""
    parent, place, cap, writers, own_formats, edition, paths = json.load(sys.stdin)
    formats = (*(define(name, json.loads(entry)) for name, entry in own_formats.items()), *installed()[0], *BUILT_IN)
    folder, store = CacheFolder(Path(place), cap), LocalStore()
    folder.writers = writers
    cache = ParsedFiles(folder, formats, local=True)
    for path in paths:
        with suppress(OSError):
            file = FollowedFile(Setup(store, formats, True, cache), path, store.stat(path), time.time())
            while file.behind:
                if os.getppid() != parent or cache.edition != edition or not folder.takes_more:
                    return
                file.advance(time.time(), _SLICE)
