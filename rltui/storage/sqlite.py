"""Asking an SQLite file that a training writes to, without a lock on it and without a file beside it.

A reader's lock makes the trainer wait, and opening a database in WAL mode creates `-wal` and `-shm` files. So a local
file that holds all its data is opened as immutable, and an answer counts only if the file did not change meanwhile.
In every other case (rows in the WAL, a transaction left open, another machine) SQLite gets a private copy.
The copy holds the tracker's secrets unmasked, so it has a name only until SQLite has opened it.
"""

from __future__ import annotations

import os
import shutil
import sqlite3
import subprocess
import tempfile
import time
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, NamedTuple

from rltui.formats.database import Rows, Schema
from rltui.model import limits
from rltui.storage.store import Info, Store, real_path

MAGIC = b"SQLite format 3\0"
_SIDES = ("-wal", "-journal")
_HEADER = 100  # bytes of a database, with its change counter
_SIDE_HEADER = 32  # bytes of a WAL or a journal, with the random numbers that change when it starts over
_TRIES, _PAUSE = 8, 0.003  # at a file that is being written, and the seconds between: about one small transaction
_PIECE = 4 * limits.MIB


class BusyError(Exception):
    """It changed each time it was read."""


class State(NamedTuple):
    """Equal states mean that nothing was written."""

    info: Info
    header: bytes
    sides: tuple[tuple[str, Info], ...]  # the side files that hold anything
    path: str  # with links followed, since the side files lie beside the real file

    @property
    def size(self) -> int:
        return self.info.size + sum(info.size for _, info in self.sides)

    @property
    def written_at(self) -> float:
        """A writer in WAL mode may leave the file's own time as it is."""
        return max([self.info.mtime, *(info.mtime for _, info in self.sides)])


class SqliteFile:
    def __init__(self, store: Store, path: str) -> None:
        self._store, self._path = store, path
        self.copied_bytes = 0  # for the caller to clear
        self.torn = False  # an answer came from a copy that changed while it was made; for the caller to clear
        self._fetched: IO[bytes] | None = None  # the main file from another machine, kept with no name
        self._fetched_as: object = None
        self._opened: tuple[sqlite3.Connection, State | None] | None = None  # with the file's state, if opened in place

    @property
    def is_open(self) -> bool:
        return self._opened is not None

    def state(self) -> State:
        sides, path = [], real_path(self._store, self._path)
        for side in _SIDES:
            with suppress(FileNotFoundError):
                if (info := self._store.stat(path + side)).size:
                    sides.append((side, info))
        return State(self._store.stat(path), self._store.read(path, 0, _HEADER), tuple(sides), path)

    def schema(self) -> Schema:
        tables: dict[str, set[str]] = {}
        # Only ordinary tables: asking about a view or a virtual table would run what the file defines.
        sql = "SELECT m.name, c.name FROM sqlite_master m, pragma_table_info(m.name) c WHERE m.rootpage"
        for table, column in self.query(sql):
            tables.setdefault(table, set()).add(column)
        return {table: frozenset(columns) for table, columns in tables.items()}

    def query(self, sql: str, *parameters: Any) -> Rows:
        for _ in range(_TRIES):
            if self._opened is None:
                now = self.state() if self._store.local else None
                if now is None or "-wal" in dict(now.sides):  # only a copy will do
                    break
                if now.sides:  # a transaction is under way
                    time.sleep(_PAUSE)
                    continue
                self._opened = _connect(Path(self._path).as_uri() + "?immutable=1"), now
            connection, state = self._opened
            try:
                rows = connection.execute(sql, parameters).fetchall()
            except sqlite3.Error:
                if state is None or self._unchanged(state):
                    raise
            else:
                if state is None or self._unchanged(state):
                    return rows
            self.close()
        self._open_copy()
        return self.query(sql, *parameters)

    def close(self) -> None:
        """Nothing stays open between polls, and the next query sees what was written since."""
        if self._opened:
            self._opened[0].close()
            self._opened = None

    def _unchanged(self, state: State) -> bool:
        """A transaction may have begun, so long as it has not yet touched the file itself."""
        return self.state()[:2] == state[:2]

    def _open_copy(self) -> None:
        state = self.state()
        if state.size > limits.DATABASE_COPY:
            most = limits.DATABASE_COPY // limits.MIB
            raise limits.LimitError(f"it must be copied to be read, and is larger than the limit of {most} MiB")
        with _private_folder() as folder:
            copy = os.path.join(folder, "copy.db")
            whole = self._copy(copy, state)
            connection = _connect(Path(copy).as_uri())
            try:
                connection.execute("PRAGMA locking_mode = EXCLUSIVE")  # it then looks for no file by name again
                connection.execute("PRAGMA schema_version")  # the first read takes in the side files
                if not whole and connection.execute("PRAGMA quick_check(1)").fetchall() != [("ok",)]:
                    raise sqlite3.DatabaseError
            except sqlite3.Error:
                connection.close()
                if whole:
                    raise
                raise BusyError from None
        self._opened, self.torn = (connection, None), self.torn or not whole

    def _copy(self, copy: str, state: State) -> bool:
        """True if the copy is one committed state of the database."""
        sides = [side for side, _ in state.sides]
        try:
            headers = self._headers(state.path, sides)
            self._copy_main(copy, state, headers)
            for side in sides:
                with open(copy + side, "wb") as file:
                    self._fetch(state.path + side, file)
            if headers != self._headers(state.path, sides):
                return False
        except FileNotFoundError:  # the writer has just closed it, or committed
            return False
        # A checkpoint writes only pages that the WAL holds too, until the WAL starts over and gets another header.
        return sides == ["-wal"] or self._unchanged(state)

    def _headers(self, path: str, sides: list[str]) -> list[bytes]:
        return [self._store.read(path + side, 0, _SIDE_HEADER) for side in sides]

    def _copy_main(self, copy: str, state: State, headers: list[bytes]) -> None:
        """Between checkpoints only the WAL grows, so the main file of another machine need not be fetched again."""
        with open(copy, "wb") as file:
            if self._store.local:
                return self._fetch(state.path, file)
            if self._fetched is None:
                self._fetched = tempfile.TemporaryFile()  # noqa: SIM115 - lives as long as this object
                weakref.finalize(self, self._fetched.close)
            if self._fetched_as != (version := (state.info, state.header, headers)):
                self._fetched_as = None
                self._fetched.seek(0)
                self._fetched.truncate()
                self._fetch(state.path, self._fetched)
                self._fetched_as = version if self._unchanged(state) else None
            self._fetched.seek(0)
            return shutil.copyfileobj(self._fetched, file)

    def _fetch(self, path: str, file: IO[bytes]) -> None:
        size = self._store.stat(path).size
        while file.tell() < size and (piece := self._store.read(path, file.tell(), min(_PIECE, size - file.tell()))):
            self.copied_bytes += file.write(piece)


@contextmanager
def _private_folder() -> Iterator[str]:
    """A shell removes it when its input closes, and so also if rltui is killed outright."""
    folder = tempfile.mkdtemp(prefix="rltui-")
    remover = ["/bin/sh", "-c", 'read -r _; command -p rm -rf "$0"', folder]
    with subprocess.Popen(remover, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL, start_new_session=True):
        yield folder


def _connect(uri: str) -> sqlite3.Connection:
    connection = sqlite3.connect(uri, uri=True, check_same_thread=False)  # a hung thread's work passes to another
    connection.execute("PRAGMA trusted_schema = OFF")
    return connection
