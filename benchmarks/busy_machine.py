"""What knowing the trainings' processes costs on a machine with thousands of others."""

from __future__ import annotations

import contextlib
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator

from benchmarks.bench import RLTUI, Bench
from benchmarks.live import beside_many, idle_cost
from benchmarks.loading import CHART, PATIENCE
from benchmarks.table import Result, at_most
from benchmarks.terminal import terminal
from benchmarks.workloads import SIZES, LiveRun

OTHERS = 2000
# A process that merely holds a log open is not taken for its trainer, so this one writes the log.
TRAINER = "import os, sys; os.write(1, open(sys.argv[1], 'rb').read()); print(file=sys.stderr); input()"


@contextlib.contextmanager
def _others() -> Iterator[None]:
    sleepers = []
    try:
        for _ in range(OTHERS):
            sleepers.append(subprocess.Popen(["sleep", "3600"]))
        yield
    finally:
        for sleeper in sleepers:
            sleeper.kill()
        for sleeper in sleepers:
            sleeper.wait()


def watching(bench: Bench) -> Iterator[Result]:
    with _others(), beside_many(bench) as (folder, environment), terminal([RLTUI, folder], environment) as window:
        window.wait_for(CHART, PATIENCE)
        window.wait_until_quiet(PATIENCE)
        yield at_most(f"CPU beside 500 old runs and {OTHERS:,} other processes", idle_cost(bench, window)[0], 1, "%")
        # It is found by its open file, which takes a look at every process. The run moves in once the file is written,
        # since one that never grows is searched for only once.
        aside = folder.with_name("live")
        points = LiveRun(aside, SIZES["many"][1]).path
        command = [sys.executable, "-c", TRAINER, shutil.copy(points, folder.with_name("points")), "--lr", "1"]
        with points.open("wb") as log:
            trainer = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=log, stderr=subprocess.PIPE)
        with trainer:
            assert trainer.stderr
            trainer.stderr.readline()
            aside.rename(folder / "live")
            window.wait_for(r"1 running", PATIENCE)
            window.wait_until_quiet(PATIENCE)
            yield at_most(
                "The same, measuring a training's process between its points", idle_cost(bench, window)[0], 1, "%"
            )
            started = time.monotonic()
            trainer.kill()
        yield at_most("Its exit on screen", window.wait_for(r"1 (crashed|stopped)", PATIENCE) - started, 5, "s")
