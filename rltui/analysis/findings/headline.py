"""Collapse, jump, plateau and constant: the shape of the headline curve.

The curve is first scaled to run from 0 (its worst) to 1 (its best), so no rule can depend on units, sign or offset.
The thresholds were set on the simulated curves of benchmarks/findings.py and checked on real logs.
"""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from rltui.analysis.findings.curve import Curve, mean, running_mean, scatter, without_strays
from rltui.analysis.findings.finding import Finding, finding
from rltui.analysis.findings.shift import Shift, shift_at, slope
from rltui.analysis.metrics import summary
from rltui.analysis.timeline import middle
from rltui.analysis.wording import count, number
from rltui.model import Floats

FEWEST_EQUAL = 5  # fewer equal rewards are common in any game with few outcomes
FEWEST_POINTS = 16  # fewer cannot show a curve's noise and a change as well
PLATEAU_POINTS = 40
FIRST_POINTS = 8  # a running mean of episodes climbs over about these even at random: short episodes end first
COLLAPSE_SHARE = 1 / 3  # of the range from the worst level to the best
JUMP_SHARE = 0.2
PLATEAU_SHARE, PLATEAU_BAND = 0.5, 0.05  # this share of the run within this share of its range
ERRORS = 6.0  # standard errors; so many because the change is the largest of hundreds that were tried
COLLAPSE_DEVIATIONS, JUMP_DEVIATIONS = 1.5, 3.0  # of single points
UNUSUAL = 3.3  # times the upper quartile of the curve's changes: about four deviations, were they Gaussian
WANDERING = 3.0  # points that count as one sample, from which on noise is taken to be smooth
MOST_JUMPS = 3


def headline_findings(curve: Curve, lower_is_better: bool) -> Iterator[Finding]:
    figures = summary(curve.series)
    if figures.min == figures.max:
        if figures.count >= FEWEST_EQUAL and curve.index is None:
            message = f"{curve.name} is {number(figures.min)} at all {count(figures.count)} points"
            yield finding("constant", curve.name, figures.first_step, message)
        return
    # After a launch from scratch the earlier points are another attempt's, and the drop to the new one is no collapse.
    back = np.flatnonzero(curve.step[1:] < curve.step[:-1])
    first = max((int(index) + 1 for index in back if curve.step[index + 1] < curve.step[index] / 2), default=0)
    level, step = curve.level[first:], curve.step[first:]
    if len(level) < FEWEST_POINTS:
        return
    raw = (level / 2 - figures.min / 2) / (figures.max / 2 - figures.min / 2)
    raw = 1 - raw if lower_is_better else raw
    # The first points are means of very few episodes, and a lucky start is not the run's best level.
    clean = without_strays(raw)
    if lucky := len(raw) // 20:
        clean[:lucky] = np.minimum(clean[:lucky], clean[lucky : 3 * lucky].max())
    width = max(3, len(raw) // 32)
    smooth = running_mean(clean, width)
    worst = smooth.item(smooth.argmin())
    span = smooth.item(smooth.argmax()) - worst
    if not span > 0:
        return
    raw, clean, smooth = (raw - worst) / span, (clean - worst) / span, (smooth - worst) / span
    # A block's mean hides the noise of its points, which the reader sees on the chart.
    hidden = middle(curve.high - curve.low) / 12 / (figures.max / 2 - figures.min / 2) / span if curve.size > 1 else 0

    def told(shift: Shift) -> str | None:
        old, new = (middle(level[part]) for part in (shift.old, shift.new))
        if abs(new - old) < abs(shift.size) * span * (figures.max - figures.min) / 2:  # rewards of 0 or 1
            old, new = (mean(level[part]) for part in (shift.old, shift.new))
        if abs(shift.size) < hidden or _is_rounding(level[shift.old.start : shift.new.stop], new - old):
            return None
        return f"from {number(old)} to {number(new)} at {curve.place(step[shift.onset])}"

    collapse = _collapse(raw, clean, smooth, width)
    if collapse and (text := told(collapse)):
        message = f"{curve.name} {'rose' if lower_is_better else 'fell'} {text} and has not recovered"
        yield finding("collapse", curve.name, float(step[collapse.onset]), message)
    for jump in _jumps(raw, clean, smooth, width):
        # A resume empties the window of recent episodes, which moves their mean.
        resumed = any(abs(index + 1 - first - jump.start) <= width for index in back)
        same = collapse and jump.size < 0 and collapse.start - width <= jump.start <= collapse.stop + width
        if not resumed and not same and (text := told(jump)):
            yield finding("jump", curve.name, float(step[jump.onset]), f"{curve.name} jumped {text}")
    if not collapse and (since := _plateau(raw, smooth, width)) is not None:
        message = f"{curve.name} has stayed near {number(mean(level[since:]))} since {curve.place(step[since])}"
        if raw[0] > PLATEAU_BAND + raw[since:].max():
            message += f", worse than the {number(level[0])} that it began with"
        yield finding("plateau", curve.name, float(step[since]), message)


def _collapse(raw: Floats, clean: Floats, smooth: Floats, width: int) -> Shift | None:
    """A fall from the best level that gave up much of the range, is far beyond the noise, and lasts to the end."""
    if smooth[-1] > 1 - COLLAPSE_SHARE:
        return None
    # The middle of the fall is where the curve last came down through the level halfway.
    peak, final = int(smooth.argmax()), max(float(smooth[-1]), 0.0)
    at = peak + int((clean[peak:] - (1 + final) / 2).cumsum().argmax()) + 1
    shift = shift_at(raw, clean, at, 4 * width)
    if shift is None or len(raw) - shift.start < max(4, width // 2):
        return None
    # A curve that only ever went down, or settles after its first few episodes, had nothing to lose.
    if shift.onset < max(6, len(raw) // 10):
        return None
    fall = mean(raw[shift.old]) - max(mean(raw[shift.stop :]), mean(raw[-2 * width :][shift.stop - len(raw) :]))
    earlier = running_mean(clean[: shift.start], min(2 * width, shift.start))
    settled = earlier[min(len(raw) // 20, len(earlier) - 1) :]
    rim = np.minimum(np.maximum.accumulate(settled), np.maximum.accumulate(settled[::-1])[::-1])
    setback = float((rim - settled).max())  # the deepest dip that was made good
    first = min(FIRST_POINTS, len(earlier) // 8)
    gain = settled.max() - setback - earlier[first : first + len(raw) // 10].min()
    # A curve that has learned nothing wanders, and its range is only that of its noise.
    doubt = 1 if gain > max(fall / 3, 2 * setback) else 2
    # Nor is its slow slide a collapse: penalties add up as episodes get longer, and DQN dips as it explores less.
    sliding = -slope(raw[shift.new]) * len(raw[shift.new]) > fall / 4 + shift.deviation
    slow = shift.stop - shift.start > max(3, len(raw) // 6)
    if (doubt > 1 and sliding) or (slow and gain < max(fall / 10, 2 * setback)):
        return None
    clear = min(fall, -shift.size) > doubt * max(COLLAPSE_DEVIATIONS * shift.deviation, ERRORS * shift.error)
    return shift if clear and fall > max(COLLAPSE_SHARE, 1.25 * setback) else None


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


def _is_rounding(values: Floats, change: float) -> bool:
    """Whether the values have three digits and moved by only a step or two of the last."""
    largest = float(np.abs(values).max())
    digit = 10.0 ** (math.floor(math.log10(largest)) - 2) if largest else 0.0
    return abs(change) < 2.5 * digit and all(float(f"{value:.3g}") == value for value in values.tolist())


def _plateau(raw: Floats, smooth: Floats, width: int) -> int | None:
    """Since when the curve has not improved, if that is at least half of the run."""
    if len(raw) < PLATEAU_POINTS:
        return None
    late = raw[-int(len(raw) * PLATEAU_SHARE) :]
    drift = abs(slope(late)) * len(late)
    if drift > 10 * PLATEAU_BAND:
        return None
    deviation, run = scatter(late)
    by_chance = deviation * min(0.5, 8 / math.sqrt(len(late)))  # twice the standard error of the drift
    swings = deviation > 2 * PLATEAU_BAND and run > WANDERING  # widely and slowly, so it stays nowhere
    if swings or drift > max(PLATEAU_BAND, by_chance):
        return None
    since = int((np.abs(smooth - mean(late)) <= max(PLATEAU_BAND, deviation / math.sqrt(width))).argmax())
    if abs(mean(raw[since:]) - mean(late)) > max(PLATEAU_BAND, deviation / 4):  # it only passed this level on its way
        since = len(raw) - len(late) - width // 2
    since += width // 2 if since else 0
    return since if since <= len(raw) - len(late) else None
