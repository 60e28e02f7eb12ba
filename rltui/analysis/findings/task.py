"""How the task itself is going, which decides whether a change in another metric is trouble."""

from __future__ import annotations

import numpy as np

from rltui.analysis.findings.course import FALLEN
from rltui.analysis.findings.curve import curve_of, mean
from rltui.analysis.findings.scaled import last_launch, scaled_of
from rltui.analysis.findings.verdict import learning_of
from rltui.analysis.metrics import summary
from rltui.analysis.timeline import middle
from rltui.frameworks.signals import signals_of
from rltui.model import Run
from rltui.vocabulary.signals import Signal

SOLVED = 0.9  # of a score that runs up to 1
MUCH_OF_GAIN, MOST_OF_GAIN = 0.4, 0.6
CLEAR = 3.0  # times the noise


def is_solved(run: Run, step: float = np.inf) -> bool:
    """Whether it was solved by this step, going by a success rate, or else by the headline.

    No log says what the best return is. So one that is not a share counts as solved once it has risen and levelled.
    """
    rates = signals_of(run).get(Signal.SUCCESS, ())
    for name in (*rates, *([run.primary] if run.primary and not run.lower_is_better else [])):
        figures = summary(run.metrics[name])
        if figures.min >= -1 and figures.max <= 1:
            curve = curve_of(name, run.metrics[name])
            level = curve.level[curve.step <= step]
            return len(level) > 0 and mean(level[-max(3, len(level) // 16) :]) >= SOLVED
    return learning_of(run).state == "plateaued"


def learned_between(run: Run, first: float, last: float) -> bool:
    """Whether the headline made much of its gain between these steps, and has kept it."""
    if learning_of(run).state not in ("improving", "plateaued") or not (scaled := scaled_of(run, run.primary or "")):
        return False
    return scaled.near(last) - scaled.near(first) > MUCH_OF_GAIN * (scaled.course.best - scaled.course.start)


def gained_since(run: Run, step: float) -> bool:
    """Whether the headline has clearly risen since this step, by most of its gain. It tells sooner than the verdict."""
    if run.primary is None or not (scaled := scaled_of(run, run.primary)):
        return False
    gain = scaled.now - scaled.near(step)
    return gain > max(CLEAR * scaled.course.error, MOST_OF_GAIN * (scaled.smooth.max() - scaled.course.start))


def held_out_fell_since(run: Run, step: float) -> bool:
    """Whether a held-out score has twice been clearly below its best since this step. Three evaluations will do."""
    for name in signals_of(run)[Signal.HELD_OUT_SCORE]:
        curve = curve_of(name, run.metrics[name])
        level, steps = curve.level[last_launch(curve) :], curve.step[last_launch(curve) :]
        since = level[max(0, np.count_nonzero(steps <= step) - 1) :]
        if len(since) >= 3:
            noise = middle(np.abs(np.diff(level, 2)))
            if since.max() - since[-2:].max() > max(CLEAR * noise, FALLEN[0] * np.ptp(level)):
                return True
    return False
