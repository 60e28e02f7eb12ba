"""Follow a folder with no file events, as on NFS. Prints stat calls and listings a second, and the longest delay."""

from __future__ import annotations

import os
import queue
import sys
import time
from pathlib import Path
from unittest import mock

from benchmarks.workloads import SIZES, LiveRun
from rltui.live import Watcher
from rltui.runs.snapshot import Options, Snapshot

SETTLE_SECONDS = 5
SAMPLE_SECONDS = 30


def main(folder: Path) -> None:
    live = LiveRun(folder / "live", SIZES["many"][1])
    snapshots: queue.Queue[Snapshot] = queue.Queue()
    os.environ["RLTUI_POLL"] = "1"
    watcher = Watcher([str(folder)], Options(), snapshots.put)
    watcher.start()
    while snapshots.get().loaded < 1:
        pass
    time.sleep(SETTLE_SECONDS)
    with mock.patch("os.stat", wraps=os.stat) as stat, mock.patch("os.scandir", wraps=os.scandir) as scandir:
        started, delays, points = time.monotonic(), [], SIZES["many"][1]
        while time.monotonic() < started + SAMPLE_SECONDS:
            live.append()
            written, points = time.monotonic(), points + 1
            while _points(snapshots.get(), "live") < points:
                pass
            delays.append(time.monotonic() - written)
            time.sleep(0.7)
        seconds = time.monotonic() - started
    watcher.stop()
    print(stat.call_count / seconds, scandir.call_count / seconds, max(delays))


def _points(snapshot: Snapshot, name: str) -> int:
    return max((len(series) for run in snapshot.runs if run.name == name for series in run.metrics.values()), default=0)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
