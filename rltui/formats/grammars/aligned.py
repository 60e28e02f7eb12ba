"""Tables that are aligned by spaces, as scripts, pandas and numpy print them. Other output may come between rows."""

from __future__ import annotations

import re
from itertools import islice

from rltui.formats.grammars.console import ConsoleReader
from rltui.formats.grammars.dates import Clock
from rltui.formats.grammars.longform import LabelledRows, Labels
from rltui.formats.grammars.numbers import AmbiguousError, measure, number
from rltui.formats.grammars.rows import Axes, distinct, twice
from rltui.formats.grammars.tables import BLANK
from rltui.formats.schema.inference import Sample, Shape
from rltui.formats.schema.steps import AXES, is_users
from rltui.model import Budget, Recording
from rltui.model.text import regex

_FRAME = str.maketrans(dict.fromkeys("|\u2502\u2503\t", "  "))
_CELL = regex(r"\d{4}-\d\d-\d\d \d\d:\d\d\S*|\S+(?: ?/ *\d\S*| (?:±|\+/-) \S+)?")
_GAP = regex(r"\s{2,}")
_TWO_NUMBERS = regex(
    r"\n[ \t|\u2502]{0,80}(?:[\w-]{1,40} {2,80}){0,2}"  # a frame and labels
    r"\d\S{0,40}[ \t|\u2502/]{1,80}(?:\S{1,40} {1,80})?[-+.]?\d"
)
_COUNT = regex(r"step|ep|it[er]|update|frame|generation|t_env|total.t", re.IGNORECASE)
_LONGEST_LINE = 2000
_SAMPLE_ROWS = 200


def _header(line: str, step: str | None) -> list[list[str]]:
    """The ways to part a line into the names of columns, one of which is a step. Names may have single spaces."""
    if "=" in line or ": " in line or not (step or _COUNT.search(line)):
        return []
    line = line.lstrip("# ").rstrip()
    ways = (names for names in (_GAP.split(line), line.split()) if len(names) > 1)
    stepped = (names for names in ways if AXES.layout(names).step or any(is_users(name, step) for name in names))
    return [names for names in stepped if all(number(name) is None for name in names)]


class _Table:
    """Finds the rows under the last header that had any."""

    def __init__(self, step: str | None) -> None:
        self._step = step  # the one that the user has named
        self._names: list[str] = []
        self._offered: list[list[str]] = []  # by a line that may turn out to be prose
        self._indexed = False
        self.numbered: list[str] = []  # names that the header has twice

    def row(self, line: str) -> dict[str, str] | None:
        line = line[:_LONGEST_LINE].translate(_FRAME)
        if not (self._names or self._offered) or 2 * _numbers(cells := _CELL.findall(line)) < max(len(cells), 3):
            self._offered = _header(line, self._step) or self._offered
            return None
        indexed = cells[0].isdigit()  # pandas' index has no name
        for names in sorted(self._offered, key=lambda names: len(names) != len(cells)):
            if len(names) in (len(cells), len(cells) - indexed):
                self._names, self._offered = distinct(names), []
                self._indexed = len(names) < len(cells)
                self.numbered = [name for name in self._names if name not in names]
                break
        if not self._names or len(cells) != len(self._names) + self._indexed:
            return None
        return dict(zip(self._names, cells[self._indexed :], strict=True))


def _numbers(cells: list[str]) -> int:
    """How many of the cells are values; none if one is the name of a pair."""
    if any(cell.endswith(":") or "=" in cell for cell in cells):
        return 0
    return sum(cell[0].isdigit() or cell.lower() in BLANK or measure(cell) is not None for cell in cells)


def _value(cell: str) -> str:
    """Without a total or a spread."""
    return re.split(r" ?/| ±| \+/-", cell, maxsplit=1)[0] if "/" in cell or "±" in cell else cell


def sample_of(text: str, step: str | None) -> Sample | None:
    """The first such table in the text."""
    if not _TWO_NUMBERS.search(text):
        return None
    rows = list(islice(filter(None, map(_Table(step).row, text.split("\n"))), _SAMPLE_ROWS))
    rows = [{name: _value(cell) for name, cell in row.items()} for row in rows if row.keys() == rows[0].keys()]
    return Sample(Shape.PRINTED_TABLE, rows) if len(rows) > 1 else None


class AlignedTable(ConsoleReader):
    def __init__(self, out: Recording, axes: Axes, labels: Labels) -> None:
        super().__init__(out)
        self._table, self._rows = _Table(axes.users_step), LabelledRows(out, axes, labels)
        self._clocks = axes.clocks
        self._step, self._unit = next(iter(axes.steps.items()))
        self._clock = Clock()

    def line(self, line: str) -> None:
        if not (row := self._table.row(line)) or self._step not in row:
            return
        for name in self._table.numbered:
            self.out.warn(f"in the header, {twice(name)}")
        values = {name: value for name, cell in row.items() if (value := self._read(name, cell)) is not None}
        if self._step in values:
            if total := number(row[self._step].partition("/")[2]):
                self.out.budget = Budget(total, self._unit)
            step = values[self._step]
            self._rows.write(row, values)
            self.advanced(step)

    def _read(self, name: str, cell: str) -> float | None:
        if name in self._clocks:
            try:
                return self._clock.read(name, cell)
            except AmbiguousError as error:
                self.out.warn(f"{name}: {error}")
                return None
        value = self.value_of(name, _value(cell))
        if value is None and cell[0].isdigit() and "," in cell:
            self.out.warn(f"{name}: numbers such as {cell[:30]!r} are skipped; print them with a decimal point")
        return value
