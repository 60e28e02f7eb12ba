"""A run beside the other seeds of its setting: whether it lags, and where those that finished ended."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from rltui.analysis.findings import Finding, ordered
from rltui.analysis.findings.curve import mean
from rltui.analysis.findings.finding import finding
from rltui.analysis.findings.scaled import Scaled, scaled_of
from rltui.analysis.report import Report, examination_of
from rltui.analysis.scores import scores
from rltui.analysis.status.timeline import middle
from rltui.analysis.wording import amount, count, number
from rltui.model import Floats, Run

FEWEST_OTHERS = 2  # with one, either could be the odd one
FEWEST_POINTS = 20
BEHIND = 0.5  # of the others' gain
CLEAR = 4.0  # times their spread, and times the noise of a level
RECENT = 0.8  # seeds are compared over the last fifth of the steps


class Seeds:
    """Keeps the groups and what was said of them, so that a change to one run costs only its own group."""

    def __init__(self) -> None:
        self._grouped: list[tuple[str, object]] = []
        self._groups: list[list[int]] = []
        self._known: dict[tuple[int, ...], tuple[list[Report], list[Report]]] = {}

    def compare(self, reports: Sequence[Report]) -> list[Report]:
        """The same reports, with a `lagging` note and `seeds_ended` where they apply."""
        result, known = list(reports), {}
        if any(report.run.loading for report in reports):
            return result
        for places in self._group([report.run for report in reports]):
            members = [reports[place] for place in places]
            key = tuple(map(id, members))  # the entry holds the members, so their ids are not used again
            known[key] = self._known.get(key) or (members, _compared(members))
            for place, report in zip(places, known[key][1], strict=True):
                result[place] = report
        self._known = known
        return result

    def _group(self, runs: Sequence[Run]) -> list[list[int]]:
        settings: list[tuple[str, object]] = [(run.name, run.config) for run in runs]
        if settings != self._grouped:
            from rltui.analysis.compare.groups import group

            place = {run: index for index, run in enumerate(runs)}
            groups = group(runs) if len(runs) > 1 else []
            self._grouped = settings
            self._groups = [[place[run] for run in one.runs] for one in groups if len(one.runs) > 1]
        return self._groups


def with_seeds_of(report: Report, earlier: Report) -> Report:
    """A report with what an earlier one of its run said of the other seeds."""
    notes = [one for one in earlier.findings if one.kind == "lagging"]
    if not (notes or earlier.seeds_ended):
        return report
    return replace(report, findings=ordered([*report.findings, *notes]), seeds_ended=earlier.seeds_ended)


@np.errstate(all="ignore")
def _compared(members: list[Report]) -> list[Report]:
    alike: dict[tuple[str, str], list[Report]] = {}
    for report in members:
        if (name := report.run.primary) and name in report.run.metrics:
            alike.setdefault((name, report.run.metrics[name].unit), []).append(report)
    changed = {}
    for (name, _), reports in alike.items():
        ended, notes = _ended(reports), _lagging([report.run for report in reports], name)
        for report in reports:
            if note := notes.get(report.run):
                note = replace(note, message=f"{note.message}; {ended}" if ended else note.message)
                report = replace(report, findings=ordered([*report.findings, note]))
            if ended and report.status.state != "finished":
                report = replace(report, seeds_ended=ended)
            changed[report.run] = report
    return [changed.get(report.run, report) for report in members]


def _ended(reports: Sequence[Report]) -> str | None:
    results = (scores(report.run) for report in reports if report.status.state == "finished")
    finals = sorted(result.final for result in results if result and math.isfinite(result.final))
    if not finals:
        return None
    ends = " to ".join(dict.fromkeys(map(number, (finals[0], finals[-1]))))
    return f"{amount(len(finals), 'finished seeds')} ended at {ends}"


def _lagging(runs: Sequence[Run], name: str) -> dict[Run, Finding]:
    found = ((scaled_of(run, name), examination_of(run).course) for run in runs)
    judged = [(scaled, course) for scaled, course in found if scaled and course]
    if len(runs) <= FEWEST_OTHERS or sum(course.risen for _, course in judged) < FEWEST_OTHERS:
        return {}
    learned = [scaled for scaled, _ in judged]
    reach = np.array([scaled.step[-1] for scaled in learned])
    starts = np.array([scaled.value(course.start) for scaled, course in judged])
    errors = np.array([abs(scaled.best - scaled.worst) * course.error for scaled, course in judged])
    # One table of every seed's level along the steps serves all the comparisons.
    grid = np.linspace(0, reach.max(), 257)
    levels = np.array([_levels(scaled, grid) for scaled in learned])
    places, reaches = {id(scaled): place for place, scaled in enumerate(learned)}, np.sort(reach)

    @lru_cache(16)
    def standing_at(step: float) -> tuple[Floats, Floats, Floats]:
        """The steps that count; rows of each seed's level, start and error; those of the seeds this far, sorted."""
        window = (grid >= RECENT * step) & (grid <= step)
        level = np.ascontiguousarray(levels[:, window]).sum(axis=1) / np.count_nonzero(window)
        table = np.array([level, starts, errors])
        return grid[window], table, np.sort(table[:, reach >= step])

    notes = {}
    for run in runs:
        series, own = run.metrics[name], scaled_of(run, name)
        place = places.get(id(own))
        if len(series) < FEWEST_POINTS or len(learned) - (place is not None) < FEWEST_OTHERS:
            continue
        ahead = place is not None and reach[place] >= reaches[-FEWEST_OTHERS]
        step = min(series.step.item(-1), reaches.item(-FEWEST_OTHERS - ahead))
        steps, table, ranked = standing_at(step)
        # A seed that is far ahead of the others in steps may since have caught up.
        if not len(steps) or step < RECENT * series.step[-1]:
            continue
        usual, start, noise = _middles(ranked, table[:, place] if place is not None and reach[place] >= step else None)
        mine = mean(_levels(own, steps)) if own else series.value.item(-1)
        sign = -1 if run.lower_is_better else 1
        gain, lag = sign * (usual - start), sign * (usual - mine)
        if not (gain > CLEAR * noise and lag > BEHIND * gain):
            continue
        theirs = table[0, (reach >= step) & (np.arange(len(learned)) != place)]
        if lag > CLEAR * max(middle(np.abs(theirs - usual)), noise):
            where = f"{series.unit.removesuffix('s')} {count(step)}"
            text = f"{name} is {number(mine)} at {where}, where {len(theirs)} other seeds were near {number(usual)}"
            notes[run] = finding("lagging", name, step, text)
    return notes


def _middles(ranked: Floats, without: Floats | None) -> list[float]:
    """The lower median of each sorted row, with one of its values left out. No row is sorted again for each seed."""
    if without is None:
        return [row.item((len(row) - 1) // 2) for row in ranked]
    at = ranked.shape[1] // 2 - 1
    return [row.item(at + (own <= row.item(at))) for row, own in zip(ranked, without.tolist(), strict=True)]


def _levels(scaled: Scaled, steps: Floats) -> Floats:
    centres = np.maximum.accumulate(scaled.step)[scaled.width // 2 :][: len(scaled.smooth)]
    share = np.interp(steps, centres, scaled.smooth)
    return scaled.worst * (1 - share) + scaled.best * share
