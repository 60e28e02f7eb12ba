"""Runs built from arrays."""

import numpy as np

from rltui.model import Run, Series, Track
from tests.making import changed

NOW = 1_800_000_000.0


def series(values, step=None, unit="steps"):
    values = np.asarray(values, dtype=float)
    step = (np.arange(len(values)) + 1) * 1000.0 if step is None else np.asarray(step, dtype=float)
    return Series(step, np.full(len(values), np.nan), values, unit)


def logged(metrics, step=None, **fields):
    """A run of these metrics, of which the first is the headline."""
    made = {name: series(values, step) for name, values in metrics.items()}
    return changed(Run("run", "run", metrics=made), primary=next(iter(made), None), **fields)


def track(done, time, unit="steps", watched=False):
    done = np.asarray(done, dtype=float)
    return Track(done, np.asarray(time, dtype=float), unit, done[-1], watched)


def timed(done, time, unit="steps", watched=False, **fields):
    return changed(Run("run", "run", track=track(done, time, unit, watched)), **fields)


def paced(seconds, each=1000, **fields):
    """A run whose points, `each` steps apart, took these many seconds."""
    return timed((np.arange(len(seconds)) + 1) * each, np.cumsum(seconds), **fields)
