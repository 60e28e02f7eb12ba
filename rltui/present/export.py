"""Every point of some runs, as CSV or JSON lines."""

from __future__ import annotations

import csv
import json
import math
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from typing import Any, TextIO

import numpy as np

from rltui.model import Run, Series, printable

COLUMNS = ("run", "metric", "step", "time", "value")


def chosen(names: Iterable[str], globs: Sequence[str]) -> list[str]:
    """The names that one of the globs gives exactly or matches, in any letter case; all of them for no glob."""
    return [n for n in names if not globs or n in globs or any(fnmatchcase(n.lower(), g.lower()) for g in globs)]


def write_points(runs: Iterable[Run], file: TextIO, *, metrics: Sequence[str] = (), format: str = "csv") -> int:
    """Returns the number of points. An unknown time is an empty cell or null; a logged NaN is `nan`."""
    table, count = csv.writer(file, lineterminator="\n"), 0
    if format == "csv":
        table.writerow(COLUMNS)
    for run in runs:
        for name in chosen(run.metrics, metrics):
            count += len(run.metrics[name])
            names = (_cell(run.name), _cell(name)) if format == "csv" else (run.name, name)
            rows = (names + point for point in _points(run.metrics[name]))
            if format == "csv":
                table.writerows(rows)
            else:
                file.writelines(json.dumps(strict(dict(zip(COLUMNS, row, strict=True)))) + "\n" for row in rows)
    return count


def strict(value: Any) -> Any:
    """A value that strict JSON can hold: NaN and the infinities become the strings "nan", "inf" and "-inf"."""
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    if isinstance(value, dict):
        return {key: strict(inner) for key, inner in value.items()}
    return [strict(inner) for inner in value] if isinstance(value, list | tuple) else value


def _points(series: Series) -> Iterator[tuple[float, float | None, float]]:
    whole = np.all((series.step == np.rint(series.step)) & (np.abs(series.step) < 2**63))
    steps = series.step.astype(np.int64) if whole else series.step
    for step, time, value in zip(steps, series.time, series.value, strict=True):
        yield step.item(), None if math.isnan(time) else float(time), float(value)


def _cell(text: str) -> str:
    """A spreadsheet runs a cell that starts with one of these signs, unless an apostrophe comes first."""
    text = printable(text)
    return "'" + text if text.lstrip().startswith(("=", "+", "-", "@")) else text
