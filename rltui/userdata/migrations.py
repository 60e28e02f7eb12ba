"""Totals that rltui 0.1.0 kept in its saved views, by the run's path. Each moves to the run's record when first met."""

from __future__ import annotations

import json
import math
from contextlib import suppress

import platformdirs

from rltui.model import Run
from rltui.userdata.changes import remember
from rltui.userdata.record_store import Change, RecordStore, folder_name

_MOVED = "total moved from a view"


class ViewTotals:
    def __init__(self, record_store: RecordStore) -> None:
        """Where two views have a total for one run, that of the view saved last counts."""
        self._record_store = record_store
        self._totals: dict[str, float] = {}
        with suppress(OSError):
            views = (platformdirs.user_state_path("rltui") / "views").glob("*.json")
            for view in sorted(views, key=lambda view: view.stat().st_mtime):
                with suppress(OSError, ValueError, KeyError, TypeError, AttributeError, RecursionError):
                    totals = json.loads(view.read_bytes())["totals"].items()
                    self._totals |= {key: n for key, n in totals if type(n) is float and 0 < n < math.inf}

    def move(self, run: Run) -> float | None:
        """The run's total, if it had one that is not yet moved. A note under its path keeps it from later trainings."""
        if run.loading or (total := self._totals.get(run.key)) is None:
            return None
        folder = folder_name(run.key, _MOVED)
        with suppress(OSError):  # with nowhere to write, it goes on counting from the view
            if self._record_store.names(folder):
                del self._totals[run.key]
                return None
            remember(run, total=total)
            self._record_store.write({folder: Change()})
        return total
