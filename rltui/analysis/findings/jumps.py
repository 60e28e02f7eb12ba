"""A curve's moves from one level to another, and which are sudden. The thresholds were set on simulated curves."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from rltui.analysis.findings.course import Scaled
from rltui.analysis.findings.curve import scatter
from rltui.analysis.reduce import mean, middle
from rltui.analysis.wording import number
from rltui.model import Floats

EDGE = 0.15  # a move is taken to run from this share of its way to as much before its end

FEWEST_POINTS = 16
JUMP_SHARE = 0.2  # of the range from the worst level to the best
ERRORS = 6.0  # standard errors; so many because the change is the largest of hundreds that were tried
JUMP_DEVIATIONS = 3.0  # of single points
UNUSUAL = 3.3  # times the upper quartile of the curve's changes: about four deviations, were they Gaussian
MOST_JUMPS = 3


class Shift(NamedTuple):
    """Places are in blocks, and sizes on the curve's own scale."""

    start: int  # the first that has left the old level
    stop: int  # the first that is at the new one
    old: slice
    new: slice
    size: float
    deviation: float  # of single blocks
    error: float  # of the size

    @property
    def onset(self) -> int:
        """Where a gradual move began, had it kept its speed."""
        return max(0, self.start - round((self.stop - self.start) * EDGE / (1 - 2 * EDGE)))


def shift_at(raw: Floats, clean: Floats, at: int, reach: int) -> Shift | None:
    """The move whose middle is at about `at`, measured on up to `reach` blocks on each side.

    `clean` is `raw` without its lone outliers.
    """
    start = stop = at
    for _ in range(3):  # the levels and the bounds of the move each depend on the other
        if start < 2 or stop > len(raw) - 2:
            return None
        old, new = mean(raw[max(0, start - reach) : start]), mean(raw[stop : stop + reach])
        if old == new:
            return None
        way = (clean - old) / (new - old)
        near = max(0, at - reach // 2)
        at = near + int((way[near : at + reach // 2] - 0.5).cumsum().argmin()) + 1
        before, after = way[at - 1 :: -1] < EDGE, way[at:] > 1 - EDGE
        if not before.any() or not after.any():
            return None
        bounds = at - int(before.argmax()), at + int(after.argmax())
        if bounds == (start, stop):
            break
        start, stop = bounds
    earlier, later = slice(max(0, start - reach), start), slice(stop, stop + reach)
    deviation, run = scatter(raw[earlier], raw[later])
    error = deviation * math.sqrt(sum(min(1, run / len(raw[part])) for part in (earlier, later)))
    return Shift(start, stop, earlier, later, mean(raw[later]) - mean(raw[earlier]), deviation, error)


def slope(values: Floats) -> float:
    """The change for each block, from the means of the two halves."""
    half = len(values) // 2
    return (mean(values[-half:]) - mean(values[:half])) / (len(values) - half)


def jumps_of(scaled: Scaled) -> list[tuple[Shift, str]]:
    """Each jump, and its words: `from 20 to 480 at step 840k`."""
    if len(scaled.raw) < FEWEST_POINTS:
        return []
    shifts = _jumps(scaled.raw, scaled.clean, scaled.smooth, scaled.width)
    # A resume empties the window of recent episodes, which moves their mean.
    kept = (shift for shift in shifts if all(abs(at - shift.start) > scaled.width for at in scaled.resumes))
    return [(shift, text) for shift in kept if (text := _told(scaled, shift))]


def _told(scaled: Scaled, shift: Shift) -> str | None:
    level = scaled.level
    old, new = (middle(level[part]) for part in (shift.old, shift.new))
    if abs(new - old) < abs(scaled.value(shift.size) - scaled.value(0)) / 2:  # rewards of 0 or 1
        old, new = (mean(level[part]) for part in (shift.old, shift.new))
    if abs(shift.size) < scaled.hidden_noise or is_rounding(level[shift.old.start : shift.new.stop], new - old):
        return None
    return f"from {number(old)} to {number(new)} at {scaled.place(shift.onset)}"


def _jumps(raw: Floats, clean: Floats, smooth: Floats, width: int) -> Iterator[Shift]:
    """Sudden moves that stand out from the slope on both sides and from the noise, and that last."""
    change = smooth[width:] - smooth[:-width]
    change = np.abs(change - middle(change))
    # Noise makes such changes everywhere. This test is cheap, and spares most curves the closer look.
    ordinary = np.sort(change)[max(0, min(len(change) * 3 // 4, len(change) - 4 * width))]
    taken: list[Shift] = []
    for _ in range(MOST_JUMPS):
        index = int(change.argmax())
        if not change[index] > max(JUMP_SHARE * 0.75, UNUSUAL * ordinary):
            return
        change[max(0, index - 2 * width) : index + 2 * width] = 0
        shift = shift_at(raw, clean, index + width, max(7, len(raw) // 8))
        if shift is None or shift.stop - shift.start > max(2, len(raw) // 16) or shift.start < max(5, 2 * width):
            continue
        if any(shift.start <= other.stop and other.start <= shift.stop for other in taken):
            continue
        size, old, new = abs(shift.size), raw[shift.old], raw[shift.new]
        if len(new) < max(4, width) or size < max(JUMP_DEVIATIONS * shift.deviation, ERRORS * shift.error):
            continue
        # A bend of a smooth rise is no jump: the step must be far more than the slopes beside it account for.
        rise = (slope(old) * len(old) + slope(new) * len(new)) / (len(old) + len(new))
        trend = math.copysign(1, shift.size) * rise * ((len(old) + len(new)) / 2 + shift.stop - shift.start)
        if size - max(trend, 0) > max(JUMP_SHARE, size / 4, ERRORS * shift.error):
            taken.append(shift)
            yield shift


def is_rounding(values: Floats, change: float) -> bool:
    """Whether the values have three digits and moved by only a step or two of the last."""
    largest = float(np.abs(values).max())
    digit = 10.0 ** (math.floor(math.log10(largest)) - 2) if largest else 0.0
    return abs(change) < 2.5 * digit and all(float(f"{value:.3g}") == value for value in values.tolist())
