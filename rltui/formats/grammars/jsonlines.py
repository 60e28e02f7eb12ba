"""One JSON object a line."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import islice
from typing import Any

import orjson

from rltui.formats.base import Probe
from rltui.formats.grammars.dates import Clock, DateOrder
from rltui.formats.grammars.documents import load_json
from rltui.formats.grammars.numbers import AmbiguousError, Units, may_be_number
from rltui.formats.grammars.rows import Axes, distinct, squash, twice
from rltui.formats.grammars.tables import BLANK
from rltui.formats.schema.writer import Writer
from rltui.formats.text.lines import LONG_LINE, LineReader, clean, without_lists
from rltui.model import Recording, limits

STUDIED = 60  # records; enough to see a step rise past the rows that repeat it
_TITLE_LINES = 5


def first_records(probe: Probe) -> list[dict[str, Any]]:
    """The first records, if the file is JSON lines."""
    records: list[dict[str, Any]] = []
    others = 0
    for line in islice(filter(None, map(str.strip, probe.text.split("\n"))), STUDIED):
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
        for place, line in enumerate(clean(text).split("\n"), self.number + 1):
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
        self.rows = Writer(axes)
        self._units, self._clock = Units(), Clock(dates)
        self._clocks = set(map(squash, axes.clocks))

    def parse(self, line: str) -> Any:
        line = without_lists(line) if len(line) > LONG_LINE else line
        return _strict(line) or load_json(line, self._every_pair)

    def record(self, record: dict[str, Any]) -> None:
        self.rows.write(self.out, self.numbers(leaves(record)))

    def numbers(self, cells: dict[str, Any]) -> dict[str, float]:
        """The leaves of a record without the texts that spell no number or time."""
        if str not in map(type, cells.values()):
            return cells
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
        if len(record := dict(pairs)) == len(pairs):
            return record
        record = dict(zip(distinct(key for key, _ in pairs), (value for _, value in pairs), strict=True))
        for name in sorted(record.keys() - dict(pairs).keys()):
            self.out.warn(f"in a record, {twice(name)}")
        return record


def _strict(line: str) -> Any:
    """What the quick parser reads; None where it falls short. It takes no `NaN`, and keeps one of two equal keys."""
    if len(line) > LONG_LINE:
        return None
    try:
        record = orjson.loads(line)
        return record if orjson.dumps(record).count(b'":') == line.count('":') else None
    except (ValueError, TypeError):
        return None
