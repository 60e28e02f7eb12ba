"""`Event` messages: a time, a step, and tagged values of which some are scalars."""

from __future__ import annotations

import math
import struct
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from rltui.formats.binary import protobuf
from rltui.formats.binary.framing import FEW_RECORDS, Records, unreadable
from rltui.formats.binary.protobuf import FIXED32, FIXED64, VARINT, Message, WireError, key
from rltui.formats.binary.spans import Gatherer, Indices, Points, Spans, all_are, copies, groups, windows
from rltui.model import limits
from rltui.model.series import Floats
from rltui.model.text import regex

IMAGE, HISTOGRAM, TENSOR = 4, 5, 8  # fields of a value
CONFIG_TAG = regex(r"(?i)(hyper_?param\w*|hparams|args|config)(/|$)")  # of a text that may hold settings
_TIME, _STEP, _SUMMARY = key(1, FIXED64), key(2, VARINT), key(5)
_SIMPLE_VALUE = bytes([key(2, FIXED32)])
_FLOAT, _DOUBLE, _BFLOAT16, _HALF = 1, 2, 14, 19
# A tensor's dtype: how `tensor_content` holds it, and the field that holds it otherwise.
_DTYPES = {
    _FLOAT: ("<f", 5),
    _DOUBLE: ("<d", 6),
    3: ("<i", 7),
    4: ("<B", 7),
    5: ("<h", 7),
    6: ("<b", 7),
    17: ("<H", 7),
    22: ("<I", 16),
    23: ("<Q", 17),
    9: ("<q", 10),
    10: ("<?", 11),
    _BFLOAT16: ("<H", 13),
    _HALF: ("<H", 13),
}
_SMALL_GROUP = 4  # records; so few are read sooner one by one
_LONGEST_TEMPLATE = 1 << 13  # bytes; enough for 200 scalars in one event


class Scalar(NamedTuple):
    number: float
    at: int = 0  # with `layout`, where it stands as a plain float
    layout: str = ""


class Value(NamedTuple):
    tag: str
    plugin: str  # empty for a tensor without metadata, which only a tag's first value needs to have
    scalar: Scalar | None
    message: Message
    record: int = 0  # its index in the batch

    def text(self) -> str:
        return "\n".join(self.message.child(8).texts(8))

    def settings(self) -> dict[str, Any]:
        """What the hparams plugin says at the start of a session."""
        content = self.message.child(9).child(1).child(2)
        return {entry.text(1): _setting(entry.child(2)) for entry in content.child(3).children(1)}


class EventBatch(NamedTuple):
    """A batch. Steps and times are by record; `others` are the values that may be more than a number."""

    step: Floats
    time: Floats
    points: dict[str, Points]
    others: list[Value]
    faults: list[str]


def read_events(records: Records, foreign: set[str]) -> EventBatch:
    """`foreign` remembers the tags that belong to another plugin than the one for scalars."""
    spans, gatherer = records.spans, Gatherer()
    count = len(spans.starts)
    if count >= FEW_RECORDS:
        step, time, left = _read_in_bulk(spans, gatherer)
    else:
        step, time, left = np.empty(count), np.empty(count), list(range(count))
    others, faults = [], []
    for index in left:
        try:
            event = Message(spans.item(index))
            found = values(event)
        except WireError as error:
            faults.append(unreadable(records.offsets[index], error))
            continue
        step[index], time[index] = event.integer(2), event.double(1) or 0.0
        for value in found:
            if value.plugin not in ("scalars", ""):
                others.append(value._replace(record=index))
                if len(foreign) < limits.METRICS:
                    foreign.add(value.tag[: limits.NAME])
            elif value.scalar and (value.plugin or value.tag not in foreign):
                gatherer.one(value.tag, index, index, value.scalar.number)
            elif not value.plugin:
                others.append(value._replace(record=index))
    time[~(np.isfinite(time) & (time > 0))] = math.nan
    return EventBatch(step, time, gatherer.by_name(), others, faults)


def values(event: Message) -> list[Value]:
    found = []
    for message in event.child(5).children(1):
        if place := message.place(2, FIXED32):
            found.append(Value(message.text(1), "scalars", _float_at(event.data, place[0], "<f"), message))
        elif message.place(IMAGE) or message.place(HISTOGRAM):
            found.append(Value(message.text(1), "images" if message.place(IMAGE) else "histograms", None, message))
        elif message.place(8) or message.place(9):
            plugin = message.child(9).child(1).text(1)
            scalar = _tensor_scalar(message.child(8)) if plugin in ("scalars", "") else None
            found.append(Value(message.text(1), plugin, scalar, message))
    return found


def is_bulk(head: bytes, length: int) -> bool:
    """Whether a large event that begins so is one graph, picture, text, sound or array and nothing more."""
    try:
        event = Message(head, 0, length, cut=True)
        if max(end for places in event.places.values() for _, end in places) < length:
            return False
        summary = event.place(5)
        if summary is None:
            return any(event.place(graph) for graph in (4, 8, 9))
        first = event.child(5)
        if [end for _, end in first.places.get(key(1), ())] != [summary[1]]:
            return False
        tag = first.child(1).text(1)
        return not tag.startswith("_hparams_") and not CONFIG_TAG.match(tag)
    except WireError:
        return False


def _float_at(data: bytes, at: int, layout: str) -> Scalar:
    return Scalar(struct.unpack_from(layout, data, at)[0], at, layout)


def _tensor_scalar(tensor: Message) -> Scalar | None:
    dtype = tensor.integer(1)
    if dtype not in _DTYPES or any(dim.integer(1) != 1 for dim in tensor.child(2).children(2)):
        return None
    layout, field = _DTYPES[dtype]
    content = tensor.place(4)
    is_float = dtype in (_FLOAT, _DOUBLE)
    unpacked = {_FLOAT: FIXED32, _DOUBLE: FIXED64}.get(dtype, VARINT)
    place = content or tensor.place(field) or tensor.place(field, unpacked)
    if place is None or ((content or is_float) and place[1] - place[0] != struct.calcsize(layout)):
        return None
    if is_float:
        return _float_at(tensor.data, place[0], layout)
    if content:
        whole = struct.unpack_from(layout, tensor.data, place[0])[0]
    else:
        whole = protobuf.signed(protobuf.varint(tensor.data[place[0] : place[1]], 0)[0])
    if dtype in (_HALF, _BFLOAT16):
        bits = struct.pack("<H", whole & 0xFFFF)
        return Scalar((struct.unpack("<e", bits) if dtype == _HALF else struct.unpack("<f", bytes(2) + bits))[0])
    return Scalar(float(whole))


def _setting(value: Message) -> Any:
    number = value.double(2)
    if number is not None:  # integers arrive as floats
        return int(number) if math.isfinite(number) and number.is_integer() and abs(number) < 2**53 else number
    if value.place(4, VARINT):
        return bool(value.integer(4))
    return value.text(3) if value.place(3) else None


def _read_in_bulk(records: Spans, gatherer: Gatherer) -> tuple[Floats, Floats, list[int]]:
    """Gather the events that hold only floats. Returns steps, times and the indices of the events that are left.

    After its time and step, an event differs from the last one with the same tag only in the bytes of its floats.
    So events are grouped by their first tag and the first of each group is read plainly. If the others equal it
    outside its floats, they mean the same, and each float is a column of the group's bytes.
    """
    data = np.frombuffer(records.data, np.uint8)
    starts, ends = records.starts, records.ends
    time = windows(records.data, "<f8")[starts + 1]
    stepped = data.take(starts + 9) == _STEP
    number, after = protobuf.varints(data, starts + 10)
    step, body = (number * stepped).astype(float), np.where(stepped, after, starts + 9)
    # The tag lies inside two messages, whose lengths take one or two bytes.
    tag = body + 2 + (data.take(body + 1) >> 7)
    tag += 2 + (data.take(tag + 1) >> 7)
    usual = (data.take(starts) == _TIME) & (step >= 0)
    body = np.minimum(body, ends)
    sizes = (ends - body) * usual
    past_tag = Spans(records.data, body, np.minimum(tag + 3 + data.take(tag + 1), ends))  # and the key that follows
    left: list[int] = []
    with np.errstate(invalid="ignore"):  # a signalling NaN is a point like any other
        for members in groups(past_tag, sizes):
            columns = _columns(records.data, body.take(members), sizes.item(members[0]))
            if not columns:
                left += members.tolist()
            for name, column in columns:
                gatherer.many(Points(name, members, members, column))
    return step, time, sorted(left)


def _columns(data: bytes, starts: Indices, size: int) -> list[tuple[str, Floats]]:
    if not 0 < size <= _LONGEST_TEMPLATE or len(starts) <= _SMALL_GROUP:
        return []
    start = int(starts[0])
    first = data[start : start + size]
    template, slots = _template(first[:-4] + bytes(4) if first[-5:-4] == _SIMPLE_VALUE else first)
    rows, columns = copies(data, starts, size), []
    for tag, scalar in slots:
        floats = np.ndarray(len(rows), scalar.layout, rows, scalar.at, (size,))
        columns.append((tag, floats.astype(float)))
        floats.fill(0)
    return columns if all_are(rows, template) else []


@lru_cache(maxsize=limits.METRICS)
def _template(body: bytes) -> tuple[bytes, list[tuple[str, Scalar]]]:
    """The body with zeros for its floats, and their places; nothing unless it holds floats alone."""
    try:
        message = Message(body)
        found = values(message)
    except WireError:
        return b"", []
    slots = [(tag, scalar) for tag, plugin, scalar, *_ in found if plugin == "scalars" and scalar and scalar.layout]
    if list(message.places) != [_SUMMARY] or len(slots) != len(found):
        return b"", []
    template = bytearray(body)
    for _, scalar in slots:
        struct.pack_into(scalar.layout, template, scalar.at, 0)
    return bytes(template), slots
