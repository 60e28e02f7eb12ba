"""Recordings and other plain values as JSON and an array of floats, and back.

Values are packed by their type, and an object by whatever fields it has, so a new field needs nothing here. Unpacking
makes only the classes that the `Packing` was given: nothing in the bytes is imported or run.
"""

from __future__ import annotations

import dataclasses
import json
from collections.abc import Callable, Iterable
from contextlib import suppress
from enum import Enum
from functools import cache
from typing import Any, get_origin

import numpy as np
from google_crc32c import value as crc32c

from rltui.model import Column, Floats, Recording
from rltui.model.media import MediaIndex
from rltui.model.recording import LogTail
from rltui.scan.cache.folder import CacheFolder

_PLAIN = frozenset((type(None), bool, int, float, str))
_NUMPY = (np.float64, np.int64, np.bool_)
_WORD = 8  # bytes of a float, and of the length that comes first


class UnpackableError(ValueError):
    """It would not come back exactly as it is."""


class Packing:
    def __init__(self, classes: Iterable[object]) -> None:
        """Of `classes`, the dataclasses, named tuples and enums count."""
        self._classes: dict[str, Any] = {
            one.__name__: one
            for one in classes
            if isinstance(one, type)
            and not get_origin(one)  # on Python 3.10, `list[str]` passes for a class
            and (dataclasses.is_dataclass(one) or issubclass(one, tuple | Enum))
        }

    def keep(self, folder: CacheFolder, name: str, stamp: str, value: object) -> None:
        """Make it an entry, if it would come back exactly as it is."""
        if folder.takes_more:
            with suppress(ValueError, RecursionError):
                folder.put(name, stamp, self.pack(value))

    def fetch(self, folder: CacheFolder, name: str, stamp: str) -> Any:
        """None where there is no such entry."""
        try:
            content = folder.get(name, stamp)
            return None if content is None else self.unpack(content)
        except Exception:  # however it is damaged, the files themselves are still there
            return None

    def pack(self, value: object) -> list[bytes | Floats]:
        packer = _Packer(self._classes)
        text = json.dumps(packer.plain(value), separators=(",", ":"), check_circular=False).encode()
        text += b" " * (-len(text) % _WORD)
        return [len(text).to_bytes(_WORD, "little"), text, *packer.arrays]

    def unpack(self, content: bytes) -> Any:
        """Its arrays are read-only views of `content`."""
        end = _WORD + int.from_bytes(content[:_WORD], "little")
        floats = np.frombuffer(content, np.float64, offset=end)

        @cache
        def shared(start: int, size: int) -> Floats:
            return floats[start : start + size]

        def column(unit: str, size: int, step: int, time: int, value: int) -> Column:
            made = Column(unit)
            made.extend(shared(step, size), shared(time, size), floats[value : value + size])
            return made

        def index(size: int, steps: int, offsets: int) -> MediaIndex:
            return MediaIndex(floats[steps:][:size].tolist(), floats[offsets:][:size].astype(np.int64).tolist())

        makers = {**self._classes, **_MAKERS, "Column": column, "MediaIndex": index}

        def made(pairs: list[tuple[str, Any]]) -> Any:
            return makers[pairs[0][0]](*pairs[0][1])

        return json.loads(content[_WORD:end], object_pairs_hook=made)


def _recording(fields: dict[str, Any]) -> Recording:
    recording = Recording()
    vars(recording).update(fields)
    return recording


_MAKERS: dict[str, Callable[..., Any]] = {
    "dict": lambda keys, values: dict(zip(keys, values, strict=True)),
    "tuple": tuple,
    "LogTail": LogTail,
    **{kind.__name__: kind for kind in _NUMPY},
    "Recording": _recording,
}
_BLANK = vars(Recording())


class _Packer:
    """What JSON has no type for becomes an object with one key: the name of its maker, and the maker's arguments."""

    def __init__(self, classes: dict[str, Any]) -> None:
        self.arrays: list[Floats] = []
        self._classes = classes
        self._size = 0
        self._placed: dict[int, tuple[Floats, int]] = {}

    def plain(self, value: Any) -> Any:
        kind = type(value)
        if kind in _PLAIN:
            return value
        return list(map(self.plain, value)) if kind is list else {kind.__name__: self._arguments(value, kind)}

    def _arguments(self, value: Any, kind: type) -> list[Any]:
        if kind is Column:
            series = value.series()
            return [value.unit, value.size, *map(self._place, (series.step, series.time, series.value))]
        if kind is MediaIndex:
            return [len(value.steps), *(self._place(np.array(one, float)) for one in (value.steps, value.offsets))]
        return list(map(self.plain, self._parts(value, kind)))

    def _parts(self, value: Any, kind: type) -> Iterable[Any]:
        if kind is dict:
            return list(value), list(value.values())
        if kind is tuple or kind is LogTail:
            return (list(value),)
        if kind in _NUMPY:
            return (value.item(),)
        if kind is Recording:
            value.flush()
            return ({name: field for name, field in vars(value).items() if not _is_blank(name, field)},)
        if self._classes.get(kind.__name__) is not kind:
            raise UnpackableError(f"it holds a {kind.__name__}")
        if isinstance(value, tuple | Enum):
            return value if isinstance(value, tuple) else (value.value,)
        return (getattr(value, field.name) for field in dataclasses.fields(value))

    def _place(self, array: Floats) -> int:
        """Where the array begins among the floats. Metrics often have equal steps and times, which are kept once."""
        if array.dtype != np.float64:
            raise UnpackableError(f"it holds an array of {array.dtype}")
        array = np.ascontiguousarray(array)
        known, start = self._placed.get(key := crc32c(array), (None, 0))
        if known is not array and (known is None or known.tobytes() != array.tobytes()):
            self._placed[key] = _, start = array, self._size
            self.arrays.append(array)
            self._size += len(array)
        return start


def _is_blank(name: str, field: object) -> bool:
    blank = _BLANK.get(name, _BLANK)
    return field is blank or (type(field) is type(blank) and not blank and field == blank)
