"""What writing every point costs beside reading them."""

from __future__ import annotations

import resource
from collections.abc import Iterator
from functools import partial

from benchmarks import processes
from benchmarks.bench import RLTUI, Bench
from benchmarks.loading import PATIENCE, medians
from benchmarks.table import Result, at_most, figure, ratio
from benchmarks.workloads import NAMES, SIZES

FACTOR = 4
ADDED_MB = 10  # the output has over 100 MB
POINTS = SIZES["long"][1] * len(NAMES)


def _cpu_seconds() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def _export(bench: Bench, name: str, points: int, *options: object) -> tuple[float, float]:
    """CPU time and peak memory, with no cache."""
    folder = bench.workload("long", "events")
    with bench.home() as (home, environment):
        before = _cpu_seconds()
        command = RLTUI, "export", "--no-cache", folder, "-o", home / name, *options
        cost = processes.run(command, environment, PATIENCE)
        seconds = _cpu_seconds() - before
        with (home / name).open("rb") as file:
            written = sum(1 for _ in file) - name.endswith(".csv")
    if written != points:
        raise RuntimeError(f"{name} has {written:,} points, not {points:,}")
    return seconds, cost.megabytes


def writing(bench: Bench) -> Iterator[Result]:
    export = partial(partial, _export, bench)
    only_reading = export("last.csv", len(NAMES), "--last", 1)
    read, *written = medians(bench, only_reading, export("all.csv", POINTS), export("all.jsonl", POINTS))
    for kind, (seconds, peak) in zip(("CSV", "JSON lines"), written, strict=True):
        yield ratio(f"`export` of {POINTS:,} points as {kind}, CPU time", seconds, "reading them", read[0], FACTOR)
        beside = f"reading them takes {figure(read[1], 'MB')}"
        yield at_most(f"Memory added by writing them as {kind}", max(0, peak - read[1]), ADDED_MB, "MB", beside)
