"""What `rltui runs/*` costs beside `rltui runs`."""

from __future__ import annotations

import contextlib
import os
import shutil
import statistics
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks.bench import RLTUI, Bench
from benchmarks.live import SAME, idle_cost
from benchmarks.loading import CHART, PATIENCE
from benchmarks.table import Result, at_most, ratio
from benchmarks.terminal import Terminal, terminal

RUNS = 150
MANY, PARENT = f"`rltui runs/*`, {RUNS} paths", "`rltui runs`"


def following(bench: Bench) -> Iterator[Result]:
    with bench.home() as (home, _):
        runs = sorted(bench.workload("many", "events").iterdir())[:RUNS]
        paths = [shutil.copytree(run, home / "runs" / run.name, copy_function=os.link) for run in runs]
        both = paths, [home / "runs"]
        turns = [[_loading(bench, given) for given in both] for _ in range(bench.repeats)]
        ours, theirs = map(statistics.median, zip(*turns, strict=True))
        yield ratio(f"{MANY}: CPU time to load", ours, PARENT, theirs, SAME)
        idle, threads, instances = zip(*(_staying_open(bench, given) for given in both), strict=True)
    yield at_most(f"{MANY}: idle CPU", idle[0], 1, "%", f"{PARENT} {idle[1]:.2f} %")
    for what, (ours, theirs) in (("threads", threads), ("inotify instances", instances)):
        verdict = "met" if ours <= theirs else "**missed**"
        yield Result(f"{MANY}: {what}", str(ours), f"{PARENT} {theirs}", "no more", verdict)


@contextlib.contextmanager
def _loaded(bench: Bench, paths: Sequence[Path]) -> Iterator[Terminal]:
    with bench.home() as (_, environment), terminal([RLTUI, *paths], environment) as window:
        window.wait_for(CHART, PATIENCE)
        window.wait_until_quiet(PATIENCE)
        yield window


def _loading(bench: Bench, paths: Sequence[Path]) -> float:
    with _loaded(bench, paths) as window:
        return window.usage.cpu_seconds()


def _staying_open(bench: Bench, paths: Sequence[Path]) -> tuple[float, int, int]:
    """Percent of a core, threads and inotify instances."""
    with _loaded(bench, paths) as window:
        idle, process, threads, instances = idle_cost(bench, window)[0], window.usage.processes()[0], [], 0
        for _ in range(5):  # some threads live for a moment only
            threads.append(process.num_threads())
            time.sleep(0.3)
        for descriptor in Path(f"/proc/{process.pid}/fd").iterdir():
            with contextlib.suppress(OSError):
                instances += os.readlink(descriptor) == "anon_inode:inotify"
        return idle, statistics.median_low(threads), instances
