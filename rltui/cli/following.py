"""What `wait` and `alert` share: a stream of snapshots, and the exit status once all runs have ended."""

from __future__ import annotations

import argparse
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from queue import Empty, SimpleQueue

from rltui.analysis.query import parse
from rltui.analysis.report import Report
from rltui.cli.common import Failure, note, wrong_paths
from rltui.live import Watcher
from rltui.runs.snapshot import Snapshot

CRASHED, STOPPED = 1, 3
ENDED = ("finished", "crashed", "stopped", "ended", "inactive")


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
    with wrong_paths():
        watcher = Watcher(args.paths, args.settings.reading(args.total), following.snapshots.put, patient=True)
    watcher.start()
    try:
        while following.latest.loaded < 1:
            following.latest = following.snapshots.get()
        if must_exist:
            with wrong_paths():
                watcher.check_paths()
        yield following
    finally:
        watcher.stop()


def picker(text: str) -> Callable[[Report], bool]:
    query = parse(text)
    if query.error:
        raise Failure(f"--filter: {query.error}")
    return lambda report: query.matches(report.run, report.status.state)


def exit_status(reports: Sequence[Report]) -> int | None:
    """None while one of them has not ended."""
    if not reports:
        note("the runs have gone")
        return STOPPED
    states = {report.status.state for report in reports}
    # A run that has reached its budget may still be saving its model.
    saving = any(r.status.state == "finished" and r.run.writer and r.run.writer.state != "exited" for r in reports)
    if saving or not states <= set(ENDED) or any(report.run.loading for report in reports):
        return None
    return CRASHED if "crashed" in states else 0 if states == {"finished"} else STOPPED
