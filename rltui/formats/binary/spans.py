"""Many stretches of one buffer, and the points read from them, handled together with no Python object for each."""

from __future__ import annotations

from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rltui.model.series import Floats

Indices = NDArray[np.intp]

WIDEST = 128  # bytes of a span that decide its group; metric names are rarely half as long
PADDING = bytes(WIDEST)
_INDEX_BITS = np.uint64((1 << 24) - 1)  # more spans than a batch has bytes
_KEEP_FIRST = (np.tri(WIDEST + 1, WIDEST, -1, dtype=np.uint8) * np.uint8(255)).view(np.uint64)
_MIXERS = np.cumprod(np.full(WIDEST // 8 + 1, 0x9E3779B97F4A7C15, np.uint64))


# glibc gives freed memory back to the system unless it has seen a larger block freed, and fetching it again for
# each batch adds a quarter to a cold read. This block is never touched, so it costs nothing.
np.empty(8 << 20, np.uint8)


class Spans(NamedTuple):
    """`data` goes on for at least WIDEST bytes after every span, so a fixed width can be read from any."""

    data: bytes
    starts: Indices
    ends: Indices

    def pick(self, which: NDArray[Any]) -> Spans:
        return Spans(self.data, self.starts[which], self.ends[which])

    def item(self, index: int) -> bytes:
        return self.data[self.starts[index] : self.ends[index]]


def joined(pieces: list[bytes]) -> Spans:
    lengths = np.fromiter(map(len, pieces), np.intp, len(pieces))
    ends = lengths.cumsum()
    return Spans(b"".join([*pieces, PADDING]), ends - lengths, ends)


def windows(data: bytes | bytearray, dtype: str) -> NDArray[Any]:
    """A view whose item i is the `dtype` that begins at byte i."""
    kind = np.dtype(dtype)
    return np.ndarray(len(data) - kind.itemsize + 1, kind, data, strides=(1,))


def words(spans: Spans) -> NDArray[np.uint64]:
    """A row for each span: its first WIDEST bytes at most, filled up with zeros."""
    lengths = np.minimum(np.maximum(spans.ends - spans.starts, 0), WIDEST)
    count = max(1, (int(lengths.max()) + 7) // 8)
    rows: NDArray[np.uint64] = windows(spans.data, f"V{8 * count}")[spans.starts].view(np.uint64).reshape(-1, count)
    rows &= np.ascontiguousarray(_KEEP_FIRST[:, :count]).take(lengths, axis=0)
    return rows


def groups(spans: Spans, sizes: Indices) -> list[Indices]:
    """Ascending indices of the spans with equal `sizes` and equal `words`. Rarely, such a group comes in pieces."""
    if not len(sizes):
        return []
    rows = words(spans)
    mixed = rows ^ rows >> np.uint64(29)  # a product forgets the high bits
    keys = mixed @ _MIXERS[1 : rows.shape[1] + 1] + sizes.astype(np.uint64) * _MIXERS[0]
    # With its index in the low bits of each key, one plain sort does the work of a stable argsort.
    keys &= ~_INDEX_BITS
    keys |= np.arange(len(keys), dtype=np.uint64)
    keys.sort()
    order = (keys & _INDEX_BITS).astype(np.intp)
    rows, sizes = rows.take(order, axis=0), sizes.take(order)
    changes = sizes[1:] != sizes[:-1]
    changes[np.flatnonzero(rows[1:] != rows[:-1]) // rows.shape[1]] = True
    cuts = (np.flatnonzero(changes) + 1).tolist()
    return [order[start:stop] for start, stop in zip([0, *cuts], [*cuts, len(order)], strict=True)]


def copies(data: bytes, starts: Indices, length: int) -> NDArray[np.void]:
    rows: NDArray[np.void] = windows(data, f"V{length}")[starts]
    return rows


def all_are(rows: NDArray[np.void], content: bytes) -> bool:
    return rows.tobytes() == content * len(rows)


class Points(NamedTuple):
    """Values of one name. `order` ascends with the place in the file, and `record` says whose each value is."""

    name: str
    order: Indices
    record: Indices
    value: Floats

    def pick(self, which: NDArray[Any]) -> Points:
        return Points(self.name, self.order[which], self.record[which], self.value[which])


class Gatherer:
    def __init__(self) -> None:
        self._pieces: list[Points] = []
        self._singles: defaultdict[str, list[tuple[int, int, float]]] = defaultdict(list)

    def many(self, points: Points) -> None:
        self._pieces.append(points)

    def one(self, name: str, order: int, record: int, value: float) -> None:
        self._singles[name].append((order, record, value))

    def by_name(self) -> dict[str, Points]:
        """In the order in which the names first appear."""
        pieces = list(self._pieces)
        for name, singles in self._singles.items():
            order, record, value = zip(*sorted(singles, key=lambda single: single[0]), strict=True)
            pieces.append(Points(name, np.array(order), np.array(record), np.array(value, float)))
        grouped: dict[str, list[Points]] = {}
        for piece in sorted(pieces, key=lambda piece: piece.order[0]):
            grouped.setdefault(piece.name, []).append(piece)
        return {name: _merged(same) for name, same in grouped.items()}


def _merged(pieces: list[Points]) -> Points:
    if len(pieces) == 1:
        return pieces[0]
    order, record, value = (np.concatenate(arrays) for arrays in list(zip(*pieces, strict=True))[1:])
    return Points(pieces[0].name, order, record, value).pick(order.argsort(kind="stable"))


def advances(done: Floats, reached: float) -> Indices:
    """The indices at which `done` passes both `reached` and all that came before. NaN never does."""
    peak = np.fmax.accumulate(np.concatenate(([reached], done)))
    return np.flatnonzero(peak[1:] > peak[:-1])
