"""The cells of a delimited file, as people and their spreadsheets spell numbers and dates."""

from __future__ import annotations

import csv
import re
import unicodedata
import warnings
from collections.abc import Iterable
from typing import Literal

from rltui.formats.grammars.values import NUMBER, number
from rltui.model import limits

csv.field_size_limit(max(csv.field_size_limit(), limits.DATA_LINE))  # Tune quotes lists far past the default

Mark = Literal[".", ",", "?"]  # the decimal mark; "?" where the file does not show it
DateOrder = Literal["day", "month", "?"]  # which comes first in 01/02/2024

BLANK = frozenset(("", "na", "n/a", "#n/a", "<na>", "none", "null", "-"))
_WRAPPED = re.compile(rf"(?:[\w.]{{1,20}}\()?\[*\s*({NUMBER})\.?\s*\]*(?:, \w+=[^()]{{1,80}})?\)?")
_ASIDE = re.compile(r"[\s:-]*|\s*[\[(][^\d\])]{1,20}[\])]\s*")
_ACCOUNTING = re.compile(r"\((\d[\d.,eE-]*)\)|(\d[\d.,eE-]*)-")  # a spreadsheet's ways to write -1.5
_GROUPED = {
    ".": re.compile(r"[-+]?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?"),
    ",": re.compile(r"[-+]?[1-9]\d{0,2}(?:\.\d{3})+(?:,\d+)?"),
    " ": re.compile(r"[-+]?\d{1,3}(?:[ ']\d{3})+(?:[.,]\d+)?"),
}
_COMMA_DECIMAL = re.compile(r"[-+]?\d+,\d+(?:[eE][-+]?\d+)?")
_EITHER = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_SHORT_DATE = re.compile(r"(\d\d?)([-/.])(\d\d?)\2\d\d")
_DATE = re.compile(r"\d[-/.]\d\d?[-/.]\d|[A-Za-z]{3}[-,. ]+\d")


class AmbiguousError(ValueError):
    """A cell that can be read in two ways. The message says how to settle it."""


def split(line: str, delimiter: str) -> list[str]:
    if '"' not in line:
        return line.split(delimiter)
    line = line.replace("\0", "\ufffd")  # Python 3.10's reader raises at a NUL
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))


def holds_nothing(row: Iterable[str]) -> bool:
    """An empty row, a rule of dashes, or the units under a header."""
    return all(map(_ASIDE.fullmatch, row))


def decimal_mark(cells: Iterable[str], delimiter: str) -> Mark:
    """The mark that the cells show beyond doubt."""
    votes = {".": 0, ",": 0}
    for cell in cells:
        if ("," in cell or "." in cell) and not _EITHER.fullmatch(cell := cell.strip()):
            votes[","] += bool(_COMMA_DECIMAL.fullmatch(cell) or _GROUPED[","].fullmatch(cell))
            votes["."] += bool(number(cell) is not None or _GROUPED["."].fullmatch(cell))
    if votes[","] != votes["."]:
        return "," if votes[","] > votes["."] else "."
    return "." if delimiter == "," else "?"


def read_number(cell: str, mark: Mark, whole: bool = False) -> float | None:
    """The number in a cell, or None. `whole` says that the column holds counts."""
    cell = unicodedata.normalize("NFKC", cell).strip()
    if negative := _ACCOUNTING.fullmatch(cell):
        cell = "-" + (negative[1] or negative[2])
    if _GROUPED[" "].fullmatch(cell):
        cell = cell.replace(" ", "").replace("'", "")
    if mark == "?" and "," in cell and _EITHER.fullmatch(cell) and not whole:
        raise AmbiguousError(f"in {cell!r} the comma may mark decimals or thousands; save the file with decimal points")
    if mark == "," and _GROUPED[","].fullmatch(cell):
        cell = cell.replace(".", "")
    elif mark != "," and _GROUPED["."].fullmatch(cell):
        cell = cell.replace(",", "")
    if mark != "." and _COMMA_DECIMAL.fullmatch(cell):
        cell = cell.replace(",", ".")
    if (value := number(cell.removesuffix("%"))) is not None:
        return value
    wrapped = _WRAPPED.fullmatch(cell) if len(cell) < 200 and cell.endswith((")", "]")) else None  # tensor(1.5), [1.5]
    return float(wrapped[1]) if wrapped else None


def date_order(cells: Iterable[str]) -> DateOrder:
    for cell in cells:
        if found := _SHORT_DATE.match(cell.strip()):
            if int(found[1]) > 12 or found[2] == ".":
                return "day"
            if int(found[3]) > 12:
                return "month"
    return "?"


def read_date(cell: str, order: DateOrder = "?") -> float | None:
    """A date as Unix time, in this machine's zone unless it names one; None if the cell holds no date."""
    cell = cell.strip()
    if len(cell) > 60 or not _DATE.search(cell):
        return None
    from dateutil import parser

    short = _SHORT_DATE.match(cell)
    if short and order == "?":
        raise AmbiguousError("dates such as 01/02/2024 may have the day or the month first; write them as 2024-02-01")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about zone names that it does not know
            return parser.parse(cell, dayfirst=bool(short) and order == "day").timestamp()
    except (ValueError, OverflowError, OSError, ArithmeticError):
        return None
