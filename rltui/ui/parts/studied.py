"""The study of the compared runs, as a subject whose panels are its tasks; and its ranking as rows."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

from rich.cells import cell_len

from rltui.analysis.compare.ranking import Terms
from rltui.analysis.expressions import series_of
from rltui.analysis.metrics import Panel
from rltui.analysis.shortening import short_names
from rltui.analysis.study.building import study
from rltui.analysis.study.results import Entrant, Overall, Study
from rltui.analysis.wording import number
from rltui.charts import subplots
from rltui.charts.subplots import Subplot
from rltui.charts.view import View
from rltui.memo import Memo
from rltui.model import Run, printable
from rltui.ui.looks import plural
from rltui.ui.parts.context import Context
from rltui.ui.parts.grouped import Grouped, place_span
from rltui.ui.rows import Row, Span, plain, shorten, table

OVERALL = {subplots.CURVE: subplots.curve_subplot, subplots.PROFILE: subplots.profile_subplot}
MOST_CHANCES = 8  # settings whose chances against each other get columns; the full report has the rest
_BAR = 24  # cells
_RIGHT = (0, 3, 4)  # the columns of the ranking that hold numbers


class Studied(Grouped):
    """Here a subject's `metric` is the chosen task, and `scored` is the metric that the study is of."""

    scored: str | None = None

    def study(self) -> Study:
        """While runs arrive, only the user's choices make it anew: that takes longer than a key may wait.

        A path that does not answer keeps the loading from ending, so any problem ends the wait too.
        """
        run_list, state = self.context.run_list, self.context.state
        arriving = run_list.loading and not run_list.update.snapshot.problems
        chosen = state.filter, (*state.selection,), (*state.group_keys,), state.iqm, state.common_step, self.scored
        memo = self.context.frame_cache.get("parts of the study", None, Memo[Any])

        def make() -> Study:
            runs, tasks = self.runs(), run_list.tasks
            by = self.keys([run for run in runs if run.name in tasks.of])
            terms = Terms(tasks, self.scored, by, self.statistic, None, run_list.baselines, state.common_step)
            return study(runs, run_list.states.__getitem__, terms, memo)

        states = None if arriving else {run: run_list.states[run] for run in self.runs()}
        return self.context.frame_cache.get("study", (chosen, states), make)

    def spans_tasks(self) -> bool:
        tasks = self.context.run_list.tasks.of
        return len({tasks[run.name] for run in self.runs() if run.name in tasks}) > 1

    def colours_of_runs(self) -> dict[str, int]:
        """By a run's key, the colour of its setting. Runs of one task are no study, and get none."""
        entrants = self.study().entrants if self.spans_tasks() else ()
        return {run.key: one.colour for one in entrants for run in one.group.runs}

    def look(self) -> Hashable:
        return super().look(), self.scored

    def title(self) -> str:
        found = self.study()
        return f"{plural(len(found.entrants), 'setting')} on {plural(len(found.tasks), 'task')} · {found.metric}"

    def every_panel(self) -> Sequence[Panel]:
        found = self.study()
        tasks = found.tasks if found.ranked else sorted(found.tasks, key=lambda task: -len(task.verdicts))
        titles = [*(OVERALL if found.ranked else ()), *(task.name for task in (*found.counted, *tasks))]
        return [Panel(title, title, None, None, None, (title,)) for title in dict.fromkeys(titles)]

    def unit_of(self, metric: str) -> str:
        task = next((task for task in self.study().tasks if task.name == metric), None)
        runs = [run for cell in task.cells.values() for run in cell.group.runs] if task else []
        found = (series_of(run, self.scored) for run in runs)
        return next((series.unit for series in found if series), metric)

    def view_on(self, metric: str) -> View:
        """The charts of all tasks together have axes of their own, whichever the tasks' charts have."""
        view = super().view_on(metric)
        return view.along(view.x) if metric != self.unit and OVERALL.keys() & {metric, self.unit} else view

    def data(self, panel: Panel, metric: str) -> Hashable:
        found = self.study()
        task = next((task for task in found.tasks if task.name == metric), None)
        if task is None:
            return found
        return tuple(
            (one.name, one.colour, *task.cells[one.name].group.runs) for one in found.entrants if one.name in task.cells
        )

    def subplot(self, panel: Panel, metric: str, view: View) -> Subplot:
        found = self.study()
        task = next((task for task in found.tasks if task.name == metric), None)
        if task is None:
            return OVERALL[metric](found, replace(view, x="step")) if metric in OVERALL else Subplot(metric, [], view)
        return self.with_own_baseline(subplots.task_subplot(found, task, view), task.metric or "", task.name)

    def remark(self, metric: str) -> str:
        """With no ranking above the charts, each names its own best setting."""
        found = self.study()
        task = next((task for task in found.tasks if task.name == metric and task.verdicts), None)
        if not task or found.ranked:
            return ""
        best = next(iter(task.verdicts))
        sign = f"best {subplots.symbol(found, best) or ''}".rstrip() + ": " if len(task.verdicts) > 1 else ""
        return sign + shorten(printable(best), self.context.size[0] // 5)

    def caption(self, metric: str) -> list[str]:
        return subplots.caption(self.study(), ["curve" if metric in OVERALL else "tasks"])

    def exported(self) -> tuple[Sequence[Run], list[str]]:
        runs = self.runs()
        return runs, [self.scored] if self.scored else list(dict.fromkeys(run.primary for run in runs if run.primary))


def letter(context: Context, found: Study, one: Entrant) -> Span:
    return subplots.symbol(found, one.name) or "━", f"run{one.colour % context.run_colours} bold"


def listed_first(found: Study) -> Sequence[Entrant]:
    """The settings for the ranking on screen. Where most are not ranked, they would bury those that are."""
    return found.ranked if 0 < 2 * len(found.ranked) < len(found.entrants) else found.entrants


def ranking_rows(context: Context, found: Study, width: int, most: int) -> list[Row]:
    """A header and the first settings, with as many of the columns as fit whole."""
    shown = listed_first(found)[:most]
    labels = short_names(tuple(one.name for one in shown), max(width // 4, 8))
    rivals = shown if 1 < len(listed_first(found)) <= min(MOST_CHANCES, most) else ()
    ends = [end for one in shown if one.overall for end in _ends(one.overall)]
    span = min([0.0, *ends]), max([1.0, *ends])

    def cells(place: int, one: Entrant) -> list[Span]:
        own = one.overall
        return [
            place_span(place, one.group.runs) if own else ("-", "muted"),
            letter(context, found, one),
            (labels[one.name], "bold" if one.verdict == "best" else ""),
            (str(own.n if own else 0), ""),
            (number(own.iqm), "bold") if own else ("not ranked", "muted"),
            (f"{number(own.low)} … {number(own.high)}" if own and own.low is not None else "", ""),
            (_bar(own, span) if own else "", letter(context, found, one)[1]),
            ("".join(_chance(one, other) for other in rivals), ""),
            (", ".join(one.notes), "warning"),
        ]

    scale = number(span[0]).ljust(_BAR - len(number(span[1]))) + number(span[1])
    signs = [letter(context, found, other)[0] for other in rivals]
    beats = "".join((sign if at else f"beats {sign}").rjust(7) for at, sign in enumerate(signs))
    header = [
        "#",
        "",
        "setting",
        "n",
        "norm. IQM" if width < 100 else "normalised IQM",
        "95% bootstrap",
        scale,
        beats,
        "",
    ]
    whole = [[(title, "muted") for title in header], *(cells(*pair) for pair in enumerate(shown, 1))]
    for dropped in ((), (6,), (6, 8), (6, 7, 8), (5, 6, 7, 8)):  # the bars, the notes, the chances, the interval
        rows = table([[cell for at, cell in enumerate(row) if at not in dropped] for row in whole], _RIGHT)
        if max(cell_len(plain(row).rstrip()) for row in rows) <= width:
            break
    return rows


def _ends(own: Overall) -> tuple[float, float]:
    return (own.iqm, own.iqm) if own.low is None or own.high is None else (own.low, own.high)


def _bar(own: Overall, span: tuple[float, float]) -> str:
    low, high, middle = (round((x - span[0]) / (span[1] - span[0]) * (_BAR - 1)) for x in (*_ends(own), own.iqm))
    return "".join("●" if at == middle else "━" if low <= at <= high else " " for at in range(_BAR))


def _chance(one: Entrant, other: Entrant) -> str:
    return f"{one.beats[other.name]:>7.0%}" if other.name in one.beats else f"{'·':>7}"
