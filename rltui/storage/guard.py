"""A store whose calls may hang, as on a dead mount, without taking the other runs with them."""

from __future__ import annotations

import posixpath
import threading
from collections.abc import Callable
from typing import TypeVar

from rltui.storage.store import Entry, Info, Store, UnreachableError

T = TypeVar("T")
_MAX_HUNG = 4  # calls; with this many the whole store is taken to be dead, so that threads do not pile up


class Abandoned(BaseException):
    """Ends a thread whose call came back after another took over its work."""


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
