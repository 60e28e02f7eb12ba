"""All the given paths as one stream of snapshots."""

from __future__ import annotations

import math
import os
import re
import threading
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache

from rltui.formats.registry import installed
from rltui.host.squeue import Queue
from rltui.model import Run
from rltui.project import Worker
from rltui.runs.root import Root
from rltui.runs.snapshot import Options, Snapshot, Verdict
from rltui.runs.trainings import Trainings
from rltui.storage.store import Store
from rltui.threads import failure, spawn

PATIENCE = 10.0  # seconds after which a call to a local file system is taken to hang
_REMOTE_PATIENCE = 120.0  # their own time-outs come first
_LOOK = 2.0  # seconds between looks for a call that hangs
_PUBLISHING = "to bring the runs up to date"


class Watcher:
    """This machine and each other host have a worker, so one that is slow or lost never holds up another.

    `on_change` is called on one further thread, and only when something changed. While it runs, changes merge.
    """

    def __init__(
        self,
        paths: Sequence[str],
        options: Options,
        on_change: Callable[[Snapshot], None],
        *,
        once: bool = False,
        patient: bool = False,
        clock: Callable[[], float] = time.time,
        store: Store | None = None,
        wait_for_turn: Callable[[], None] = lambda: None,
    ) -> None:
        """A URL that cannot be served raises ValueError. `store` stands in for the local file system.

        With `once`, reading ends when all is read. With `patient`, it counts as loaded only when writers are known too.
        Each reading thread calls `wait_for_turn` before a slice of work, and so can be held back.
        """
        self._on_change, self._clock = on_change, clock
        self._trainings = Trainings()
        self._posted, self._stopped = threading.Event(), threading.Event()
        events = not os.environ.get("RLTUI_POLL")
        queue = Queue() if options.slurm else None
        hosts: dict[str, Store] = {}
        by_host: dict[Store | None, list[Root]] = {}
        for path in paths:
            root = Root(path, options, once, store, hosts)
            by_host.setdefault(root.store.unguarded if "://" in path else None, []).append(root)
        self.workers = [
            Worker(roots, self._posted.set, clock, events, once or patient, queue) for roots in by_host.values()
        ]
        self.paths = [path for worker in self.workers for path in worker.paths]
        for worker in self.workers:
            worker.wait_for_turn = wait_for_turn
        self._renamed: dict[str, tuple[Run, Run]] = {}
        self._last: Snapshot | None = None
        self._failed = False

    def start(self) -> None:
        for worker in self.workers:
            worker.start()
        spawn(self._publish, _PUBLISHING)

    def stop(self) -> None:
        self._stopped.set()
        self._posted.set()
        for worker in self.workers:
            worker.stop()

    def focus(self, key: str | None) -> None:
        """Read this run's files first."""
        for worker in self.workers:
            worker.focus = key

    def lag(self) -> float:
        """Seconds since the last moment up to which all changes have been read and posted. About one, when idle."""
        return time.monotonic() - min(worker.as_of for worker in self.workers)

    def has_unread(self) -> bool:
        """Whether some file is known to wait for its turn."""
        return any(worker.unread_since < math.inf for worker in self.workers)

    def check_paths(self) -> None:
        """Raise FileNotFoundError for a path that was not there at the last look."""
        for path in self.paths:
            if isinstance(path.error, FileNotFoundError | NotADirectoryError):
                raise FileNotFoundError(f"{path.root.given}: no such file or folder")

    def verdicts(self) -> tuple[Verdict, ...]:
        return tuple(
            sorted((v for worker in self.workers for v in worker.posted.verdicts), key=lambda v: natural(v.path))
        )

    def _publish(self) -> None:
        while not self._stopped.is_set():
            if posted := self._posted.wait(_LOOK):  # clearing after a time-out could lose a post
                self._posted.clear()
            for worker in self.workers:
                worker.give_up(PATIENCE if worker.local else _REMOTE_PATIENCE, self._clock())
            if posted and not self._stopped.is_set():
                self._hand_over()

    def _hand_over(self) -> None:
        """After a fault the last runs that were handed over stay, beside a message. The next change is tried anew."""
        try:
            if (snapshot := self._snapshot()) != self._last or self._failed:
                self._on_change(snapshot)
                self._last, self._failed = snapshot, False
        except Exception as error:
            self._failed, self._trainings, reason = True, Trainings(), failure(_PUBLISHING, error)
            runs = tuple(replace(run, unreachable=reason) for run in (self._last.runs if self._last else ()))
            self._on_change(Snapshot(runs, 1.0, (reason,)))

    def _snapshot(self) -> Snapshot:
        posts = [worker.posted for worker in self.workers]
        runs = {run.key: run for post in reversed(posts) for run in post.runs}.values()
        named = self._trainings.of(self._told_apart(list(runs)) if len(self.paths) > 1 else list(runs))
        faults = (fault for worker in self.workers for fault in worker.faults)
        return Snapshot(
            tuple(sorted(named, key=lambda run: natural(run.name))),
            sum(post.loaded for post in posts) / len(posts),
            (*installed()[1], *(problem for post in posts for problem in post.problems), *faults),
            self.verdicts() if not runs or self.paths[0].explain else (),
        )

    def _told_apart(self, runs: list[Run]) -> list[Run]:
        """Runs of one name under different roots go by their paths."""
        names, renamed = Counter(run.name for run in runs), {}
        for run in runs:
            if names[run.name] > 1:
                known = self._renamed.get(run.key)
                name = run.path if run.path.endswith(run.name) else f"{run.path}/{run.name.rpartition('/')[2]}"
                renamed[run.key] = known if known and known[0] is run else (run, replace(run, name=name))
        self._renamed = renamed
        return [renamed[run.key][1] if run.key in renamed else run for run in runs]


def read_once(
    paths: Sequence[str],
    options: Options,
    *,
    explain: bool = False,
    on_progress: Callable[[float], None] = lambda share: None,
    store: Store | None = None,
) -> Snapshot:
    """Read everything as it is now. A path that is not there raises FileNotFoundError; other faults are `problems`."""
    done: list[Snapshot] = []
    finished = threading.Event()

    def on_change(snapshot: Snapshot) -> None:
        if snapshot.loaded < 1:
            return on_progress(snapshot.loaded)
        done.append(snapshot)
        return finished.set()

    watcher = Watcher(paths, options, on_change, once=True, store=store)
    for path in watcher.paths:
        path.explain = explain
    watcher.start()
    try:
        finished.wait()
    finally:
        watcher.stop()
    watcher.check_paths()
    return done[0]


@lru_cache(maxsize=1 << 16)
def natural(name: str) -> tuple[str, ...]:
    """A sort key that puts `seed2` before `seed10`, and `lr0.0003` before `lr0.001`."""
    return re.sub(r"(?<!\d\.)(?<!\d)\d+", lambda digits: digits[0].zfill(20), name.lower()), name
