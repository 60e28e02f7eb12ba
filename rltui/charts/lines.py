"""What a chart draws, how runs and groups become that, and their colours by a setting."""

from __future__ import annotations

import math
import posixpath
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from rltui.analysis.compare import names
from rltui.analysis.compare.groups import Curve, Group, curve, is_timed, timed_curve
from rltui.analysis.compare.ranking import comparability
from rltui.analysis.compare.statistics import INTERVAL_NAMES, Statistic
from rltui.analysis.compare.tasks import Tasks
from rltui.analysis.expressions import series_of
from rltui.analysis.findings.checkpoints import best_checkpoint
from rltui.analysis.findings.finding import Finding
from rltui.analysis.metrics import Panel
from rltui.analysis.wording import config_text, number
from rltui.charts.canvas import Entry
from rltui.charts.caption import SYMBOLS
from rltui.model import DATED, Phase, Run, Series, Value, printable

GROUP_AXES = ("step", "elapsed")

MOST_VALUES = 8  # numbers with a colour each; a random search has more, and is cut into ranges
RANGES = 4
NOT_SET = "not set"


CHECKPOINT, BEST_CHECKPOINT = "checkpoint", "best checkpoint"


class Band(NamedTuple):
    """Around a line: plus and minus `std`, or from `low` to `high`."""

    std: Series | None = None
    low: Series | None = None
    high: Series | None = None
    name: str = "min to max"  # of `low` and `high`

    def uses_std(self, preferred: str) -> bool:
        return bool(self.std) and (preferred == "std" or not (self.low or self.high))


class Mark(NamedTuple):
    """Something that happened at a step, marked on the x axis."""

    step: float
    label: str  # a word or two, such as "collapse"
    warning: bool = False
    of_the_run: bool = False  # and not of this metric; a small panel leaves it out


@dataclass(frozen=True)
class Line:
    label: str  # raw text is fine
    series: Series
    colour: int = 0
    band: Band | None = None
    marks: tuple[Mark, ...] = ()
    phases: tuple[Phase, ...] = ()
    metrics: Mapping[str, Series] = field(default_factory=dict)  # those that can serve as its x axis
    started: float | None = None  # the date from which elapsed time counts, if not that of the first point
    symbol: str | None = None  # its letter, if not that of its place among the lines
    envelope: bool = True  # whether its raw range is drawn behind it

    @property
    def entry(self) -> Entry:
        return Entry(printable(self.label), self.symbol or "", self.colour)


def run_line(run: Run, panel: Panel | str, findings: Iterable[Finding] = (), colour: int = 0) -> Line:
    """One run's panel, with its family's band, or one metric by name. The findings about it become marks."""
    if isinstance(panel, str):
        panel = Panel(panel, panel, None, None, None, (panel,))
    series = series_of(run, panel.metric) or run.metrics[panel.metric]
    std, low, high = [run.metrics.get(name or "") for name in (panel.std, panel.low, panel.high)]
    on_track = run.track is None or run.track.unit == series.unit
    marks = tuple(
        Mark(finding.step, finding.kind, finding.severity == "warning", finding.metric is None)
        for finding in findings
        # The chart finds restarts and NaN by itself.
        if finding.step is not None
        and finding.kind not in ("restart", "nan")
        and (finding.metric in panel.members or (finding.metric is None and on_track))
    )
    if run.track and on_track:  # a resume whose steps simply carry on leaves no trace in the series
        done = run.track.done
        marks += tuple(Mark(float(done[at]), "restart") for at in run.track.launches if done[at] >= done[at - 1])
    if run.checkpoints and run.primary and run.metrics[run.primary].unit == series.unit:
        marks += _checkpoint_marks(run, of_the_run=run.primary not in panel.members)
    dates = [float(one.time[0]) for one in (series, run.track) if one is not None and one.time[0] >= DATED]
    band = Band(std, low, high) if std or low or high else None
    phases = run.phases if on_track else ()
    return Line(panel.title, series, colour, band, marks, phases, run.metrics, min(dates, default=None))


def _checkpoint_marks(run: Run, of_the_run: bool) -> tuple[Mark, ...]:
    best = best_checkpoint(run)
    return tuple(
        Mark(one.step, BEST_CHECKPOINT, of_the_run=of_the_run)
        if best and one == best.checkpoint
        else Mark(one.step, CHECKPOINT, of_the_run=True)
        for one in run.checkpoints
        if one.step is not None
    )


def overlay(
    runs: Sequence[Run],
    metric: str | None = None,
    colours: Sequence[int] | None = None,
    labels: Sequence[str] | None = None,
    tasks: Tasks | None = None,
) -> tuple[list[Line], list[str]]:
    """A line for each run that has `metric`, or for each run's headline; and the notes to hand to `draw`.

    `colours` and `labels` run parallel to `runs`. For a grid of charts, call `names.labels` once and pass them.
    """
    labels = labels or names.labels(runs)
    lines = [
        replace(
            run_line(run, name, colour=colours[index] if colours else index),
            label=labels[index],
            symbol=_symbol(index, len(runs)),
        )
        for index, run in enumerate(runs)
        if series_of(run, name := metric or run.primary or "")
    ]
    return lines, comparability(runs, metric, tasks) + _lacking(len(runs) - len(lines), metric)


def together(run: Run, metrics: Sequence[str], x: str = "step") -> dict[str, list[Line]]:
    """A line for each of a run's metrics, under the title of its chart.

    Metrics whose steps count different things share no axis but time, so each unit has a chart of its own.
    """
    by_unit: dict[str, list[str]] = {}
    for name in metrics:
        by_unit.setdefault("" if x in ("elapsed", "clock") else run.metrics[name].unit, []).append(name)
    charts = {}
    for unit, alike in by_unit.items():
        folder = posixpath.commonprefix(alike).rpartition("/")[0]
        title = f"{len(alike)} metrics" + (f" in {folder}" if folder else "") if alike[1:] else alike[0]
        lines = [run_line(run, name, colour=index) for index, name in enumerate(alike)]
        started = min((line.started for line in lines if line.started is not None), default=None)
        charts[f"{title}, by {unit}" if len(by_unit) > 1 else title] = [
            replace(line, label=line.label.removeprefix(f"{folder}/"), started=started) for line in lines
        ]
    return charts


def group_lines(
    groups: Sequence[Group],
    metric: str | None = None,
    statistic: Statistic = "mean",
    colours: Sequence[int] | None = None,
    x: str = "step",
    tasks: Tasks | None = None,
) -> tuple[list[Line], list[str]]:
    """Each group's mean or IQM in its interval, marked where a seed ends early; and the notes for `draw`.

    Seeds are averaged at the same `x`, one of GROUP_AXES, which has to be that of the view.
    """
    runs = [run for group in groups for run in group.runs]
    lines, drawn, untimed = [], 0, 0
    for index, group in enumerate(groups):
        members = [(run, series) for run in group.runs if (series := series_of(run, metric))]
        drawn += len(members)
        if x == "elapsed":
            timed = [(run, series) for run, series in members if is_timed(run, series)]
            untimed, members = untimed + len(members) - len(timed), timed
        if not members:
            continue
        found = timed_curve(members, statistic) if x == "elapsed" else curve([one for _, one in members], statistic)
        # Seeds that log at the ends of episodes all stop a little apart, which is not worth a mark.
        marks = early_ends(found, "fewer seeds", 0.95)
        label = f"{group.name} (n={len(members)})"
        name = f"{INTERVAL_NAMES[statistic]} of the {'IQM' if statistic == 'iqm' else 'mean'}"
        band = Band(low=found.low, high=found.high, name=name)
        colour, symbol = colours[index] if colours else index, _symbol(index, len(groups))
        lines.append(Line(label, found.centre, colour, band, marks, symbol=symbol, envelope=len(members) == 1))
    return lines, comparability(runs, metric, tasks) + _lacking(len(runs) - drawn, metric) + _lacking(untimed, "times")


def early_ends(found: Curve, label: str, before: float) -> tuple[Mark, ...]:
    """Where a curve goes on with fewer runs, within this share of its length."""
    falls = np.flatnonzero(np.diff(found.count) < 0)
    return tuple(Mark(float(found.centre.step[at]), label) for at in falls if at < before * len(found.count))


def _symbol(index: int, count: int) -> str | None:
    """A run keeps its letter from one metric to the next, also where the runs before it have no line."""
    return SYMBOLS[index] if 1 < count <= len(SYMBOLS) else None


def _lacking(count: int, metric: str | None) -> list[str]:
    return [f"{count} {'run has' if count == 1 else 'runs have'} no {metric or 'headline metric'}."] if count else []


def by_setting(runs: Sequence[Run], key: str) -> tuple[list[int], list[str]]:
    """A colour for each run, and the value that each colour stands for: numbers in rising order, then the rest."""
    numbers = sorted({amount for run in runs if (amount := _amount(run.config.get(key))) is not None})
    size = math.ceil(len(numbers) / RANGES) if len(numbers) > MOST_VALUES else 1
    parts = [numbers[start : start + size] for start in range(0, len(numbers), size)]
    named = {amount: _name(part) for part in parts for amount in part}

    def meaning(run: Run) -> str:
        if key not in run.config:
            return NOT_SET
        amount = _amount(run.config[key])
        return config_text(run.config[key]) if amount is None else named[amount]

    own = [meaning(run) for run in runs]
    meanings = list(dict.fromkeys([*named.values(), *sorted(own, key=lambda text: (text == NOT_SET, text))]))
    return [meanings.index(text) for text in own], meanings


def _amount(value: Value) -> float | None:
    return value if isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e300 else None


def _name(numbers: Sequence[float]) -> str:
    if len(numbers) == 1:
        return config_text(numbers[0])
    return f"{number(numbers[0])} to {number(numbers[-1])}"
