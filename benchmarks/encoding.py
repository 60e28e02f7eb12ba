"""Event files and .wandb files, written far faster than their own libraries can. The tests use this too."""

from __future__ import annotations

import json
import struct
import zlib
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

from google_crc32c import value as crc32c

BLOCK = 32_768


def varint(number: int) -> bytes:
    if 0 <= number <= 0x7F:
        return bytes([number])
    number &= (1 << 64) - 1
    out = bytearray()
    while number > 0x7F:
        out.append(number & 0x7F | 0x80)
        number >>= 7
    return bytes(out) + bytes([number])


def field(number: int, *content: bytes | str) -> bytes:
    data = b"".join(part.encode() if isinstance(part, str) else part for part in content)
    return varint(number << 3 | 2) + varint(len(data)) + data


def whole(number: int, value: int) -> bytes:
    return varint(number << 3) + varint(value) if value else b""


def double(number: int, value: float) -> bytes:
    return varint(number << 3 | 1) + struct.pack("<d", value)


def _masked(data: bytes) -> bytes:
    crc = crc32c(data)
    return struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF)


@cache
def record_header(length: int) -> bytes:
    packed = struct.pack("<Q", length)
    return packed + _masked(packed)


def tfrecord(data: bytes) -> bytes:
    return record_header(len(data)) + data + _masked(data)


def simple(tag: str, value: float) -> bytes:
    return field(1, tag) + b"\x15" + struct.pack("<f", value)


def event(time: float, step: int, *values: bytes) -> bytes:
    return double(1, time) + whole(2, step) + field(5, *(field(1, value) for value in values))


def version_event(time: float) -> bytes:
    return double(1, time) + field(3, "brain.Event:2")


def block_log(records: Iterable[bytes]) -> bytes:
    out = bytearray(b":W&B\xe1\xbe\x00")
    for record in records:
        at, first = 0, True
        while first or at < len(record):
            if -len(out) % BLOCK < 7:
                out += bytes(-len(out) % BLOCK)
            piece = record[at : at + BLOCK - len(out) % BLOCK - 7]
            at += len(piece)
            last = at == len(record)
            body = bytes([(1 if last else 2) if first else (4 if last else 3)]) + piece
            out += struct.pack("<IH", zlib.crc32(body), len(piece)) + body
            first = False
    return bytes(out)


def items(values: Mapping[str, Any], name_field: int = 2) -> bytes:
    return b"".join(field(1, field(name_field, name), field(16, json.dumps(value))) for name, value in values.items())


def run_record(identity: str, time: float, config: Mapping[str, Any]) -> bytes:
    names = field(1, identity) + field(3, "benchmark") + field(8, identity)
    return field(17, names, field(4, items(config, 1)), field(17, whole(1, int(time))))


def history_record(step: int, values: Mapping[str, Any]) -> bytes:
    return field(2, items({**values, "_step": step}), field(2, whole(1, step)))


def exit_record(code: int) -> bytes:
    return field(18, whole(1, code))
