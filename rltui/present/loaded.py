"""The runs that `rltui.load` returns, which can tell what `show --json` does."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any

from rltui.analysis.peers import assess_all
from rltui.model import Run
from rltui.present.describe import as_json
from rltui.present.export import strict


@dataclass(eq=False, repr=False)
class _Reading:
    """The runs of one call as they were read, whatever the caller does to the copies."""

    runs: Sequence[Run]
    time: float

    @cached_property
    def summaries(self) -> list[str]:
        """As JSON. The runs are needed no longer."""
        reports, self.runs = assess_all(self.runs, self.time), ()
        return [json.dumps(strict(as_json(report, whole=True))) for report in reports]


@dataclass(frozen=True, eq=False)
class LoadedRun(Run):
    _reading: _Reading = field(kw_only=True, repr=False)
    _place: int = field(kw_only=True, repr=False)

    def summary(self) -> dict[str, Any]:
        """Its object of `rltui show --json` at the time of loading, judged beside the runs that were loaded with it."""
        return dict(json.loads(self._reading.summaries[self._place]))


def loaded(runs: Sequence[Run], now: float) -> list[LoadedRun]:
    """Each with arrays of its own."""
    reading, copies = _Reading(runs, now), []
    for place, run in enumerate(runs):
        facts = {one.name: getattr(run, one.name) for one in fields(run)}
        facts["metrics"] = {name: one.copy() for name, one in run.metrics.items()}
        copies.append(LoadedRun(**facts, _reading=reading, _place=place))
    return copies
