"""The one way in which a run's report gets what depends on other runs."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import partial

from rltui.analysis.compare.seeds import Seeds, with_seeds_of
from rltui.analysis.compare.standing import standings
from rltui.analysis.compare.tasks import Tasks, find_tasks
from rltui.analysis.report import Report, Standing, assess
from rltui.analysis.runs import parted
from rltui.analysis.status.siblings import Lender, lender_of, with_siblings
from rltui.analysis.status.state import ENDED
from rltui.analysis.sweeps import with_sweeps
from rltui.memo import Memo
from rltui.model import Run


class Peers:
    """Keeps what it worked out, so that a change to one run costs only that run's group."""

    def __init__(self) -> None:
        self._seeds = Seeds()
        self._tasks, self._standings, self._reports = Memo[Tasks](), Memo[dict[Run, Standing]](), Memo[Report]()

    def compare(self, reports: Sequence[Report]) -> list[Report]:
        """All that changes only when a run does. `with_sweeps` comes after it, since time alone can end a sweep."""
        if len(reports) < 2 or any(report.run.loading for report in reports):
            return list(reports)
        reports = self._seeds.compare(reports)
        seeds = _lenders([[reports[place] for place in places] for places in self._seeds.groups])
        sweeps = parted((one for one in reports if one.run.sweep), lambda one: one.run.sweep and one.run.sweep.key)
        others = _lenders(list(sweeps.values()))
        placed: dict[Run, Standing] = {}
        for key, members in sweeps.items():
            placed |= self._standings.get(key, members, partial(self._standings_of, key, members))
        for place, report in enumerate(reports):
            run = report.run
            inputs = report, seeds.get(run, []), others.get(run, []), placed.get(run)
            if any(inputs[1:]):
                reports[place] = self._reports.get(run.name, inputs, partial(_helped, *inputs))
        for memo in (self._standings, self._reports):
            memo.next_round()
        return reports

    def _standings_of(self, key: Hashable, members: Sequence[Report]) -> dict[Run, Standing]:
        runs = [report.run for report in members]
        if not (any(map(_is_live, members)) or any(run.sweep and run.sweep.active for run in runs)):
            return {}
        tasks = self._tasks.get(key, [(run.name, run.title, run.config) for run in runs], partial(find_tasks, runs))
        return dict(standings(members, tasks))


def _is_live(report: Report) -> bool:
    return report.status.state not in ENDED


def _lenders(groups: Sequence[Sequence[Report]]) -> dict[Run, list[Lender]]:
    """For each live run, those of its group that came to their end with no sign of being cut short."""
    found: dict[Run, list[Lender]] = {}
    for group in groups:
        if live := [report.run for report in group if _is_live(report)]:
            ended = [one.run for one in group if one.status.state in ("finished", "ended") and not one.was_pruned]
            ended.sort(key=lambda run: run.active_at or 0.0)
            lenders = list(filter(None, map(lender_of, ended)))
            found |= dict.fromkeys(live, lenders)
    return found


def _helped(report: Report, seeds: list[Lender], others: list[Lender], placed: Standing | None) -> Report:
    """Its status still counts down by its own estimate, until `as_of` is called."""
    progress = with_siblings(report.run, report.progress, seeds, others) if seeds or others else report.progress
    return replace(report, progress=progress, placed=placed)


def assess_all(runs: Sequence[Run], now: float) -> list[Report]:
    """Whole reports, for a caller that asks once."""
    reports = Peers().compare([assess(run, now) for run in runs])
    return with_sweeps((as_of(report, now) if _is_live(report) else report for report in reports), now)


def as_of(report: Report, now: float) -> Report:
    """The report at a later time, with what it had from other runs."""
    helped = report.progress if report.progress.lent_by or report.progress.shaped_by else None
    fresh = with_seeds_of(assess(report.run, now, report.sweep, helped), report)
    return replace(fresh, placed=report.placed) if report.placed else fresh
