"""A file's bytes in order, and whether those already read are still the same."""

from __future__ import annotations

import re
import zlib
from collections.abc import Callable

import google_crc32c
import numpy as np

from rltui.model import limits
from rltui.storage.store import Store

_EDGE = 256  # bytes at each end of what was read that must stay the same
_LOCAL_EDGE = 4096  # where reads are cheap; a CSV's header has to fit, or shift the bytes at the other end
_CHECKED_WHOLE = 1 << 18  # a local file up to this size is compared in full at each change
_FETCHED_AGAIN = 4 * limits.MIB  # a remote file up to this size is compared in full when it goes quiet
_ZEROS = b"\0" * 16
_NOT_ZERO = re.compile(rb"[^\0]")
_HOLES = 16


class Stream:
    """Raw bytes. A rewrite in place shows at once at either end of what was read or in a hole, else in `compare`."""

    def __init__(self, store: Store, path: str) -> None:
        self._store, self._path = store, path
        self._edge = _LOCAL_EDGE if store.local else _EDGE
        self.offset = 0  # in the file
        self.position = 0  # in its content
        self.holes: list[int] = []  # NFS shows another machine's newest bytes as NULs for a while
        self._start = self._end = b""
        self._checksum = 0
        self._compared: tuple[int, int] | None = None  # how far `compare` has come, and the checksum up to there

    @property
    def checked_whole(self) -> bool:
        return self._store.local and self.offset <= _CHECKED_WHOLE

    @property
    def in_doubt(self) -> bool:
        return self._compared is not None

    def doubt(self) -> None:
        """The file has changed, which may have been more than an append."""
        affordable = self._store.local or self.offset <= _FETCHED_AGAIN
        self._compared = (0, 0) if self.offset and affordable and not self.checked_whole else None

    def compare(self, count: int) -> bool:
        """Read `count` more of the old bytes again. False once it is clear that they have changed."""
        at, checksum = self._compared or (0, 0)
        data = self._store.read(self._path, at, min(count, self.offset - at))
        at, checksum = at + len(data), google_crc32c.extend(checksum, data)
        self._compared = (at, checksum) if data and at < self.offset else None
        return self.in_doubt or (at, checksum) == (self.offset, self._checksum)

    def more(self, size: int) -> bool:
        return self.offset < size

    def read(self, count: int, size: int) -> bytes:
        """Up to `count` more bytes of a file of `size` bytes."""
        data = self._fetch(count, size)
        self.position += len(data)
        return data

    def checker(self) -> Callable[[], bool]:
        """A test, for later, of whether the bytes read until now are still there."""
        read, path, offset, checksum = self._store.read, self._path, self.offset, self._checksum
        if self.checked_whole:
            return lambda: not offset or google_crc32c.value(read(path, 0, offset)) == checksum
        known = ((0, self._start), (offset - len(self._end), self._end), *((at, _ZEROS) for at in self.holes))
        return lambda: all(read(path, at, len(data)) == data for at, data in known if data)

    def _fetch(self, count: int, size: int) -> bytes:
        count = min(count, size - self.offset)
        data = self._store.read(self._path, self.offset, count) if count > 0 else b""
        if count > 0 and not data:
            raise EOFError("the file has shrunk")
        at, found = data.find(_ZEROS) if _has_zero_word(data) else -1, 0
        while at >= 0 and found < _HOLES:
            self.holes, found = [*self.holes[1 - _HOLES :], self.offset + at], found + 1
            after = _NOT_ZERO.search(data, at)
            at = data.find(_ZEROS, after.start()) if after else -1
        self.offset += len(data)
        self._checksum = google_crc32c.extend(self._checksum, data)
        self._start += data[: self._edge - len(self._start)]
        self._end = (self._end + data[-self._edge :])[-self._edge :]
        return data


def _has_zero_word(data: bytes) -> bool:
    """Any hole has one. In binary logs, which are full of shorter runs of NULs, this is far quicker than `find`."""
    return not np.frombuffer(data, np.uint64, len(data) // 8).min(initial=1)


class GzipStream(Stream):
    def __init__(self, store: Store, path: str) -> None:
        super().__init__(store, path)
        self._inflater = zlib.decompressobj(wbits=31)
        self._packed = b""
        self._draining = False  # the last output filled its buffer, so there may be more without further input

    @property
    def cut_short(self) -> bool:
        return self.offset > 0 and not self._inflater.eof

    def more(self, size: int) -> bool:
        return bool(self._packed) or self._draining or super().more(size)

    def read(self, count: int, size: int) -> bytes:
        self._packed = self._packed or self._fetch(count, size)
        if self._inflater.eof and self._packed:  # `cat a.gz b.gz` is a gzip file too
            self._inflater = zlib.decompressobj(wbits=31)
        try:
            data = self._inflater.decompress(self._packed, count)
        except zlib.error as error:
            raise limits.LimitError(f"damaged gzip data ({error})") from None
        self._packed = self._inflater.unused_data if self._inflater.eof else self._inflater.unconsumed_tail
        self._draining = len(data) == count and not self._inflater.eof
        self.position += len(data)
        if self.position > limits.UNZIPPED:
            raise limits.LimitError(f"unpacks to more than the limit of {limits.UNZIPPED // limits.MIB:,} MiB")
        if self.position > max(limits.UNZIP_RATIO * (self.offset - len(self._packed)), 4 * limits.MIB):
            raise limits.LimitError(f"unpacks to more than the limit of {limits.UNZIP_RATIO} times its size")
        return data


def open_stream(store: Store, path: str) -> Stream:
    return GzipStream(store, path) if path.endswith(".gz") else Stream(store, path)
