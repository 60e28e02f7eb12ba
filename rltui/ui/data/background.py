"""Slow work that a page asks for while it draws, done off the interface's thread."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from rltui.model import MediaError
from rltui.threads import failure, spawn

T = TypeVar("T")
BRIEF = 0.03  # seconds for which a frame waits for work that it has just asked for, so that quick work never flickers
_FORGOTTEN = 3.0  # seconds without being asked for; a page in view is drawn every second


@dataclass(frozen=True)
class Done(Generic[T]):
    key: object
    value: T | None = None
    fault: str = ""  # why there is no value


@dataclass
class _Slot:
    key: object = None
    waiting: Callable[[], Any] | None = None
    done: Done[Any] | None = None
    asked_at: float = 0.0
    idle: threading.Event = field(default_factory=threading.Event)


class BackgroundWork:
    """Each slot does one piece of work at a time, and then only the newest that was asked for: nothing queues up."""

    def __init__(self, wake: Callable[[], None], patience: float | None = BRIEF) -> None:
        """`wake` is called from another thread when work is done. With no `patience`, `get` waits for it."""
        self._wake, self._patience = wake, patience
        self._slots: dict[Hashable, _Slot] = {}
        self._lock = threading.Lock()

    def get(self, name: Hashable, key: object, work: Callable[[], T], *, wait: bool = True) -> Done[T] | None:
        """The slot's last result, which is that of an earlier key until the work for this one is done."""
        with self._lock:
            slot, start = self._slots.get(name), False
            if slot is None:
                slot, start = self._slots.setdefault(name, _Slot()), True
            slot.asked_at = time.monotonic()
            if not start and slot.key == key:
                return slot.done
            slot.key, slot.waiting = key, work
            if start := start or slot.idle.is_set():
                slot.idle.clear()
                spawn(self._work, "to work for a page", slot)
        if self._patience is None or (wait and start):
            slot.idle.wait(self._patience)
        return slot.done

    def now(self, name: Hashable, key: object, work: Callable[[], T]) -> Done[T] | None:
        """The result for this key, or None until it is there."""
        done = self.get(name, key, work)
        return done if done and done.key == key else None

    def busy(self, name: Hashable) -> bool:
        return name in self._slots and not self._slots[name].idle.is_set()

    def wanted(self, name: Hashable, key: object) -> bool:
        """For long work to ask between its steps."""
        slot = self._slots.get(name)
        return slot is not None and slot.key == key and time.monotonic() - slot.asked_at < _FORGOTTEN

    def drop(self, name: Hashable) -> None:
        with self._lock:
            self._slots.pop(name, None)

    def _work(self, slot: _Slot) -> None:
        while True:
            with self._lock:
                key, work, slot.waiting = slot.key, slot.waiting, None
                if work is None:
                    slot.idle.set()
                    break
            try:
                slot.done = Done(key, work())
            except MediaError as error:
                slot.done = Done(key, fault=str(error))
            except Exception as error:  # one item must not cost the interface
                slot.done = Done(key, fault=failure("on it", error))
        self._wake()
