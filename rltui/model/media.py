"""Texts, tables, histograms, images and videos. A run holds only where each item lies; `load` fetches one."""

from __future__ import annotations

import math
from array import array
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from rltui.model.secrets import masked_text
from rltui.model.series import Floats

if TYPE_CHECKING:
    import pandas as pd

MediaKind = Literal["text", "table", "histogram", "image", "video"]
MEDIA_KINDS: tuple[MediaKind, ...] = ("table", "video", "image", "text", "histogram")  # in the order of listing


class MediaError(ValueError):
    """An item cannot be fetched or decoded. The message says why, and is shown to the user."""


@dataclass(frozen=True, eq=False)
class MediaTable:
    columns: tuple[str, ...]
    # For a page that shows a few cells of a large table, and masks just those.
    unmasked_rows: list[list[Any]] = field(repr=False)
    warnings: tuple[str, ...] = ()  # on rows that were left out

    @cached_property
    def rows(self) -> list[list[Any]]:
        """With credentials masked. Each is as long as `columns`, and a missing cell is None."""
        return [list(map(_masked_cell, row)) for row in self.unmasked_rows]

    def to_frame(self) -> pd.DataFrame:
        import pandas as pd

        return pd.DataFrame(self.rows, columns=list(self.columns))


def _masked_cell(cell: Any) -> Any:
    if isinstance(cell, dict):
        return {name: _masked_cell(inner) for name, inner in cell.items()}
    if isinstance(cell, list):
        return list(map(_masked_cell, cell))
    return masked_text(cell) if isinstance(cell, str) else cell


@dataclass(frozen=True, eq=False)
class Histogram:
    edges: Floats  # finite and ascending; one more than `counts`
    counts: Floats


@dataclass(frozen=True)
class Picture:
    """An image or a video, as the bytes of an ordinary file."""

    data: bytes = field(repr=False)
    format: str  # the usual suffix of such a file: png, jpg, gif, mp4, ...
    caption: str = ""


MediaContent: TypeAlias = "str | MediaTable | Histogram | tuple[Picture, ...]"  # one item can hold several pictures


class MediaKey(NamedTuple):
    """One stream among the records of a log file."""

    name: str
    kind: MediaKind
    codec: str  # how a record is read, as a key of `formats.media.RECORD_CODECS`
    tag: str  # what the record itself calls the stream
    unit: str = ""  # of its steps, where that is not the file's own


class MediaIndex:
    """The step of each item of one stream, and the byte at which its record begins: 16 bytes an item. It only grows."""

    __slots__ = ("offsets", "steps")

    def __init__(self, steps: Sequence[float] = (), offsets: Sequence[int] = ()) -> None:
        self.steps, self.offsets = array("d", steps), array("q", offsets)


class MediaPlace(NamedTuple):
    """Where an item lies: in a record of a log, or, with no key, in a file of its own."""

    path: str
    key: MediaKey | None = None
    offset: int = 0


class MediaFiles(Protocol):
    """Reaches the files. Both calls can take long, and raise MediaError."""

    def load(self, place: MediaPlace) -> MediaContent: ...

    def version(self, place: MediaPlace) -> Hashable:
        """A value that changes when the item's file does."""


@dataclass(frozen=True)
class MediaItem:
    step: float = field(compare=False)  # NaN for a file whose name has no number
    place: MediaPlace
    files: MediaFiles = field(repr=False, compare=False)

    def load(self) -> MediaContent:
        """Read and decode it now. Raises MediaError if it is damaged, half written, gone or past a limit."""
        return self.files.load(self.place)


class MediaSpan(NamedTuple):
    """The first `size` items that one log file or one folder has of a stream."""

    size: int
    steps: Sequence[float]
    place: Callable[[int], MediaPlace]
    files: MediaFiles


@dataclass(frozen=True, eq=False)
class MediaStream:
    """The items of one name, by step. Those of one step keep the order in which they were written. Never empty."""

    kind: MediaKind
    unit: str  # what the steps count; empty where a file's name does not say
    spans: tuple[MediaSpan, ...] = field(repr=False)

    def __len__(self) -> int:
        return sum(span.size for span in self.spans)

    def __iter__(self) -> Iterator[MediaItem]:
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, index: int) -> MediaItem:
        steps, order = self._sorted
        at = range(len(steps))[index] if order is None else int(order[index])
        for span in self.spans:
            if at < span.size:
                break
            at -= span.size
        return MediaItem(float(steps[index]), span.place(at), span.files)

    @property
    def steps(self) -> Floats:
        return self._sorted[0]

    def nearest(self, step: float) -> int:
        """The index of the item nearest to a step: the earlier of two as near, and the last of one step."""
        distance = np.abs(self.steps - step)
        if math.isnan(distance.min()):
            return len(self) - 1
        return int(self.steps.searchsorted(self.steps[distance.argmin()], side="right")) - 1

    def at(self, step: float) -> MediaItem:
        return self[self.nearest(step)]

    @cached_property
    def _sorted(self) -> tuple[Floats, NDArray[np.intp] | None]:
        # The slice is a copy: an array that lends its buffer to numpy could not grow on the reading thread.
        pieces = [np.asarray(span.steps[: span.size], float) for span in self.spans]
        steps = pieces[0] if len(pieces) == 1 else np.concatenate(pieces)
        if (steps[1:] >= steps[:-1]).all():
            return steps, None
        order = steps.argsort(kind="stable")
        return steps[order], order


def joined_media(pieces: Sequence[Mapping[str, MediaStream]]) -> dict[str, MediaStream]:
    """The streams of a training that was resumed, from those of its pieces."""
    streams: dict[str, MediaStream] = {}
    for number, piece in enumerate(pieces, 1):
        for name, stream in piece.items():
            if (known := streams.get(name)) and (known.kind, known.unit) != (stream.kind, stream.unit):
                name, known = f"{name} (piece {number})", None
            streams[name] = MediaStream(stream.kind, stream.unit, known.spans + stream.spans) if known else stream
    return dict(sorted(streams.items(), key=lambda entry: (MEDIA_KINDS.index(entry[1].kind), entry[0])))
