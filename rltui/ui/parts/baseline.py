"""The run that the user holds the others against."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from rltui.analysis.expressions import with_metrics
from rltui.charts.canvas import BASELINE, GREY
from rltui.charts.lines import run_line
from rltui.model import Run
from rltui.ui.parts.context import Context

if TYPE_CHECKING:
    from rltui.charts.subplots import Subplot


def baseline_of(context: Context) -> Run | None:
    """Whether or not the filter shows it."""
    report = context.run_list.reports.get(context.state.baseline)
    return report.run if report else None


def baseline_gone(context: Context) -> str:
    """What to say of a baseline that is no longer among the runs, if that is so."""
    if not context.state.baseline or context.run_list.loading or baseline_of(context):
        return ""
    return f"The baseline {context.state.baseline_name} is gone."


def baseline_note(context: Context) -> str:
    """For a page whose charts are too small to name the baseline."""
    run = baseline_of(context)
    return f"baseline {context.run_list.labels[run.name]}" if run else baseline_gone(context)


def with_baseline(context: Context, chart: Subplot, metrics: Sequence[str]) -> Subplot:
    """The chart with the baseline's line of each metric, where its steps count the same.

    `metrics` is the one that the chart shows, or one for each of its lines. An empty name stands for the headline.
    """
    run = baseline_of(context)
    if run is None:
        return replace(chart, notes=[*chart.notes, gone]) if (gone := baseline_gone(context)) else chart
    run = with_metrics(run, *filter(None, metrics), chart.view.x)
    lines, units = list(chart.lines), {line.series.unit for line in chart.lines}
    for index, name in enumerate(metrics):
        name = name or run.primary or ""
        series = run.metrics.get(name)
        if not series or series.unit not in units:
            continue
        if any(line.series is series for line in lines):
            if not metrics[1:] and lines[1:]:
                lines = [
                    replace(one, label=f"{one.label} (baseline)") if one.series is series else one for one in lines
                ]
            continue
        line = run_line(run, name, colour=chart.lines[index].colour if metrics[1:] else GREY)
        lines.append(replace(line, label=baseline_note(context), symbol=BASELINE, marks=(), phases=(), envelope=False))
    return replace(chart, lines=lines)


def mark_baseline(context: Context, run: Run) -> None:
    """Or unmark it, if it is the baseline."""
    state, name = context.state, context.run_list.labels[run.name]
    if state.baseline == run.key:
        state.baseline = state.baseline_name = ""
        context.say("There is no baseline now.")
    else:
        state.baseline, state.baseline_name = run.key, name
        context.say(f"{name} is the baseline.")
