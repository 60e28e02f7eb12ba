"""Protocol Buffers' wire format, with no schema: one message at a time, or many in step."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rltui.formats.binary.spans import Indices, Spans

VARINT, FIXED64, BYTES, FIXED32 = 0, 1, 2, 5
MOST_FIELDS = 500_000  # in a message and all inside it; an event with 10,000 tensors has 80,000
_LONGEST_FAST_VARINT = 9  # bytes; a tenth is needed only by negative numbers


class WireError(ValueError):
    """Bytes that are no message."""


def key(number: int, wire: int = BYTES) -> int:
    return number << 3 | wire


def varint(data: bytes, at: int) -> tuple[int, int]:
    """The unsigned number at a place, and the place after it."""
    value = 0
    for index, byte in enumerate(data[at : at + 10]):
        value |= (byte & 0x7F) << 7 * index
        if byte < 0x80:
            return value & (1 << 64) - 1, at + index + 1
    raise WireError("a number has no end")


def signed(value: int) -> int:
    return value - (value >> 63 << 64)


class Message:
    """The fields of `data[start:end]`. A missing field reads as its default; of several, the last counts.

    With `cut`, `data` may stop before `end`: the fields that begin in it are listed.
    """

    __slots__ = ("_allowance", "cut", "data", "places")

    def __init__(
        self,
        data: bytes,
        start: int = 0,
        end: int | None = None,
        cut: bool = False,
        allowance: Iterator[int] | None = None,
    ) -> None:
        self.data, self.cut = data, cut
        self._allowance = allowance = allowance or iter(range(MOST_FIELDS))
        self.places: dict[int, list[tuple[int, int]]] = {}
        end = len(data) if end is None else end
        at, stop = start, min(end, len(data))
        while at < stop:
            if next(allowance, None) is None:
                raise WireError(f"more than the limit of {MOST_FIELDS:,} fields")
            field, at = (data[at], at + 1) if data[at] < 0x80 else varint(data, at)
            wire = field & 7
            if wire == BYTES:
                size, at = (data[at], at + 1) if at < stop and data[at] < 0x80 else varint(data, at)
            elif wire == VARINT:
                size = varint(data, at)[1] - at
            elif wire in (FIXED64, FIXED32):
                size = 8 if wire == FIXED64 else 4
            else:
                raise WireError("a field of an unknown type")
            self.places.setdefault(field, []).append((at, at + size))
            at += size
        if at > end:
            raise WireError("a field is longer than its message")

    def place(self, number: int, wire: int = BYTES) -> tuple[int, int] | None:
        found = self.places.get(number << 3 | wire)
        return found[-1] if found else None

    def integer(self, number: int) -> int:
        place = self.place(number, VARINT)
        return signed(varint(self.data, place[0])[0]) if place else 0

    def double(self, number: int) -> float | None:
        place = self.place(number, FIXED64)
        return struct.unpack_from("<d", self.data, place[0])[0] if place else None

    def raw(self, number: int) -> bytes:
        start, end = self.place(number) or (0, 0)
        return self.data[start:end]

    def text(self, number: int) -> str:
        return self.raw(number).decode(errors="replace")

    def texts(self, number: int) -> list[str]:
        return [self.data[start:end].decode(errors="replace") for start, end in self.places.get(key(number), ())]

    def child(self, number: int) -> Message:
        start, end = self.place(number) or (0, 0)
        return Message(self.data, start, end, self.cut, self._allowance)

    def children(self, number: int) -> list[Message]:
        return [
            Message(self.data, start, end, self.cut, self._allowance) for start, end in self.places.get(key(number), ())
        ]


def varints(data: NDArray[np.uint8], at: Indices) -> tuple[Indices, Indices]:
    """As `varint`, for many places. The value is -1 where the number is too long."""
    byte = data.take(at)
    value, after = (byte & 0x7F).astype(np.intp), at + 1
    more = byte > 0x7F
    for index in range(1, _LONGEST_FAST_VARINT):
        if not more.any():
            return value, after
        byte = data.take(after) * more
        value |= (byte & 0x7F).astype(np.intp) << 7 * index
        after += more
        more = byte > 0x7F
    value[more] = -1
    return value, after


class Fields(NamedTuple):
    """The fields of many messages, in the order of the bytes."""

    owner: Indices  # the index of each field's message
    key: Indices
    spans: Spans
    odd: Indices  # the messages that could not be read to their end


def walk(messages: Spans, most: int = 64) -> Fields:
    """Read the first field of every message at once, then every second field, and so on, `most` times at most."""
    data = np.frombuffer(messages.data, np.uint8)
    owner = np.flatnonzero(messages.starts < messages.ends)
    at, end = messages.starts[owner], messages.ends[owner]
    rounds, odd = [(owner[:0],) * 4], [owner[:0]]
    while len(owner) and len(rounds) <= most:
        field, start = varints(data, at)
        number, after = varints(data, start)
        wire = field & 7
        sized = wire == BYTES
        kinds = [sized, wire == VARINT, wire == FIXED64, wire == FIXED32]
        at = np.select(kinds, [after + number, after, start + 8, start + 4], -1)
        start = np.where(sized, after, start)
        good = ((number >= 0) | (wire & 1 == 1)) & (field >= 0) & (start <= at) & (at <= end)
        odd.append(owner[~good])
        rounds.append((owner[good], field[good], start[good], at[good]))
        more = good & (at < end)
        owner, at, end = owner[more], at[more], end[more]
    odd.append(owner)
    owners, keys, starts, ends = (np.concatenate(column) for column in zip(*rounds, strict=True))
    order = starts.argsort(kind="stable")
    return Fields(owners[order], keys[order], Spans(messages.data, starts[order], ends[order]), np.concatenate(odd))
