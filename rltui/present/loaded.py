"""The runs that `rltui.load` returns, which can tell what `show --json` does."""

from __future__ import annotations

import json
from dataclasses import dataclass, field, fields, replace
from typing import Any

from rltui.analysis.report import Report
from rltui.model import Run
from rltui.present.describe import as_json
from rltui.present.export import strict


@dataclass(frozen=True, eq=False)
class LoadedRun(Run):
    _summary: str = field(kw_only=True, repr=False)  # as JSON

    def summary(self) -> dict[str, Any]:
        """Its object of `rltui show --json` at the time of loading, judged beside the runs that were loaded with it."""
        return dict(json.loads(self._summary))


def loaded(report: Report) -> LoadedRun:
    """With arrays of its own. The summary is made at once, so that the points as they were read need not be kept."""
    bare = _without_logged_points(report.run)
    facts = {one.name: getattr(bare, one.name) for one in fields(Run)}
    facts["metrics"] = {name: one.copy() for name, one in report.run.metrics.items()}
    return LoadedRun(**facts, _summary=json.dumps(strict(as_json(report, whole=True))))


def _without_logged_points(run: Run) -> Run:
    """Its files and its pieces hold the points too, and a track may be a view of a whole table."""
    return replace(
        run,
        metrics={},
        track=run.track and replace(run.track, done=run.track.done.copy(), time=run.track.time.copy()),
        origins=tuple(replace(one, series={}) for one in run.origins),
        pieces=tuple(one._replace(run=_without_logged_points(one.run)) for one in run.pieces),
    )
