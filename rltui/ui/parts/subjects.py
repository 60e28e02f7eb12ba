"""What grids and charts are about: the metrics of one run, of several, or of groups of seeds."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Hashable, Sequence
from itertools import islice
from typing import TYPE_CHECKING

from rltui.analysis.compare import names
from rltui.analysis.expressions import series_of, with_metrics
from rltui.analysis.findings.checkpoints import best_checkpoint
from rltui.analysis.metrics import Panel, panels, scores
from rltui.analysis.wording import number
from rltui.charts.lines import Line, overlay, run_line, together
from rltui.charts.view import View
from rltui.model import Run
from rltui.model.expression import is_expression
from rltui.ui.looks import plural
from rltui.ui.parts.baseline import with_baseline
from rltui.ui.parts.context import Context

if TYPE_CHECKING:
    from rltui.charts.subplots import Subplot

HEADLINE = Panel("headline", "", None, None, None, ("",))  # each run's own, where they differ
MOST_UNCHOSEN = 20  # lines, when the user has selected none: more cannot be told apart


class Subject:
    """A list of panels, of which one is chosen. The choice is kept by name, so no update moves it."""

    def __init__(self, context: Context, metric: str | None = None) -> None:
        self.context = context
        self.metric = metric  # any member of a family
        self.search = ""
        self.selected: list[str] = []  # metrics, to be drawn together
        self.view = View()  # the x axis, cursor and zoom of all its panels
        self.unit = ""  # what the steps of that cursor and zoom count

    def runs(self) -> Sequence[Run]:
        raise NotImplementedError

    def title(self) -> str:
        raise NotImplementedError

    def every_panel(self) -> Sequence[Panel]:
        raise NotImplementedError

    def lines(self, panel: Panel, metric: str) -> tuple[list[Line], list[str]]:
        """The lines of a panel's member, and the notes to go under them."""
        raise NotImplementedError

    def computed(self, run: Run) -> Run:
        """With the pinned expressions, and that of the x axis, among its metrics."""
        texts = [text for text in (*self.context.state.pins, self.view.x) if is_expression(text)]
        if not texts:
            return run
        return self.context.frame_cache.get(("computed", run.key), (run, texts), lambda: with_metrics(run, *texts))

    def expression_panels(self) -> list[Panel]:
        """Each is a panel by itself: `max({reward})` is no member of the family of `reward`."""
        typed = filter(is_expression, self.context.state.pins)
        known = [text for text in typed if any(series_of(run, text) for run in self.runs())]
        return [Panel(text, text, None, None, None, (text,)) for text in known]

    def unit_of(self, metric: str) -> str:
        """What a panel's steps count. A panel that is no metric, such as a task, has steps of its own."""
        found = (series_of(run, metric) for run in self.runs())
        return next((series.unit for series in found if series is not None), metric)

    def view_on(self, metric: str) -> View:
        """Step 100 is not episode 100, so a cursor and a zoom hold only for the panels that count alike."""
        view = self.view
        if view.x == "step" and view.narrowed and self.unit_of(metric) != self.unit:
            return view.along("step")
        return view

    def set_view(self, view: View) -> None:
        """As seen on the chosen panel."""
        chosen = self.chosen()
        self.view, self.unit = view, self.unit_of(chosen[1]) if chosen else ""

    def subplot(self, panel: Panel, metric: str, view: View) -> Subplot:
        """What the screen and a figure both draw."""
        from rltui.charts.subplots import Subplot

        lines, notes = self.lines(panel, metric)
        return with_baseline(self.context, Subplot(metric or panel.title, lines, view, notes), self.metrics_on(metric))

    def metrics_on(self, metric: str) -> list[str]:
        """The metric that a chart shows, or one for each of its lines."""
        return [metric]

    def caption(self, metric: str) -> list[str]:
        """What a figure has to say besides its charts' notes."""
        return []

    def remark(self, metric: str) -> str:
        """A few words for the lower edge of a panel."""
        return ""

    def look(self) -> Hashable:
        """What the user has chosen that `lines` depends on."""
        return tuple(run.key for run in self.runs())

    def data(self, panel: Panel, metric: str) -> Hashable:
        """Changes when a panel's lines would."""
        return tuple(series_of(run, metric) for run in self.runs())

    def panels(self) -> list[Panel]:
        """Those that match the search, the pinned ones first."""
        pins = {name: place for place, name in enumerate(self.context.state.pins)}
        found = [one for one in self.every_panel() if not self.search or any(map(self._finds, one.members))]
        return sorted(found, key=lambda one: pins.get(one.metric, len(pins)))

    def _finds(self, name: str) -> bool:
        return finds(self.search, name)

    def place(self, found: Sequence[Panel]) -> int:
        return next((index for index, one in enumerate(found) if self.metric in one.members), 0)

    def shown(self, panel: Panel) -> str:
        """The member of a family that is in view: the chosen one, or else the first that matches the search."""
        if self.metric is not None and self.metric in panel.members:
            return self.metric
        return next(filter(self._finds, panel.members), panel.metric)

    def chosen(self) -> tuple[Panel, str] | None:
        found = self.panels()
        return (panel := found[self.place(found)], self.shown(panel)) if found else None

    def move(self, by: int) -> None:
        if found := self.panels():
            self.metric = self.shown(found[max(0, min(self.place(found) + by, len(found) - 1))])


def shared_headline(runs: Sequence[Run]) -> str:
    """Its name as a panel has it, which is empty where the runs' headlines differ."""
    names = {run.primary for run in runs if run.primary}
    return names.pop() if len(names) == 1 else ""


def scored_by(metric: str | None, runs: Sequence[Run]) -> str | None:
    """What to rank by; None for the headline. A page opens on that, and naming it would overrule doubts about it."""
    return None if metric in ("", shared_headline(runs)) else metric


def finds(search: str, text: str) -> bool:
    """Whether a text has every word of a search and none of those that start with `-`. `a,b` is either; `*` is any."""
    text = text.lower()

    def has(word: str) -> bool:
        return any(all(part in text for part in choice.split("*")) for choice in word.split(",") if choice)

    words = [word for word in search.lower().split() if word.strip("-,")]
    return all(not has(word[1:]) if word[0] == "-" else has(word) for word in words)


class OneRun(Subject):
    """The current run, whichever that is."""

    def runs(self) -> Sequence[Run]:
        return [self.computed(self.context.run_list.reports[self.context.run_list.current].run)]

    def title(self) -> str:
        return self.context.run_list.labels[self.runs()[0].name]

    def every_panel(self) -> Sequence[Panel]:
        run = self.context.run_list.reports[self.context.run_list.current].run
        logged = self.context.frame_cache.get("panels", run, lambda: panels(run))
        return [*logged, *(one for one in self.expression_panels() if one.metric not in run.metrics)]

    def remark(self, metric: str) -> str:
        """The axis of a smoothed curve does not tell the headline's best value."""
        [run] = self.runs()
        found = scores(run) if metric == run.primary else None
        return f"best {number(found.best)}" if found and math.isfinite(found.best) else ""

    def data(self, panel: Panel, metric: str) -> Hashable:
        report = self.context.run_list.reports[self.context.run_list.current]
        marks = tuple((finding.kind, finding.step) for finding in report.findings)
        best = best_checkpoint(report.run)
        return (
            marks,
            report.run.checkpoints,
            best and best.checkpoint,
            *(self.runs()[0].metrics.get(name) for name in panel.members),
        )

    def lines(self, panel: Panel, metric: str) -> tuple[list[Line], list[str]]:
        report = self.context.run_list.reports[self.context.run_list.current]
        return [run_line(self.runs()[0], panel if metric == panel.metric else metric, report.findings)], []


class Together(OneRun):
    """Several metrics of the current run on one chart; or on one for each thing that their steps count."""

    def __init__(self, context: Context, metrics: Sequence[str]) -> None:
        super().__init__(context)
        self.selected = list(metrics)

    def _charts(self) -> dict[str, list[Line]]:
        [run], x = self.runs(), self.view.x
        present = [name for name in self.selected if name in run.metrics]
        return self.context.frame_cache.get("together", (run, present, x), lambda: together(run, present, x))

    def every_panel(self) -> Sequence[Panel]:
        return [Panel(title, title, None, None, None, (title,)) for title in self._charts()]

    def metrics_on(self, metric: str) -> list[str]:
        names = {self.runs()[0].metrics.get(name): name for name in self.selected}
        return [names[line.series] for line in self._charts()[metric]]

    def unit_of(self, metric: str) -> str:
        return self._charts()[metric][0].series.unit

    def data(self, panel: Panel, metric: str) -> Hashable:
        return tuple((line.series, line.marks) for line in self._charts()[metric])

    def lines(self, panel: Panel, metric: str) -> tuple[list[Line], list[str]]:
        charts = self._charts()
        others = [f"On another chart, as the steps count something else: {one}." for one in charts if one != metric]
        lacking = [f"The run has no {name}." for name in self.selected if name not in self.runs()[0].metrics]
        return charts[metric], others + lacking


class ManyRuns(Subject):
    """The selected runs, or else those that match the filter: of too many, the first that have a curve."""

    def runs(self) -> Sequence[Run]:
        runs = self.context.run_list.compared()
        if len(runs) > MOST_UNCHOSEN and not self.context.run_list.selected():
            curves = (run for run in runs if len(series_of(run, None) or ()) > 1)
            runs = list(islice(curves, MOST_UNCHOSEN)) or runs[:MOST_UNCHOSEN]
        return list(map(self.computed, runs))

    def title(self) -> str:
        shown, matching = len(self.runs()), len(self.context.run_list.compared())
        return plural(shown, "run") if shown == matching else f"{shown} of {matching} runs"

    def every_panel(self) -> Sequence[Panel]:
        runs, typed = self.runs(), self.expression_panels()

        def union() -> list[Panel]:
            reports = self.context.run_list.reports
            alike = {(run.primary, *run.metrics): reports[run.key].run for run in runs}.values()
            members = {one.metric: one.members for run in alike for one in (*typed, *panels(run))}
            shared = Counter(name for run in runs for name in run.metrics)
            order = sorted(members, key=lambda name: (name != runs[0].primary, -shared[name]))
            found = [Panel(name, name, None, None, None, members[name]) for name in order]
            return [HEADLINE, *found] if len({run.primary for run in runs if run.primary}) > 1 else found

        inputs = self.look(), typed, [len(run.metrics) for run in runs]
        return self.context.frame_cache.get("all panels", inputs, union)

    def lines(self, panel: Panel, metric: str) -> tuple[list[Line], list[str]]:
        return overlay(self.runs(), metric or None, self.colours(), self.labels(), self.context.run_list.tasks)

    def colours(self) -> list[int]:
        return self.context.run_list.colours(self.runs(), self.context.run_colours)

    def labels(self) -> list[str]:
        runs = self.runs()
        return self.context.frame_cache.get(
            "labels", (self.look(), [run.config for run in runs]), lambda: names.labels(runs)
        )
