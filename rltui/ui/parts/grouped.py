"""What the pages about groups of seeds share: the user's choices, and the actions that change them."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from functools import partial

from rltui.analysis.compare.code import CODE, changed_files
from rltui.analysis.compare.differences import differences
from rltui.analysis.compare.statistics import Statistic
from rltui.analysis.report import warning_kinds
from rltui.analysis.wording import config_text
from rltui.charts.subplots import Subplot
from rltui.charts.view import View
from rltui.model import Run
from rltui.ui.data.state import toggle
from rltui.ui.looks import plural
from rltui.ui.parts.baseline import baseline_of, with_baseline
from rltui.ui.parts.dialogs import Choice, Picker
from rltui.ui.parts.page import Page
from rltui.ui.parts.subjects import ManyRuns
from rltui.ui.rows import Span

AXES = {"step": "", "elapsed": "time since the start"}


def place_span(place: int | None, runs: Sequence[Run]) -> Span:
    """A place in a ranking. As in the diff, `!` marks a score that may mislead, also where the notes do not fit."""
    if place is None:
        return "-", "muted"
    return (f"{place}!", "warning bold") if any(map(warning_kinds, runs)) else (str(place), "muted")


def differing_keys(runs: Sequence[Run]) -> dict[str, str]:
    """What runs can be grouped or coloured by, each with its number of values: config keys, and files of code."""
    counts = {}
    for one in differences(runs):
        values = len(set(map(config_text, one.values.values())))
        if one.key.startswith(CODE):
            counts[one.key] = plural(values, "version")
        elif any(one.key in run.config for run in runs):
            counts[one.key] = plural(values, "value")
    return counts


class Grouped(ManyRuns):
    def runs(self) -> Sequence[Run]:
        return self.context.run_list.compared()

    @property
    def statistic(self) -> Statistic:
        return "iqm" if self.context.state.iqm else "mean"

    def keys(self, runs: Sequence[Run] | None = None) -> list[str]:
        """The chosen keys that some run has: the rest were chosen for other runs."""
        runs = self.runs() if runs is None else runs
        chosen = self.context.state.group_keys
        files = dict(changed_files(runs)) if any(key.startswith(CODE) for key in chosen) else {}
        return [
            key
            for key in chosen
            if key in files or any(key in run.config or (key == "tag" and run.tags) for run in runs)
        ]

    def view_on(self, metric: str) -> View:
        """Seeds cannot be averaged along the time of day or a metric. Such an axis waits for the other views."""
        view = super().view_on(metric)
        return view if view.x in AXES else view.along("step")

    def with_own_baseline(self, chart: Subplot, metric: str, task: str | None) -> Subplot:
        """The scores of a baseline that ran on another task mean nothing here."""
        baseline = baseline_of(self.context)
        if baseline and task and self.context.run_list.tasks.of.get(baseline.name) != task:
            return chart
        return with_baseline(self.context, chart, [metric])

    def look(self) -> Hashable:
        return super().look(), tuple(self.keys()), self.statistic, self.context.state.common_step


class GroupActions(Page):
    subject: Grouped

    def do_centre(self) -> None:
        self.state.iqm = not self.state.iqm

    def do_common_step(self) -> None:
        self.state.common_step = not self.state.common_step

    def do_group_by(self) -> None:
        chosen, runs = self.state.group_keys, self.run_list.compared()
        counts = differing_keys(runs)
        if any(run.tags for run in runs):
            counts = {"tag": "your tags", **counts}
        choices = [
            Choice(key, counts.get(key, ""), partial(toggle, chosen, key), partial(chosen.__contains__, key))
            for key in dict.fromkeys([*self.subject.keys(), *counts])
        ]
        self.context.ask(Picker("Group by", [Choice("all but the seed", "as at first", chosen.clear), *choices]))

    def do_x_axis(self) -> None:
        view = self.subject.view
        choices = [Choice(axis, note, partial(self.subject.set_view, view.along(axis))) for axis, note in AXES.items()]
        self.context.ask(Picker("The x axis", choices, int(view.x == "elapsed")))
