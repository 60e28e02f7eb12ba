"""A saved Stable-Baselines3 model. Only `data` is read: the zip's first member, which is JSON."""

from __future__ import annotations

import struct
import zlib
from typing import Any

from rltui.formats.base import Claim, Probe, Role
from rltui.formats.grammars.documents import DocumentReader, load_json
from rltui.formats.grammars.numbers import is_number
from rltui.model import Recording, limits
from rltui.model.config import flatten
from rltui.model.saved import SavedModel
from rltui.model.text import regex

_HEADER = struct.Struct("<4s4xH8xI4xHH4s")  # the mark, method, packed size, sizes of name and extras, and name
_PERIODIC = regex(r"(.*)_\d+_steps\.zip")
_COUNTS = ("start_time", "num_timesteps", "_total_timesteps", "_current_progress_remaining")
_NO_SETTINGS = ("start_time", "num_timesteps", "tensorboard_log", "verbose", "exploration_rate")
_CONSTANT = regex(r"ConstantSchedule\(val=(\d+(?:\.\d+)?(?:e-?\d+)?)\)")
_NANOSECONDS = 1e12  # a later date than this is in nanoseconds, as from version 1.6.1 on


def claim(probe: Probe) -> Claim:
    """Any other zip is claimed too, so that what it holds unpacked is not taken for a log."""
    periodic = _PERIODIC.fullmatch(probe.name)
    kin = periodic[1] if periodic else ""
    mark, method, size, named, extras, name = _HEADER.unpack_from(probe.head.ljust(_HEADER.size))
    if (mark, named, name) != (b"PK\3\4", 4, b"data") or size > limits.MODEL_DATA:
        return Claim(DocumentReader, (_read, 0, 0), Role.SAVED, whole=True, extent=1, tentative=True, kin=kin)
    start = _HEADER.size + extras
    return Claim(DocumentReader, (_read, start, method), Role.SAVED, whole=True, extent=start + size, kin=kin)


def _read(data: bytes, out: Recording, start: int, packed: int) -> None:
    if not start:
        return
    text = data[start:]
    try:
        text = zlib.decompressobj(-zlib.MAX_WBITS).decompress(text, limits.MODEL_DATA) if packed else text
    except zlib.error as error:
        raise ValueError(str(error)) from None
    tree = load_json(text)
    if not isinstance(tree, dict) or not all(is_number(tree.get(name)) for name in _COUNTS):
        return
    started, step, total, remaining = (float(tree[name]) for name in _COUNTS)
    first = tree.get("_num_timesteps_at_start")
    settings = {name: _plain(name, tree[name]) for name in tree if name[:1] != "_" and name not in _NO_SETTINGS}
    out.model = SavedModel(
        started=started / 1e9 if started > _NANOSECONDS else started,
        first_step=first if is_number(first) else 0,
        step=step,
        total=total,
        complete=step >= total and remaining <= 0,
        config=flatten({name: value for name, value in settings.items() if value not in (None, {}, [])}),
        log_folder=str(tree.get("tensorboard_log") or ""),
        pace="time/fps",
    )


def _plain(name: str, value: Any) -> Any:
    """Beside a pickle stand its attributes as text. Those of a schedule and of keyword arguments are settings."""
    if not isinstance(value, dict) or ":serialized:" not in value:
        return value
    if name.endswith("_kwargs"):
        return {key: inner for key, inner in value.items() if key[:1] != ":" and " at 0x" not in str(inner)}
    constant = _CONSTANT.fullmatch(str(value.get("value_schedule")))
    return float(constant[1]) if constant and name != "lr_schedule" else None
