"""Every point of some runs, as CSV or JSON lines."""

from __future__ import annotations

import json
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING, Any, TextIO

from rltui.model import Run, Series, printable

if TYPE_CHECKING:
    import pandas as pd

COLUMNS = ("run", "metric", "step", "time", "value")
_PIECE = 200_000  # points in memory as text at once


def chosen(names: Iterable[str], globs: Sequence[str]) -> list[str]:
    """The names that one of the globs gives exactly or matches, in any letter case; all of them for no glob."""
    return [n for n in names if not globs or n in globs or any(fnmatchcase(n.lower(), g.lower()) for g in globs)]


def write_points(runs: Iterable[Run], file: TextIO, *, metrics: Sequence[str] = (), format: str = "csv") -> int:
    """Returns the number of points. An unknown time is an empty cell or null; a logged NaN is `nan`."""
    if format == "csv":
        file.write(",".join(COLUMNS) + "\n")
    count = 0
    for run in runs:
        for frame in _frames(run, metrics, as_cells=format == "csv"):
            count += len(frame)
            if format == "csv":
                frame["value"] = frame["value"].astype(object).where(frame["value"].notna(), "nan")
                frame.to_csv(file, header=False, index=False, lineterminator="\n")
            else:
                for *named, time, value in zip(*(frame[column].tolist() for column in COLUMNS), strict=True):
                    cells = (*named, None if math.isnan(time) else time, value)
                    file.write(json.dumps(strict(dict(zip(COLUMNS, cells, strict=True)))) + "\n")
    return count


def strict(value: Any) -> Any:
    """A value that strict JSON can hold: NaN and the infinities become the strings "nan", "inf" and "-inf"."""
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    if isinstance(value, dict):
        return {key: strict(inner) for key, inner in value.items()}
    return [strict(inner) for inner in value] if isinstance(value, list | tuple) else value


def _frames(run: Run, globs: Sequence[str], as_cells: bool) -> Iterator[pd.DataFrame]:
    text = _cell if as_cells else str
    for name in chosen(run.metrics, globs):
        whole = run.metrics[name]
        for start in range(0, len(whole), _PIECE):
            step, time, value = (array[start : start + _PIECE] for array in (whole.step, whole.time, whole.value))
            yield replace(run, name=text(run.name), metrics={text(name): Series(step, time, value)}).to_frame()


def _cell(text: str) -> str:
    """A spreadsheet runs a cell that starts with one of these signs, unless an apostrophe comes first."""
    text = printable(text)
    return "'" + text if text.lstrip().startswith(("=", "+", "-", "@")) else text
