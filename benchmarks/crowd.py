"""A whole sweep being written: what each page costs, how soon it answers a key, and how old its figures are."""

from __future__ import annotations

import contextlib
import os
import re
import statistics
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from benchmarks.bench import RLTUI, Bench
from benchmarks.live import HELP, LOADING
from benchmarks.loading import PATIENCE
from benchmarks.table import Result, at_most
from benchmarks.terminal import Terminal, terminal
from benchmarks.workloads import SIZES, LiveRun

RUNS, SEEDS = 64, 8  # each appends once a second
PAGES = {  # by key: its name, and a pattern that only it shows
    "0": ("the table", "space select"),
    "o": ("the overlay", rf"· .*\d of {RUNS} runs"),
    "g": ("the groups", "groups over seeds"),
    "O": ("the grid of all metrics", r"\d metrics of"),
}
SETTLING = 8.0  # seconds for the page's first drawing to be over
TRIALS = 6
HOGS = 4  # busy processes for each core of a saturated machine


class Sweep:
    def __init__(self, runs: list[LiveRun]) -> None:
        self.runs = runs
        self._turn = threading.Lock()

    @contextlib.contextmanager
    def writing(self) -> Iterator[None]:
        over = threading.Event()

        def write() -> None:
            started, index = time.monotonic(), 0
            while not over.wait(started + index / RUNS - time.monotonic()):
                with self._turn:
                    self.runs[index % RUNS].append()
                index += 1

        with ThreadPoolExecutor(1) as pool:
            written = pool.submit(write)
            try:
                yield
            finally:
                over.set()
        written.result()

    def ages(self, window: Terminal) -> Iterator[float]:
        """From a record reward to its showing, as a run's best or on a chart's y axis. The charts are then spoilt."""
        for trial in range(TRIALS):
            time.sleep(0.1 + 0.4 * trial)
            yield self._age(window, 10 ** (20 + 3 * trial))

    def _age(self, window: Terminal, reward: int) -> float:
        before, started = _largest(window.screen()), time.monotonic()
        with self._turn:
            self.runs[0].append(reward)
        return window.wait(lambda screen: _largest(screen) > 10 * before, PATIENCE) - started


def _largest(screen: str) -> float:
    return max(map(float, re.findall(r"\b\d(?:\.\d+)?e\+?\d+\b", screen)), default=0.0)


def _key_delays(window: Terminal, key: str) -> Iterator[float]:
    """To the help, and by way of the table to the page again. Each key draws a whole new screen."""
    steps = {"?": HELP, "0": PAGES["0"][1], key: PAGES[key][1]}
    for trial in range(TRIALS):
        for step, text in steps.items():
            time.sleep(0.2 + 0.1 * trial)  # out of step with the program's rounds
            started = time.monotonic()
            window.press(step)
            delay = window.wait_for(text) - started
            if step in ("?", key):
                yield delay


@contextlib.contextmanager
def _sweep(bench: Bench) -> Iterator[tuple[Sweep, list[object], dict[str, str]]]:
    with bench.home() as (home, environment):
        folders = (home / "runs" / f"algo{'abcdefgh'[at // SEEDS]}_seed{at % SEEDS}" for at in range(RUNS))
        sweep = Sweep([LiveRun(folder, SIZES["small"][1]) for folder in folders])
        with sweep.writing():
            yield sweep, [RLTUI, home / "runs"], environment


def comparing(bench: Bench) -> Iterator[Result]:
    for key, (page, _) in PAGES.items():
        with _sweep(bench) as (sweep, command, environment), terminal(command, environment) as window:
            window.wait_for(f"{RUNS} running", PATIENCE)
            window.press(key)
            time.sleep(SETTLING)
            cpu, sent, seconds = window.usage.cpu_seconds(), window.bytes, bench.sample_seconds
            time.sleep(seconds)
            share, rate = (window.usage.cpu_seconds() - cpu) / seconds, (window.bytes - sent) / seconds
            yield at_most(f"CPU beside {RUNS} live runs, on {page}", 100 * share, 15, "%", f"{rate:,.0f} bytes/s sent")
            keys = list(_key_delays(window, key))
            slowest = f"slowest of {len(keys)}: {max(keys):.2f} s"
            yield at_most(f"Key on screen, on {page}", statistics.median(keys), 0.1, "s", slowest)
            ages = list(sweep.ages(window))
            yield at_most(f"Oldest figure, on {page}", max(ages), 5, "s", f"mean {statistics.mean(ages):.2f} s")


def saturated(bench: Bench) -> Iterator[Result]:
    """Beside several busy processes for each core."""
    with _sweep(bench) as (sweep, command, environment), contextlib.ExitStack() as stack:
        for _ in range(HOGS * (os.cpu_count() or 1)):
            hog = stack.enter_context(subprocess.Popen([sys.executable, "-c", "while True: pass"]))
            stack.callback(hog.kill)
        window = stack.enter_context(terminal(command, environment))
        window.wait_for("All runs", PATIENCE)
        loaded = window.wait(lambda screen: not re.search(LOADING, screen), PATIENCE) - window.started
        yield at_most(f"{RUNS} live runs loaded on a saturated machine", loaded, None, "s")
        yield at_most("Oldest figure there", max(sweep.ages(window)), None, "s")
