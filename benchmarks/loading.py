"""How long it takes to open a folder, and how much memory: headless, on screen, and at ten times the size."""

from __future__ import annotations

import re
import shutil
import statistics
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from benchmarks import processes
from benchmarks.bench import BASELINES, RLTUI, Bench
from benchmarks.processes import Cost
from benchmarks.table import Result, at_most, figure, ratio
from benchmarks.terminal import terminal
from benchmarks.workloads import FORMATS, NAMES, SIZES

PATIENCE = 240.0  # seconds for any one program
LONG_RUN = 45.0  # seconds; what takes longer is measured once
CHART = "[▁▂▃▄▅▆▇█]{2}[^\n]*[▅▆▇]|[⠁-⣿]{3}"  # a rising sparkline, or a line in braille
PEAK_MB = {"long": 180, "many": 300}
CHATTER_MB = 200
WARM_FACTOR = 0.6  # of the Rust server's time, for many event files that are in the cache
# How many times the peer's time rltui may take.
FACTORS: dict[str, dict[str, float]] = {
    "events": {"long": 1, "many": 1.5},
    "wandb": {"long": 2, "many": 1},
    "csv": dict.fromkeys(SIZES, 2),
    "console": dict.fromkeys(SIZES, 3),
}


class Opening(NamedTuple):
    first_chart: float
    loaded: float
    megabytes: float


def medians(bench: Bench, *measures: Callable[[], Sequence[float]]) -> list[list[float]]:
    """The programs take turns, so that a slow spell of the machine falls on all. Each gives its seconds first."""
    results: list[list[Sequence[float]]] = [[] for _ in measures]
    for _ in range(bench.repeats):
        for measure, so_far in zip(measures, results, strict=True):
            if not so_far or max(so_far[0][:-1]) < LONG_RUN:
                so_far.append(measure())
    return [[statistics.median(column) for column in zip(*result, strict=True)] for result in results]


def _run(bench: Bench, *command: object, until: bytes = b"") -> Cost:
    with bench.home() as (_, environment):
        return processes.run(command, environment, PATIENCE, until)


def _show(bench: Bench, folder: Path, size: str, home: Mapping[str, str] | None = None) -> tuple[float, float]:
    """With an empty cache, unless the environment of an earlier start is given."""
    command = RLTUI, "show", "--json", folder
    cost = processes.run(command, home, PATIENCE) if home else _run(bench, *command)
    runs, points = SIZES[size]
    kept = sum(int(count) == points for count in re.findall(rb'"count":\s*(\d+)', cost.output))
    if kept < runs * len(NAMES):
        raise RuntimeError(f"only {kept} of {runs * len(NAMES)} series of {folder.name} have every point")
    return cost[:2]


def _open(bench: Bench, *command: object, keys: Sequence[str] = (), to_the_end: bool = True) -> Opening:
    with bench.home() as (_, environment), terminal(command, environment) as window:
        first = loaded = window.wait_for(CHART, PATIENCE)
        for key in keys:
            window.press(key)
        if to_the_end:
            loaded = max(first, window.wait_until_quiet(PATIENCE))
        return Opening(first - window.started, loaded - window.started, window.usage.peak_megabytes())


def _leet(bench: Bench, size: str, to_the_end: bool = True) -> Opening:
    """LEET reads only the runs that are selected, so to load all is to select each in turn."""
    keys = ["Down", "Space"] * (SIZES[size][0] - 1) if to_the_end else []
    folder = bench.workload(size, "wandb")
    (folder / ".wandb-leet.json").unlink(missing_ok=True)  # where it keeps its state from one start to the next
    return _open(bench, bench.peer("wandb"), "leet", folder, keys=keys, to_the_end=to_the_end)


def _peer(bench: Bench, size: str, kind: str) -> tuple[str, Callable[[], Sequence[float]]] | None:
    folder = bench.workload(size, kind)
    if kind == "events":
        options = ("--host", "127.0.0.1", "--port", 0, "--reload", "once", "--samples-per-plugin", "scalars=all", "-v")
        command = (bench.rust_server(), "--logdir", folder, *options)
        return "Rust server", lambda: _run(bench, *command, until=b"Finished load cycle")[:2]
    if kind == "wandb":
        return ("LEET", lambda: _leet(bench, size)[1:]) if size != "many" or bench.slow_peers else None
    name, script = ("read_csv", "read_csv.py") if kind == "csv" else ("bare loop", "split_lines.py")
    python = bench.peer("python")
    return name, lambda: _run(bench, python, BASELINES / script, folder)[:2]


def _headless_pair(bench: Bench, size: str, kind: str) -> Iterator[Result]:
    folder, peer = bench.workload(size, kind), _peer(bench, size, kind)
    (seconds, megabytes), *others = medians(bench, lambda: _show(bench, folder, size), *(peer[1:] if peer else ()))
    label, beside = f"`show --json`, cold, {kind}, {size}", ""
    if peer:
        yield ratio(label, seconds, peer[0], others[0][0], FACTORS[kind].get(size))
        # The bare loop keeps nothing, so its figure would be that of the process that started it.
        beside = "" if kind == "console" else f"{peer[0]} {figure(others[0][1], 'MB')}"
    else:
        yield at_most(label, seconds, None, "s", "LEET skipped")
    yield at_most(f"Peak memory, {kind}, {size}", megabytes, PEAK_MB.get(size), "MB", beside)
    if kind == "events" and (size == "small" or bench.slow_peers):
        theirs = _run(bench, bench.peer("python"), BASELINES / "accumulate.py", folder)
        yield ratio(label, seconds, f"EventAccumulator ({figure(theirs.megabytes, 'MB')})", theirs.seconds, None)


def _chatter(bench: Bench) -> Result:
    plain = bench.workload("small", "console")
    with bench.home() as (home, _):
        folder = shutil.copytree(plain, home / "runs")
        line = b"[info] worker is waiting for the simulator to answer, and will try again shortly\n"
        with next(folder.glob("*/train.log")).open("ab") as file:
            file.writelines(line * (processes.MB // len(line)) for _ in range(CHATTER_MB))
        extra = _show(bench, folder, "small")[1] - _show(bench, plain, "small")[1]
    return at_most(f"Memory added by {CHATTER_MB} MB of other text", extra, CHATTER_MB / 4, "MB")


def headless(bench: Bench) -> Iterator[Result]:
    for kind in FORMATS:
        for size in bench.sizes:
            yield from _headless_pair(bench, size, kind)
    yield _chatter(bench)


def _warm_pair(bench: Bench, size: str, kind: str) -> Iterator[Result]:
    folder, label = bench.workload(size, kind), f"`show --json`, warm, {kind}, {size}"
    peer = _peer(bench, size, kind) if kind == "events" else None
    with bench.home() as (_, home):
        cold = _show(bench, folder, size, home)
        ours, *others = medians(bench, partial(_show, bench, folder, size, home), *(peer[1:] if peer else ()))
        name, theirs = (peer[0], others[0][0]) if peer else ("rltui cold", cold[0])
        yield ratio(label, ours[0], name, theirs, WARM_FACTOR if peer and size == "many" else None)
        yield at_most(f"Peak memory, warm, {kind}, {size}", ours[1], PEAK_MB.get(size), "MB")
        if peer and size == "many":
            (listed,) = medians(bench, lambda: processes.run((RLTUI, "ls", folder), home, PATIENCE)[:2])
            yield ratio(f"`ls`, warm, {kind}, {size}", listed[0], name, theirs, None)
            with terminal((RLTUI, folder), home) as window:
                loaded = max(window.wait_for(CHART, PATIENCE), window.wait_until_quiet(PATIENCE))
                yield at_most(f"All loaded on screen, warm, {kind}, {size}", loaded - window.started, None, "s")
    if peer and size == "many":
        (bare,) = medians(bench, lambda: _run(bench, RLTUI, "show", "--json", "--no-cache", folder)[:2])
        yield ratio(f"`show --json --no-cache`, {kind}, {size}", bare[0], name, theirs, None)


def warm(bench: Bench) -> Iterator[Result]:
    """The second time, when every file is in the cache."""
    for kind in FORMATS:
        for size in (size for size in bench.sizes if size != "small"):
            yield from _warm_pair(bench, size, kind)


def _screen_of(bench: Bench, size: str, first_on_small: dict[str, float]) -> Iterator[Result]:
    def ours(kind: str) -> Callable[[], Opening]:
        folder = bench.workload(size, kind)
        return lambda: _open(bench, RLTUI, folder, to_the_end=False)

    leet, *others = medians(bench, lambda: _leet(bench, size, to_the_end=False), *map(ours, FORMATS))
    for kind, (first, _, _) in zip(FORMATS, others, strict=True):
        yield ratio(f"First chart, {kind}, {size}", first, "LEET", leet[0], 1.25)
        if size == "small":
            first_on_small[kind] = first
        elif size == "many" and kind in first_on_small:
            yield ratio(f"First chart, {kind}, many", first, "rltui on small", first_on_small[kind], 1.5)
    events = bench.workload(size, "events")
    opened, beside = _open(bench, RLTUI, events), ""
    if size == "small" or bench.slow_peers:
        run_list = _open(bench, bench.peer("terminalboard"), events, to_the_end=False)  # it loads before it draws
        yield ratio(f"All loaded on screen, events, {size}", opened.loaded, "terminalboard", run_list.loaded, None)
        beside = f"terminalboard {figure(run_list.megabytes, 'MB')}"
    else:
        yield at_most(f"All loaded on screen, events, {size}", opened.loaded, None, "s", "terminalboard skipped")
    for kind in FORMATS if size in PEAK_MB else FORMATS[:1]:
        peak = opened.megabytes if kind == "events" else _open(bench, RLTUI, bench.workload(size, kind)).megabytes
        label = f"Peak memory on screen, {kind}, {size}"
        yield at_most(label, peak, PEAK_MB.get(size), "MB", beside * (kind == "events"))


def screen(bench: Bench) -> Iterator[Result]:
    first_on_small: dict[str, float] = {}
    for size in bench.sizes:
        yield from _screen_of(bench, size, first_on_small)


def scaling(bench: Bench) -> Iterator[Result]:
    for size in (size for size in bench.sizes if size + "10" in SIZES):
        folders = {name: bench.workload(name, "events") for name in (size, size + "10")}
        _show(bench, folders[size + "10"], size + "10")  # so that both come from the page cache
        once, tenfold = medians(bench, *(partial(_show, bench, folder, name) for name, folder in folders.items()))
        yield ratio(f"Time at ten times {size}, events", tenfold[0], f"rltui on {size}", once[0], 10)
        yield ratio(f"Peak memory at ten times {size}, events", tenfold[1], f"rltui on {size}", once[1], 10, "MB")
