"""Means and interquartile means over seeds, with percentile bootstrap intervals."""

from __future__ import annotations

from functools import lru_cache
from typing import Literal

import numpy as np

from rltui.model import Floats

Statistic = Literal["mean", "iqm"]

# scipy.stats.bootstrap's default, near enough. A band is only drawn, so a tenth as many does for it.
RESAMPLES = 10_000
BAND_RESAMPLES = 1_000
# With hundreds of seeds, fewer resamples keep the table of weights at 4 MB.
_MAX_WEIGHTS = 500_000


def _trimmed(count: int, statistic: Statistic) -> slice:
    """As rliable: the IQM drops `n // 4` values from each end."""
    drop = count // 4 if statistic == "iqm" else 0
    return slice(drop, count - drop)


def centre(values: Floats, statistic: Statistic) -> Floats:
    """The statistic of each column. `values` is finite and has a row for each seed."""
    kept = np.sort(values, axis=0)[_trimmed(len(values), statistic)]
    with np.errstate(over="ignore"):
        result: Floats = np.clip((kept / len(kept)).sum(axis=0), kept[0], kept[-1])
    return result


def interval(values: Floats, statistic: Statistic, resamples: int = RESAMPLES) -> Floats:
    """Two rows: the ends of the 95 % interval of `centre`. The same on every call, in whatever order the seeds come."""
    ordered = np.sort(values, axis=0)
    resamples = min(resamples, max(BAND_RESAMPLES, _MAX_WEIGHTS // len(values)))
    weights = _weights(len(values), statistic, resamples)
    # Quartered against overflow. Not `@`: for products this small, BLAS spends longer waking its threads.
    estimates = np.einsum("n...,nr->...r", ordered / 4, weights)
    with np.errstate(over="ignore"):
        result: Floats = np.clip(middle_95(estimates.T) * 4, ordered[0], ordered[-1])
    return result


def middle_95(estimates: Floats) -> Floats:
    """The two rows between which 95 % of each column lie. A sort is much quicker than np.percentile."""
    tail = round(0.025 * (len(estimates) - 1))
    return np.sort(estimates, axis=0)[[tail, -1 - tail]]


@lru_cache(maxsize=16)
def _weights(count: int, statistic: Statistic, resamples: int) -> Floats:
    """How much each of the sorted values counts in each resample. Sorting the draws sorts what they pick."""
    draws = np.random.default_rng(0).integers(count, size=(resamples, count))
    if statistic == "iqm":
        draws = np.sort(draws, axis=1)[:, _trimmed(count, statistic)]
    cells = (draws * resamples + np.arange(resamples)[:, None]).ravel()
    weights: Floats = np.bincount(cells, minlength=resamples * count).reshape(count, resamples) / draws.shape[1]
    return weights
