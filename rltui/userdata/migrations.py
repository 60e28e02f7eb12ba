"""What earlier releases stored: marks of version 1, and the totals that 0.1.0 kept in its saved views."""

from __future__ import annotations

import hashlib
import json
import math
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np
import platformdirs

from rltui.model import Origin, Run, Series
from rltui.userdata import remember
from rltui.userdata.identity import key_of
from rltui.userdata.record_store import RecordStore

_MOVED = "total moved from a view"


def fits_old_mark(mark: Mapping[str, Any], origin: Origin) -> bool:
    """It has digests of the first values and times of a few metrics, or else the time of a log that had ended."""
    try:
        for name, size, digest in mark.get("points", ()):
            among = [origin.series[name]] if name in origin.series else origin.series.values()
            if not any(_old_digest(series, size) == digest for series in among):
                return False
    except (TypeError, ValueError):
        return False
    return bool(mark.get("mtime", origin.mtime) == origin.mtime)


def _old_digest(series: Series, size: int) -> str:
    points = np.concatenate([series.value[:size], series.time[:size]])
    return hashlib.sha256(np.where(np.isnan(points), -0.5, points).astype("<f8").tobytes()).hexdigest()[:16]


class ViewTotals:
    """Each is kept by the run's path, and moves to the run's record when first met."""

    def __init__(self, record_store: RecordStore) -> None:
        self._record_store = record_store

    @cached_property
    def _totals(self) -> dict[str, float]:
        """Where two views have a total for one run, that of the view saved last counts."""
        found: dict[str, float] = {}
        with suppress(OSError):
            views = (platformdirs.user_state_path("rltui") / "views").glob("*.json")
            for view in sorted(views, key=lambda view: view.stat().st_mtime):
                with suppress(OSError, ValueError, KeyError, TypeError, AttributeError, RecursionError):
                    totals = json.loads(view.read_bytes())["totals"].items()
                    found |= {key: n for key, n in totals if type(n) is float and 0 < n < math.inf}
        return found

    def move(self, run: Run) -> float | None:
        """The run's total, if it had one that is not yet moved. A note under its path keeps it from later trainings."""
        if run.loading or (total := self._totals.get(run.key)) is None:
            return None
        folder = key_of(run.key, _MOVED)
        with suppress(OSError):  # with nowhere to write, it goes on counting from the view
            if self._record_store.names(folder):
                del self._totals[run.key]
                return None
            remember(run, total=total)
            self._record_store.write({}, [(folder, "moved")], "")
        return total
