"""The line under the table of runs: what is listed, what is not, and when the running ones end."""

from __future__ import annotations

from rltui.present.sweeps import outlook
from rltui.ui.data.run_list import RunList
from rltui.ui.data.state import has_unread
from rltui.ui.looks import plural
from rltui.ui.parts.baseline import baseline_gone
from rltui.ui.parts.context import Context
from rltui.ui.rows import Row, Span, join, span, spread


def summary_row(context: Context, place: str, width: int) -> Row:
    run_list, state, parts = context.run_list, context.state, list[Span]()
    if state.filter:
        parts += [
            span(f"/{state.filter}", "accent"),
            (f"{len(run_list.keys)} of {len(run_list.reports)} match", ""),
        ]
        parts += [span(f"left out {run_list.query.error}", "warning")] if run_list.query.error else []
    else:
        parts.append((plural(len(run_list.reports), "run"), "muted"))
    parts += _about_rank(run_list)
    if gone := baseline_gone(context):
        parts.append(span(gone, "warning"))
    if files := len(run_list.update.snapshot.unread):
        parts.append((f"{plural(files, 'file')} of results not read ({context.key('reading')})", "warning"))
    if hidden := run_list.hidden:
        parts.append(
            (f"{hidden} hidden ({context.key('show_hidden')})", "accent" if run_list.shows_hidden else "muted")
        )
    if folded := len(run_list.false_starts):
        words = f"{plural(folded, 'false start')} ({context.key('show_hidden')})"
        parts.append((words, "accent" if run_list.shows_hidden else "muted"))
    if unread := sum(has_unread(state, run) for run in run_list.eventful):
        parts.append((f"• {unread} with news ({context.key('news')})", "accent bold"))
    if state.own_scales:
        parts.append(("each on its own scale", "accent"))
    if selected := run_list.selected():
        parts.append((f"{len(selected)} selected", "accent"))
    running = [report for key in run_list.live if (report := run_list.reports[key]).status.state == "running"]
    parts += map(span, outlook(running, run_list.sweeps, context.clock()))
    return spread([("   ", ""), *join([part] for part in parts)], [(f"{place} ", "muted")], width)


def _about_rank(run_list: RunList) -> list[Span]:
    """While the order is by a score: why the current run has no rank, or which of several rankings it is in."""
    rivals, found = run_list.rivals, run_list.reports.get(run_list.current)
    if not found or not (own := rivals.get(found.run)):
        return []
    if reason := own.unranked.get(found.run):
        return [(f"no rank: {reason}", "warning")]
    return [(f"ranked within {own.title}", "accent")] if len(own.runs) < len(rivals) else []
