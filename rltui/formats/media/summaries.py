"""Media in event files. torch and tensorboardX have fields for images and histograms; TF2 has only tensors."""

from __future__ import annotations

import re

import numpy as np

from rltui.formats.binary import tfrecord
from rltui.formats.binary.events import HISTOGRAM, IMAGE, TENSOR, Value
from rltui.formats.binary.protobuf import FIXED32, FIXED64, Message, WireError, key
from rltui.formats.media.contents import Reach, half_written, histogram, picture, picture_format, too_many_bytes
from rltui.model import Recording, limits
from rltui.model.media import Histogram, MediaContent, MediaError, MediaKey, MediaKind
from rltui.model.series import Floats

CODEC = "event"
_FLOAT, _STRING = 1, 7
_STRINGS = key(8)
_SIZES = 2  # TF2 puts the width and the height before its pictures
_FIRST_READ = 1 << 14  # bytes; most records come whole with their header, which saves a round trip
_BINARY = re.compile(rb"[\0-\x08]")
_KERAS_MODEL = "keras"  # the tag of a model's layers as JSON


class SummaryIndexer:
    """Notes where each value lies that is media. `prefix` goes in front of each tag."""

    def __init__(self, prefix: str) -> None:
        self._prefix = prefix
        self._plugins: dict[str, str] = {}  # by tag: only a tag's first tensor needs to name its plugin

    def note(self, out: Recording, value: Value, step: float, offset: int) -> None:
        tag = value.tag[: limits.NAME + 1]
        if value.plugin and len(self._plugins) < limits.METRICS:
            self._plugins[tag] = value.plugin
        try:
            kind = _kind(value.message, self._plugins.get(tag) or _plugin_by_shape(value))
        except WireError:
            return  # too damaged to say what it is
        if kind:
            out.index(MediaKey(self._prefix + tag.removesuffix("/text_summary"), kind, CODEC, tag), step, offset)

    def note_start(self, out: Recording, head: bytes, length: int, offset: int) -> None:
        """A large record of one value, of which only the first bytes were read."""
        try:
            event = Message(head, 0, length, cut=True)
            for message in event.child(5).children(1):
                self.note(out, Value(message.text(1), "", None, message), event.integer(2), offset)
        except WireError:
            return


def _plugin_by_shape(value: Value) -> str:
    """The plugin's name stands behind the tensor, and so is missing from the start of a large record."""
    message = value.message
    if not message.cut:
        return ""
    tensor = message.child(TENSOR)
    if tensor.integer(1) != _STRING:
        return "histograms" if _shape(tensor)[1:] == [3] else ""
    strings = tensor.places.get(_STRINGS, [])
    if len(strings) > _SIZES and picture_format(tensor.data, strings[_SIZES][0]):
        return "images"
    binary = any(_BINARY.search(tensor.data, start, end) for start, end in strings)
    return "text" if value.tag.endswith("/text_summary") or not (binary or value.tag == _KERAS_MODEL) else ""


def _kind(message: Message, plugin: str) -> MediaKind | None:
    if message.place(HISTOGRAM):
        return "histogram"
    if message.place(IMAGE):
        first = message.child(IMAGE).place(4)
    elif plugin == "images":
        first = next(iter(message.child(TENSOR).places.get(_STRINGS, [])[_SIZES:]), None)
    else:
        return "text" if plugin == "text" else "histogram" if plugin == "histograms" else None
    return "video" if first and picture_format(message.data, first[0]) == "gif" else "image"


def load(reach: Reach, stream: MediaKey, offset: int) -> MediaContent:
    try:
        values = Message(_record(reach, offset)).child(5).children(1)
        values = [value for value in values if value.text(1) == stream.tag]
        if not values:
            raise MediaError("the file has changed since it was read")
        if stream.kind == "text":
            return "\n".join(_text(value.child(TENSOR)) for value in values)
        if stream.kind == "histogram":
            return _histogram(values[-1])
        pictures = tuple(picture(data) for value in values for data in _encoded(value))
    except WireError as error:
        raise MediaError(f"damaged: {error}") from None
    if not pictures:
        raise MediaError("it holds no picture")
    return pictures


def _record(reach: Reach, offset: int) -> bytes:
    data = reach.read(offset, _FIRST_READ)
    length = tfrecord.length_at(data, 0)
    if length is None:
        raise MediaError("the file has changed since it was read")
    if length > limits.MEDIA_BYTES:
        raise too_many_bytes()
    end = tfrecord.HEADER + length
    if (missing := end + tfrecord.FOOTER - len(data)) > 0:
        data += reach.read(offset + len(data), missing)
    if len(data) < end + tfrecord.FOOTER:
        raise half_written()
    record = data[tfrecord.HEADER : end]
    if tfrecord.checksum(record) != int.from_bytes(data[end : end + tfrecord.FOOTER], "little"):
        raise MediaError("damaged: its checksum does not match")
    return record


def _shape(tensor: Message) -> list[int]:
    return [dimension.integer(1) for dimension in tensor.child(2).children(2)]


def _text(tensor: Message) -> str:
    """A matrix of strings becomes a line for each row."""
    texts, shape = tensor.texts(8), _shape(tensor)
    width = max(shape[-1], 1) if len(shape) > 1 else 1
    return "\n".join("\t".join(texts[start : start + width]) for start in range(0, len(texts), width))


def _encoded(value: Message) -> list[bytes]:
    if value.place(IMAGE):
        return [value.child(IMAGE).raw(4)]
    return [value.data[start:end] for start, end in value.child(TENSOR).places.get(_STRINGS, [])[_SIZES:]]


def _numbers(message: Message, field: int, dtype: str) -> Floats:
    """A repeated field, packed or not."""
    single = key(field, FIXED64 if dtype == "<f8" else FIXED32)
    places = sorted([*message.places.get(key(field), ()), *message.places.get(single, ())])
    data = b"".join(message.data[start:end] for start, end in places)
    return np.frombuffer(data, dtype, len(data) // np.dtype(dtype).itemsize).astype(float)


def _histogram(value: Message) -> Histogram:
    if not value.place(HISTOGRAM):  # rows of left edge, right edge and count
        tensor = value.child(TENSOR)
        dtype, field = ("<f4", 5) if tensor.integer(1) == _FLOAT else ("<f8", 6)
        numbers = _numbers(tensor, 4 if tensor.place(4) else field, dtype)
        if len(numbers) % 3:
            raise MediaError("damaged: its bins and counts do not match")
        return histogram(np.append(numbers[0::3], numbers[-2:-1]), numbers[2::3])
    message = value.child(HISTOGRAM)
    least, most = message.double(1) or 0.0, message.double(2) or 0.0
    rights, counts = _numbers(message, 6, "<f8"), _numbers(message, 7, "<f8")
    # TensorFlow ends with the largest double, where it means no bound.
    rights[rights > 1e300] = max(most, rights[rights <= 1e300].max(initial=most))
    if len(counts) > 1 and counts[0] == 0:  # only right edges are stored, so an empty bin gives the first left one
        return histogram(rights, counts[1:])
    return histogram(np.append(rights[:1].clip(max=least), rights), counts)
