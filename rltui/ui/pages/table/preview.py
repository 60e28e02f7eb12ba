"""The preview of the current run, under the table."""

from __future__ import annotations

from functools import partial

from rltui.analysis.compare.differences import short_keys
from rltui.analysis.metrics import Panel
from rltui.ui.looks import value_span, verdict_span
from rltui.ui.pages.table.against import against_line
from rltui.ui.pages.table.layout import settings_of_listed
from rltui.ui.parts.context import Context
from rltui.ui.parts.folds import figure_rows, folded
from rltui.ui.parts.panels import CHART_HEIGHT, Face, Grid, face, framed, grid, last_value, smoothing_note
from rltui.ui.parts.run_lines import (
    amount_row,
    annotation_line,
    doubt_line,
    finding_row,
    media_line,
    status_row,
    time_row,
)
from rltui.ui.parts.subjects import OneRun
from rltui.ui.rows import Row, beside, cut, fill, join, rule, span, spread

_VALUE = 24  # cells of a setting, so that a path leaves room for the others


def preview(context: Context, width: int, height: int) -> list[Row]:
    facts = _facts(context, width, height)
    panels, smoothed = _panels(context, width, height - len(facts))
    if smoothed:
        facts[-1] = spread(facts[-1], [(f"{smoothing_note(context, smoothed)} ", "muted")], width)
    return fill(facts + panels, height)


def _facts(context: Context, width: int, height: int) -> list[Row]:
    report = context.run_list.fresh(context.run_list.current)
    run = report.run
    name = [span(context.run_list.current_name(width // 2), "bold")]
    verdict = verdict_span(report)
    rows = [
        rule(
            width,
            join([name, [verdict] if verdict[0] else [], status_row(report)]),
            [(", ".join(run.formats), "muted")] if width >= 100 else [],
        )
    ]
    facts = [time_row(report, context.clock(), context.key("total"), width - 2)]
    if height >= 10:
        facts.insert(0, amount_row(report, min(width - 2, 100)))
    facts.insert(0, doubt_line(context, report, width - 2))
    keys = short_keys([key for key in settings_of_listed(context) if key in run.config])
    pairs = ([span(f"{short}=", "muted"), *cut([value_span(run.config[key])], _VALUE)] for key, short in keys.items())
    facts += [
        against_line(context, run, width - 2),
        join(pairs, (" ", ""), width - 2),
        annotation_line(context, report, width),
        media_line(context, report, width - 2),
    ]
    rows += [[(" ", ""), *row] for row in facts if row]
    findings = [one for one in report.findings if one.kind not in ("crash", "stall")]  # the status says so already
    return rows + [finding_row(finding) for finding in findings[: max(0, min(height - len(rows) - 3, height // 6))]]


def _panels(context: Context, width: int, height: int) -> tuple[list[Row], float]:
    """As many as fit, and the most that any is smoothed by."""
    subject, rows, smoothed = OneRun(context), list[Row](), 0.0
    found = [tile for tile in folded(subject).tiles if isinstance(tile, Panel)]
    if not found:
        [run] = subject.runs()
        figures = figure_rows(folded(subject).figures, run, "", width, height)
        return figures or [[(" No metric has been logged.", "muted")]], smoothed
    if height >= 3:
        layout = grid(width, height, len(found), 1, charts=height >= CHART_HEIGHT)
        for line in range(layout.rows):
            panels = found[line * len(layout.slots) :][: len(layout.slots)]
            faces = [face(subject, panel, panel.metric, layout.width, layout.height) for panel in panels]
            values = [(panel.metric, last_value(subject, panel.metric)) for panel in panels]
            smoothed = max([smoothed, *(inside.smoothing for inside in faces)])
            inputs = faces, values, layout
            rows += context.frame_cache.get(("preview", line), inputs, partial(_side_by_side, *inputs))
    return rows, smoothed


def _side_by_side(faces: list[Face], values: list[tuple[str, Row]], layout: Grid) -> list[Row]:
    blocks = [framed(inside, *value, layout.width, []) for inside, value in zip(faces, values, strict=True)]
    return beside(blocks, layout.slots)
