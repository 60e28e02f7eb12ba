"""The run that the user holds the others against."""

from __future__ import annotations

from rltui.model import Run
from rltui.ui.parts.context import Context


def baseline_of(context: Context) -> Run | None:
    """Whether or not the filter shows it."""
    report = context.run_list.reports.get(context.state.baseline)
    return report.run if report else None


def baseline_gone(context: Context) -> str:
    """What to say of a baseline that is no longer among the runs, if that is so."""
    if not context.state.baseline or context.run_list.loading or baseline_of(context):
        return ""
    return f"The baseline {context.state.baseline_name} is gone."


def mark_baseline(context: Context, run: Run) -> None:
    """Or unmark it, if it is the baseline."""
    state, name = context.state, context.run_list.labels[run.name]
    if state.baseline == run.key:
        state.baseline = state.baseline_name = ""
        context.say("There is no baseline now.")
    else:
        state.baseline, state.baseline_name = run.key, name
        context.say(f"{name} is the baseline.")
