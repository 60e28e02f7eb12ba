"""A score scaled to run from 0 (its worst level) to 1 (its best), so that no rule depends on units, sign or offset."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rltui.analysis.findings.course import FEWEST_POINTS, Course, course_of, last_checkpoint
from rltui.analysis.findings.curve import Curve, curve_of, mean, running_mean, without_strays
from rltui.analysis.metrics import summary
from rltui.analysis.status.timeline import middle
from rltui.model import Floats, Run
from rltui.model.series import SeriesMemo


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
                return course_of((level / 2 - zero / 2) / (one / 2 - zero / 2 or 1)), zero, one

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
