"""The rows of a delimited file, turned into numbers a column at a time."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from rltui.formats.grammars.dates import Clock, all_dates, all_unix_seconds, local_date
from rltui.formats.grammars.numbers import AmbiguousError, Units, all_numbers, listed_numbers, measure
from rltui.formats.grammars.rows import Axes, distinct, squash, twice
from rltui.formats.grammars.tables import BLANK, Table, holds_nothing, is_header, split
from rltui.formats.schema.writer import Columns, Filled, Writer, add_columns, some_rows
from rltui.formats.text.lines import WIDEST, LineReader, cells_in, clean
from rltui.formats.text.values import typed
from rltui.model import Floats, Recording, limits
from rltui.model.text import regex
from rltui.vocabulary import Kind, kind_of

_SUMMARIES = {spelt(word) for word in ("Total", "Sum", "Average", "Mean") for spelt in (str, str.lower, str.upper)}
_SHEET_ERROR = regex(r"#(?:N/A|[A-Z/0]{3,8}[!?])")  # such as #DIV/0!, which starts no comment
_SERIAL_DAYS = (36526, 73051)  # the years 2000 to 2099, as a spreadsheet counts days
_QUOTED_LINES = 2000  # that one quoted cell may span; numpy wraps a printed array every 75 characters


def _is_even(text: str, delimiter: str, width: int) -> bool:
    """Whether each of these whole lines has `width` cells."""
    sign = delimiter.encode()
    row = sign * (width - 1) + b"\n"
    marks = text.encode().translate(None, bytes(range(256)).translate(None, sign + b"\n"))
    return len(sign) == 1 and marks == row * (len(marks) // len(row))


class DelimitedReader(LineReader):
    """An empty cell is no point, `nan` is one, and a row of a stray width costs that row."""

    carries_step = False  # a row whose step is empty belongs to the last step, and is no damage
    text_columns: tuple[str, ...] = ()  # reach `write` as they are

    def __init__(self, out: Recording, table: Table, axes: Axes, prefix: str = "") -> None:
        super().__init__(out)
        self.table, self.axes, self.prefix = table, axes, prefix
        self.count = 0  # rows so far
        self.writer = Writer(axes)
        self._step = 0.0
        self._numeric: set[str] = set()  # columns in which a cell of text is damage
        self._first_text: dict[str, str] = {}  # the warning that is due if the column turns out to be one
        self._serial: bool | None = None
        self._quoted: list[str] = []  # the lines of a row whose quotes are still open
        self._faults: list[tuple[int, str]] = []
        self._units, self._clock = Units(table.mark), Clock(table.dates, table.mark)
        self._use_header(table.names)

    def comment(self, line: str) -> None:
        """A line above the header, or one that starts with `#`."""

    def cells(self, cells: list[str]) -> None:
        """Whole rows, one after the other, before they become numbers. Rows that hold no text may not come here."""

    def write(self, step: Floats, time: Floats, columns: Columns) -> None:
        self.writer.mark(self.out, self.layout, step, time, columns)
        metrics = {self.prefix + name: points for name, points in columns.items() if name not in self.layout.hidden}
        add_columns(self.out, step, time, metrics, self.layout.unit)

    def gap(self) -> None:
        self._quoted = []

    def block(self, text: str) -> None:
        *above, text = clean(text).split("\n", max(self.table.start - self.number, 0))
        for line in above:
            self.comment(line)
        first = self.number + len(above) + 1
        if text and not self._read_regular(text, first):
            self._read_one_by_one(text.split("\n")[:-1], first)
        for _, fault in sorted(self._faults):
            self.out.warn(fault)
        self._faults.clear()

    def _fault(self, place: int, message: str) -> None:
        """Columns are read one after the other, so their faults are gathered and then told in the lines' order."""
        self._faults.append((place, f"line {place}: {message}"))

    def _use_header(self, names: Sequence[str]) -> None:
        self._header = [squash(name) for name in names if name]
        self.names = distinct(names)
        for name, spelt in zip(self.names, names, strict=True):
            if name != spelt:
                self._faults.append((self.table.start, f"in the header, {twice(name)}"))
        while len(self.names) > 1 and not self.names[-1]:
            self.names.pop()
        self.layout = self.axes.layout(self.names)
        self._key = self.names.index(self.layout.step) if self.layout.step else 0

    def _read_regular(self, text: str, first: int) -> bool:
        """One split serves rows that are as wide as the header and start as rows do, in a third of the time."""
        delimiter, width = self.table.delimiter, len(self.names)
        uneven = self.table.numbered or self.table.short
        if uneven or self._quoted or '"' in text or "#" in text or not _is_even(text, delimiter, width):
            return False
        joined, places = text[:-1].replace("\n", delimiter), range(first, first + text.count("\n"))
        plain = delimiter == "," and self.table.mark != "," and not self.text_columns
        if plain and (values := listed_numbers(joined)) is not None and len(values) == width * len(places):
            for name in self.names:
                self._found_number(name, first)
            columns = zip(self.names, values.reshape(-1, width).T.copy(), strict=True)
            self._put_on_axes({name: (column, None) for name, column in columns if name}, places)
            return True
        cells = joined.split(delimiter)
        if all_numbers(cells[self._key :: width]) is None or not _SUMMARIES.isdisjoint(cells[::width]):
            return False
        self._convert(cells, places)
        return True

    def _read_one_by_one(self, lines: list[str], first: int) -> None:
        cells: list[str] = []
        places: list[int] = []
        for place, line in enumerate(lines, first):
            if (whole := self._unquoted(line, place)) is None:
                continue
            if len(whole) > WIDEST and (count := cells_in(whole, self.table.delimiter)) > WIDEST:
                self._fault(place, f"{count} cells where the header has {len(self.names)}; row skipped")
                continue
            row = [cell.strip() for cell in split(whole, self.table.delimiter)]
            if holds_nothing(row) or whole.startswith("```") or whole.partition(self.table.delimiter)[0] in _SUMMARIES:
                continue
            if self.table.numbered:
                if not row[0].isdigit() or len(row) < 3:  # the page's own text
                    continue
                row = row[1:] + [""] * (len(self.names) - len(row) + 1)
            if len(row) in self.table.short and not is_header(row):
                row += [""] * (len(self.names) - len(row))
            header = is_header(row) and self._names_an_axis(row)
            if header or (row[0].startswith("#") and not _SHEET_ERROR.fullmatch(row[0])):
                self._convert(cells, places)
                cells, places = [], []
                if not header:
                    self.comment(whole)
                elif [squash(name) for name in row if name] != self._header:
                    self._use_header(row)
            elif len(row) < len(self.names) or any(row[len(self.names) :]):
                self._fault(place, f"{len(row)} cells where the header has {len(self.names)}; row skipped")
            else:
                if self.table.settings_from and not self.count and not places:
                    self._take_settings(row)
                cells += row[: len(self.names)]
                places.append(place)
        self._convert(cells, places)

    def _take_settings(self, row: list[str]) -> None:
        """What only the first row holds is config, unless it is an axis or is named as a measure of learning is."""
        decimal_commas = self.table.mark == ","
        for index, name in list(enumerate(self.names))[self.table.settings_from :]:
            if name and row[index] and kind_of(name) > Kind.LOSS and name not in (self.layout.step, self.layout.clock):
                self.out.configure({name: typed(row[index].replace(",", ".") if decimal_commas else row[index])})
                row[index] = ""

    def _names_an_axis(self, row: list[str]) -> bool:
        return squash(self.names[self._key]) in map(squash, row)

    def _unquoted(self, line: str, place: int) -> str | None:
        """The row that this line completes; None while a quoted cell runs on."""
        if self._quoted:
            whole_row = '"' not in line and line.count(self.table.delimiter) == len(self.names) - 1 > 0
            too_long = len(self._quoted) > _QUOTED_LINES or len(self._quoted[0]) > limits.CONSOLE_LINE
            if whole_row or too_long:
                self._fault(place - len(self._quoted), "a quote is never closed; row skipped")
                self._quoted = []
        odd = line.count('"') % 2 == 1
        if not self._quoted and not odd:
            return line
        self._quoted.append(line[: limits.CONSOLE_LINE + 1])
        if len(self._quoted) == 1 or not odd:
            return None
        whole, self._quoted = " ".join(self._quoted), []
        return whole

    def _convert(self, cells: list[str], places: Sequence[int]) -> None:
        if not places:
            return
        self.cells(cells)
        width = len(self.names)
        columns = {name: self._column(name, cells[i::width], places) for i, name in enumerate(self.names) if name}
        self._put_on_axes(columns, places)

    def _put_on_axes(self, columns: Columns, places: Sequence[int]) -> None:
        layout = self.layout
        step = columns[layout.step][0] if layout.step else np.arange(1.0, len(places) + 1) + self.count
        if self.carries_step and layout.step:
            if (filled := columns[layout.step][1]) is not None:
                step = np.append(self._step, step[filled])[filled.cumsum()]
            self._step = step[-1]
        time = columns[layout.clock][0] if layout.clock else np.full(len(places), np.nan)
        time = self._in_seconds(time)
        self.count += len(places)
        if not (good := np.isfinite(step)).all():
            for index in np.flatnonzero(~good).tolist():
                self._fault(places[index], f"no number for {layout.step}; row skipped")
            step, time, columns = step[good], time[good], some_rows(columns, good)
        if len(step):
            self.write(step, time, columns)

    def _in_seconds(self, time: Floats) -> Floats:
        if self._serial is None:
            dated = squash(self.layout.clock or "") in ("date", "datetime", "timestamp")
            self._serial = dated and bool(_SERIAL_DAYS[0] < time[0] < _SERIAL_DAYS[1])
        time = all_unix_seconds(time)
        if self._serial:
            time = np.round((time - _SERIAL_DAYS[0]) * 86400) + local_date("2000-01-01 00:00:00")
        return time

    def _found_number(self, name: str, place: int) -> None:
        """Text in a column is damage only if the column holds numbers, which its first cells need not show."""
        if name not in self._numeric:
            self._numeric.add(name)
            if name in self._first_text:
                self._faults.append((place, self._first_text.pop(name)))

    def _column(self, name: str, cells: list[str], places: Sequence[int]) -> tuple[Floats, Filled]:
        if name in self.text_columns:
            return np.array(cells, object), None
        mark = self.table.mark
        if mark != "," and (values := all_numbers(cells)) is not None:
            self._found_number(name, places[0])
            return values, None
        if name == self.layout.clock and (values := all_dates(cells, self.table.dates)) is not None:
            self._found_number(name, places[0])
            return values, None
        if name not in (self.layout.clock, self.layout.step) and self._all_text(name, cells, places):
            return np.full(len(cells), np.nan), np.zeros(len(cells), bool)
        filled = np.fromiter(map(bool, cells), bool, len(cells))
        values = np.full(len(cells), np.nan)
        if mark != "," and (sparse := all_numbers(list(filter(None, cells)))) is not None:
            values[filled] = sparse
            if len(sparse):
                self._found_number(name, places[int(filled.argmax())])
            return values, filled
        for index in np.flatnonzero(filled).tolist():
            value = self._cell(name, cells[index].strip(), places[index])
            filled[index], values[index] = value is not None, np.nan if value is None else value
        return values, filled

    def _all_text(self, name: str, cells: list[str], places: Sequence[int]) -> bool:
        """Whether a column that has held no number holds none here. Of its texts, only the first may be warned of."""
        if name in self._numeric or not cells[0][:1].isalpha():
            return False
        texts = dict.fromkeys(cells)
        if not all(text[:1].isalpha() and measure(text) is None for text in texts):
            return False
        if name not in self._first_text and (first := next((t for t in texts if t.strip().lower() not in BLANK), None)):
            self._cell(name, first.strip(), places[cells.index(first)])
        return True

    def _cell(self, name: str, cell: str, place: int) -> float | None:
        if cell.lower() in BLANK:
            return None
        try:
            value = self._clock.read(name, cell) if name == self.layout.clock else None
        except AmbiguousError as error:
            self._faults.append((place, f"the times in {name} are left out: {error}"))
            return None
        try:
            value = self._units.read(name, cell, name == self.layout.step) if value is None else value
        except AmbiguousError as error:
            self._fault(place, f"{name}: {error}")
            return None
        if value is not None:
            self._found_number(name, place)
        elif name == self.layout.step:
            return np.nan  # unlike an empty cell, this is damage, and costs the row
        elif name not in self.layout.hidden and cell[0] not in "[{(":
            fault = f"line {place}: {cell[:30]!r} in {name} is not a number; cell skipped"
            if name in self._numeric:
                self._faults.append((place, fault))
            else:
                self._first_text.setdefault(name, fault)
        return value
