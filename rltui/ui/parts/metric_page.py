"""What the pages that draw metrics share: a subject, and the user's way of looking at it."""

from __future__ import annotations

from collections.abc import Sequence

from rltui.analysis.expressions import series_of
from rltui.analysis.metrics import Panel
from rltui.charts.canvas import Drawing
from rltui.charts.view import AXES, View
from rltui.model import Run, printable
from rltui.model.expression import is_expression
from rltui.present.glossary import explain
from rltui.ui.data.state import toggle
from rltui.ui.looks import plural
from rltui.ui.parts.context import Context
from rltui.ui.parts.correcting import Target, make_headline
from rltui.ui.parts.expression_prompt import ExpressionPrompt
from rltui.ui.parts.page import Page
from rltui.ui.parts.panels import drawn, smoothing_note, view_of
from rltui.ui.parts.subjects import OneRun, Subject
from rltui.ui.rows import Row, fill, wrap

PAN = 0.25  # of what is in view
ONE_LINE_FROM = 130  # columns in which an explanation needs no second row


def explanation_height(width: int, height: int) -> int:
    return 0 if height < 14 else 1 if width >= ONE_LINE_FROM or height < 20 else 2


def pin_expression(context: Context, text: str) -> None:
    """An expression with no name is a panel for as long as it is pinned."""
    pins = context.state.pins
    if is_expression(text) and text not in pins and not any(text in run.metrics for run in context.run_list.runs):
        pins.append(text)


class MetricPage(Page):
    def __init__(self, context: Context, subject: Subject) -> None:
        super().__init__(context)
        self.subject = subject
        self.of_a_run = isinstance(subject, OneRun)
        self.smoothing_in_view = 0.0  # of the chosen chart, as in `Drawing`
        self._drawing = Drawing(())  # of the chosen chart

    @property
    def _view(self) -> View:
        chosen = self.subject.chosen() if self.subject.view != View() else None
        return self.subject.view_on(chosen[1]) if chosen else self.subject.view

    @_view.setter
    def _view(self, view: View) -> None:
        self.subject.set_view(view)

    def chart(self, panel: Panel, metric: str, base: View, width: int, height: int) -> tuple[Drawing, list[Row]]:
        drawing, rows = drawn(self.subject, panel, metric, view_of(self.context, metric, base), width, height)
        self.smoothing_in_view = drawing.smoothing
        return drawing, rows

    def settings(self, metric: str) -> list[str]:
        """The ways in which the picture differs from the plain values."""
        return [
            smoothing_note(self.context, self.smoothing_in_view),
            "log y" if metric in self.state.log_scale else "",
            "outliers ignored" if self.state.ignore_outliers else "",
        ]

    def settings_changed(self) -> None:
        """For a page on which the change would not show."""

    def explanation(self, metric: str, width: int, height: int) -> list[Row]:
        """What a well-known metric means, or how one is computed, in exactly so many rows."""
        told = explain(metric) or ""
        if written := self._definition(metric):
            removal = f", {self.key('pin')} removes it" if written in self.state.pins else ""
            told = f"{printable(written)} · {self.key('expression')} edits it{removal}"
        lines = wrap(told, width - 2)
        lines = [*lines[: height - 1], " ".join(lines[height - 1 :])][:height]
        return fill([[(f" {line}", "muted")] for line in lines], height)

    def metric_in_view(self) -> str | None:
        chosen = self.subject.chosen()
        return chosen[1] if chosen and not (self.of_a_run and chosen[1] == self.run.primary) else None

    def copied(self) -> str | None:
        chosen = self.subject.chosen()
        values = {
            run.name: repr(float(series.value[-1]))
            for run in self.subject.runs()
            if chosen and (series := series_of(run, chosen[1]))
        }
        lines = values.values() if self.of_a_run else (f"{value}  {name}" for name, value in values.items())
        return "\n".join(lines) or None

    def exported(self) -> tuple[Sequence[Run], Sequence[str]]:
        found = self.subject.panels() if self.subject.search else ()
        return self.subject.runs(), [name for panel in found for name in panel.members]

    def set_search(self, text: str) -> None:
        self.search = self.subject.search = text

    def do_filter(self) -> None:
        subject = self.subject
        self.ask_search("metrics", lambda: f"{len(subject.panels())} of {plural(len(subject.every_panel()), 'panel')}")

    def do_pin(self) -> None:
        if chosen := self.subject.chosen():
            toggle(self.state.pins, chosen[0].metric)
            self.subject.metric = chosen[1]

    def do_headline(self) -> None:
        if chosen := self.subject.chosen():
            make_headline(self.context, Target.of(self.run), chosen[1])

    def do_metric(self) -> None:
        if chosen := self.subject.chosen():
            members = chosen[0].members
            self.subject.metric = members[(members.index(chosen[1]) + 1) % len(members)]
            if len(members) == 1:
                self.context.say("This metric has no Std, Min or Max beside it.")

    def move_cursor(self, stops: int) -> None:
        self._view = self._view.move_cursor(self._drawing, stops)

    def do_pan_left(self) -> None:
        self._view = self._view.pan(self._drawing, -PAN)

    def do_pan_right(self) -> None:
        self._view = self._view.pan(self._drawing, PAN)

    def do_zoom_reset(self) -> None:
        self._view = self._view.along(self._view.x)

    def do_x_axis(self) -> None:
        def along(axis: str) -> None:
            self._view = self._view.along(axis)

        words = dict(zip(AXES, ("as at first", "time since the start", "time of day"), strict=True))
        self.context.ask(ExpressionPrompt(self.context, "x axis", self.subject.runs(), along, words=words))

    def do_expression(self) -> None:
        chosen, pins = self.subject.chosen(), self.state.pins
        before = chosen[1] if chosen else ""

        def show(text: str) -> None:
            if prompt.editing and before in pins and is_expression(before):
                pins.remove(before)
            pin_expression(self.context, text)
            self.set_search("")
            self.subject.metric = text

        prompt = ExpressionPrompt(self.context, "show", self.subject.runs(), show, editable=self._definition(before))
        self.context.ask(prompt)

    def _definition(self, metric: str) -> str:
        """What to type for a metric that is computed; nothing for one that is logged."""
        for run in self.subject.runs():
            if metric in run.metrics:
                text = run.derived[metric][0] if metric in run.derived else ""
                return f"{metric} = {text}" if text not in ("", metric) else text
        return metric if metric in self.state.pins and is_expression(metric) else ""

    def do_smooth_more(self) -> None:
        self._smooth(View(self.state.smoothing or self.smoothing_in_view).smoother(1).smoothing)

    def do_smooth_less(self) -> None:
        self._smooth(View(self.state.smoothing or self.smoothing_in_view).smoother(-1).smoothing)

    def do_smooth_auto(self) -> None:
        self._smooth(0.0, automatic=bool(self.state.smoothing) or not self.state.auto_smoothing)
        self.context.say("Noisy curves are smoothed." if self.state.auto_smoothing else "Curves are not smoothed.")

    def _smooth(self, weight: float, automatic: bool = False) -> None:
        self.state.smoothing, self.state.auto_smoothing, self.smoothing_in_view = weight, automatic, weight
        self.settings_changed()

    def do_log_scale(self) -> None:
        if chosen := self.subject.chosen():
            toggle(self.state.log_scale, chosen[1])
            self.settings_changed()

    def do_outliers(self) -> None:
        self.state.ignore_outliers = not self.state.ignore_outliers
        self.settings_changed()
