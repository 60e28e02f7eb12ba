"""Numbers, durations and times in the few characters that a table cell has."""

from __future__ import annotations

import json
import math
from datetime import datetime

from rltui.model import Value, printable
from rltui.model.text import regex

UNKNOWN = "?"
_SUFFIXES = {"k": 1e3, "M": 1e6, "B": 1e9, "T": 1e12}
_MULTIPLIERS = {"": 1.0, "g": 1e9} | {suffix.lower(): size for suffix, size in _SUFFIXES.items()}
# A comma must group three digits: "1,5M" is one and a half million in much of the world, never fifteen.
_AMOUNT = regex(r"((?:\d{1,3}(?:,\d{3})+|\d+(?:_\d+)*)?(?:\.\d*)?(?:e[+-]?\d+)?) ?([kmbgt]?)")
_LARGEST_UNITS = (("d", 86400, "h", 3600), ("h", 3600, "m", 60), ("m", 60, "s", 1))
_PLURAL = regex(r"(?<=ch|sh|ss)es$|(?<!s)s$")
_CENTURY = 100 * 365 * 86400


def number(value: float | None, digits: int = 3) -> str:
    """A metric's value to three digits, or whole: `412`, `1256`, `0.011`, `3e-4`, `2.6e6`."""
    if value is None:
        return UNKNOWN
    if value == 0 or not math.isfinite(value):
        return f"{value + 0.0:g}"
    if 10 ** (digits - 1) - 0.05 <= abs(value) < 99_999.5:
        return f"{value:.0f}"
    if 1e-3 <= abs(value) < 10 ** (digits - 1):
        return f"{value:.{digits}g}"
    mantissa, exponent = f"{value:.{digits - 1}e}".split("e")
    return f"{mantissa.rstrip('0').rstrip('.')}e{int(exponent)}"


def count(value: float | None) -> str:
    """A number of steps or episodes: `936`, `2048`, `840k`, `2.6M`."""
    if value is None or not 9_999.5 <= abs(value) < 999.5e12:
        return number(value)
    rounded = float(f"{value:.3g}")
    suffix = [suffix for suffix, size in _SUFFIXES.items() if abs(rounded) >= size][-1]
    return f"{rounded / _SUFFIXES[suffix]:g}{suffix}"


def amount(value: float, unit: str) -> str:
    """`2.6M steps`, `1 episode`."""
    figure = count(value)
    return f"{figure} {_PLURAL.sub('', unit) if figure == '1' else unit}"


def sentence(text: str) -> str:
    """With a capital and a full stop. `str.capitalize` would put the names in it in lower case."""
    return f"{text[:1].upper()}{text[1:]}."


def pace_unit(per_second: float) -> tuple[int, str]:
    """The time in which at least one is done, in seconds and as a word."""
    return (1, "s") if per_second >= 1 else (60, "min") if per_second * 60 >= 1 else (3600, "h")


def pace(per_second: float, unit: str) -> str:
    """`602 steps/s`, `3 iterations/min`."""
    seconds, name = pace_unit(per_second)
    return f"{amount(per_second * seconds, unit)}/{name}"


def percent(fraction: float) -> str:
    """Rounded, but 100% only at the very end."""
    return f"{100 if fraction >= 1 else min(round(fraction * 100), 99)}%"


def duration(seconds: float | None) -> str:
    """The two largest units: `0.4s`, `45s`, `4m 10s`, `1h 12m`, `33h 5m`, `3d 4h`."""
    if seconds is None or not seconds < _CENTURY:
        return UNKNOWN if seconds is None or math.isnan(seconds) else ">100y"
    if 0.05 <= seconds < 0.95:
        return f"{seconds:.1f}s"
    seconds = round(max(seconds, 0))
    for large, large_size, small, small_size in _LARGEST_UNITS:
        # "33h" is easier to plan with than "1d 9h".
        if seconds >= large_size * (2 if large == "d" else 1):
            whole, rest = divmod(round(seconds / small_size) * small_size, large_size)
            return f"{whole}{large} {rest // small_size}{small}" if rest else f"{whole}{large}"
    return f"{seconds}s"


def clock_time(time: float | None, now: float) -> str:
    """A Unix time on the local clock: `today 18:40`, `tomorrow 03:10`, `Fri 18:40`, `3 Feb 18:40`, `3 Feb 2021`."""
    if time is None or not 0 <= time < now + _CENTURY:
        return UNKNOWN
    then, today = datetime.fromtimestamp(time), datetime.fromtimestamp(now)
    days = (then.date() - today.date()).days
    if abs(days) > 180:
        return f"{then.day} {then:%b %Y}"
    near = {-1: "yesterday", 0: "today", 1: "tomorrow"}
    day = near.get(days) or (f"{then:%a}" if 0 < days < 7 else f"{then.day} {then:%b}")
    return f"{day} {then:%H:%M}"


def parse_amount(text: str) -> float:
    """A budget as people type it: `50000`, `50,000`, `50_000`, `5e4`, `50k`, `2.5M`, `1B`."""
    found = _AMOUNT.fullmatch(text.strip().lower())
    try:
        amount = float(found[1].replace(",", "")) * _MULTIPLIERS[found[2]] if found else math.nan
    except ValueError:
        amount = math.nan
    if not 0 < amount < math.inf:
        raise ValueError(f"{printable(text)!r} is not an amount above zero; write it like 50000, 1e6 or 10M")
    return float(f"{amount:.15g}")  # 4.1 * 1e6 is 4099999.9999999995


def config_text(value: Value) -> str:
    """A config value in full, on one line that is safe to show."""
    if isinstance(value, float):
        return repr(value)
    return printable(value if isinstance(value, str) and value else json.dumps(value, ensure_ascii=False))
