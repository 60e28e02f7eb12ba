"""What all decoders share: what they may read, their faults, and the checks on pictures and histograms."""

from __future__ import annotations

import re
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from rltui.model import limits
from rltui.model.media import Histogram, MediaError, Picture

INSTALL = "run `pip install '.[media]'` in rltui's checkout"

# The bytes decide, never a name: FFmpeg and Pillow also know formats that open other files or start programs.
_SIGNATURES = {
    "png": rb"\x89PNG\r\n\x1a\n",
    "jpg": rb"\xff\xd8\xff",
    "gif": rb"GIF8[79]a",
    "bmp": rb"BM....\0\0\0\0",
    "webp": rb"RIFF....WEBP",
    "mov": rb"....ftypqt",
    "mp4": rb"....(?:ftyp|moov|mdat)",
    "webm": rb"\x1a\x45\xdf\xa3.{0,40}webm",
    "mkv": rb"\x1a\x45\xdf\xa3",
    "avi": rb"RIFF....AVI ",
    "ogg": rb"OggS",
}
_SIGNATURE = re.compile(
    b"|".join(b"(?P<%b>%b)" % (name.encode(), sign) for name, sign in _SIGNATURES.items()), re.DOTALL
)


class Reach(Protocol):
    def read(self, offset: int, size: int) -> bytes:
        """Bytes of the log; fewer where it ends."""

    def beside(self, path: str, folder: str) -> bytes:
        """A whole file that the log names, in a folder beside the log. A path that leads out raises MediaError."""


def too_many_bytes() -> MediaError:
    return MediaError(f"larger than the limit of {limits.MEDIA_BYTES // limits.MIB} MiB")


def half_written() -> MediaError:
    return MediaError("only partly written")


def needs_extra(what: str) -> MediaError:
    return MediaError(f"{what} need the extra rltui[media]; {INSTALL}")


def picture_format(data: bytes, start: int = 0) -> str | None:
    found = _SIGNATURE.match(data, start)
    return found.lastgroup if found else None


def picture(data: bytes, caption: str = "") -> Picture:
    if not (format := picture_format(data)):
        raise MediaError("damaged: it is no image or video of a known format" if data else "empty")
    if not _is_whole(data, format):
        raise MediaError("only partly written, or cut short")
    return Picture(data, format, caption)


def _is_whole(data: bytes, format: str) -> bool:
    """As far as can be told without a decoder."""
    if format == "png":
        return data.rfind(b"IEND") > 0
    if format == "jpg":
        return data.rfind(b"\xff\xd9") > 0
    if format == "gif":
        return data.endswith(b"\0;")
    return format not in ("mp4", "mov") or _has_movie_box(data)


def _has_movie_box(data: bytes) -> bool:
    """An MP4 is a row of boxes, each led by its size. Its table of frames, `moov`, is mostly written last."""
    at = 0
    names: list[bytes] = []
    while at + 8 <= len(data) and len(names) < 1_000_000:
        size = int.from_bytes(data[at : at + 4], "big") or len(data) - at
        names.append(data[at + 4 : at + 8])
        at += max(int.from_bytes(data[at + 8 : at + 16], "big") if size == 1 else size, 8)
    return b"moov" in names and at <= len(data)


def histogram(edges: ArrayLike, counts: ArrayLike) -> Histogram:
    try:
        found = Histogram(np.array(edges, float), np.array(counts, float))
    except (TypeError, ValueError, OverflowError):
        raise MediaError("damaged: its bins are not numbers") from None
    if found.counts.ndim != 1 or not len(found.counts) or found.edges.shape != (len(found.counts) + 1,):
        raise MediaError("damaged: its bins and counts do not match" if found.counts.size else "it has no bins")
    if not (np.isfinite(found.edges).all() and np.isfinite(found.counts).all()):
        raise MediaError("its bins hold NaN or infinity")
    if (found.edges[1:] < found.edges[:-1]).any() or (found.counts < 0).any():
        raise MediaError("damaged: its bins are out of order, or a count is negative")
    return found
