"""One JSON object a line."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Mapping
from itertools import groupby, islice
from operator import itemgetter
from typing import Any

import numpy as np
import orjson

from rltui.formats.base import Probe
from rltui.formats.grammars.dates import Clock, DateOrder, all_dates
from rltui.formats.grammars.documents import load_json
from rltui.formats.grammars.numbers import AmbiguousError, Units, all_numbers, measure
from rltui.formats.grammars.rows import Axes, Rows, distinct, squash, twice
from rltui.formats.grammars.tables import BLANK
from rltui.formats.text.lines import LineReader, clean
from rltui.formats.text.long_lines import LONG_LINE, without_lists
from rltui.formats.text.values import numbers_in as numbers_in
from rltui.model import Floats, Recording, limits
from rltui.model.text import regex

_STUDIED = 60  # records; enough to see a step rise past the rows that repeat it
_TITLE_LINES = 5
_MANY = 20  # like records, from which columns are quicker
_LONGEST_NUMBER = 60  # characters
_IDENTIFIER = regex(r"(?:^|[/_])(?:id|uuid|name|version|hash|commit|sha|host|label|answer)$", re.IGNORECASE)


def first_records(probe: Probe) -> list[dict[str, Any]]:
    """The first records, if the file is JSON lines."""
    records: list[dict[str, Any]] = []
    others = 0
    for line in islice(filter(None, map(str.strip, probe.text.split("\n"))), _STUDIED):
        try:
            records.append(dict(load_json(line) if line.startswith(('{"', '{ "')) else None))  # type: ignore[arg-type]
        except (ValueError, TypeError):
            others += 1
            if others > _TITLE_LINES + len(records) // 4:
                return []
    return records


def leaves(record: Mapping[str, Any], prefix: str = "", depth: int = 0) -> dict[str, str | float]:
    """The numbers and texts of a nested record, under `a/b` names."""
    if depth > limits.NESTING:
        raise limits.too_deep()
    found: dict[str, str | float] = {}
    for key, value in record.items():
        kind = type(value)
        if kind is float or kind is str or (kind is int and abs(value) < 1e308):  # inline, as in `numbers_in`
            found[prefix + key] = value
        elif kind is dict:
            found.update(leaves(value, f"{prefix}{key}/", depth + 1))
    return found


def may_be_number(name: str, text: str) -> bool:
    """Whether a text is worth reading as a quoted number. A job's id is none, whatever it looks like."""
    return len(text) <= _LONGEST_NUMBER and not _IDENTIFIER.search(name)


class JsonLines(LineReader):
    """Calls `record` for each object. A line that is not one costs only itself."""

    def record(self, record: dict[str, Any]) -> None:
        raise NotImplementedError

    def parse(self, line: str) -> Any:
        return load_json(line)

    def broken(self, line: str, place: int) -> None:
        if "{" in line or self.out.points:  # text above the first record is a title
            self.out.warn(f"line {place}: not a whole JSON object; line skipped")

    def block(self, text: str) -> None:
        self._one_by_one(clean(text).split("\n"), self.number + 1)

    def _one_by_one(self, lines: Iterable[str], first: int) -> None:
        for place, line in enumerate(lines, first):
            if not line.strip() or line.startswith("```"):
                continue
            try:
                try:
                    record = self.parse(line)
                except limits.LimitError:
                    raise
                except ValueError:
                    record = None
                if isinstance(record, dict):
                    self.record(record)
                else:
                    self.broken(line, place)
            except ValueError as error:
                self.out.warn(f"line {place}: {error}; line skipped")


class JsonRows(JsonLines):
    """Each number of each record is a point, quoted or not."""

    def __init__(self, out: Recording, axes: Axes, dates: DateOrder = "?") -> None:
        super().__init__(out)
        self.rows = Rows(axes)
        self._units, self._clock = Units(), Clock(dates)
        self._clocks = set(map(squash, axes.clocks))

    def block(self, text: str) -> None:
        """The fast path: many records in a row with the same keys are read a column at a time."""
        lines, start = clean(text).split("\n"), 0
        records = list(map(_strict, lines))
        for keys, same in groupby(map(tuple, records)):
            end = start + len(list(same))
            if keys and end - start > _MANY:
                once_each = "".join(lines[start:end]).count('":') == _keys_in(records[start]) * (end - start)
                if once_each and self._read_alike(records[start:end]):
                    start = end
            self._one_by_one(lines[start:end], self.number + start + 1)
            start = end

    def write_columns(self, cells: Mapping[str, list[Any]], columns: dict[str, Floats]) -> bool:
        """Records with the same keys: their leaves, and the numbers among them. False if none was written."""
        return type(self).record is JsonRows.record and self.rows.write_columns(self.out, columns)

    def read_all(self, records: list[dict[str, Any]]) -> None:
        """Records that have been parsed elsewhere."""
        for _, group in groupby(records, tuple):
            same = list(group)
            if len(same) <= _MANY or not self._read_alike(same):
                for record in same:
                    self.record(record)

    def _read_alike(self, records: list[dict[str, Any]]) -> bool:
        if (cells := _leaf_columns(records)) is None:
            return False
        columns = {}
        for name, column in cells.items():
            values: Floats | None
            if type(column[0]) is not str:
                values = (
                    np.fromiter(column, float, len(column)) if -1e308 < min(column) <= max(column) < 1e308 else None
                )
            elif squash(name) in self._clocks:
                values = all_dates(column, self._clock.order)
            elif not any(may_be_number(name, text) and measure(text) for text in set(column)):
                continue
            else:
                values = all_numbers(column) if may_be_number(name, max(column, key=len)) else None
            if values is None:
                return False
            columns[name] = values
        return self.write_columns(cells, columns)

    def parse(self, line: str) -> Any:
        line = without_lists(line) if len(line) > LONG_LINE else line
        record = _strict(line) or load_json(line)
        if line.count('":') > _keys_in(record) and '\\":' not in line:  # the parser has kept one of two
            return json.loads(line, object_pairs_hook=self._every_pair)
        return record

    def record(self, record: dict[str, Any]) -> None:
        self.rows.write(self.out, self.numbers(leaves(record)))

    def numbers(self, cells: Mapping[str, Any]) -> dict[str, float]:
        """The leaves of a record without the texts that spell no number or time."""
        values = dict(cells)
        for name, cell in cells.items():
            if type(cell) is str:
                values[name] = self._read(name, cell)
                if values[name] is None:
                    del values[name]
        return values

    def _read(self, name: str, text: str) -> float | None:
        timed = squash(name) in self._clocks
        try:
            if not timed:
                return self._units.read(name, text) if may_be_number(name, text) else None
            if (time := self._clock.read(name, text)) is None and text.lower() not in BLANK:
                self.out.warn(f"times in {name} are left out where they are no date; write them as 2024-02-01 08:15:00")
            return time
        except AmbiguousError as error:
            self.out.warn(f"the times in {name} are left out: {error}" if timed else f"{name}: {error}")
            return None

    def _every_pair(self, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        record = dict(zip(distinct(key for key, _ in pairs), (value for _, value in pairs), strict=True))
        for name in sorted(record.keys() - dict(pairs).keys()):
            self.out.warn(f"in a record, {twice(name)}")
        return record


def _strict(line: str) -> dict[str, Any]:
    """The record as the quick parser reads it. Empty if it does not: it takes no `NaN`, for one."""
    try:
        record = orjson.loads(line) if len(line) <= LONG_LINE else None
    except ValueError:
        return {}
    return record if type(record) is dict else {}


def _leaf_columns(records: list[dict[str, Any]], prefix: str = "") -> dict[str, list[Any]] | None:
    """As `leaves`, for records with the same keys; None unless each key holds one kind of thing in all of them."""
    found: dict[str, list[Any]] = {}
    for key in records[0]:
        column = list(map(itemgetter(key), records))
        kinds = set(map(type, column))
        if kinds <= {int, float} or kinds == {str}:
            found[prefix + key] = column
        elif kinds == {dict} and len(set(map(tuple, column))) == 1:
            if prefix.count("/") >= limits.NESTING or (inner := _leaf_columns(column, f"{prefix}{key}/")) is None:
                return None
            found.update(inner)
        elif not kinds <= {bool, list, type(None)}:
            return None
    return found


def _keys_in(record: Any, depth: int = 0) -> int:
    if type(record) is not dict or depth > limits.NESTING:
        return 0
    return len(record) + sum(_keys_in(inner, depth + 1) for inner in record.values() if type(inner) is dict)
