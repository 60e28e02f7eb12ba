"""Round positions along an axis, with short labels."""

from __future__ import annotations

import math
import time
from decimal import Decimal
from itertools import product

from rltui.analysis.wording import duration

Ticks = list[tuple[float, str]]

_SUFFIXES = ((12, "T"), (9, "B"), (6, "M"), (3, "k"))
_DAY = 86400
_SIXTIETHS = (1, 2, 5, 10, 15, 30)
_TIME_STEPS = [
    size * count
    for size, counts in (
        (1, _SIXTIETHS),
        (60, _SIXTIETHS),
        (3600, (1, 2, 3, 6, 12)),
        (_DAY, (1, 2, 7, 14, 30, 90, 365)),
    )
    for count in counts
]
_MOST_EVEN = 8  # ticks on a y axis
# The steps between ticks, each with how much tighter an axis must get for it to be chosen over a rounder one.
_ROUNDNESS = {"1": 1.0, "2": 1.0, "5": 1.0, "2.5": 1.05, "4": 1.08, "3": 1.12, "1.5": 1.15}
_EMPTIEST = 1.7  # times the range of the values that an axis may span for the sake of even ticks
LAST_DATE = 2**33  # the year 2242


def along_x(x: str, span: tuple[float, float], most: int, most_times: int) -> Ticks:
    """For the axis of this name. Times have longer labels, so fewer of them fit."""
    if x in ("elapsed", "clock"):
        return (elapsed if x == "elapsed" else clock)(*span, max(most_times, 3))
    return linear(*span, most, whole=x == "step" and span[1] - span[0] >= 1)


def linear(low: float, high: float, most: int, whole: bool = False) -> Ticks:
    """At most `most` multiples of 1, 2, 2.5 or 5 times a power of ten; at least two if the range allows."""
    # In decimal, 3 * 0.1 is 0.3 and no range overflows.
    start, stop = Decimal(repr(low)), Decimal(repr(high))
    values = [Decimal(f"{low:.12g}")]
    if stop > start:
        power = ((stop - start) / max(most, 2)).adjusted()
        steps = [Decimal(digits).scaleb(power + more) for more in (-1, 0, 1) for digits in ("1", "2", "2.5", "5")]
        for step in [step for step in steps if not (whole and step % 1 if step < 10 else False)]:
            multiples = range(math.ceil(start / step), math.floor(stop / step) + 1)
            if len(multiples) < 2:
                values = values if values[1:] else [k * step for k in multiples] or values
                break
            values = [k * step for k in multiples]
            if len(values) <= most:
                break
        if len(values) > max(most, 2):
            values = [values[0], values[-1]]
    size = max(abs(value) for value in values).adjusted()
    return [(float(value), _label(value, size)) for value in values]


def logarithmic(low: float, high: float, most: int) -> Ticks:
    """Powers of ten, with 2 and 5 between them where they are few. Both ends are above zero."""
    first, last = math.floor(math.log10(low)), math.ceil(math.log10(high))
    every = max(1, math.ceil((last - first - 1) / max(most, 2)))
    for digits in ((1, 2, 5), (1, 3), (1,)) if every == 1 else ((1,),):
        values = [
            Decimal(digit).scaleb(power) for power in range(first, last + 1) if power % every == 0 for digit in digits
        ]
        values = [value for value in values if low <= float(value) <= high]
        if len(values) <= most:
            break
    if len(values) < 3 and high < 10 * low:
        return linear(low, high, most)
    return [(float(value), _label(value, value.adjusted() + (value >= 1000))) for value in values]


def even(low: float, high: float, rows: int, log: bool) -> tuple[float, float, Ticks] | None:
    """Round ticks in the middle of every n-th row, and the ends of the tightest axis that has them and holds the range.

    None where there are none: in very few rows, within a decade of a log axis, and near the limits of a float.
    """
    start, stop = (math.log10(low), math.log10(high)) if log else (low, high)
    if not 1e-200 < stop - start < (200 if log else 1e200) or max(abs(start), abs(stop)) > (200 if log else 1e200):
        return None
    power = math.floor(math.log10(stop - start))
    options = []
    for digits, scale in product(_ROUNDNESS, (power - 1, power)):
        step = Decimal(digits).scaleb(scale)
        for apart in range(max(2, math.ceil(rows / _MOST_EVEN)), max(rows // 2, 2) + 1):
            row = float(step) / apart
            first, last = math.floor(start / row + 0.5), math.floor(stop / row + 0.5)
            if last - first < rows and not (log and step % 1):
                first -= (rows - 1 - (last - first)) // 2 if first else 0  # zero stays at the bottom
                multiples = range(-(-first // apart), (first + rows - 1) // apart + 1)
                # A little empty room is a fair price for rounder labels, and for more than two of them.
                cost = row * _ROUNDNESS[digits] * (1 + 0.4 / max(len(multiples) - 1, 0.1) ** 2)
                if multiples:  # a single row may lie between two ticks
                    options.append((cost, row, first, step, multiples))
    if not options:
        return None
    _, row, first, step, multiples = min(options, key=lambda option: option[0])
    if row * rows > _EMPTIEST * (stop - start):
        return None
    bottom, top = (first - 0.5) * row, (first + rows - 0.5) * row
    if log:
        powers = [Decimal(1).scaleb(int(k * step)) for k in multiples]
        return 10**bottom, 10**top, [(float(one), _label(one, one.adjusted() + (one >= 1000))) for one in powers]
    size = max(abs(k * step) for k in multiples).adjusted()
    return bottom, top, [(float(k * step), _label(k * step, size)) for k in multiples]


def _label(value: Decimal, size: int) -> str:
    """`size` is the power of ten of the axis' largest label, so that all its labels are of one kind."""
    if not value:
        return "0"
    if not -3 <= size < 15:
        return f"{value.normalize():e}".replace("+", "")
    power, suffix = next((pair for pair in _SUFFIXES if size >= 4 and value.adjusted() >= pair[0]), (0, ""))
    return f"{value.scaleb(-power).normalize():f}{suffix}"


def _time_step(low: float, high: float, most: int) -> int | None:
    return next((step for step in _TIME_STEPS if (high - low) / step < most), None) if high - low >= 2 else None


def elapsed(low: float, high: float, most: int) -> Ticks:
    step = _time_step(low, high, most)
    if step is not None and low >= 0:
        times = range(math.ceil(low / step) * step, math.floor(high) + 1, step)
        labels = [duration(at) if at else "0" for at in times]
        if high >= 3600 and step < 60:  # `duration` keeps two units, which would all read the same
            labels = [f"{at // 3600}:{at // 60 % 60:02}:{at % 60:02}" for at in times]
        if labels and len(set(labels)) == len(labels):
            return list(zip(times, labels, strict=True))
    return [(at, label + "s") for at, label in linear(low, high, most)]


def clock(low: float, high: float, most: int) -> Ticks:
    """Local times. The first of each day carries its date."""
    if not 0 <= low <= high < LAST_DATE:
        return linear(low, high, most)
    step, offset = _time_step(low, high, most) or 1, time.localtime(low).tm_gmtoff
    times = range(math.ceil((low + offset) / step) * step - offset, math.floor(high) + 1, step)
    ticks: Ticks = []
    previous = ""
    for at in times[: most + 1] or [low]:
        local = time.localtime(at)
        day = f"{local.tm_mday} {time.strftime('%b %Y' if step >= 90 * _DAY else '%b', local)}"
        hour = time.strftime("%H:%M" if step >= 60 else "%H:%M:%S", local)
        ticks.append((at, day if step >= _DAY else hour if day == previous else f"{day} {hour}"))
        previous = day
    return ticks
