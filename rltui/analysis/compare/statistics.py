"""Means and interquartile means with their intervals: Student's t over seeds, and a bootstrap over tasks.

Those over tasks are as in Agarwal et al., "Deep RL at the Edge of the Statistical Precipice" (2021).
`strata` holds an array for each task, with a row for each seed. Tasks may have different numbers of seeds.
"""

from __future__ import annotations

import sys
from collections.abc import Sequence
from functools import lru_cache
from typing import Literal

import numpy as np

from rltui.analysis.reduce import Indices
from rltui.model import Floats

Statistic = Literal["mean", "iqm"]
INTERVAL_NAMES = {"mean": "95% t interval", "iqm": "95% trimmed t interval"}

# scipy.stats.bootstrap's default, near enough. A band is only drawn, so a tenth as many does for it.
RESAMPLES = 10_000
BAND_RESAMPLES = 1_000

# Above a hundred runs there are fewer resamples, which bounds a table of them at 8 MB,
_MAX_DRAWS = 1_000_000
# but never fewer than rliable takes for its profiles and curves.
_LEAST_RESAMPLES = 2_000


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


def interval(values: Floats, statistic: Statistic) -> Floats:
    """Two rows: the ends of the 95 % interval of `centre`, for two seeds or more.

    It is Student's t. For the IQM it has Yuen's standard error, in which the dropped values count as the nearest that
    is kept; with none dropped, that is the mean's.
    """
    ordered = np.sort(values, axis=0)
    kept = ordered[_trimmed(len(values), statistic)]
    size = np.maximum(np.abs(kept).max(axis=0), sys.float_info.min)  # squares of large scores would overflow
    pulled_in = np.clip(ordered, kept[0], kept[-1]) / size
    error = np.sqrt(pulled_in.var(axis=0) * len(values) / (len(kept) * (len(kept) - 1)))
    middle = centre(values, statistic)
    with np.errstate(over="ignore"):
        half = _t_95(len(kept) - 1) * error * size
        result: Floats = np.clip([middle - half, middle + half], -sys.float_info.max, sys.float_info.max)
    return result


@lru_cache(maxsize=256)
def _t_95(freedom: int) -> float:
    """The size that 95 % of Student's t stay below, to six digits.

    With t = sqrt(freedom) * tan(angle), the angle's density goes as cos(angle) ** (freedom - 1), which is summed here.
    """
    edges = np.linspace(0, np.pi / 2, 20_001)
    mass = np.append(0, np.cumsum(np.cos((edges[:-1] + edges[1:]) / 2) ** (freedom - 1)))
    return float(np.sqrt(freedom) * np.tan(np.interp(0.95 * mass[-1], mass, edges)))


def middle_95(estimates: Floats) -> Floats:
    """The two rows between which 95 % of each column lie. A sort is much quicker than np.percentile."""
    tail = round(0.025 * (len(estimates) - 1))
    return np.sort(estimates, axis=0)[[tail, -1 - tail]]


def iqm(strata: Sequence[Floats]) -> Floats:
    return centre(np.concatenate(strata), "iqm")


def balanced_iqm(strata: Sequence[Floats]) -> float:
    """The IQM if each task weighed the same, however many seeds it has."""
    values = np.concatenate(strata)
    order = np.argsort(values)
    weights = np.concatenate([np.full(len(one), 1 / len(one) / len(strata)) for one in strata])[order]
    return float(2 * values[order] @ np.diff(np.clip(np.append(0, weights.cumsum()), 0.25, 0.75)))


def iqm_interval(strata: Sequence[Floats], resamples: int | None = None) -> Floats | None:
    """The ends of the 95 % interval, with seeds resampled within each task; None if no task has two.

    Where the strata have columns, so have the ends.
    """
    sizes = tuple(map(len, strata))
    if max(sizes) < 2:
        return None
    values = np.concatenate([np.sort(one, axis=0) for one in strata])
    draws = _draws(sizes, resamples or min(RESAMPLES, max(_LEAST_RESAMPLES, _MAX_DRAWS // len(values))))

    def ends(column: Floats) -> Floats:
        drawn = column.take(draws)
        drawn.sort()
        return middle_95(drawn[:, _trimmed(len(column), "iqm")].mean(axis=1))

    return np.apply_along_axis(ends, 0, values)


def chance_of_beating(ours: Sequence[Floats], theirs: Sequence[Floats]) -> float:
    """The mean over tasks of the share of pairs of seeds in which ours is higher, ties counting half."""
    shares = [
        (np.count_nonzero(x[:, None] > y) + np.count_nonzero(x[:, None] >= y)) / (2 * len(x) * len(y))
        for x, y in zip(ours, theirs, strict=True)
    ]
    return sum(shares) / len(shares)


def profile(strata: Sequence[Floats], levels: Floats) -> tuple[Floats, Floats | None]:
    """The share of runs above each level, and the two rows of its 95 % band."""
    sizes = tuple(map(len, strata))
    values = np.concatenate([np.sort(one) for one in strata])
    share = (values[:, None] > levels).mean(axis=0)
    if max(sizes) < 2:
        return share, None
    # For each resample, how many of its runs are above exactly so many levels.
    passed = np.searchsorted(levels, values)[_draws(sizes, BAND_RESAMPLES)]
    bins = len(levels) + 1
    counts = np.bincount((passed + bins * np.arange(BAND_RESAMPLES)[:, None]).ravel(), minlength=bins * BAND_RESAMPLES)
    return share, middle_95(1 - counts.reshape(-1, bins).cumsum(axis=1)[:, :-1] / len(values))


@lru_cache(maxsize=2)
def _draws(sizes: tuple[int, ...], resamples: int) -> Indices:
    """A row for each resample: positions among all runs, each drawn from its own task."""
    counts = np.array(sizes)
    drawn: Indices = np.random.default_rng(0).integers(np.repeat(counts, counts), size=(resamples, counts.sum()))
    drawn += np.repeat(counts.cumsum() - counts, counts)
    return drawn
