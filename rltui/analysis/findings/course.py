"""A score scaled to run from 0 to 1, and its course: has it risen, is it still rising, and has it lost the gain?

Each question is a ratio with two thresholds: it turns true above the higher, and false again only below the lower. The
ratios are worked out for the curve as it stood at fixed checkpoints, and the last few outside that gap decide. So the
answer does not flicker while a run grows, and yet depends on nothing but the points.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import combinations
from typing import NamedTuple

import numpy as np

from rltui.analysis.findings.curve import Curve, curve_of, running_mean, without_strays
from rltui.analysis.metrics import summary
from rltui.analysis.reduce import mean, middle
from rltui.model import Floats, Run
from rltui.model.series import SeriesMemo

FEWEST_POINTS = 8  # fewer cannot show a curve's noise and a change as well
# One each time that the curve has grown by 2 %, back to half its length. They stay in place when the blocks double.
CHECKPOINTS, CHECKPOINT_GROWTH = 32, 2 ** (1 / 35)
IN_A_ROW = 4  # checkpoints that must agree; a fall is told at the first
WINDOWS = 16  # a level is the mean over a sixteenth of the curve
# Each is (false below, true above). They were set on real curves: docs/reference/accuracy.md has the figures.
RISEN = (3.5, 5.0)  # the gain over the start, in standard errors
RISING = (0.09, 0.14)  # the last eighth over the best that ended a quarter of the curve earlier, as a share of the gain
FALLEN = (0.2, 0.35)  # the loss since the best level, as a share of the gain
FEW_POINTS = 48  # with fewer, the last eighth is mostly noise
THINNED = 2 / 3  # of the steps: where the last quarter of the points begins sooner, they have thinned out

_PLACES = np.linspace(0, 1, 3 * WINDOWS)
_STARTS = np.array([1 / 256, 1 / 64, 1 / 16, 1 / 4])  # some runs learn within their first hundredth
_ROWS = np.arange(CHECKPOINTS)
_BEND = 1.65  # the median second difference of Gaussian noise with a deviation of 1


class Course(NamedTuple):
    """Levels are on the scale of the values."""

    risen: bool
    rising: bool
    fallen: bool
    start: float
    best: float
    error: float  # the standard error of a level


def last_checkpoint(length: int) -> int:
    """The values after it do not count yet, so a course need be worked out only once for each."""
    return min(length, math.ceil(CHECKPOINT_GROWTH ** _exponent(length)))


def _exponent(length: int) -> int:
    return math.floor(math.log(length, CHECKPOINT_GROWTH) + 1e-9)


class _Stretches:
    """Stretches of `width` values from each place in `first`. Neither need be a whole number."""

    def __init__(self, first: Floats, width: Floats, length: int) -> None:
        edges = np.array([first + width, first]).clip(0, length)
        self._whole, self._width = edges.astype(np.intp), width
        self._part = edges - self._whole

    def means(self, totals: tuple[Floats, Floats]) -> Floats:
        sums = totals[1].take(self._whole)
        sums *= self._part
        sums += totals[0].take(self._whole)
        means: Floats = (sums[0] - sums[1]) / self._width
        return means


class _Layout:
    """Where the means are taken in a curve of one length. Each has a row for each checkpoint, the newest first."""

    def __init__(self, length: int) -> None:
        def along(width: Floats, until: Floats) -> _Stretches:
            return _Stretches((until - width) * _PLACES, width, length)

        ends = np.ceil(CHECKPOINT_GROWTH ** (_exponent(length) - _ROWS))
        self.ends = ends = ends.clip(FEWEST_POINTS, length)[:, None]
        self.width = width = np.maximum(ends / WINDOWS, 1)
        lengths = np.maximum(ends * _STARTS, 1)
        self.starts, self.weights = _Stretches(0 * lengths, lengths, length), width / lengths
        self.levels, self.quarters = along(width, ends), along(ends / 4, ends)
        self.last_eighth, self.eighths = _Stretches(ends * 7 / 8, ends / 8, length), along(ends / 8, ends * 3 / 4)
        first = (ends - 3 * width) * _PLACES
        self.triples = _Stretches(np.array([first + shift * width for shift in range(3)]), width, length)
        self.bends = _Stretches(0 * ends, ends - 2, length - 2)


_layout = lru_cache(16)(_Layout)  # 0.3 MB each; the runs of a sweep mostly end at the same few checkpoints


def course_of(values: Floats) -> Course:
    """Of FEWEST_POINTS or more values up to a checkpoint, of which higher is better."""
    layout = _layout(len(values))
    clean = without_strays(values, keep_first=min(values[1:3]) > values[0])  # the rise may be over by the second point
    total = _totals(clean)
    level, error = layout.levels.means(total), _error(values, layout)
    best, now = level.max(axis=1), level[:, -1]
    starts, weights = layout.starts.means(total), layout.weights
    # A short start is noisy, and a mean over a whole quarter shows a small gain in much noise.
    proof = np.maximum(
        (_best_after_starts(level) - starts) / np.sqrt(weights + 1),
        (_best_after_starts(layout.quarters.means(total)) - starts) / np.sqrt(weights + weights[:, -1:]),
    )
    dip = np.minimum.accumulate(level, axis=1)[_ROWS, level.argmax(axis=1)]  # DQN and others dip before they learn
    start = np.minimum(starts[_ROWS, proof.argmax(axis=1)], dip)
    gain = np.maximum(best - start, error)
    rise = layout.last_eighth.means(total)[:, 0] - layout.eighths.means(total).max(axis=1)
    # Wide swings on the way count as noise, but a whole last quarter above the whole first eighth is no chance.
    apart = level[:, -len(_PLACES) // 4 :].min(axis=1) - level[:, : len(_PLACES) // 8].max(axis=1)
    apart *= np.minimum(layout.ends[:, 0] / 16, 3)  # unless these are only a few points
    return Course(
        _latched(np.max([proof.max(axis=1), (best - dip) / 2, apart], axis=0) / error, RISEN),
        _latched((rise - error / 2) / gain, RISING),
        _latched((best - now - 2 * error) / gain, FALLEN, 1),  # the best of many levels lies two errors too high
        start.item(0),
        best.item(0),
        error.item(0),
    )


def _course_along(values: Floats, step: Floats) -> Course:
    """A rise must last by steps as well as by points: as episodes lengthen, a few points can be half of the run."""
    course, work = course_of(values), np.diff(step, prepend=step[0]).clip(0).cumsum()
    if len(values) < FEW_POINTS and _is_straight(values):
        course = course._replace(rising=True)
    if not (course.rising and work[len(work) * 3 // 4] < THINNED * work[-1]):
        return course
    evenly = np.interp(np.linspace(0, work[-1], len(work)), work, values)
    return course._replace(rising=course_of(evenly).rising)


def _is_straight(values: Floats) -> bool:
    """Whether one even rise fits them better than any that is over before the last third."""
    along = np.linspace(0, 1, len(values))
    levelling = [along.clip(*ends) for ends in combinations(np.arange(6) / 8, 2)]
    straight, *others = np.corrcoef(values, [along, *levelling])[0, 1:]
    return bool(straight > max(0, *others))


def _best_after_starts(level: Floats) -> Floats:
    best_from = np.maximum.accumulate(level[:, ::-1], axis=1)[:, ::-1]
    return best_from[:, (_STARTS * len(_PLACES)).astype(int)]


def _totals(values: Floats) -> tuple[Floats, Floats]:
    """The sum before each place, and what the place adds to it."""
    total, added = np.zeros((2, len(values) + 1))
    values.cumsum(out=total[1:])
    np.subtract(total[1:], total[:-1], out=added[:-1])
    return total, added


def _error(values: Floats, layout: _Layout) -> Floats:
    """The noise of each row's levels, from how much they bend. Slopes and a few steps leave it alone.

    Single points would not do: a reward is often a mean over recent episodes, and then wanders smoothly. They only set
    a floor, for rewards that are so rare that most levels are equal.
    """
    left, centre, right = layout.triples.means(_totals(values))
    usual = np.sort(np.abs(left - 2 * centre + right), axis=1)[:, len(_PLACES) // 2] / _BEND
    squares = np.diff(values, 2) ** 2 / 6
    squares = np.minimum(squares, np.sort(squares)[-5])  # a rise and a fall make two large bends each
    floor = np.sqrt(layout.bends.means(_totals(squares)) / layout.width)[:, 0]
    # The noise of a short curve is itself uncertain.
    error: Floats = np.maximum(np.maximum(usual, floor), 1e-9) * (1 + FEWEST_POINTS / 2 / layout.ends[:, 0])
    return error


def _latched(ratios: Floats, thresholds: tuple[float, float], in_a_row: int = IN_A_ROW) -> bool:
    low, high = thresholds
    above = below = 0
    for ratio in ratios.tolist():
        above = above + 1 if ratio > high else 0
        below = below + 1 if ratio < low else 0
        if in_a_row in (above, below):
            break
    return above == in_a_row


@dataclass(frozen=True)
class Scaled:
    """Places are in blocks, from the last launch from scratch."""

    curve: Curve
    step: Floats
    level: Floats  # as logged
    raw: Floats
    clean: Floats  # without lone outliers
    smooth: Floats  # the running mean of `clean`
    width: int  # of that mean
    resumes: tuple[int, ...]
    worst: float  # the logged values at 0 and at 1
    best: float

    @cached_property
    def course(self) -> Course:
        """Kept from one checkpoint to the next, on a scale that later points do not move."""
        length = last_checkpoint(len(self.level) - (self.curve.size > 1 and len(self.level) > FEWEST_POINTS))
        key = (length, self.curve.size, len(self.curve.level) - len(self.level), self.best > self.worst)

        def make() -> tuple[Course, float, float]:
            level = self.level[:length]
            zero, one = sorted((float(level.min()), float(level.max())), reverse=self.best < self.worst)
            with np.errstate(all="ignore"):
                return _course_along((level / 2 - zero / 2) / (one / 2 - zero / 2 or 1), self.step[:length]), zero, one

        course, zero, one = _COURSES.lasting(self.curve.series, key, make)
        span = self.best / 2 - self.worst / 2 or math.nan
        shift, stretch = (zero / 2 - self.worst / 2) / span, (one / 2 - zero / 2) / span
        start, best = shift + course.start * stretch, shift + course.best * stretch
        return Course(course.risen, course.rising, course.fallen, start, best, course.error * stretch)

    def value(self, scaled: float) -> float:
        return self.worst * (1 - scaled) + self.best * scaled

    def place(self, block: int) -> str:
        return self.curve.place(self.step[block])

    def near(self, step: float) -> float:
        """The scaled level around a step."""
        block = int(np.count_nonzero(self.step < step)) - self.width // 2
        return self.smooth.item(min(max(block, 0), len(self.smooth) - 1))

    @property
    def now(self) -> float:
        """The scaled level over the last sixteenth."""
        return mean(self.clean[-max(2, len(self.clean) // 16) :])

    @property
    def hidden_noise(self) -> float:
        """A block's mean hides the noise of its points, which the reader sees on the chart."""
        return middle(self.curve.high - self.curve.low) / 6 / abs(self.best - self.worst) if self.curve.size > 1 else 0


_COURSES = SeriesMemo[tuple[Course, float, float]]()
_SCALED = SeriesMemo[Scaled | None]()


def scaled_of(run: Run, name: str) -> Scaled | None:
    """None where the metric has too few points, or never moved. Cheap to call again."""
    series, lower_is_better = run.metrics[name], name == run.primary and run.lower_is_better
    return _SCALED.get(series, (name, lower_is_better), lambda: _scale(curve_of(name, series), lower_is_better))


@np.errstate(all="ignore")
def _scale(curve: Curve, lower_is_better: bool) -> Scaled | None:
    figures = summary(curve.series)
    level, step = curve.last_launch()
    if len(level) < FEWEST_POINTS or not figures.moves:
        return None
    bad, good = (figures.max, figures.min) if lower_is_better else (figures.min, figures.max)
    raw = (level / 2 - bad / 2) / (good / 2 - bad / 2)
    # The first points are means of very few episodes, and a lucky start is not the run's best level.
    clean = without_strays(raw)
    if lucky := len(raw) // 20:
        clean[:lucky] = np.minimum(clean[:lucky], clean[lucky : 3 * lucky].max())
    width = max(3, len(raw) // 32)
    smooth = running_mean(clean, width)
    low, high = smooth.item(smooth.argmin()), smooth.item(smooth.argmax())
    if not high - low > 1e-12:  # level but for a few points
        low, high = 0.0, 1.0
    raw, clean, smooth = ((values - low) / (high - low) for values in (raw, clean, smooth))
    resumes = tuple(int(index) + 1 for index in np.flatnonzero(step[1:] < step[:-1]))
    worst, best = (bad * (1 - share) + good * share for share in (low, high))
    return Scaled(curve, step, level, raw, clean, smooth, width, resumes, worst, best)
