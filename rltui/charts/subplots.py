"""Charts with their titles, as a command prints them and a figure shows them; and those of a study."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from rltui.analysis.compare.groups import Curve
from rltui.analysis.compare.tasks import Tasks
from rltui.analysis.study.curves import normalised_curves, profiles
from rltui.analysis.study.results import MOST_DRAWN, Study, TaskResult
from rltui.charts.caption import SYMBOLS
from rltui.charts.lines import Band, Line, early_ends, group_lines
from rltui.charts.view import View
from rltui.model import Series

NORMALISED, INTERVAL = "normalised score", "95% stratified bootstrap"
CURVE, PROFILE = "IQM over all tasks", "Performance profile"
PARTS = ("tasks", "ranking", "curve", "profile")  # of a study


@dataclass(frozen=True)
class Subplot:
    title: str  # raw text is fine, here and in the rest
    lines: Sequence[Line]
    view: View
    notes: Sequence[str] = ()
    y: str = ""  # what the values are, unless the title says so


@dataclass(frozen=True)
class Estimate:
    label: str
    colour: int
    value: float
    low: float | None
    high: float | None


@dataclass(frozen=True)
class Estimates:
    """Values with their intervals, one below the other."""

    title: str
    rows: Sequence[Estimate]


def symbol(study: Study, setting: str) -> str | None:
    """A setting's letter goes with its colour, so it too is the same on every chart."""
    colour = next(one.colour for one in study.entrants if one.name == setting)
    return SYMBOLS[colour] if colour < len(SYMBOLS) else None


def task_subplot(study: Study, task: TaskResult, view: View) -> Subplot:
    metric = task.metric
    entrants = study.drawn_on(task)
    lines: list[Line] = []
    for one in entrants:
        own, _ = group_lines([task.cells[one.name].group], metric, study.statistic, [one.colour], view.x, Tasks({}))
        lines += [replace(line, label=one.name, symbol=symbol(study, one.name)) for line in own]
    untimed = [one.name for one in entrants if one.name in task.verdicts and one.name not in {k.label for k in lines}]
    notes = [f"No times for {', '.join(untimed)} on {task.name}."] if untimed else []
    return Subplot(task.name, lines, view, notes, study.metric)


def ranking(study: Study) -> Estimates:
    rows = [
        Estimate(one.name, one.colour, own.iqm, own.low, own.high)
        for one in study.entrants[:MOST_DRAWN]
        if (own := one.overall)
    ]
    return Estimates("Final normalised IQM", rows)


def curve_subplot(study: Study, view: View) -> Subplot:
    curves = normalised_curves(study)
    lines = [
        replace(line, marks=early_ends(curves[line.label], "a run ends early", 0.9)) for line in _lines(study, curves)
    ]
    return Subplot(CURVE, lines, replace(view, x="step"), y=NORMALISED)


def profile_subplot(study: Study, view: View) -> Subplot:
    """The shares are exact, so they are never smoothed."""
    lines = [
        replace(line, metrics={NORMALISED: Series(line.series.step, line.series.time, line.series.step)})
        for line in _lines(study, profiles(study))
    ]
    exact = replace(view, x=NORMALISED, smoothing=0.0, trend=False, log=False, ignore_outliers=False)
    return Subplot(PROFILE, lines, exact, y="share of runs above")


def _lines(study: Study, curves: dict[str, Curve]) -> list[Line]:
    found = []
    for one in (one for one in study.drawn if one.overall):
        curve = curves[one.name]
        band = Band(low=curve.low, high=curve.high, name=INTERVAL)
        found.append(Line(one.name, curve.centre, one.colour, band, symbol=symbol(study, one.name), envelope=False))
    return found


def study_rows(study: Study, view: View, parts: Sequence[str] = PARTS) -> list[list[Subplot | Estimates]]:
    """The chart of each task, and below them those of all tasks together, which have x axes of their own."""
    whole = replace(view, x_range=None, cursor=None) if len(parts) > 1 else view
    overall: list[Subplot | Estimates] = []
    if study.ranked:
        overall += [ranking(study)] if "ranking" in parts else []
        overall += [curve_subplot(study, whole)] if "curve" in parts else []
        overall += [profile_subplot(study, whole)] if "profile" in parts else []
    tasks: list[Subplot | Estimates] = [task_subplot(study, task, view) for task in study.tasks if "tasks" in parts]
    return [row for row in (tasks, overall) if row]


def caption(study: Study, parts: Sequence[str] = PARTS) -> list[str]:
    """What a figure of these parts has to say of itself."""
    seeds = [cell.n for task in study.tasks for cell in task.cells.values() if cell.rank]
    counts = " to ".join(dict.fromkeys(map(str, (min(seeds, default=0), max(seeds, default=0)))))
    each = f"A task's line is the {'IQM' if study.statistic == 'iqm' else 'mean'} over seeds (n={counts})."
    method = () if set(parts) == {"tasks"} else study.method
    return [each, *method, *study.notes] if "tasks" in parts else [*method, *study.notes]
