"""Finding and following the project's file, which may lie above the folder that is scanned."""

from __future__ import annotations

import math
import posixpath

from rltui.storage.guard import HungError
from rltui.storage.store import Info, Store, UnreachableError
from rltui.userdata.project_file import LARGEST, NAME, ProjectFile, parse

_SOON, _SELDOM = 2.0, 20.0  # seconds between looks, each of which costs a call for every folder on the way up


class NearestFile:
    def __init__(self, store: Store, top: str, host: str = "") -> None:
        """`host` is what a URL has before its path."""
        self.folder = top  # that holds the file; `top` while there is none
        self.content = ProjectFile()
        self.due_at = -math.inf
        self._store, self._top, self._host = store, top, host
        self._read: tuple[str, bytes] | None = None

    def below(self, path: str) -> str:
        return path.removeprefix(self.folder).lstrip("/")

    def look(self, now: float, one_of_many: bool) -> bool:
        """True if it now says something else."""
        if now < self.due_at:
            return False
        before = self.folder, self.content
        self._take_in()
        self.due_at = now + (_SOON if self._store.local and not one_of_many else _SELDOM)
        return (self.folder, self.content) != before

    def _take_in(self) -> None:
        folder = self._top
        while not self._found_in(folder):
            if folder == posixpath.dirname(folder):
                self.folder, self.content, self._read = self._top, ProjectFile(), None
                return
            folder = posixpath.dirname(folder)

    def _found_in(self, folder: str) -> bool:
        path = posixpath.join(folder, NAME)
        try:
            if (info := self._info(path)) is None:
                return False
            data = self._store.read(path, 0, LARGEST) if info.kind == "file" and 0 < info.size <= LARGEST else b""
        except OSError as error:
            if isinstance(error, UnreachableError) and not isinstance(error, HungError):
                raise
            self._fail(path, error.strerror or str(error))  # what was last read of it stays
            return True
        if info.kind != "file" or info.size > LARGEST:
            self.content = ProjectFile()
            self._fail(path, f"left out: it must be a regular file of {LARGEST:,} bytes at most")
        elif (path, data) != self._read:
            self.folder, self.content, self._read = folder, parse(data, self._host + path), (path, data)
        return True

    def _info(self, path: str) -> Info | None:
        """None where there is none. A folder on the way up may also be closed to the user."""
        try:
            return self._store.stat(path)
        except (FileNotFoundError, NotADirectoryError, PermissionError) as error:
            if isinstance(error, UnreachableError):
                raise
            return None

    def _fail(self, path: str, reason: str) -> None:
        self.content, self._read = ProjectFile(self.content.tables, (f"{self._host}{path}: {reason}",)), None
