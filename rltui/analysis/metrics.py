"""A run's metrics at a glance."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from rltui.model import Run, Series


@dataclass(frozen=True)
class Panel:
    title: str
    metric: str
    std: str | None
    low: str | None
    high: str | None
    members: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Summary:
    """`min` and `max` are of the finite values, and NaN where there is none."""

    count: int
    first: float
    last: float
    min: float
    max: float
    first_step: float
    last_step: float


def panels(run: Run) -> list[Panel]:
    names = sorted(run.metrics, key=lambda name: (name != run.primary, name))
    return [Panel(name, name, None, None, None, (name,)) for name in names]


def summary(series: Series) -> Summary:
    value, step = series.value, series.step
    finite = value[np.isfinite(value)]
    low, high = (float(finite.min()), float(finite.max())) if len(finite) else (np.nan, np.nan)
    return Summary(len(value), float(value[0]), float(value[-1]), low, high, float(step[0]), float(step[-1]))


def trend(series: Series) -> int:
    value = series.value[-64:]
    value = value[np.isfinite(value)]
    half = len(value) // 2
    return int(np.sign(np.median(value[half:]) - np.median(value[:half]))) if half else 0
