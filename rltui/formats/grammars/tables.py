"""Finding the table in a delimited file: its cells, its separator, its header and how it spells numbers."""

from __future__ import annotations

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from rltui.formats.base import Probe
from rltui.formats.grammars.dates import DateOrder, date_order
from rltui.formats.grammars.numbers import Mark, decimal_mark
from rltui.formats.grammars.rows import Axes, squash
from rltui.model import limits
from rltui.model.text import regex

DELIMITERS = "\t;,|"  # the rarer first, where a line has as many of two
_TITLE_LINES = 400  # a pasted page has a few hundred lines of text above its table
_SAMPLE_ROWS = 200
_STILL_ROWS = 3  # two rows can share a step, as an evaluation's does with the training's
_RECURRING_ROWS = 3  # of one width; fewer short rows among whole ones were cut by a crash
_INDENTED_JSON = re.compile(rb'[\[{]\r?\n[ \t]+["{\[]')
_NUMERIC = regex(r"\s*(?:[-+(]?[\d.,]+[-)]?(?:[eE][-+]?\d+)?|[-+]?(?i:nan|inf))\s*")


csv.field_size_limit(max(csv.field_size_limit(), limits.DATA_LINE))  # a quoted list may run far past the default

BLANK = frozenset(("", "na", "n/a", "#n/a", "<na>", "none", "null", "-"))
_ASIDE = regex(r"[\s:-]*|\s*[\[(][^\d\])]{1,20}[\])]\s*")


def split(line: str, delimiter: str) -> list[str]:
    if '"' not in line:
        return line.split(delimiter)
    line = line.replace("\0", "\ufffd")  # Python 3.10's reader raises at a NUL
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))


def holds_nothing(row: Iterable[str]) -> bool:
    """An empty row, a rule of dashes, or the units under a header."""
    return all(map(_ASIDE.fullmatch, row))


@dataclass(frozen=True)
class Table:
    names: tuple[str, ...]
    delimiter: str = ","
    start: int = 0  # how many lines come before the first row
    mark: Mark = "."
    dates: DateOrder = "?"
    numbered: bool = False  # copied from a file viewer: a line number in front, trailing empty cells dropped
    short: frozenset[int] = frozenset()  # the widths of rows whose writer leaves out the last columns
    settings_from: int = 0  # the first of the columns that only the first row fills, if there are such

    def has(self, *names: str) -> bool:
        """Whether one of the names is a column's, however it is spelt."""
        return not self._squashed.isdisjoint(map(squash, names))

    @cached_property
    def _squashed(self) -> set[str]:
        return set(map(squash, self.names))


def find_table(probe: Probe) -> Table | None:
    """The first line of names that has rows of numbers right below it, or nothing below it yet."""
    if _INDENTED_JSON.match(probe.head):
        return None
    lines = probe.shared(_lines)
    for index, line in enumerate(lines[:_TITLE_LINES]):
        if line.startswith(("{", "#{", "# {", "| ")) or "%|" in line:  # JSON, a frame or a progress bar
            continue
        for delimiter in sorted((d for d in DELIMITERS if d in line), key=line.count, reverse=True):
            if table := _table_at(lines, index, delimiter):
                return table
    return None


def first_rows(probe: Probe, table: Table) -> list[list[str]]:
    return list(_rows(probe.shared(_lines), table))


def moving(probe: Probe, table: Table, axes: Axes) -> Axes:
    """The axes without a step that stands still in the first rows, as the environment's does in offline training."""
    step, rows = axes.layout(table.names).step, first_rows(probe, table)
    if step is None:
        return axes
    index = table.names.index(step)
    cells = [row[index] for row in rows if len(row) == len(table.names)]
    rest = replace(axes, steps={name: unit for name, unit in axes.steps.items() if squash(name) != squash(step)})
    still = len(cells) >= _STILL_ROWS and len(set(cells)) == 1
    return rest if still and rest.layout(table.names).step else axes


def headless(probe: Probe, names: tuple[str, ...]) -> Table | None:
    """The table of a file that has no header, if it begins with as many numbers as there are names."""
    lines = [line for line in probe.text.split("\n", _SAMPLE_ROWS)[:_SAMPLE_ROWS] if line[:1].strip('#"')]
    for delimiter in DELIMITERS:
        rows = [split(line, delimiter) for line in lines]
        wide = [row for row in rows[:3] if len(row) == len(names)]
        if any(all(map(_NUMERIC.fullmatch, row)) for row in wide) and not is_header(wide[0]):
            return Table(names, delimiter, mark=decimal_mark((cell for row in rows for cell in row), delimiter))
    return None


def is_header(cells: list[str]) -> bool:
    named = [cell for cell in cells if cell.strip()]
    return len(named) > 1 and 4 * sum(bool(_NUMERIC.fullmatch(cell)) for cell in named) < len(named)


def _lines(probe: Probe) -> list[str]:
    lines = probe.text.split("\n")
    return lines[:-1] if len(lines) > 2 else lines  # the last may be cut


def _below(lines: list[str], start: int, delimiter: str) -> Iterator[tuple[str, list[str]]]:
    for line in lines[start : start + _SAMPLE_ROWS]:
        if not holds_nothing(row := split(line, delimiter)):
            yield line, row


def _rows(lines: list[str], table: Table) -> Iterator[list[str]]:
    names = split(lines[table.start - 1], table.delimiter)
    for _, row in _below(lines, table.start, table.delimiter):
        if not _NUMERIC.fullmatch(row[0]) and is_header(row) and row != names and set(row) & set(names):
            return  # the columns change here
        yield row[table.numbered :]


def _table_at(lines: list[str], index: int, delimiter: str) -> Table | None:
    names = split(lines[index], delimiter)
    numbered = names[0].strip().isdigit() and len(names) > 2
    if not is_header(names[numbered:]) or not _rows_follow(lines, index, delimiter, names, numbered):
        return None
    spelt = tuple(name.strip().removeprefix("# ") for name in names[numbered:])
    table = Table(spelt, delimiter, index + 1, numbered=numbered)
    if delimiter != "," or any('"' in line for line in lines[table.start : table.start + _SAMPLE_ROWS]):
        table = replace(table, mark=decimal_mark((cell for row in _rows(lines, table) for cell in row), delimiter))
    table = table if numbered else _with_short_rows(table, lines)
    first = next(_rows(lines, table), [])
    dated = [column for column, cell in enumerate(first) if " " in cell or any(cell.count(s) == 2 for s in "/-.")]
    rows = list(_rows(lines, table)) if dated else []
    return replace(table, dates=date_order(row[column] for column in dated for row in rows if column < len(row)))


def _with_short_rows(table: Table, lines: list[str]) -> Table:
    """A width that recurs, or that most rows have, is the writer's own and no damage."""
    whole = max(at for at, name in enumerate(table.names, 1) if name) if any(table.names) else 0
    sample = lines[table.start : table.start + _SAMPLE_ROWS]
    if all('"' not in line and line.count(table.delimiter) + 1 >= whole for line in sample):
        return table  # as in most files, which spares splitting their rows
    rows = list(_rows(lines, table))
    widths = [len(row) for row in rows]
    enough = min(_RECURRING_ROWS, len(widths) // 2 + 1)
    short = frozenset(width for width, count in Counter(widths).items() if 1 < width < whole and count >= enough)
    if not short or widths[0] < whole or max(widths[1:]) > max(short):
        return replace(table, short=short)
    filled = (at for row in rows[1:] for at, cell in enumerate(row, 1) if cell.strip())
    return replace(table, short=short, settings_from=max(filled, default=0))


def _rows_follow(lines: list[str], index: int, delimiter: str, names: list[str], numbered: bool) -> bool:
    """Whether one of the next three lines is a row of numbers under these names, or no line follows yet."""
    seen = 0
    for seen, (line, row) in enumerate(_below(lines, index + 1, delimiter), 1):
        numbers = sum(bool(_NUMERIC.fullmatch(cell)) for cell in row)
        filled = sum(cell.strip().lower() not in BLANK for cell in row)
        wide_enough = abs(len(row) - len(names)) <= (not row[-1].strip() or not names[-1].strip())
        wide_enough |= index == 0 and 1 < numbers == len(row) < len(names)
        if (wide_enough or (numbered and len(row) > 2) or line.count('"') % 2 == 1) and 4 * numbers >= filled > 0:
            return True
        if seen == 3 or (len(row) > 1 and is_header(row) and row != names):
            return False
    return not index or not seen
