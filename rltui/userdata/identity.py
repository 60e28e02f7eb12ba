"""Telling a training from a later one that writes to the same path.

A mark is a digest of the points that a log held when an entry was written. It fits for as long as the log begins with
those points. The bytes would not do: Stable-Baselines3 rewrites progress.csv whenever a column is added.
"""

from __future__ import annotations

import hashlib
from collections.abc import Mapping
from typing import Any

import numpy as np

from rltui.model import Origin, Series

_METRICS, _CANDIDATES = 3, 50  # the most varied few, since a constant is the same in every training
_POINTS = 1000


def mark_of(origin: Origin, over: bool) -> dict[str, Any]:
    """A log with no point fits whatever it grows into, unless its training is `over`: then it must stay as it is."""
    candidates = list(origin.series.items())[:_CANDIDATES]
    candidates.sort(key=lambda item: -len(np.unique(item[1].value[:_POINTS])))
    # The last point is left out, because it may come from a line that is half written.
    sizes = [(name, series, min(max(len(series) - 1, 1), _POINTS)) for name, series in candidates[:_METRICS]]
    if sizes:
        return {"points": [[name, size, _digest(series, size)] for name, series, size in sizes]}
    return {"mtime": origin.mtime} if over else {}


def fits(mark: Mapping[str, Any], origin: Origin) -> bool:
    try:
        held = all(_holds(origin, name, size, digest) for name, size, digest in mark.get("points", ()))
    except (TypeError, ValueError):
        return False
    return held and bool(mark.get("mtime", origin.mtime) == origin.mtime)


def _holds(origin: Origin, name: str, size: int, digest: str) -> bool:
    """The name is only a hint: a later rltui, or other settings, may name the metric otherwise."""
    among = [origin.series[name]] if name in origin.series else origin.series.values()
    return any(len(series) >= size and _digest(series, size) == digest for series in among)


def _digest(series: Series, size: int) -> str:
    """Times count, since a second training with the same seed has the same values."""
    points = np.concatenate([series.value[:size], series.time[:size]])
    return hashlib.sha256(np.where(np.isnan(points), -0.5, points).astype("<f8").tobytes()).hexdigest()[:16]
