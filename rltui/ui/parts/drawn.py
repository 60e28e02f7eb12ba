"""Charts on the screen: the user's way of looking at them, their strokes as rows, and saving them as a figure."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from rltui import figures
from rltui.analysis.metrics import Panel, summary
from rltui.charts.canvas import Drawing
from rltui.charts.view import AXES, View
from rltui.model import Run
from rltui.ui.parts.context import Context
from rltui.ui.parts.subjects import Subject
from rltui.ui.text.looks import plural
from rltui.ui.text.rows import Row
from rltui.ui.theme import role_of

if TYPE_CHECKING:
    from rltui.charts.subplots import Estimates, Subplot


def chart_rows(drawing: Drawing) -> list[Row]:
    return [[(stroke.text, role_of(stroke)) for stroke in row] for row in drawing.rows]


def view_of(context: Context, metric: str, base: View) -> View:
    """`base` with the settings that hold on every page."""
    state = context.state
    return replace(
        base,
        smoothing=state.smoothing,
        trend=state.auto_smoothing,
        log=metric in state.log_scale,
        ignore_outliers=state.ignore_outliers,
        ascii=context.ascii,
        tint=context.tinted,
    )


def smoothing_note(context: Context, in_view: float) -> str:
    """How the charts on a page are smoothed. `in_view` is the most of their `Drawing.smoothing`."""
    return f"smoothing {context.state.smoothing:g}" if context.state.smoothing else "auto-smoothed" * bool(in_view)


def drawn(
    subject: Subject, panel: Panel, metric: str, view: View, width: int, height: int
) -> tuple[Drawing, list[Row]]:
    """A chart of a panel's member. A small one may come a frame late, so that a grid of them holds up no key."""

    def make() -> tuple[Drawing, list[Row]]:
        from rltui.charts.chart import draw

        one = subject.subplot(panel, metric, view)
        drawing = draw(one.lines, one.view, width, height, one.notes)
        return drawing, chart_rows(drawing)

    look = (subject.look(), view, width, height)
    data = subject.data(panel, metric) if view.x in AXES else subject.runs()
    waiting: tuple[Drawing, list[Row]] | None = (Drawing(()), []) if view.compact else None
    slot = type(subject).__name__, view.compact, metric
    return subject.context.frame_cache.get(slot, look, data, make, waiting, lambda: _outline(subject.runs(), metric))


def _outline(runs: Sequence[Run], metric: str) -> tuple[float, ...]:
    """What shows at a glance: how many lines end in a number, and their range to within an eighth or so."""
    figures = [summary(series) for run in runs if (series := run.metrics.get(metric or run.primary or ""))]
    sound = sum(math.isfinite(one.last) for one in figures)
    ends = [end for one in figures if not math.isnan(one.min) for end in (one.min, one.max)] or [0.0]
    low, high = min(ends), max(ends)
    unit = math.ldexp(1, math.frexp(high / 2 - low / 2)[1] - 2) or 1.0
    return sound, unit, low // unit, high // unit


def ask_for_figure(
    context: Context, charts: Callable[[], Sequence[Sequence[Subplot | Estimates]]], caption: Sequence[str] = ()
) -> None:
    """`charts` gives the figure's sections, as `save_figure` takes them."""
    if reason := figures.hindrance():
        context.say(reason, "warning")
        return
    with context.frame_cache.up_to_date():
        sections = [section for section in charts() if section]
    if sections:
        what = plural(sum(map(len, sections)), "chart")
        context.ask_to_save(
            "figure to", figures.SUFFIXES, what, lambda path: figures.save_figure(path, sections, caption)
        )
    else:
        context.say("There is no chart to save.")
