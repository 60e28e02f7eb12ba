"""Charts on the screen: the user's way of looking at them, their strokes as rows, and saving them as a figure."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from rltui import figures
from rltui.analysis.metrics import Panel
from rltui.charts.canvas import Drawing
from rltui.charts.view import AXES, View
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

    cache, slot = subject.context.frame_cache, (type(subject).__name__, view.compact, metric)
    data = subject.data(panel, metric) if view.x in AXES else subject.runs()
    inputs = subject.look(), view, width, height, data
    if view.compact:
        return cache.get_in_time(slot, inputs, make, (Drawing(()), []))
    return cache.get(slot, inputs, make)


def ask_for_figure(
    context: Context, charts: Sequence[Sequence[Subplot | Estimates]], caption: Sequence[str] = ()
) -> None:
    """`charts` are the figure's sections, as `save_figure` takes them."""
    if reason := figures.hindrance():
        context.say(reason, "warning")
        return
    sections = [section for section in charts if section]
    if sections:
        what = plural(sum(map(len, sections)), "chart")
        context.ask_to_save(
            "figure to", figures.SUFFIXES, what, lambda path: figures.save_figure(path, sections, caption)
        )
    else:
        context.say("There is no chart to save.")
