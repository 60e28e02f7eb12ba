"""The columns of the table of runs: what each shows, and what it is sorted by."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from rltui.analysis.compare.names import label
from rltui.analysis.expressions import series_of
from rltui.analysis.metrics import scores
from rltui.analysis.report import Report
from rltui.analysis.wording import clock_time, count, duration, number, percent
from rltui.model import Run, Value
from rltui.project import natural
from rltui.ui.looks import STATES, VERDICTS, badge, state_span, value_span, verdict_span
from rltui.ui.rows import Span, shorten, span

CONFIG, METRIC = "config:", "metric:"  # before a config key, or a metric or expression, in a column's name
GAIN = "against the baseline"  # a column that is there while a run is the baseline
_NOTHING: Span = ("", "")


@dataclass(frozen=True)
class Column:
    name: str
    title: str
    width: int  # 0 for as wide as its cells
    cell: Callable[[Report], Span]
    rank: Callable[[Report], Any]  # None where the run has nothing to sort by
    right: bool = True
    descending: bool = False  # at first


def _done(report: Report) -> Span:
    progress = report.progress
    if progress.fraction is not None:
        return percent(report.share_done), ""
    return _NOTHING if progress.done is None else (count(progress.done), "muted")


def _left(report: Report) -> Span:
    if report.status.state != "running":
        return _NOTHING
    return duration(report.status.left_seconds), "muted" if report.status.left_seconds is None else ""


def _written(report: Report) -> Span:
    at = report.run.active_at
    return _NOTHING if at is None else (clock_time(at, at + (report.status.silent_seconds or 0)), "muted")


def _standing(report: Report) -> Span:
    return _NOTHING if (found := report.standing) is None else (f"{found.rank} at {count(found.step)}", "")


def _figure(name: str, title: str, width: int, value: Callable[[Report], float | None]) -> Column:
    def cell(report: Report) -> Span:
        found = value(report)
        return _NOTHING if found is None else (number(found), "" if math.isfinite(found) else "bad")

    return Column(name, title, width, cell, lambda report: _orderly(value(report)), descending=True)


def _score(name: str) -> Column:
    return _figure(name, name, 7, lambda report: getattr(result, name) if (result := scores(report.run)) else None)


def _last_value(metric: str) -> Column:
    def value(report: Report) -> float | None:
        return float(series.value[-1]) if (series := series_of(report.run, metric)) else None

    return _figure(METRIC + metric, metric, 9, value)


def _words(name: str, role: str, text: Callable[[Run], str]) -> Column:
    return Column(
        name, name, 0, lambda report: span(text(report.run), role), lambda report: text(report.run) or None, right=False
    )


def _orderly(value: Value) -> tuple[int, Any] | None:
    """Numbers before texts, so that a key with both can be sorted."""
    if value is None or value != value:
        return None
    return (0, value) if isinstance(value, int | float) else (1, str(value).lower())


def _weight(report: Report) -> tuple[int, int]:
    return sum(finding.severity == "warning" for finding in report.findings), len(report.findings)


# In the order of the table. The settings in which runs differ and the added metrics stand before those in LAST.
# A column that is empty for all runs is left out. `pages.table.layout` says which come first on a narrow screen.
LAST = ("headline", "last written")
OPTIONAL = ("standing",)  # shown only once the user adds them
FIXED = {
    one.name: one
    for one in (
        Column("name", "run", 0, lambda report: _NOTHING, lambda report: natural(label(report.run)), right=False),
        Column(
            "status",
            "status",
            10,
            lambda report: state_span(report.status.state),
            lambda report: list(STATES).index(report.status.state),
            right=False,
        ),
        Column("progress", "done", 5, _done, lambda report: report.progress.fraction, descending=True),
        Column("time left", "left", 8, _left, lambda report: report.status.ends_at),
        Column(
            "learning",
            "learning",
            11,
            verdict_span,
            lambda report: list(VERDICTS).index(report.learning.state),
            right=False,
        ),
        Column("findings", "!", 3, badge, _weight, right=False, descending=True),
        Column("sparkline", "headline", 12, lambda report: _NOTHING, lambda report: None, right=False),
        *map(_score, ("last", "best", "final")),
        Column(GAIN, "vs base", 8, lambda report: _NOTHING, lambda report: None),
        Column("standing", "standing", 18, _standing, lambda report: report.standing and report.standing.place),
        _words("tags", "accent", lambda run: " ".join(run.tags)),
        _words("note", "muted", lambda run: " ".join((run.note or "").split())),
        Column(
            "headline",
            "metric",
            22,
            lambda report: (shorten(report.run.primary or "", 22), "muted"),
            lambda report: report.run.primary,
            right=False,
        ),
        Column(
            "last written",
            "written",
            15,
            _written,
            lambda report: report.run.active_at,
            descending=True,
        ),
    )
}


@lru_cache(maxsize=256)
def column(name: str) -> Column:
    """A fixed column, a config key's or a metric's. Any other name, from an old state file, means the run's name."""
    if name.startswith(METRIC):
        return _last_value(name.removeprefix(METRIC))
    if not name.startswith(CONFIG):
        return FIXED.get(name, FIXED["name"])
    key = name.removeprefix(CONFIG)
    return Column(
        name,
        key,
        0,
        lambda report: value_span(report.run.config[key]) if key in report.run.config else _NOTHING,
        lambda report: _orderly(report.run.config.get(key)),
        right=False,
    )
