"""Calls to a store may hang, as on a dead mount. They must not take the other runs with them."""

from __future__ import annotations

import posixpath
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from rltui.storage.store import Entry, Info, Store, UnreachableError
from rltui.threads import Report, Worker, reporting

T = TypeVar("T")
_JOB = "to read the files"
_SLOW = 0.1  # seconds; a healthy disk or mount answers one call well within this
_MAX_HUNG = 4  # calls; with this many the whole store is taken to be dead, so that threads do not pile up


class Abandoned(BaseException):
    """Ends a piece of work whose call came back after it was given up."""


class GuardedStore:
    """No call can be interrupted. So its thread is given up instead, and the place avoided until it returns."""

    def __init__(self, store: Store) -> None:
        self.local, self.folder_times = store.local, store.folder_times
        self.unguarded = store
        self._lock = threading.Lock()
        self.call: tuple[int, str] | None = None  # the one under way: its thread and place
        self._noticed: tuple[object, float] = (None, 0.0)  # the call that `give_up` last saw, and since when
        self._hung: dict[int, str] = {}

    def list(self, path: str) -> list[Entry]:
        return self._guarded(path, lambda: self.unguarded.list(path))

    def stat(self, path: str) -> Info:
        return self._guarded(path, lambda: self.unguarded.stat(path))

    def read(self, path: str, offset: int, size: int) -> bytes:
        return self._guarded(path, lambda: self.unguarded.read(path, offset, size))

    def give_up(self, patience: float, now: float) -> bool:
        """Abandon the thread whose call was already under way at a look this long ago. True if there was one.

        The time before the first look does not count, so a call that Ctrl-Z caught is not taken to hang.
        """
        with self._lock:
            if (call := self.call) is not self._noticed[0]:
                self._noticed = call, now
            if call is None or now - self._noticed[1] < patience:
                return False
            thread, place = call
            siblings = any(posixpath.dirname(hung) == posixpath.dirname(place) for hung in self._hung.values())
            self._hung[thread], self.call = posixpath.dirname(place) if siblings else place, None
            return True

    def _guarded(self, path: str, call: Callable[[], T]) -> T:
        hung = list(self._hung.values())
        if hung and (len(hung) >= _MAX_HUNG or any(f"{path}/".startswith(f"{place}/") for place in hung)):
            raise HungError("the file system does not answer")
        thread = threading.get_ident()
        self.call = (thread, path)
        try:
            return call()
        finally:
            with self._lock:
                if self._hung.pop(thread, None) is not None:
                    raise Abandoned
                self.call = None


class HungError(UnreachableError):
    """One place does not answer; the rest of the store may."""


class Guard:
    """Does work on a thread of its own while the caller waits, so that the caller is never the one that hangs.

    A further thread is started only while all others are stuck.
    """

    def __init__(self, wake: Callable[[], None], report: Report) -> None:
        """`wake` is called when work ends that the caller no longer waits for."""
        self._wake, self._report = wake, report
        self._workers: list[Worker] = []

    def run(self, work: Callable[[], None], store: GuardedStore) -> threading.Event:
        """Wait for work on this store, unless it is remote or a call is slow. The event is set at its end."""
        ended, left = threading.Event(), threading.Event()

        def attempt() -> None:
            with suppress(Abandoned):
                work()

        def done() -> None:
            ended.set()
            if left.is_set():
                self._wake()

        self._idle_worker().start(reporting(attempt, _JOB, self._report), done)
        # The more are stuck, the shorter the wait, or hundreds of paths on one dead mount would add up.
        wait, before = _SLOW / len(self._workers), None
        while store.local and not ended.wait(wait):
            if (call := store.call) is not None and call is before:
                break
            before = call
        if not ended.is_set():
            left.set()
        return ended

    def finish(self, work: Callable[[], None], store: GuardedStore, patience: float) -> None:
        """Wait for the work to end. After a call that hangs it begins again, and that call then fails at once."""
        ended = self.run(work, store)
        while not ended.wait(_SLOW):
            if store.give_up(patience, time.monotonic()):
                ended = self.run(work, store)

    def close(self) -> None:
        while self._workers:
            self._workers.pop().close()

    def _idle_worker(self) -> Worker:
        idle = [worker for worker in self._workers if worker.is_idle()]
        for spare in idle[1:]:
            self._workers.remove(spare)
            spare.close()
        if idle:
            return idle[0]
        self._workers.append(Worker(_JOB, self._report))
        return self._workers[-1]
