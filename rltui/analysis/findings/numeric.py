"""NaN, explosion and spike: numbers that got out of hand."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from rltui.analysis.findings.curve import Curve, curve_of, without_strays
from rltui.analysis.findings.finding import Finding, finding
from rltui.analysis.metrics import summary
from rltui.analysis.reduce import middle
from rltui.analysis.wording import count, number
from rltui.frameworks import FRAMEWORKS
from rltui.model import Run
from rltui.vocabulary import Kind, kind_of, words

LASTING = 3  # points; mixed precision skips a step or two with a NaN gradient as a matter of course
CHANCE = 1e-4  # that a metric which is NaN now and then would be so this often in a row
BASELINE = 4  # the fewest points that show a loss's ordinary range
# Healthy value losses grow a thousandfold as the returns do, but slowly.
SUDDEN, GRADUAL = 30.0, 1e5  # times the range so far: within a twentieth of the run, or at any speed
GROWTH, STILL = 10.0, 5.0  # times the largest size so far: at the height of an explosion, and at the last point
EXCUSED = 1e4  # instead of SUDDEN during the first updates, and where the headline jumps
ZERO = 1e-6  # a loss that begins below this is measured against 1
SPIKE = 4.0  # times the range of the points around it; heavy-tailed losses often reach 3
SPIKE_REACH = 40  # blocks on each side

OPTIMISED = (Kind.LOSS, Kind.GRADIENT)


def nan_findings(run: Run, signals: Mapping[str, Kind]) -> Iterator[Finding]:
    """One finding for all the metrics that turned NaN or infinite for good, and one for losses that always were."""
    onsets, never = [], []
    for name, kind in signals.items():
        series = run.metrics[name]
        # Explained variance is 0 / 0 whenever the returns are all equal.
        if math.isfinite(series.value[-1]) or "explained" in words(name):
            continue
        curve = curve_of(name, series)
        if len(curve.level):
            died = kind in OPTIMISED and run.end is not None and run.end.outcome == "crashed"
            if (onset := _onset(curve, 1 if died else LASTING)) is not None:
                onsets.append((kind not in OPTIMISED, curve.series.step.item(onset), name, onset, curve))
        elif kind in OPTIMISED and len(series) >= LASTING:
            never.append((kind, name, curve))
    if onsets:
        (_, step, name, onset, curve), *others = sorted(onsets, key=lambda found: (*found[:2], len(found[2])))
        message = f"{name} has been {number(curve.series.value[-1])} since {curve.place(step)}"
        yield finding("nan", name, step, message, tuple(found[2] for found in others))
    writer = next((entry.name for entry in FRAMEWORKS for name in entry.empty_nan_formats if name in run.formats), None)
    if writer and (vanished := _vanished(run, signals, writer)):
        yield vanished
    if never and _is_learning(run, signals):
        (_, name, curve), *rest = sorted(never, key=lambda found: found[:2])
        message = f"{name} has had no real value in {count(len(curve.series))} points, though learning is under way"
        yield finding("nan", name, curve.series.step.item(0), message, tuple(found[1] for found in rest))


def _onset(curve: Curve, fewest: int) -> int | None:
    """The first of the closing non-finite points, unless the metric has come back from such stretches before."""
    value, last = curve.series.value, curve.points(len(curve.level) - 1)
    onset = last.start + int(np.flatnonzero(np.isfinite(value[last]))[-1]) + 1
    length = len(value) - onset
    finite = np.isfinite(value[max(0, onset - 512) : onset])
    finite = finite[finite.argmax() :]  # NaN before the first episode or update is no habit
    gaps = np.diff(np.flatnonzero(finite)).max(initial=1) - 1
    long_gaps = (np.diff(curve.index).max(initial=1) - 1) * curve.size
    habit = 1 - np.count_nonzero(finite) / len(finite)
    return onset if length >= fewest and length > 2 * max(gaps, long_gaps) and habit**length < CHANCE else None


def _vanished(run: Run, signals: Mapping[str, Kind], writer: str) -> Finding | None:
    """Where NaN is written as an empty cell, a diverged loss just ends while the episodes go on."""
    episodes = run.metrics[run.primary].step[-512:] if run.primary else np.empty(0)
    for name in (name for name, kind in signals.items() if kind is Kind.LOSS):
        rows = episodes.searchsorted(run.metrics[name].step[-512:], side="right")
        since = len(episodes) - rows[-1]
        if len(rows) > LASTING and since > LASTING * max(LASTING, np.diff(rows).max()):
            step = run.metrics[name].step.item(-1)
            message = f"{name} has been empty since step {count(step)}, which is how {writer} logs NaN"
            return finding("nan", name, step, message)
    return None


def _is_learning(run: Run, signals: Mapping[str, Kind]) -> bool:
    """A count of updates decides. Without one: another loss has numbers, or half the budget is spent."""
    counters = [series for name, series in run.metrics.items() if kind_of(name) is Kind.UPDATES]
    if counters:
        return any(len(series) >= LASTING and series.value[-LASTING] > 0 for series in counters)
    losses = (run.metrics[name].value[-LASTING:] for name, kind in signals.items() if kind in OPTIMISED)
    spent = run.track is not None and run.total is not None and run.track.reached > run.total / 2
    return spent or any(len(last) == LASTING and np.isfinite(last).all() for last in losses)


def explosion(curve: Curve, jumps: Sequence[float]) -> Finding | None:
    """A loss or gradient that left its range by orders of magnitude and has not come back.

    `jumps` are the steps at which the headline jumped: a value loss follows the square of the returns.
    """
    level = curve.level
    if len(level) < BASELINE + 2:
        return None
    # Where NaN follows, even one huge value has lasted for as long as it could.
    ended = not math.isfinite(curve.series.value[-1])
    final = abs(level.item(-1)) if ended else sorted(map(abs, level[-3:].tolist()))[1]
    warm_up = len(level) // 16
    figures, first = summary(curve.series), max(map(abs, level[:BASELINE].tolist()))
    peak = max(figures.max, -figures.min)
    if not (final > STILL * first and peak > GROWTH * first):
        return None
    if peak < min(GROWTH * np.abs(level[:warm_up]).max(initial=0), EXCUSED * np.ptp(level[1:BASELINE])):
        return None
    clean = without_strays(level, keep_first=True)
    if ended:
        clean[-1] = level[-1]
    high, low = np.maximum.accumulate(clean), np.minimum.accumulate(clean)
    ordinary, largest, size = high - low, np.maximum(high, -low), np.abs(clean)
    # A penalty that is zero until a bound is crossed has no size of its own to be measured against.
    if np.fmin.reduce(np.abs(curve.series.value[curve.points(0).start :][: 4 * BASELINE])) < ZERO:
        ordinary, largest = np.maximum(ordinary, 1), np.maximum(largest, 1)
    lag = max(3, len(level) // 20)
    earlier = np.maximum(np.arange(len(level)) - lag, BASELINE - 1)
    explained = np.zeros(len(level), dtype=bool)
    for step in jumps:
        at = int((curve.step >= step).argmax())
        explained[max(0, at - lag) : at + 2 * lag] = True
    # Each point against the range up to a little before it, and against the range of the first tenth.
    for base, factor in ((earlier, SUDDEN), (np.minimum(earlier, max(BASELINE, len(level) // 10)), GRADUAL)):
        factors = np.where((base < warm_up) | explained, max(factor, EXCUSED), factor)
        limit = np.maximum(factors * ordinary[base], GROWTH * largest[base])
        beyond = (size > limit) & (final > STILL * largest[base]) & (ordinary[base] > 0)
        if beyond.any():
            at = int(beyond.argmax())
            usual = base[at]
            calm = size[:at] <= largest[usual] + ordinary[usual]
            start = at - int(calm[::-1].argmax())
            before = number(middle(level[max(0, start - 2 * lag) : start]))
            height = number(clean[start + size[start:].argmax()])
            text = f"from {before} to {height}, beginning at {curve.place(curve.step[start])}"
            return finding("explosion", curve.name, float(curve.step[start]), f"{curve.name} exploded {text}")
    return None


def spike(curve: Curve) -> Finding | None:
    """The sharpest excursion, if it is brief, rare and far outside the range of the points around it."""
    if len(curve.level) < SPIKE_REACH // 2:
        return None
    settled = max(5, len(curve.level) // 20)  # the first updates are always wild
    high, low = curve.high[settled:], curve.low[settled:]
    moves = np.abs(high[1:] - low[:-1]) if curve.size == 1 else np.maximum(high[1:] - low[:-1], high[:-1] - low[1:])
    at = int(moves.argmax())
    largest = moves.item(at)
    # Gaussian noise gives about 4 for this ratio, so most curves leave here.
    if not largest * (len(moves) - 2) > 2 * SPIKE * (np.add.reduce(moves) - 2 * largest):
        return None
    at += settled
    after = slice(at + 4, at + SPIKE_REACH)
    around = np.r_[max(0, at - SPIKE_REACH) : at - 2, after.start : min(after.stop, len(curve.level))]
    if len(curve.level[after]) < 1 or np.count_nonzero(moves > largest / 3) > 8:
        return None
    top, bottom, usual = curve.high[around].max(), curve.low[around].min(), middle(curve.level[around])
    block = at - 2 + int(np.maximum(curve.high[at - 2 : at + 4] - usual, usual - curve.low[at - 2 : at + 4]).argmax())
    points = curve.points(block)
    values = curve.series.value[points]
    index = points.start + int(np.where(np.isfinite(values), np.abs(values - usual), 0).argmax())
    value, step = curve.series.value.item(index), curve.series.step.item(index)
    if not abs(value - usual) > SPIKE * (top - bottom) > 0:
        return None
    verb = "spiked" if value > usual else "dipped"
    message = f"{curve.name} {verb} to {number(value)} at {curve.place(step)}, from about {number(usual)}"
    return finding("spike", curve.name, step, message)
