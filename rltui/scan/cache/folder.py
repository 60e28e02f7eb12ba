"""The cache folder: one checksummed file an entry, under a cap on their total size."""

from __future__ import annotations

import hashlib
import os
import stat
import struct
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import reduce
from pathlib import Path

from google_crc32c import extend as crc32c

from rltui.model import Floats
from rltui.model.text import regex
from rltui.writing import replacing

_HEAD = struct.Struct("<4sI16s")  # the layout's name and version, the checksum of the content, the stamp's digest
_LAYOUT = b"rlt1"
_OURS = regex(r"[0-9a-f]{32}|\.draft-[0-9a-f]+")  # an entry, or one that a killed process was writing
_BLOCK = 4096  # bytes; the least that a file takes on disk
_BUFFER = 1 << 18  # bytes; most entries are then written with one call
_RECOUNT = 0.1  # of the cap; after writing so much the folder is measured anew, since other processes write too
_MARK_AFTER = 60.0  # seconds; an entry's time says when it was last used, to within this


def _digest(text: str) -> bytes:
    return hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=16).digest()


class CacheFolder:
    """An entry is found by its name, and counts only if its stamp is equal too. No fault of the disk is raised."""

    def __init__(self, path: Path, cap: int) -> None:
        self.path, self.cap = str(path), cap
        self.writers = 1  # this process and its helpers, which share the room
        self._lock = threading.Lock()
        self._began = time.time()
        self._used: set[str] = set()
        self._room = 0  # bytes that may be written before the folder is measured again
        self._closed = False  # it is unwritable, or full of what is in use

    def get(self, name: str, stamp: str) -> bytes | None:
        file = _digest(name).hex()
        try:
            descriptor = os.open(f"{self.path}/{file}", os.O_RDONLY | os.O_NONBLOCK | os.O_NOFOLLOW)
        except OSError:
            return None
        try:
            found = os.fstat(descriptor)
            if found.st_uid != os.geteuid() or not _HEAD.size <= found.st_size <= self.cap:
                return None
            layout, checksum, stamped = _HEAD.unpack(os.read(descriptor, _HEAD.size))
            if (layout, stamped) != (_LAYOUT, _digest(name + stamp)):
                return None
            content = os.read(descriptor, found.st_size - _HEAD.size)
            if crc32c(0, content) != checksum:
                return None
            self._used.add(file)
            if time.time() - found.st_mtime > _MARK_AFTER:
                with suppress(OSError):
                    os.utime(descriptor)
            return content
        except (OSError, struct.error):
            return None
        finally:
            os.close(descriptor)

    @property
    def takes_more(self) -> bool:
        return not self._closed

    def put(self, name: str, stamp: str, pieces: Sequence[bytes | Floats]) -> None:
        """The entry's content is the pieces, end to end. It appears whole or not at all."""
        file = _digest(name).hex()
        views = [memoryview(piece) if isinstance(piece, bytes) else piece.data for piece in pieces]
        size = _on_disk(_HEAD.size + sum(view.nbytes for view in views))
        try:
            if not self._reserve(size):
                return
            with replacing(Path(self.path, file)) as draft, draft.open("r+b", buffering=_BUFFER) as out:
                out.write(_HEAD.pack(_LAYOUT, reduce(crc32c, pieces, 0), _digest(name + stamp)))
                out.writelines(views)
            self._used.add(file)
        except OSError:
            self._room = 0  # the folder may have been deleted

    def _reserve(self, size: int) -> bool:
        with self._lock:
            if self._closed or size > self.cap:
                return False
            if size > self._room:
                self._closed = True  # and so it stays, if the folder cannot be made or listed
                wanted = max(size, int(_RECOUNT * self.cap) // self.writers)
                self._room = min(self._clear(wanted * self.writers) // self.writers, wanted)
                self._closed = self._room < _BLOCK or size > self._room < self.cap // 100
            if size > self._room:
                return False
            self._room -= size
            return True

    def _clear(self, wanted: int) -> int:
        """Delete the entries that were used longest ago until this many bytes are free. Returns how many are.

        Those in use stay. A folder of runs that is larger than the cap would otherwise push out its own first files,
        and find none of them the next time.
        """
        os.makedirs(self.path, mode=0o700, exist_ok=True)
        if stat.S_IMODE(os.stat(self.path).st_mode) & 0o077:
            os.chmod(self.path, 0o700)
        entries = []
        for file in filter(_OURS.fullmatch, os.listdir(self.path)):
            with suppress(FileNotFoundError):
                found = os.lstat(f"{self.path}/{file}")
                entries.append((found.st_mtime, file, _on_disk(found.st_size)))
        free = self.cap - sum(size for _, _, size in entries)
        for used_at, file, size in sorted(entries):
            in_use = file in self._used or used_at > self._began
            if free < (0 if in_use else wanted):
                with suppress(OSError):
                    os.unlink(f"{self.path}/{file}")
                    free += size
        return free


def _on_disk(size: int) -> int:
    return -(-size // _BLOCK) * _BLOCK
