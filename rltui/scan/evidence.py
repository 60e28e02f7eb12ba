"""The raw evidence by which a run's record finds its log: the first rows, here and where the log used to be."""

from __future__ import annotations

import posixpath
import struct
import threading
import zlib
from contextlib import closing, suppress
from dataclasses import replace
from urllib.parse import urlsplit

import google_crc32c

from rltui.model import limits
from rltui.model.record import Evidence
from rltui.scan.file_names import unrotated
from rltui.scan.stream import open_stream
from rltui.storage.guard import Guard, GuardedStore
from rltui.storage.store import Store

_ROWS = 500  # that are kept as evidence: more than the settings that a console prints before its first point
_BYTES = 1 << 18  # in which those rows are looked for
_PATIENCE = {True: 1.0, False: 10.0}  # seconds for one call, locally and not; the caller waits meanwhile


class FirstRows:
    """Digests of a log's first lines. A binary log has line ends among its bytes too, and those serve as well."""

    def __init__(self, path: str, document: bool = False) -> None:
        self.evidence = Evidence(document=document)
        self._is_table = unrotated(path).removesuffix(".gz").endswith(".csv")
        self._unended, self._size, self._checksum = b"", 0, 0

    def feed(self, data: bytes) -> None:
        if self.evidence.document:
            self._checksum = google_crc32c.extend(self._checksum, data)
            self.evidence = replace(self.evidence, rows=f"{self._checksum:08x}")
            return
        room, columns = _ROWS - len(self.evidence.rows) // 8, self.evidence.columns
        if not room or not (piece := data[: _BYTES - self._size]):
            return
        self._size += len(piece)
        text = self._unended + piece.replace(b"\r", b"\n")
        if self._is_table and not columns:
            header, ended, text = text.partition(b"\n")
            if not ended:
                self._unended = header
                return
            columns = header.count(b",") + 1
        # Without commas, a row is the same after Stable-Baselines3 has padded it for a new column.
        text = text.replace(b",", b"")
        digests: list[int] = []
        while len(digests) < room and b"\n" in text:
            *lines, text = text.lstrip(b"\n").split(b"\n", room - len(digests))
            digests += map(zlib.crc32, filter(None, lines))
        self._unended = text if len(digests) < room else b""
        rows = self.evidence.rows + struct.pack(f">{len(digests)}I", *digests).hex()
        self.evidence = Evidence(rows=rows, columns=columns)


class OldPlaces:
    """A look at where a log used to be, which tells a move from a copy. For any thread.

    That place may be on a dead mount. It is then waited for once, and fails at once until its call returns.
    """

    def __init__(self, store: Store, top: str, top_key: str) -> None:
        """The store has `top_key` at `top`. Other stores are not asked."""
        self._store, self._top, self._top_key = GuardedStore(store), top, top_key
        self._lock = threading.Lock()

    def evidence_at(self, place: str) -> Evidence:
        """Of a real path or URL. Raises OSError where there is none to be had."""
        outcome: Evidence | OSError = OSError("it could not be read")

        def look() -> None:
            nonlocal outcome
            try:
                outcome = self._read(place)
            except OSError as error:
                outcome = error

        with self._lock, closing(Guard(wake=lambda: None, report=lambda fault: None)) as guard:
            guard.finish(look, self._store, _PATIENCE[self._store.local])
        if isinstance(outcome, OSError):
            raise outcome
        return outcome

    def _read(self, path: str) -> Evidence:
        if urlsplit(path)[:2] != urlsplit(self._top_key)[:2]:
            raise OSError("on another machine")
        if not self._store.local:
            path = posixpath.normpath(posixpath.join(self._top, posixpath.relpath(path, self._top_key)))
        info, rows = self._store.stat(path), FirstRows(path)
        if info.kind != "file":
            raise IsADirectoryError(path)
        with suppress(limits.LimitError, EOFError):
            rows.feed(open_stream(self._store, path).read(_BYTES, info.size))
        return replace(rows.evidence, file=info.birth)
