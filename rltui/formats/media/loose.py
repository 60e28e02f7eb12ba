"""Items that are files of their own: videos, and tables of samples from verl, W&B and TRL."""

from __future__ import annotations

import io
import math
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from rltui.formats.grammars.documents import load_json
from rltui.formats.media.contents import half_written, needs_extra, picture, too_many_bytes
from rltui.model import limits
from rltui.model.media import MediaContent, MediaError, MediaKind, MediaTable
from rltui.model.text import regex

_NAMED_LINES = 3  # damaged lines that get a warning each
_MOST_DAMAGED = 1000  # lines, after which the file is given up
_BATCH = 1024  # rows of Parquet that are unpacked at once

SNIFF_BYTES = 4096
_VIDEO = regex(r"([^.].*)\.(?:mp4|gif|webm|mkv|mov|avi)", re.IGNORECASE | re.DOTALL)
# verl writes 12.jsonl, and TRL completions_00012.parquet.
_TABLE = regex(r"(completions_)?(\d{1,15})\.(?:jsonl|(?(1)(?:parquet|table\.json)|(?!)))", re.IGNORECASE)
_SAMPLE_KEY = re.compile(rb'"(?:input|output|prompt|completion)"\s*:\s*["\[]')
# Gymnasium and Isaac Lab: rl-video-episode-8, rl-video-step-2000. SB3: rl-video-step-2000-to-step-2200.
_COUNTED = regex(
    r"(.*(?<![a-z])(?<!-to-)(?:global_?)?(episode|ep|step|iteration|iter|epoch)s?)[-_=]?(\d{1,15})(?!\d)"
    r"(?:-to-step-\d+)?(.*)",
    re.IGNORECASE | re.DOTALL,
)
_NUMBERED = regex(r"(|.*[-_])(\d{1,15})", re.DOTALL)
_UNITS = {"ep": "episodes", "iter": "iterations"}


def _check_size(rows: int, columns: int) -> None:
    if rows * max(columns, 1) > limits.MEDIA_CELLS:
        raise MediaError(f"more than the limit of {limits.MEDIA_CELLS:,} cells")


def lines_table(data: bytes) -> MediaTable:
    """One JSON object a line. A line that is damaged or not yet whole costs only itself."""
    records: list[dict[str, Any]] = []
    columns: dict[str, Any] = {}
    damaged: list[int] = []
    warnings: list[str] = []
    for number, line in _lines(data):
        try:
            record = load_json(line)
        except ValueError:
            record = None
        if isinstance(record, dict):
            records.append(record)
            columns.update(record)
            _check_size(len(records), len(columns))
        elif not line.endswith((b"\n", b"\r")):
            warnings.append(f"line {number} is only partly written")
        elif len(damaged) < _MOST_DAMAGED:
            damaged.append(number)
        else:
            raise MediaError(f"damaged: more than {_MOST_DAMAGED:,} of its lines are no JSON objects")
    if not records:
        raise MediaError("damaged: no line is a JSON object") if damaged else half_written()
    warnings += [f"line {number} is damaged; skipped" for number in damaged[:_NAMED_LINES]]
    if more := len(damaged[_NAMED_LINES:]):
        warnings.append(f"{more:,} more lines are damaged")
    return MediaTable(tuple(columns), [list(map(record.get, columns)) for record in records], tuple(warnings))


def _lines(data: bytes) -> Iterator[tuple[int, bytes]]:
    lines = io.BytesIO(data if b"\n" in data else data.replace(b"\r", b"\n"))
    return ((number, line) for number, line in enumerate(lines, 1) if not line.isspace())


def json_table(data: bytes) -> MediaTable:
    try:
        tree = load_json(data)
    except ValueError as error:
        raise MediaError(f"damaged, or only partly written ({error})") from None
    columns, rows = (tree.get(part) if isinstance(tree, dict) else None for part in ("columns", "data"))
    if not isinstance(columns, list) or not isinstance(rows, list):
        raise MediaError("damaged: it has no columns and data")
    _check_size(len(rows), len(columns))
    sound = [row for row in rows if isinstance(row, list) and len(row) == len(columns)]
    warnings = (f"rows that do not fit the columns are skipped: {len(rows) - len(sound):,}",)
    return MediaTable(tuple(map(str, columns)), sound, warnings if len(sound) < len(rows) else ())


def parquet_table(data: bytes) -> MediaTable:
    try:
        import pyarrow as pa
        from pyarrow import parquet
    except ImportError:
        raise needs_extra("Parquet files") from None
    if not data.endswith(b"PAR1") or len(data) < 12:
        raise half_written() if data.startswith(b"PAR1") or not data else MediaError("damaged: it is no Parquet file")
    rows: list[list[Any]] = []
    try:
        file = parquet.ParquetFile(pa.BufferReader(data))
        about = file.metadata
        chunks = [
            about.row_group(group).column(n) for group in range(about.num_row_groups) for n in range(about.num_columns)
        ]
        _check_size(max(about.num_rows * about.num_columns, sum(chunk.num_values for chunk in chunks)), 1)
        if (stored := sum(chunk.total_uncompressed_size for chunk in chunks)) > limits.MEDIA_BYTES:
            raise too_many_bytes()
        # A repeated text is stored once, so each row can unpack to as much as the whole file holds.
        size, batch_size = 0, min(limits.MEDIA_BYTES // max(stored, 1), _BATCH)
        for batch in file.iter_batches(batch_size, use_threads=False):
            if (size := size + batch.nbytes) > limits.MEDIA_BYTES:
                raise too_many_bytes()
            rows += map(list, zip(*(column.to_pylist() for column in batch.columns), strict=True))
        return MediaTable(tuple(file.schema_arrow.names), rows)
    except MediaError:
        raise
    except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
        raise MediaError(f"damaged: {' '.join(str(error).split())}") from None


class LooseFile(NamedTuple):
    kind: MediaKind
    stream: str  # the name without its number; empty where nothing else is left
    unit: str
    step: float


def by_name(name: str) -> LooseFile | None:
    """What a file of this name would be. A bare number and `.jsonl` can also be a seed's log: see `is_sample`."""
    if table := _TABLE.fullmatch(name):
        return LooseFile("table", "", "steps", float(table[2]))
    if not (video := _VIDEO.fullmatch(name)):
        return None
    if counted := _COUNTED.fullmatch(video[1]):
        word = counted[2].lower()
        rest = re.sub(r"-?\d[\d.]*", "#", counted[4])  # such as a reward, which differs from one file to the next
        return LooseFile("video", counted[1] + rest, _UNITS.get(word, word + "s"), float(counted[3]))
    if numbered := _NUMBERED.fullmatch(video[1]):
        return LooseFile("video", numbered[1][:-1], "", float(numbered[2]))
    return LooseFile("video", name, "", math.nan)


def is_ambiguous(name: str) -> bool:
    return name[0].isdigit() and name.lower().endswith(".jsonl")


def is_sample(head: bytes) -> bool | None:
    """Whether JSON lines that begin so are completions. None while too little is written to tell."""
    if _SAMPLE_KEY.search(head):
        return True
    return False if b"}" in head or len(head.rstrip(b"\0")) >= SNIFF_BYTES else None


def decode(name: str, data: bytes) -> MediaContent:
    table = {"jsonl": lines_table, "parquet": parquet_table, "json": json_table}.get(name.rpartition(".")[2].lower())
    return table(data.removeprefix(b"\xef\xbb\xbf")) if table else (picture(data),)
