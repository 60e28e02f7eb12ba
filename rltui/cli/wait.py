"""`rltui wait`: block until all runs and sweeps have ended, and say how in the exit status. `alert` shares this."""

from __future__ import annotations

import argparse
import math
import os
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from queue import Empty, SimpleQueue

from rltui.analysis.peers import assess_all
from rltui.analysis.report import Report, assess
from rltui.analysis.status.state import ENDED, LEAST_SILENCE
from rltui.analysis.sweeps import SLOW_START, sweeps_in, with_sweeps
from rltui.cli.common import checking, note, query_of, runs_in, whole_number
from rltui.live import Watcher
from rltui.present.sweeps import sweep_line
from rltui.runs.snapshot import Snapshot
from rltui.runs.trainings.relaunches import false_starts, replaced

CRASHED, STOPPED, TIMED_OUT = 1, 3, 124
_TICK = 1.0  # seconds; silence changes a status with no snapshot


class Following:
    def __init__(self) -> None:
        self.snapshots: SimpleQueue[Snapshot] = SimpleQueue()
        self.latest = Snapshot(loaded=0.0)

    def next(self, seconds: float) -> Snapshot:
        """The newest snapshot, after waiting this long at most for a change: silence changes a status too."""
        with suppress(Empty):
            self.latest = self.snapshots.get(timeout=seconds)
            while True:
                self.latest = self.snapshots.get_nowait()
        return self.latest


@contextmanager
def follow(args: argparse.Namespace, must_exist: bool) -> Iterator[Following]:
    """Entered once the first reading is done."""
    following = Following()
    with checking():
        watcher = Watcher(args.paths, args.settings.reading(args.total), following.snapshots.put, patient=True)
    watcher.start()
    try:
        while following.latest.loaded < 1:
            following.latest = following.snapshots.get()
        if must_exist:
            with checking():
                watcher.check_paths()
        yield following
    finally:
        watcher.stop()


def picker(text: str) -> Callable[[Report], bool]:
    query = query_of(text)
    return lambda report: query.matches(report.run, report.status.state)


def with_awaited_sweeps(reports: Iterable[Report], paths: Sequence[str], now: float) -> list[Report]:
    """Whoever names one run's own folder or file waits for that run, not for siblings that log elsewhere."""
    named, found = set(map(os.path.normpath, paths)), with_sweeps(reports, now, possible=True)
    if not all(os.path.normpath(report.run.path) in named and not report.run.turn for report in found):
        return found
    return [replace(report, sweep=None) if _went_elsewhere(report, len(found), now) else report for report in found]


def _went_elsewhere(report: Report, seen: int, now: float) -> bool:
    """A folder with one log in it is that run's path too, so only the sweep's going on without it tells."""
    known = report.run.sweep
    if known is None or (known.restarts and report.status.state == "crashed"):
        return False
    return known.started > seen if known.started else now - (report.run.active_at or 0) > SLOW_START


def exit_status(reports: Sequence[Report], now: float) -> int | None:
    """None while one of them or of their sweeps goes on. A launch that was replaced or pruned is no failure."""
    if not reports:
        note("the runs have gone")
        return STOPPED
    sweeps = sweeps_in(reports)
    if any(sweep.is_open(now) for sweep in sweeps):
        return None
    passed_over = replaced(report.run for report in reports)
    reports = [report for report in reports if report.run.key not in passed_over]
    states = {"finished" if report.was_pruned else report.status.state for report in reports}
    # A run that has reached its budget may still be saving its model.
    saving = any(r.status.state == "finished" and r.run.writer and r.run.writer.state != "exited" for r in reports)
    if saving or not states <= set(ENDED) or any(report.run.loading for report in reports):
        return None
    cut_short = [sweep_line(sweep, now) for sweep in sweeps if sweep.unstarted]
    note(*cut_short)
    if "crashed" in states:
        return CRASHED
    if shared := {report.run.shared_failure.reason for report in reports if report.run.shared_failure}:
        note(*(f"a process of several runs failed, and nothing tells in which: {reason}" for reason in sorted(shared)))
        return CRASHED
    return 0 if states == {"finished"} and not cut_short else STOPPED


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--timeout", type=_seconds, default=math.inf, metavar="SECONDS", help="give up with status 124")
    parser.add_argument("--until-found", action="store_true", help="also wait for the first run to appear")
    parser.add_argument(
        "--runs", type=whole_number, default=0, metavar="N", help="also wait until so many runs have appeared"
    )
    parser.set_defaults(hidden=True)
    parser.epilog = "exit status: 0 all finished, 1 one crashed, 3 one is stopped, ended or inactive, 124 timed out"


def _seconds(text: str) -> float:
    if not float(text) >= 0:
        raise argparse.ArgumentTypeError("must be zero or more")
    return float(text)


def run(args: argparse.Namespace) -> int:
    deadline, picks = time.monotonic() + args.timeout, picker(args.filter)
    until_found = args.until_found or args.runs > 0
    with follow(args, must_exist=not until_found) as following:
        while until_found and not any(picks(assess(one, time.time())) for one in following.latest.runs):
            if (left := deadline - time.monotonic()) <= 0:
                note("; ".join(["timed out with no run found", *following.latest.problems]))
                return TIMED_OUT
            following.next(min(left, _TICK))
        choice = _Choice(args, following.latest)
        reports: dict[str, Report] = {}
        said = 0  # how many runs there were when it last said what it waits for
        while True:
            now, left, runs = time.time(), deadline - time.monotonic(), following.latest.runs
            # Siblings never change a state, so they are asked only for the end that a timeout tells of.
            assessed = [assess(one, now) for one in runs] if left > 0 else assess_all(runs, now)
            everyone = with_awaited_sweeps(assessed, args.paths, now)
            reports = _told({report.run.key: report for report in choice.among(everyone)}, reports)
            awaited = [sweep_line(sweep, now) for sweep in sweeps_in(reports.values()) if sweep.is_open(now)]
            if (appeared := _count(reports.values())) < args.runs:
                awaited.append(f"{appeared} of {args.runs} runs have appeared")
            elif (status := exit_status(list(reports.values()), now)) is not None:
                return status
            going = sum(report.status.state not in ENDED for report in reports.values())
            if left <= 0:
                note("; ".join([f"timed out with {going} of {len(reports)} runs not ended", *awaited]))
                return TIMED_OUT
            # Once for each pause between runs that is long enough to look like a hang.
            last = max((report.run.active_at or 0.0 for report in reports.values()), default=0.0)
            if awaited and not going and now - last > LEAST_SILENCE and said != len(reports):
                said = len(reports)
                note(f"still waiting: {'; '.join(awaited)}")
            following.next(min(left, _TICK))


class _Choice:
    """The filter picks once: `status=running` would otherwise drop each run as it ends, and with it its verdict."""

    def __init__(self, args: argparse.Namespace, snapshot: Snapshot) -> None:
        self._args, self._query = args, query_of(args.filter)
        self._picked = {one.key for one in runs_in(snapshot, args)}
        self._at_start = {one.key for one in snapshot.runs}

    def among(self, reports: list[Report]) -> list[Report]:
        """Of the later runs, a relaunch of a picked one counts, and one that is waited for and fits the filter."""
        if not self._args.filter:
            return reports
        relaunches = replaced(report.run for report in reports)
        self._picked |= {relaunches[key].key for key in self._picked & relaunches.keys()} - self._at_start
        sweeps = sweeps_in(report for report in reports if report.run.key in self._picked)
        for report in reports:
            awaited = report.run.key not in self._at_start and (self._args.runs or report.sweep in sweeps)
            # It may have begun and ended between two looks.
            if awaited and any(self._query.matches(report.run, state) for state in (report.status.state, "running")):
                self._picked.add(report.run.key)
        return [report for report in reports if report.run.key in self._picked]


def _count(reports: Collection[Report]) -> int:
    return len(reports) - len(false_starts(report.run for report in reports))


def _told(reports: dict[str, Report], before: dict[str, Report]) -> dict[str, Report]:
    relaunches = replaced(report.run for report in reports.values())
    for key, report in reports.items():
        state = report.status.state
        if state in ENDED and (key not in before or before[key].status.state != state):
            hint = ""
            if key in relaunches:
                hint = f"; passed over, since {relaunches[key].name} replaced it"
            elif report.was_pruned:
                hint = "; no failure, since its sweep ended it"
            elif state not in ("finished", "crashed") and not report.run.total:
                hint = "; with --total, a run that reaches it counts as finished"
            note(f"{report.run.name} {state}: {report.status.evidence}{hint}")
    return reports
