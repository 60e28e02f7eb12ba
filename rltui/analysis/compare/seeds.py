"""A run beside the other seeds of its setting: whether it lags, and where those that finished ended."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from rltui.analysis.compare.differences import differences
from rltui.analysis.compare.pooling import grounds, pools
from rltui.analysis.findings import Finding, ordered
from rltui.analysis.findings.course import Scaled, scaled_of
from rltui.analysis.findings.finding import finding
from rltui.analysis.metrics import scores
from rltui.analysis.reduce import mean, middle
from rltui.analysis.report import Report, examination_of
from rltui.analysis.runs import parted
from rltui.analysis.wording import amount, count, number
from rltui.memo import Memo
from rltui.model import Floats, Run

FEWEST_OTHERS = 2  # with one, either could be the odd one
FEWEST_POINTS = 20
BEHIND = 0.5  # of the others' gain
CLEAR = 4.0  # times their spread, and times the noise of a level
RECENT = 0.8  # seeds are compared over the last fifth of the steps


class Seeds:
    """Keeps the groups and what was said of them, so that a change to one run costs only its own group."""

    def __init__(self) -> None:
        self.groups: list[list[int]] = []  # of the last reports: the places of each setting's seeds
        self._groups = Memo[list[list[int]]]()
        self._compared = Memo[list[Report]]()

    def compare(self, reports: Sequence[Report]) -> list[Report]:
        """The same reports, with a `lagging` note and `seeds_ended` where they apply."""
        result, runs = list(reports), [report.run for report in reports]
        self.groups = self._groups.get((), list(map(grounds, runs)), partial(_places, runs))
        for places in self.groups:
            members = [reports[place] for place in places]
            compared = self._compared.get(members[0].run.name, members, partial(_compared, members))
            for place, report in zip(places, compared, strict=True):
                result[place] = report
        self._compared.next_round()
        return result


def _places(runs: Sequence[Run]) -> list[list[int]]:
    """Of the runs in each group of several seeds."""
    place = {run: index for index, run in enumerate(runs)}
    return [[place[run] for run in pool] for pool in pools(runs, differences(runs)) if len(pool) > 1]


def with_seeds_of(report: Report, earlier: Report) -> Report:
    """A report with what an earlier one of its run said of the other seeds."""
    notes = [one for one in earlier.findings if one.kind == "lagging"]
    if not (notes or earlier.seeds_ended):
        return report
    return replace(report, findings=ordered([*report.findings, *notes]), seeds_ended=earlier.seeds_ended)


@np.errstate(all="ignore")
def _compared(members: list[Report]) -> list[Report]:
    judged = (one for one in members if one.run.primary in one.run.metrics and not one.run.doubts)
    changed = {}
    for (name, _), reports in parted(judged, _headline).items():
        ended, notes = _ended(reports), _lagging([report.run for report in reports], name)
        for report in reports:
            if note := notes.get(report.run):
                note = replace(note, message=f"{note.message}; {ended}" if ended else note.message)
                report = replace(report, findings=ordered([*report.findings, note]))
            if ended and report.status.state != "finished":
                report = replace(report, seeds_ended=ended)
            changed[report.run] = report
    return [changed.get(report.run, report) for report in members]


def _headline(report: Report) -> tuple[str, str]:
    name = report.run.primary or ""
    return name, report.run.metrics[name].unit


def _ended(reports: Sequence[Report]) -> str | None:
    results = (scores(report.run) for report in reports if report.status.state == "finished")
    finals = sorted(result.final for result in results if result and math.isfinite(result.final))
    if not finals:
        return None
    ends = " to ".join(dict.fromkeys(map(number, (finals[0], finals[-1]))))
    return f"{amount(len(finals), 'finished seeds')} ended at {ends}"


def _lagging(runs: Sequence[Run], name: str) -> dict[Run, Finding]:
    found = ((run, scaled_of(run, name), examination_of(run).course) for run in runs)
    judged = {run: (scaled, course) for run, scaled, course in found if scaled and course}
    if len(runs) <= FEWEST_OTHERS or sum(course.risen for _, course in judged.values()) < FEWEST_OTHERS:
        return {}
    learned = [scaled for scaled, _ in judged.values()]
    reach = np.array([scaled.step[-1] for scaled in learned])
    starts = np.array([scaled.value(course.start) for scaled, course in judged.values()])
    errors = np.array([abs(scaled.best - scaled.worst) * course.error for scaled, course in judged.values()])
    # One table of every seed's level along the steps serves all the comparisons.
    grid = np.linspace(0, reach.max(), 257)
    levels = np.array([_levels(scaled, grid) for scaled in learned])
    places = {run: place for place, run in enumerate(judged)}
    notes = {}
    for run in runs:
        series, others = run.metrics[name], np.arange(len(judged)) != places.get(run, -1)
        if len(series) < FEWEST_POINTS or others.sum() < FEWEST_OTHERS:
            continue
        step = min(series.step.item(-1), np.sort(reach[others]).item(-FEWEST_OTHERS))
        window = (grid >= RECENT * step) & (grid <= step)
        # A seed that is far ahead of the others in steps may since have caught up.
        if not window.any() or step < RECENT * series.step[-1]:
            continue
        others &= reach >= step
        theirs = levels[:, window].mean(axis=1)[others]
        usual, start, noise = middle(theirs), middle(starts[others]), middle(errors[others])
        mine = mean(levels[places[run], window]) if run in judged else series.value.item(-1)
        sign = -1 if run.lower_is_better else 1
        gain, lag = sign * (usual - start), sign * (usual - mine)
        if gain > CLEAR * noise and lag > BEHIND * gain and lag > CLEAR * max(middle(np.abs(theirs - usual)), noise):
            where = f"{series.unit.removesuffix('s')} {count(step)}"
            text = f"{name} is {number(mine)} at {where}, where {len(theirs)} other seeds were near {number(usual)}"
            notes[run] = finding("lagging", name, step, text)
    return notes


def _levels(scaled: Scaled, steps: Floats) -> Floats:
    centres = np.maximum.accumulate(scaled.step)[scaled.width // 2 :][: len(scaled.smooth)]
    share = np.interp(steps, centres, scaled.smooth)
    return scaled.worst * (1 - share) + scaled.best * share
