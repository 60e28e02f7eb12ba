"""`rltui wait`: block until all runs have ended, and say how in the exit status. `alert` shares the following."""

from __future__ import annotations

import argparse
import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from queue import Empty, SimpleQueue

from rltui.analysis.report import Report, assess
from rltui.analysis.status.state import ENDED
from rltui.cli.common import checking, note, query_of, runs_in
from rltui.live import Watcher
from rltui.runs.snapshot import Snapshot
from rltui.runs.trainings.relaunches import replaced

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


def exit_status(reports: Sequence[Report]) -> int | None:
    """None while one of them has not ended. A launch that another of them has replaced does not count."""
    if not reports:
        note("the runs have gone")
        return STOPPED
    passed_over = replaced(report.run for report in reports)
    reports = [report for report in reports if report.run.key not in passed_over]
    states = {report.status.state for report in reports}
    # A run that has reached its budget may still be saving its model.
    saving = any(r.status.state == "finished" and r.run.writer and r.run.writer.state != "exited" for r in reports)
    if saving or not states <= set(ENDED) or any(report.run.loading for report in reports):
        return None
    return CRASHED if "crashed" in states else 0 if states == {"finished"} else STOPPED


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--timeout", type=_seconds, default=math.inf, metavar="SECONDS", help="give up with status 124")
    parser.add_argument("--until-found", action="store_true", help="also wait for the first run to appear")
    parser.set_defaults(hidden=True)
    parser.epilog = "exit status: 0 all finished, 1 one crashed, 3 one is stopped, ended or inactive, 124 timed out"


def _seconds(text: str) -> float:
    if not float(text) >= 0:
        raise argparse.ArgumentTypeError("must be zero or more")
    return float(text)


def run(args: argparse.Namespace) -> int:
    deadline, picks = time.monotonic() + args.timeout, picker(args.filter)
    with follow(args, must_exist=not args.until_found) as following:
        while args.until_found and not any(picks(assess(one, time.time())) for one in following.latest.runs):
            if (left := deadline - time.monotonic()) <= 0:
                note("; ".join(["timed out with no run found", *following.latest.problems]))
                return TIMED_OUT
            following.next(min(left, _TICK))
        # The filter picks once: `status=running` would otherwise drop each run as it ends, and with it its verdict.
        picked = {one.key for one in runs_in(following.latest, args)}
        at_start = {one.key for one in following.latest.runs}
        reports: dict[str, Report] = {}
        while True:
            if args.filter:  # a relaunch takes the place of the run that was picked
                relaunches = replaced(following.latest.runs)
                picked |= {relaunches[key].key for key in picked & relaunches.keys()} - at_start
            runs = [one for one in following.latest.runs if not args.filter or one.key in picked]
            reports = _told({one.key: assess(one, time.time()) for one in runs}, reports)
            if (status := exit_status(list(reports.values()))) is not None:
                return status
            if (left := deadline - time.monotonic()) <= 0:
                going = sum(report.status.state not in ENDED for report in reports.values())
                note(f"timed out with {going} of {len(reports)} runs not ended")
                return TIMED_OUT
            following.next(min(left, _TICK))


def _told(reports: dict[str, Report], before: dict[str, Report]) -> dict[str, Report]:
    relaunches = replaced(report.run for report in reports.values())
    for key, report in reports.items():
        state = report.status.state
        if state in ENDED and (key not in before or before[key].status.state != state):
            hint = ""
            if key in relaunches:
                hint = f"; passed over, since {relaunches[key].name} replaced it"
            elif state not in ("finished", "crashed") and not report.run.total:
                hint = "; with --total, a run that reaches it counts as finished"
            note(f"{report.run.name} {state}: {report.status.evidence}{hint}")
    return reports
