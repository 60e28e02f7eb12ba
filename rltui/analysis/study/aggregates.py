"""Statistics over tasks, as in Agarwal et al., "Deep RL at the Edge of the Statistical Precipice" (2021).

`strata` holds an array for each task, with a row for each seed. Tasks may have different numbers of seeds.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from rltui.analysis.compare.statistics import BAND_RESAMPLES, RESAMPLES, centre, middle_95
from rltui.analysis.reduce import Indices
from rltui.model import Floats

# Above a hundred runs there are fewer resamples, which bounds a table of them at 8 MB,
_MAX_DRAWS = 1_000_000
# but never fewer than rliable takes for its profiles and curves.
_LEAST_RESAMPLES = 2_000


def iqm(strata: Sequence[Floats]) -> Floats:
    return centre(np.concatenate(strata), "iqm")


def balanced_iqm(strata: Sequence[Floats]) -> float:
    """The IQM if each task weighed the same, however many seeds it has."""
    values = np.concatenate(strata)
    order = np.argsort(values)
    weights = np.concatenate([np.full(len(one), 1 / len(one) / len(strata)) for one in strata])[order]
    return float(2 * values[order] @ np.diff(np.clip(np.append(0, weights.cumsum()), 0.25, 0.75)))


def iqm_interval(strata: Sequence[Floats], resamples: int | None = None) -> Floats | None:
    """The ends of the 95 % interval, with seeds resampled within each task; None if no task has two."""
    sizes = tuple(map(len, strata))
    if max(sizes) < 2:
        return None
    values = np.concatenate([np.sort(one) for one in strata])
    resamples = resamples or min(RESAMPLES, max(_LEAST_RESAMPLES, _MAX_DRAWS // len(values)))
    drop = len(values) // 4
    return middle_95(np.sort(values[_draws(sizes, resamples)])[:, drop : len(values) - drop].mean(axis=1))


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
