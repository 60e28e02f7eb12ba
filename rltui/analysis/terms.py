"""A reward broken down into its terms: their sizes at a step, and their changes between two.

Terms have both signs, and a share of their sum could be 900 % or negative. So a share is always of the terms' sizes
added up without their signs.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from rltui.analysis.reduce import blocks, mean
from rltui.frameworks.catalogue import named_terms
from rltui.model import Floats, Run, Series
from rltui.vocabulary import words

WINDOWS = 32  # a level is the mean over this part of the points, as in the findings about jumps
ADDS_UP = 0.02  # of the terms' sizes: what rounding to three digits in a console leaves
_TOTALS = frozenset(("reward", "rewards", "rew", "return", "returns", "score"))


class RewardTerms(NamedTuple):
    labels: Mapping[str, str]  # by metric
    total: str | None  # the headline, if that is the reward
    weighted: bool  # whether they are known to be logged as they count in the reward


class Share(NamedTuple):
    metric: str
    amount: float  # NaN if unknown, as is its share then
    share: float  # from 0 to 1


def terms_of(run: Run) -> RewardTerms | None:
    for labels, standing in named_terms(tuple(run.logged), tuple(run.config)):
        if len({run.metrics[name].unit for name in labels}) > 1:
            continue
        is_total = run.primary not in labels and not _TOTALS.isdisjoint(words(run.primary or ""))
        total = run.primary if is_total and not run.lower_is_better else None
        weighted = standing == "weighted" or (total is not None and _add_up(run, labels, total))
        if weighted or standing == "declared":
            return RewardTerms(labels, total, weighted)
    return None


@np.errstate(all="ignore")
def _add_up(run: Run, labels: Mapping[str, str], total: str) -> bool:
    """Over the first half and the second, so that one chance agreement is not enough."""

    def halves(name: str) -> Floats:
        return np.array([_finite_mean(half) for half in np.array_split(blocks(run.metrics[name]).mean, 2)])

    whole, parts = halves(total), np.array([halves(name) for name in labels])
    known = ~np.isnan(whole)
    close = np.abs(parts.sum(axis=0) - whole) <= ADDS_UP * np.abs(parts).sum(axis=0)
    return bool(close[known].all() and whole[known].any())


def _finite_mean(values: Floats) -> float:
    finite = values[~np.isnan(values)]
    return mean(finite / len(finite)) * len(finite) if len(finite) else math.nan


def longest(run: Run, terms: RewardTerms) -> Series:
    """The term whose steps stand for those of all."""
    return max((run.metrics[name] for name in terms.labels), key=len)


def window_of(series: Series) -> int:
    """In blocks."""
    return max(len(blocks(series).step) // WINDOWS, 1)


def level(series: Series, step: float = math.inf) -> float:
    """The mean of the window that ends at a step, on the last pass where a restart has made several."""
    found = blocks(series)
    reached = np.flatnonzero(found.step <= step)
    if not len(reached):
        return math.nan
    stop = int(reached[-1]) + 1
    return _finite_mean(found.mean[max(stop - window_of(series), 0) : stop])


def same_moment(step: float, series: Series, other: Series) -> float:
    """A step of one series as a step of the other, by the clock if they count differently. NaN if that is unknown.

    rl_games logs its reward by frames, and the terms by epochs.
    """
    if series.unit == other.unit:
        return step
    reached = np.flatnonzero(series.step <= step)
    apart = np.abs(other.time - series.time[reached[-1] if len(reached) else 0])
    return math.nan if np.isnan(apart).all() else other.step.item(np.nanargmin(apart))


def shares_now(run: Run, terms: RewardTerms) -> list[Share]:
    return _ranked({name: level(run.metrics[name]) for name in terms.labels})


def shares_of_change(run: Run, terms: RewardTerms, start: float, stop: float) -> list[Share]:
    return _ranked({name: level(run.metrics[name], stop) - level(run.metrics[name], start) for name in terms.labels})


def _ranked(amounts: dict[str, float]) -> list[Share]:
    """The largest first, and the unknown last."""
    sizes = {name: abs(amount) / len(amounts) for name, amount in amounts.items() if math.isfinite(amount)}
    whole = sum(sizes.values()) or 1
    order = sorted(amounts, key=lambda name: (-sizes.get(name, -1), name))
    return [Share(name, amounts[name], sizes.get(name, math.nan) / whole) for name in order]
