"""Rows of named JSON values in protobuf: `row {1: item {1: name | 2: parts of the name, 16: JSON}}`."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from rltui.formats.binary import protobuf
from rltui.formats.binary.framing import FEW_RECORDS, Records, unreadable
from rltui.formats.binary.protobuf import FIXED64, VARINT, Message, key
from rltui.formats.binary.spans import WIDEST, Gatherer, Indices, Points, Spans, all_are, copies, groups, words
from rltui.formats.grammars.documents import load_json
from rltui.formats.grammars.numbers import is_number, plain_number
from rltui.model import limits
from rltui.model.media import MEDIA_KINDS, MediaKind
from rltui.model.series import Floats

ITEM, JSON = 1, 16
_QUOTED = {b'"NaN"': math.nan, b'"Infinity"': math.inf, b'"-Infinity"': -math.inf}  # as older versions write them
_TYPE = "/_type"  # marks a picture, table or histogram, whose other entries are no metrics
MEDIA = "_media/"  # in front of the name of such an object; its values are places in MEDIA_KINDS
_TYPES: dict[str, MediaKind] = {
    **dict.fromkeys(("image-file", "images/separated"), "image"),
    **dict.fromkeys(("video-file", "videos"), "video"),
    **dict.fromkeys(("table-file", "incremental-table-file"), "table"),
    "histogram": "histogram",
}
_OTHER_TYPE = -1.0  # such as sound, HTML or a 3D object


def name_of(item: Message) -> str:
    return "/".join(item.texts(2)) or item.text(1)


def content_of(item: Message) -> Any:
    """Raises ValueError. The typed fields are in the newest definitions, beside the JSON that is written so far."""
    if text := item.raw(JSON) or item.raw(8):
        return load_json(text)
    if item.place(5, VARINT):
        zigzag = item.integer(5) & (1 << 64) - 1
        return zigzag >> 1 ^ -(zigzag & 1)
    return item.double(6) if item.place(6, FIXED64) else None


def own_step(row: bytes) -> float:
    """The step that a row holds outside its items."""
    try:
        return Message(row).child(2).integer(1)
    except ValueError:
        return 0  # `read_rows` reports it


def read_rows(rows: Records) -> tuple[dict[str, Points], list[str]]:
    """The numbers of each name, and warnings. An item that cannot be read costs only itself."""
    gatherer, spans = Gatherer(), rows.spans
    faults: list[tuple[int, Exception]] = []
    left: list[tuple[int, int, int]] = []
    odd = list(range(len(spans.starts)))
    if len(odd) >= FEW_RECORDS:
        odd, left = _read_in_bulk(spans, gatherer)
    for row in odd:
        try:
            places = Message(spans.data, int(spans.starts[row]), int(spans.ends[row])).places
            left += [(start, end, row) for start, end in places.get(key(ITEM), ())]
        except ValueError as error:
            faults.append((row, error))
    for start, end, row in sorted(left):
        try:
            for name, value in list(_numbers(Message(spans.data, start, end))):
                gatherer.one(name, start, row, value)
        except ValueError as error:
            faults.append((row, error))
    faults.sort(key=lambda fault: fault[0])
    return _without_media(gatherer.by_name()), [unreadable(rows.offsets[row], error) for row, error in faults]


def _numbers(item: Message) -> Iterator[tuple[str, float]]:
    name, text = name_of(item), item.raw(JSON)
    if name.endswith(_TYPE):
        yield name, _kind(text.strip(b'"').decode(errors="replace"))
    elif text in _QUOTED:
        yield name, _QUOTED[text]
    elif text.isascii() and (value := plain_number(text.decode())) is not None:
        yield name, value
    elif not text.startswith((b'"', b"[")):
        yield from _leaves(name, content_of(item), 0)


def _leaves(name: str, content: Any, depth: int) -> Iterator[tuple[str, float]]:
    if depth > limits.NESTING:
        raise limits.LimitError(f"nested deeper than the limit of {limits.NESTING} levels")
    if is_number(content):
        yield name, content
    elif type(content) is dict and "_type" in content:
        yield name + _TYPE, _kind(str(content["_type"]))
    elif type(content) is dict:
        for part, inner in content.items():
            yield from _leaves(f"{name[: limits.NAME]}/{part}", inner, depth + 1)


def _kind(type_name: str) -> float:
    return MEDIA_KINDS.index(_TYPES[type_name]) if type_name in _TYPES else _OTHER_TYPE


def _without_media(columns: dict[str, Points]) -> dict[str, Points]:
    media = {name.removesuffix(_TYPE): points.record for name, points in columns.items() if name.endswith(_TYPE)}
    if not media:
        return columns
    kept = {}
    for name, points in columns.items():
        parts = name.removesuffix(_TYPE)[: limits.NAME].split("/")
        above = [media[parent] for end in range(1, len(parts)) if (parent := "/".join(parts[:end])) in media]
        if above:
            points = points.pick(~np.isin(points.record, np.concatenate(above)))
        if name.endswith(_TYPE):
            name, points = MEDIA + name.removesuffix(_TYPE), points.pick(points.value != _OTHER_TYPE)
        if len(points.record):
            kept[name] = points
    return dict(sorted(kept.items(), key=lambda entry: entry[1].order[0]))


def _read_in_bulk(rows: Spans, gatherer: Gatherer) -> tuple[list[int], list[tuple[int, int, int]]]:
    """Gather the items that end in a bare number. Returns the rows, and the items (start, end, row), that are left.

    All rows are cut into items at once, and all items into fields. Items are grouped by the bytes before their
    JSON, so a name is decoded once, and numpy converts the numbers of a whole group.
    """
    fields = protobuf.walk(rows, limits.METRICS)
    wanted = (fields.key == key(ITEM)) & ~np.isin(fields.owner, fields.odd)
    items, row = fields.spans.pick(wanted), fields.owner[wanted]
    inner = protobuf.walk(items)
    sizes = inner.spans.ends - inner.spans.starts
    last = (inner.key == key(JSON)) & (inner.spans.ends == items.ends[inner.owner]) & (sizes > 0) & (sizes < WIDEST)
    owner, texts = inner.owner[last], inner.spans.pick(last)
    # The byte before the JSON is its length, which differs from one number to the next.
    heads = Spans(rows.data, items.starts[owner], texts.starts - 1)
    done = np.zeros(len(row), bool)
    for members in groups(heads, heads.ends - heads.starts):
        head = heads.item(members[0])
        same = all_are(copies(rows.data, heads.starts[members], len(head)), head)
        value = _floats(texts.pick(members)) if same else None
        which: Indices = owner[members]
        if value is not None and not (name := name_of(Message(items.item(which[0])))).endswith(_TYPE):
            gatherer.many(Points(name, items.starts[which], row[which], value))
            done[which] = True
    left = zip(items.starts[~done].tolist(), items.ends[~done].tolist(), row[~done].tolist(), strict=True)
    return fields.odd.tolist(), list(left)


def _floats(texts: Spans) -> Floats | None:
    if not np.frombuffer(texts.data, np.uint8)[texts.ends - 1].all():  # numpy would drop a closing NUL
        return None
    padded = words(texts)
    try:
        with np.errstate(over="ignore"):
            return padded.view(f"S{padded.shape[1] * 8}").ravel().astype(float)
    except ValueError:
        return None
