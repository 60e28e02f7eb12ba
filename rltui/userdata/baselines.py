"""Published scores to normalise by, from a table of `task,low,high`."""

from __future__ import annotations

import math
import os

from rltui.formats.grammars.numbers import decimal_mark, number
from rltui.formats.grammars.rows import squash
from rltui.formats.grammars.tables import DELIMITERS, holds_nothing, split
from rltui.formats.text.lines import Decoder, clean
from rltui.model import limits

_COLUMNS = (
    ("task", "env", "envid", "environment", "game"),
    ("low", "random", "min", "worst"),
    ("high", "human", "expert", "max", "best"),
)


def read_baselines(path: str | os.PathLike[str]) -> dict[str, tuple[float, float]]:
    """Each task's low and high score. ValueError names the file, and the line that is wrong."""
    try:
        with open(path, "rb") as file:
            data = file.read(limits.MIB + 1)
        if len(data) > limits.MIB:
            raise ValueError("larger than the limit of 1 MiB for a table of baselines")
        return _parse(clean(Decoder().decode(data)).split("\n"))
    except OSError as error:
        raise ValueError(f"{os.fspath(path)}: {error.strerror}") from None
    except ValueError as error:
        raise ValueError(f"{os.fspath(path)}: {error}") from None


def _header(lines: list[str]) -> tuple[int, str, list[int]]:
    """The number of the header's line, the delimiter, and where the three columns are."""
    for place, line in enumerate(lines, 1):
        for delimiter in DELIMITERS:
            names = [squash(cell) for cell in split(line, delimiter)]
            places = [next((names.index(name) for name in column if name in names), -1) for column in _COLUMNS]
            if min(places) >= 0:
                return place, delimiter, places
    raise ValueError("no line names the columns task,low,high")


def _parse(lines: list[str]) -> dict[str, tuple[float, float]]:
    start, delimiter, places = _header(lines)
    header = split(lines[start - 1], delimiter)
    rows = {
        place: row
        for place, line in enumerate(lines[start:], start + 1)
        if not line.startswith(("#", "```")) and not holds_nothing(row := split(line, delimiter)) and row != header
    }
    mark = decimal_mark((cell for row in rows.values() for cell in row), delimiter)
    found: dict[str, tuple[float, float]] = {}
    for place, row in rows.items():
        try:
            if any(cell.strip() for cell in row[len(header) :]):
                raise ValueError(f"more cells than the header has; quote a number that has a {delimiter!r} in it")
            task, *cells = (row[column].strip() if column < len(row) else "" for column in places)
            low, high = (number(cell, mark) for cell in cells)
            if not task or low is None or high is None or not math.isfinite(high - low):
                raise ValueError(f"expected a task and two numbers, not {delimiter.join(row)[:80]!r}")
            if low == high:
                raise ValueError(f"low and high of {task} are equal")
            if found.setdefault(task, (low, high)) != (low, high):
                raise ValueError(f"{task} is listed twice, with different scores")
        except ValueError as error:
            raise ValueError(f"line {place}: {error}") from None
    if not found:
        raise ValueError("no task is listed")
    return found
