"""Reading one item through a store, on the thread that asks for it."""

from __future__ import annotations

import posixpath
from collections.abc import Hashable, Iterator
from contextlib import contextmanager

from rltui.formats.media import RECORD_CODECS, loose
from rltui.formats.media.reach import too_many_bytes
from rltui.model import limits
from rltui.model.media import MediaContent, MediaError, MediaPlace
from rltui.model.secrets import masked_text
from rltui.sources.store import Store, real_path
from rltui.sources.stream import GzipStream

_PIECE = 2 * limits.MIB  # from another machine at once, so that the runs on the same connection stay live


class Fetcher:
    def __init__(self, store: Store) -> None:
        self._store = store

    def load(self, place: MediaPlace) -> MediaContent:
        with _faults():
            if place.key is None:
                content = loose.decode(place.path, _whole(self._store, place.path))
            else:
                content = RECORD_CODECS[place.key.codec](_Log(self._store, place.path), place.key, place.offset)
        return masked_text(content) if isinstance(content, str) else content

    def version(self, place: MediaPlace) -> Hashable:
        with _faults():
            return self._store.stat(place.path)


class _Log:
    """A decoder's reach: one log, and the files below its folder."""

    def __init__(self, store: Store, path: str) -> None:
        self._store, self._path = store, path

    def read(self, offset: int, size: int) -> bytes:
        if not self._path.endswith(".gz"):
            return _range(self._store, self._path, offset, size)
        stream, end, pieces = GzipStream(self._store, self._path), self._store.stat(self._path).size, []
        while stream.position < offset + size and stream.more(end):
            start, data = stream.position, stream.read(_PIECE, end)
            pieces.append(data[max(offset - start, 0) : offset + size - start])
        return b"".join(pieces)

    def beside(self, path: str, folder: str) -> bytes:
        home = posixpath.dirname(self._path)
        whole = posixpath.join(home, folder, path)
        plain = not path.startswith("/") and ".." not in path.split("/") and path.isprintable()
        if not plain or not real_path(self._store, whole).startswith(real_path(self._store, home).rstrip("/") + "/"):
            raise MediaError(f"not read: {path[: limits.NAME]} lies outside the run")
        return _whole(self._store, whole)


def _whole(store: Store, path: str) -> bytes:
    info = store.stat(path)
    if info.kind != "file":
        raise MediaError("not a regular file")
    if info.size > limits.MEDIA_BYTES:
        raise too_many_bytes()
    return _range(store, path, 0, info.size)


def _range(store: Store, path: str, offset: int, size: int) -> bytes:
    pieces: list[bytes] = []
    while size > 0:
        wanted = size if store.local else min(size, _PIECE)
        pieces.append(store.read(path, offset, wanted))
        offset, size = offset + wanted, size - wanted if len(pieces[-1]) == wanted else 0
    return b"".join(pieces)


@contextmanager
def _faults() -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise MediaError("its file is not there") from None
    except OSError as error:
        raise MediaError(f"cannot be read: {error.strerror or error}") from None
    except (limits.LimitError, EOFError) as error:
        raise MediaError(str(error)) from None
