"""Media in a W&B history row: an object with a `_type`, which holds a histogram or names files under `files/`."""

from __future__ import annotations

from typing import Any

import numpy as np

from rltui.formats.binary import history
from rltui.formats.binary.blocklog import BlockLog
from rltui.formats.binary.framing import Records
from rltui.formats.binary.protobuf import Message
from rltui.formats.binary.spans import Points
from rltui.formats.grammars.numbers import is_number
from rltui.formats.media.contents import Reach, half_written, histogram, picture, too_many_bytes
from rltui.formats.media.loose import json_table
from rltui.model import Recording, limits
from rltui.model.media import MEDIA_KINDS, Histogram, MediaContent, MediaError, MediaKey, Picture
from rltui.model.series import Floats

CODEC = "wandb"
_FIRST_READ = 1 << 12  # bytes; doubled until the row is whole
_HISTORY = 2


def note(out: Recording, marks: Points, steps: Floats, rows: Records, unit: str) -> None:
    """`marks` is a column of `history.read_rows` under `history.MEDIA`, and `steps` has one for each row."""
    name = marks.name
    for row, kind in zip(marks.record.tolist(), marks.value.tolist(), strict=True):
        if kind in range(len(MEDIA_KINDS)) and not name.startswith("_"):
            key = MediaKey(name, MEDIA_KINDS[int(kind)], CODEC, name, "" if unit == out.unit else unit)
            out.index(key, steps[row], int(rows.offsets[row]))


def load(reach: Reach, stream: MediaKey, offset: int) -> MediaContent:
    try:
        entry = _entry(Message(_record(reach, offset)).child(_HISTORY), stream.tag)
    except MediaError:
        raise
    except ValueError as error:
        raise MediaError(f"damaged: {error}") from None
    if "_type" not in entry:
        raise MediaError("the file has changed since it was read")
    if stream.kind == "histogram":
        return _histogram(entry)
    if stream.kind == "table":
        return json_table(_file(reach, entry.get("path")))
    return _pictures(reach, entry)


def _record(reach: Reach, offset: int) -> bytes:
    frames, size = BlockLog(0), _FIRST_READ
    while data := reach.read(offset, size):
        for found in frames.feed(data):
            if not isinstance(found, Records):
                raise MediaError("the file has changed since it was read")
            return found.spans.item(0)
        offset, size = offset + len(data), 2 * size
        if size > 2 * limits.RECORD:
            break
    raise half_written()


def _entry(row: Message, name: str) -> dict[str, Any]:
    """Newer versions write each part of the object as an item of its own, and older ones the whole as JSON."""
    entry: dict[str, Any] = {}
    for item in row.children(history.ITEM):
        path = history.name_of(item)
        if path.startswith(name + "/"):
            entry[path.removeprefix(name + "/")] = history.content_of(item)
        elif f"{name}/".startswith(path + "/"):
            entry.update(_below(history.content_of(item), name[len(path) + 1 :]))
    return entry


def _below(content: Any, path: str) -> dict[str, Any]:
    if not isinstance(content, dict) or not path:
        return content if isinstance(content, dict) else {}
    inside = (
        _below(inner, path[len(part) + 1 :]) for part, inner in content.items() if f"{path}/".startswith(part + "/")
    )
    return next(filter(None, inside), {})


def _histogram(entry: dict[str, Any]) -> Histogram:
    counts, edges = entry.get("values", ()), entry.get("bins")
    if edges is None and isinstance(counts, list):  # bins of one width may be given by the first and the width
        packed = entry.get("packedBins")
        least, width = (
            packed.get(part) if isinstance(packed, dict) else entry.get(f"packedBins/{part}")
            for part in ("min", "size")
        )
        if is_number(least) and is_number(width):
            edges = least + width * np.arange(len(counts) + 1.0)
    return histogram(() if edges is None else edges, counts)


def _file(reach: Reach, path: Any) -> bytes:
    if not isinstance(path, str):
        raise MediaError("W&B kept it in an artifact, not in the run's folder")
    return reach.beside(path.replace("\\", "/"), "files")  # a run on Windows writes its own separator


def _pictures(reach: Reach, entry: dict[str, Any]) -> tuple[Picture, ...]:
    listed, captions = entry.get("filenames") or entry.get("videos"), entry.get("captions")
    if not isinstance(listed, list):
        listed = [entry]
    if len(listed) > limits.MEDIA_PICTURES:
        raise MediaError(f"more than the limit of {limits.MEDIA_PICTURES:,} pictures")
    pictures, size = [], 0
    for index, one in enumerate(listed):
        one = one if isinstance(one, dict) else {"path": one}
        caption = captions[index] if isinstance(captions, list) and index < len(captions) else one.get("caption")
        pictures.append(picture(_file(reach, one.get("path")), "" if caption is None else str(caption)))
        if (size := size + len(pictures[-1].data)) > limits.MEDIA_BYTES:
            raise too_many_bytes()
    return tuple(pictures)
