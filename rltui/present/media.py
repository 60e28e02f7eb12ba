"""An item as ordinary files, and a stream in words and in JSON."""

from __future__ import annotations

import json
import math
from typing import Any

from rltui.model import Histogram, MediaStream, MediaTable
from rltui.model.media import MediaContent
from rltui.present.export import strict


def suffixes(content: MediaContent) -> list[str]:
    """One for each file. A table is never CSV, whose cells a spreadsheet would run."""
    if isinstance(content, tuple):
        return [f".{picture.format}" for picture in content]
    return [".txt" if isinstance(content, str) else ".json" if isinstance(content, Histogram) else ".jsonl"]


def as_files(content: MediaContent) -> list[tuple[str, bytes]]:
    """The suffix and the bytes of each file. Pictures are as they were logged."""
    if isinstance(content, str):
        files = [content.encode(errors="replace")]
    elif isinstance(content, Histogram):
        files = [_line({"edges": content.edges.tolist(), "counts": content.counts.tolist()})]
    elif isinstance(content, MediaTable):
        names = [
            name if name not in content.columns[:at] else f"{name}.{at}" for at, name in enumerate(content.columns)
        ]
        files = [b"".join(_line(dict(zip(names, row, strict=True))) for row in content.rows)]
    else:
        files = [picture.data for picture in content]
    return list(zip(suffixes(content), files, strict=True))


def _line(record: dict[str, Any]) -> bytes:
    return json.dumps(strict(record), ensure_ascii=False, default=str).encode(errors="backslashreplace") + b"\n"


def whole_step(step: float | None) -> float | None:
    """As an int where it is one, and None where it is unknown."""
    if step is None or math.isnan(step):
        return None
    return int(step) if abs(step) < 2**63 and step == int(step) else step


def step_words(step: float, unit: str) -> str:
    """`step 12,000`, `episode 8`, `#3` where the name does not say what it counts, or nothing."""
    whole = whole_step(step)
    return "" if whole is None else f"{unit.removesuffix('s')} {whole:,}" if unit else f"#{whole}"


def span_words(stream: MediaStream) -> str:
    """`steps 10 to 400`."""
    first, last = stream.steps[[0, -1]].tolist()
    if not first < last:
        return step_words(last, stream.unit)
    return f"{stream.unit or 'numbers'} {whole_step(first):,} to {whole_step(last):,}"


def stream_json(stream: MediaStream) -> dict[str, Any]:
    first, last = map(whole_step, stream.steps[[0, -1]].tolist())
    return {"kind": stream.kind, "count": len(stream), "first_step": first, "last_step": last}
