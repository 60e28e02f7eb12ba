"""What it costs to stay open beside a training, and how soon an append or a key shows."""

from __future__ import annotations

import contextlib
import os
import re
import shutil
import statistics
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks import encoding, processes
from benchmarks.bench import RLTUI, Bench
from benchmarks.loading import CHART, PATIENCE
from benchmarks.table import Result, at_most, ratio
from benchmarks.terminal import Terminal, terminal
from benchmarks.workloads import NAMES, SIZES, LiveRun, history_of, rows

APPENDS_A_SECOND = 10
TRIALS = 15
HELP, LOADING = r"The main keys", r"loading \d"
SAME = 1.25  # two costs count as the same within this factor
HOUR = 3_600  # appends, at one a second
LEAK_MB = 5  # the allocator alone makes memory vary by a few MB


@contextlib.contextmanager
def beside_many(bench: Bench) -> Iterator[tuple[Path, dict[str, str]]]:
    many = bench.workload("many", "events")
    with bench.home() as (home, environment):
        yield shutil.copytree(many, home / "runs", copy_function=os.link), environment


@contextlib.contextmanager
def _on_a_live_tab(bench: Bench, size: str, runs: int = 1) -> Iterator[tuple[Terminal, LiveRun]]:
    with bench.home() as (home, environment):
        live = [LiveRun(home / "runs" / f"live{index}", SIZES[size][1]) for index in range(runs)]
        with terminal([RLTUI, home / "runs"], environment) as window:
            window.wait_for(CHART, PATIENCE)
            window.wait_until_quiet(PATIENCE)
            yield window, live[0]


def idle_cost(bench: Bench, window: Terminal) -> tuple[float, int, float]:
    """Percent of a core, needless bytes, and all bytes a second."""
    cpu, sent, seconds = window.usage.cpu_seconds(), window.bytes, bench.sample_seconds
    needless = window.needless_bytes(seconds)
    return 100 * (window.usage.cpu_seconds() - cpu) / seconds, needless, (window.bytes - sent) / seconds


def _busy(bench: Bench, window: Terminal, live: LiveRun) -> tuple[float, float]:
    """Percent of a core and bytes a second, at ten appends a second."""
    cpu, sent, started = window.usage.cpu_seconds(), window.bytes, time.monotonic()
    for index in range(1, int(bench.sample_seconds * APPENDS_A_SECOND) + 1):
        reward = live.append()
        time.sleep(max(0.0, started + index / APPENDS_A_SECOND - time.monotonic()))
    seconds = time.monotonic() - started
    result = 100 * (window.usage.cpu_seconds() - cpu) / seconds, (window.bytes - sent) / seconds
    window.wait_for(_standing_alone(reward))
    return result


def _standing_alone(number: int) -> str:
    return rf"(?<![\w.,]){number}(?![\w.,])"


def _append_delay(window: Terminal, live: LiveRun) -> float:
    reward = live.unseen_reward(window.screen())
    started = time.monotonic()
    live.append(reward)
    return window.wait_for(_standing_alone(reward)) - started


def _key_delays(window: Terminal) -> list[float]:
    """To the help and back to the table: both keys draw the whole screen."""
    started = time.monotonic()
    window.press("?")
    there = window.wait_for(HELP) - started
    started = time.monotonic()
    window.press("0")
    return [there, window.wait(lambda screen: HELP not in screen) - started]


def _delays(window: Terminal, live: LiveRun, when: str, only_while: str = "") -> Iterator[Result]:
    appends, keys = [], []
    for trial in range(TRIALS):
        if not re.search(only_while, window.screen()):
            break
        appends.append(_append_delay(window, live))
        keys += _key_delays(window)
        time.sleep(0.0 if only_while else 0.2 + 0.03 * trial)  # out of step with any timer of the program's
    for what, delays, limit in (("Append", appends, 0.3), ("Key", keys, 0.1)):
        label = f"{what} on screen, {when}"
        if delays:
            yield at_most(
                label, statistics.median(delays), limit, "s", f"slowest of {len(delays)}: {max(delays):.2f} s"
            )
        else:
            yield Result(label, "loaded before the first trial")


def _idle_peers(bench: Bench) -> str:
    shares = []
    with bench.home() as (home, environment):
        count = SIZES["small"][1]
        LiveRun(home / "events/live", count)
        path = home / "wandb/offline-run-20250615_120000-live/run-live.wandb"
        path.parent.mkdir(parents=True)
        history = map(history_of, rows(0, count, time.time()))
        path.write_bytes(encoding.block_log([encoding.run_record("live", time.time() - count, {}), *history]))
        for name, *command in (
            ("LEET", bench.peer("wandb"), "leet", home / "wandb"),
            ("terminalboard", bench.peer("terminalboard"), home / "events"),
        ):
            with terminal(command, environment) as window:
                window.wait_for(CHART, PATIENCE)
                time.sleep(1)
                shares.append(f"{name} {idle_cost(bench, window)[0]:.1f} %")
    return ", ".join(shares) + " (one small run)"


def watching(bench: Bench) -> Iterator[Result]:
    peers = _idle_peers(bench)
    with beside_many(bench) as (folder, environment), contextlib.ExitStack() as stack:
        live = LiveRun(folder / "live", SIZES["many"][1])
        window = stack.enter_context(terminal([RLTUI, folder], environment))
        window.wait_for(CHART, PATIENCE)
        yield from _delays(window, live, "while many loads", only_while=LOADING)
        window.wait_until_quiet(PATIENCE)
        yield from _delays(window, live, "many loaded")
        cpu, needless, sent = idle_cost(bench, window)
        yield at_most("CPU with many open, nothing written", cpu, 1, "%", peers)
        yield at_most("Sent with no change on screen", needless, 0, "bytes", f"{sent:,.0f} bytes/s in all")
        cpu, sent = _busy(bench, window, live)
        yield at_most("CPU at ten appends a second, on the table", cpu, 10, "%", f"{sent:,.0f} bytes/s sent")
        window.press("Home", "Enter")
        window.wait_until_quiet(PATIENCE)
        cpu, sent = _busy(bench, window, live)
        yield at_most("CPU at ten appends a second, on the run's tab", cpu, 10, "%", f"{sent:,.0f} bytes/s sent")


def append_cost(bench: Bench) -> Iterator[Result]:
    costs = {}
    for size in ("small", "long"):
        with _on_a_live_tab(bench, size) as (window, live):
            window.press("]", "]")  # smoothing on
            live.append()  # the first append moves the points into arrays with room to grow
            window.wait_until_quiet(PATIENCE)
            costs[size] = _busy(bench, window, live)[0] * 10 / APPENDS_A_SECOND
    yield ratio("CPU for an append to long, smoothed", costs["long"], "rltui on small", costs["small"], SAME, "ms")


def leak(bench: Bench) -> Iterator[Result]:
    """Four hours are replayed, and the last is measured: memory takes three to settle."""
    after = []
    with _on_a_live_tab(bench, "small", runs=3) as (window, live):
        for _ in range(4):
            for index in range(HOUR):
                live.append()
                if index % 10 == 0:
                    window.press("Tab")
                time.sleep(0.004)
            window.wait_until_quiet(PATIENCE)
            after.append(window.usage.megabytes())
    points = HOUR * len(NAMES) * 3 * 8 / processes.MB
    label = "Memory gained in an hour's appends and tab changes, less the points"
    yield at_most(
        label,
        after[-1] - after[-2] - points,
        LEAK_MB,
        "MB",
        f"{after[0]:.0f} MB after the first hour, {after[-1]:.0f} MB after four",
    )


def polling(bench: Bench) -> Iterator[Result]:
    with beside_many(bench) as (folder, environment):
        environment["PYTHONPATH"] = str(Path(__file__).parents[1])
        output = processes.run([sys.executable, "-m", "benchmarks.polling", folder], environment, PATIENCE).output
    stats, listings, delay = map(float, output.split())
    yield at_most("Polling 500 old runs and a live one", stats, None, "stat calls/s", f"{listings:.1f} listings/s")
    yield at_most("Append noticed by polling alone, slowest", delay, 2, "s")
