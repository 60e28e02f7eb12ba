"""The one parser for dates, times of day and elapsed times, alone or within a line of free text."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import datetime
from functools import lru_cache
from typing import Literal, NamedTuple

import numpy as np

from rltui.formats.grammars.numbers import DURATION, AmbiguousError, Mark, seconds
from rltui.model import Floats
from rltui.model.text import regex

DateOrder = Literal["day", "month", "?"]  # which comes first in 01/02/2024

DATE = r"\d{4}[-/]\d\d[-/]\d\d[ T_-]\d\d[:-]\d\d[:-]\d\d"
_MILLISECONDS = 1e11  # a Unix time above this is in them or finer: as seconds it would lie beyond the year 5000
_FINER = (_MILLISECONDS, 1e14, 1e17)  # milliseconds, microseconds, nanoseconds
_NO_TIME = 1e20
_DAY = 86400.0
_OUT_OF_ORDER = 7200.0  # seconds by which a time of day may fall back, at the end of summer time, and be the same day

_SHORT_DATE = regex(r"(\d\d?)([-/.])(\d\d?)\2\d\d")
_ANY_DATE = regex(r"\d[-/.]\d\d?[-/.]\d|[A-Za-z]{3}[-,. ]+\d")
_YEAR_FIRST = regex(r"(\d{4})[-/]?(\d\d)[-/]?(\d\d)[ T_-](\d\d)[:-]?00[:-]?00")
# The minutes and seconds of a date: behind `08:`, or in a file name's `2026-03-09_08-15-00` or `20260309_081500`.
_WITHIN_HOUR = regex(
    r"(?:(?<![\d:+-])\d\d?:|^\d{4}[-/]\d\d[-/]\d\d[ T_-]\d\d[:-]|^\d{8}[T_-]\d\d)([0-5]\d)[:-]?([0-5]\d(?:[.,]\d+)?)"
)
_CLOCK = regex(r"(?:(\d{1,5}) days?,? )?(?:(\d{1,6}):)?(\d{1,5}):(\d\d(?:[.,]\d{1,9})?)(?: ?([AP])M)?", re.I)
_ELAPSED = regex(r"elapsed|total|runtime|duration|passed", re.IGNORECASE)

_FRACTION = r"(?:[.,]\d+)?"
_TIME = rf"\d\d?:\d\d:\d\d{_FRACTION}(?: ?[AP]M\b)?"
_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]{0,6}\.?"
_WEEKDAY = r"(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]{0,6},? )?"
_ZONE = r"(?: (?:UTC|[A-Z]{1,3}T)\b)?"
_MOMENT = regex(
    rf"(?<![\w.])(?:(?P<date>{DATE}{_FRACTION}(?:Z|[+-]\d\d:?\d\d)?"
    rf"|{_WEEKDAY}(?:{_MONTH} {{1,2}}\d\d?,? \d{{4}}|\d\d?[ -]{_MONTH}[ -]\d{{4}}),? (?:at )?{_TIME}{_ZONE}"
    rf"|{_WEEKDAY}{_MONTH} {{1,2}}\d\d? {_TIME}{_ZONE} \d{{4}})"
    rf"|(?P<day>{_WEEKDAY}{_MONTH} {{1,2}}\d\d?,? |\d\d?(?P<by>[/.-])\d\d?(?P=by)\d{{2,4}},? )?"
    rf"(?:\d{{1,5}} days?, )?(?P<time>\d{{0,4}}{_TIME})"
    rf"|{_WEEKDAY}{_MONTH} \d\d?,? \d{{4}}"
    rf"|(?P<length>{DURATION})|\d{{1,9}} (?:second|minute|hour|day)s?\b)"
)
_WORDED = regex(r"second|minute|hour|day")
_LEVEL = r"(?:INFO|DEBUG|WARN(?:ING)?|ERROR|SUCCESS)"
# All that may stand before a time of day that stamps its line: a level, glog's `I0309`, a day, or an open bracket.
_BEFORE_STAMP = regex(rf"\W{{0,3}}(?:{_LEVEL}\W{{1,9}}|[IWEF]\d{{4}} |[\d/.-]{{4,10}}[ T])?|.{{0,60}}\[")
_FUTURE = regex(r"(?i:\b(?:eta|remaining|until|left|(?:finish|end|complet)\w*(?: time| at)))\W{0,4}$")
_KEYED = regex(r"[^\W\d]['\"]? ?[=:] {0,40}(['\"]?)$")
_PAIR = regex(r"[^\W\d]['\"]? ?[=:] {0,40}(?:[-+.]?\d[\d.]*[\s,;|]|['\"]?$)|(?i:step|ep(?:och|isode)|iter\w*) \d")
_STAMP_REACH = 80  # characters


def date_order(texts: Iterable[str]) -> DateOrder:
    for text in texts:
        if found := _SHORT_DATE.match(text.strip()):
            if int(found[1]) > 12 or found[2] == ".":
                return "day"
            if int(found[3]) > 12:
                return "month"
    return "?"


def read_date(text: str, order: DateOrder = "?") -> float | None:
    """A date as Unix time, in this machine's zone unless it names one; None if the text holds no date."""
    if len(text := text.strip()) > 60:
        return None
    if not (found := _WITHIN_HOUR.search(text)):
        return _parsed(text, order)
    # A log's dates fall in few hours, so only the hour's start goes through the slow, general parser.
    hour = _parsed(f"{text[: found.start(1)]}00{text[found.end(1) : found.start(2)]}00{text[found.end() :]}", order)
    return None if hour is None else hour + (60 * int(found[1]) + float(found[2].replace(",", ".")))


@lru_cache(maxsize=256)
def _parsed(text: str, order: DateOrder) -> float | None:
    short = _SHORT_DATE.match(text)
    if short and order == "?":
        raise AmbiguousError("dates such as 01/02/2024 may have the day or the month first; write them as 2024-02-01")
    try:
        if plain := _YEAR_FIRST.fullmatch(text):
            year, month, day, hour = map(int, plain.groups())
            return datetime(year, month, day, hour).timestamp()
        if not _ANY_DATE.search(text):
            return None
        from dateutil import parser

        # Left to itself, it sends a Python warning about each zone's name that it does not know.
        date = parser.parse(text, dayfirst=bool(short) and order == "day", tzinfos=lambda name, offset: offset)
        return date.timestamp()
    except (ValueError, OverflowError, OSError, ArithmeticError):
        return None


def all_dates(texts: Sequence[str], order: DateOrder = "?") -> Floats | None:
    """The quick way through many dates: None unless all are as wide as the first and have their digits where it has."""
    found, joined = _WITHIN_HOUR.search(texts[0]), "\n".join([*texts, ""])
    width = len(texts[0]) + 1
    if not found or width > 60 or len(joined) != width * len(texts) or not joined.isascii():
        return None
    signs = np.frombuffer(joined.encode(), np.uint8).reshape(-1, width).copy()
    places = [at for at in range(found.start(1), found.end()) if texts[0][at].isdigit()]
    digits = signs[:, places] - np.uint8(ord("0"))
    if (digits > 9).any() or (digits[:, [0, 2]] > 5).any() or (signs[:, -1] != ord("\n")).any() or len(places) > 13:
        return None
    signs[:, places] = ord("0")
    starts = np.flatnonzero(np.append(True, (signs[1:] != signs[:-1]).any(axis=1)))
    hours = []
    for start in starts.tolist():
        own = _WITHIN_HOUR.search(text := signs[start, :-1].tobytes().decode())
        with suppress(AmbiguousError):
            hours.append(read_date(text, order) if own and own.regs[1:] == found.regs[1:] else None)
    if None in hours or len(hours) < len(starts):
        return None
    minutes, rest = digits[:, :2] @ np.array([10.0, 1.0]), digits[:, 2:] @ 10.0 ** np.arange(len(places) - 3, -1, -1)
    within: Floats = 60 * minutes + rest / 10.0 ** (len(places) - 4)
    within += np.repeat(np.array(hours), np.diff(starts, append=len(texts)))
    return within


def local_date(text: str) -> float:
    """Text that starts as DATE does, as Unix time in this machine's zone; NaN for a day that does not exist."""
    date = read_date(text[:19])
    return math.nan if date is None else date


def unix_seconds(time: float) -> float:
    """A Unix time in seconds, whichever of their thousandths it came in. Smaller numbers are left as they are."""
    if not abs(time) < _NO_TIME:
        return math.nan
    return time if time <= _MILLISECONDS else float(time / 1000 ** sum(time > limit for limit in _FINER))


def all_unix_seconds(times: Floats) -> Floats:
    scaled: Floats = np.where(np.abs(times) < _NO_TIME, times / 1000.0 ** np.searchsorted(_FINER, times), np.nan)
    return scaled


class Clock:
    """Reads the times of one log in turn: dates, numbers, elapsed times, or times of day."""

    def __init__(self, order: DateOrder = "?", mark: Mark = ".") -> None:
        self.order, self.mark = order, mark
        self._first: float | None = None  # time of day
        self._last = 0.0

    def read(self, name: str, text: str) -> float | None:
        """A Unix time, or seconds since the start. Only the name tells `elapsed` 08:15:00 from a quarter past eight."""
        if not (found := _CLOCK.fullmatch(text := text.strip())):
            value = None if ":" in text else seconds(text, self.mark)
            return read_date(text, self.order) if value is None else value
        days, hours, minutes, rest, half = found.groups()
        if hours is None and half:
            hours, minutes, rest = minutes, rest, "0"
        hour = int(hours or 0) % 12 + 12 * (half.upper() == "P") if half else int(hours or 0)
        time = int(days or 0) * _DAY + hour * 3600 + int(minutes) * 60 + float(rest.replace(",", "."))
        if not half and (_ELAPSED.search(name) or time >= _DAY):
            return time
        if hours is None:
            raise AmbiguousError("times such as 08:15 may be hours or minutes; write them as 08:15:00")
        if self._first is None:
            self._first = time
        self._last += (time - self._first - self._last + _OUT_OF_ORDER) % _DAY - _OUT_OF_ORDER
        return self._last


class Moments(NamedTuple):
    text: str  # the line, in which a moment that has a name reads as zeros and any other as bars
    stamp: slice | None  # when the line was written
    start: int  # where what the logger put in front ends
    only_times: frozenset[int]  # where the zeros begin that can be a clock's value but no metric's


def moments_in(line: str) -> Moments:
    text, stamp, start, only_times = line, None, 0, set()
    for found in _MOMENT.finditer(line):
        begin, end = found.span()
        before = line[max(begin - _STAMP_REACH, 0) : begin]
        dated = found["date"] or found["day"] or (found["time"] and _BEFORE_STAMP.fullmatch(before))
        if dated and stamp is None and begin < _STAMP_REACH and not _FUTURE.search(before):
            leads = not _PAIR.search(before)
            if leads or not before.rstrip()[-1].isalpha():
                stamp = slice(*found.span("date" if found["date"] else "time"))
            if leads:
                start = end + (line[end : end + 1] == "]")
                text = "|" * start + text[start:]
                continue
        if keyed := _KEYED.search(before):
            begin, end = (begin - 1, end + 1) if keyed[1] and line[end : end + 1] == keyed[1] else (begin, end)
        compact = found["length"] and not _WORDED.search(found[0])
        if keyed and not compact:
            only_times.add(begin)
        text = text[:begin] + ("0" if keyed or compact else "|") * (end - begin) + text[end:]
    return Moments(text, stamp, start, frozenset(only_times))
