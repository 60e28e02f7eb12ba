"""The points of some runs, as CSV, JSON lines or Parquet."""

from __future__ import annotations

import csv
import io
import json
import math
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple, TextIO

import numpy as np
import orjson
from numpy.typing import NDArray

from rltui.analysis.reduce import summarise
from rltui.formats.media.loose import by_name
from rltui.model import Run, Series, printable

COLUMNS = ("run", "metric", "step", "time", "value")
_PIECE = 1 << 12  # points spelled at once, in about a megabyte; more is no faster
_ROW_GROUP = 1 << 17  # rows of Parquet that are held before they are written


class Curve(NamedTuple):
    run: str
    metric: str
    series: Series


def chosen(names: Iterable[str], globs: Sequence[str]) -> list[str]:
    """The names that one of the globs gives exactly or matches, in any letter case; all of them for no glob."""
    return [n for n in names if not globs or n in globs or any(fnmatchcase(n.lower(), g.lower()) for g in globs)]


def curves_of(runs: Iterable[Run], globs: Sequence[str], last: int = 0, bins: int = 0) -> Iterator[Curve]:
    """Of each chosen metric the `last` points that were written, then in `bins`. Zero keeps all."""
    for run in runs:
        for name in chosen(run.metrics, globs):
            series = _part(run.metrics[name], slice(-last, None))
            yield Curve(run.name, name, _binned(series, bins) if bins and len(series) else series)


def _part(series: Series, part: slice) -> Series:
    return Series(series.step[part], series.time[part], series.value[part])


def _binned(series: Series, bins: int) -> Series:
    """Means of equally many points, at the last one's step and time. No NaN or infinity is averaged away."""
    step, value, time = series.last_pass()
    bins = min(bins, len(step))
    edges = np.arange(bins + 1) * len(step) // bins
    found = summarise(Series(step, time, value), edges[:-1], edges[1:])
    undefined = found.nan | (found.plus_inf & found.minus_inf)
    mean = np.select([undefined, found.plus_inf, found.minus_inf], [np.nan, np.inf, -np.inf], found.mean)
    return Series(step[edges[1:] - 1], time[edges[1:] - 1], mean)


def save_points(curves: Iterable[Curve], path: Path, format: str) -> None:
    if format == "parquet":
        _write_parquet(curves, path)
        return
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        write_points(curves, file, format=format)


def write_points(curves: Iterable[Curve], file: TextIO, *, format: str) -> None:
    """As `csv` or `jsonl`. An unknown time is an empty cell or null; a logged NaN is `nan`."""
    if format == "csv":
        file.write(_csv_row(COLUMNS) + "\n")
    for run, metric, series in curves:
        # A line's texts, with a gap for each of the three numbers.
        if format == "csv":
            line = [_csv_row([_cell(run), _cell(metric), ""]), "", ",", "", ",", "", "\n"]
            unknown, quote = "", ""
        else:
            names = f'{{"run": {json.dumps(run)}, "metric": {json.dumps(metric)}, "step": '
            line = [names, "", ', "time": ', "", ', "value": ', "", "}\n"]
            unknown, quote = "null", '"'
        pieces = [_part(series, slice(start, start + _PIECE)) for start in range(0, len(series), _PIECE)]
        whole = all(np.all((one.step == np.rint(one.step)) & (np.abs(one.step) < 2**63)) for one in pieces)
        for piece in pieces:
            texts = line * len(piece)
            texts[1 :: len(line)] = _spelled(piece.step.astype(np.int64) if whole else piece.step, unknown, quote)
            texts[3 :: len(line)] = _spelled(piece.time, unknown, quote)
            texts[5 :: len(line)] = _spelled(piece.value, f"{quote}nan{quote}", quote)
            file.write("".join(texts))


def _spelled(numbers: NDArray[Any], nan: str, quote: str) -> list[str]:
    """The shortest digits that read back exactly. orjson writes null for NaN and for the infinities."""
    listed = orjson.dumps(np.ascontiguousarray(numbers), option=orjson.OPT_SERIALIZE_NUMPY).decode()
    texts = listed[1:-1].replace("null", nan).split(",")
    for index in np.flatnonzero(np.isinf(numbers)):
        texts[index] = f"{quote}{numbers[index]}{quote}"
    return texts


def _csv_row(cells: Sequence[str]) -> str:
    csv.writer(row := io.StringIO(), lineterminator="\n").writerow(cells)
    return row.getvalue()[:-1]


def check_parquet(path: Path) -> None:
    """ValueError says why the points cannot be written to a Parquet file of this name."""
    if find_spec("pyarrow") is None:
        raise ValueError("Parquet needs the extra rltui[parquet]; run `pip install '.[parquet]'` in rltui's checkout")
    if by_name(path.name):
        raise ValueError("a file of that name would be taken for a training's completions; choose another name")


def _write_parquet(curves: Iterable[Curve], path: Path) -> None:
    """The numbers are doubles, and an unknown time is null."""
    import pyarrow as pa
    from pyarrow import parquet

    schema = pa.schema(zip(COLUMNS, [pa.string()] * 2 + [pa.float64()] * 3, strict=True))
    batches, rows = [], 0
    with path.open("wb") as file, parquet.ParquetWriter(file, schema) as writer:
        for run, metric, series in curves:
            encodable = [name.encode(errors="backslashreplace").decode() for name in (run, metric)]
            for start in range(0, len(series), _PIECE):
                piece = _part(series, slice(start, start + _PIECE))
                labels = [pa.repeat(name, len(piece)) for name in encodable]
                time = pa.array(piece.time, mask=np.isnan(piece.time))
                batches.append(pa.record_batch([*labels, piece.step, time, piece.value], schema=schema))
                rows += len(piece)
                if rows >= _ROW_GROUP:
                    writer.write_table(pa.Table.from_batches(batches, schema))
                    batches, rows = [], 0
        writer.write_table(pa.Table.from_batches(batches, schema))


def strict(value: Any) -> Any:
    """A value that strict JSON can hold: NaN and the infinities become the strings "nan", "inf" and "-inf"."""
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    if isinstance(value, dict):
        return {key: strict(inner) for key, inner in value.items()}
    return [strict(inner) for inner in value] if isinstance(value, list | tuple) else value


def _cell(text: str) -> str:
    """A spreadsheet runs a cell that starts with one of these signs, unless an apostrophe comes first."""
    text = printable(text)
    return "'" + text if text.lstrip().startswith(("=", "+", "-", "@")) else text
