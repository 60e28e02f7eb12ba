"""TFRecord framing: `u64 length | u32 checksum of it | data | u32 checksum of that`, with masked CRC-32C."""

from __future__ import annotations

import re
import struct
from collections.abc import Callable, Iterator
from functools import cache
from itertools import pairwise

import numpy as np
from google_crc32c import value as crc32c
from numpy.typing import NDArray

from rltui.formats.binary.framing import FEW_RECORDS, Found, Frames, PassedOver, Records, too_large
from rltui.formats.binary.spans import PADDING, Indices, Spans, windows
from rltui.model import limits

HEADER, FOOTER = 12, 4
LARGE = 1 << 18  # bytes; only media and graphs make records as large, and those are not worth holding
PEEK = 1 << 12  # bytes of a large record that tell what it holds
_MASK = 0xA282EAD8
_REARM = 0x641F6454  # after eight zeros, this takes the CRC register from 0 to its starting value
_ALL_ONES = 0xFFFFFFFF
_LENGTH_END = re.compile(rb"[^\0]\0\0\0\0")
_unpack_header = struct.Struct("<QI").unpack_from


def checksum(data: bytes) -> int:
    crc: int = crc32c(data)
    return ((crc >> 15 | crc << 17) + _MASK) & _ALL_ONES


def length_at(data: bytes, at: int) -> int | None:
    """The length in a whole header with a good checksum."""
    if at + HEADER > len(data):
        return None
    length, stored = _unpack_header(data, at)
    return length if checksum(data[at : at + 8]) == stored else None


def find_header(data: bytes, start: int) -> int | None:
    """The first good header of a record of 1 byte to 4 GiB. Such a length ends in at least four zeros."""
    for found in _LENGTH_END.finditer(data, start):
        for at in range(max(start, found.start() - 3), found.start() + 1):
            if length_at(data, at):
                return at
    return None


class TFRecords(Frames):
    """`unwanted(first bytes, length)` says whether a large record may be passed over unread."""

    def __init__(self, unwanted: Callable[[bytes, int], bool]) -> None:
        super().__init__()
        self._unwanted = unwanted
        self._skip = 0
        self._searching = False

    def cut(self, data: bytes, final: bool) -> Iterator[Found]:
        skipped = min(self._skip, len(data))
        self._skip -= skipped
        self.offset += skipped
        size = len(self.held) + len(data) - skipped
        padded = b"".join((self.held, data[skipped:], PADDING))
        places: list[Indices] = []
        for found in self._scan(padded, size, final):
            if isinstance(found, np.ndarray):
                places.append(found)
                continue
            yield from self._records(padded, places)
            places = []
            yield found
        yield from self._records(padded, places)
        self.offset += size - len(self.held)

    def _records(self, padded: bytes, places: list[Indices]) -> Iterator[Records]:
        if places:
            heads, ends = np.concatenate(places, axis=1)
            yield Records(Spans(padded, heads + HEADER, ends - FOOTER), heads + self.offset)

    def _scan(self, padded: bytes, size: int, final: bool) -> Iterator[Indices | PassedOver | str]:
        """Good records, as a row of their starts and one of their ends; unwanted records; and warnings."""
        data, at = padded[:size], 0
        chains = good_chains(padded, size)
        while at + HEADER <= size:
            if self._searching:
                header = find_header(data, at)
                if header is None:
                    at = size - HEADER + 1
                    break
                at, self._searching = header, False
            if at in chains and self.damage is None:
                yield chains[at]
                at = chains[at].item(-1)
                continue
            length = length_at(data, at)
            start = at + HEADER
            end = start + (length or 0)
            unwanted = False
            if length is not None and length > LARGE and (final or start + PEEK <= size):
                unwanted = start + PEEK <= size and self._unwanted(data[start : start + PEEK], length)
                if not unwanted and length > limits.RECORD:
                    yield too_large(self.offset + at)
                    at, self._searching = start, True  # the length may be a lie, so it is not used
                    continue
            if length is not None and not unwanted and end + FOOTER > size:
                if not final or find_header(data, start) is None:
                    break
            elif unwanted or (length is not None and _intact(data, start, end)):
                if self.damage is not None:
                    yield self.mend(self.offset + at)
                if unwanted:
                    yield PassedOver(self.offset + at, data[start : start + PEEK], end - start)
                else:
                    yield np.array([[at], [end + FOOTER]])
                at = end + FOOTER
                continue
            if self.damage is None:
                self.damage = self.offset + at
            at, self._searching = at + 1, True  # bytes may be missing, so the next record can begin anywhere
        self.held = data[at:]
        self._skip += max(0, at - size)


def _intact(data: bytes, start: int, end: int) -> bool:
    return checksum(data[start:end]) == int.from_bytes(data[end : end + FOOTER], "little")


def good_chains(padded: bytes, size: int) -> dict[int, Indices]:
    """Stretches of good records under 64 KiB, by their start: a row of the records' starts, and one of their ends.

    Following lengths from record to record would take a Python loop. Instead, find every place that looks like a
    short length, keep those whose checksum fits, and see which of them end where the next begins. Whatever this
    misses is left to the plain scan.
    """
    if size < FEW_RECORDS * 2 * HEADER:
        return {}
    # A short length ends in six zeros or more. They fill two whole pairs of bytes, behind one that is not zero.
    data, pairs = np.frombuffer(padded, np.uint8), np.frombuffer(padded, "<u2", size // 2 + 2)
    zero = pairs == 0
    heads = np.flatnonzero((zero[1:-1] & zero[2:]) > zero[:-2])
    heads = 2 * heads + (pairs.take(heads) > 0xFF)  # the last byte of the length that is not zero
    heads -= (data.take(heads + 7) != 0) & (heads > 0)  # it is the second, unless seven zeros follow
    low, high, stored = windows(padded, f"V{HEADER}")[heads].view("<u4").reshape(-1, 3).T
    ends = heads + low + (HEADER + FOOTER)
    good = (stored == _length_checksums().take(low, mode="clip")) & (low >> 16 | high == 0) & (ends <= size)
    places = np.array([heads[good], ends[good]])
    cuts = (np.flatnonzero(places[1, :-1] != places[0, 1:]) + 1).tolist()
    chains = (places[:, first:last] for first, last in pairwise([0, *cuts, None]))
    return {chain.item(0): chain for chain in chains if chain.shape[1] >= FEW_RECORDS and _all_intact(padded, *chain)}


def _all_intact(data: bytes, heads: Indices, ends: Indices) -> bool:
    """Check the data of adjoining records with one call.

    Feeding a CRC register its own content clears it. So each footer becomes the register that its checksum stands
    for, and each header becomes bytes that take a clear register to the starting value. If every record is intact,
    the register is clear at the very end.
    """
    base = int(heads[0])
    chain = bytearray(memoryview(data)[base : ends[-1] + HEADER])
    footers = ends - (base + FOOTER)
    rotated = windows(chain, "<u4")[footers] - np.uint32(_MASK)
    seams = np.zeros((len(footers), 4), "<u4")  # a footer and the next header
    seams[:, 0], seams[:, 3] = ~(rotated << np.uint32(15) | rotated >> np.uint32(17)), _REARM
    windows(chain, f"V{FOOTER + HEADER}")[footers] = seams.view(f"V{FOOTER + HEADER}")[:, 0]
    return bool(crc32c(np.frombuffer(chain, np.uint8)[HEADER:-HEADER]) == _ALL_ONES)


@cache
def _length_checksums() -> NDArray[np.uint32]:
    """Of every length under 64 KiB. A CRC is linear, so 512 give them all."""
    low, high = (np.array([crc32c(struct.pack("<Q", n << by)) for n in range(256)], np.uint32) for by in (0, 8))
    crc = (high[:, None] ^ low ^ low[0]).ravel()
    masked: NDArray[np.uint32] = (crc >> np.uint32(15) | crc << np.uint32(17)) + np.uint32(_MASK)
    return masked
