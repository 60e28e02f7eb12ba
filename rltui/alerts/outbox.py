"""Messages that are not delivered yet, a file each, so that they outlast rltui however it ends.

A file is written before the first try and removed after the one that succeeds. Whoever sends it holds a lock on it,
which the system frees when that process dies. So a file that can be locked is nobody's, and is sent by who finds it.
"""

from __future__ import annotations

import fcntl
import json
import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rltui.userdata.record_store import DAMAGED, RecordStore
from rltui.writing import put

VERSION = 1
_TYPES = {"event": str, "run": str, "path": str, "message": str, "time": float}
_UNREADABLE = (OSError, ValueError, KeyError, TypeError, RecursionError)

Line = dict[str, Any]  # an event, as `alert` prints it
Key = tuple[str, str, float]  # its kind, message and time


@dataclass(frozen=True)
class Letter:
    """One event, or many of one kind."""

    lines: Sequence[Line]
    path: Path | None = None  # None where it could not be stored
    lock: int | None = None  # the descriptor that holds it

    def remove(self) -> None:
        if self.path:
            with suppress(OSError):
                self.path.unlink()

    def close(self) -> None:
        if self.lock is not None:
            with suppress(OSError):  # closing would not free it while something that a command started lives
                fcntl.flock(self.lock, fcntl.LOCK_UN)
            os.close(self.lock)


class Outbox:
    """Of one command or address, whatever the paths and flags with which it is used."""

    def __init__(self, audience: str, complain: Callable[[str], None]) -> None:
        self._audience, self._complain = audience, complain
        self._began = time.time_ns()
        self._tried: set[Path] = set()

    def add(self, lines: Sequence[Line]) -> Letter | None:
        """None if another rltui has already taken it to send."""
        path = _folder() / f"{self._audience}-{time.time_ns():020d}-{os.urandom(4).hex()}.json"
        try:
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            put(path, json.dumps({"version": VERSION, "lines": lines}), durable=True)
        except OSError as error:
            self._complain(f"cannot keep messages in {path.parent}: {error.strerror}; one that fails will be lost")
            return Letter(lines)
        return self._take(path, without_lock=True)

    def abandoned(self) -> Iterator[Letter]:
        """Those that nobody is sending, oldest first, each once. Without locks, only those from before this start."""
        for path in sorted(set(_folder().glob(f"{self._audience}-*.json")) - self._tried):
            if letter := self._take(path, without_lock=path.name < f"{self._audience}-{self._began:020d}"):
                yield letter

    def _take(self, path: Path, without_lock: bool) -> Letter | None:
        try:
            lock = os.open(path, os.O_RDWR)
        except OSError:  # delivered this moment
            return None
        if took_lock(lock, without_lock):
            self._tried.add(path)
            try:
                return Letter(_read(path), path, lock)
            except FileNotFoundError:
                pass
            except _UNREADABLE:
                with suppress(OSError):
                    self._complain(f"a message that cannot be read was set aside as {path.rename(f'{path}{DAMAGED}')}")
        os.close(lock)
        return None


def undelivered() -> set[Key]:
    """The events that some command or address is still owed."""
    keys: set[Key] = set()
    for path in _folder().glob("*.json"):
        with suppress(*_UNREADABLE):
            keys.update((line["event"], line["message"], line["time"]) for line in _read(path))
    return keys


def _folder() -> Path:
    return RecordStore().path.with_name("outbox")


def took_lock(descriptor: int, without_lock: bool) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    except OSError:  # some NFS has no locks
        return without_lock
    return True


def _read(path: Path) -> list[Line]:
    stored = json.loads(path.read_bytes())
    if stored["version"] != VERSION or not stored["lines"]:
        raise ValueError
    return [{key: kind(line[key]) for key, kind in _TYPES.items()} for line in stored["lines"]]
