"""The one parser for numbers, as programs print them and as people and their spreadsheets spell them."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any, Literal, TypeGuard

import numpy as np
import orjson

from rltui.model import Floats, limits
from rltui.model.text import regex

Mark = Literal[".", ",", "?"]  # the decimal mark; "?" where the file does not show it

# numpy prints `1.e-05`. Any other point with no digit behind it is left to end its sentence.
NUMBER = r"[-+]?(?:(?:\d+(?:\.\d+|\.(?=[eE][-+]?\d))?|\.\d+)(?:[eE][-+]?\d+)?|(?i:nan|inf(?:inity)?)\b)"

_SECONDS = {
    spelling: size
    for spellings, size in (
        ("ns", 1e-9),
        ("us \xb5s \u03bcs", 1e-6),
        ("ms msec milliseconds", 1e-3),
        ("s sec secs second seconds", 1.0),
        ("m min mins minute minutes", 60.0),
        ("h hr hrs hour hours", 3600.0),
        ("d day days", 86400.0),
    )
    for spelling in spellings.split()
}
_BYTES = {"kB": 1e3} | {
    f"{letter}{binary}B": float(base**power)
    for power, letter in enumerate("KMGT", 1)
    for binary, base in (("", 1000), ("i", 1024))
}
_MULTIPLES = {"k": 1e3, "K": 1e3, "M": 1e6}
TIME_UNIT = f"(?:{'|'.join(sorted(_SECONDS, key=len, reverse=True))})"
SIZE_UNIT = f"(?:{'|'.join(_BYTES)})"
_TIME_PART = regex(rf"(\d{{1,9}}(?:\.\d{{1,9}})?) ?({TIME_UNIT})(?![a-z])")
DURATION = rf"\d{{1,9}} ?{TIME_UNIT}(?:,? ?\d{{1,9}}(?:\.\d{{1,9}})? ?{TIME_UNIT}){{1,4}}\b"  # 1h 20m 5s
_DURATION = regex(DURATION)
_WITH_UNIT = regex(rf"(.{{0,40}}\d\.?) ?({TIME_UNIT}|{SIZE_UNIT}|[kKM])")
_TIMING = regex(r"time|elapsed|duration|took|eta|remaining|wall", re.IGNORECASE)

_OTHER_JSON = '"[]{tul'  # one of these is in every string, array, object, true, false and null
_MANY = 50  # texts
_LONGEST = 500  # characters
_LONGEST_QUOTED = 60
_IDENTIFIER = regex(r"(?:^|[/_])(?:id|uuid|name|version|hash|commit|sha|host|label|answer)$", re.IGNORECASE)
_DIGIT = regex(r"\d|nan|inf", re.IGNORECASE)
_WRAPPED = regex(rf"(?:[\w.]{{1,20}}\()?\[*\s*({NUMBER})\.?\s*\]*(?:, \w+=[^()]{{1,80}})?\)?")
_ACCOUNTING = regex(r"\((\d[\d.,eE-]*)\)|(\d[\d.,eE-]*)-")  # a spreadsheet's ways to write -1.5
_GROUPED = {
    ".": regex(r"[-+]?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?"),
    ",": regex(r"[-+]?[1-9]\d{0,2}(?:\.\d{3})+(?:,\d+)?"),
    " ": regex(r"[-+]?\d{1,3}(?:[ ']\d{3})+(?:[.,]\d+)?"),
}
_COMMA_DECIMAL = regex(r"[-+]?\d+,\d+(?:[eE][-+]?\d+)?")
_EITHER = regex(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")


class AmbiguousError(ValueError):
    """Text that can be read in two ways. The message says how to settle it."""


def number(text: str, mark: Mark = ".", whole: bool = False) -> float | None:
    """The number that the text spells, or None. `whole` says that it is a count."""
    if mark != "," and (value := plain_number(text)) is not None:
        return value
    if len(text) > _LONGEST or not _DIGIT.search(text):
        return None
    text = unicodedata.normalize("NFKC", text).strip().removesuffix("%")
    if negative := _ACCOUNTING.fullmatch(text):
        text = "-" + (negative[1] or negative[2])
    if _GROUPED[" "].fullmatch(text):
        text = text.replace(" ", "").replace("'", "")
    if mark == "?" and "," in text and _EITHER.fullmatch(text) and not whole:
        raise AmbiguousError(f"in {text!r} the comma may mark decimals or thousands; save the file with decimal points")
    if mark == "," and _GROUPED[","].fullmatch(text):
        text = text.replace(".", "")
    elif mark != "," and _GROUPED["."].fullmatch(text):
        text = text.replace(",", "")
    if mark != "." and _COMMA_DECIMAL.fullmatch(text):
        text = text.replace(",", ".")
    if (value := plain_number(text)) is not None:
        return value
    wrapped = _WRAPPED.fullmatch(text) if len(text) < 200 and text.endswith((")", "]")) else None  # tensor(1.5), [1.5]
    return float(wrapped[1]) if wrapped else None


def is_number(value: Any) -> TypeGuard[float]:
    """Whether a parsed value is a number that a float can hold. JSON's whole numbers have no limit; a flag is none."""
    return type(value) is float or (type(value) is int and abs(value) < 1e308)


def may_be_number(name: str, text: str) -> bool:
    """Whether a quoted text is worth reading as a number. A job's id is none, whatever it looks like."""
    return len(text) <= _LONGEST_QUOTED and not _IDENTIFIER.search(name)


def plain_number(text: str) -> float | None:
    """Only a number as Python and JSON print it."""
    try:
        return float(text)
    except ValueError:
        return None


def listed_numbers(text: str) -> Floats | None:
    """Numbers between commas. As a JSON array they are read several times as fast as by `float`, and as exactly."""
    if any(sign in text for sign in _OTHER_JSON):
        return None
    try:
        values = orjson.loads(f"[{text}]")
    except ValueError:
        return None
    return np.fromiter(values, float, len(values))


def all_numbers(texts: Sequence[str]) -> Floats | None:
    """The quick way through many texts: None unless each is spelt as Python prints a number."""
    if len(texts) > _MANY and plain_number(texts[0]) is not None:
        values = listed_numbers(",".join(texts))
        if values is not None and len(values) == len(texts):
            return values
    try:
        return np.fromiter(map(float, texts), float, len(texts))
    except ValueError:
        return None


def decimal_mark(texts: Iterable[str], delimiter: str) -> Mark:
    """The mark that the texts show beyond doubt."""
    votes = {".": 0, ",": 0}
    for text in texts:
        if ("," in text or "." in text) and not _EITHER.fullmatch(text := text.strip()):
            votes[","] += bool(_COMMA_DECIMAL.fullmatch(text) or _GROUPED[","].fullmatch(text))
            votes["."] += bool(plain_number(text) is not None or _GROUPED["."].fullmatch(text))
    if votes[","] != votes["."]:
        return "," if votes[","] > votes["."] else "."
    return "." if delimiter == "," else "?"


def measure(text: str, mark: Mark = ".", whole: bool = False) -> tuple[float, str] | None:
    """A number with its unit: `900ms`, `1.5 GiB`, `1m 30s` as 90 s, or `10k` and `7` with none."""
    if (value := number(text, mark, whole)) is not None:
        return value, ""
    if len(text := text.strip()) > 60 or not text[-1:].isalpha():
        return None
    if _DURATION.fullmatch(text):
        return sum(float(part) * _SECONDS[unit] for part, unit in _TIME_PART.findall(text)), "s"
    if not (found := _WITH_UNIT.fullmatch(text)) or (value := number(found[1], mark, whole)) is None:
        return None
    return (_scaled(value, _MULTIPLES[found[2]]), "") if found[2] in _MULTIPLES else (value, found[2])


def seconds(text: str, mark: Mark = ".") -> float | None:
    """A length of time in seconds, which is also the unit of a bare number."""
    value, unit = measure(text, mark) or (None, "")
    return None if value is None or unit in _BYTES else _scaled(value, _SECONDS[unit]) if unit else value


def _scaled(value: float, factor: float) -> float:
    return float(f"{value * factor:.15g}")  # or 1.1 s would be 1100.0000000000002 ms


class Units:
    """Reads the values of named series, and keeps each series in the first unit that it came in."""

    def __init__(self, mark: Mark = ".") -> None:
        self.mark = mark
        self._first: dict[str, str] = {}

    def read(self, name: str, text: str, whole: bool = False) -> float | None:
        if not (found := measure(text, self.mark, whole)):
            return None
        value, unit = found
        if not unit:
            return value
        if unit in ("m", "d") and not _TIMING.search(name):
            return None  # metres, millions or dimensions
        first = self._first.setdefault(name, unit) if len(self._first) < limits.METRICS else self._first.get(name, unit)
        sizes = _SECONDS if unit in _SECONDS else _BYTES
        if first not in sizes:
            raise AmbiguousError(f"{text.strip()!r} cannot be put in {first}, the unit of the values before it")
        return value if unit == first else _scaled(value, sizes[unit] / sizes[first])
