"""The one seam to the files: list, stat, read a range, ask if one is open. Nothing here can write."""

from __future__ import annotations

import ctypes
import os
import stat
import struct
from collections.abc import Hashable
from contextlib import suppress
from functools import lru_cache
from glob import glob
from typing import Literal, NamedTuple, Protocol, cast

_statx = getattr(ctypes.CDLL(None), "statx", None)
_AT_FDCWD, _STATX_BTIME = -100, 0x800


_KEPT = 2.0  # seconds for which one look at all processes serves every file of a store


class UnreachableError(OSError):
    """The machine or service does not answer, which says nothing about the files on it."""


class Info(NamedTuple):
    """Two equal infos mean that the file has not changed, if they are exact."""

    kind: Literal["file", "folder", "other"]
    size: int
    mtime: float
    identity: Hashable  # equal for all paths to one real file, and new when another file takes its place
    version: Hashable = None  # anything else that shows a change, such as ctime or an ETag
    exact: bool = True  # False where a rewrite can leave all of the above as it was
    birth: str = ""  # of a local file, "INODE:NANOSECONDS": a rename keeps it, and no later file has it. 0 is unknown.


class Entry(NamedTuple):
    name: str
    kind: Literal["file", "folder", "other"]  # of the target, for a link; a dangling link is "other"
    link: bool = False
    info: Info | None = None  # where the listing brings it along


class Store(Protocol):
    """Paths are absolute and slash-separated. Faults are OSErrors."""

    local: bool  # on this machine: reads are cheap, and events and writers can be seen
    folder_times: bool  # a folder's info changes when its entries do

    def list(self, path: str) -> list[Entry]: ...

    def stat(self, path: str) -> Info: ...

    def read(self, path: str, offset: int, size: int) -> bytes: ...


def real_path(store: Store, path: str) -> str:
    """With links followed. SSH knows a file by its real path, and S3 has no links."""
    if store.local:
        return os.path.realpath(path)
    identity = store.stat(path).identity
    real = identity[-1] if isinstance(identity, tuple) else None
    return real if isinstance(real, str) and real.startswith("/") else path


class LocalStore:
    local = True
    folder_times = True

    def list(self, path: str) -> list[Entry]:
        with os.scandir(path) as entries:
            return [Entry(entry.name, _entry_kind(entry), entry.is_symlink()) for entry in entries]

    def stat(self, path: str) -> Info:
        found = os.stat(path)
        kind: Literal["file", "folder", "other"]
        kind = "file" if stat.S_ISREG(found.st_mode) else "folder" if stat.S_ISDIR(found.st_mode) else "other"
        birth = f"{found.st_ino}:{_born_at(path, found)}" if kind == "file" else ""
        return Info(kind, found.st_size, found.st_mtime, (found.st_dev, found.st_ino), found.st_ctime_ns, birth=birth)

    def read(self, path: str, offset: int, size: int) -> bytes:
        # Opened anew each time: no descriptor is held, NFS revalidates on open, and a pipe put in the
        # file's place cannot block.
        descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
        try:
            return os.pread(descriptor, size, offset)
        finally:
            os.close(descriptor)


def _born_at(path: str, found: os.stat_result) -> int:
    """Python gives the time of birth on macOS, and on Linux only the C library does. Not all file systems keep it."""
    if _statx is None:
        return int(getattr(found, "st_birthtime", 0) * 1e9)
    answer = ctypes.create_string_buffer(256)
    _statx(_AT_FDCWD, os.fsencode(path), 0, _STATX_BTIME, answer)
    filled, seconds, nanoseconds = struct.unpack_from("=I76xqI", answer)
    return int(seconds * 10**9 + nanoseconds) if filled & _STATX_BTIME else 0


def _entry_kind(entry: os.DirEntry[str]) -> Literal["file", "folder", "other"]:
    try:
        return "folder" if entry.is_dir() else "file" if entry.is_file() else "other"
    except OSError:  # a link that leads back to itself
        return "other"


class LoginError(PermissionError, UnreachableError):
    """A host key or credentials were refused. That says nothing of the files, so what was read of them stays."""


def being_written(store: Store, path: str, now: float) -> bool:
    return store.local and os.path.realpath(path) in _open_for_writing(cast(Hashable, store), now // _KEPT)


@lru_cache(maxsize=1)
def _open_for_writing(store: Hashable, period: float) -> frozenset[str]:
    """The arguments only say when to look again. No link is followed, since it may lead to a dead mount."""
    paths = set()
    for link in glob("/proc/[0-9]*/fd/*"):
        with suppress(OSError):
            if os.lstat(link).st_mode & stat.S_IWUSR:  # a descriptor's link has the mode that it was opened with
                paths.add(os.readlink(link))
    return frozenset(paths)
